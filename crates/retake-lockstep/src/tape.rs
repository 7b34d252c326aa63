//! What a replay says of a match, read and checked for shape.

use std::collections::BTreeMap;

use retake::{Event, Replay, Value};

use crate::layout::{self, Hash, Input, Layout, Start};
use crate::run::Run;
use crate::{Error, Result, Simulation};

pub(crate) struct Tape<S: Simulation> {
    pub layout: Layout,
    pub seed: u64,
    pub start: Start<S::Setup>,
    pub last_tick: u64,
    /// In order, each with its tick.
    inputs: Vec<(u64, Input<S::Input>)>,
    pub hashes: BTreeMap<u64, u32>,
    /// Left unread, as a seek needs only one.
    pub saves: BTreeMap<u64, Event>,
}

impl<S: Simulation> Tape<S> {
    /// Reads a replay that this version of the rules recorded.
    pub fn read(replay: &Replay) -> Result<Self> {
        match rules(replay)? {
            recorded if recorded == S::RULES => Self::read_any_rules(replay),
            other => Err(Error::OtherRules { recorded: other.into(), current: S::RULES.into() }),
        }
    }

    pub fn read_any_rules(replay: &Replay) -> Result<Self> {
        let seed = replay.meta().get(layout::SEED).and_then(serde_json::Value::as_u64);
        let seed = seed.ok_or_else(|| malformed("`meta.seed` must be from 0 to 2^64 - 1"))?;
        let last_tick = replay.last_tick().ok_or_else(|| malformed("the replay has no frames"))?;
        if last_tick >= S::MAX_TICKS {
            return Err(too_long::<S>(last_tick));
        }
        let mut layout = Layout::of::<S>()?;
        let (mut start, mut inputs, mut hashes, mut saves) =
            (None, Vec::new(), BTreeMap::new(), BTreeMap::new());
        for event in replay.events() {
            let event = event?;
            let tick = event.tick();
            let repeats = match event.name() {
                layout::INPUT => {
                    inputs.push((tick, layout.read(&event)?));
                    false
                }
                layout::START => start.replace(layout.read(&event)?).is_some() || tick > 0,
                layout::HASH => hashes.insert(tick, layout.read::<Hash>(&event)?.hash).is_some(),
                layout::SAVE => saves.insert(tick, event.clone()).is_some(),
                _ => false,
            };
            if repeats {
                return Err(Error::malformed(tick, format!("`{}` is out of place", event.name())));
            }
        }
        let start = start.ok_or_else(|| {
            malformed("there is no `lockstep.Start` at tick 0, so this is not a whole match")
        })?;
        Ok(Self { layout, seed, start, last_tick, inputs, hashes, saves })
    }

    pub fn begin(&self) -> Result<Run<S>> {
        Run::start(self.seed, &self.start.setup)
    }

    pub fn inputs(&self, tick: u64) -> impl Iterator<Item = &Input<S::Input>> {
        let rest = &self.inputs[self.inputs.partition_point(|(at, _)| *at < tick)..];
        rest.iter().take_while(move |(at, _)| *at == tick).map(|(_, input)| input)
    }

    pub fn setup(&mut self) -> Result<Value> {
        let fields = self.layout.store(&self.start)?.row().to_value();
        Ok(fields.get("setup").cloned().unwrap_or_default())
    }
}

fn rules(replay: &Replay) -> Result<&str> {
    let rules = replay.meta().text(layout::RULES);
    rules.ok_or_else(|| malformed("not an input replay: `meta.rules` does not name its rules"))
}

fn malformed(reason: &str) -> Error {
    Error::Malformed(reason.into())
}

pub(crate) fn too_long<S: Simulation>(tick: u64) -> Error {
    Error::malformed(tick, format_args!("past the limit of {} ticks (`MAX_TICKS`)", S::MAX_TICKS))
}

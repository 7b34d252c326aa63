//! What a replay says of a match, read and checked for shape.

use std::collections::BTreeMap;

use retake::{ErrorKind, Event, Replay, Value};

use crate::layout::{self, Hash, Input, Schemas, Start};
use crate::run::Run;
use crate::{Error, Result, Simulation};

pub(crate) struct InputLog<S: Simulation> {
    pub schemas: Schemas,
    pub seed: u64,
    pub start: Start<S::Setup>,
    pub last_tick: u64,
    /// In order, each with its tick.
    inputs: Vec<(u64, Input<S::Input>)>,
    pub hashes: BTreeMap<u64, u32>,
    /// Left unread, as a seek needs only one.
    pub saves: BTreeMap<u64, Event>,
    /// The first tick that cannot be read, and why.
    damage: Option<(u64, retake::Error)>,
}

impl<S: Simulation> InputLog<S> {
    /// Reads a replay that this version of the rules recorded.
    pub fn read(replay: &Replay) -> Result<Self> {
        match rules(replay)? {
            recorded if recorded == S::RULES => Self::read_any_rules(replay),
            other => Err(Error::OtherRules { recorded: other.into(), current: S::RULES.into() }),
        }
    }

    pub fn read_any_rules(replay: &Replay) -> Result<Self> {
        let seed = replay.meta().get(layout::SEED).and_then(serde_json::Value::as_u64);
        let seed =
            seed.ok_or_else(|| Error::malformed("`meta.seed` must be from 0 to 2^64 - 1"))?;
        let last_tick = last_tick::<S>(replay)?;
        let mut schemas = Schemas::of::<S>()?;
        let is_start = |event: &Event| event.name() == layout::START;
        let start = replay.events_during(0..=0).find(|event| event.as_ref().map_or(true, is_start));
        let start = start.ok_or_else(|| {
            Error::malformed("there is no `lockstep.Start` at tick 0, so this is not a whole match")
        })?;
        let start = schemas.read(&start?)?;
        let mut log = Self {
            schemas,
            seed,
            start,
            last_tick,
            inputs: Vec::new(),
            hashes: BTreeMap::new(),
            saves: BTreeMap::new(),
            damage: None,
        };
        log.take_in(replay, 0).map(|()| log)
    }

    /// Reads the ticks that a growing replay has gained.
    pub fn refresh(&mut self, replay: &Replay) -> Result<()> {
        let known = self.last_tick;
        let inputs = self.inputs.len();
        self.last_tick = last_tick::<S>(replay)?;
        self.take_in(replay, known + 1).inspect_err(|_| {
            // A source that failed may do better next time.
            self.last_tick = known;
            self.inputs.truncate(inputs);
            self.hashes.retain(|&tick, _| tick <= known);
            self.saves.retain(|&tick, _| tick <= known);
        })
    }

    /// Fails if damage took inputs from this tick or an earlier one.
    pub fn check_reaches(&self, tick: u64) -> Result<()> {
        let damage = self.damage.as_ref().filter(|(first_lost, _)| *first_lost <= tick);
        damage.map_or(Ok(()), |(_, error)| Err(error.clone().into()))
    }

    fn take_in(&mut self, replay: &Replay, first_tick: u64) -> Result<()> {
        let mut started = first_tick > 0;
        for event in replay.events_during(first_tick..=self.last_tick) {
            let event = match event {
                Ok(event) => event,
                Err(error) => {
                    let lost = error.lost_ticks().ok_or_else(|| error.clone())?;
                    self.damage.get_or_insert((lost.first, error));
                    break;
                }
            };
            let tick = event.tick();
            let repeats = match event.name() {
                layout::INPUT => {
                    self.inputs.push((tick, self.schemas.read(&event)?));
                    false
                }
                layout::START => std::mem::replace(&mut started, true),
                layout::HASH => {
                    self.hashes.insert(tick, self.schemas.read::<Hash>(&event)?.hash).is_some()
                }
                layout::SAVE => self.saves.insert(tick, event.clone()).is_some(),
                _ => continue,
            };
            if repeats || event.origin_tick() != tick || event.subject().is_some() {
                return Err(Error::malformed_at(
                    tick,
                    format!("`{}` is out of place", event.name()),
                ));
            }
        }
        Ok(())
    }

    pub fn begin(&self) -> Result<Run<S>> {
        Run::start(self.seed, &self.start.setup)
    }

    pub fn inputs(&self, tick: u64) -> impl Iterator<Item = &Input<S::Input>> {
        let rest = &self.inputs[self.inputs.partition_point(|(at, _)| *at < tick)..];
        rest.iter().take_while(move |(at, _)| *at == tick).map(|(_, input)| input)
    }

    pub fn setup(&mut self) -> Result<Value> {
        let fields = self.schemas.store(&self.start)?.row().to_value();
        Ok(fields.get("setup").cloned().unwrap_or_default())
    }
}

fn last_tick<S: Simulation>(replay: &Replay) -> Result<u64> {
    let tick = replay.last_tick().ok_or_else(|| Error::malformed("the replay has no frames"))?;
    if tick < S::MAX_TICKS { Ok(tick) } else { Err(too_long::<S>(tick)) }
}

fn rules(replay: &Replay) -> Result<&str> {
    let rules = replay.meta().text(layout::RULES);
    rules.ok_or_else(|| {
        Error::malformed("not an input replay: `meta.rules` does not name its rules")
    })
}

pub(crate) fn too_long<S: Simulation>(tick: u64) -> Error {
    let reason = format!("past the limit of {} ticks (`MAX_TICKS`)", S::MAX_TICKS);
    Error::Malformed(retake::Error::new(ErrorKind::Limit, reason).at(format_args!("tick {tick}")))
}

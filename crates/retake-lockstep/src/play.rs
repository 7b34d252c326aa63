//! Playback by rerunning.

use std::collections::BTreeMap;

use retake::{Player, Replay, Rerun, World};

use crate::hash::hash;
use crate::input_log::InputLog;
use crate::layout::{Save, has_state_track};
use crate::run::Run;
use crate::{Error, Fallible, Result, Simulation, Verdict};

/// The ticks between the states that playback saves in memory, and how many of those it keeps.
const CACHE_TICKS: u64 = 64;
const CACHED_STATES: usize = 64;

/// Plays a replay through the game's schema: from its state track if it has one, else by [`rerun`].
///
/// So it also plays matches of older rules that have the state track, and scripted ones.
pub fn player<S>(replay: &Replay) -> Result<Player>
where
    S: Simulation<Setup: Send, Input: Send, Saved: Send> + Send,
{
    match has_state_track(replay) {
        true => Ok(Player::new(replay, &S::schema()?)),
        false => rerun::<S>(replay),
    }
}

/// Plays a replay by rerunning its inputs. Give it to a [`Playback`](retake::Playback) for a clock.
///
/// A seek reruns from the nearest state saved in the file or met on the way. Each hash that is
/// passed is checked, and one that differs is an error of the kind
/// [`Rerun`](retake::ErrorKind::Rerun). The rules run in this process, with no limit on time.
pub fn rerun<S>(replay: &Replay) -> Result<Player>
where
    S: Simulation<Setup: Send, Input: Send, Saved: Send> + Send,
{
    let log = InputLog::<S>::read(replay)?;
    let schema = log.schemas.game.clone();
    let run = Some(log.begin()?);
    Ok(Player::rerun(replay, &schema, Rerunner { log, run, cache: BTreeMap::new() }))
}

struct Rerunner<S: Simulation> {
    log: InputLog<S>,
    /// Absent after an error, which may have left it within a tick.
    run: Option<Run<S>>,
    /// Each is the state after that tick.
    cache: BTreeMap<u64, S::Saved>,
}

impl<S> Rerun for Rerunner<S>
where
    S: Simulation<Setup: Send, Input: Send, Saved: Send> + Send,
{
    fn world_at(
        &mut self,
        replay: &Replay,
        tick: u64,
        budget: &mut u64,
    ) -> Fallible<Option<World>> {
        if tick > self.log.last_tick {
            self.log.refresh(replay)?;
        }
        self.log.check_reaches(tick)?;
        let mut run = self.resume(tick)?;
        let mut world = None;
        while run.next <= tick && *budget > 0 {
            *budget -= 1;
            world = self.step(&mut run, tick)?;
        }
        self.run = Some(run);
        Ok(world)
    }
}

impl<S: Simulation> Rerunner<S> {
    /// The latest state from before `tick`. The tick itself is always run, for its events.
    fn resume(&mut self, tick: u64) -> Result<Run<S>> {
        let run = self.run.take().filter(|run| run.next <= tick);
        let reached = run.as_ref().map_or(0, |run| run.next);
        let cached = self.cache.range(reached..tick).next_back();
        let reached = cached.map_or(reached, |(at, _)| at + 1);
        let (at, loaded) = match (self.log.saves.range(reached..tick).next_back(), cached) {
            (Some((&at, event)), _) => {
                let Save { state } = self.log.schemas.read(event)?;
                (at, Run::load(&state, at + 1)?)
            }
            (None, Some((&at, saved))) => (at, Run::load(saved, at + 1)?),
            (None, None) => return run.map_or_else(|| self.log.begin(), Ok),
        };
        self.check_hash(at, || loaded.hash(&self.log.schemas.game)).map(|()| loaded)
    }

    /// Runs a tick, and gives its world if it is the `wanted` one.
    fn step(&mut self, run: &mut Run<S>, wanted: u64) -> Result<Option<World>> {
        let number = run.next;
        let schema = &self.log.schemas.game;
        let watch = (number == wanted).then_some(schema);
        let tick = run.step(self.log.inputs(number), watch)?;
        let world = watch.map(|schema| run.capture(tick, schema)).transpose()?;
        self.check_hash(number, || {
            world.as_ref().map_or_else(|| run.hash(schema), |w| Ok(hash(w)))
        })?;
        if number.is_multiple_of(CACHE_TICKS) {
            self.cache.entry(number).or_insert_with(|| run.simulation.save());
            self.thin_cache(number);
        }
        Ok(world)
    }

    fn check_hash(&self, tick: u64, actual: impl FnOnce() -> Result<u32>) -> Result<()> {
        match self.log.hashes.get(&tick) {
            Some(&recorded) if recorded != actual()? => {
                let agreed = self.log.hashes.range(..tick).next_back();
                let first_tick = agreed.map_or(0, |(at, _)| at + 1);
                let verdict = Verdict::Mismatch { first_tick, last_tick: tick, difference: None };
                Err(Error::Unverified(Box::new(verdict)))
            }
            _ => Ok(()),
        }
    }

    /// Keeps them close together near `now` and sparse far from it, so that reverse play is cheap.
    fn thin_cache(&mut self, now: u64) {
        if self.cache.len() > CACHED_STATES {
            let ticks: Vec<u64> = self.cache.keys().copied().collect();
            let worth =
                |three: &[u64]| (three[2] - three[0]) as f64 / three[1].abs_diff(now) as f64;
            if let Some(three) = ticks.windows(3).min_by(|a, b| worth(a).total_cmp(&worth(b))) {
                self.cache.remove(&three[1]);
            }
        }
    }
}

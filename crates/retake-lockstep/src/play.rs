//! Playback by rerunning.

use std::collections::BTreeMap;

use retake::{Player, Replay, Rerun, World};

use crate::hash::hash;
use crate::layout::{Save, has_state_track};
use crate::run::Run;
use crate::tape::Tape;
use crate::{Error, Fallible, Result, Simulation, Verdict};

/// The ticks between the states that playback saves in memory, and how many of those it keeps.
const MEMO_TICKS: u64 = 64;
const MEMOS: usize = 64;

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
    let tape = Tape::<S>::read(replay)?;
    let (schema, run) = (tape.layout.game.clone(), Some(tape.begin()?));
    Ok(Player::rerun(replay, &schema, Rerunner { tape, run, memos: BTreeMap::new() }))
}

struct Rerunner<S: Simulation> {
    tape: Tape<S>,
    /// Absent after an error, which may have left it within a tick.
    run: Option<Run<S>>,
    /// Each is the state after that tick.
    memos: BTreeMap<u64, S::Saved>,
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
        if tick > self.tape.last_tick {
            self.tape.refresh(replay)?;
        }
        self.tape.check_reaches(tick)?;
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
        let memo = self.memos.range(reached..tick).next_back();
        let reached = memo.map_or(reached, |(at, _)| at + 1);
        let (at, loaded) = match (self.tape.saves.range(reached..tick).next_back(), memo) {
            (Some((&at, event)), _) => {
                let Save { state } = self.tape.layout.read(event)?;
                (at, Run::load(&state, at + 1)?)
            }
            (None, Some((&at, saved))) => (at, Run::load(saved, at + 1)?),
            (None, None) => return run.map_or_else(|| self.tape.begin(), Ok),
        };
        self.check_hash(at, || loaded.hash(&self.tape.layout.game)).map(|()| loaded)
    }

    /// Runs a tick, and gives its world if it is the `wanted` one.
    fn step(&mut self, run: &mut Run<S>, wanted: u64) -> Result<Option<World>> {
        let (number, schema) = (run.next, &self.tape.layout.game);
        let watch = (number == wanted).then_some(schema);
        let tick = run.step(self.tape.inputs(number), watch)?;
        let world = watch.map(|schema| run.capture(tick, schema)).transpose()?;
        self.check_hash(number, || {
            world.as_ref().map_or_else(|| run.hash(schema), |w| Ok(hash(w)))
        })?;
        if number.is_multiple_of(MEMO_TICKS) {
            self.memos.entry(number).or_insert_with(|| run.simulation.save());
            self.thin_memos(number);
        }
        Ok(world)
    }

    fn check_hash(&self, tick: u64, actual: impl FnOnce() -> Result<u32>) -> Result<()> {
        match self.tape.hashes.get(&tick) {
            Some(&recorded) if recorded != actual()? => {
                let agreed = self.tape.hashes.range(..tick).next_back();
                let first_tick = agreed.map_or(0, |(at, _)| at + 1);
                let verdict = Verdict::Mismatch { first_tick, last_tick: tick, difference: None };
                Err(Error::Unverified(Box::new(verdict)))
            }
            _ => Ok(()),
        }
    }

    /// Keeps them close together near `now` and sparse far from it, so that reverse play is cheap.
    fn thin_memos(&mut self, now: u64) {
        if self.memos.len() > MEMOS {
            let ticks: Vec<u64> = self.memos.keys().copied().collect();
            let worth =
                |three: &[u64]| (three[2] - three[0]) as f64 / three[1].abs_diff(now) as f64;
            if let Some(three) = ticks.windows(3).min_by(|a, b| worth(a).total_cmp(&worth(b))) {
                self.memos.remove(&three[1]);
            }
        }
    }
}

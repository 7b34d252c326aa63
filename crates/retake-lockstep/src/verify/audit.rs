//! One rerun, held against all that a replay claims.

use std::time::Duration;

use retake::{Frame, Player, Replay, Value, World};

use super::compare::{Found, in_frames, in_values, plain};
use super::finding::Finding;
use super::form::{check_declarations, check_meta};
use crate::input_log::InputLog;
use crate::layout::{self, Save, has_state_track};
use crate::run::Run;
use crate::simulation::Forwarding;
use crate::{Error, Result, Simulation, Tick, Verdict};

pub(super) fn audit<S: Simulation>(replay: &Replay, log: &mut InputLog<S>) -> Finding {
    let finding = audit_with(replay, log, Forwarding::Whole);
    if !names_an_audience(&finding) {
        return finding;
    }
    // No file says which way it was written, so the one that agrees for longer counts.
    let older = audit_with(replay, log, Forwarding::WithoutAudience);
    let agrees_until = |finding: &Finding| finding.verdict.accuses_at().unwrap_or(u64::MAX);
    if agrees_until(&older) > agrees_until(&finding) { older } else { finding }
}

fn names_an_audience(finding: &Finding) -> bool {
    let Verdict::Mismatch { difference: Some(difference), .. } = &finding.verdict else {
        return false;
    };
    ["].subject_audience", "].subject_owner"].iter().any(|end| difference.field.ends_with(end))
}

fn audit_with<S: Simulation>(
    replay: &Replay,
    log: &mut InputLog<S>,
    forwarding: Forwarding,
) -> Finding {
    let run = match log.begin() {
        Ok(run) => Run { forwarding, ..run },
        Err(error) => return error.into_verdict().into(),
    };
    let has_state = has_state_track(replay);
    let same_schema = *replay.schema() == log.schemas.full;
    let view = World::new(&log.schemas.game);
    let mut audit = Audit { log, run, view, has_state, same_schema, unproven: 0 };
    let verdict = audit.judge(replay).unwrap_or_else(Error::into_verdict);
    let hash = verdict.accuses_at().and_then(|_| audit.run.hash(&audit.log.schemas.game).ok());
    Finding { verdict, hash }
}

struct Audit<'a, S: Simulation> {
    log: &'a mut InputLog<S>,
    run: Run<S>,
    /// Follows the captured worlds, to give the frames that a recording would.
    view: World,
    has_state: bool,
    same_schema: bool,
    /// The first tick since the state was last seen to agree.
    unproven: u64,
}

impl<S: Simulation> Audit<'_, S> {
    fn judge(&mut self, replay: &Replay) -> Result<Verdict> {
        let claimed = replay.meta().get(layout::RESULT).filter(|_| replay.is_complete());
        let claimed = claimed.ok_or_else(|| {
            Error::malformed("the recording is unfinished, or has no `meta.result`")
        })?;
        let mut flaw = check_meta(replay, 0, replay.initial_meta())
            .and_then(|()| check_declarations(replay.schema(), &self.log.schemas.full));
        let mut player = Player::untyped(replay);
        while let Some(frame) = player.step()? {
            let missing = || Error::malformed_at(frame.tick(), "ticks are missing before it");
            if frame.follows_gap() {
                return Err(missing());
            }
            // Playback shows no events of a tick that has no frame.
            if self.run.next < frame.tick() {
                flaw = flaw.and(Err(missing()));
            }
            flaw = flaw.and(check_meta(replay, frame.tick(), frame.meta()));
            while self.run.next < frame.tick() {
                self.run.step([], None)?;
            }
            self.check_frame(frame)?;
        }
        let last = self.log.last_tick;
        let ticks = self.run.length.unwrap_or(self.run.next);
        mismatch(ticks, ticks, in_values("ticks", [last + 1, ticks].map(Value::from)))?;
        let outcome = self.run.simulation.outcome();
        let result = plain(&outcome).map_err(|e| Error::failed(last, e))?;
        let claimed = plain(claimed).map_err(|e| Error::malformed_at(last, e))?;
        mismatch(last, last, in_values(layout::RESULT, [claimed, result.clone()]))?;
        // It comes last, so that a flaw of form hides no evidence.
        flaw?;
        let setup = plain(&self.log.setup()?).map_err(|e| Error::malformed_at(0, e))?;
        let seed = self.log.seed;
        let ended = outcome.is_some();
        Ok(match S::HAS_END && !ended {
            true => Verdict::Unfinished { seed, setup, ticks },
            false => Verdict::Valid { seed, setup, ticks, ended, result },
        })
    }

    fn check_frame(&mut self, frame: Frame<'_>) -> Result<()> {
        let number = frame.tick();
        let schema = &self.log.schemas.game.clone();
        // A file with no components can still show entities.
        let world = frame.world();
        let shows_state = self.has_state || !world.is_empty() || world.gone_keys().next().is_some();
        let tick = self.run.step(self.log.inputs(number), shows_state.then_some(schema))?;
        self.check_time(frame)?;
        if shows_state {
            self.check_state(frame, tick)?;
        }
        if let Some(&recorded) = self.log.hashes.get(&number) {
            if recorded != self.run.hash(schema)? {
                return Err(unverified(self.unproven, number, None));
            }
            self.unproven = number + 1;
        }
        if shows_state {
            self.unproven = number + 1;
        }
        self.check_save(number)
    }

    /// A forged clock would shorten a speed run.
    fn check_time(&self, frame: Frame<'_>) -> Result<()> {
        let number = frame.tick();
        let micros = (number as f64 * 1e6 / self.log.schemas.game.tick_rate()).round();
        let times = [frame.time(), Duration::from_micros(micros as u64)];
        mismatch(number, number, in_values("time", times.map(|time| time.as_secs_f64().into())))
    }

    fn check_state(&mut self, frame: Frame<'_>, tick: Tick) -> Result<()> {
        let number = frame.tick();
        let world = self.run.capture(tick, &self.log.schemas.game)?;
        self.view.copy_from(&world).map_err(|e| Error::failed(number, e))?;
        let found = in_frames([frame, self.view.end_tick_at(number, None)?], self.same_schema);
        mismatch(self.unproven, number, found)
    }

    /// A forged save would show another match to whoever seeks.
    fn check_save(&mut self, number: u64) -> Result<()> {
        let Some(recorded) = self.log.saves.get(&number) else { return Ok(()) };
        let own = self.log.schemas.store(&Save { state: self.run.simulation.save() });
        let own = own.map_err(|e| Error::failed(number, e))?;
        let state = |event: &retake::Event| -> Value {
            event.row().to_value().get("state").cloned().unwrap_or_default()
        };
        let first = self.log.saves.range(..number).next_back().map_or(0, |(at, _)| at + 1);
        mismatch(first, number, in_values("saved", [recorded, &own].map(state)))
    }
}

fn mismatch(first_tick: u64, last_tick: u64, found: Found) -> Result<()> {
    found.map_or(Ok(()), |found| Err(unverified(first_tick, last_tick, Some(found))))
}

fn unverified(first_tick: u64, last_tick: u64, difference: Found) -> Error {
    Error::Unverified(Box::new(Verdict::Mismatch { first_tick, last_tick, difference }))
}

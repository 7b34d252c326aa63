//! Judging replays.

mod audit;
mod compare;
mod finding;
mod form;
mod pool;
pub(crate) mod verdict;
mod worker;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use retake::{Replay, Value};

pub use pool::Verifier;
pub use verdict::{Difference, Verdict};

use crate::input_log::InputLog;
use crate::layout::Save;
use crate::run::Run;
use crate::{Error, Result, Simulation};
use audit::audit;
use compare::in_frames;
use finding::Finding;

/// Reruns a replay in this process, and holds it to its hashes, saved states, state and result.
///
/// A valid replay takes one rerun. Before a player is blamed there are three more, which must all
/// agree. A panic is caught, but time and memory are not limited: for strangers' files, use a
/// [`Verifier`].
pub fn verify<S: Simulation>(replay: &Replay) -> Verdict {
    examine::<S>(replay).verdict
}

/// Tests the rules rather than the replay: for a game's own tests, on a match that it recorded.
///
/// Two reruns go side by side, and one is saved and loaded at every tick. The first difference is
/// [`Nondeterministic`](Verdict::Nondeterministic), so that also shows what `save` leaves out. If
/// there is none, the verdict is that of [`verify`], except that a part of a match is valid too.
pub fn check_determinism<S: Simulation>(replay: &Replay) -> Verdict {
    let compared = contained(|| {
        let mut log = InputLog::<S>::read(replay)?;
        let last = log.last_tick;
        log.check_reaches(last)?;
        let verdict = side_by_side(&mut log, last, true)?;
        Ok(verdict.unwrap_or_else(|| verify::<S>(replay)).into())
    });
    match compared.verdict {
        Verdict::Unfinished { seed, setup, ticks } => {
            Verdict::Valid { seed, setup, ticks, ended: false, result: Value::Null }
        }
        verdict => verdict,
    }
}

fn examine_file<S: Simulation>(path: &Path) -> Finding {
    contained(|| Ok(examine::<S>(&Replay::builder().limits(*S::schema()?.limits()).open(path)?)))
}

fn examine<S: Simulation>(replay: &Replay) -> Finding {
    contained(|| {
        replay.damage().first().map_or(Ok(()), |damage| Err(damage.clone()))?;
        let mut log = InputLog::<S>::read(replay)?;
        log.check_reaches(log.last_tick)?;
        let first = audit(replay, &mut log);
        let Some(tick) = first.verdict.accuses_at() else { return Ok(first) };
        if (0..3).all(|_| audit(replay, &mut log) == first) {
            return Ok(first);
        }
        // Capturing every tick costs far more than running it, so it waits until reruns differ.
        let located = side_by_side(&mut log, tick, false)?;
        Ok(located.unwrap_or(Verdict::Nondeterministic { tick, difference: None }).into())
    })
}

fn contained(work: impl FnOnce() -> Result<Finding>) -> Finding {
    // Nothing that the rules touched is used after a panic.
    let mut finding = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(finding) => finding.unwrap_or_else(|error| error.into_verdict().into()),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Verdict::Crashed { reason: format!("panicked: {text}") }.into()
        }
    };
    finding.verdict.abridge();
    finding
}

/// Runs a match twice over, up to the tick `last`, and reports the first difference.
fn side_by_side<S: Simulation>(
    log: &mut InputLog<S>,
    last: u64,
    reloads: bool,
) -> Result<Option<Verdict>> {
    let differ = |tick, difference| Ok(Some(Verdict::Nondeterministic { tick, difference }));
    let schema = log.schemas.game.clone();
    let mut runs = match [log.begin(), log.begin()] {
        [Ok(a), Ok(b)] => [a, b],
        [Err(_), Err(_)] => return Ok(None),
        _ => return differ(0, None),
    };
    for number in 0..=last {
        let worlds = runs.each_mut().map(|run| {
            let tick = run.step(log.inputs(number), Some(&schema))?;
            run.capture(tick, &schema)
        });
        match worlds {
            [Ok(mut a), Ok(mut b)] => match in_frames([a.end_tick(), b.end_tick()], true) {
                None => {}
                found => return differ(number, found),
            },
            [Err(_), Err(_)] => break,
            _ => return differ(number, None),
        }
        if reloads {
            let saved = log.schemas.round(&Save { state: runs[1].simulation.save() });
            runs[1] = Run::load(&saved.map_err(|e| Error::failed(number, e))?.state, number + 1)?;
        }
    }
    Ok(None)
}

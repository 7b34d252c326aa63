//! Plays a replay at a fixed rate, for exports that have a row at each sample.

use std::time::Duration;

use retake::{Playback, Player, Replay};

use crate::damage::{DamageReport, skip_damage};
use crate::owners::Owners;
use crate::{Error, Result};

/// Times are kept to the microsecond, so a sample that is nearer than that to a frame is on it.
const ROUNDING: Duration = Duration::from_nanos(999);

/// A playback whose clock is at a sample.
pub(crate) struct Sample<'a> {
    pub playback: &'a Playback,
    pub owners: &'a Owners,
    /// Of the last frame at or before it.
    pub tick: u64,
    /// On the game's clock.
    pub time: Duration,
}

pub(crate) fn check_rate(rate: f64) -> Result<()> {
    match rate > 0.0 && rate <= 1e6 {
        true => Ok(()),
        false => Err(Error::invalid(format_args!(
            "expected a rate above 0 and up to 1000000 samples a second, found {rate}"
        ))),
    }
}

/// Visits `rate` moments a second, from the first frame to the last.
pub(crate) fn play(
    replay: &Replay,
    rate: f64,
    on_damage: &mut Option<DamageReport<'_>>,
    progress: &mut dyn FnMut(u64, u64),
    mut visit: impl FnMut(&Sample<'_>) -> Result<()>,
) -> Result<()> {
    check_rate(rate)?;
    let total = ((replay.duration() + ROUNDING).as_secs_f64() * rate) as u64 + 1;
    let mut playback = Playback::new(Player::untyped(replay));
    let (mut owners, mut clock, mut reported) = (Owners::at_start(replay), replay.start_time(), 0);
    for number in 0..total {
        let goal = replay.start_time() + Duration::from_secs_f64(number as f64 / rate);
        playback.advance(goal.saturating_sub(clock))?;
        for damage in &playback.damage()[reported..] {
            skip_damage(damage.clone(), on_damage)?;
            reported += 1;
        }
        clock = goal;
        let Some(frame) = playback.frame() else { continue };
        if frame.time().abs_diff(goal) < ROUNDING {
            clock = frame.time();
        }
        owners.update(frame.meta().players());
        let time = Duration::from_micros(((clock.as_nanos() + 500) / 1000) as u64);
        visit(&Sample { playback: &playback, owners: &owners, tick: frame.tick(), time })?;
        progress(number + 1, total);
    }
    Ok(())
}

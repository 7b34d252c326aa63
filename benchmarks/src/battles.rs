//! How fast input replays are verified.

use anyhow::{Result, ensure};
use battle::bot;
use battle::rules::Battle;
use retake::Replay;

use crate::report::{Amount, Measurement};
use crate::timing::Times;

const BATTLES: u64 = 200;

pub fn run() -> Result<Vec<Measurement>> {
    let mut times = Times::default();
    for seed in 0..BATTLES {
        let file = bot::play(bot::recording(), seed)?;
        let verify = || Replay::from_bytes(file).map(|it| retake_lockstep::verify::<Battle>(&it));
        let verdict = times.time(verify)?;
        ensure!(verdict.is_valid(), "battle {seed} is {verdict:?}");
    }
    let rate = Amount::PerSecond(1.0 / times.mean().as_secs_f64());
    Ok(vec![Measurement::new("Card battles verified, on one core", rate)])
}

//! The game loop that each way of recording is timed in.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use retake::{Player, Replicate};

use crate::crowd::{Body, Crowd, PRECISIONS};
use crate::timing::Times;

pub const RATE: u32 = 60;
pub const MOVING: usize = 10_000;
const WARM_UP_TICKS: u32 = 2 * RATE;
const TICKS: u32 = 15 * RATE;

/// Runs `capture`, which takes one time, in each tick. Returns the bodies as they ended.
pub fn play(
    crowd: &Crowd,
    mut capture: impl FnMut(&[Body], &mut Times) -> Result<()>,
) -> Result<(Times, Vec<Body>)> {
    let (mut times, mut bodies) = (Times::default(), vec![Body::default(); MOVING]);
    let start = Instant::now();
    for tick in 0..WARM_UP_TICKS + TICKS {
        let due = Duration::from_secs(tick.into()) / RATE;
        std::thread::sleep(due.saturating_sub(start.elapsed()));
        crowd.place(&mut bodies, tick.into());
        capture(&bodies, &mut times)?;
        if tick < WARM_UP_TICKS {
            times.forget_last();
        }
    }
    Ok((times, bodies))
}

/// Plays a recording of that loop to its end. It must have every tick, at the bodies' precisions.
pub fn play_to_end(path: &Path, crowd: &Crowd) -> Result<Player> {
    let mut player = Player::open(path, &crowd.schema()?)?;
    let replay = player.replay();
    ensure!(replay.frames() == u64::from(WARM_UP_TICKS + TICKS), "frames are missing");
    let recorded = replay.schema().component(&Body::definition().name)?;
    let precisions = recorded.fields.iter().map(|field| field.precision.map(|step| step as f32));
    ensure!(precisions.eq(PRECISIONS.map(Some)), "the bodies have other precisions");
    player.seek(player.replay().duration())?;
    Ok(player)
}

//! Prediction: what players are shown of a ball that they fight over, and what a rollback costs.

mod rollback;
mod watching;

use anyhow::{Context, Result, ensure};
use retake_football::{Controls, PLAYERS, TICK_RATE};

use crate::report::{Amount, Measurement};
use watching::{MATCH_SECONDS, Watched, kick_off, percentile, watch};

const MATCHES: u64 = 10;
/// In metres.
const JUMP: f32 = 0.1;
/// Fewer touches than this in a match are no fight for the ball.
const LEAST_TOUCHES: u64 = 15;

pub fn run() -> Result<Vec<Measurement>> {
    let mut measurements = vec![touch()?];
    measurements.extend(matches()?);
    measurements.push(rollback::run()?);
    Ok(measurements)
}

fn touch() -> Result<Measurement> {
    let mut worst = 0;
    for seed in 1..=MATCHES {
        for (throttle, boost) in [(0.3, false), (1.0, false), (1.0, true)] {
            let ticks = kick_off(seed, Controls { throttle, steer: 0.0, boost })?;
            worst = worst.max(ticks.context("a kick-off did not move the ball")?);
        }
    }
    let work = "Football: from a touch to the ball moving, at worst";
    Ok(Measurement::new(work, Amount::Ticks(worst.into())).at_most(2.0, 1.0))
}

fn matches() -> Result<Vec<Measurement>> {
    let (mut all, mut worst_match) = (Watched::default(), 0.0_f64);
    for seed in 1..=MATCHES {
        let (first, touches) = (all.ball_errors.len(), all.touches);
        watch(seed, &mut all)?;
        let (errors, touches) = (&all.ball_errors[first..], all.touches - touches);
        let frames = PLAYERS as usize * (MATCH_SECONDS * TICK_RATE) as usize;
        ensure!(errors.len() > frames * 98 / 100, "match {seed} has {} frames", errors.len());
        ensure!(touches >= LEAST_TOUCHES, "match {seed} has only {touches} touches");
        worst_match = worst_match.max(percentile(errors, 95));
    }
    let seconds = (MATCHES * u64::from(MATCH_SECONDS)) as f64;
    let jumps = all.car_jumps.iter().filter(|&&jump| jump > JUMP).count();
    let row = |work: &str, amount| Measurement::new(format!("Football: {work}"), amount);
    let error = |percent| Amount::Metres(percentile(&all.ball_errors, percent));
    let median = |speeds| Amount::PerSecond(percentile(speeds, 50));
    Ok(vec![
        row("the drawn ball's error, 95th percentile", error(95)).at_most(0.25, 0.1),
        row("the same in the worst match", Amount::Metres(worst_match)),
        row("the drawn ball's error, 99th percentile", error(99)),
        row("own car's jumps over 10 cm, in all matches", Amount::Count(jumps as f64))
            .at_most(0.0, 0.0),
        row("own car's largest jump", Amount::Metres(percentile(&all.car_jumps, 100))),
        row("touches in a match", Amount::Count(all.touches as f64 / MATCHES as f64)),
        row(
            "changes of a player's input",
            Amount::PerSecond(all.input_changes as f64 / seconds / PLAYERS as f64),
        ),
        row("metres that a car goes, median", median(&all.car_speeds)),
        row("metres that the ball goes, median", median(&all.ball_speeds)),
    ])
}

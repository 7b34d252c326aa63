//! What a tick of abilities costs, beside the same effects written by hand.

mod work;

use anyhow::Result;

use crate::report::{Amount, Measurement};

/// The ratio that version 0.1.0 gave: the median of five runs of `work.rs`, built against it.
const RELEASED_RATIO: f64 = 3.46;

pub fn run() -> Result<Vec<Measurement>> {
    let [retake, by_hand] = work::measure()?.map(Amount::Seconds);
    let tick = Measurement::new("A tick of 1,000 actors with five effects each", retake);
    let tick = tick.share_of("By hand, kept in `postcard`", by_hand);
    Ok(vec![tick.target(1.2 * RELEASED_RATIO, RELEASED_RATIO)])
}

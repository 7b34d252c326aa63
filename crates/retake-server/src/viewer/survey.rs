//! Looks for gaps and damage, a stretch at a time. Only decoding finds them.

use axum::Json;
use serde::{Deserialize, Serialize};

use super::cursor::Gap;
use super::decoder::Job;
use super::point::{Moment, Point};
use super::refusal::Refusal;

#[derive(Deserialize)]
pub(super) struct Ask {
    from: Point,
}

#[derive(Serialize)]
pub(super) struct Survey {
    gaps: Vec<Gap>,
    /// Where the next request should start.
    reached: Moment,
    done: bool,
}

pub(super) fn get(job: &Job, ask: Ask) -> Result<Json<Survey>, Refusal> {
    let mut cursor = job.cursor(ask.from)?;
    let is_spent = job.start_slice();
    let done = loop {
        let moved = cursor.step()?;
        if !moved || is_spent() {
            break !moved;
        }
    };
    Ok(Json(Survey { reached: cursor.moment(), done, gaps: cursor.finish() }))
}

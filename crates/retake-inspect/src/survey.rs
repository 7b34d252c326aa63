//! Looks for gaps and damage, a stretch at a time. Only decoding finds them.

use retake::Result;
use serde::{Deserialize, Serialize};

use crate::cursor::Gap;
use crate::inspector::Inspector;
use crate::point::{FrameTime, Point};

/// Asks [`Inspector::survey`] for the gaps from a point on.
#[derive(Clone, Debug, Deserialize)]
pub struct SurveyQuery {
    /// Where to start.
    pub from: Point,
}

/// The gaps in a stretch of a replay.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Survey {
    /// In order.
    pub gaps: Vec<Gap>,
    /// Where the next query should start.
    pub reached: FrameTime,
    /// Whether it has reached the last frame.
    pub done: bool,
}

impl Inspector {
    /// Decodes frames to find pauses and damage.
    pub fn survey(&self, query: SurveyQuery, mut is_spent: impl FnMut() -> bool) -> Result<Survey> {
        let mut cursor = self.cursor(query.from)?;
        let done = loop {
            let moved = cursor.step()?;
            if !moved || is_spent() {
                break !moved;
            }
        };
        Ok(Survey { reached: cursor.moment(), done, gaps: cursor.finish() })
    }
}

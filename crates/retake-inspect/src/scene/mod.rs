//! A short window of what the page draws.
//!
//! Roles and axes are resolved here, so the page knows one kind of scene: right-handed, with z up.

mod look;
mod naming;
mod pose;
mod roles;
mod space;
mod staging;
mod style;
mod tracks;

use std::fmt;

use retake::Result;
use serde::{Deserialize, Serialize};

pub(crate) use self::look::caption;
pub(crate) use self::naming::{Namer, Naming};
pub(crate) use self::staging::Staging;
use self::tracks::{Collector, Tracks};
use crate::cursor::Gap;
use crate::inspector::Inspector;
use crate::point::{Point, seconds};

/// A window ends early once it has this many frames, or this many numbers after its first frame.
const MOST_FRAMES: usize = 20_000;
const MOST_NUMBERS: usize = 300_000;
/// How far beyond each end to look for the real samples of entities that are stale there.
const MARGIN_SECONDS: f64 = 0.5;
/// A larger world gets no margins, as they would cost more than the window.
const MOST_ENTITIES_WITH_MARGINS: usize = 2000;

/// Asks [`Inspector::scene`] for a window of time.
#[derive(Clone, Debug, Deserialize)]
pub struct SceneQuery {
    /// Where it starts.
    pub from: Point,
    /// It runs to the first frame after this, if the time allows.
    pub to: Point,
    /// The least seconds between two samples of a value that keeps changing.
    #[serde(default)]
    pub step: f64,
}

/// What there is to draw in a window of time. Its JSON has the looks, and each entity's keys.
#[derive(Serialize)]
pub struct Scene {
    /// The first second that it can be drawn at. It may hold earlier frames.
    pub start: f64,
    /// The last such second, where the next query should start. It may hold later frames.
    pub end: f64,
    /// Whether no frame follows it.
    pub last: bool,
    /// The gaps within it.
    pub gaps: Vec<Gap>,
    #[serde(flatten)]
    tracks: Tracks,
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene")
            .field("start", &self.start)
            .field("end", &self.end)
            .field("last", &self.last)
            .field("gaps", &self.gaps)
            .finish_non_exhaustive()
    }
}

impl Inspector {
    /// The positions, shapes and labels of all entities, with roles and axes resolved.
    pub fn scene(&self, query: SceneQuery, mut is_spent: impl FnMut() -> bool) -> Result<Scene> {
        let staging = Staging::of(self.replay());
        let mut cursor = self.cursor(query.from)?;
        let first = cursor.moment();
        let has_margins = cursor.world().len() <= MOST_ENTITIES_WITH_MARGINS;
        if has_margins && !cursor.frame().stale().is_empty() {
            cursor.seek(Point::from_seconds(first.time - MARGIN_SECONDS))?;
            // A long wait between frames is no reason to go further back than the margin.
            if first.time - cursor.moment().time > 2.0 * MARGIN_SECONDS {
                cursor.step()?;
            }
        }
        let mut collector = Collector::new(&staging, &cursor, query.step);
        let mut end = None;
        let last = loop {
            if !cursor.step()? {
                break true;
            }
            collector.add(&cursor);
            let now = cursor.moment();
            let is_full = collector.frames() >= MOST_FRAMES || collector.numbers() >= MOST_NUMBERS;
            if now.tick > first.tick && (is_full || is_spent()) {
                break false;
            }
            if now.tick > first.tick && !query.to.admits(now) {
                let end = *end.get_or_insert(now.time);
                if !(has_margins
                    && collector.awaits_samples(end)
                    && now.time < end + MARGIN_SECONDS)
                {
                    break false;
                }
            }
        };
        let end = match last {
            true => seconds(self.replay().duration()),
            false => end.unwrap_or(cursor.moment().time),
        };
        let tracks = collector.finish(&cursor);
        let gaps = cursor.finish();
        // Where the replay opens with damage, the first frame that can be read stands for it.
        let start = if query.from.within(self.replay()).admits(first) { first.time } else { 0.0 };
        Ok(Scene { start, end, last, gaps, tracks })
    }
}

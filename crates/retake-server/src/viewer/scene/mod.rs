//! A short window of what the page draws.
//!
//! Roles and axes are resolved here, so the page knows one kind of scene: right-handed, with z up.

mod look;
mod pose;
mod roles;
mod space;
mod style;
mod tracks;

use axum::Json;
use retake::{Meta, Replay};
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::roles::Roles;
use self::space::Space;
use self::style::Styles;
use self::tracks::{Collector, Tracks};
use super::cursor::Gap;
use super::decoder::Job;
use super::point::{Point, seconds};
use super::refusal::Refusal;

/// A window ends early once it has this many frames, or this many numbers after its first frame.
const MOST_FRAMES: usize = 20_000;
const MOST_NUMBERS: usize = 300_000;
/// How far beyond each end to look for the real samples of entities that are stale there.
const MARGIN_SECONDS: f64 = 0.5;
/// A larger world gets no margins, as they would cost more than the window.
const MOST_ENTITIES_WITH_MARGINS: usize = 2000;

/// How a replay asks to be drawn.
pub(super) struct Staging<'a> {
    roles: Roles<'a>,
    space: Space,
    styles: Styles<'a>,
}

impl<'a> Staging<'a> {
    pub fn of(replay: &'a Replay) -> Self {
        let view = replay.meta().get(Meta::VIEW).unwrap_or(&serde_json::Value::Null);
        let roles = Roles::of(replay.schema());
        Self { space: Space::new(view, roles.is_flat()), styles: Styles::new(view), roles }
    }

    /// What the page needs before it draws, or null if nothing has a position.
    pub fn describe(&self) -> Option<serde_json::Value> {
        self.roles.has_positions().then(|| {
            json!({
                "flat": self.roles.is_flat(),
                "axes": self.space.axes(),
                "forward": self.space.point(self.space.forward()),
                "teams": self.styles.teams(),
            "markings": self.styles.markings(&self.space),
            })
        })
    }
}

#[derive(Deserialize)]
pub(super) struct Ask {
    from: Point,
    /// The window runs to the first frame after this, if the budget allows.
    to: Point,
    /// The least seconds between two samples of a value that keeps changing.
    #[serde(default)]
    step: f64,
}

#[derive(Serialize)]
pub(super) struct Window {
    /// The seconds that it can be drawn at. It may hold frames beyond them.
    start: f64,
    end: f64,
    /// Whether no frame follows it.
    last: bool,
    gaps: Vec<Gap>,
    #[serde(flatten)]
    tracks: Tracks,
}

pub(super) fn get(job: &Job, ask: Ask) -> Result<Json<Window>, Refusal> {
    let staging = Staging::of(job.replay());
    let mut cursor = job.cursor(ask.from)?;
    let first = cursor.moment();
    let has_margins = cursor.world().len() <= MOST_ENTITIES_WITH_MARGINS;
    if has_margins && !cursor.frame().stale().is_empty() {
        cursor.seek(Point::from_seconds(first.time - MARGIN_SECONDS))?;
        // A long wait between frames is no reason to go further back than the margin.
        if first.time - cursor.moment().time > 2.0 * MARGIN_SECONDS {
            cursor.step()?;
        }
    }
    let is_spent = job.start_slice();
    let mut collector = Collector::new(&staging, &cursor, ask.step);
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
        if now.tick > first.tick && !ask.to.admits(now) {
            let end = *end.get_or_insert(now.time);
            if !(has_margins && collector.awaits_samples(end) && now.time < end + MARGIN_SECONDS) {
                break false;
            }
        }
    };
    let end = match last {
        true => seconds(job.replay().duration()),
        false => end.unwrap_or(cursor.moment().time),
    };
    let tracks = collector.finish(&cursor);
    let gaps = cursor.finish();
    // Where the replay opens with damage, the first frame that can be read stands for it.
    let start = if ask.from.within(job.replay()).admits(first) { first.time } else { 0.0 };
    Ok(Json(Window { start, end, last, gaps, tracks }))
}

//! One number of one entity over time, a stretch at a time.

use retake::{Change, Error, Result};
use serde::{Deserialize, Deserializer, Serialize};

use crate::cursor::Progress;
use crate::entity::parse_id;
use crate::inspector::Inspector;
use crate::outline::number_at;
use crate::point::{FrameTime, Point};

const MOST_BUCKETS: usize = 4000;
const EXPECTED_PATH: &str = r#"expected a list of names, such as ["Body","position","x"]"#;

/// Asks [`Inspector::series`] for a number over time.
#[derive(Clone, Debug, Deserialize)]
pub struct SeriesQuery {
    /// The entity's id.
    pub id: u64,
    /// The component, then the names that lead to the number. It is read from the text of a JSON
    /// list, as a URL's query has no lists.
    #[serde(deserialize_with = "names_from_json")]
    pub path: Vec<String>,
    /// Where to start.
    pub from: Point,
    /// Changes within this many seconds share a bucket.
    pub step: f64,
}

/// A stretch of one number's history.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Series {
    /// Each holds until the next.
    pub buckets: Vec<Bucket>,
    /// Where the next query should start.
    pub reached: FrameTime,
    /// Whether there is no more to find, as far as the replay goes.
    pub done: bool,
}

/// The values that a number took within one step of a [`Series`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Bucket {
    /// Seconds from the first frame.
    pub time: f64,
    /// The lowest, the highest and the last, unless the number is absent.
    pub values: Option<[f64; 3]>,
}

fn names_from_json<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    serde_json::from_str(&String::deserialize(deserializer)?)
        .map_err(|_| serde::de::Error::custom(EXPECTED_PATH))
}

impl Inspector {
    /// One number or flag of an entity over time, for a plot.
    pub fn series(&self, query: SeriesQuery, mut is_spent: impl FnMut() -> bool) -> Result<Series> {
        let id = parse_id(query.id)?;
        let (component, path) =
            query.path.split_first().ok_or_else(|| Error::invalid(EXPECTED_PATH).at("path"))?;
        self.replay().schema().component(component)?;

        let mut cursor = self.cursor(query.from)?;
        let start = cursor.moment();
        let mut buckets = Vec::new();
        let mut was_here = false;
        let done = loop {
            let number =
                cursor.world().row(id, component).and_then(|it| number_at(&it.to_value(), path));
            add(&mut buckets, cursor.moment().time, number, query.step);
            let is_here = cursor.world().contains(id);
            let ends = |change| matches!(change, Change::Despawned(info) if info.id == id);
            // Across a gap, leaving view looks like despawning.
            let frame = cursor.frame();
            if was_here && !is_here && !frame.follows_gap() && frame.changes().iter().any(ends) {
                break true;
            }
            was_here = is_here;
            if cursor.moment() != start && (is_spent() || buckets.len() >= MOST_BUCKETS) {
                break false;
            }
            let gaps = cursor.gaps().len();
            match cursor.advance()? {
                Progress::Moved => {}
                Progress::Starved => break false,
                Progress::Ended => break true,
            }
            // Nothing is known of the number within a gap.
            if let Some(gap) = cursor.gaps().get(gaps) {
                add(&mut buckets, gap.from, None, query.step);
            }
        };
        let reached = cursor.moment();
        cursor.finish();
        Ok(Series { buckets, reached, done })
    }
}

fn add(buckets: &mut Vec<Bucket>, time: f64, number: Option<f64>, step: f64) {
    match (buckets.last_mut(), number) {
        (Some(last), _) if last.values.map(|[.., last]| last) == number => {}
        (Some(Bucket { time: since, values: Some([low, high, last]) }), Some(number))
            if time - *since < step =>
        {
            *low = low.min(number);
            *high = high.max(number);
            *last = number;
        }
        _ => buckets.push(Bucket { time, values: number.map(|number| [number; 3]) }),
    }
}

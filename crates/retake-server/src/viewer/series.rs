//! One number of one entity over time, a stretch at a time.

use axum::Json;
use retake::Change;
use serde::{Deserialize, Serialize};

use super::decoder::Job;
use super::entity::parse_id;
use super::outline::number_at;
use super::point::{Moment, Point};
use super::refusal::Refusal;

const MOST_BUCKETS: usize = 4000;

#[derive(Deserialize)]
pub(super) struct Ask {
    id: u64,
    /// A JSON list: the component, then the names of the nodes that lead to the number.
    path: String,
    from: Point,
    /// Changes within this many seconds share a bucket.
    step: f64,
}

#[derive(Serialize)]
pub(super) struct Series {
    /// Each holds until the next.
    buckets: Vec<Bucket>,
    /// Where the next request should start.
    reached: Moment,
    /// Whether there is no more to find, as far as the replay goes.
    done: bool,
}

#[derive(Serialize)]
struct Bucket {
    time: f64,
    /// The lowest, the highest and the last, unless the number is absent.
    values: Option<[f64; 3]>,
}

pub(super) fn get(job: &Job, ask: Ask) -> Result<Json<Series>, Refusal> {
    let id = parse_id(ask.id)?;
    let names: Vec<String> = serde_json::from_str(&ask.path).unwrap_or_default();
    let (component, path) = names.split_first().ok_or_else(|| {
        Refusal::bad_request(r#"path: expected a list of names, such as ["Body","position","x"]"#)
    })?;
    job.replay().schema().component(component)?;

    let mut cursor = job.cursor(ask.from)?;
    let is_spent = job.start_slice();
    let (start, mut buckets) = (cursor.moment(), Vec::new());
    let mut was_here = false;
    let done = loop {
        let number =
            cursor.world().row(id, component).and_then(|it| number_at(&it.to_value(), path));
        add(&mut buckets, cursor.moment().time, number, ask.step);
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
        if !cursor.step()? {
            break true;
        }
    };
    let reached = cursor.moment();
    cursor.finish();
    Ok(Json(Series { buckets, reached, done }))
}

fn add(buckets: &mut Vec<Bucket>, time: f64, number: Option<f64>, step: f64) {
    match (buckets.last_mut(), number) {
        (Some(last), _) if last.values.map(|[.., last]| last) == number => {}
        (Some(Bucket { time: since, values: Some([low, high, last]) }), Some(number))
            if time - *since < step =>
        {
            (*low, *high, *last) = (low.min(number), high.max(number), number);
        }
        _ => buckets.push(Bucket { time, values: number.map(|number| [number; 3]) }),
    }
}

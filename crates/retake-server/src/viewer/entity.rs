//! Every value of one entity at one frame.

use axum::Json;
use retake::{Entity, Row, Value};
use serde::Deserialize;
use serde_json::json;

use super::decoder::Job;
use super::outline::Outliner;
use super::point::Point;
use super::refusal::Refusal;

#[derive(Deserialize)]
pub(super) struct Ask {
    id: u64,
    at: Point,
}

pub(super) fn get(job: &Job, ask: Ask) -> Result<Json<serde_json::Value>, Refusal> {
    let (id, cursor) = (parse_id(ask.id)?, job.cursor(ask.at)?);
    let (world, mut outliner) = (cursor.world(), Outliner::new());
    let entity = world.info(id).map(|info| {
        let components = world.rows(id).map(|row| outliner.node(row.name(), &row.to_value()));
        json!({
            "template": &*info.template,
            "parent": info.parent.map(Entity::id),
            // An owner may be any 64-bit number.
            "owner": info.owner.map(|owner| owner.to_string()),
            "key": info.key.as_ref().map(|key| &*key.name),
            "audience": info.audience.name(),
            "components": components.collect::<Vec<_>>(),
            "withheld": world.rows(id).filter_map(withheld).collect::<Vec<_>>(),
        })
    });
    let answer = json!({"at": cursor.moment(), "entity": entity});
    cursor.finish();
    Ok(Json(answer))
}

fn withheld(row: Row<'_>) -> Option<&str> {
    row.withheld().map(|_| row.name())
}

pub(super) fn parse_id(id: u64) -> Result<Entity, Refusal> {
    Ok(Value::U64(id).to_entity()?)
}

//! Every value of one entity at one frame.

use retake::{Entity, Result, Row, Value};
use serde::Deserialize;
use serde_json::json;

use crate::inspector::Inspector;
use crate::outline::Outliner;
use crate::point::Point;

/// Asks [`Inspector::entity`] for an entity at a frame.
#[derive(Clone, Debug, Deserialize)]
pub struct EntityQuery {
    /// The entity's id.
    pub id: u64,
    /// The frame.
    pub at: Point,
}

impl Inspector {
    /// Every value of an entity, as trees of text. The answer's `entity` is null if it is not there.
    pub fn entity(&self, query: EntityQuery) -> Result<serde_json::Value> {
        let id = parse_id(query.id)?;
        let cursor = self.cursor(query.at)?;
        let world = cursor.world();
        let mut outliner = Outliner::new();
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
        Ok(answer)
    }
}

fn withheld(row: Row<'_>) -> Option<&str> {
    row.withheld().map(|_| row.name())
}

pub(super) fn parse_id(id: u64) -> Result<Entity> {
    Value::U64(id).to_entity()
}

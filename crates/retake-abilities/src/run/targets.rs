use retake::{Entity, Value, World};

use super::Run;
use crate::data::{Pool, Selection};
use crate::has_tag;
use crate::state::{Activation, has_attributes};

impl Run<'_> {
    /// The nearest first, and then in order of id.
    pub(super) fn select(
        &self,
        actor: Entity,
        selection: &Selection,
        activation: &Activation,
    ) -> Vec<Entity> {
        let world = &*self.world;
        let pool = match selection.from {
            Pool::Actor => vec![actor],
            Pool::Instigator => activation.instigator.into_iter().collect(),
            Pool::Targets => activation.targets.clone(),
            Pool::Others => world
                .entities()
                .map(|info| info.id)
                .filter(|&id| id != actor && has_attributes(world, id))
                .collect(),
        };
        let centre = position(world, actor);
        let squared_distance = |entity| {
            let ends = centre.zip(position(world, entity));
            ends.map_or(f64::INFINITY, |(a, b)| {
                (0..3).map(|axis| f64::from(a[axis] - b[axis])).map(|part| part * part).sum()
            })
        };
        let fits = |&entity: &Entity| {
            world.contains(entity)
                && selection.with.as_ref().is_none_or(|tag| has_tag(world, entity, tag))
                && !selection.without.as_ref().is_some_and(|tag| has_tag(world, entity, tag))
        };
        let mut found: Vec<_> = pool
            .into_iter()
            .filter(fits)
            .map(|entity| (squared_distance(entity), entity))
            .collect();
        found.retain(|(squared, _)| {
            selection.radius.is_none_or(|radius| *squared <= radius * radius)
        });
        found.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        found
            .into_iter()
            .take(selection.limit.map_or(usize::MAX, |limit| limit as usize))
            .map(|each| each.1)
            .collect()
    }
}

/// The first field with the role `position`.
fn position(world: &World, entity: Entity) -> Option<[f32; 3]> {
    world.rows(entity).find_map(|row| {
        let fields = &world.schema().component(row.name()).ok()?.fields;
        let field = fields.iter().find(|field| field.role.as_deref() == Some("position"))?;
        match *row.to_value().get(&field.name)? {
            Value::Vec2([x, y]) => Some([x, y, 0.0]),
            Value::Vec3(position) => Some(position),
            _ => None,
        }
    })
}

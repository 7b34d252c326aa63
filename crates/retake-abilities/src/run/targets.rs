use retake::Entity;
use retake_net::PoseReader;

use super::Run;
use crate::data::{Pool, Selection};
use crate::state::{Activation, has_attributes};
use crate::{Error, Result, Tags};

impl Run<'_> {
    /// The nearest first, and then in order of id.
    pub(super) fn select(
        &self,
        actor: Entity,
        selection: &Selection,
        activation: &Activation,
    ) -> Result<Vec<Entity>> {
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
        let other;
        let usual = self.rules.poses.get_or_init(|| PoseReader::new(world.schema()));
        let poses = if usual.schema() == world.schema() {
            usual
        } else {
            other = PoseReader::new(world.schema());
            &other
        };
        let centre = poses.world_position(world, actor);
        if selection.radius.is_some() && centre.is_none() {
            let reason = "a `radius` needs the actor to have a field with the role `position`";
            return Err(Error::invalid(reason));
        }
        let squared_distance = |entity| {
            let ends = centre.zip(poses.world_position(world, entity));
            ends.map_or(f64::INFINITY, |(a, b)| {
                (0..3).map(|axis| f64::from(a[axis] - b[axis])).map(|part| part * part).sum()
            })
        };
        let fits = |&entity: &Entity| {
            world.contains(entity)
                && selection.with.as_ref().is_none_or(|tag| self.get::<Tags>(entity).has(tag))
                && !selection.without.as_ref().is_some_and(|tag| self.get::<Tags>(entity).has(tag))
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
        found.truncate(selection.limit.map_or(usize::MAX, |limit| limit as usize));
        Ok(found.into_iter().map(|each| each.1).collect())
    }
}

//! Where entities are in the world, given their ancestors.

use foldhash::HashMap;
use retake::Entity;

use super::scene::Scene;
use crate::pose::Pose;

/// The global poses of the parents that were asked for, so that a whole hierarchy costs one walk.
#[derive(Default)]
pub(super) struct Placements(HashMap<Entity, Pose>);

impl Scene {
    /// An entity with no position of its own is where its parent is, or else where its source was.
    pub fn position_of(&self, entity: Entity, placements: &mut Placements) -> Option<[f32; 3]> {
        let Some(actor) = self.find(entity) else { return *self.gone.get(&entity)? };
        let rows = &actor.state.rows;
        let position = match actor.state.info.parent {
            Some(parent) => {
                self.pose_of(parent, placements).of_child(self.poses.pose(rows)).position
            }
            None => self.poses.position(rows),
        };
        position.or_else(|| self.inheritances.get(&entity)?.position)
    }

    fn pose_of(&self, entity: Entity, Placements(known): &mut Placements) -> Pose {
        let (mut unplaced, mut next) = (Vec::new(), Some(entity));
        while let Some(actor) =
            next.filter(|id| !known.contains_key(id)).and_then(|id| self.find(id))
        {
            unplaced.push(&actor.state);
            next = actor.state.info.parent;
        }
        let mut pose = next.and_then(|top| known.get(&top).copied()).unwrap_or(Pose::WORLD);
        for state in unplaced.into_iter().rev() {
            pose = pose.of_child(self.poses.pose(&state.rows));
            known.insert(state.info.id, pose);
        }
        pose
    }
}

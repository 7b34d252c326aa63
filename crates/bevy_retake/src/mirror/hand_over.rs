//! Turns what a mirror shows into the live game.

use bevy_ecs::prelude::*;

use super::hierarchy::attach;
use super::{Mirror, View};
use crate::{Recorded, Replayed};

impl Mirror {
    /// Has every recorded component and resource shown from now on.
    pub fn show_everything(&mut self, view: View) {
        self.shown.fill(true);
        for (id, _) in self.pairs() {
            self.touch_all(id, view);
        }
        self.touch_unsteady();
    }

    /// Leaves its entities and resources to the game, and gives nothing back.
    pub fn hand_over(mut self, world: &mut World, view: View) {
        // The hooks and observers of the entities' new components may have changed resources.
        self.touch_unsteady();
        self.write_rows(world, view);
        self.remove_absent_resources(world, view);
        for &gone in self.parts.hidden.values() {
            _ = world.try_despawn(gone);
        }
        for (id, entity) in self.pairs() {
            let (Some(info), Ok(mut own)) = (view.world().info(id), world.get_entity_mut(entity))
            else {
                continue;
            };
            let marker = Recorded {
                template: info.template.clone(),
                key: info.key.as_ref().map(|key| key.name.clone()),
                owner: info.owner,
                audience: info.audience,
                named_parts: own.get::<Recorded>().is_some_and(|it| it.named_parts),
            };
            own.insert(marker).remove::<Replayed>();
            if world.get::<ChildOf>(entity).map(ChildOf::parent) == self.shown_by {
                attach(world, entity, None);
            }
        }
        for &entity in self.parts.borrowed.keys() {
            if let Ok(mut borrowed) = world.get_entity_mut(entity) {
                borrowed.remove::<Replayed>();
            }
        }
    }
}

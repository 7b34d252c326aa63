//! The entities that a client's predicted systems run on, ahead of being shown.

use bevy_ecs::prelude::*;

use super::{Mirror, View};
use crate::Id;

impl Mirror {
    /// Gives an entity to each of these that has none, as a step has just spawned or restored it.
    ///
    /// A part is left out, since only its home's observers can make that.
    pub fn add_stand_ins(&mut self, world: &mut World, view: View, ids: &[Id]) {
        let missing = ids.iter().filter(|&&id| self.entity(id).is_none());
        let infos = missing.filter_map(|&id| view.world().info(id)).filter(|it| it.key.is_none());
        let infos: Vec<_> = infos.collect();
        for info in &infos {
            self.pair(info.id, world.spawn_empty().id());
            self.stand_ins.retain(|&id| id != info.id);
            self.stand_ins.push(info.id);
        }
        for info in infos {
            self.link(world, info);
            for row in view.world().rows(info.id) {
                if let Some(&component) = self.codecs.indices.get(row.name()) {
                    self.write_row(world, view, (info.id, component));
                }
            }
        }
    }

    /// Makes anew the entities that the game has despawned from under it.
    pub fn replace_despawned(&mut self, world: &mut World) {
        let gone = self.entities.iter().filter(|(_, it)| world.get_entity(**it).is_err());
        let mut gone: Vec<_> = gone.map(|(&id, _)| id).collect();
        gone.sort_unstable();
        for id in gone {
            self.remove(world, id);
            self.waiting.push(id);
        }
    }
}

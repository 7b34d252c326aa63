//! Keeps the scene's [graves](super::graves) up to date.

use retake::{Entity, World};

use super::graves::Grave;
use super::grid::Marker;
use super::scene::Scene;
use crate::predict::timeline::ROOT;

impl Scene {
    /// Gives an entity that went a grave, if its key is gone and a distance hid it.
    ///
    /// It and its ancestors must still be actors, or be ghosts.
    pub fn bury(&mut self, entity: Entity, world: &World) -> Option<Entity> {
        let actor = self.find(entity).filter(|_| self.graves.get(entity).is_none())?;
        let key = actor.state.info.key.clone().filter(|key| world.gone_key(key).is_some())?;
        let (home, owner) = (key.home.unwrap_or(ROOT), actor.state.info.owner);
        // What hides the home hides its gone keys too.
        let line = std::iter::successors(Some(actor), |it| self.find(it.state.info.parent?));
        let mut line = line.take_while(|each| each.state.info.id != home);
        let (distance, position) =
            line.find_map(|it| Some((it.restrictions.within?, it.position)))?;
        let slot = self.slots.take();
        if let Some(position) = position {
            self.grid.place(entity, Marker { slot, position, distance });
        }
        if let Some(old) = self.graves.insert(entity, Grave { key, home, owner, slot }) {
            self.vacate(old.slot);
        }
        Some(entity)
    }

    pub fn clear_restored_graves(&mut self, homes: &[Entity], world: &World) {
        for &home in homes {
            for grave in self.graves.take_restored(home, |key| world.gone_key(key).is_some()) {
                self.vacate(grave.slot);
            }
        }
    }
}

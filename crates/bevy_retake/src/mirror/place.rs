//! Spawns, attaches and despawns.

use std::mem;

use bevy_ecs::prelude::*;
use retake::EntityInfo;

use super::bind::Search;
use super::hierarchy::{ancestors, attach, put};
use super::{Mirror, View};
use crate::events::Trigger;
use crate::{Id, Recorded, Replayed, TemplateSpawned};

impl Mirror {
    /// Gives an entity to each that waits and can have one.
    pub(super) fn place(&mut self, world: &mut World, view: View) -> Vec<Id> {
        let mut placed = Vec::new();
        let mut search = Search::default();
        let mut rebound = Vec::new();
        for id in mem::take(&mut self.stand_ins) {
            match view.world().info(id).filter(|_| self.entity(id).is_some()) {
                Some(info) => {
                    self.furnish(world, view, info);
                    placed.push(id);
                }
                None => self.remove(world, id),
            }
        }
        for id in mem::take(&mut self.waiting) {
            let info = view.world().info(id).filter(|_| self.entity(id).is_none());
            let Some(info) = info else { continue };
            let entity = match info.key.as_ref().filter(|key| self.binds(world, key, view)) {
                Some(key) => self.bind(world, &mut search, id, key, view),
                None if info.parent.is_some_and(|parent| self.entity(parent).is_none()) => None,
                None => Some(world.spawn_empty().id()),
            };
            let Some(entity) = entity else {
                self.waiting.push(id);
                continue;
            };
            self.pair(id, entity);
            self.furnish(world, view, info);
            rebound.extend(self.parts.arrive(info));
            placed.push(id);
        }
        // These outlived their home, which is now back with parts of its own to take their place.
        for id in rebound {
            if self.rebound.insert(id) {
                self.remove(world, id);
                self.waiting.push(id);
            }
        }
        placed
    }

    /// Links an entity that has just been paired, and has all that it holds or is named by written.
    fn furnish(&mut self, world: &mut World, view: View, info: &EntityInfo) {
        self.link(world, info);
        self.touch_all(info.id, view);
        self.rows.extend(self.references.holders(info.id));
        self.relinked.extend(view.world().children(info.id));
    }

    pub(super) fn announce(&mut self, placed: &[Id], view: View) -> Vec<Trigger> {
        self.fresh.extend(placed.iter().filter(|id| !self.parts.is_bound(**id)));
        let spawned = self.fresh.iter().filter_map(|&id| {
            let entity = self.entity(id)?;
            let template = view.world().info(id)?.template.clone();
            let event = TemplateSpawned { entity, template, shown_by: self.shown_by };
            Some(Box::new(move |world: &mut World| {
                if world.get_entity(entity).is_ok() {
                    world.trigger(event);
                }
            }) as Trigger)
        });
        spawned.collect()
    }

    pub(super) fn relink(&mut self, world: &mut World, view: View) {
        for id in mem::take(&mut self.relinked) {
            if let Some(info) = view.world().info(id) {
                self.link(world, info);
            }
        }
    }

    pub(super) fn link(&self, world: &mut World, info: &EntityInfo) {
        let Some(entity) = self.entity(info.id) else { return };
        let parent = match self.parts.own_parent(info) {
            Some(own) => own,
            None => info.parent.and_then(|parent| self.entity(parent)).or(self.shown_by),
        };
        match self.shown_by {
            Some(shown_by) => {
                put(world, entity, Replayed { shown_by, id: info.id, owner: info.owner });
                attach(world, entity, parent);
            }
            None => {
                let known = world.get::<Recorded>(entity).cloned();
                let marker = known.unwrap_or_else(|| Recorded::new(info.template.clone()));
                put(
                    world,
                    entity,
                    Recorded { owner: info.owner, audience: info.audience, ..marker },
                );
                // Unrecorded entities may lie between the two, and must stay there.
                if self.ancestor(world, entity) != info.parent {
                    attach(world, entity, parent);
                }
            }
        }
    }

    /// The nearest ancestor that has an id.
    pub fn ancestor(&self, world: &World, entity: Entity) -> Option<Id> {
        ancestors(world, entity).find_map(|ancestor| self.id(ancestor))
    }

    pub(super) fn remove_departed(&mut self, world: &mut World) {
        for id in mem::take(&mut self.departed) {
            self.remove(world, id);
        }
    }

    pub fn remove(&mut self, world: &mut World, id: Id) {
        for component in 0..self.codecs.components.len() {
            self.references.set((id, component), Vec::new());
        }
        let Some(entity) = self.unpair(id) else { return };
        if self.parts.release(world, id, entity) && self.shown_by.is_some() {
            return;
        }
        // Children that stay are taken out of the way, and linked again when their parent is back.
        let children = world.get::<Children>(entity).map_or(Vec::new(), |it| it.to_vec());
        for child in children.into_iter().filter(|child| self.id(*child).is_some()) {
            attach(world, child, self.shown_by);
        }
        _ = world.try_despawn(entity);
    }

    /// Takes away all that it spawned, and gives back what it bound.
    pub fn clear(mut self, world: &mut World) {
        let mut shown: Vec<_> = self.entities.drain().collect();
        shown.retain(|&(id, entity)| !self.parts.release(world, id, entity));
        self.parts.give_back(world);
        for (_, entity) in shown {
            _ = world.try_despawn(entity);
        }
    }
}

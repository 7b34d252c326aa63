//! Binds keyed entities to what a template, a scene or the level already holds.

use std::collections::{BTreeSet, VecDeque};
use std::mem;

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use bevy_transform::components::Transform;
use retake::{EntityInfo, Key};

use super::place::{ancestors, attach};
use super::{Mirror, View};
use crate::registry::Restore;
use crate::{Id, Recorded, Replayed, SpawnParts};

#[derive(Default)]
pub(crate) struct Parts {
    /// Whether keys with no home bind to the live game's entities.
    pub binds_level: bool,
    /// The parent that each bound part had in its template.
    bound: HashMap<Id, Option<Entity>>,
    /// Each keyed entity that is shown, after its home.
    by_home: BTreeSet<(Id, Id)>,
    homes: HashMap<Id, Id>,
    /// Gone keys whose entity has not been found yet.
    unhidden: BTreeSet<Key>,
    hidden: HashMap<Key, Entity>,
    restored: Vec<Entity>,
    /// How to put back the entities of the live game.
    borrowed: EntityHashMap<Vec<Restore>>,
}

/// The free parts of each home that was searched, by name.
#[derive(Default)]
pub(super) struct Search(HashMap<Option<Id>, HashMap<String, VecDeque<Entity>>>);

impl Parts {
    pub(super) fn note(&mut self, key: &Key, is_gone: bool) {
        if is_gone {
            self.unhidden.insert(key.clone());
        } else {
            self.unhidden.remove(key);
            self.restored.extend(self.hidden.remove(key));
        }
    }

    pub(super) fn is_bound(&self, id: Id) -> bool {
        self.bound.contains_key(&id)
    }

    /// Where a bound part hangs while it is at home, which may be deep within a scene.
    pub(super) fn own_parent(&self, info: &EntityInfo) -> Option<Option<Entity>> {
        let is_at_home = info.key.as_ref()?.home == info.parent;
        self.bound.get(&info.id).copied().filter(|_| is_at_home)
    }

    /// Notes an entity that is now shown, and returns the parts of it that were shown without it.
    pub(super) fn arrive(&mut self, info: &EntityInfo) -> Vec<Id> {
        if let Some(home) = info.key.as_ref().and_then(|key| key.home) {
            self.by_home.insert((home, info.id));
            self.homes.insert(info.id, home);
        }
        let from = self.by_home.range((info.id, Id::PLACEHOLDER)..);
        from.take_while(|(home, _)| *home == info.id).map(|(_, part)| *part).collect()
    }

    /// Forgets an entity. If it is a part whose template is still there, it goes back into that.
    pub(super) fn release(&mut self, world: &mut World, id: Id, entity: Entity) -> bool {
        if let Some(home) = self.homes.remove(&id) {
            self.by_home.remove(&(home, id));
        }
        let parent = self.bound.remove(&id);
        let parent = parent.filter(|it| it.is_none_or(|parent| world.get_entity(parent).is_ok()));
        parent.map(|parent| attach(world, entity, parent)).is_some()
    }

    pub(super) fn give_back(&mut self, world: &mut World) {
        for entity in self.hidden.drain().map(|(_, it)| it).chain(self.restored.drain(..)) {
            set_hidden(world, entity, false);
        }
        for (entity, restores) in self.borrowed.drain() {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                restores.into_iter().for_each(|restore| restore(&mut entity));
                entity.remove::<Replayed>();
            }
        }
    }
}

impl Mirror {
    /// The keys that no entity has been found for, in homes that are shown.
    pub fn missing_parts<'a>(&'a self, view: View<'a>) -> impl Iterator<Item = &'a Key> {
        let keys = self.waiting.iter().filter_map(move |id| view.world().info(*id)?.key.as_ref());
        keys.filter(|key| key.home.is_none_or(|home| self.entity(home).is_some()))
    }

    /// Whether there is somewhere to find this part. If not, it is spawned from its template.
    pub(super) fn binds(&self, world: &World, key: &Key, view: View) -> bool {
        let is_bare =
            |home| self.entity(home).is_some_and(|it| world.get::<SpawnParts>(it).is_some());
        key.home
            .map_or(self.parts.binds_level, |home| view.world().contains(home) && !is_bare(home))
    }

    pub(super) fn bind(
        &mut self,
        world: &mut World,
        search: &mut Search,
        id: Id,
        key: &Key,
        view: View,
    ) -> Option<Entity> {
        // A part that is back must show again before it is bound.
        self.show_restored_parts(world);
        let entity = self.find(world, search, key)?;
        self.parts.bound.insert(id, world.get::<ChildOf>(entity).map(ChildOf::parent));
        // The template may have components that the part had lost by now.
        for (index, codec) in self.codecs.clone().components.iter().enumerate() {
            if !self.codecs.is_builtin[index] && view.knows(codec.name()) {
                self.touch_row((id, index));
            }
        }
        Some(entity)
    }

    pub(super) fn hide_gone_parts(&mut self, world: &mut World, view: View) {
        self.show_restored_parts(world);
        let mut search = Search::default();
        for key in mem::take(&mut self.parts.unhidden) {
            if !self.binds(world, &key, view) {
                continue;
            }
            match self.find(world, &mut search, &key) {
                Some(entity) => {
                    set_hidden(world, entity, true);
                    self.parts.hidden.insert(key, entity);
                }
                None => _ = self.parts.unhidden.insert(key),
            }
        }
    }

    fn show_restored_parts(&mut self, world: &mut World) {
        for entity in self.parts.restored.drain(..) {
            set_hidden(world, entity, false);
        }
    }

    /// Takes a free entity with this key, and remembers how it was if it is the live game's.
    fn find(&mut self, world: &mut World, search: &mut Search, key: &Key) -> Option<Entity> {
        let home = match key.home {
            Some(home) => Some(self.entity(home)?),
            None => None,
        };
        let free = search.0.entry(key.home).or_insert_with(|| match home {
            Some(home) => self.parts_within(world, home),
            None => self.parts_of_level(world),
        });
        let free = free.get_mut(&*key.name)?;
        let entity = std::iter::from_fn(|| free.pop_front()).find(|it| self.id(*it).is_none())?;
        if home.is_none_or(|home| self.parts.borrowed.contains_key(&home)) {
            let save =
                || self.codecs.components.iter().map(|it| it.save(world.entity(entity))).collect();
            self.parts.borrowed.entry(entity).or_insert_with(save);
        }
        Some(entity)
    }

    /// Nearer ones come first. What lies within another recorded entity is that one's.
    fn parts_within(&self, world: &World, home: Entity) -> HashMap<String, VecDeque<Entity>> {
        let children = |it| world.get::<Children>(it).into_iter().flat_map(|it| it.iter());
        let (mut found, mut queue) = (HashMap::new(), children(home).collect::<VecDeque<_>>());
        while let Some(entity) = queue.pop_front() {
            if self.id(entity).is_some() {
                continue;
            }
            let key = world.get::<Recorded>(entity).and_then(|it| it.key.as_deref());
            if let Some(name) = key.or(world.get::<Name>(entity).map(Name::as_str)) {
                found.entry_ref(name).or_insert_with(VecDeque::new).push_back(entity);
            }
            if key.is_none() {
                queue.extend(children(entity));
            }
        }
        found
    }

    fn parts_of_level(&self, world: &mut World) -> HashMap<String, VecDeque<Entity>> {
        let mut found = HashMap::new();
        let mut keyed = world.query::<(Entity, &Recorded, Option<&Replayed>)>();
        for (entity, marker, replayed) in keyed.iter(world) {
            let is_free = replayed.is_none_or(|it| Some(it.shown_by) == self.shown_by);
            let is_home =
                |it| world.get::<Recorded>(it).is_some() || world.get::<Replayed>(it).is_some();
            if let Some(key) = marker.key.as_deref()
                && is_free
                && !ancestors(world, entity).any(is_home)
            {
                found.entry_ref(key).or_insert_with(VecDeque::new).push_back(entity);
            }
        }
        found
    }
}

/// Marks what a mirror has disabled, as opposed to the game.
#[derive(Component, Clone)]
pub(crate) struct GonePart;

fn set_hidden(world: &mut World, entity: Entity, hidden: bool) {
    let Ok(mut entity) = world.get_entity_mut(entity) else { return };
    let children = entity.get::<Children>().map_or(Vec::new(), |it| it.to_vec());
    match hidden {
        true if !entity.contains::<Disabled>() => _ = entity.insert((GonePart, Disabled)),
        false if entity.contains::<GonePart>() => {
            entity.remove::<(GonePart, Disabled)>();
            // Propagation passed it by while it was disabled.
            entity.get_mut::<Transform>().into_iter().for_each(|mut it| it.set_changed());
            #[cfg(feature = "visibility")]
            entity
                .get_mut::<bevy_camera::visibility::Visibility>()
                .into_iter()
                .for_each(|mut it| it.set_changed());
        }
        _ => {}
    }
    children.into_iter().for_each(|child| set_hidden(world, child, hidden));
}

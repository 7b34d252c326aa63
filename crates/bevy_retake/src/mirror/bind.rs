//! Binds keyed entities to what a template, a scene or the level already holds.

use std::collections::VecDeque;
use std::mem;

use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use retake::Key;

use super::hierarchy::ancestors;
use super::parts::set_hidden;
use super::{Mirror, View};
use crate::{Id, Recorded, Replayed, SpawnParts};

/// The free parts of each home that was searched, by name.
#[derive(Default)]
pub(super) struct Search(HashMap<Option<Id>, HashMap<String, VecDeque<Entity>>>);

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
                None => {
                    self.parts.unhidden.insert(key);
                }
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
        let mut found = HashMap::new();
        let mut queue = children(home).collect::<VecDeque<_>>();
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

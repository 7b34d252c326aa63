//! Arrivals, relinks and departures, applied so that their order within a line does not matter.

use std::collections::BTreeMap;
use std::sync::Arc;

use retake::{Audience, Entity, EntityInfo, Key, Spawn, World};

use super::line::check_count;
use crate::{Error, Result};

/// Whether an entity begins or ends, or only crosses the edge of the view.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LifecycleChange {
    Existence,
    View,
}

/// An entry of `spawn` or `enter`.
pub(super) struct Arrival {
    pub lifecycle: LifecycleChange,
    pub id: Entity,
    pub template: Arc<str>,
    pub parent: Option<Entity>,
    pub owner: Option<u64>,
    pub key: Option<Key>,
    pub audience: Audience,
}

/// What an entry of `set` changes besides components.
pub(super) struct Relink {
    pub id: Entity,
    pub parent: Option<Option<Entity>>,
    pub owner: Option<Option<u64>>,
    pub audience: Option<Audience>,
}

impl Arrival {
    pub fn of(info: &EntityInfo, lifecycle: LifecycleChange) -> Self {
        let EntityInfo { id, template, parent, owner, key, audience, .. } = info.clone();
        Self { lifecycle, id, template, parent, owner, key, audience }
    }

    pub fn apply(&self, world: &mut World) -> retake::Result<Entity> {
        match self.lifecycle {
            LifecycleChange::Existence => world.spawn_with(self.to_spawn()),
            LifecycleChange::View => world.enter(self.to_spawn()),
        }
    }

    pub fn to_spawn(&self) -> Spawn {
        let mut spawn = Spawn::new(self.template.clone()).id(self.id).audience(self.audience);
        if let Some(parent) = self.parent {
            spawn = spawn.parent(parent);
        }
        if let Some(owner) = self.owner {
            spawn = spawn.owner(owner);
        }
        if let Some(key) = &self.key {
            spawn = spawn.key_in(key.clone());
        }
        spawn
    }
}

impl Relink {
    pub fn is_empty(&self) -> bool {
        self.parent.is_none() && self.owner.is_none() && self.audience.is_none()
    }

    pub fn between(old: &EntityInfo, new: &EntityInfo) -> Self {
        Self {
            id: new.id,
            parent: (old.parent != new.parent).then_some(new.parent),
            owner: (old.owner != new.owner).then_some(new.owner),
            audience: (old.audience != new.audience).then_some(new.audience),
        }
    }
}

pub(super) fn blame(entity: Entity, error: Error) -> Error {
    error.at(format_args!("entity {entity}"))
}

pub(super) fn check_live(world: &World, entity: Entity) -> Result<()> {
    match world.contains(entity) {
        true => Ok(()),
        false => Err(Error::invalid(format_args!("entity {entity} is not in the world"))),
    }
}

/// Adds entities, each after its parent.
#[derive(Default)]
pub(super) struct Arrivals {
    /// Those whose parents are yet to come.
    waiting: BTreeMap<Entity, Arrival>,
}

impl Arrivals {
    pub fn add(&mut self, world: &mut World, arrival: Arrival) -> Result<()> {
        if world.contains(arrival.id) || self.waiting.contains_key(&arrival.id) {
            return Err(blame(arrival.id, Error::invalid("it is in the world already")));
        }
        if arrival.parent.is_none_or(|parent| world.contains(parent)) {
            arrival.apply(world)?;
        } else {
            check_count(world.len() + self.waiting.len() + 1, world.schema().limits())?;
            self.waiting.insert(arrival.id, arrival);
        }
        Ok(())
    }

    pub fn finish(self, world: &mut World) -> Result<()> {
        let mut chain = Vec::new();
        for arrival in self.waiting.values() {
            let mut next = Some(arrival);
            while let Some(waiting) = next.filter(|each| !world.contains(each.id)) {
                if chain.len() == self.waiting.len() {
                    return Err(blame(
                        waiting.id,
                        Error::invalid("parent cycle: it is its own ancestor"),
                    ));
                }
                chain.push(waiting);
                next = waiting.parent.and_then(|parent| self.waiting.get(&parent));
            }
            while let Some(ready) = chain.pop() {
                ready.apply(world)?;
            }
        }
        Ok(())
    }
}

/// Changes parents, owners and audiences. Only the hierarchy that results must be free of cycles.
pub(super) fn relink(world: &mut World, relinks: &[Relink]) -> Result<()> {
    let mut parents = BTreeMap::new();
    for &Relink { id, parent, owner, audience } in relinks {
        check_live(world, id)?;
        if let Some(parent) = parent {
            world.set_parent(id, None)?;
            parents.insert(id, parent);
        }
        if let Some(owner) = owner {
            world.set_owner(id, owner)?;
        }
        if let Some(audience) = audience {
            world.set_audience(id, audience)?;
        }
    }
    parents.into_iter().try_for_each(|(id, parent)| world.set_parent(id, parent))
}

/// Takes entities away, and returns those that were despawned.
///
/// A descendant that is not listed goes the way of its nearest ancestor that is.
pub(super) fn depart(
    world: &mut World,
    despawn: &[Entity],
    leave: &[Entity],
) -> Result<Vec<Entity>> {
    let mut listed = BTreeMap::new();
    for (name, ids, lifecycle) in
        [("despawn", despawn, LifecycleChange::Existence), ("leave", leave, LifecycleChange::View)]
    {
        for &id in ids {
            check_live(world, id).map_err(|e| e.at(name))?;
            if listed.insert(id, lifecycle).is_some_and(|other| other != lifecycle) {
                return Err(blame(id, Error::invalid("it is in both `despawn` and `leave`")));
            }
        }
    }
    let mut family = Vec::new();
    let mut despawned = Vec::new();
    for (&id, &lifecycle) in &listed {
        family.extend(world.contains(id).then_some((id, lifecycle)));
        let mut next = 0;
        while let Some(&(parent, inherited)) = family.get(next) {
            let lifecycle = |child| listed.get(&child).copied().unwrap_or(inherited);
            family.extend(world.children(parent).map(|child| (child, lifecycle(child))));
            next += 1;
        }
        // Children go first, or their parent would take them along its own way.
        while let Some((id, lifecycle)) = family.pop() {
            match lifecycle {
                LifecycleChange::Existence => world.despawn(id).map(|()| despawned.push(id))?,
                LifecycleChange::View => world.leave(id)?,
            }
        }
    }
    Ok(despawned)
}

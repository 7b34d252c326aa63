//! Stands in for an engine, which knows only the changes that it is told.

use std::collections::{BTreeMap, BTreeSet};

use retake::{Change, Entity, EntityInfo, Frame, Key, Player, Value, World};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Host {
    pub entities: BTreeMap<Entity, EntityInfo>,
    pub rows: BTreeMap<(Entity, String), Value>,
    pub gone: BTreeSet<Key>,
}

impl Host {
    pub fn of(world: &World) -> Self {
        let rows = world.entities().flat_map(|info| {
            world.rows(info.id).map(|row| ((info.id, row.name().to_owned()), row.to_value()))
        });
        Self {
            entities: world.entities().map(|info| (info.id, info.clone())).collect(),
            rows: rows.collect(),
            gone: world.gone_keys().map(|(key, _)| key.clone()).collect(),
        }
    }

    /// Panics at a change that does not fit what it has been told, or that comes out of order.
    pub fn apply(&mut self, frame: Frame<'_>) {
        for change in frame.changes().iter() {
            let fits = match change {
                Change::Spawned(info) | Change::Entered(info) => {
                    info.parent.is_none_or(|parent| self.entities.contains_key(&parent))
                        && self.entities.insert(info.id, info.clone()).is_none()
                }
                Change::Relinked { old, new } => {
                    self.entities.insert(new.id, new.clone()).as_ref() == Some(old)
                }
                Change::KeyGone(key) => self.gone.insert(key.clone()),
                Change::KeyRestored(key) => self.gone.remove(key),
                Change::Added { entity, new } => {
                    self.rows.insert((entity, new.name().into()), new.to_value()).is_none()
                }
                Change::Changed { entity, old, new } => {
                    let before = self.rows.insert((entity, new.name().into()), new.to_value());
                    old != new && before == Some(old.to_value())
                }
                Change::Removed { entity, old } => {
                    self.rows.remove(&(entity, old.name().into())) == Some(old.to_value())
                }
                Change::Left(info) | Change::Despawned(info) => {
                    self.entities.remove(&info.id).is_some()
                        && self.entities.values().all(|other| other.parent != Some(info.id))
                }
                _ => false,
            };
            assert!(fits, "tick {}: {change:?}", frame.tick());
        }
    }
}

/// The world at every tick that can be read, by playing from the start.
pub fn worlds(mut player: Player) -> BTreeMap<u64, Host> {
    let mut worlds = BTreeMap::new();
    loop {
        match player.step() {
            Ok(Some(frame)) => _ = worlds.insert(frame.tick(), Host::of(frame.world())),
            Ok(None) => return worlds,
            Err(error) => assert!(error.lost_ticks().is_some(), "{error}"),
        }
    }
}

/// A frame's changes, in words.
pub fn told(frame: Frame<'_>) -> Vec<String> {
    let key = |key: &Key| format!("{} in {}", key.name, key.home.unwrap_or_default());
    let describe = |change| match change {
        Change::Spawned(EntityInfo { id, key: Some(part), .. }) => {
            format!("bind {id} to {}", key(part))
        }
        Change::Spawned(info) => format!("create {} {}", info.template, info.id),
        Change::Entered(info) => format!("enter {}", info.id),
        Change::Relinked { new, .. } => format!("relink {}", new.id),
        Change::KeyGone(part) => format!("gone {}", key(part)),
        Change::KeyRestored(part) => format!("restored {}", key(part)),
        Change::Added { entity, new } => format!("add {} to {entity}", new.name()),
        Change::Changed { entity, new, .. } => format!("change {} of {entity}", new.name()),
        Change::Removed { entity, old } => format!("remove {} from {entity}", old.name()),
        Change::Left(info) => format!("leave {}", info.id),
        Change::Despawned(info) => format!("destroy {}", info.id),
        other => format!("{other:?}"),
    };
    frame.changes().iter().map(describe).collect()
}

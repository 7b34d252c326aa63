//! The plain model of a world, and a host that follows changes into one.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use retake::{Audience, Change, Entity, EntityInfo, Event, Frame, Key, Row, Value, World};

use crate::values::bits;

pub type Exact = (Value, Option<Audience>);

pub fn exact(row: Row) -> Exact {
    (bits(&row.to_value()), row.withheld())
}

#[derive(Clone, Debug, PartialEq)]
pub struct Thing {
    pub template: String,
    pub parent: Option<Entity>,
    pub owner: Option<u64>,
    pub key: Option<Key>,
    pub audience: Audience,
    pub rows: BTreeMap<String, Exact>,
}

impl Thing {
    fn new(info: &EntityInfo, rows: BTreeMap<String, Exact>) -> Self {
        let EntityInfo { template, parent, owner, key, audience, .. } = info.clone();
        Self { template: template.to_string(), parent, owner, key, audience, rows }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mirror {
    pub things: BTreeMap<Entity, Thing>,
    pub gone: BTreeSet<Key>,
}

impl Mirror {
    pub fn of(world: &World) -> Self {
        let rows = |id| world.rows(id).map(|row| (row.name().to_owned(), exact(row))).collect();
        Self {
            things: world
                .entities()
                .map(|info| (info.id, Thing::new(info, rows(info.id))))
                .collect(),
            gone: world.gone_keys().map(|(key, _)| key.clone()).collect(),
        }
    }

    /// Applies the changes in order, checking that each is real, is safe and has the right past.
    pub fn follow(&mut self, frame: Frame) {
        let mut seen = BTreeSet::new();
        for change in frame.changes().iter() {
            let mut rows = |entity, row: Row| {
                assert!(seen.insert((entity, row.name().to_owned())), "told twice: {change:?}");
                entity
            };
            match change {
                Change::Spawned(info) | Change::Entered(info) => {
                    assert!(info.parent.is_none_or(|parent| self.things.contains_key(&parent)));
                    assert_eq!(self.things.insert(info.id, Thing::new(info, [].into())), None);
                }
                Change::Relinked { old, new } => {
                    let thing = self.things.get_mut(&old.id).unwrap();
                    assert_ne!(old, new);
                    assert_eq!(*thing, Thing::new(old, thing.rows.clone()));
                    *thing = Thing::new(new, thing.rows.clone());
                }
                Change::KeyGone(key) => _ = self.gone.insert(key.clone()),
                Change::KeyRestored(key) => assert!(self.gone.remove(key)),
                Change::Added { entity, new } => self.swap(rows(entity, new), None, Some(new)),
                Change::Removed { entity, old } => self.swap(rows(entity, old), Some(old), None),
                Change::Changed { entity, old, new } => {
                    assert_ne!(old, new);
                    self.swap(rows(entity, new), Some(old), Some(new));
                }
                Change::Left(info) | Change::Despawned(info) => {
                    assert_eq!(self.things.remove(&info.id), Some(Thing::new(info, [].into())));
                    assert!(self.things.values().all(|thing| thing.parent != Some(info.id)));
                }
                other => panic!("unexpected {other:?}"),
            }
        }
    }

    fn swap(&mut self, entity: Entity, old: Option<Row>, new: Option<Row>) {
        let (rows, name) =
            (&mut self.things.get_mut(&entity).unwrap().rows, old.or(new).unwrap().name());
        assert_eq!(rows.remove(name), old.map(exact), "the old {name} of {entity}");
        rows.extend(new.map(|new| (name.to_owned(), exact(new))));
    }
}

pub type Cue = (String, Option<Entity>, Exact);

pub fn cue(event: &Event) -> Cue {
    (event.name().to_owned(), event.subject(), exact(event.row()))
}

/// All of a frame but its world and changes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Moment {
    pub tick: u64,
    pub time: Duration,
    pub events: Vec<Cue>,
    pub teleported: BTreeSet<Entity>,
    pub stale: BTreeSet<Entity>,
    pub gap: bool,
}

impl Moment {
    pub fn of(frame: Frame) -> Self {
        Self {
            tick: frame.tick(),
            time: frame.time(),
            events: frame.events().iter().map(cue).collect(),
            teleported: frame.teleported().iter().copied().collect(),
            stale: frame.stale().iter().copied().collect(),
            gap: frame.follows_gap(),
        }
    }
}

/// Each change's kind and entity. A mirror checks the rest.
pub fn outline(frame: Frame) -> Vec<String> {
    let line = |change| match change {
        Change::Added { entity, new: row }
        | Change::Changed { entity, new: row, .. }
        | Change::Removed { entity, old: row } => format!("{} of {entity}", row.name()),
        other => format!("{other:?}"),
    };
    frame.changes().iter().map(line).collect()
}

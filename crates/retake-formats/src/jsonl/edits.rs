//! A frame's changes, grouped as a line lists them.

use retake::{Change, Entity, EntityInfo, Frame, Row};

use super::structure::{LifecycleChange, Relink};

#[derive(Default)]
pub(super) struct Edits<'a> {
    /// Parents come before their children.
    pub arrivals: Vec<(&'a EntityInfo, LifecycleChange)>,
    /// In order of id, as the rest are.
    pub set: Vec<(Entity, Set<'a>)>,
    pub remove: Vec<(Entity, &'a str)>,
    pub despawn: Vec<Entity>,
    pub leave: Vec<Entity>,
}

/// A part of an entry of `set`.
pub(super) enum Set<'a> {
    Links { old: &'a EntityInfo, new: &'a EntityInfo },
    Row { old: Option<Row<'a>>, new: Row<'a> },
}

impl<'a> Edits<'a> {
    pub fn of(frame: Frame<'a>) -> Self {
        let mut edits = Self::default();
        for change in frame.changes().iter() {
            match change {
                Change::Spawned(info) => edits.arrivals.push((info, LifecycleChange::Existence)),
                Change::Entered(info) => edits.arrivals.push((info, LifecycleChange::View)),
                Change::Relinked { old, new } => edits.set.push((new.id, Set::Links { old, new })),
                Change::Added { entity, new } => {
                    edits.set.push((entity, Set::Row { old: None, new }))
                }
                Change::Changed { entity, old, new } => {
                    edits.set.push((entity, Set::Row { old: Some(old), new }))
                }
                Change::Removed { entity, old } if frame.world().contains(entity) => {
                    edits.remove.push((entity, old.name()));
                }
                Change::Despawned(info) => edits.despawn.push(info.id),
                Change::Left(info) => edits.leave.push(info.id),
                _ => {}
            }
        }
        edits.set.sort_by_key(|(entity, _)| *entity);
        edits.remove.sort_by_key(|(entity, _)| *entity);
        edits.despawn.sort_unstable();
        edits.leave.sort_unstable();
        edits
    }

    pub fn relinks(&self) -> impl Iterator<Item = Relink> {
        self.set.iter().filter_map(|(_, set)| set.relink())
    }

    pub fn crosses_view(&self) -> bool {
        !self.leave.is_empty()
            || self.arrivals.iter().any(|(_, lifecycle)| *lifecycle == LifecycleChange::View)
    }

    /// How entities came and went in lost ticks is unknown. Entering and leaving claim the least:
    /// an import would refuse to spawn one that had left, or to let a despawned one enter.
    pub fn assume_view(&mut self) {
        self.arrivals.iter_mut().for_each(|(_, lifecycle)| *lifecycle = LifecycleChange::View);
        self.leave.append(&mut self.despawn);
    }
}

impl Set<'_> {
    pub fn relink(&self) -> Option<Relink> {
        let Self::Links { old, new } = self else { return None };
        Some(Relink::between(old, new))
    }
}

//! Writes components, and keeps their references pointing at the right entities.

use std::collections::BTreeSet;
use std::mem;

use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;

use super::{Mirror, RowId, View};
use crate::Id;
use crate::events::report;

/// Who refers to whom. A target that a seek brings back is a new Bevy entity, though the rows
/// that name it have not changed.
#[derive(Default)]
pub(crate) struct References {
    targets: HashMap<RowId, Vec<Id>>,
    holders: BTreeSet<(Id, RowId)>,
}

impl References {
    pub fn set(&mut self, row: RowId, targets: Vec<Id>) {
        for target in self.targets.remove(&row).unwrap_or_default() {
            self.holders.remove(&(target, row));
        }
        if !targets.is_empty() {
            self.holders.extend(targets.iter().map(|&target| (target, row)));
            self.targets.insert(row, targets);
        }
    }

    pub fn holders(&self, target: Id) -> impl Iterator<Item = RowId> {
        let from = self.holders.range((target, (Id::PLACEHOLDER, 0))..);
        from.take_while(move |(each, _)| *each == target).map(|(_, row)| *row)
    }
}

impl Mirror {
    pub(super) fn touch_all(&mut self, id: Id, view: View) {
        for row in view.world().rows(id) {
            self.touch(id, row.name());
        }
    }

    pub(super) fn renew_fresh(&mut self, view: View) {
        for id in mem::take(&mut self.fresh) {
            self.touch_all(id, view);
        }
    }

    pub(super) fn write_rows(&mut self, world: &mut World, view: View) {
        for (id, component) in mem::take(&mut self.rows) {
            // One that is leaving keeps its components, for the observers of its end.
            let shown = self.entity(id).filter(|_| view.world().contains(id));
            let Some(mut entity) = shown.and_then(|it| world.get_entity_mut(it).ok()) else {
                continue;
            };
            let mut targets = Vec::new();
            let applied =
                self.codecs.components[component].apply(&mut entity, id, view, &mut |id| {
                    targets.push(id);
                    self.entity(id).unwrap_or(Entity::PLACEHOLDER)
                });
            self.references.set((id, component), targets);
            if let Err(reason) = applied {
                report(&mut world.commands(), shown, reason);
            }
        }
    }
}

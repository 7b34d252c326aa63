//! Which rows name which entities.

use std::collections::BTreeSet;

use bevy_platform::collections::HashMap;

use crate::Id;

/// An entity, and a component's place among the codecs.
pub(crate) type RowId = (Id, usize);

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

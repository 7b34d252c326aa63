//! Who refers to whom, so that a holder can be told when its target comes.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashMap;
use retake::coding::{PartKind, RowPart};
use retake::{Entity, OwnedRow};

use super::events::ClientEvent;

#[derive(Default)]
pub(super) struct References {
    /// Each holder's targets, in order.
    targets: HashMap<Entity, Vec<Entity>>,
    /// Pairs of a target and its holder.
    holders: BTreeSet<(Entity, Entity)>,
    /// The pairs that were made, and the entities that came, since the last report.
    fresh: BTreeSet<(Entity, Entity)>,
    arrived: Vec<Entity>,
}

impl References {
    pub fn set(&mut self, holder: Entity, rows: &[OwnedRow]) {
        let mut targets = Vec::new();
        rows.iter().for_each(|row| find_targets(row.root(), &mut targets));
        targets.sort_unstable();
        targets.dedup();
        let old = self.targets.remove(&holder).unwrap_or_default();
        for &target in old.iter().filter(|target| targets.binary_search(target).is_err()) {
            self.holders.remove(&(target, holder));
        }
        for &target in targets.iter().filter(|target| old.binary_search(target).is_err()) {
            self.holders.insert((target, holder));
            self.fresh.insert((target, holder));
        }
        self.targets.extend((!targets.is_empty()).then_some((holder, targets)));
    }

    pub fn arrive(&mut self, entity: Entity) {
        self.arrived.push(entity);
    }

    /// A reference that came together with its target was never unresolved.
    pub fn report(&mut self, events: &mut VecDeque<ClientEvent>) {
        let fresh = std::mem::take(&mut self.fresh);
        for target in self.arrived.drain(..) {
            let pairs = self.holders.range((target, Entity::PLACEHOLDER)..);
            let waiting =
                pairs.take_while(|pair| pair.0 == target).filter(|pair| !fresh.contains(pair));
            events
                .extend(waiting.map(|&(target, holder)| ClientEvent::Resolved { holder, target }));
        }
    }
}

fn find_targets(value: RowPart<'_>, found: &mut Vec<Entity>) {
    match (value.kind(), value.words()) {
        (PartKind::Entity, &[id]) => found.extend(Entity::from_id(id as u64)),
        _ => value.parts().for_each(|part| find_targets(part, found)),
    }
}

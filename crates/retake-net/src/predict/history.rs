//! The ticks that have been predicted and not yet confirmed, and the slots of their saves.

use std::collections::{BTreeSet, VecDeque};

use retake::{Entity, EntitySnapshot};

use super::inputs::{MAX_PENDING, PlayerInput};

/// A tick that has been run.
pub(super) struct Predicted {
    pub tick: u64,
    pub inputs: Vec<PlayerInput>,
    /// What the client changed in the world just before it.
    pub changed: Vec<Entity>,
    /// The predicted entities after it, in order of id, once the game has run it.
    pub outcome: Option<Vec<EntitySnapshot>>,
    slot: Option<usize>,
}

/// The game's save of the last confirmed tick.
struct Base {
    slot: usize,
    /// What the confirmed world may have otherwise than the save.
    changed: BTreeSet<Entity>,
}

#[derive(Default)]
pub(super) struct History {
    pub ticks: VecDeque<Predicted>,
    base: Option<Base>,
    free_slots: Vec<usize>,
    slots: usize,
}

impl History {
    pub fn push(&mut self, tick: u64, inputs: Vec<PlayerInput>, changed: Vec<Entity>) {
        if self.ticks.len() == MAX_PENDING {
            self.free_slots.extend(self.ticks.pop_front().and_then(|oldest| oldest.slot));
        }
        self.ticks.push_back(Predicted { tick, inputs, changed, outcome: None, slot: None });
    }

    /// Gives the newest tick its outcome, and returns the slot to save it in.
    pub fn finish(&mut self, outcome: Vec<EntitySnapshot>) -> Option<usize> {
        let newest = self.ticks.back_mut()?;
        newest.outcome = Some(outcome);
        newest.slot = self.free_slots.pop().or_else(|| {
            self.slots += 1;
            Some(self.slots - 1)
        });
        newest.slot
    }

    /// Forgets the ticks up to this one, and gives its outcome if it was run.
    pub fn confirm(&mut self, tick: u64) -> Option<Vec<EntitySnapshot>> {
        self.free_slots.extend(self.base.take().map(|base| base.slot));
        while let Some(past) = self.ticks.pop_front_if(|past| past.tick < tick) {
            self.free_slots.extend(past.slot);
        }
        let confirmed = self.ticks.pop_front_if(|past| past.tick == tick)?;
        self.base = confirmed.slot.map(|slot| Base { slot, changed: BTreeSet::new() });
        confirmed.outcome
    }

    /// Notes entities that the confirmed world has otherwise than the save of its tick.
    pub fn note_changed(&mut self, entities: impl IntoIterator<Item = Entity>) {
        if let Some(base) = &mut self.base {
            base.changed.extend(entities);
        }
    }

    /// Forgets every tick, and gives the slot to go back to with what has changed since its save.
    pub fn roll_back(&mut self) -> Option<(usize, &BTreeSet<Entity>)> {
        for undone in std::mem::take(&mut self.ticks) {
            self.free_slots.extend(undone.slot);
            self.note_changed(undone.changed);
        }
        self.base.as_ref().map(|base| (base.slot, &base.changed))
    }
}

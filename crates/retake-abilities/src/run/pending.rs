//! The changes that have yet to be answered.

use std::collections::{BTreeMap, BTreeSet};

use retake::Entity;

use crate::data::Cause;
use crate::state::Activation;
use crate::{Magnitude, Trigger};

pub(super) struct Signal {
    pub entity: Entity,
    /// Of the event, tag or attribute.
    pub name: String,
    pub kind: SignalKind,
    pub instigator: Option<Entity>,
    pub depth: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SignalKind {
    Event { amount: f64 },
    TagAdded,
    TagRemoved,
    Attribute { old: f64, new: f64 },
}

/// The signals of one call that have yet to be answered.
#[derive(Default)]
pub(super) struct Signals {
    /// By the order in which they came.
    pub waiting: BTreeMap<u64, Signal>,
    pub next_number: u64,
    /// The entity and number of each that is about an attribute.
    pub crossings: BTreeSet<(Entity, u64)>,
    /// How many abilities other abilities have set off.
    pub chained: u32,
    pub loop_reported: bool,
}

impl Signal {
    pub fn fires(&self, trigger: &Trigger, measure: impl Fn(&Magnitude) -> f64) -> bool {
        trigger.name == self.name
            && match (&trigger.cause, self.kind) {
                (Cause::Event, SignalKind::Event { .. })
                | (Cause::TagAdded, SignalKind::TagAdded)
                | (Cause::TagRemoved, SignalKind::TagRemoved) => true,
                (Cause::Below(value), SignalKind::Attribute { old, new }) => {
                    let value = measure(value);
                    old >= value && new < value
                }
                (Cause::Above(value), SignalKind::Attribute { old, new }) => {
                    let value = measure(value);
                    old <= value && new > value
                }
                _ => false,
            }
    }

    /// Tells an ability who and how much it was.
    pub fn inform(&self, activation: &mut Activation) {
        activation.instigator = self.instigator;
        let amount = match self.kind {
            SignalKind::Event { amount } => amount,
            SignalKind::Attribute { old, new } => (new - old).abs(),
            SignalKind::TagAdded | SignalKind::TagRemoved => 0.0,
        };
        activation.values.insert("amount".into(), amount);
    }
}

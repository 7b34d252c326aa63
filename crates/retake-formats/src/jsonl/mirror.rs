//! Finds what a line must say because an import would not work it out.

use std::collections::BTreeMap;

use retake::{Audience, Change, Entity, EntityInfo, Frame, Key, Schema, UsedIds, Value, World};

use super::edits::Edits;
use super::references::References;
use super::structure::{self, Arrival, Arrivals, LifecycleChange};
use crate::Result;

/// The world, less its components, that an import has after the lines so far.
///
/// Applying a line to it shows what is implied, with no second copy of the world's rules.
pub(super) struct Mirror {
    world: World,
    component_references: References,
    event_references: References,
}

#[derive(Default)]
pub(super) struct Unimplied {
    /// In order, each with its audience if it is gone.
    pub keys: Vec<(Key, Option<Audience>)>,
    /// For each event, whether its subject's audience must be given.
    pub subjects: Vec<bool>,
    /// What the subjects that are not in the world were, and their ancestors.
    pub gone: Vec<EntityInfo>,
    /// The highest id used in the public range and in the hidden one.
    pub used_ids: [Option<u64>; 2],
}

impl Mirror {
    pub fn new(schema: &Schema) -> Self {
        Self {
            world: World::new(schema),
            component_references: References::of(schema.components()),
            event_references: References::of(schema.events()),
        }
    }

    pub fn follow(&mut self, frame: Frame<'_>, edits: &Edits<'_>) -> Result<Unimplied> {
        if self.apply(edits).is_err() {
            // An id came back against the rules, as it may after damage. The export goes on.
            self.start_again(frame.world())?;
        }
        for event in frame.events() {
            self.world.emit_value(event.name(), event.subject(), &Value::Struct(Vec::new()))?;
        }
        let mut gone = gone_subjects(frame);
        gone.keys().for_each(|&entity| self.world.reserve_id(entity));
        self.reserve_references(frame);
        let implied = self.world.end_tick();
        let used = frame.used_ids();
        let counted = implied.used_ids();
        let used_ids = [(used.public, counted.public), (used.hidden, counted.hidden)].map(
            |(highest, counted)| (used != UsedIds::UNKNOWN && highest > counted).then_some(highest),
        );
        let pairs = frame.events().iter().zip(implied.events());
        let subjects = pairs.map(|(a, b)| {
            (a.subject_audience(), a.subject_owner()) != (b.subject_audience(), b.subject_owner())
        });
        let changes = frame.changes().iter().chain(implied.changes().iter());
        let keys = changes.filter_map(|change| {
            let (Change::KeyGone(key) | Change::KeyRestored(key)) = change else { return None };
            let gone = frame.world().gone_key(key);
            (gone != implied.world().gone_key(key)).then(|| (key.clone(), gone))
        });
        gone.retain(|&id, info| implied.gone_info(id) != Some(*info));
        let gone = gone.into_values().cloned().collect();
        let mut unimplied =
            Unimplied { keys: keys.collect(), subjects: subjects.collect(), gone, used_ids };
        if used != UsedIds::UNKNOWN {
            self.world.reserve_ids(used)?;
        }
        unimplied.keys.sort_unstable();
        unimplied.keys.dedup();
        if !unimplied.keys.is_empty() {
            for (key, gone) in &unimplied.keys {
                self.world.set_key_gone(key.clone(), *gone)?;
            }
            // Or the next frame's changes could cancel these out.
            self.world.end_tick();
        }
        Ok(unimplied)
    }

    fn reserve_references(&mut self, frame: Frame<'_>) {
        for change in frame.changes().iter() {
            if let Change::Added { new, .. } | Change::Changed { new, .. } = change
                && self.component_references.are_in(new.name())
            {
                self.component_references.reserve(&mut self.world, new.name(), &new.to_value());
            }
        }
        for event in frame.events() {
            event.subject().into_iter().for_each(|subject| self.world.reserve_id(subject));
            if self.event_references.are_in(event.name()) {
                let fields = event.row().to_value();
                self.event_references.reserve(&mut self.world, event.name(), &fields);
            }
        }
    }

    fn apply(&mut self, edits: &Edits<'_>) -> Result<()> {
        for &(info, lifecycle) in &edits.arrivals {
            Arrival::of(info, lifecycle).apply(&mut self.world)?;
        }
        structure::relink(&mut self.world, &edits.relinks().collect::<Vec<_>>())?;
        structure::depart(&mut self.world, &edits.despawn, &edits.leave).map(drop)
    }

    fn start_again(&mut self, world: &World) -> Result<()> {
        self.world = World::new(world.schema());
        let mut arrivals = Arrivals::default();
        for info in world.entities() {
            arrivals.add(&mut self.world, Arrival::of(info, LifecycleChange::View))?;
        }
        arrivals.finish(&mut self.world)?;
        for (key, audience) in world.gone_keys() {
            self.world.set_key_gone(key.clone(), Some(audience))?;
        }
        Ok(())
    }
}

fn gone_subjects(frame: Frame<'_>) -> BTreeMap<Entity, &EntityInfo> {
    let mut gone = BTreeMap::new();
    for event in frame.events() {
        let mut next = event.subject();
        while let Some(info) = next.and_then(|id| frame.gone_info(id))
            && gone.insert(info.id, info).is_none()
        {
            next = info.parent;
        }
    }
    gone
}

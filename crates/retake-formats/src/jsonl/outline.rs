//! What an export needs of a frame besides the text of its rows.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::time::Duration;

use retake::{Audience, Change, Entity, EntityInfo, Event, Frame, Key, Meta, Schema, UsedIds};

use super::references::References;
use super::structure::{LifecycleChange, Relink};
use crate::weigh::heap_bytes;

/// `I` is an [`EntityInfo`], or a reference to one while the frame is at hand.
pub(super) struct Outline<I> {
    pub tick: u64,
    pub time: Duration,
    pub follows_gap: bool,
    /// Parents come before their children.
    pub arrivals: Vec<(I, LifecycleChange)>,
    /// In order of id, as the departures are.
    pub relinks: Vec<Relink>,
    pub despawn: Vec<Entity>,
    pub leave: Vec<Entity>,
    /// The keys that changed, each with its audience if it is gone.
    pub keys: Vec<(Key, Option<Audience>)>,
    pub events: Vec<Event>,
    /// The subjects of events that are not in the world, and their ancestors.
    pub gone: BTreeMap<Entity, I>,
    /// The ids that its rows and events name.
    pub named: Vec<Entity>,
    pub used_ids: UsedIds,
    pub meta: Meta,
}

/// Outlines the frames of one schema.
pub(super) struct Outliner {
    component_references: References,
    event_references: References,
}

impl Outliner {
    pub fn new(schema: &Schema) -> Self {
        Self {
            component_references: References::of(schema.components()),
            event_references: References::of(schema.events()),
        }
    }

    pub fn outline<'a, I>(&self, frame: Frame<'a>, keep: fn(&'a EntityInfo) -> I) -> Outline<I> {
        let mut outline = Outline {
            tick: frame.tick(),
            time: frame.time(),
            follows_gap: frame.follows_gap(),
            arrivals: Vec::new(),
            relinks: Vec::new(),
            despawn: Vec::new(),
            leave: Vec::new(),
            keys: Vec::new(),
            events: frame.events().to_vec(),
            gone: gone_subjects(frame, keep),
            named: Vec::new(),
            used_ids: frame.used_ids(),
            meta: frame.meta().clone(),
        };
        let Outline { arrivals, relinks, despawn, leave, keys, named, .. } = &mut outline;
        let mut note = |id| named.push(id);
        for change in frame.changes().iter() {
            match change {
                Change::Spawned(info) => arrivals.push((keep(info), LifecycleChange::Existence)),
                Change::Entered(info) => arrivals.push((keep(info), LifecycleChange::View)),
                Change::Relinked { old, new } => relinks.push(Relink::between(old, new)),
                Change::Despawned(info) => despawn.push(info.id),
                Change::Left(info) => leave.push(info.id),
                Change::KeyGone(key) | Change::KeyRestored(key) => {
                    keys.push((key.clone(), frame.world().gone_key(key)));
                }
                Change::Added { new, .. } | Change::Changed { new, .. }
                    if self.component_references.are_in(new.name()) =>
                {
                    self.component_references.find(new.name(), &new.to_value(), &mut note);
                }
                _ => {}
            }
        }
        for event in frame.events() {
            event.subject().into_iter().for_each(&mut note);
            if self.event_references.are_in(event.name()) {
                self.event_references.find(event.name(), &event.row().to_value(), &mut note);
            }
        }
        relinks.sort_unstable_by_key(|relink| relink.id);
        despawn.sort_unstable();
        leave.sort_unstable();
        outline
    }
}

impl<I: Borrow<EntityInfo>> Outline<I> {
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

    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        let event = |event: &Event| size_of::<Event>() + heap_bytes(&event.row().to_value());
        let meta = self.meta.iter().map(|(key, value)| key.len() + value.to_string().len());
        (self.arrivals.capacity() + self.gone.len()) * size_of::<I>()
            + self.relinks.capacity() * size_of::<Relink>()
            + (self.despawn.len() + self.leave.len() + self.named.len()) * size_of::<Entity>()
            + self.keys.len() * size_of::<Key>()
            + self.events.iter().map(event).chain(meta).sum::<usize>()
    }
}

fn gone_subjects<'a, I>(frame: Frame<'a>, keep: fn(&'a EntityInfo) -> I) -> BTreeMap<Entity, I> {
    let mut gone = BTreeMap::new();
    for event in frame.events() {
        let mut next = event.subject();
        while let Some(info) = next.and_then(|id| frame.gone_info(id))
            && gone.insert(info.id, keep(info)).is_none()
        {
            next = info.parent;
        }
    }
    gone
}

//! What has come about since the last frame that was queued, and waits for the next.

use std::collections::BTreeMap;

use crate::diff::delta::Moment;
use crate::time::Stamp;
use crate::{Entity, EntityInfo, Event, Frame, Meta};

#[derive(Default)]
pub(crate) struct Late {
    pub meta: Meta,
    /// The first and last ticks that were dropped.
    pub skipped: Option<[u64; 2]>,
    pub held: HeldEvents,
}

/// The events of dropped ticks.
#[derive(Default)]
pub(crate) struct HeldEvents {
    events: Vec<Event>,
    /// Their subjects, with the ancestors, since those may be gone by the next frame.
    subjects: BTreeMap<Entity, EntityInfo>,
    /// The last tick that was dropped.
    until: Stamp,
}

impl Late {
    /// Notes a frame that is dropped, and keeps its events.
    pub fn skip(&mut self, frame: Frame<'_>) {
        self.skipped.get_or_insert([frame.tick(); 2])[1] = frame.tick();
        self.held.take_in(frame);
    }

    /// What a flush must store. The next frame still brings the metadata, but not the events.
    pub fn for_flush(&mut self) -> Self {
        let held = std::mem::take(&mut self.held);
        Self { meta: self.meta.clone(), skipped: self.skipped, held }
    }

    /// Makes this the flush that stands for both it and a later one.
    pub fn merge(&mut self, later: Self) {
        self.meta = later.meta;
        self.skipped = later.skipped;
        if !later.held.events.is_empty() {
            self.held.events.extend(later.held.events);
            self.held.subjects.extend(later.held.subjects);
            self.held.until = later.held.until;
        }
    }
}

impl HeldEvents {
    fn take_in(&mut self, frame: Frame<'_>) {
        self.until = frame.moment().stamp;
        self.events.extend_from_slice(frame.events());
        for event in frame.events() {
            let mut next = event.subject();
            while let Some(info) =
                next.and_then(|id| frame.world().info(id).or(frame.gone_info(id)))
                && self.subjects.insert(info.id, info.clone()).as_ref() != Some(info)
            {
                next = info.parent;
            }
        }
    }

    /// Puts them ahead of a later frame's own events. Each keeps the tick that it happened at.
    pub fn add_to(self, moment: &mut Moment) {
        if self.events.is_empty() {
            return;
        }
        let stamp = moment.stamp;
        moment.events.splice(..0, self.events.into_iter().map(|event| event.moved_to(stamp)));
        moment.gone.extend(self.subjects.into_values());
        moment.settle_gone(|_| None);
    }

    /// A frame for them alone, at the last tick that was dropped, if there are any.
    pub fn into_moment(self) -> Option<Moment> {
        let mut moment = Moment { stamp: self.until, gap: true, ..Moment::default() };
        self.add_to(&mut moment);
        (!moment.events.is_empty()).then_some(moment)
    }
}

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;

use super::reach::Reach;
use crate::schema::layout::{Layout, Word};
use crate::time::{self, Stamp};
use crate::{Audience, Entity, Replicate, Row};

/// Something instantaneous. Whatever lasts should be state, so that a seek restores it.
#[derive(Clone)]
pub struct Event {
    pub(crate) layout: Arc<Layout>,
    /// Its index in the schema.
    pub(crate) kind: usize,
    pub(crate) stamp: Stamp,
    /// The ticks between its happening and its frame.
    pub(crate) late: u64,
    pub(crate) subject: Option<Entity>,
    /// Who may see its subject. Unless it is given, the end of the tick works it out.
    pub(crate) reach: Option<Reach>,
    pub(crate) words: SmallVec<[Word; 8]>,
}

impl Event {
    /// Its name in the schema.
    pub fn name(&self) -> &str {
        self.layout.name()
    }

    /// The tick of its frame.
    pub fn tick(&self) -> u64 {
        self.stamp.tick
    }

    /// The tick that it happened at. Earlier than its frame's if it reached a client late.
    pub fn origin_tick(&self) -> u64 {
        self.stamp.tick.saturating_sub(self.late)
    }

    /// It in a later frame.
    pub(crate) fn moved_to(self, stamp: Stamp) -> Self {
        Self { late: stamp.tick.saturating_sub(self.origin_tick()), stamp, ..self }
    }

    /// The time of its frame.
    pub fn time(&self) -> Duration {
        time::duration(self.stamp.time)
    }

    /// The entity that it is about, and whose audience it follows.
    pub fn subject(&self) -> Option<Entity> {
        self.subject
    }

    /// Who could see its subject at that tick, or when the subject went, given its ancestors too.
    ///
    /// [`World::emit_for`](crate::World::emit_for) narrows it.
    /// It is `Server` if the world knew nothing of the subject, and `All` if there is none.
    pub fn subject_audience(&self) -> Audience {
        self.reach.unwrap_or_default().audience
    }

    /// The player that the audiences `team` and `owner` refer to, if any bears on this event.
    pub fn subject_owner(&self) -> Option<u64> {
        self.reach?.owner
    }

    /// Its fields.
    pub fn row(&self) -> Row<'_> {
        Row::flat(&self.layout, &self.words)
    }

    /// It as a Rust value, if it is a `T`.
    pub fn get<T: Replicate>(&self) -> Option<T> {
        self.row().get()
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        (self.stamp, self.late, self.subject, self.row())
            == (other.stamp, other.late, other.subject, other.row())
            && self.reach.unwrap_or_default() == other.reach.unwrap_or_default()
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at tick {}", self.row(), self.tick())?;
        self.subject.map_or(Ok(()), |subject| write!(f, " about entity {subject}"))
    }
}

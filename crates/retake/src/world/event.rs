use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;

use super::reach::{Reach, Reaches};
use super::state::State;
use crate::schema::layout::{Layout, Word};
use crate::time::{self, Stamp};
use crate::{Audience, Entity, OwnedRow, Replicate, Result, Row, Schema, Value, typed};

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
    /// Narrows the reach that is still to be worked out.
    pub(crate) narrowing: Audience,
    pub(crate) words: SmallVec<[Word; 8]>,
}

impl Event {
    /// Makes one that is in no world, such as an input or a call. Its tick is 0.
    pub fn new<T: Replicate>(schema: &Schema, subject: Option<Entity>, value: &T) -> Result<Self> {
        let layout = &schema.0.events.layouts[schema.0.events.of_type::<T>()?];
        let mut words = Vec::new();
        typed::write_row(value, layout, &mut words, schema.limits())?;
        Self::from_row(schema, 0, subject, OwnedRow { layout: layout.clone(), words: words.into() })
    }

    /// Like [`new`](Self::new), by name. Fields that are not given hold their defaults.
    pub fn from_value(
        schema: &Schema,
        name: &str,
        subject: Option<Entity>,
        fields: &Value,
    ) -> Result<Self> {
        let layout = &schema.0.events.layouts[schema.0.events.named(name)?];
        let mut words = Vec::new();
        layout.write_value(fields, None, &mut words, schema.limits())?;
        Self::from_row(schema, 0, subject, OwnedRow { layout: layout.clone(), words: words.into() })
    }

    /// Makes one that is in no world from a row of one of the schema's events.
    pub fn from_row(
        schema: &Schema,
        tick: u64,
        subject: Option<Entity>,
        row: OwnedRow,
    ) -> Result<Self> {
        let layout = schema.0.events.at(row.layout.index)?;
        row.row().check_is_of(layout)?;
        Ok(Self {
            layout: layout.clone(),
            kind: layout.index,
            stamp: Stamp { tick, time: time::of_tick(tick, schema.tick_rate()) },
            late: 0,
            subject,
            reach: None,
            narrowing: Audience::All,
            words: row.words[..].into(),
        })
    }

    /// Says who could see its subject, which a world that receives it may never have held.
    #[must_use]
    pub fn with_subject_audience(self, audience: Audience, owner: Option<u64>) -> Self {
        Self { reach: self.subject.map(|_| Reach { audience, owner }), ..self }
    }

    /// What of it is for someone whose narrowest audience is `clearance`, if anything is.
    ///
    /// Only the audiences of the event's type and fields count here, and not its subject's.
    pub fn seen_with(&self, clearance: Audience) -> Option<Self> {
        let words = self.layout.seen_with(&self.words, clearance, &mut Vec::new())?.into();
        Some(Self { words, ..self.clone() })
    }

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

    /// Unless its reach is given, makes it follow from its subject's reach and owner.
    pub(crate) fn follow(&mut self, subject: Reach, owner: Option<u64>) {
        self.reach.get_or_insert(match self.narrowing {
            Audience::All => subject.of_event(&self.layout, owner),
            narrowing => subject.narrowed(narrowing, owner),
        });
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

impl State {
    /// The reach of an event whose subject is here, if it was given one of its own.
    pub fn own_reach_of(&self, event: &Event) -> Option<Reach> {
        let reach = event.reach.filter(|reach| reach.audience != Audience::All)?;
        let subject = self.info(event.subject?)?;
        let inherited = Reaches::default().of(subject, self).of_event(&event.layout, subject.owner);
        (reach != inherited).then_some(reach)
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

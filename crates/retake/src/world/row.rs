use std::any::TypeId;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;

use super::reach::Reach;
use crate::schema::layout::{Layout, Word, split};
use crate::time::{self, Stamp};
use crate::{Audience, Entity, Replicate, Value, typed};

/// The fields of one component or event.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub(crate) layout: &'a Layout,
    pub(crate) words: &'a [Word],
}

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

impl<'a> Row<'a> {
    /// The name of the component or event.
    pub fn name(self) -> &'a str {
        self.layout.name()
    }

    /// It as a Rust value, if the schema has it as a `T`. Withheld fields hold their defaults.
    pub fn get<T: Replicate>(self) -> Option<T> {
        (self.layout.rust_type == Some(TypeId::of::<T>()))
            .then(|| typed::read_row(self.layout, self.words))
    }

    /// Its fields, without those that are withheld.
    pub fn to_value(self) -> Value {
        self.layout.to_value(self.words)
    }

    /// The value of each field, in the definition's order. Withheld ones hold their defaults.
    ///
    /// Unlike [`to_value`](Self::to_value), it allocates nothing for numbers and vectors.
    pub fn values(self) -> impl Iterator<Item = Value> {
        split(self.layout.fields(), self.words).map(|(field, words)| field.to_value(words, None))
    }

    /// If fields are withheld, the widest audience among them. Narrower ones are withheld too.
    pub fn withheld(self) -> Option<Audience> {
        self.layout.withheld(self.words)
    }

    /// The fields that differ from those of an `old` row of the same component.
    #[doc(hidden)]
    pub fn changed_since(self, old: Row<'_>) -> Value {
        let (withheld, was_withheld) = (self.withheld(), old.withheld());
        let pairs =
            split(self.layout.fields(), self.words).zip(split(old.layout.fields(), old.words));
        let changed = pairs.filter(|((field, new), (_, old))| {
            let revealed = withheld != was_withheld
                && (field.restricts || was_withheld.is_some_and(|was| field.audience >= was));
            withheld.is_none_or(|withheld| field.audience < withheld) && (revealed || new != old)
        });
        Value::fields(changed.map(|((field, new), _)| (&field.name, field.to_value(new, withheld))))
    }
}

/// Rows are equal if they have the same name and the same bits.
impl PartialEq for Row<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name() && self.words == other.words
    }
}

impl fmt::Debug for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name(), self.to_value())
    }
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
        Row { layout: &self.layout, words: &self.words }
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

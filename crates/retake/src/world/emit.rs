//! Adding events to a tick.

use std::fmt;

use smallvec::SmallVec;

use super::reach::Reach;
use crate::schema::hooks::DespawnEvent;
use crate::schema::layout::{Layout, Word};
use crate::{
    Audience, Entity, Error, Event, Limits, Replicate, Result, Row, Schema, Value, World, typed,
};

/// Describes an event for [`World::emit_with`].
///
/// ```
/// # use retake::{Audience, Emit, Replicate, Schema, Spawn, World};
/// #[derive(Replicate, Default)]
/// struct Ping;
///
/// let mut world = World::new(&Schema::builder().event::<Ping>().build()?);
/// let scout = world.spawn_with(Spawn::new("scout").owner(1))?;
/// world.emit_with(Emit::new(&Ping).about(scout).audience(Audience::Team).late(2))?;
/// assert_eq!(world.end_tick_at(10, None)?.events()[0].origin_tick(), 8);
/// # Ok::<(), retake::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Emit<'a> {
    payload: Payload<'a>,
    subject: Option<Entity>,
    audience: Audience,
    subject_reach: Option<Reach>,
    late: u64,
}

#[derive(Clone, Copy)]
enum Payload<'a> {
    Typed(&'a dyn TypedEvent),
    Named(&'a str, &'a Value),
    Row(Row<'a>),
}

/// The part of [`Replicate`] that emitting needs, with the type erased.
trait TypedEvent {
    fn kind(&self, schema: &Schema) -> Result<usize>;
    fn write_row(&self, layout: &Layout, out: &mut Vec<Word>, limits: &Limits) -> Result<()>;
}

impl<T: Replicate> TypedEvent for T {
    fn kind(&self, schema: &Schema) -> Result<usize> {
        schema.0.events.of_type::<T>()
    }

    fn write_row(&self, layout: &Layout, out: &mut Vec<Word>, limits: &Limits) -> Result<()> {
        typed::write_row(self, layout, out, limits)
    }
}

impl<'a> Emit<'a> {
    /// Describes an event from a Rust value.
    pub fn new<T: Replicate>(event: &'a T) -> Self {
        Self::of(Payload::Typed(event))
    }

    /// Describes an event by name. Fields that are not given hold their defaults.
    pub fn named(name: &'a str, fields: &'a Value) -> Self {
        Self::of(Payload::Named(name, fields))
    }

    /// Describes an event with the name and the fields of a row, which may be of another schema.
    pub fn row(row: Row<'a>) -> Self {
        Self::of(Payload::Row(row))
    }

    /// Describes an event of another world again: its fields, its subject and who could see that.
    pub fn event(event: &'a Event) -> Self {
        let subject_reach = event.subject.and(event.reach);
        Self { subject: event.subject, subject_reach, ..Self::row(event.row()) }
    }

    fn of(payload: Payload<'a>) -> Self {
        Self { payload, subject: None, audience: Audience::All, subject_reach: None, late: 0 }
    }

    /// Makes it about an entity, whose audience it follows.
    ///
    /// The entity may be gone, and then its last audience counts. An event about one that the
    /// world does not [remember](crate::Spawn::id) is for the server alone.
    pub fn about(self, subject: impl Into<Option<Entity>>) -> Self {
        Self { subject: subject.into().filter(|&subject| subject != Entity::PLACEHOLDER), ..self }
    }

    /// Narrows it to this audience of the subject's owner. It needs a subject.
    ///
    /// The audiences of the subject and of the event's type still hold.
    pub fn audience(self, audience: Audience) -> Self {
        Self { audience, ..self }
    }

    /// Says who could see the subject, in place of what this world knows. It needs a subject.
    ///
    /// It is for passing on an event whose subject this world may never have held: give its
    /// [`subject_audience`](Event::subject_audience) and [`subject_owner`](Event::subject_owner).
    /// Unlike [`audience`](Self::audience), it can show the event to more players.
    pub fn subject_audience(self, audience: Audience, owner: Option<u64>) -> Self {
        Self { subject_reach: Some(Reach { audience, owner }), ..self }
    }

    /// Says that it [happened](Event::origin_tick) this many ticks ago, or else at tick 0.
    pub fn late(self, ticks: u64) -> Self {
        Self { late: ticks, ..self }
    }
}

impl fmt::Debug for Emit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Emit");
        match self.payload {
            Payload::Typed(_) => &mut fields,
            Payload::Named(name, _) => fields.field("name", &name),
            Payload::Row(row) => fields.field("name", &row.name()),
        }
        .field("subject", &self.subject)
        .field("audience", &self.audience)
        .field("late", &self.late)
        .finish_non_exhaustive()
    }
}

impl Payload<'_> {
    fn kind(self, schema: &Schema) -> Result<usize> {
        match self {
            Self::Typed(event) => event.kind(schema),
            Self::Named(name, _) => schema.0.events.named(name),
            Self::Row(row) => schema.0.events.named(row.name()),
        }
    }

    fn write(self, layout: &Layout, out: &mut Vec<Word>, limits: &Limits) -> Result<()> {
        match self {
            Self::Typed(event) => event.write_row(layout, out, limits),
            Self::Named(_, fields) => layout.write_value(fields, None, out, limits),
            Self::Row(row) if layout.holds_words_of(row.layout) => {
                row.source.append_to(out);
                limits.check_value_words(out.len() as u64).map(drop)
            }
            Self::Row(row) => layout.write_value(&row.to_marked_value(), None, out, limits),
        }
    }
}

impl World {
    /// Adds an event to this tick.
    pub fn emit<T: Replicate>(&mut self, event: &T) -> Result<()> {
        self.emit_with(Emit::new(event))
    }

    /// Adds an event [about](Emit::about) an entity, whose audience it follows.
    pub fn emit_about<T: Replicate>(&mut self, subject: Entity, event: &T) -> Result<()> {
        self.emit_with(Emit::new(event).about(subject))
    }

    /// Adds an event about an entity, but only for this [audience](Emit::audience) of its owner.
    pub fn emit_for<T: Replicate>(
        &mut self,
        subject: Entity,
        audience: Audience,
        event: &T,
    ) -> Result<()> {
        self.emit_with(Emit::new(event).about(subject).audience(audience))
    }

    /// Adds an event by name. Fields that are not given hold their defaults.
    pub fn emit_value(
        &mut self,
        name: &str,
        subject: Option<Entity>,
        fields: &Value,
    ) -> Result<()> {
        self.emit_with(Emit::named(name, fields).about(subject))
    }

    /// Adds an event with a subject, an audience or an earlier tick of its own.
    pub fn emit_with(&mut self, emit: Emit<'_>) -> Result<()> {
        let kind = emit.payload.kind(self.schema())?;
        let reach = self.reach_given_by(&emit)?;
        let write = |layout: &_, out: &mut _, limits: &_| emit.payload.write(layout, out, limits);
        let event = self.push_event(kind, emit.subject, write)?;
        event.reach = reach;
        event.narrowing = emit.audience;
        event.late = emit.late;
        Ok(())
    }

    /// `None` leaves it to the end of the tick to work out.
    fn reach_given_by(&mut self, emit: &Emit<'_>) -> Result<Option<Reach>> {
        if emit.audience == Audience::All && emit.subject_reach.is_none() {
            return Ok(None);
        }
        let Some(subject) = emit.subject else {
            return Err(Error::invalid("an event with an audience of its own needs a subject"));
        };
        let (reach, owner) = match (emit.subject_reach, self.state.info(subject)) {
            (Some(given), _) => (given, given.owner),
            (None, Some(info)) => (self.reaches.of(info, &self.state), info.owner),
            (None, None) if self.past.knows(subject) => self.past.reach(subject),
            // It may yet arrive in this tick, or be in a world that this one is copied to.
            (None, None) => return Ok(None),
        };
        Ok(Some(reach.narrowed(emit.audience, owner)))
    }

    /// Emits what the schema asks for when this entity and its descendants end, or else nothing.
    pub(super) fn emit_despawn_events(&mut self, root: Entity) -> Result<()> {
        if self.schema().0.despawn_events.is_empty() {
            return Ok(());
        }
        let schema = self.schema().clone();
        let events = self.open.events.len();
        let event_words = self.event_words;
        let mut family = SmallVec::<[Entity; 8]>::from_elem(root, 1);
        while let Some(entity) = family.pop() {
            family.extend(self.children(entity));
            let mut hooks = schema.0.despawn_events.iter();
            if let Err(error) = hooks.try_for_each(|hook| self.emit_despawn_event(entity, hook)) {
                self.open.events.truncate(events);
                self.event_words = event_words;
                return Err(entity.blame(error));
            }
        }
        Ok(())
    }

    fn emit_despawn_event(&mut self, entity: Entity, hook: &DespawnEvent) -> Result<()> {
        let schema = self.schema();
        let (component, kind) = (hook.find)(&schema.0.components, &schema.0.events)?;
        let Some(row) = self.row_at(entity, component) else { return Ok(()) };
        let mut event = Vec::new();
        if (hook.make)(
            row.layout,
            &row.words(),
            &schema.0.events.layouts[kind],
            &mut event,
            schema.limits(),
        )? {
            self.push_event(kind, Some(entity), |_, out, _| {
                out.extend(event);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn push_event(
        &mut self,
        kind: usize,
        subject: Option<Entity>,
        write: impl FnOnce(&Layout, &mut Vec<Word>, &Limits) -> Result<()>,
    ) -> Result<&mut Event> {
        let schema = &self.state.schema;
        let (layout, limits) = (&schema.0.events.layouts[kind], schema.limits());
        limits.check_events(self.open.events.len() as u64 + 1)?;
        self.scratch.clear();
        write(layout, &mut self.scratch, limits)?;
        self.event_words =
            limits.check_world_words((self.event_words + self.scratch.len()) as u64)?;
        let index = self.open.events.len();
        self.open.events.push(Event {
            layout: layout.clone(),
            kind,
            stamp: Default::default(),
            late: 0,
            reach: None,
            narrowing: Audience::All,
            subject,
            words: self.scratch[..].into(),
        });
        Ok(&mut self.open.events[index])
    }
}

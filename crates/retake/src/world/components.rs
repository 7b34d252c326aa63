//! Setting and reading components, and emitting events.

use std::borrow::Borrow;

use smallvec::SmallVec;

use super::reach::Reach;
use super::state::{RowId, State, same};
use crate::schema::despawn::DespawnEvent;
use crate::schema::layout::{Layout, Word};
use crate::{Audience, Entity, Error, Event, Limits, Replicate, Result, Row, Value, World, typed};

impl World {
    /// Adds or replaces a component.
    pub fn set<T: Replicate>(&mut self, entity: Entity, value: &T) -> Result<()> {
        self.set_many::<T, _>([(entity, value)])
    }

    /// Sets one component on many entities. Fastest if they come in the order of their spawning.
    ///
    /// A value that is refused does not stop the others. The first such error is returned.
    pub fn set_many<T: Replicate, V: Borrow<T>>(
        &mut self,
        values: impl IntoIterator<Item = (Entity, V)>,
    ) -> Result<()> {
        let component = self.schema().0.components.of_type::<T>()?;
        let (mut values, mut result) = (values.into_iter(), Ok(()));
        let mut next = values.next();
        while let Some((entity, value)) = next {
            let write =
                |layout: &Layout, _: Option<&[Word]>, out: &mut Vec<Word>, limits: &Limits| {
                    typed::write_row(value.borrow(), layout, out, limits)
                };
            if let Err(error) = self.write(RowId { component, entity }, write) {
                result = result.and(Err(error));
            }
            next = values.next().and_then(|first| self.set_in_order(component, first, &mut values));
        }
        result
    }

    /// Sets rows of a fixed width for as long as they come in the order that they are stored in,
    /// as a game's loop mostly gives them. Returns the first that needs more care.
    fn set_in_order<T: Replicate, V: Borrow<T>>(
        &mut self,
        component: usize,
        mut next: (Entity, V),
        rest: &mut impl Iterator<Item = (Entity, V)>,
    ) -> Option<(Entity, V)> {
        let Self { state: State { schema, columns, .. }, journal, scratch, .. } = self;
        let (layout, limits, column) =
            (schema.layout(component), schema.limits(), &mut columns[component]);
        let (fields, mut slot) = (layout.fields(), column.next);
        let Some(((notes, epoch), rows)) = journal.touched_column(component).zip(column.upcoming())
        else {
            return Some(next);
        };
        for (entity, noted, row) in rows {
            scratch.clear();
            if entity != next.0 || next.1.borrow().write_fields(fields, scratch, limits).is_err() {
                break;
            }
            layout.end_row(None, scratch);
            if !same(row, scratch) {
                notes.note(entity, slot, Some(row), Some((noted, epoch)));
                row.copy_from_slice(scratch);
            }
            (next, slot) = (rest.next()?, slot + 1);
        }
        Some(next)
    }

    /// Sets some fields of a component, adding it if it is absent. The others keep their values.
    pub fn set_value(&mut self, entity: Entity, component: &str, fields: &Value) -> Result<()> {
        let component = self.schema().0.components.named(component).map_err(|e| entity.blame(e))?;
        let id = RowId { component, entity };
        self.write(id, |layout, old, out, limits| layout.write_value(fields, old, out, limits))
    }

    /// Removes a component, if the entity has it.
    pub fn remove<T: Replicate>(&mut self, entity: Entity) -> Result<()> {
        let component = self.schema().0.components.of_type::<T>()?;
        self.state.take(RowId { component, entity }, &mut self.journal)
    }

    /// Removes a component by name, if the entity has it.
    pub fn remove_named(&mut self, entity: Entity, component: &str) -> Result<()> {
        let component = self.schema().0.components.named(component).map_err(|e| entity.blame(e))?;
        self.state.take(RowId { component, entity }, &mut self.journal)
    }

    /// An entity's `T` as it is recorded, if it has one.
    ///
    /// The schema must have been built with `T`. A debug build panics if it was not.
    #[track_caller]
    pub fn get<T: Replicate>(&self, entity: Entity) -> Option<T> {
        let row = self.row_of(entity, self.schema().0.components.expect_type::<T>()?)?;
        Some(typed::read_row(row.layout, row.words))
    }

    /// Every entity that has a `T`, in no particular order. The schema must have `T`, as for `get`.
    #[track_caller]
    pub fn iter<T: Replicate>(&self) -> impl Iterator<Item = (Entity, T)> {
        self.schema().0.components.expect_type::<T>().into_iter().flat_map(|component| {
            let (layout, column) =
                (self.schema().layout(component), &self.state.columns[component]);
            let entities = column.entities.iter().enumerate();
            entities.map(move |(slot, &entity)| (entity, typed::read_row(layout, column.row(slot))))
        })
    }

    /// Like [`iter`](Self::iter), by the component's name.
    pub fn iter_named(&self, component: &str) -> impl Iterator<Item = (Entity, Row<'_>)> + use<'_> {
        self.schema().0.components.find(component).into_iter().flat_map(|component| {
            let (layout, column) =
                (self.schema().layout(component), &self.state.columns[component]);
            let entities = column.entities.iter().enumerate();
            entities.map(move |(slot, &entity)| (entity, Row { layout, words: column.row(slot) }))
        })
    }

    /// An entity's component by name, if it has it.
    pub fn row(&self, entity: Entity, component: &str) -> Option<Row<'_>> {
        self.row_of(entity, self.schema().0.components.find(component)?)
    }

    /// An entity's components, in the schema's order.
    pub fn rows(&self, entity: Entity) -> impl Iterator<Item = Row<'_>> {
        self.state
            .rows(entity)
            .map(|(component, words)| Row { layout: self.schema().layout(component), words })
    }

    /// Adds an event to this tick.
    pub fn emit<T: Replicate>(&mut self, event: &T) -> Result<()> {
        self.emit_about(Entity::PLACEHOLDER, event)
    }

    /// Adds an event about an entity, whose audience it follows.
    ///
    /// The entity may be gone, and then its last audience counts. An event about one that the
    /// world does not [remember](crate::Spawn::id) is for the server alone.
    pub fn emit_about<T: Replicate>(&mut self, subject: Entity, event: &T) -> Result<()> {
        let kind = self.schema().0.events.of_type::<T>()?;
        self.push_event(kind, Some(subject), |layout, out, limits| {
            typed::write_row(event, layout, out, limits)
        })
    }

    /// Like [`emit_about`](Self::emit_about), but only for this audience of the subject's owner.
    ///
    /// The audiences of the subject and of the event's type still hold.
    pub fn emit_for<T: Replicate>(
        &mut self,
        subject: Entity,
        audience: Audience,
        event: &T,
    ) -> Result<()> {
        if subject == Entity::PLACEHOLDER && audience != Audience::All {
            return Err(Error::invalid("an event with an audience of its own needs a subject"));
        }
        self.emit_about(subject, event)?;
        if audience != Audience::All {
            let (reach, owner) = match self.state.info(subject) {
                Some(info) => (self.reaches.of(info, &self.state), info.owner),
                None => self.past.reach(subject),
            };
            let narrowed = reach.narrowed(audience, owner);
            self.set_subject_audience(narrowed.audience, narrowed.owner);
        }
        Ok(())
    }

    /// Adds an event by name. Fields that are not given hold their defaults.
    pub fn emit_value(
        &mut self,
        name: &str,
        subject: Option<Entity>,
        fields: &Value,
    ) -> Result<()> {
        let kind = self.schema().0.events.named(name)?;
        self.push_event(kind, subject, |layout, out, limits| {
            layout.write_value(fields, None, out, limits)
        })
    }

    /// Marks the event added last as having happened this many ticks ago, or else at tick 0.
    #[doc(hidden)]
    pub fn backdate_event(&mut self, ticks: u64) {
        if let Some(event) = self.open.events.last_mut() {
            event.late = ticks;
        }
    }

    /// Says who may see the subject of the event added last, for when that is not in the world.
    #[doc(hidden)]
    pub fn set_subject_audience(&mut self, audience: Audience, owner: Option<u64>) {
        if let Some(event) = self.open.events.last_mut() {
            event.reach = event.subject.map(|_| Reach { audience, owner });
        }
    }

    /// Emits what the schema asks for when this entity and its descendants end, or else nothing.
    pub(super) fn emit_despawn_events(&mut self, root: Entity) -> Result<()> {
        if self.schema().0.despawn_events.is_empty() {
            return Ok(());
        }
        let (schema, events, event_words) =
            (self.schema().clone(), self.open.events.len(), self.event_words);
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
        let (component, kind) = (hook.find)(&schema.0)?;
        let Some(Row { layout, words }) = self.row_of(entity, component) else { return Ok(()) };
        let mut event = Vec::new();
        if (hook.make)(layout, words, &schema.0.events.layouts[kind], &mut event, schema.limits())?
        {
            self.push_event(kind, Some(entity), |_, out, _| {
                out.extend(event);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn row_of(&self, entity: Entity, component: usize) -> Option<Row<'_>> {
        let words = self.state.row(RowId { component, entity }, 0)?;
        Some(Row { layout: self.schema().layout(component), words })
    }

    /// Builds the row aside first, so that a refused value changes nothing.
    #[inline(always)]
    fn write(
        &mut self,
        id: RowId,
        write: impl FnOnce(&Layout, Option<&[Word]>, &mut Vec<Word>, &Limits) -> Result<()>,
    ) -> Result<()> {
        let Self { state, scratch, journal, .. } = self;
        let column = &state.columns[id.component];
        let slot = state.slot(id, column.next);
        let old = slot.map(|slot| column.row(slot));
        scratch.clear();
        write(state.schema.layout(id.component), old, scratch, state.schema.limits())
            .and_then(|()| state.check_room(old.map(<[Word]>::len), scratch.len()))
            .map_err(|e| id.entity.blame(e))?;
        state.columns[id.component].next = state.put(id, slot, scratch, journal)? + 1;
        Ok(())
    }

    fn push_event(
        &mut self,
        kind: usize,
        subject: Option<Entity>,
        write: impl FnOnce(&Layout, &mut Vec<Word>, &Limits) -> Result<()>,
    ) -> Result<()> {
        let schema = &self.state.schema;
        let (layout, limits) = (&schema.0.events.layouts[kind], schema.limits());
        limits.check_events(self.open.events.len() as u64 + 1)?;
        self.scratch.clear();
        write(layout, &mut self.scratch, limits)?;
        self.event_words =
            limits.check_world_words((self.event_words + self.scratch.len()) as u64)?;
        self.open.events.push(Event {
            layout: layout.clone(),
            kind,
            stamp: Default::default(),
            late: 0,
            reach: None,
            subject: subject.filter(|&subject| subject != Entity::PLACEHOLDER),
            words: self.scratch[..].into(),
        });
        Ok(())
    }
}

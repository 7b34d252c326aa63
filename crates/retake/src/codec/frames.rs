//! Codes frames, each against the state that those before it made.

use super::clock::{self, Clock};
use super::entities::EntityCoder;
use super::meter::Account;
use super::number::Number;
use super::range::{Coder, Flag};
use super::roster::{Attendance, Bounds, Names, Roster};
use super::row::{RowCoder, Setting, Track};
use super::text::Texts;
use super::value::Values;
use crate::time::Stamp;
use crate::world::delta::{Edit, Step};
use crate::world::state::{ROW_OVERHEAD, RowId, State};
use crate::{Entity, Error, Limits, Result, Schema};

/// The models of one segment's state.
#[derive(Default)]
pub(crate) struct FrameCoder {
    /// Absent until the first frame, whose stamp the segment gives.
    clock: Option<Clock>,
    start: Stamp,
    gap: Flag,
    texts: Texts,
    entities: EntityCoder,
    by_view: EntityList,
    teleported: EntityList,
    stale: Roster<()>,
    stale_flags: Attendance,
    removed: Names,
    added: Names,
    changed: Roster<Track>,
    components: Components,
}

#[derive(Default)]
struct Components(Vec<Option<Box<Component>>>);

struct Component {
    rows: RowCoder,
    /// By whether the entity is not stale lately, was stale lately, or is stale now.
    changed: [Attendance; 3],
}

#[derive(Default)]
struct EntityList {
    count: Number,
    gap: Number,
}

fn whole(entity: Entity) -> RowId {
    RowId { component: 0, entity }
}

impl FrameCoder {
    pub fn new(start: Stamp) -> Self {
        Self { start, ..Self::default() }
    }

    /// Codes who entered or left at a checkpoint, which its changes from nothing cannot say.
    pub fn by_view<C: Coder>(
        &mut self,
        c: &mut C,
        limits: &Limits,
        given: &[Entity],
    ) -> Result<Vec<Entity>> {
        let mut out = Vec::new();
        self.by_view.code(c, limits, given, &mut out).map(|()| out)
    }

    /// Writes `given`, or reads into `out`. The other is empty. Neither is applied to `state`.
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        state: &State,
        given: &Step,
        out: &mut Step,
    ) -> Result<()> {
        let (schema, limits) = (&state.schema, state.schema.limits());
        let [before, stamp] = self.stamps(c, given.moment.stamp, schema)?;
        out.moment.stamp = stamp;
        out.moment.gap = c.flag(&mut self.gap, given.moment.gap);
        c.charge(Account::Entities);
        self.entities.code(c, &mut self.texts, limits, &given.delta, &mut out.delta)?;
        c.charge(Account::Frames);
        let entities = state.len() + given.delta.arrivals.len() + out.delta.arrivals.len();
        let bounds = Bounds::rows(schema, entities);
        out.delta.removed.clone_from(&given.delta.removed);
        self.removed.code(c, &mut out.delta.removed, bounds)?;
        let delta = if C::READS { &out.delta } else { &given.delta };
        if !delta.departures.is_empty() || !delta.removed.is_empty() {
            self.stale.dismiss(|member| delta.departs(member.id.entity));
            self.changed.dismiss(|member| {
                delta.departs(member.id.entity) || delta.removed.binary_search(&member.id).is_ok()
            });
        }
        self.teleported.code(c, limits, &given.moment.teleported, &mut out.moment.teleported)?;
        self.code_stale(c, entities, &given.moment.stale, &mut out.moment.stale)?;
        self.code_added(c, schema, bounds, given, out)?;
        c.charge(Account::Frames);
        self.changed.admit(c, given.delta.changed.iter().map(|edit| edit.id), bounds)?;
        self.code_changed(c, state, [before, stamp], given, out)?;
        c.charge(Account::Frames);
        self.stale.dismiss(|member| member.history == 0);
        self.changed.dismiss(|member| member.history == 0);
        c.check()
    }

    /// The stamps of the frame before and of this one.
    fn stamps<C: Coder>(&mut self, c: &mut C, given: Stamp, schema: &Schema) -> Result<[Stamp; 2]> {
        let Some(clock) = &mut self.clock else {
            self.clock = Some(Clock::starting(self.start));
            return Ok([self.start; 2]);
        };
        let (before, stamp) = (clock.last, clock.code(c, given, schema.tick_rate())?);
        if stamp.tick == before.tick {
            return Err(Error::damaged("a tick comes twice"));
        }
        Ok([before, stamp])
    }

    fn code_stale<C: Coder>(
        &mut self,
        c: &mut C,
        entities: usize,
        given: &[Entity],
        out: &mut Vec<Entity>,
    ) -> Result<()> {
        self.stale.admit(c, given.iter().copied().map(whole), Bounds::entities(entities))?;
        let mut given = given.iter().peekable();
        for member in &mut self.stale.members {
            let present = given.next_if_eq(&&member.id.entity).is_some();
            if member.attend(c, &mut self.stale_flags, present) && C::READS {
                out.push(member.id.entity);
            }
        }
        Ok(())
    }

    /// Each is coded against the one before it of the same component, or the defaults.
    fn code_added<C: Coder>(
        &mut self,
        c: &mut C,
        schema: &Schema,
        bounds: Bounds,
        given: &Step,
        out: &mut Step,
    ) -> Result<()> {
        let mut ids: Vec<RowId> = given.delta.added.iter().map(|edit| edit.id).collect();
        self.added.code(c, &mut ids, bounds)?;
        let mut new_rows = given.delta.added.iter().map(|edit| given.delta.row(edit));
        let (mut row, limits) = (Vec::new(), schema.limits());
        for group in ids.chunk_by(|a, b| a.component == b.component) {
            let root = &schema.layout(group[0].component).root;
            let models = &mut self.components.get(group[0].component, schema).rows.values;
            let least = (root.width.unwrap_or(1) + ROW_OVERHEAD) as u64 * group.len() as u64;
            limits.check_world_words(out.delta.words.len() as u64 + least)?;
            c.charge(Account::Component(group[0].component));
            let mut previous = root.default.clone();
            for &id in group {
                row.clear();
                let mut values =
                    Values { c, models, texts: &mut self.texts, limits, out: &mut row };
                values
                    .any(root, &previous, new_rows.next().unwrap_or_default())
                    .map_err(|e| id.entity.blame(e))?;
                if C::READS {
                    limits.check_world_words((out.delta.words.len() + row.len()) as u64)?;
                    out.delta.push_row(id, 0, false, &row);
                }
                std::mem::swap(&mut previous, &mut row);
            }
        }
        Ok(())
    }

    fn code_changed<C: Coder>(
        &mut self,
        c: &mut C,
        state: &State,
        stamps: [Stamp; 2],
        given: &Step,
        out: &mut Step,
    ) -> Result<()> {
        let schema = &state.schema;
        let (tick_rate, step_rate, limits) =
            (schema.tick_rate(), schema.0.step_rate, schema.limits());
        let [before, now] = stamps.map(|stamp| clock::seconds(stamp, tick_rate));
        let mut setting =
            Setting { texts: &mut self.texts, limits, now, before, tick_rate, step_rate };
        let mut edits = given.delta.changed.iter().peekable();
        for member in &mut self.changed.members {
            let (id, newcomer) = (member.id, member.history == 0);
            let component = self.components.get(id.component, schema);
            let staleness = match self
                .stale
                .members
                .binary_search_by_key(&id.entity, |stale| stale.id.entity)
            {
                Ok(index) => 1 + usize::from(self.stale.members[index].history & 1),
                Err(_) => 0,
            };
            c.charge(Account::Component(id.component));
            let edit = edits.next_if(|edit| edit.id == id);
            if !member.attend(c, &mut component.changed[staleness], edit.is_some()) {
                continue;
            }
            if newcomer {
                component.rows.start(&mut member.data, &setting);
            }
            let missing =
                || id.entity.blame(Error::damaged("a component that it lacks is changed"));
            member.hint = state.slot(id, member.hint).ok_or_else(missing)?;
            let old = state.columns[id.component].row(member.hint);
            let (new, words) =
                (edit.map_or(&[][..], |edit| given.delta.row(edit)), &mut out.delta.words);
            let start = words.len();
            component
                .rows
                .code(c, &mut setting, &mut member.data, [old, new], words)
                .map_err(|e| id.entity.blame(e))?;
            if C::READS {
                let end = limits.check_world_words(words.len() as u64)?;
                out.delta.changed.push(Edit { id, hint: member.hint, span: start..end });
            }
        }
        Ok(())
    }
}

impl Components {
    #[inline]
    fn get(&mut self, component: usize, schema: &Schema) -> &mut Component {
        if self.0.len() <= component {
            self.0.resize_with(component + 1, || None);
        }
        self.0[component].get_or_insert_with(|| {
            Box::new(Component {
                rows: RowCoder::new(schema.layout(component)),
                changed: Default::default(),
            })
        })
    }
}

impl EntityList {
    fn code<C: Coder>(
        &mut self,
        c: &mut C,
        limits: &Limits,
        given: &[Entity],
        out: &mut Vec<Entity>,
    ) -> Result<()> {
        let mut last = Entity::PLACEHOLDER;
        for index in 0..limits.check_entities(self.count.count(c, given.len()))? {
            let entity =
                self.gap.after(c, &mut last, given.get(index).copied().unwrap_or_default())?;
            out.extend(C::READS.then_some(entity));
        }
        Ok(())
    }
}

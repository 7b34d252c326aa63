//! Codes frames, each against the state that those before it made.

use super::active_set::{ActiveSet, Bounds, Names, PresenceFlags};
use super::clock::{self, Clock};
use super::entities::{EntityCoder, SPILL_AT, Spill};
use super::meter::CostCategory;
use super::number::Number;
use super::range::{Coder, Flag};
use super::row::{RowCoder, Setting, Track};
use super::text::Texts;
use super::value::{Models, RowValues};
use crate::diff::baseline::Baseline;
use crate::diff::delta::{Delta, Step};
use crate::row::rows::RowId;
use crate::schema::layout::{Layout, Word};
use crate::time::Stamp;
use crate::world::table::ROW_OVERHEAD;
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
    stale: ActiveSet<()>,
    stale_flags: PresenceFlags,
    removed: Names,
    added: Names,
    changed: ActiveSet<Changing>,
    /// By component, and by whether the entity is not stale lately, was so lately, or is so now.
    changed_flags: Vec<[PresenceFlags; 3]>,
    /// The places of the members that change in this frame.
    present: Vec<u32>,
    components: Components,
    /// The old, the given and the coded row, each side by side.
    buffers: [Vec<Word>; 3],
}

/// A row that changed lately.
#[derive(Default)]
struct Changing {
    track: Box<Track>,
    /// Where its entity is on the stale set, as of that set's edition.
    stale: Option<u32>,
    edition: u64,
}

#[derive(Default)]
struct Components(Vec<Option<Box<Component>>>);

struct Component {
    values: Models,
    /// Made at the first change, which most components do not have in a segment.
    rows: Option<Box<RowCoder>>,
}

#[derive(Default)]
struct EntityList {
    none: Flag,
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

    /// Writes `given`, or reads into `out`. The other is empty. Neither is applied.
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        (schema, baseline): (&Schema, Baseline<'_>),
        given: &Step,
        out: &mut Step,
        spill: Spill<'_>,
    ) -> Result<()> {
        let limits = schema.limits();
        let [before, stamp] = self.stamps(c, given.moment.stamp, schema)?;
        out.moment.stamp = stamp;
        out.moment.gap = c.flag(&mut self.gap, given.moment.gap);
        c.charge(CostCategory::Entities);
        let arrivals =
            self.entities.code(c, &mut self.texts, limits, &given.delta, &mut out.delta, spill)?;
        c.charge(CostCategory::Frames);
        let entities = baseline.entities() + arrivals;
        let bounds = Bounds::rows(schema, entities);
        out.delta.removed.clone_from(&given.delta.removed);
        self.removed.code(c, &mut out.delta.removed, bounds)?;
        let delta = if C::READS { &out.delta } else { &given.delta };
        if !delta.departures.is_empty() || !delta.removed.is_empty() {
            self.stale.evict(|member| delta.departs(member.id.entity));
            self.changed.evict(|member| {
                delta.departs(member.id.entity) || delta.removed.binary_search(&member.id).is_ok()
            });
        }
        self.teleported.code(c, limits, &given.moment.teleported, &mut out.moment.teleported)?;
        self.code_stale(c, entities, &given.moment.stale, &mut out.moment.stale)?;
        let words = self.code_added(c, (schema, bounds), &given.delta, &mut out.delta, spill)?;
        c.charge(CostCategory::Frames);
        self.changed.admit(c, given.delta.changed().ids(), bounds)?;
        let lapsed = self.code_changed_presence(c, given.delta.changed().ids());
        self.code_changed(
            c,
            (schema, baseline),
            [before, stamp],
            words,
            &given.delta,
            &mut out.delta,
        )?;
        if lapsed {
            self.changed.evict(|member| member.history == 0);
        }
        c.charge(CostCategory::Frames);
        self.stale.evict(|member| member.history == 0);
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
            if member.code_presence(c, &mut self.stale_flags, present) && C::READS {
                out.push(member.id.entity);
            }
        }
        Ok(())
    }

    /// Each is coded against the one before it of the same component, or the defaults. Returns the
    /// words that were read.
    fn code_added<C: Coder>(
        &mut self,
        c: &mut C,
        (schema, bounds): (&Schema, Bounds),
        given: &Delta,
        out: &mut Delta,
        spill: Spill<'_>,
    ) -> Result<usize> {
        let mut ids: Vec<RowId> = given.added.ids().collect();
        self.added.code(c, &mut ids, bounds)?;
        let (mut new_rows, limits, mut words) = (given.added.rows(), schema.limits(), 0);
        let [previous, buffer, row] = &mut self.buffers;
        for group in ids.chunk_by(|a, b| a.component == b.component) {
            let layout = schema.layout(group[0].component);
            let models = &mut self.components.get(group[0].component, schema).values;
            let least = (layout.root.width.unwrap_or(1) + ROW_OVERHEAD) as u64 * group.len() as u64;
            limits.check_world_words(words as u64 + least)?;
            c.charge(CostCategory::Component(group[0].component));
            previous.clone_from(&layout.root.default);
            for (&id, count) in group.iter().zip(1..) {
                row.clear();
                let new = new_rows.next().map_or(&[][..], |(_, new)| new.words_in(buffer));
                let mut values = RowValues { c, models, texts: &mut self.texts, limits, out: row };
                values.any(&layout.root, previous, new).map_err(|e| id.entity.blame(e))?;
                if C::READS {
                    words = limits.check_world_words((words + row.len()) as u64)?;
                    out.push_row(id, layout, false, row);
                    if count % SPILL_AT == 0 {
                        spill(out);
                    }
                }
                std::mem::swap(previous, row);
            }
        }
        Ok(words)
    }

    /// Codes which members change in this frame. True if any has now been still for too long.
    fn code_changed_presence<C: Coder>(
        &mut self,
        c: &mut C,
        given: impl Iterator<Item = RowId>,
    ) -> bool {
        let mut given = given.peekable();
        let (members, stale) = (&mut self.changed.members, &self.stale);
        let components = members.last().map_or(0, |last| last.id.component + 1);
        if self.changed_flags.len() < components {
            self.changed_flags.resize(components, Default::default());
        }
        self.present.resize(members.len(), 0);
        let (mut count, mut lapsed) = (0, false);
        for (place, member) in (0..).zip(members) {
            let (id, data) = (member.id, &mut member.data);
            if data.edition != stale.edition || member.is_new {
                data.stale = stale.place(whole(id.entity));
                data.edition = stale.edition;
            }
            let history = data.stale.map(|place| stale.members[place as usize].history);
            let staleness = history.map_or(0, |history| 1 + usize::from(history & 1));
            let changes = !C::READS && given.next_if_eq(&id).is_some();
            c.charge(CostCategory::Component(id.component));
            // Which it is cannot be foreseen, so there is no branch on it.
            self.present[count] = place;
            let flags = &mut self.changed_flags[id.component][staleness];
            count += usize::from(member.code_presence(c, flags, changes));
            lapsed |= member.history == 0;
        }
        self.present.truncate(count);
        lapsed
    }

    fn code_changed<C: Coder>(
        &mut self,
        c: &mut C,
        (schema, baseline): (&Schema, Baseline<'_>),
        stamps: [Stamp; 2],
        mut words: usize,
        given: &Delta,
        out: &mut Delta,
    ) -> Result<()> {
        let (tick_rate, step_rate, limits) =
            (schema.tick_rate(), schema.0.step_rate, schema.limits());
        let [before, now] = stamps.map(|stamp| clock::seconds(stamp, tick_rate));
        let mut setting =
            Setting { texts: &mut self.texts, limits, now, before, tick_rate, step_rate };
        let (mut new_rows, [old_buffer, new_buffer, row]) =
            (given.changed().rows(), &mut self.buffers);
        for &place in &self.present {
            let member = &mut self.changed.members[place as usize];
            let id = member.id;
            let component = self.components.get(id.component, schema);
            let layout = || schema.layout(id.component);
            let rows = component.rows.get_or_insert_with(|| RowCoder::new(layout()).into());
            c.charge(CostCategory::Component(id.component));
            if std::mem::take(&mut member.is_new) {
                rows.start(&mut member.data.track, &setting);
            }
            let missing =
                || id.entity.blame(Error::damaged("a component that it lacks is changed"));
            let old = baseline.row(id, &mut member.hint).ok_or_else(missing)?.words_in(old_buffer);
            let new = if C::READS { None } else { new_rows.next() };
            let new = new.map_or(&[][..], |(_, new)| new.words_in(new_buffer));
            row.clear();
            let models = (&mut setting, &mut component.values);
            rows.code(c, models, &mut member.data.track, [old, new], row)
                .map_err(|e| id.entity.blame(e))?;
            if C::READS {
                words = limits.check_world_words((words + row.len()) as u64)?;
                out.push_row(id, layout(), true, row);
            }
        }
        Ok(())
    }
}

impl Components {
    #[inline(always)]
    fn get(&mut self, component: usize, schema: &Schema) -> &mut Component {
        if self.0.len() <= component {
            self.0.resize_with(component + 1, || None);
        }
        self.0[component].get_or_insert_with(|| Component::new(schema.layout(component)))
    }
}

impl Component {
    #[cold]
    fn new(layout: &Layout) -> Box<Self> {
        Box::new(Self { values: Models::new(layout), rows: None })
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
        if c.flag(&mut self.none, given.is_empty()) {
            return Ok(());
        }
        let mut last = Entity::PLACEHOLDER;
        for index in 0..limits.check_entities(self.count.count(c, given.len()))? {
            let entity =
                self.gap.after(c, &mut last, given.get(index).copied().unwrap_or_default())?;
            out.extend(C::READS.then_some(entity));
        }
        Ok(())
    }
}

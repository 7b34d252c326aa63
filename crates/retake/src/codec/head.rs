//! Codes all that a frame says besides the values of its rows.

use super::active_set::{ActiveSet, PresenceFlags};
use super::clock::{self, Clock};
use super::entities::{EntityCoder, Spill};
use super::meter::CostCategory;
use super::names::{Bounds, Names};
use super::number::Number;
use super::range::{Coder, Flag};
use super::text::Texts;
use super::version::Codec;
use crate::diff::delta::Step;
use crate::row::rows::RowId;
use crate::time::Stamp;
use crate::{Entity, Error, Limits, Result, Schema};

pub(super) struct Head {
    /// Absent until the first frame, whose stamp the segment gives.
    clock: Option<Clock>,
    start: Stamp,
    gap: Flag,
    pub texts: Texts,
    pub entities: EntityCoder,
    by_view: EntityList,
    teleported: EntityList,
    pub stale: ActiveSet<()>,
    stale_flags: PresenceFlags,
    removed: Names,
}

/// What coding a frame's rows needs to know of its head.
#[derive(Clone, Copy)]
pub(super) struct Opening {
    /// The times of the frame before and of this one, in seconds.
    pub before: f64,
    pub now: f64,
    pub bounds: Bounds,
}

#[derive(Default)]
struct EntityList {
    none: Flag,
    count: Number,
    gap: Number,
}

/// The stale set names its entities as rows of component 0.
pub(super) fn whole(entity: Entity) -> RowId {
    RowId { component: 0, entity }
}

impl Default for Head {
    fn default() -> Self {
        Self::new(Codec::Second, Stamp::default())
    }
}

impl Head {
    pub fn new(codec: Codec, start: Stamp) -> Self {
        Self {
            clock: None,
            start,
            gap: Flag::default(),
            texts: Texts::new(codec),
            entities: EntityCoder::new(codec),
            by_view: EntityList::default(),
            teleported: EntityList::default(),
            stale: ActiveSet::new(codec),
            stale_flags: Default::default(),
            removed: Names::new(codec),
        }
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

    /// Writes `given`, or reads into `out`. The world had so many `entities` before.
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        (schema, entities): (&Schema, usize),
        given: &Step,
        out: &mut Step,
        spill: Spill<'_>,
    ) -> Result<Opening> {
        let limits = schema.limits();
        let before = self.clock.as_ref().map(|clock| clock.seconds);
        let (stamp, now) = self.stamp(c, given.moment.stamp, schema)?;
        out.moment.stamp = stamp;
        out.moment.gap = c.flag(&mut self.gap, given.moment.gap);
        c.charge(CostCategory::Entities);
        let arrivals =
            self.entities.code(c, &mut self.texts, limits, &given.delta, &mut out.delta, spill)?;
        c.charge(CostCategory::Frames);
        let entities = entities + arrivals;
        let bounds = Bounds::rows(schema, entities);
        self.removed.code(c, &given.delta.removed, &mut out.delta.removed, bounds)?;
        let delta = if C::READS { &out.delta } else { &given.delta };
        if !delta.departures.is_empty() {
            self.stale.evict(|member| delta.departs(member.id.entity));
        }
        self.teleported.code(c, limits, &given.moment.teleported, &mut out.moment.teleported)?;
        self.code_stale(c, entities, &given.moment.stale, &mut out.moment.stale)?;
        Ok(Opening { before: before.unwrap_or(now), now, bounds })
    }

    /// Ends a frame, once its rows have been coded.
    #[inline]
    pub fn close<C: Coder>(&mut self, c: &mut C) -> Result<()> {
        c.charge(CostCategory::Frames);
        self.stale.evict(|member| member.history == 0);
        c.check()
    }

    /// Passes the segment's first frame, and gives its time in seconds.
    pub fn start_clock(&mut self, schema: &Schema) -> f64 {
        let clock = self.clock.insert(Clock::starting(self.start));
        clock.seconds = clock::seconds(self.start, schema.tick_rate());
        clock.seconds
    }

    /// The frame's stamp, and its time in seconds.
    fn stamp<C: Coder>(
        &mut self,
        c: &mut C,
        given: Stamp,
        schema: &Schema,
    ) -> Result<(Stamp, f64)> {
        let Some(clock) = &mut self.clock else {
            return Ok((self.start, self.start_clock(schema)));
        };
        let (before, stamp) = (clock.last, clock.code(c, given, schema.tick_rate())?);
        if stamp.tick == before.tick {
            return Err(Error::damaged("a tick comes twice"));
        }
        Ok((stamp, clock.seconds))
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
            let present = !C::READS && given.next_if_eq(&&member.id.entity).is_some();
            if member.code_presence(c, &mut self.stale_flags, present) && C::READS {
                out.push(member.id.entity);
            }
        }
        Ok(())
    }
}

impl EntityList {
    #[inline(always)]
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
        self.code_entities(c, limits, given, out)
    }

    #[inline(never)]
    fn code_entities<C: Coder>(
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

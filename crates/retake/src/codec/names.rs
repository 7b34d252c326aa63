//! Codes a list of rows in order: for each component that has any, its entities.

use super::number::{Number, entity_with_id};
use super::range::{Coder, Flag};
use super::version::Codec;
use crate::row::rows::RowId;
use crate::world::table::ROW_OVERHEAD;
use crate::{Entity, Error, ErrorKind, Result, Schema};

/// A group with this many entities says how often each gap between them repeats.
const LONG: usize = 16;

/// What a list of names must stay within.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub components: usize,
    pub entities: usize,
    total: usize,
}

impl Bounds {
    /// For the rows of a world with this many entities.
    pub fn rows(schema: &Schema, entities: usize) -> Self {
        let total = schema.limits().world_bytes / (8 * ROW_OVERHEAD);
        Self { components: schema.components().len(), entities, total }
    }

    /// Checks that a list may grow by `more` rows, from so many `listed`.
    fn check_room(self, listed: usize, more: usize) -> Result<()> {
        let reason = "a frame lists more rows than the limit of a world allows (`world_bytes`)";
        if more <= self.total - listed { Ok(()) } else { Err(Error::new(ErrorKind::Limit, reason)) }
    }

    /// For entities, which are named as rows of component 0.
    pub fn entities(entities: usize) -> Self {
        Self { components: 1, entities, total: entities }
    }
}

#[derive(Default)]
pub(super) struct Names {
    codec: Codec,
    none: Flag,
    groups: Number,
    component: [Number; 2],
    /// Whether a group has the entities of the one before, by whether that one did.
    again: [Flag; 2],
    count: Number,
    first: Number,
    gap: Number,
    repeats: Number,
    /// The first entity in each component's last group.
    firsts: Vec<Entity>,
    last_first: Entity,
}

pub(super) fn too_many() -> Error {
    Error::damaged("a frame lists more than the world holds")
}

impl Names {
    pub fn new(codec: Codec) -> Self {
        Self { codec, ..Self::default() }
    }

    /// Forgets its models, and keeps its memory.
    pub fn restart(&mut self) {
        self.firsts.clear();
        *self =
            Self { codec: self.codec, firsts: std::mem::take(&mut self.firsts), ..Self::default() };
    }

    /// Writes `given`, or reads into `out`, which is empty.
    #[inline(always)]
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        given: &[RowId],
        out: &mut Vec<RowId>,
        bounds: Bounds,
    ) -> Result<()> {
        if c.flag(&mut self.none, given.is_empty()) {
            return Ok(());
        }
        self.code_groups(c, given, out, bounds)
    }

    #[inline(never)]
    fn code_groups<C: Coder>(
        &mut self,
        c: &mut C,
        given: &[RowId],
        out: &mut Vec<RowId>,
        bounds: Bounds,
    ) -> Result<()> {
        let mut groups = given.chunk_by(|a, b| a.component == b.component);
        let (mut next_component, mut again) = (0, false);
        // The group before: a writer's, and where a reader has it.
        let (mut earlier, mut earlier_start): (&[RowId], _) = (&[], 0);
        for index in 0..=self.groups.count(c, groups.clone().count().wrapping_sub(1)) {
            let group = groups.next().unwrap_or_default();
            let component = group.first().map_or(0, |id| id.component);
            let skipped = self.component[usize::from(index > 0)]
                .count(c, component.wrapping_sub(next_component));
            if skipped >= (bounds.components - next_component) as u64 {
                return Err(too_many());
            }
            let (component, start) = (next_component + skipped as usize, out.len());
            next_component = component + 1;
            self.firsts.resize(self.firsts.len().max(next_component), Entity::PLACEHOLDER);
            let is_same =
                || group.iter().map(|id| id.entity).eq(earlier.iter().map(|id| id.entity));
            again = index > 0
                && self.codec == Codec::Second
                && c.flag(&mut self.again[usize::from(again)], !C::READS && is_same());
            if !again {
                self.code_entities(c, (component, bounds), group, out)?;
            } else {
                bounds.check_room(start, start - earlier_start)?;
                out.extend_from_within(earlier_start..);
                out[start..].iter_mut().for_each(|id| id.component = component);
            }
            self.firsts[component] = self.last_first;
            earlier = group;
            earlier_start = start;
        }
        c.check()
    }

    fn code_entities<C: Coder>(
        &mut self,
        c: &mut C,
        (component, bounds): (usize, Bounds),
        given: &[RowId],
        out: &mut Vec<RowId>,
    ) -> Result<()> {
        let more = self.count.count(c, given.len().wrapping_sub(1));
        if more >= bounds.entities as u64 {
            return Err(too_many());
        }
        bounds.check_room(out.len(), more as usize + 1)?;
        let given_at = |at: usize| given.get(at).map_or(Entity::PLACEHOLDER, |id| id.entity);
        let base = Some(self.firsts[component]).filter(|first| first.0 != 0);
        let base = base.unwrap_or(self.last_first).0 as i64;
        let mut entity = entity_with_id(self.first.near(c, base, given_at(0).0 as i64) as u64)?;
        self.last_first = entity;
        out.extend(C::READS.then_some(RowId { component, entity }));
        let (count, mut at) = (more as usize + 1, 1);
        while at < count {
            let before = entity;
            let stride = self.gap.after(c, &mut entity, given_at(at))?.0 - before.0;
            let mut repeats = 0;
            if count >= LONG && self.codec == Codec::Second {
                let pairs = given.get(at..).unwrap_or_default().windows(2);
                let alike = pairs.take_while(|pair| pair[1].entity.0 - pair[0].entity.0 == stride);
                repeats = self.repeats.count(c, alike.count());
                if repeats >= (count - at) as u64 {
                    return Err(too_many());
                }
                entity = entity_with_id(entity.0.saturating_add(repeats.saturating_mul(stride)))?;
            }
            if C::READS {
                let entities = (0..repeats + 1).map(|step| Entity(before.0 + (step + 1) * stride));
                out.extend(entities.map(|entity| RowId { component, entity }));
            }
            at += 1 + repeats as usize;
        }
        Ok(())
    }
}

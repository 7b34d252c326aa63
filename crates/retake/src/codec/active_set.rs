//! Says which of many things are in a frame, at a cost that follows how many were lately.
//!
//! Those that were in one of the last 16 frames get a flag each. The others are named.
//! `docs/format.md` calls such a set a roster.

use super::number::{Number, entity_with_id};
use super::range::{Coder, Flag};
use crate::row::rows::RowId;
use crate::world::table::ROW_OVERHEAD;
use crate::{Entity, Error, Result, Schema};

/// So many newcomers are put in their places faster than the members are sorted.
const FEW: usize = 4;

#[derive(Default)]
pub(super) struct ActiveSet<T> {
    /// In order of id.
    pub members: Vec<Member<T>>,
    /// The data of former members, kept for its memory.
    spare: Vec<T>,
    names: Names,
    /// Rises whenever members come or go.
    pub edition: u64,
}

pub(super) struct Member<T> {
    pub id: RowId,
    /// One bit for each of the last frames, the latest lowest. Zero for a newcomer.
    pub history: u16,
    /// Set on admission, for the set's owner to clear.
    pub is_new: bool,
    pub hint: usize,
    pub data: T,
}

/// Flags by a member's last four frames, and whether it was in any before them.
pub(super) type PresenceFlags = [Flag; 32];

impl<T: Default> ActiveSet<T> {
    /// Names those of `present` that are not members, and admits them.
    pub fn admit<C: Coder>(
        &mut self,
        c: &mut C,
        present: impl Iterator<Item = RowId>,
        bounds: Bounds,
    ) -> Result<()> {
        let mut members = self.members.iter().map(|member| member.id).peekable();
        let mut is_new = |id: &RowId| {
            while members.next_if(|member| member < id).is_some() {}
            members.peek() != Some(id)
        };
        let mut newcomers: Vec<RowId> = present.filter(|id| is_new(id)).collect();
        self.names.code(c, &mut newcomers, bounds)?;
        if !newcomers.is_empty() {
            let member = |id| Member {
                id,
                history: 0,
                is_new: true,
                hint: 0,
                data: self.spare.pop().unwrap_or_default(),
            };
            self.edition += 1;
            let few = newcomers.len() <= FEW;
            for member in newcomers.into_iter().map(member) {
                let before = || self.members.partition_point(|other| other.id < member.id);
                self.members.insert(if few { before() } else { self.members.len() }, member);
            }
            if !few {
                self.members.sort_by_key(|member| member.id);
            }
            if !self.members.is_sorted_by(|a, b| a.id < b.id) {
                return Err(Error::damaged("an entity is listed twice"));
            }
        }
        Ok(())
    }

    pub fn place(&self, id: RowId) -> Option<u32> {
        self.members.binary_search_by_key(&id, |member| member.id).ok().map(|place| place as u32)
    }

    #[inline]
    pub fn evict(&mut self, leaves: impl Fn(&Member<T>) -> bool) {
        if let Some(first) = self.members.iter().position(&leaves) {
            self.edition += 1;
            let leavers = self.members.extract_if(first.., |member| leaves(member));
            self.spare.extend(leavers.map(|member| member.data));
        }
    }
}

impl<T> Member<T> {
    /// Codes whether it is in this frame. A newcomer is.
    #[inline(always)]
    pub fn code_presence<C: Coder>(
        &mut self,
        c: &mut C,
        flags: &mut PresenceFlags,
        present: bool,
    ) -> bool {
        let context = usize::from(self.history & 15) + 16 * usize::from(self.history > 15);
        let present = self.history == 0 || c.flag(&mut flags[context], present);
        self.history = self.history << 1 | u16::from(present);
        present
    }
}

/// What a list of names must stay within.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    components: usize,
    entities: usize,
    total: usize,
}

impl Bounds {
    /// For the rows of a world with this many entities.
    pub fn rows(schema: &Schema, entities: usize) -> Self {
        let total = schema.limits().world_bytes / (8 * ROW_OVERHEAD);
        Self { components: schema.components().len(), entities, total }
    }

    /// For entities, which are named as rows of component 0.
    pub fn entities(entities: usize) -> Self {
        Self { components: 1, entities, total: entities }
    }
}

/// Codes a list of rows in order: for each component that has any, its entities.
#[derive(Default)]
pub(super) struct Names {
    none: Flag,
    groups: Number,
    component: [Number; 2],
    count: Number,
    first: Number,
    gap: Number,
    /// The first entity in each component's last group.
    firsts: Vec<Entity>,
    last_first: Entity,
}

impl Names {
    /// A reader's `ids` start empty, and are filled.
    #[inline]
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        ids: &mut Vec<RowId>,
        bounds: Bounds,
    ) -> Result<()> {
        if c.flag(&mut self.none, ids.is_empty()) {
            return Ok(());
        }
        self.code_groups(c, ids, bounds)
    }

    fn code_groups<C: Coder>(
        &mut self,
        c: &mut C,
        ids: &mut Vec<RowId>,
        bounds: Bounds,
    ) -> Result<()> {
        let given = std::mem::take(ids);
        let mut groups = given.chunk_by(|a, b| a.component == b.component);
        let mut next_component = 0;
        for index in 0..=self.groups.count(c, groups.clone().count().wrapping_sub(1)) {
            let group = groups.next().unwrap_or_default();
            let id = |at: usize| group.get(at).copied().unwrap_or_default();
            let skipped = self.component[usize::from(index > 0)]
                .count(c, id(0).component.wrapping_sub(next_component));
            let more = self.count.count(c, group.len().wrapping_sub(1));
            if skipped >= (bounds.components - next_component) as u64
                || more >= bounds.entities.min(bounds.total - ids.len()) as u64
            {
                return Err(Error::damaged("a frame lists more than the world holds"));
            }
            let component = next_component + skipped as usize;
            next_component = component + 1;
            self.firsts.resize(self.firsts.len().max(next_component), Entity::PLACEHOLDER);
            let base = Some(self.firsts[component])
                .filter(|first| first.0 != 0)
                .unwrap_or(self.last_first);
            let mut entity =
                entity_with_id(self.first.near(c, base.0 as i64, id(0).entity.0 as i64) as u64)?;
            self.firsts[component] = entity;
            self.last_first = entity;
            ids.push(RowId { component, entity });
            for at in 1..=more as usize {
                ids.push(RowId {
                    component,
                    entity: self.gap.after(c, &mut entity, id(at).entity)?,
                });
            }
        }
        c.check()
    }
}

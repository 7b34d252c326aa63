//! Says which of many things are in a frame, at a cost that follows how many were lately.
//!
//! Those that were in one of the last 16 frames get a flag each. The others are named.
//! `docs/format.md` calls such a set a roster.

use super::names::{Bounds, Names};
use super::range::{Coder, Flag};
use super::version::Codec;
use crate::row::rows::RowId;
use crate::{Error, Result};

/// So many newcomers are put in their places faster than the members are sorted.
const FEW: usize = 4;
/// A mask of the frames that a flag leaves in a history.
const REMEMBERED: u32 = 0xffff;

pub(super) struct ActiveSet<T> {
    /// In order of id.
    pub members: Vec<Member<T>>,
    /// The data of former members, kept for its memory.
    spare: Vec<T>,
    names: Names,
    newcomers: Vec<RowId>,
    /// Rises whenever members come or go.
    pub edition: u64,
}

pub(super) struct Member<T> {
    pub id: RowId,
    /// One bit for each of the last frames, the latest lowest. Zero for a newcomer.
    pub history: u32,
    /// Set on admission, for the set's owner to clear.
    pub is_new: bool,
    pub hint: usize,
    pub data: T,
}

/// Flags by a member's last four frames, and whether it was in any before them.
pub(super) type PresenceFlags = [Flag; 32];

impl<T: Default> ActiveSet<T> {
    pub fn new(codec: Codec) -> Self {
        let names = Names::new(codec);
        Self { members: Vec::new(), spare: Vec::new(), names, newcomers: Vec::new(), edition: 0 }
    }

    /// Empties it and forgets its models, but keeps its memory.
    pub fn restart(&mut self) {
        self.evict(|_| true);
        self.names.restart();
        self.newcomers.clear();
    }

    /// Names those of `present` that are not members, and admits them.
    #[inline(always)]
    pub fn admit<C: Coder>(
        &mut self,
        c: &mut C,
        present: impl Iterator<Item = RowId>,
        bounds: Bounds,
    ) -> Result<()> {
        if C::READS {
            self.names.code(c, &[], &mut self.newcomers, bounds)?;
        } else {
            let mut members = self.members.iter().map(|member| member.id).peekable();
            self.newcomers.extend(present.filter(|id| {
                while members.next_if(|member| member < id).is_some() {}
                members.peek() != Some(id)
            }));
            self.names.code(c, &self.newcomers, &mut Vec::new(), bounds)?;
        }
        if self.newcomers.is_empty() { Ok(()) } else { self.insert_newcomers() }
    }

    #[inline(never)]
    fn insert_newcomers(&mut self) -> Result<()> {
        let twice = || Error::damaged("an entity is listed twice");
        self.edition += 1;
        let are_few = self.newcomers.len() <= FEW;
        for id in self.newcomers.drain(..) {
            let data = self.spare.pop().unwrap_or_default();
            let member = Member { id, history: 0, is_new: true, hint: 0, data };
            if are_few {
                let place = self.members.binary_search_by_key(&id, |member| member.id);
                self.members.insert(place.err().ok_or_else(twice)?, member);
            } else {
                self.members.push(member);
            }
        }
        if !are_few {
            self.members.sort_by_key(|member| member.id);
            if !self.members.is_sorted_by(|a, b| a.id < b.id) {
                return Err(twice());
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
        let context = (self.history & 15) as usize + 16 * usize::from(self.history > 15);
        let present = self.history == 0 || c.flag(&mut flags[context], present);
        self.history = (self.history << 1 | u32::from(present)) & REMEMBERED;
        present
    }
}

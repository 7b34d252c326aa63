//! Says which rows change in a frame, of those that are coded one by one.

use super::active_set::{ActiveSet, Member, PresenceFlags};
use super::head::whole;
use super::meter::CostCategory;
use super::names::Bounds;
use super::number::Number;
use super::range::{Coder, Flag};
use super::version::Codec;
use crate::Result;
use crate::diff::delta::Delta;
use crate::row::rows::RowId;

/// The rows that changed lately, each with a track of how.
pub(super) struct Presence<T> {
    codec: Codec,
    set: ActiveSet<Changing<T>>,
    /// Each component that has had a member has three sets: for when the entity is not stale
    /// lately, was so lately, or is so now.
    flags: Vec<PresenceFlags>,
    /// By component, where its sets end.
    flags_of: Vec<u32>,
    /// The edition of the stale set that the members know, and the set that each of it picks.
    edition: u64,
    staleness: Vec<u8>,
    waking: Waking,
    /// The places of the members that change in this frame are the first so many of these.
    present: Vec<u32>,
    present_count: usize,
    /// Whether any member has now been still for too long.
    pub has_lapsed: bool,
}

/// Names the idle members that change. Most do not, and a flag for each would take too long.
#[derive(Default)]
struct Waking {
    /// By how many have woken in this frame, up to 2.
    more: [Flag; 3],
    gap: Number,
}

#[derive(Default)]
pub(super) struct Changing<T> {
    pub track: Box<T>,
    /// Its entity's place on the stale set, counted from 1, and its component's first flags.
    stale: u32,
    flags: u32,
}

impl Waking {
    /// Codes how many idle members are passed before the next wakes, if one does.
    #[inline(always)]
    fn code<C: Coder>(&mut self, c: &mut C, woken: usize, gap: Option<usize>) -> u64 {
        c.charge(CostCategory::Frames);
        match c.flag(&mut self.more[woken.min(2)], gap.is_some()) {
            true => self.gap.count(c, gap.unwrap_or(0)),
            false => u64::MAX,
        }
    }
}

/// Whether a member, which is no newcomer, has been in none of the last four frames.
#[inline(always)]
fn is_idle<T>(member: &Member<T>) -> bool {
    member.history & 15 == 0 && member.history != 0
}

/// For a writer: how many idle members there are before the first that is among the `given` rows.
fn gap_to_waking<T>(members: &[Member<T>], given: &[RowId]) -> Option<usize> {
    members
        .iter()
        .filter(|member| is_idle(member))
        .position(|member| given.binary_search(&member.id).is_ok())
}

impl<T: Default> Presence<T> {
    pub fn new(codec: Codec) -> Self {
        Self {
            codec,
            set: ActiveSet::new(codec),
            waking: Waking::default(),
            flags: Vec::new(),
            flags_of: Vec::new(),
            edition: 0,
            staleness: Vec::new(),
            present: Vec::new(),
            present_count: 0,
            has_lapsed: false,
        }
    }

    /// Goes on to another segment, and keeps its memory.
    pub fn restart(&mut self) {
        self.set.restart();
        self.waking = Waking::default();
        self.flags.clear();
        self.flags_of.clear();
    }

    /// Forgets the rows that a frame takes out of the world.
    #[inline]
    pub fn evict_gone(&mut self, delta: &Delta) {
        if !delta.departures.is_empty() || !delta.removed.is_empty() {
            self.set.evict(|member| {
                delta.departs(member.id.entity) || delta.removed.binary_search(&member.id).is_ok()
            });
        }
    }

    pub fn has(&self, id: RowId) -> bool {
        self.set.place(id).is_some_and(|place| self.set.members[place as usize].history != 0)
    }

    pub fn evict_component(&mut self, component: usize) {
        self.set.evict(|member| member.id.component == component);
    }

    /// Codes which rows change in this frame. A writer gives them, in order.
    #[inline(always)]
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        stale: &ActiveSet<()>,
        given: &[RowId],
        bounds: Bounds,
    ) -> Result<()> {
        if std::mem::take(&mut self.has_lapsed) {
            self.set.evict(|member| member.history == 0);
        }
        c.charge(CostCategory::Frames);
        let edition = self.set.edition;
        self.set.admit(c, given.iter().copied(), bounds)?;
        if self.set.edition != edition || self.edition != stale.edition {
            self.find_flags(stale);
        }
        self.staleness.clear();
        self.staleness.push(0);
        self.staleness.extend(stale.members.iter().map(|member| 1 + (member.history & 1) as u8));
        if self.codec == Codec::Second {
            self.code_members::<C, true>(c, given);
        } else {
            self.code_members::<C, false>(c, given);
        }
        Ok(())
    }

    #[inline(always)]
    fn code_members<C: Coder, const NAMES_IDLE: bool>(&mut self, c: &mut C, given: &[RowId]) {
        let members = &mut self.set.members[..];
        if self.present.len() < members.len() {
            self.present.resize(members.len(), 0);
        }
        let (flags, staleness, present) =
            (&mut self.flags[..], &self.staleness[..], &mut self.present[..]);
        let (mut count, mut has_lapsed) = (0, false);
        let find_gap =
            |members: &[Member<_>]| if C::READS { None } else { gap_to_waking(members, given) };
        let (mut woken, mut gap) = (0, 0);
        if NAMES_IDLE {
            gap = self.waking.code(c, woken, find_gap(members));
        }
        for place in 0..members.len() {
            let member = &mut members[place];
            if NAMES_IDLE && is_idle(member) {
                member.history <<= 1;
                if gap > 0 {
                    has_lapsed |= member.history == 0;
                    gap -= 1;
                    continue;
                }
                member.history |= 1;
                present[count] = place as u32;
                count += 1;
                woken += 1;
                gap = self.waking.code(c, woken, find_gap(&members[place + 1..]));
                continue;
            }
            // Which it is cannot be foreseen, so there is no branch on it.
            present[count] = place as u32;
            let changes = !C::READS && given.get(count) == Some(&member.id);
            c.charge(CostCategory::Component(member.id.component));
            let set =
                member.data.flags as usize + usize::from(staleness[member.data.stale as usize]);
            count += usize::from(member.code_presence(c, &mut flags[set], changes));
            has_lapsed |= member.history == 0;
        }
        self.has_lapsed = has_lapsed;
        self.present_count = count;
    }

    /// Tells newcomers where their flags are, and all members where they are on a changed stale set.
    #[inline(never)]
    fn find_flags(&mut self, stale: &ActiveSet<()>) {
        let is_stale_set_new = std::mem::replace(&mut self.edition, stale.edition) != stale.edition;
        for Member { id, history, data, .. } in &mut self.set.members {
            if *history == 0 {
                self.flags_of.resize(self.flags_of.len().max(id.component + 1), 0);
                if self.flags_of[id.component] == 0 {
                    self.flags.extend([PresenceFlags::default(); 3]);
                    self.flags_of[id.component] = self.flags.len() as u32;
                }
                data.flags = self.flags_of[id.component] - 3;
            }
            if *history == 0 || is_stale_set_new {
                data.stale = stale.place(whole(id.entity)).map_or(0, |place| place + 1);
            }
        }
    }

    /// The places of the members that change in this frame, and all the members.
    #[inline]
    pub fn present(&mut self) -> (&[u32], &mut [Member<Changing<T>>]) {
        (&self.present[..self.present_count], &mut self.set.members)
    }
}

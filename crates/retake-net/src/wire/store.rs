//! The states that clients have or are to have, each kept once, with this tick's patch from it.
//!
//! Work for one client and one entity is then a few small numbers: no hashing, no atomic count, and
//! no look at the state itself.

use std::num::{NonZeroU32, NonZeroU64};
use std::sync::{Arc, OnceLock};

use retake::{EntitySnapshot, OwnedRow, Schema};
use smallvec::SmallVec;

use super::bits::{BLOCK_BITS, BitWriter, Block};
use super::guesses::Guesses;
use super::patch::PatchWriter;
use super::patch_plan::PatchPlan;

/// Names a state for as long as something [holds](StateStore::hold) it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StateId(NonZeroU32);

impl StateId {
    #[inline]
    fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

pub(crate) struct StateStore {
    states: Vec<Option<Arc<EntitySnapshot>>>,
    uses: Vec<Uses>,
    numbers: Vec<Numbers>,
    /// How many lineages have begun.
    lineages: u64,
    /// By component, each made when a state first has it.
    plans: Vec<OnceLock<Option<PatchPlan>>>,
    /// Those that nothing holds. They last to the end of the tick, as its patches may name them.
    released: Vec<StateId>,
    vacant: Vec<StateId>,
    guesses: Guesses,
    patches: Vec<MadePatch>,
    bits: BitWriter,
    shares: Vec<Share>,
}

#[derive(Clone, Copy)]
struct Uses {
    holds: u32,
    /// Where the last patch from it was. A state is of one entity, so it seldom needs two in a tick.
    patch: u32,
}

/// A copy of a state's words. An old state has left the cache, and its snapshot is two pointers
/// away, while these lie in the order that a tick reads them.
#[derive(Default)]
struct Numbers {
    /// States that have the same differ only in these words. `None` if a row has no [`PatchPlan`].
    lineage: Option<NonZeroU64>,
    /// The places in the schema of the rows that the words make up.
    components: SmallVec<[u32; 4]>,
    words: SmallVec<[i64; 10]>,
}

struct MadePatch {
    ends: [StateId; 2],
    ticks: u8,
    is_possible: bool,
    first_block: u32,
    length: u32,
    shares: [u32; 2],
}

/// The bits that a changed component takes.
#[derive(Clone, Copy)]
pub(super) struct Share {
    /// Its place in the schema.
    pub component: u32,
    pub bits: u32,
}

/// The bits that turn one state into another.
#[derive(Default)]
pub(super) struct Patch<'a> {
    pub blocks: &'a [Block],
    pub length: usize,
    pub shares: &'a [Share],
}

impl StateStore {
    pub fn new(schema: &Schema) -> Self {
        Self {
            states: Vec::new(),
            uses: Vec::new(),
            numbers: Vec::new(),
            lineages: 0,
            plans: schema.components().map(|_| OnceLock::new()).collect(),
            released: Vec::new(),
            vacant: Vec::new(),
            guesses: Guesses::new(schema),
            patches: Vec::new(),
            bits: BitWriter::default(),
            shares: Vec::new(),
        }
    }

    /// Adds a state, which the caller then holds.
    pub fn insert(&mut self, state: Arc<EntitySnapshot>) -> StateId {
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.states.push(None);
            self.uses.push(Uses { holds: 0, patch: 0 });
            self.numbers.push(Numbers::default());
            StateId(NonZeroU32::MIN.saturating_add(self.states.len() as u32 - 1))
        });
        self.states[id.index()] = Some(state);
        self.numbers[id.index()] = Numbers::default();
        self.hold(id)
    }

    /// Like [`insert`](Self::insert), for the state that follows `old` in its entity's life.
    pub fn insert_after(&mut self, old: StateId, state: Arc<EntitySnapshot>) -> StateId {
        let is_planned = has_same_shape(self.get(old), &state)
            && state.rows.iter().all(|row| {
                let component = row.row().index();
                let plan = || PatchPlan::of(row.root(), self.guesses.of(component));
                self.plans[component].get_or_init(plan).is_some()
            });
        let new = self.insert(state);
        if is_planned {
            if self.numbers[old.index()].lineage.is_none() {
                self.copy_numbers(old, Some(NonZeroU64::MIN.saturating_add(self.lineages)));
                self.lineages += 1;
            }
            self.copy_numbers(new, self.numbers[old.index()].lineage);
        }
        new
    }

    fn copy_numbers(&mut self, id: StateId, lineage: Option<NonZeroU64>) {
        let numbers = &mut self.numbers[id.index()];
        numbers.lineage = lineage;
        for row in &held(&self.states, id).rows {
            numbers.components.push(row.row().index() as u32);
            numbers.words.extend_from_slice(row.root().words());
        }
    }

    #[inline]
    pub fn get(&self, id: StateId) -> &Arc<EntitySnapshot> {
        held(&self.states, id)
    }

    #[inline]
    pub fn hold(&mut self, id: StateId) -> StateId {
        self.uses[id.index()].holds += 1;
        id
    }

    #[inline]
    pub fn release(&mut self, id: Option<StateId>) {
        let Some(id) = id else { return };
        let holds = &mut self.uses[id.index()].holds;
        *holds -= 1;
        if *holds == 0 {
            self.released.push(id);
        }
    }

    /// Forgets the tick's patches, and the states that nothing holds.
    pub fn end_tick(&mut self) {
        // Reversed, so that they are taken again in the order of their entities.
        for id in self.released.drain(..).rev() {
            self.states[id.index()] = None;
            self.vacant.push(id);
        }
        self.patches.clear();
        self.bits.truncate(0);
        self.shares.clear();
    }

    #[cfg(test)]
    pub fn count(&self) -> usize {
        self.states.iter().flatten().count()
    }

    /// The patch from one state to another over some ticks of movement, if only numbers differ.
    #[inline(always)]
    pub(super) fn patch(&mut self, ends: [StateId; 2], ticks: u8) -> Option<Patch<'_>> {
        let mut place = self.uses[ends[0].index()].patch as usize;
        if !self.patches.get(place).is_some_and(|made| made.ends == ends && made.ticks == ticks) {
            place = self.make_patch(ends, ticks);
        }
        let MadePatch { is_possible, first_block, length, shares, .. } = self.patches[place];
        is_possible.then(|| Patch {
            blocks: self.bits.blocks(first_block as usize, length as usize),
            length: length as usize,
            shares: &self.shares[shares[0] as usize..shares[1] as usize],
        })
    }

    #[inline(never)]
    fn make_patch(&mut self, ends: [StateId; 2], ticks: u8) -> usize {
        let (start, first_share) = (self.bits.len(), self.shares.len() as u32);
        let is_possible = self.write_patch(ends, ticks);
        let (first_block, length) = ((start / BLOCK_BITS) as u32, (self.bits.len() - start) as u32);
        self.bits.align();
        let shares = [first_share, self.shares.len() as u32];
        self.uses[ends[0].index()].patch = self.patches.len() as u32;
        self.patches.push(MadePatch { ends, ticks, is_possible, first_block, length, shares });
        self.patches.len() - 1
    }

    /// False if more than numbers differ.
    #[inline]
    fn write_patch(&mut self, [old, new]: [StateId; 2], ticks: u8) -> bool {
        let (before, after) = (&self.numbers[old.index()], &self.numbers[new.index()]);
        if before.lineage.is_none() || before.lineage != after.lineage {
            return self.write_unplanned([old, new], ticks);
        }
        let (mut old, mut new) = (&before.words[..], &after.words[..]);
        for &component in &after.components {
            let Some(Some(plan)) = self.plans[component as usize].get() else { return false };
            let start = self.bits.len();
            plan.write(&mut PatchWriter { bits: &mut self.bits, ticks }, old, new);
            self.shares.extend(Share::of(component, self.bits.len() - start));
            old = &old[plan.row_length()..];
            new = &new[plan.row_length()..];
        }
        true
    }

    #[inline(never)]
    fn write_unplanned(&mut self, ends: [StateId; 2], ticks: u8) -> bool {
        let [old, new] = ends.map(|id| held(&self.states, id));
        has_same_shape(old, new)
            && old.rows.iter().zip(&new.rows).all(|(old, new)| {
                let (component, start) = (old.row().index(), self.bits.len());
                let mut writer = PatchWriter { bits: &mut self.bits, ticks };
                let is_patched = writer.row(old, new, self.guesses.of(component));
                self.shares.extend(Share::of(component as u32, self.bits.len() - start));
                is_patched
            })
    }
}

impl Share {
    /// `None` for a component that took only the bit which says that it is unchanged.
    #[inline]
    fn of(component: u32, bits: usize) -> Option<Self> {
        (bits > 1).then_some(Self { component, bits: bits as u32 })
    }
}

/// Whether two states differ in nothing but the values of their components.
fn has_same_shape(old: &EntitySnapshot, new: &EntitySnapshot) -> bool {
    let component = |row: &OwnedRow| row.row().index();
    old.rows.iter().map(component).eq(new.rows.iter().map(component))
        && old.info == new.info
        && old.gone_keys == new.gone_keys
}

#[inline]
fn held(states: &[Option<Arc<EntitySnapshot>>], id: StateId) -> &Arc<EntitySnapshot> {
    states[id.index()].as_ref().expect("a state is named only while it is held")
}

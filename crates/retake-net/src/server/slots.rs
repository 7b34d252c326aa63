//! Small numbers for the scene's entities, so that what is kept for each can be an array.
//!
//! They depend on hidden entities, so nothing that is sent may follow their order.

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Slot(u32);

#[derive(Default)]
pub(super) struct Slots {
    count: u32,
    vacant: Vec<Slot>,
    /// Those given up in this tick. None is used again before everyone has seen it empty.
    freed: Vec<Slot>,
}

impl Slots {
    pub fn take(&mut self) -> Slot {
        self.vacant.pop().unwrap_or_else(|| {
            self.count += 1;
            Slot(self.count - 1)
        })
    }

    pub fn free(&mut self, slot: Slot) {
        self.freed.push(slot);
    }

    pub fn freed(&self) -> &[Slot] {
        &self.freed
    }

    pub fn begin_tick(&mut self) {
        self.vacant.append(&mut self.freed);
    }
}

const PAGE: usize = 256;

/// A value for some slots. It is in pages, as a client may see few of a large world's entities.
pub(super) struct BySlot<T>(Vec<Option<Box<[Option<T>; PAGE]>>>);

impl<T> Default for BySlot<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> BySlot<T> {
    #[inline]
    pub fn get(&self, Slot(slot): Slot) -> Option<T> {
        self.0.get(slot as usize / PAGE)?.as_ref()?[slot as usize % PAGE]
    }

    /// Returns what was there.
    pub fn set(&mut self, Slot(slot): Slot, value: Option<T>) -> Option<T> {
        let page = slot as usize / PAGE;
        if self.0.len() <= page {
            self.0.resize_with(page + 1, || None);
        }
        let page = self.0[page].get_or_insert_with(|| Box::new([None; PAGE]));
        std::mem::replace(&mut page[slot as usize % PAGE], value)
    }
}

#[derive(Default)]
pub(super) struct SlotSet(Vec<u64>);

impl SlotSet {
    #[inline]
    pub fn contains(&self, Slot(slot): Slot) -> bool {
        self.word(slot as usize / 64) >> (slot % 64) & 1 == 1
    }

    #[inline]
    pub fn toggle(&mut self, Slot(slot): Slot) {
        let word = slot as usize / 64;
        if self.0.len() <= word {
            self.0.resize(word + 1, 0);
        }
        self.0[word] ^= 1 << (slot % 64);
    }

    /// Those that are in only one of two sets.
    pub fn apart_from<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Slot> + 'a {
        (0..self.0.len().max(other.0.len())).flat_map(move |word| {
            let some = |bits: u64| (bits != 0).then_some(bits);
            let first = some(self.word(word) ^ other.word(word));
            let rests = std::iter::successors(first, move |bits| some(bits & (bits - 1)));
            rests.map(move |bits| Slot(64 * word as u32 + bits.trailing_zeros()))
        })
    }

    #[inline]
    fn word(&self, word: usize) -> u64 {
        self.0.get(word).copied().unwrap_or(0)
    }
}

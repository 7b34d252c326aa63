//! The values that a field has had, with those that recur most near the front.

use crate::codec::number::Number;
use crate::codec::range::Coder;
use crate::schema::layout::Word;

/// Its words, which hold fewer vectors than numbers.
const WORDS: usize = 256;

#[derive(Default)]
pub(super) struct Dictionary {
    words: Vec<Word>,
    /// How many values have replaced others, since it was full.
    replaced: usize,
    place: Number,
}

impl Dictionary {
    /// An empty one in its memory.
    pub fn take_emptied(&mut self) -> Self {
        self.words.clear();
        Self { words: std::mem::take(&mut self.words), ..Self::default() }
    }

    /// Where a value is, and roughly what naming it would take, in sixteenths of a bit.
    pub fn find<const N: usize>(&self, value: &[Word; N]) -> Option<(usize, u32)> {
        let place = self.words.as_chunks().0.iter().position(|known| known == value)?;
        Some((place, self.place.cost(place as u64)))
    }

    /// Codes a value by its place, and moves it halfway to the front.
    pub fn code<C: Coder, const N: usize>(&mut self, c: &mut C, place: usize) -> Option<[Word; N]> {
        let place = usize::try_from(self.place.count(c, place)).ok()?;
        let values = self.words.as_chunks_mut().0;
        let value = *values.get(place)?;
        values.swap(place, place / 2);
        Some(value)
    }

    /// Adds a value. When it is full, those in the back half take turns to go.
    #[inline(always)]
    pub fn insert<const N: usize>(&mut self, value: &[Word; N]) {
        let capacity = WORDS / N.next_power_of_two();
        if self.words.len() < capacity * N {
            return self.words.extend_from_slice(value);
        }
        self.words.as_chunks_mut().0[capacity / 2 + self.replaced % (capacity / 2)] = *value;
        self.replaced += 1;
    }
}

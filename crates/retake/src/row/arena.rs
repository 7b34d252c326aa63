//! Holds values of any length in one allocation.

use std::ops::Range;

use crate::schema::layout::Word;

/// Unused words that are never worth a compaction.
const SLACK: usize = 64;

#[derive(Clone, Default)]
pub(crate) struct Arena {
    spans: Vec<Range<usize>>,
    words: Vec<Word>,
    /// The words that some span covers.
    live: usize,
}

/// The memory that a vector has taken, whether or not that is in use.
pub(crate) fn held_bytes<T>(items: &Vec<T>) -> usize {
    items.capacity() * size_of::<T>()
}

impl Arena {
    pub fn held_bytes(&self) -> usize {
        held_bytes(&self.spans) + held_bytes(&self.words)
    }

    pub fn live_words(&self) -> usize {
        self.live
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[Word] {
        &self.words[self.spans[index].clone()]
    }

    pub fn push(&mut self, value: &[Word]) {
        let span = self.append(value);
        self.spans.push(span);
    }

    pub fn replace(&mut self, index: usize, value: &[Word]) {
        let old = self.spans[index].clone();
        self.live -= old.len();
        if value.len() <= old.len() {
            self.spans[index].end = old.start + value.len();
            self.words[old.start..][..value.len()].copy_from_slice(value);
            self.live += value.len();
        } else {
            self.spans[index] = self.append(value);
        }
        self.compact_if_sparse();
    }

    /// Gives each of two values, in two arenas, the words of the other.
    pub fn exchange(&mut self, index: usize, other: &mut Self, other_index: usize) {
        let (ours, theirs) = (self.spans[index].clone(), other.spans[other_index].clone());
        if ours.len() == theirs.len() {
            return self.words[ours].swap_with_slice(&mut other.words[theirs]);
        }
        other.live -= theirs.len();
        other.spans[other_index] = other.append(&self.words[ours]);
        self.replace(index, &other.words[theirs]);
    }

    pub fn swap(&mut self, a: usize, b: usize) {
        self.spans.swap(a, b);
    }

    pub fn swap_remove(&mut self, index: usize) {
        self.live -= self.spans.swap_remove(index).len();
        self.compact_if_sparse();
    }

    pub fn clear(&mut self) {
        self.spans.clear();
        self.words.clear();
        self.live = 0;
    }

    fn append(&mut self, value: &[Word]) -> Range<usize> {
        self.words.extend_from_slice(value);
        self.live += value.len();
        self.words.len() - value.len()..self.words.len()
    }

    /// Limits count the words in use, so values that shrank or went must give their memory back.
    fn compact_if_sparse(&mut self) {
        if self.words.len() > 2 * self.live + SLACK {
            let mut words = Vec::with_capacity(self.live);
            for span in &mut self.spans {
                let start = words.len();
                words.extend_from_slice(&self.words[span.clone()]);
                *span = start..words.len();
            }
            self.words = words;
        }
    }
}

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

impl Arena {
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

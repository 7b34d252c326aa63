//! The leaves of a row that are coded anew, and so may change in length.

use std::ops::Range;

use crate::schema::layout::Word;

#[derive(Default)]
pub(super) struct Replaced {
    /// Each leaf, with its place in `words`.
    leaves: Vec<(usize, Range<usize>)>,
    pub words: Vec<Word>,
}

impl Replaced {
    pub fn is_empty(&self) -> bool {
        self.leaves.is_empty()
    }

    pub fn clear(&mut self) {
        self.leaves.clear();
        self.words.clear();
    }

    /// Says whose the words are that were added since the last leaf.
    pub fn end_leaf(&mut self, leaf: usize) {
        let start = self.leaves.last().map_or(0, |(_, words)| words.end);
        self.leaves.push((leaf, start..self.words.len()));
    }

    /// Puts them into a row, whose leaves start at `bounds`.
    pub fn put_into(&mut self, row: &mut Vec<Word>, bounds: &[usize]) {
        self.leaves.sort_unstable_by_key(|(leaf, _)| *leaf);
        // The new row is put together after the old, and then takes its place.
        let (end, mut copied) = (row.len(), 0);
        for (leaf, words) in &self.leaves {
            row.extend_from_within(copied..bounds[*leaf]);
            row.extend_from_slice(&self.words[words.clone()]);
            copied = bounds[leaf + 1];
        }
        row.extend_from_within(copied..end);
        row.drain(..end);
    }
}

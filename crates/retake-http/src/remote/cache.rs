//! The fetched bytes of one replay.

use std::collections::HashMap;
use std::ops::Range;

pub(super) const CHUNK: u64 = 64 << 10;

/// Each chunk holds some of its first bytes, so a live replay grows in place.
pub(super) struct Cache {
    chunks: HashMap<u64, Chunk>,
    budget: usize,
    clock: u64,
}

#[derive(Default)]
struct Chunk {
    bytes: Vec<u8>,
    used: u64,
}

impl Cache {
    pub fn new(budget: usize) -> Self {
        Self { chunks: HashMap::new(), budget, clock: 0 }
    }

    /// Makes sure that this much can be held at once, or else a long read would never be whole.
    pub fn reserve(&mut self, bytes: usize) {
        self.budget = self.budget.max(bytes);
    }

    /// Where a fetch must start to fill the first hole in `range`, if it has one.
    pub fn first_hole(&mut self, range: Range<u64>) -> Option<u64> {
        self.clock += 1;
        (range.start / CHUNK..range.end.div_ceil(CHUNK)).find_map(|number| {
            let held = self.chunks.get_mut(&number).map_or(0, |chunk| {
                chunk.used = self.clock;
                chunk.bytes.len() as u64
            });
            let end = number * CHUNK + held;
            (held < CHUNK && end < range.end && !range.is_empty()).then_some(end)
        })
    }

    /// Fills `buffer` from a range that has no hole.
    pub fn copy(&self, mut offset: u64, mut buffer: &mut [u8]) {
        while !buffer.is_empty() {
            let held = &self.chunks[&(offset / CHUNK)].bytes[(offset % CHUNK) as usize..];
            let (filled, rest) = buffer.split_at_mut(held.len().min(buffer.len()));
            filled.copy_from_slice(&held[..filled.len()]);
            offset += filled.len() as u64;
            buffer = rest;
        }
    }

    /// Bytes that would leave a hole in their chunk are dropped.
    pub fn insert(&mut self, mut offset: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let within = (offset % CHUNK) as usize;
            let (piece, rest) = bytes.split_at(bytes.len().min(CHUNK as usize - within));
            let chunk = self.chunks.entry(offset / CHUNK).or_default();
            let known = chunk.bytes.len().checked_sub(within);
            chunk.bytes.extend(known.and_then(|known| piece.get(known..)).unwrap_or_default());
            self.clock += 1;
            chunk.used = self.clock;
            offset += piece.len() as u64;
            bytes = rest;
        }
        let excess = self.chunks.len().saturating_sub(self.budget / CHUNK as usize);
        if excess > 0 {
            let mut ages: Vec<_> = self.chunks.iter().map(|(key, it)| (it.used, *key)).collect();
            ages.sort_unstable();
            ages[..excess].iter().for_each(|(_, key)| _ = self.chunks.remove(key));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_has_no_hole_reads_back_and_the_budget_holds() {
        let mut random = fastrand::Rng::with_seed(1);
        let file: Vec<u8> = (0..20 * CHUNK).map(|_| random.u8(..)).collect();
        let mut cache = Cache::new(6 * CHUNK as usize);
        let mut hits = 0;
        for _ in 0..500 {
            let start = random.u64(..18 * CHUNK);
            let range = start..start + random.u64(1..2 * CHUNK);
            match cache.first_hole(range.clone()) {
                Some(hole) => cache.insert(hole, &file[hole as usize..range.end as usize]),
                None => hits += 1,
            }
            assert_eq!(cache.first_hole(range.clone()), None);
            let mut read = vec![0; (range.end - start) as usize];
            cache.copy(start, &mut read);
            assert!(read == file[start as usize..range.end as usize] && cache.chunks.len() <= 6);
            let stray = random.usize(..file.len() - 100);
            cache.insert(stray as u64, &file[stray..stray + 100]);
        }
        assert!(hits > 20);
    }
}

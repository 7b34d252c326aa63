//! The list of a replay's segments, held about as tightly as in the file, since it grows with time.

use std::ops::Range;

use super::bytes::{Bytes, put_varint};
use crate::Result;
use crate::time::Stamp;

/// Finding a segment unpacks up to this many.
const PAGE: usize = 32;

#[derive(Clone, Default)]
pub(crate) struct Segment {
    pub bytes: Range<u64>,
    pub first: Stamp,
}

#[derive(Clone, Default)]
pub(crate) struct Segments {
    pages: Vec<Box<[u8]>>,
    /// Those after the pages. It has the last one, which may still grow.
    latest: Vec<Segment>,
}

impl Segment {
    /// Appends each segment as its differences from the one before.
    pub fn put_all(segments: impl Iterator<Item = Self>, out: &mut Vec<u8>) {
        let mut before = Self::default();
        for segment in segments {
            let Self { bytes, first } = &segment;
            let place = [bytes.start - before.bytes.end, bytes.end - bytes.start];
            let stamp = [first.tick - before.first.tick, first.time - before.first.time];
            place.into_iter().chain(stamp).for_each(|value| put_varint(value, out));
            before = segment;
        }
    }

    /// Reads the segment after this one.
    pub fn read_next(&self, bytes: &mut Bytes) -> Result<Self> {
        let start = self.bytes.end.saturating_add(bytes.varint()?);
        let end = start.saturating_add(bytes.varint()?);
        Ok(Self { bytes: start..end, first: self.first.plus(bytes.varint()?, bytes.varint()?)? })
    }
}

impl Segments {
    pub fn len(&self) -> usize {
        self.pages.len() * PAGE + self.latest.len()
    }

    pub fn is_empty(&self) -> bool {
        self.latest.is_empty()
    }

    pub fn push(&mut self, segment: Segment) {
        if self.latest.len() == PAGE {
            let mut page = Vec::new();
            Segment::put_all(self.latest.drain(..), &mut page);
            self.pages.push(page.into());
        }
        self.latest.push(segment);
    }

    pub fn last_mut(&mut self) -> Option<&mut Segment> {
        self.latest.last_mut()
    }

    pub fn get(&self, number: usize) -> Option<Segment> {
        match self.pages.get(number / PAGE) {
            Some(page) => unpack(page).nth(number % PAGE),
            None => self.latest.get(number - self.pages.len() * PAGE).cloned(),
        }
    }

    /// The first stamp of a segment, if there is one with this number.
    pub fn start(&self, number: usize) -> Option<Stamp> {
        self.get(number).map(|segment| segment.first)
    }

    pub fn iter(&self) -> impl Iterator<Item = Segment> {
        self.pages.iter().flat_map(|page| unpack(page)).chain(self.latest.iter().cloned())
    }

    /// How many have begun by some point. `has_begun` takes a segment's first stamp.
    pub fn count_begun(&self, has_begun: impl Fn(Stamp) -> bool) -> usize {
        let begun = |segment: &Segment| has_begun(segment.first);
        let pages =
            self.pages.partition_point(|page| unpack(page).next().is_some_and(|it| begun(&it)));
        let paged = pages
            .checked_sub(1)
            .map_or(0, |last| last * PAGE + unpack(&self.pages[last]).take_while(begun).count());
        paged + self.latest.partition_point(begun)
    }
}

fn unpack(page: &[u8]) -> impl Iterator<Item = Segment> {
    let mut bytes = Bytes(page);
    let next = move |before: &Segment| {
        if bytes.0.is_empty() { None } else { before.read_next(&mut bytes).ok() }
    };
    std::iter::successors(Some(Segment::default()), next).skip(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_answers_as_a_plain_list_would() {
        let mut segments = Segments::default();
        for count in 1..=3 * PAGE as u64 + 1 {
            let first = Stamp { tick: 10 * count, time: count / 2 };
            segments.push(Segment { bytes: 300 * count..300 * count, first });
            segments.last_mut().unwrap().bytes.end += count;
            assert!(segments.iter().map(|it| it.bytes.end).eq((1..=count).map(|it| 301 * it)));
            for number in 0..=count {
                let tick = segments.start(number as usize).map(|it| it.tick);
                assert_eq!(tick, (number < count).then_some(10 * (number + 1)));
                assert_eq!(segments.count_begun(|it| it.tick <= 10 * number), number as usize);
            }
        }
    }
}

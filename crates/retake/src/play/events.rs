//! Lists events without decoding state.

use std::ops::{Range, RangeInclusive};

use super::blocks::Blocks;
use crate::{Event, Replay, Result};

impl Replay {
    /// Every event, in order. No state is decoded.
    ///
    /// Damage is an error in the list, which goes on with the next segment.
    pub fn events(&self) -> impl Iterator<Item = Result<Event>> + use<> {
        self.events_in(0..self.segments())
    }

    /// The events of some ticks, in order. Only the segments that hold those ticks are read.
    ///
    /// Damage anywhere in those segments is an error in the list.
    pub fn events_during(
        &self,
        ticks: RangeInclusive<u64>,
    ) -> impl Iterator<Item = Result<Event>> + use<> {
        let begun = |tick| self.index().segments.count_begun(|first| first.tick <= tick);
        self.events_in(begun(*ticks.start()).saturating_sub(1)..begun(*ticks.end()))
            .filter(move |event| event.as_ref().map_or(true, |it| ticks.contains(&it.tick())))
    }

    pub(super) fn events_in(
        &self,
        segments: Range<usize>,
    ) -> impl Iterator<Item = Result<Event>> + use<> {
        let replay = self.clone();
        segments.flat_map(move |segment| {
            let blocks = Some(Blocks::new(&replay, segment));
            SegmentEvents {
                replay: replay.clone(),
                blocks,
                reached: None,
                entered: false,
                ready: Vec::new(),
            }
        })
    }
}

struct SegmentEvents {
    replay: Replay,
    blocks: Option<Blocks>,
    /// The end of the last block that was read whole.
    reached: Option<u64>,
    entered: bool,
    /// In reverse.
    ready: Vec<Event>,
}

impl Iterator for SegmentEvents {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            let mut blocks = self.blocks.take()?;
            let mut events = Vec::new();
            let more = blocks.read_events(self.replay.schema(), &mut events).and_then(|found| {
                if found {
                    return Ok(true);
                }
                self.reached =
                    std::mem::replace(&mut self.entered, true).then_some(blocks.last.tick);
                blocks.meta.clear();
                blocks.past.clear();
                blocks.advance(&self.replay)
            });
            match more {
                Ok(more) => self.blocks = more.then_some(blocks),
                Err(error) => return Some(Err(blocks.blame(&self.replay, error, self.reached))),
            }
            self.ready.extend(events.into_iter().rev());
        }
        self.ready.pop().map(Ok)
    }
}

//! The frames behind the one shown: those that are kept, and those that are being decoded.

use super::pace::Pace;
use super::rewind::Rewind;
use super::source::FrameSource;
use super::undo::{Spares, UndoStack};
use crate::Replay;
use crate::time::Stamp;

/// A segment of fewer bytes is decoded again in too short a time to be seen.
const LARGE_SEGMENT_BYTES: u64 = 128 << 10;

#[derive(Default)]
pub(super) struct Behind {
    /// Leads back from the frame shown.
    pub ready: UndoStack,
    /// Finds what comes before the furthest of those.
    pub rewind: Option<Rewind>,
    /// Leads back from where a seek has got to, which is `seek_end`.
    pub seek_steps: UndoStack,
    pub seek_end: Option<Stamp>,
    pub spares: Spares,
    pub pace: Pace,
    /// The last rewind's source, kept for its memory.
    pub idle_source: Option<Box<dyn FrameSource>>,
    /// A frame before which reading in advance found nothing, or failed.
    pub dead_end: Option<Stamp>,
    /// Whether play last went back, or is about to.
    pub is_reversing: bool,
    /// The most frames that blending has looked back.
    pub looked_back: usize,
}

impl Behind {
    pub fn cancel_rewind(&mut self) {
        if let Some(Rewind { source, mut found, .. }) = self.rewind.take() {
            found.clear(&mut self.spares);
            self.idle_source = Some(source);
        }
    }

    pub fn forget_seek_steps(&mut self) {
        self.seek_steps.clear(&mut self.spares);
        self.seek_end = None;
    }

    /// Forgets the sources that decode with an earlier schema.
    pub fn forget_sources(&mut self) {
        self.cancel_rewind();
        self.idle_source = None;
    }
}

/// How many ticks before `tick` are worth keeping, in case play turns round there.
///
/// They last while the start of their own segment and all of the one before are decoded again. A
/// small segment needs none.
pub(super) fn ticks_worth_keeping(replay: &Replay, tick: u64) -> u64 {
    let index = replay.index();
    let begun = index.segments.count_begun(|first| first.tick <= tick);
    let ticks_if_large = |number| {
        let segment = index.segments.get(number)?;
        let is_large = segment.bytes.end - segment.bytes.start >= LARGE_SEGMENT_BYTES;
        let end = || index.segments.start(number + 1).unwrap_or(index.last);
        is_large.then(|| end().tick - segment.first.tick)
    };
    let longest = (begun.saturating_sub(2)..begun).filter_map(ticks_if_large).max().unwrap_or(0);
    longest + longest / 2
}

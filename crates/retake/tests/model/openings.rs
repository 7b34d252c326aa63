//! Finds the prefaces and waypoints of a file, as `docs/format.md` describes them.

use std::ops::Range;

use crate::records::{BLOCK, SEGMENT, records, varint};

/// What a block has before its frames.
pub struct Opening {
    pub segment: usize,
    /// The number of its first frame, and where its record lies.
    pub frame: u64,
    pub bytes: Range<usize>,
    pub bodies: usize,
    /// Where the streams of each lie.
    pub bridge: Option<Range<usize>>,
    pub checkpoint: Option<Range<usize>>,
    pub waypoint: Option<Range<usize>>,
}

pub fn openings(file: &[u8]) -> Vec<Opening> {
    let (mut openings, mut segments, mut frame) = (Vec::<Opening>::new(), 0, 0);
    let (mut has_preface, mut is_bridged) = (false, false);
    for record in records(file) {
        if record.kind == SEGMENT {
            (has_preface, is_bridged) = (file[record.payload.start + 8] == 4, false);
            segments += 1;
        }
        if record.kind != BLOCK {
            continue;
        }
        let mut block = Place { file, at: record.payload.start };
        let [frames, _, _, eventful] = [(); 4].map(|()| block.number());
        block.streams(if eventful > 0 { 3 } else { 1 });
        let (mut bodies, [mut bridge, mut checkpoint, mut waypoint]) = (0, [None, None, None]);
        if std::mem::take(&mut has_preface) {
            let head = block.number();
            (bodies, is_bridged) = (head / 2, head % 2 == 1);
            (0..bodies).for_each(|_| _ = block.number());
            if is_bridged {
                block.at += 4;
                [bridge, checkpoint] = [(); 2].map(|()| Some(block.streams(2)));
            }
        } else if is_bridged && block.number() > 0 {
            block.number();
            waypoint = Some(block.streams(2));
        }
        let (segment, bytes) = (segments - 1, record.bytes);
        openings.push(Opening { segment, frame, bytes, bodies, bridge, checkpoint, waypoint });
        frame += frames as u64;
    }
    openings
}

struct Place<'a> {
    file: &'a [u8],
    at: usize,
}

impl Place<'_> {
    fn number(&mut self) -> usize {
        let (number, length) = varint(&self.file[self.at..]);
        self.at += length;
        number
    }

    fn streams(&mut self, count: usize) -> Range<usize> {
        let start = self.at;
        for _ in 0..count {
            let length = self.number();
            self.at += length;
        }
        start..self.at
    }
}

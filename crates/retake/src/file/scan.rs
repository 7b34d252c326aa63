//! Rebuilds the index of a file that has none, and keeps it up with a file that grows.

use super::bytes::Bytes;
use super::cut::disguised_damage;
use super::index::{Attached, Index};
use super::piece::{Piece, parse_audience};
use super::record::{
    Block, MARKER, Record, kind, parse_additions, parse_meta, parse_segment, parse_skipped,
};
use super::segments::Segment;
use super::source::Window;
use crate::time::Stamp;
use crate::world::reach::Reach;
use crate::{Error, ErrorKind, LostTicks, Result, Schema};

const SEARCHED_AT_ONCE: u64 = 1 << 16;

/// Takes a file's records in order, and notes what they say in an index.
#[derive(Clone)]
pub(crate) struct Scan {
    header: Schema,
    /// Where the next record is.
    pub offset: u64,
    pub chain: u32,
    /// A segment counts once it has a block.
    opening: Option<Segment>,
    in_segment: bool,
    /// An attachment that has pieces yet to come.
    pub attaching: Option<Attached>,
    /// Who may see an attachment that starts at this offset.
    audience: Option<(u64, Reach)>,
    pub ended: bool,
}

impl Scan {
    pub fn new(header: &Schema, offset: u64) -> Self {
        Self {
            header: header.clone(),
            offset,
            chain: 0,
            opening: None,
            in_segment: false,
            attaching: None,
            audience: None,
            ended: false,
        }
    }

    /// Goes on up to `end`, past any damage. Returns the damage that no segment holds.
    pub fn run(&mut self, window: &mut Window, end: u64, index: &mut Index) -> Result<Vec<Error>> {
        let mut damage = Vec::new();
        while self.offset < end && !self.ended {
            let fault = match window.record(self.offset, end, self.chain) {
                Ok(Some(record)) => match self.take(&record, index) {
                    Ok(()) => continue,
                    Err(error) => Some(error),
                },
                Ok(None) => None,
                Err(error) => Some(error),
            };
            if let Some(error) = fault.as_ref().filter(|error| {
                !matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Schema | ErrorKind::Invalid)
            }) {
                return Err(error.clone());
            }
            let next = find_segment(window, self.offset + 1, end, index)?;
            let place = format!("byte {}", self.offset);
            let lost = |last| LostTicks {
                first: if index.segments.is_empty() { 0 } else { index.last.tick + 1 },
                last,
            };
            let Some((offset, first)) = next else {
                // A cut at the end is how an unfinished file looks, and the rest may yet come.
                let fault = match fault {
                    None => disguised_damage(window, self.offset, end, self.chain)?,
                    fault => fault,
                };
                let in_index =
                    matches!(window.get(self.offset, 1, end)?, [kind::INDEX | kind::END]);
                let lost = (!in_index).then(|| lost(None));
                damage.extend(
                    fault.map(|error| error.with_kind(ErrorKind::Damaged).at(place).losing(lost)),
                );
                return Ok(damage);
            };
            let lost = lost(Some(first.tick.saturating_sub(1)));
            match index.segments.last_mut() {
                // Whoever plays that segment comes upon the damage and reports it.
                Some(segment) => segment.bytes.end = offset,
                None => damage.push(
                    Error::damaged("the first segment is unreadable").at(place).losing(Some(lost)),
                ),
            }
            self.offset = offset;
            self.in_segment = false;
            self.attaching = None;
        }
        if self.offset < end {
            damage.push(Error::damaged(format_args!("{} bytes follow the end", end - self.offset)));
        }
        Ok(damage)
    }

    /// Notes the record at `self.offset`, and moves past it.
    pub fn take(&mut self, record: &Record, index: &mut Index) -> Result<()> {
        let end = self.offset + record.length;
        match record.kind {
            kind::SEGMENT => {
                let (_, first) = parse_segment(record.payload)?;
                if !follows(first, index) {
                    return Err(Error::damaged("a segment goes back in time"));
                }
                self.opening = Some(Segment { bytes: self.offset..end, first });
                self.chain = record.checksum;
                self.in_segment = true;
            }
            kind::BLOCK if self.in_segment => {
                let before = self.opening.as_ref().map_or(index.last, |segment| segment.first);
                let block = Block::parse(record.payload, before)?;
                if let Some(opening) = self.opening.take() {
                    index.segments.push(opening);
                }
                if let Some(segment) = index.segments.last_mut() {
                    segment.bytes.end = end;
                }
                index.frames += block.frames;
                index.last = block.last;
                self.chain = record.checksum;
            }
            kind::SCHEMA => {
                let schema = parse_additions(&mut Bytes(record.payload), &self.header)?;
                if !schema.extends(&index.schema) {
                    return Err(Error::damaged("the schema changes other than by growing"));
                }
                index.schema = schema;
            }
            kind::META => index.meta.merge(&parse_meta(record.payload, self.header.limits())?.1),
            kind::ATTACHMENT => {
                let Piece { name, size, start, bytes } = Piece::parse(record.payload)?;
                if start == 0 {
                    let reach = match self.audience {
                        Some((offset, reach)) if offset == self.offset => reach,
                        _ => Reach::NOBODY,
                    };
                    let (name, offset) = (name.to_owned(), self.offset);
                    self.attaching = Some(Attached { name, offset, size, reach });
                }
                index
                    .attachments
                    .extend(self.attaching.take_if(|_| start + bytes.len() as u64 == size));
                self.in_segment = false;
            }
            kind::AUDIENCE => self.audience = Some((end, parse_audience(record.payload)?)),
            kind::SKIPPED => index.skipped = Some(parse_skipped(&mut Bytes(record.payload))?),
            kind::END => self.ended = true,
            _ => record.skip()?,
        }
        self.offset = end;
        Ok(())
    }
}

fn follows(first: Stamp, index: &Index) -> bool {
    index.segments.is_empty() || (first.tick > index.last.tick && first.time >= index.last.time)
}

/// The next sound segment that starts at or after `from`.
fn find_segment(
    window: &mut Window,
    mut from: u64,
    end: u64,
    index: &Index,
) -> Result<Option<(u64, Stamp)>> {
    // A segment's record is short, so its marker follows its kind and one byte of length.
    const BEFORE: u64 = 2;
    const LONGEST: u64 = BEFORE + 127 + 4;
    while from + BEFORE + MARKER.len() as u64 <= end {
        let bytes = window.get(from + BEFORE, SEARCHED_AT_ONCE, end)?;
        let searched = (bytes.len() - MARKER.len() + 1) as u64;
        let found: Vec<u64> =
            memchr::memmem::find_iter(bytes, &MARKER).map(|at| from + at as u64).collect();
        for offset in found {
            match window.record(offset, end.min(offset + LONGEST), 0) {
                Ok(Some(record)) if record.kind == kind::SEGMENT => {
                    match parse_segment(record.payload) {
                        Ok((_, first)) if follows(first, index) => {
                            return Ok(Some((offset, first)));
                        }
                        _ => {}
                    }
                }
                Err(error) if error.kind() == ErrorKind::Io => return Err(error),
                _ => {}
            }
        }
        from += searched;
    }
    Ok(None)
}

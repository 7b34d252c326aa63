//! Finds a recording in a file whose index and last records belong to an earlier one.
//!
//! That is what is left when a recorder's file is truncated and reused while the recorder is open:
//! it writes the rest of its own recording at its old offset.

use super::index::Index;
use super::replay::read_header;
use super::scan::Scan;
use crate::{Error, ErrorKind, Replay, Result};

impl Replay {
    /// The recording that the file starts with, and a notice, if its index is another's.
    pub(crate) fn without_stale_index(&self) -> Result<Option<(Self, Error)>> {
        let (scan, found) = self.scan_while_sound().map_err(|e| self.blame(e))?;
        if describes(self.index(), &found, scan.ended) {
            return Ok(None);
        }
        let end = scan.offset;
        let notice = format_args!("the bytes from {end} on are another recording's");
        Ok(Some((self.rescanned_to(end)?, self.blame(Error::damaged(notice)))))
    }

    fn scan_while_sound(&self) -> Result<(Scan, Index)> {
        let mut window = self.window(1 << 16);
        let (header, _, body) = read_header(&mut window, self.bytes(), *self.schema().limits())?;
        let (mut scan, mut found) = (Scan::new(&header, body), Index::new(&header));
        while !scan.ended {
            let taken = match window.record(scan.offset, self.bytes(), scan.chain) {
                Ok(Some(record)) => scan.take(&record, &mut found),
                Ok(None) => break,
                Err(error) => Err(error),
            };
            match taken {
                Ok(()) => {}
                Err(error) if error.kind() == ErrorKind::Io => return Err(error),
                Err(_) => break,
            }
        }
        Ok((scan, found))
    }
}

/// Whether an index lists all that was `found` at the start of its file, and no more if that ended.
fn describes(index: &Index, found: &Index, ended: bool) -> bool {
    let mut listed = index.segments.iter();
    let all_are_listed = found.segments.iter().all(|found| {
        listed.next().is_some_and(|listed| {
            listed.first == found.first
                && listed.bytes.start == found.bytes.start
                && listed.bytes.end >= found.bytes.end
        })
    });
    all_are_listed && (!ended || (index.frames, index.last) == (found.frames, found.last))
}

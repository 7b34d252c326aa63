//! Cuts a replay between its records.

use std::io::Read;

use crate::file::record::{MAGIC, MAX_HEAD, kind, record_length};
use crate::{Error, Result};

/// Reads the next part of a replay, from a reader that is at its start or at the end of a part.
///
/// The part stops at `blocks` blocks, and before a record that would take it past `bytes`, but it
/// has one record however long that is. It is empty if no whole record is left. The reader may be
/// left past its end.
///
/// It checks nothing else, so bytes that are no replay may look like a record that is not whole yet.
pub fn read_part(mut reader: impl Read, bytes: usize, blocks: usize) -> Result<Vec<u8>> {
    let mut part = Vec::new();
    let mut fill = |part: &mut Vec<u8>, length: u64| {
        reader.by_ref().take(length.saturating_sub(part.len() as u64)).read_to_end(part)
    };
    fill(&mut part, MAX_HEAD as u64)?;
    let mut next = if part.starts_with(&MAGIC) { MAGIC.len() + 1 } else { 0 };
    let mut whole = 0;
    let mut taken = 0;
    while taken < blocks.max(1) {
        fill(&mut part, (next + MAX_HEAD) as u64)?;
        let head = part.get(next..).unwrap_or_default();
        let end = match record_length(head) {
            Some(length) => next as u64 + length,
            None if head.len() >= MAX_HEAD => return Err(Error::damaged("a record has no length")),
            None => break,
        };
        if whole > 0 && end > bytes as u64 {
            break;
        }
        fill(&mut part, end)?;
        if (part.len() as u64) < end {
            break;
        }
        taken += usize::from(part[next] == kind::BLOCK);
        whole = end as usize;
        next = whole;
    }
    part.truncate(whole);
    Ok(part)
}

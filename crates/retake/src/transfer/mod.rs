//! For programs that carry a replay over a network while it grows. `retake-http` is one.
//!
//! A replay travels in *parts*: runs of whole records, which joined in order are the file. A
//! recorder's sink gets one part for each write, and [`read_part`] cuts a file into parts. The
//! receiver checks them with an [`Intake`], whose *outline* lets a reader join late: see
//! [`ReplayBuilder::from_outline`](crate::ReplayBuilder::from_outline).

mod hidden;
mod intake;
mod tail;

use std::io::Read;

pub use intake::Intake;

pub use crate::file::create::{create_file, sync as sync_file};
use crate::file::record::{MAGIC, MAX_HEAD, kind, record_length};
pub use crate::record::log_loss;
use crate::{Error, Result};

/// Reads the next part of a replay, from a reader that is at its start or at the end of a part.
///
/// The part stops at `blocks` blocks, and before a record that would take it past `bytes`, but it
/// has one record however long that is. It is empty if no whole record is left. The reader may be
/// left past its end.
pub fn read_part(mut reader: impl Read, bytes: usize, blocks: usize) -> Result<Vec<u8>> {
    let mut part = Vec::new();
    let mut fill = |part: &mut Vec<u8>, length: u64| {
        reader.by_ref().take(length.saturating_sub(part.len() as u64)).read_to_end(part)
    };
    fill(&mut part, MAX_HEAD as u64)?;
    let mut next = if part.starts_with(&MAGIC) { MAGIC.len() + 1 } else { 0 };
    let (mut whole, mut taken) = (0, 0);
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
        (whole, next) = (end as usize, end as usize);
    }
    part.truncate(whole);
    Ok(part)
}

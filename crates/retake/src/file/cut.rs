//! Tells a file that ends within a record from one where a record's head is damaged.

use crc32fast::Hasher;

use super::record::{MAX_HEAD, kind};
use super::source::Window;
use crate::{Error, Result};

/// The most bytes of length that are tried, which covers 32 GiB.
const WIDEST: usize = 5;
const READ_AT_ONCE: u64 = 1 << 16;

/// The damage that makes the record at `offset` seem to run past `end`, if it is not just cut.
pub(super) fn disguised_damage(
    window: &mut Window,
    offset: u64,
    end: u64,
    chain: u32,
) -> Result<Option<Error>> {
    let head = window.get(offset, MAX_HEAD as u64, end)?.to_vec();
    let Some((&kind, length)) = head.split_first() else { return Ok(None) };
    if !kind::is_known(kind) {
        return Ok(Some(Error::damaged("a record's head is unreadable")));
    }
    let chain = if kind == kind::BLOCK { chain } else { 0 };
    for width in 1..=length.len().min(WIDEST) {
        let start = offset + 1 + width as u64;
        let (mut payload, mut read) = (Hasher::new(), 0);
        for (length, varint) in one_byte_off(&length[..width]) {
            if start + length + 4 > end {
                break;
            }
            while read < length {
                let bytes = window.get(start + read, (length - read).min(READ_AT_ONCE), end)?;
                payload.update(bytes);
                read += bytes.len() as u64;
            }
            let mut sum = Hasher::new_with_initial(chain);
            sum.update(&[kind]);
            sum.update(&varint[..width]);
            sum.combine(&payload);
            if window.get(start + length, 4, end)? == sum.finalize().to_le_bytes() {
                return Ok(Some(Error::damaged("a record's length is wrong")));
            }
        }
    }
    Ok(None)
}

/// Every varint of this width that differs from `found` in one byte, with its value, in order.
fn one_byte_off(found: &[u8]) -> Vec<(u64, [u8; WIDEST])> {
    let mut varints = Vec::new();
    for (place, byte) in (0..found.len()).flat_map(|place| (0..=255).map(move |byte| (place, byte)))
    {
        let mut varint = [0; WIDEST];
        varint[..found.len()].copy_from_slice(found);
        varint[place] = byte;
        if varint.iter().position(|&byte| byte < 0x80) == Some(found.len() - 1) {
            let value =
                varint.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f));
            varints.push((value, varint));
        }
    }
    varints.sort_unstable();
    varints
}

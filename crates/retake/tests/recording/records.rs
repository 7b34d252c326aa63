//! Splits a file into its records, as `docs/format.md` describes them.

use std::ops::Range;

pub const SEGMENT: u8 = 0x02;
pub const BLOCK: u8 = 0x03;
pub const INDEX: u8 = 0x83;

pub struct Record {
    pub kind: u8,
    pub bytes: Range<usize>,
    pub payload: Range<usize>,
}

/// A varint, and the number of its bytes.
pub fn varint(bytes: &[u8]) -> (usize, usize) {
    let length = bytes.iter().position(|&byte| byte < 0x80).unwrap() + 1;
    (bytes[..length].iter().rev().fold(0, |x, byte| x << 7 | usize::from(byte & 0x7f)), length)
}

pub fn records(file: &[u8]) -> Vec<Record> {
    // After the magic number and the version.
    let (mut records, mut at) = (Vec::new(), 9);
    while at < file.len() {
        let (length, head) = varint(&file[at + 1..]);
        let payload = at + 1 + head..at + 1 + head + length;
        let end = payload.end + 4;
        records.push(Record { kind: file[at], bytes: at..end, payload });
        at = end;
    }
    records
}

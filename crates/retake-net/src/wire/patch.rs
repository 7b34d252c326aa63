//! A change to the numbers of an entity's rows, as plain bits.
//!
//! No model is learned, so a server makes a patch once and copies it into many clients' packets.

use retake::coding::{PartKind, RowPart, ValueCoder};
use retake::{Limits, OwnedRow};
use smallvec::SmallVec;

use crate::{Error, Result};

/// In a longer list, a bit for each item would cost more than a list of edits does.
const LONGEST_LIST: usize = 16;
const WIDTH_BITS: u32 = 5;

/// The bits that turn some rows into others of the same shape.
#[derive(Default)]
pub(crate) struct Patch {
    chunks: SmallVec<[u32; 4]>,
    length: u32,
    /// Each component that changed, by its place in the schema, with the bits that it takes.
    shares: SmallVec<[(u32, u32); 2]>,
}

/// The words before a value's parts, if those are patched one by one while these stay the same.
#[inline]
fn head(value: RowPart<'_>) -> Option<&[i64]> {
    match value.kind() {
        PartKind::Struct => Some(&[]),
        PartKind::Optional | PartKind::Enum | PartKind::List(Some(..=LONGEST_LIST)) => {
            value.words().get(..1)
        }
        _ => None,
    }
}

impl Patch {
    /// The patch from one set of rows to another, if they differ in numbers alone.
    pub fn between(old: &[OwnedRow], new: &[OwnedRow]) -> Option<Self> {
        if old.len() != new.len() {
            return None;
        }
        let mut patch = Self::default();
        for (old, new) in old.iter().zip(new) {
            let (component, start) = (old.row().index(), patch.length);
            if component != new.row().index() || !patch.add(old.root(), new.root()) {
                return None;
            }
            if patch.length > start + 1 {
                patch.shares.push((component as u32, patch.length - start));
            }
        }
        Some(patch)
    }

    /// Adds it to a packet, and tells `spent` each changed component and its bits.
    #[inline]
    pub fn write(&self, packet: &mut ValueCoder, mut spent: impl FnMut(usize, usize)) {
        for (&chunk, start) in self.chunks.iter().zip((0..).step_by(32)) {
            packet.bits((self.length - start).min(32), chunk.into());
        }
        for &(component, bits) in &self.shares {
            spent(component as usize, bits as usize);
        }
    }

    /// Reads a patch, and gives what it makes of `old`.
    pub fn read(
        packet: &mut ValueCoder,
        old: &[OwnedRow],
        limits: &Limits,
    ) -> Result<Vec<OwnedRow>> {
        let mut rows = Vec::with_capacity(old.len());
        for row in old {
            let mut words = SmallVec::new();
            read_value(packet, row.root(), &mut words)?;
            packet.count_words(words.len())?;
            let is_same = words[..] == *row.root().words();
            rows.push(if is_same { row.clone() } else { row.with_words(&words, limits)? });
        }
        Ok(rows)
    }

    /// Appends the change to a value. False if more than its numbers changed.
    fn add(&mut self, old: RowPart<'_>, new: RowPart<'_>) -> bool {
        let differs = old.words().iter().ne(new.words());
        self.push(1, differs.into());
        match old.kind() {
            _ if !differs => true,
            PartKind::Bool => true,
            PartKind::Numbers | PartKind::Entity => {
                self.add_numbers(old.words(), new.words());
                true
            }
            _ => {
                head(old).is_some_and(|head| new.words().starts_with(head))
                    && old.parts().zip(new.parts()).all(|(old, new)| self.add(old, new))
            }
        }
    }

    /// One width, then each difference in that many bits. Something differs, so 0 can stand for 64.
    fn add_numbers(&mut self, old: &[i64], new: &[i64]) {
        let differences = old.iter().zip(new).map(|(old, new)| zigzag(new.wrapping_sub(*old)));
        let width = 64 - differences.clone().fold(0, |all, each| all | each).leading_zeros();
        let width = if width < 1 << WIDTH_BITS { width } else { 64 };
        self.push(WIDTH_BITS, width % 64);
        for difference in differences {
            self.push(width.min(32), difference as u32);
            if width == 64 {
                self.push(32, (difference >> 32) as u32);
            }
        }
    }

    fn push(&mut self, count: u32, value: u32) {
        let used = self.length % 32;
        let shifted = u64::from(value) << used;
        match self.chunks.last_mut() {
            Some(last) if used > 0 => *last |= shifted as u32,
            _ => self.chunks.push(value),
        }
        if used + count > 32 {
            self.chunks.push((shifted >> 32) as u32);
        }
        self.length += count;
    }
}

/// Reads the change to a value, and appends its new words, which are not yet checked.
fn read_value(
    packet: &mut ValueCoder,
    old: RowPart<'_>,
    out: &mut SmallVec<[i64; 24]>,
) -> Result<()> {
    if packet.bits(1, 0) == 0 {
        out.extend_from_slice(old.words());
        return Ok(());
    }
    match old.kind() {
        PartKind::Bool => out.extend(old.words().iter().map(|word| word ^ 1)),
        PartKind::Numbers | PartKind::Entity => {
            let width = match packet.bits(WIDTH_BITS, 0) as u32 {
                0 => 64,
                width => width,
            };
            for word in old.words() {
                out.push(word.wrapping_add(unzigzag(packet.bits(width, 0))));
            }
        }
        _ => {
            let refusal = || Error::damaged("a patch changes more than numbers");
            out.extend_from_slice(head(old).ok_or_else(refusal)?);
            old.parts().try_for_each(|part| read_value(packet, part, out))?;
        }
    }
    Ok(())
}

fn zigzag(value: i64) -> u64 {
    (value << 1 ^ value >> 63) as u64
}

fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

//! A change to the numbers of some rows, as plain bits.
//!
//! No model is learned, so a server makes a patch once and copies it into many clients' packets.

use smallvec::SmallVec;

use super::number::{fold, is_reference, unfold};
use super::range::{Coder, Decoder, Encoder};
use super::value::{is_number, out_of_range};
use crate::Result;
use crate::schema::layout::{Node, Shape, Word};

/// In a longer list, a bit for each item would cost more than a list of edits does.
const LONGEST_LIST: usize = 16;
const WIDTH_BITS: u32 = 5;

/// The bits that turn some rows into others of the same shape.
#[derive(Default)]
pub(crate) struct Patch {
    chunks: SmallVec<[u32; 4]>,
    length: u32,
}

/// Whether the parts of a value are patched one by one, as long as it keeps the same parts.
fn is_open(node: &Node) -> bool {
    matches!(
        node.shape,
        Shape::Struct(_)
            | Shape::Optional(_)
            | Shape::Enum(_)
            | Shape::List(_, Some(..=LONGEST_LIST))
    )
}

impl Patch {
    /// Its length in bits.
    pub fn bits(&self) -> u32 {
        self.length
    }

    /// Appends the change to a value. False if more than its numbers changed.
    pub(crate) fn add(&mut self, node: &Node, old: &[Word], new: &[Word]) -> bool {
        let differs = old.iter().ne(new);
        self.push(1, differs.into());
        match node.shape {
            _ if !differs => true,
            Shape::Bool => true,
            Shape::Integer(_) | Shape::Floats(..) | Shape::Quat(_) | Shape::Entity => {
                self.add_numbers(old, new);
                true
            }
            _ if !is_open(node) || (node.head_len() == 1 && old[0] != new[0]) => false,
            _ => (node.parts(old).zip(node.parts(new)))
                .all(|((part, old), (_, new))| self.add(part, old, new)),
        }
    }

    /// One width, then each difference in that many bits. Something differs, so 0 can stand for 64.
    fn add_numbers(&mut self, old: &[Word], new: &[Word]) {
        let differences = old.iter().zip(new).map(|(old, new)| fold(new.wrapping_sub(*old)));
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

    #[inline]
    pub(super) fn write(&self, encoder: &mut Encoder) {
        for (chunk, start) in self.chunks.iter().zip((0..).step_by(32)) {
            encoder.short_bits((self.length - start).min(32), (*chunk).into());
        }
    }
}

/// Reads the change to a value, and makes it in place.
pub(super) fn apply(decoder: &mut Decoder, node: &Node, words: &mut [Word]) -> Result<()> {
    if decoder.bits(1, 0) == 0 {
        return Ok(());
    }
    match &node.shape {
        Shape::Bool => words[0] ^= 1,
        shape @ (Shape::Integer(_) | Shape::Floats(..) | Shape::Quat(_) | Shape::Entity) => {
            let width = Some(decoder.bits(WIDTH_BITS, 0) as u32).filter(|&it| it > 0).unwrap_or(64);
            for word in words {
                *word = word.wrapping_add(unfold(decoder.bits(width, 0)));
                let is_entity = matches!(shape, Shape::Entity) && is_reference(*word);
                if !is_entity && !is_number(shape, *word) {
                    return Err(out_of_range(node));
                }
            }
        }
        _ if is_open(node) => {
            let parts = node.parts(words).map(|(_, words)| words.len());
            let (lengths, head) = (parts.collect::<SmallVec<[_; 16]>>(), words.first().copied());
            let mut rest = &mut words[node.head_len()..];
            for (index, length) in lengths.into_iter().enumerate() {
                let part = match node.shape {
                    Shape::Struct(_) => index,
                    Shape::Enum(_) => head.unwrap_or(0) as usize,
                    _ => 0,
                };
                let words = rest.split_off_mut(..length).unwrap_or_default();
                apply(decoder, &node.children()[part], words)?;
            }
        }
        _ => return Err(out_of_range(node)),
    }
    Ok(())
}

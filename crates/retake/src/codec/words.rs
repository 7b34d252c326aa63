//! Checks words from outside, before they are trusted as a row.

use super::number::is_reference;
use super::value::{is_number, out_of_range};
use crate::schema::layout::{Node, Shape, Word, pack, unpack};
use crate::{Error, Limits, OwnedRow, Result};

impl OwnedRow {
    /// A row of the same component or event with other [words](crate::coding::RowPart::words).
    ///
    /// It fails, and names the field, unless they are exactly those of a value within `limits`.
    pub fn with_words(&self, words: &[i64], limits: &Limits) -> Result<Self> {
        limits.check_value_words(words.len() as u64)?;
        match check(&self.layout.root, words, limits) {
            Ok([]) => Ok(Self { layout: self.layout.clone(), words: words.into() }),
            Ok(_) => Err(Error::damaged("words are left over").within(self.layout.name())),
            Err(error) => Err(error.at(self.layout.name())),
        }
    }
}

/// Checks the value that `words` begins with, and returns what follows it.
fn check<'a>(node: &Node, words: &'a [Word], limits: &Limits) -> Result<&'a [Word]> {
    let refuse = || out_of_range(node);
    let numbers = |count: usize, is_valid: &dyn Fn(Word) -> bool| {
        let (numbers, rest) = words.split_at_checked(count).ok_or_else(refuse)?;
        numbers.iter().all(|&word| is_valid(word)).then_some(rest).ok_or_else(refuse)
    };
    let head = || {
        let (&head, rest) = words.split_first().ok_or_else(refuse)?;
        usize::try_from(head).map(|head| (head, rest)).map_err(|_| refuse())
    };
    let fits = |word| is_number(&node.shape, word);
    match &node.shape {
        Shape::Bool => numbers(1, &|word| word == 0 || word == 1),
        Shape::Entity => numbers(1, &is_reference),
        Shape::Integer(_) => numbers(1, &fits),
        Shape::Floats(_, count) => numbers(*count, &fits),
        Shape::Quat(_) => numbers(4, &fits),
        Shape::String | Shape::Bytes => {
            let (length, rest) = head()?;
            let rest = rest.get(length.div_ceil(8)..).ok_or_else(refuse)?;
            let bytes: Vec<u8> = unpack(words).collect();
            let mut packed = Vec::new();
            pack(&bytes, &mut packed);
            let is_readable = matches!(node.shape, Shape::Bytes) || str::from_utf8(&bytes).is_ok();
            (is_readable && words.starts_with(&packed)).then_some(rest).ok_or_else(refuse)
        }
        Shape::Optional(inner) => match head()? {
            (0, rest) => Ok(rest),
            (1, rest) => check(inner, rest, limits),
            _ => Err(refuse()),
        },
        Shape::Enum(variants) => {
            let (index, rest) = head()?;
            check(variants.get(index).ok_or_else(refuse)?, rest, limits)
        }
        Shape::List(item, length) => {
            let (count, rest) = head()?;
            if length.is_some_and(|length| length != count) {
                return Err(refuse());
            }
            check_items(item, count, rest, limits)
        }
        Shape::Map(entry) => {
            let (count, rest) = head()?;
            let rest = check_items(entry, count, rest, limits)?;
            let entries = node.parts(words).map(|(_, words)| words);
            let is_sorted = entries.is_sorted_by(|a, b| entry.compare_keys(a, b).is_lt());
            is_sorted.then_some(rest).ok_or_else(refuse)
        }
        Shape::Struct(fields) => {
            fields.iter().try_fold(words, |rest, field| check(field, rest, limits))
        }
    }
}

fn check_items<'a>(
    item: &Node,
    count: usize,
    words: &'a [Word],
    limits: &Limits,
) -> Result<&'a [Word]> {
    limits.check_value_words(count as u64)?;
    if item.width == Some(0) {
        return Ok(words);
    }
    (0..count).try_fold(words, |rest, _| check(item, rest, limits))
}

//! How values are laid out: each component or event is one flat row of words. A world stores a
//! row's [leaves](super::leaf) in columns, and most of them in 32 bits.
//!
//! | Shape | Words |
//! |---|---|
//! | bool, integer, entity (0 for null) | one |
//! | float, vector, quaternion | one a part |
//! | string, bytes | the length, then the bytes, eight to a word |
//! | optional | 0, or 1 and the value |
//! | enum | the variant's index, then its fields |
//! | list, map | the count, then the items, or each key and value in order of key |
//! | struct | its fields |
//!
//! A value has exactly one row, so rows compare and copy as plain slices.

use std::any::TypeId;
use std::cmp::Ordering;
use std::sync::{Arc, OnceLock};

use super::number::{Float, Integer};
use super::secrecy::Secrecy;
use crate::{Audience, Blend, Definition};

pub(crate) type Word = i64;

/// A component or event, ready for use.
#[derive(Debug)]
pub(crate) struct Layout {
    pub definition: Definition,
    /// A struct of the fields. If any is restricted, a last, extra field holds the widest
    /// audience that is withheld from this row, or 0.
    pub root: Node,
    pub rust_type: Option<TypeId>,
    /// Its place among its schema's components or events.
    pub index: usize,
    /// Whether this is the [unquantised](Self::unquantised) form of the definition.
    is_unquantised: bool,
    pub(super) leaves: OnceLock<Vec<Leaf>>,
    unquantised: OnceLock<Arc<Layout>>,
    /// The definition as text, because a default that is NaN differs from itself as a value.
    text: OnceLock<String>,
}

/// A part of a row that has a column of its own.
#[derive(Debug)]
pub(crate) struct Leaf {
    /// The names from the component down, joined by dots.
    pub path: String,
    /// The same way down, as each field's index in its struct.
    pub route: Vec<usize>,
    pub width: Option<usize>,
}

/// A field, ready for use.
#[derive(Clone, Debug)]
pub struct Node {
    pub(crate) name: String,
    pub(crate) was: Vec<String>,
    pub(crate) shape: Shape,
    /// Numbers the nodes of one layout.
    pub(crate) id: usize,
    /// The number of words, if it is always the same.
    pub(crate) width: Option<usize>,
    pub(crate) default: Vec<Word>,
    pub(crate) audience: Audience,
    /// Whether anything inside it has an audience of its own.
    pub(crate) restricts: bool,
    pub(crate) secrecy: Option<Secrecy>,
    /// Whether it, or anything inside it, has a `secrecy`.
    pub(crate) has_secrecy: bool,
    pub(crate) blend: Blend,
    /// The index of the sibling that it is the rate of.
    pub(crate) rate_of: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Bool,
    Integer(Integer),
    Floats(Float, usize),
    Quat(Float),
    String,
    Bytes,
    Entity,
    Optional(Box<Node>),
    /// Each variant is a struct.
    Enum(Vec<Node>),
    List(Box<Node>, Option<usize>),
    /// The entry is a struct of the key and the value.
    Map(Box<Node>),
    Struct(Vec<Node>),
}

impl Layout {
    pub fn new(definition: Definition, root: Node, rust_type: Option<TypeId>) -> Self {
        Self {
            definition,
            root,
            rust_type,
            index: 0,
            is_unquantised: false,
            leaves: OnceLock::new(),
            unquantised: OnceLock::new(),
            text: OnceLock::new(),
        }
    }

    /// The same with no precision on its floats, so that slow motion is not cut into steps.
    pub fn unquantised(&self) -> &Arc<Self> {
        self.unquantised.get_or_init(|| {
            let mut root = self.root.clone();
            root.strip_precision();
            let layout = Self::new(self.definition.clone(), root, self.rust_type);
            Arc::new(Self { index: self.index, is_unquantised: true, ..layout })
        })
    }

    /// Whether both have the same definition.
    #[inline]
    pub fn is_same_as(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (self.name() == other.name() && self.text() == other.text())
    }

    /// Whether a row of the other means the same here, bit for bit.
    pub fn holds_words_of(&self, other: &Self) -> bool {
        self.is_unquantised == other.is_unquantised && self.is_same_as(other)
    }

    fn text(&self) -> &str {
        self.text.get_or_init(|| super::json::definition(&self.definition).to_string())
    }

    pub fn name(&self) -> &str {
        &self.definition.name
    }

    /// The declared fields.
    #[inline]
    pub fn fields(&self) -> &[Node] {
        &self.root.children()[..self.definition.fields.len()]
    }

    /// The widest audience whose fields this row lacks.
    pub fn withheld(&self, row: &[Word]) -> Option<Audience> {
        let level = *row.last().filter(|&&level| self.root.restricts && level != 0)?;
        Audience::EACH.get(level as usize).copied()
    }

    /// Ends a row whose declared fields have been written.
    #[inline]
    pub fn end_row(&self, withheld: Option<Audience>, out: &mut Vec<Word>) {
        if self.root.restricts {
            out.push(withheld.map_or(0, |audience| audience as Word));
        }
    }

    /// What of a row is for someone whose narrowest audience is `clearance`.
    pub fn seen_with<'a>(
        &self,
        row: &'a [Word],
        clearance: Audience,
        scratch: &'a mut Vec<Word>,
    ) -> Option<&'a [Word]> {
        match Audience::EACH.get(clearance as usize + 1) {
            _ if self.definition.audience > clearance => None,
            Some(&withheld) if self.root.restricts => {
                scratch.clear();
                self.withhold(row, withheld, scratch);
                Some(scratch)
            }
            _ => Some(row),
        }
    }

    /// Writes `row` without what is meant for `audience` or fewer.
    pub fn withhold(&self, row: &[Word], audience: Audience, out: &mut Vec<Word>) {
        let audience = self.withheld(row).map_or(audience, |already| already.min(audience));
        for (field, words) in split(self.fields(), row) {
            field.withhold(words, audience, out);
        }
        self.end_row(Some(audience), out);
    }
}

impl Node {
    /// The nodes directly inside it.
    #[inline]
    pub(crate) fn children(&self) -> &[Node] {
        match &self.shape {
            Shape::Enum(nodes) | Shape::Struct(nodes) => nodes,
            Shape::Optional(node) | Shape::List(node, _) | Shape::Map(node) => {
                std::slice::from_ref(node)
            }
            _ => &[],
        }
    }

    /// The length of the value that `words` begins with.
    #[inline]
    pub(crate) fn span(&self, words: &[Word]) -> usize {
        self.width.unwrap_or_else(|| self.measure(words))
    }

    fn measure(&self, words: &[Word]) -> usize {
        match &self.shape {
            Shape::String | Shape::Bytes => 1 + (words[0] as usize).div_ceil(8),
            Shape::List(item, _) | Shape::Map(item) if item.width.is_some() => {
                1 + words[0] as usize * item.span(&[])
            }
            Shape::List(item, _) | Shape::Map(item) | Shape::Optional(item) => {
                (0..words[0]).fold(1, |end, _| end + item.span(&words[end..]))
            }
            Shape::Enum(variants) => 1 + variants[words[0] as usize].span(&words[1..]),
            _ => self.children().iter().fold(0, |end, field| end + field.span(&words[end..])),
        }
    }

    /// The number of words before the parts: a flag, an index or a count.
    #[inline]
    pub(crate) fn head_len(&self) -> usize {
        usize::from(!matches!(self.shape, Shape::Struct(_)))
    }

    /// The values directly inside the value that `words` begins with.
    #[inline]
    pub(crate) fn parts<'a>(&'a self, words: &'a [Word]) -> Parts<'a> {
        let (nodes, left) = match &self.shape {
            Shape::Struct(fields) => return split(fields, words),
            Shape::Enum(variants) => (std::slice::from_ref(&variants[words[0] as usize]), 1),
            Shape::Optional(_) | Shape::List(..) | Shape::Map(_) => {
                (self.children(), words[0] as usize)
            }
            _ => (&[][..], 0),
        };
        Parts { nodes, left, words: &words[1..] }
    }

    fn strip_precision(&mut self) {
        match &mut self.shape {
            Shape::Floats(float, _) | Shape::Quat(float) => float.grid = None,
            Shape::Optional(inner) | Shape::List(inner, _) | Shape::Map(inner) => {
                inner.strip_precision();
            }
            Shape::Enum(nodes) | Shape::Struct(nodes) => {
                nodes.iter_mut().for_each(Self::strip_precision);
            }
            _ => {}
        }
    }

    /// Withheld fields hold their defaults, so that no trace of them is stored or sent.
    fn withhold(&self, words: &[Word], audience: Audience, out: &mut Vec<Word>) {
        if self.audience >= audience {
            out.extend(&self.default);
        } else if self.restricts {
            out.extend(&words[..self.head_len()]);
            for (part, words) in self.parts(words) {
                part.withhold(words, audience, out);
            }
        } else {
            out.extend(words);
        }
    }

    /// The order of map keys: numbers by value, text by bytes, the rest part by part.
    pub(crate) fn compare(&self, a: &[Word], b: &[Word]) -> Ordering {
        match &self.shape {
            Shape::Integer(integer) if !integer.signed => (a[0] as u64).cmp(&(b[0] as u64)),
            Shape::String | Shape::Bytes => unpack(a).cmp(unpack(b)),
            Shape::Enum(_) if a[0] != b[0] => a[0].cmp(&b[0]),
            _ if self.children().is_empty() => a.cmp(b),
            _ => (self.parts(a).zip(self.parts(b)))
                .map(|((part, a), (_, b))| part.compare(a, b))
                .find(|order| order.is_ne())
                .unwrap_or_else(|| a.len().cmp(&b.len())),
        }
    }

    /// Orders two entries of a map by their keys.
    pub(crate) fn compare_keys(&self, a: &[Word], b: &[Word]) -> Ordering {
        let key = &self.children()[0];
        key.compare(&a[..key.span(a)], &b[..key.span(b)])
    }

    /// Sorts the map that `words` holds. False if two keys are the same.
    pub(crate) fn sort_map(&self, words: &mut [Word]) -> bool {
        let entry = &self.children()[0];
        let mut entries: Vec<_> = self.parts(words).map(|(_, words)| words).collect();
        entries.sort_by(|a, b| entry.compare_keys(a, b));
        let distinct = entries.is_sorted_by(|a, b| entry.compare_keys(a, b).is_lt());
        let sorted = entries.concat();
        words[1..].copy_from_slice(&sorted);
        distinct
    }
}

/// Each of `fields` with its words.
#[inline]
pub(crate) fn split<'a>(fields: &'a [Node], words: &'a [Word]) -> Parts<'a> {
    Parts { nodes: fields, left: fields.len(), words }
}

/// Values that lie one after another, each with its node. The last node repeats.
#[derive(Clone)]
pub(crate) struct Parts<'a> {
    nodes: &'a [Node],
    left: usize,
    words: &'a [Word],
}

impl<'a> Iterator for Parts<'a> {
    type Item = (&'a Node, &'a [Word]);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        let (node, others) = self.nodes.split_first()?;
        if !others.is_empty() {
            self.nodes = others;
        }
        let (words, rest) = self.words.split_at(node.span(self.words));
        self.words = rest;
        Some((node, words))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

/// Appends a string or bytes.
pub(crate) fn pack(bytes: &[u8], out: &mut Vec<Word>) {
    out.push(bytes.len() as Word);
    let (whole, rest) = bytes.as_chunks();
    out.extend(whole.iter().map(|&word| Word::from_le_bytes(word)));
    if !rest.is_empty() {
        out.push(rest.iter().rfold(0, |word, &byte| word << 8 | Word::from(byte)));
    }
}

/// The string or bytes that `words` begins with.
pub(crate) fn unpack(words: &[Word]) -> impl Iterator<Item = u8> {
    words[1..].iter().flat_map(|word| word.to_le_bytes()).take(words[0] as usize)
}

/// The string that `words` begins with. It was checked on the way in.
pub(crate) fn unpack_string(words: &[Word]) -> String {
    String::from_utf8(unpack(words).collect()).unwrap_or_default()
}

//! One row, as a user sees it.

use std::any::TypeId;
use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use super::number::read_numbers;
use super::rows::{RowRef, Rows, Words};
use crate::schema::layout::{Layout, Shape, Word, split, unpack};
use crate::{
    Audience, Definition, Error, FieldHandle, Limits, Number, Replicate, Result, Value, typed,
};

/// The fields of one component or event.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub(crate) layout: &'a Arc<Layout>,
    pub(crate) source: RowRef<'a>,
}

/// A [`Row`] that borrows from nothing.
#[derive(Clone)]
pub struct OwnedRow {
    pub(crate) layout: Arc<Layout>,
    pub(crate) words: SmallVec<[Word; 12]>,
}

impl<'a> Row<'a> {
    #[inline]
    pub(crate) fn flat(layout: &'a Arc<Layout>, words: &'a [Word]) -> Self {
        Self { layout, source: RowRef::Flat(words) }
    }

    #[inline]
    pub(crate) fn stored(rows: &'a Rows, place: usize) -> Self {
        Self { layout: &rows.layout, source: rows.get(place) }
    }

    #[inline]
    pub(crate) fn words(self) -> Words<'a> {
        self.source.words()
    }

    /// The name of the component or event.
    pub fn name(self) -> &'a str {
        self.layout.name()
    }

    /// The place of the component or event among those of its schema.
    #[inline]
    pub fn index(self) -> usize {
        self.layout.index
    }

    /// The component or event that it is one of.
    pub fn definition(self) -> &'a Definition {
        &self.layout.definition
    }

    /// It as a Rust value, if the schema has it as a `T`. Withheld fields hold their defaults.
    pub fn get<T: Replicate>(self) -> Option<T> {
        (self.layout.rust_type == Some(TypeId::of::<T>())).then(|| self.typed())
    }

    /// Reads the [numbers](FieldHandle::numbers) of a field of fixed size.
    pub fn read<T: Number>(self, field: &FieldHandle, out: &mut [T]) -> Result<()> {
        field.check_count(1, out.len())?;
        let mut out = out.iter_mut();
        self.read_each(field, |number| out.next().into_iter().for_each(|slot| *slot = number))
    }

    /// Appends a field's string, as UTF-8, or its bytes.
    pub fn read_text(self, field: &FieldHandle, out: &mut Vec<u8>) -> Result<()> {
        let words = self.field_words(field)?;
        if !matches!(field.node().shape, Shape::String | Shape::Bytes) {
            return Err(field.blame(Error::invalid("it holds neither a string nor bytes")));
        }
        out.extend(unpack(&words));
        Ok(())
    }

    /// A field of any type. One that is withheld holds its default.
    pub fn value(self, field: &FieldHandle) -> Result<Value> {
        let words = self.field_words(field)?;
        Ok(self.layout.leaf_node(field.leaf).to_value(&words, None))
    }

    /// Its fields, without those that are withheld.
    pub fn to_value(self) -> Value {
        self.layout.to_value(&self.words())
    }

    /// The value of each field, in the definition's order. Withheld ones hold their defaults.
    ///
    /// Unlike [`to_value`](Self::to_value), it allocates nothing for a few numbers and vectors.
    pub fn values(self) -> impl Iterator<Item = Value> {
        let (words, mut start) = (self.words(), 0);
        self.layout.fields().iter().map(move |field| {
            let length = field.span(&words[start..]);
            start += length;
            field.to_value(&words[start - length..start], None)
        })
    }

    /// If fields are withheld, the widest audience among them. Narrower ones are withheld too.
    pub fn withheld(self) -> Option<Audience> {
        let mark = self.layout.leaves().len().checked_sub(1).filter(|_| self.layout.root.restricts);
        self.layout.withheld(&self.source.leaf(self.layout, mark?))
    }

    /// The fields that differ from those of an `old` row, or that it withheld.
    ///
    /// That is all of them if `old` is of another component.
    pub fn changed_since(self, old: Row<'_>) -> Value {
        if !self.layout.holds_words_of(old.layout) {
            return self.to_value();
        }
        let (withheld, was_withheld) = (self.withheld(), old.withheld());
        let (fields, new, old) = (self.layout.fields(), self.words(), old.words());
        let pairs = split(fields, &new).zip(split(fields, &old));
        let changed = pairs.filter(|((field, new), (_, old))| {
            let revealed = withheld != was_withheld
                && (field.restricts || was_withheld.is_some_and(|was| field.audience >= was));
            withheld.is_none_or(|withheld| field.audience < withheld) && (revealed || new != old)
        });
        Value::fields(changed.map(|((field, new), _)| (&field.name, field.to_value(new, withheld))))
    }

    /// A copy that outlives its world.
    pub fn to_owned_row(self) -> OwnedRow {
        let mut words = SmallVec::new();
        self.source.append_to(&mut words);
        OwnedRow { layout: self.layout.clone(), words }
    }

    /// Whether everyone may see all of it, as far as audiences go.
    #[inline]
    pub fn is_public(self) -> bool {
        self.layout.definition.audience == Audience::All && !self.layout.root.restricts
    }

    /// What of it is for someone whose narrowest audience is `clearance`, if anything is.
    pub fn seen_with(self, clearance: Audience) -> Option<OwnedRow> {
        let words = self.layout.seen_with(&self.words(), clearance, &mut Vec::new())?.into();
        Some(OwnedRow { layout: self.layout.clone(), words })
    }

    /// Checks that its words mean the same in `layout`.
    #[inline]
    pub(crate) fn check_is_of(self, layout: &Layout) -> Result<()> {
        if layout.holds_words_of(self.layout) {
            return Ok(());
        }
        let (given, wanted) = (self.name(), layout.name());
        Err(Error::invalid(format_args!("a `{given}` row does not fit this schema's `{wanted}`")))
    }

    /// It as the type that its layout was built from.
    #[inline]
    pub(crate) fn typed<T: Replicate>(self) -> T {
        self.source.with_words(|words| typed::read_row(self.layout, words))
    }

    /// Its fields, with the mark of what is withheld.
    pub(crate) fn to_marked_value(self) -> Value {
        let mut value = self.to_value();
        if let (Value::Struct(fields), Some(audience)) = (&mut value, self.withheld()) {
            fields.push((Value::WITHHELD.to_owned(), audience.name().into()));
        }
        value
    }

    pub(crate) fn read_each<T: Number>(
        self,
        field: &FieldHandle,
        mut out: impl FnMut(T),
    ) -> Result<()> {
        let words = self.field_words(field)?;
        // A blended row has the field's shape, but not its precision.
        read_numbers(self.layout.leaf_node(field.leaf), &words, &mut out)
            .map_err(|e| field.blame(e))
    }

    fn field_words(self, field: &FieldHandle) -> Result<Words<'a>> {
        field.check_in(self.layout).map(|()| self.source.leaf(self.layout, field.leaf))
    }
}

impl OwnedRow {
    /// It, to be read.
    #[inline]
    pub fn row(&self) -> Row<'_> {
        Row::flat(&self.layout, &self.words)
    }

    /// A copy with some fields set. The others keep their values, and none counts as withheld.
    pub fn with_value(&self, fields: &Value, limits: &Limits) -> Result<Self> {
        let mut words = Vec::new();
        self.layout.write_value(fields, Some(&self.words), &mut words, limits)?;
        Ok(Self { layout: self.layout.clone(), words: words.into() })
    }
}

/// Rows are equal if they have the same name and the same bits.
impl PartialEq for Row<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name() && *self.words() == *other.words()
    }
}

impl PartialEq for OwnedRow {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.words == other.words
            && (Arc::ptr_eq(&self.layout, &other.layout) || self.row().name() == other.row().name())
    }
}

impl fmt::Debug for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name(), self.to_value())
    }
}

impl fmt::Debug for OwnedRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.row().fmt(f)
    }
}

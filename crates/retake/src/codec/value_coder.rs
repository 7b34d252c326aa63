//! Codes values into messages that each decode alone. The models start afresh with every one.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::decoder::Decoder;
use super::encoder::Encoder;
use super::number::Number;
use super::range::{Coder, Flag};
use super::text::Texts;
use super::value::{Models, RowValues};
use crate::file::bytes::{Bytes, put_varint};
use crate::schema::layout::Layout;
use crate::{Error, Limits, OwnedRow, Result, Row, Schema};

/// Writes or reads one message, with models that learn as it goes.
///
/// Each call takes the value to write, which a reader ignores, and returns the value written or
/// read, so one function describes a message for both ends. Values that are alike should share a
/// `slot`, which names their model. Flags and numbers have slots of their own.
pub struct ValueCoder {
    side: Side,
    schema: Schema,
    limits: Limits,
    flags: Vec<Flag>,
    numbers: Vec<Number>,
    texts: Option<Box<Texts>>,
    /// By the address of the schema's layout.
    rows: BTreeMap<usize, Models>,
    words: usize,
}

enum Side {
    Writes(Encoder),
    Reads(Decoder),
}

macro_rules! on_either {
    ($side:expr, |$c:ident| $body:expr) => {
        match $side {
            Side::Writes($c) => $body,
            Side::Reads($c) => $body,
        }
    };
}

#[inline]
fn model<T: Default>(models: &mut Vec<T>, slot: u8) -> &mut T {
    let slot = usize::from(slot);
    if models.len() <= slot {
        models.resize_with(slot + 1, T::default);
    }
    &mut models[slot]
}

impl ValueCoder {
    fn new(side: Side, schema: &Schema, limits: Limits) -> Self {
        Self {
            side,
            schema: schema.clone(),
            limits,
            flags: Vec::new(),
            numbers: Vec::new(),
            texts: None,
            rows: BTreeMap::new(),
            words: 0,
        }
    }

    /// Starts an empty message. It refuses what a reader with these limits would.
    pub fn writer(schema: &Schema, limits: Limits) -> Self {
        Self::new(Side::Writes(Encoder::default()), schema, limits)
    }

    /// Starts reading a message. The limit `world_bytes` bounds all of its values together.
    pub fn reader(schema: &Schema, limits: Limits, bytes: &[u8]) -> Result<Self> {
        let mut bytes = Bytes(bytes);
        let decoder = Decoder::new([bytes.sized()?, bytes.0], None);
        Ok(Self::new(Side::Reads(decoder), schema, limits))
    }

    /// The bytes written so far. Finishing adds at most 16.
    #[inline]
    pub fn written(&self) -> usize {
        if let Side::Writes(encoder) = &self.side { encoder.len() } else { 0 }
    }

    /// Appends what was written.
    pub fn finish(self, out: &mut Vec<u8>) {
        if let Side::Writes(mut encoder) = self.side {
            let [coded, plain] = encoder.finish();
            put_varint(coded.len() as u64, out);
            out.reserve_exact(coded.len() + plain.len());
            out.extend_from_slice(&coded);
            out.extend_from_slice(&plain);
        }
    }

    /// Codes a flag.
    #[inline]
    pub fn flag(&mut self, slot: u8, value: bool) -> bool {
        on_either!(&mut self.side, |c| c.flag(model(&mut self.flags, slot), value))
    }

    /// Codes a number. Fails once a reader is past its input.
    #[inline]
    pub fn number(&mut self, slot: u8, value: u64) -> Result<u64> {
        let model = model(&mut self.numbers, slot);
        let value = on_either!(&mut self.side, |c| model.unsigned(c, value));
        on_either!(&self.side, |c| c.check()).map(|()| value)
    }

    /// Codes a number by how far it is from `base`.
    #[inline]
    pub fn near(&mut self, slot: u8, base: u64, value: u64) -> Result<u64> {
        let model = model(&mut self.numbers, slot);
        let value = on_either!(&mut self.side, |c| model.near(c, base as i64, value as i64));
        on_either!(&self.side, |c| c.check()).map(|()| value as u64)
    }

    /// Codes a string.
    pub fn text(&mut self, value: &str) -> Result<Arc<str>> {
        let texts = self.texts.get_or_insert_default();
        let text =
            on_either!(&mut self.side, |c| texts.name(c, &Arc::default(), value, &self.limits))?;
        self.count_words(text.len() / 8).map(|()| text)
    }

    /// Codes the low `count` bits of a value, 64 at most, as they are. A reader that is past its
    /// input gets zeros, and fails at its next number or [`count_words`](Self::count_words).
    #[inline]
    pub fn bits(&mut self, count: u32, value: u64) -> u64 {
        on_either!(&mut self.side, |c| c.bits(count.min(64), value))
    }

    /// Codes a row of the component at `index` in the schema, against an `old` one that both ends
    /// have, or else the defaults. A reader gives no `new`.
    pub fn component(
        &mut self,
        index: usize,
        old: Option<Row<'_>>,
        new: Option<Row<'_>>,
    ) -> Result<OwnedRow> {
        self.row(self.schema.0.components.at(index)?.clone(), old, new)
    }

    /// Like [`component`](Self::component), for the event at `index` in the schema.
    pub fn event(
        &mut self,
        index: usize,
        old: Option<Row<'_>>,
        new: Option<Row<'_>>,
    ) -> Result<OwnedRow> {
        self.row(self.schema.0.events.at(index)?.clone(), old, new)
    }

    /// Counts the words of a value that was made from [`bits`](Self::bits) towards the limits.
    /// It also fails once a reader is past its input.
    pub fn count_words(&mut self, words: usize) -> Result<()> {
        let total = (self.words as u64 + 1).saturating_add(words as u64);
        self.words = self.limits.check_world_words(total)?;
        on_either!(&self.side, |c| c.check())
    }

    fn row(
        &mut self,
        layout: Arc<Layout>,
        old: Option<Row<'_>>,
        new: Option<Row<'_>>,
    ) -> Result<OwnedRow> {
        old.iter().chain(&new).try_for_each(|row| row.check_is_of(&layout))?;
        if new.is_none() && matches!(self.side, Side::Writes(_)) {
            return Err(Error::invalid("a writer needs a row to write"));
        }
        let (old, new) = (old.map(Row::words), new.map(Row::words));
        let old = old.as_deref().unwrap_or(&layout.root.default);
        let new = new.as_deref().unwrap_or_default();
        let models =
            self.rows.entry(Arc::as_ptr(&layout).addr()).or_insert_with(|| Models::new(&layout));
        let (texts, limits) = (&mut **self.texts.get_or_insert_default(), &self.limits);
        let mut words = Vec::with_capacity(new.len());
        on_either!(&mut self.side, |c| {
            RowValues { c, models, texts, limits, out: &mut words }.any(&layout.root, old, new)
        })?;
        self.count_words(words.len())?;
        Ok(OwnedRow { layout, words: words.into() })
    }
}

impl fmt::Debug for ValueCoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ValueCoder")
            .field("reads", &matches!(self.side, Side::Reads(_)))
            .field("written", &self.written())
            .finish_non_exhaustive()
    }
}

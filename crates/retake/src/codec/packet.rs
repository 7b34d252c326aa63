//! Codes values into packets that each decode alone. The models start afresh with every one.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::number::Number;
use super::patch::{self, Patch};
use super::range::{Coder, Decoder, Encoder, Flag};
use super::text::Texts;
use super::value::{Models, Values};
use crate::file::bytes::{Bytes, put_varint};
use crate::schema::layout::{Layout, Word};
use crate::{Limits, Result};

/// Writes or reads one packet. Each call takes the value to write, and returns the value written
/// or read, so a message is described once. A `slot` names the model that a value is learned by.
pub struct Packet {
    side: Side,
    limits: Limits,
    flags: Vec<Flag>,
    numbers: Vec<Number>,
    texts: Option<Box<Texts>>,
    /// By the address of the layout.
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
fn model<T: Default>(models: &mut Vec<T>, slot: usize) -> &mut T {
    if models.len() <= slot {
        models.resize_with(slot + 1, T::default);
    }
    &mut models[slot]
}

impl Packet {
    fn new(side: Side, limits: Limits) -> Self {
        let (flags, numbers, texts, rows, words) = Default::default();
        Self { side, limits, flags, numbers, texts, rows, words }
    }

    /// Starts an empty one. It refuses what a reader with these limits would.
    pub fn writer(limits: Limits) -> Self {
        Self::new(Side::Writes(Encoder::default()), limits)
    }

    /// Starts reading one. `world_bytes` bounds all of its values together.
    pub fn reader(bytes: &[u8], limits: Limits) -> Result<Self> {
        let mut bytes = Bytes(bytes);
        Ok(Self::new(Side::Reads(Decoder::new([bytes.sized()?, bytes.0], None)), limits))
    }

    /// Whether it is being read.
    #[inline]
    pub fn reads(&self) -> bool {
        matches!(self.side, Side::Reads(_))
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
    pub fn flag(&mut self, slot: usize, value: bool) -> bool {
        on_either!(&mut self.side, |c| c.flag(model(&mut self.flags, slot), value))
    }

    /// Codes a number. Fails once a reader is past its input.
    #[inline]
    pub fn number(&mut self, slot: usize, value: u64) -> Result<u64> {
        let model = model(&mut self.numbers, slot);
        on_either!(&mut self.side, |c| Ok(model.unsigned(c, value))
            .and_then(|value| c.check().map(|()| value)))
    }

    /// Codes a number by how far it is from `base`.
    #[inline]
    pub fn near(&mut self, slot: usize, base: u64, value: u64) -> Result<u64> {
        let model = model(&mut self.numbers, slot);
        let value = on_either!(&mut self.side, |c| model.near(c, base as i64, value as i64));
        on_either!(&self.side, |c| c.check()).map(|()| value as u64)
    }

    /// Codes a string.
    pub fn text(&mut self, value: &str) -> Result<Arc<str>> {
        let texts = self.texts.get_or_insert_default();
        let text =
            on_either!(&mut self.side, |c| texts.name(c, &Arc::default(), value, &self.limits))?;
        self.count(text.len() / 8).map(|()| text)
    }

    pub(crate) fn row(
        &mut self,
        layout: &Layout,
        old: Option<&[Word]>,
        new: &[Word],
    ) -> Result<Vec<Word>> {
        let models = self
            .rows
            .entry(std::ptr::from_ref(layout).addr())
            .or_insert_with(|| Models::new(layout));
        let (texts, limits) = (&mut **self.texts.get_or_insert_default(), &self.limits);
        let (old, mut out) = (old.unwrap_or(&layout.root.default), Vec::with_capacity(new.len()));
        on_either!(&mut self.side, |c| Values { c, models, texts, limits, out: &mut out }.any(
            &layout.root,
            old,
            new
        ))?;
        self.count(out.len()).map(|()| out)
    }

    #[inline]
    pub(crate) fn write_patch(&mut self, patch: &Patch) {
        if let Side::Writes(encoder) = &mut self.side {
            patch.write(encoder);
        }
    }

    /// Reads one row's part of a patch, and applies it.
    pub(crate) fn read_patch(&mut self, layout: &Layout, row: &mut [Word]) -> Result<()> {
        if let Side::Reads(decoder) = &mut self.side {
            patch::apply(decoder, &layout.root, row)?;
            decoder.check()?;
        }
        self.count(row.len())
    }

    fn count(&mut self, words: usize) -> Result<()> {
        self.words = self.limits.check_world_words((self.words + words + 1) as u64)?;
        Ok(())
    }
}

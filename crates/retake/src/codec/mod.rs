//! The state coder. `docs/format.md` specifies it, and must change with it.

mod active_set;
mod cell;
mod clock;
mod entities;
mod events;
mod frames;
mod meter;
mod motion;
mod number;
mod plan;
mod predict;
mod range;
mod row;
mod runs;
mod script;
mod text;
mod value;
mod value_coder;
mod words;

pub(crate) use events::EventCoder;
pub(crate) use frames::FrameCoder;
pub(crate) use meter::{CostCategory, Meter};
pub(crate) use range::{Decoder, Encoder};
pub use value_coder::ValueCoder;

/// The number that segments name this coder by.
pub(crate) const CODEC: u64 = 1;

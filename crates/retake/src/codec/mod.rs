//! The state coder. `docs/format.md` specifies it, and must change with it.
//!
//! A component's changes go through `bulk` when it has many in a frame, and else through `dense`.
//! `first` reads the changes of codec 1, which nothing writes.

mod active_set;
mod added;
mod bulk;
mod checkpoint;
mod clock;
mod decimal;
mod decoder;
mod dense;
mod encoder;
mod entities;
mod events;
mod first;
mod float;
mod frames;
mod head;
mod history;
mod meter;
mod names;
mod number;
mod plan;
mod predict;
mod presence;
mod range;
mod reader;
mod replaced;
mod runs;
mod script;
mod table;
mod tabled;
mod text;
mod timing;
mod value;
mod value_coder;
mod version;
mod words;

pub(crate) use checkpoint::write_checkpoint;
pub(crate) use decoder::Decoder;
pub(crate) use encoder::Encoder;
pub(crate) use events::EventCoder;
pub(crate) use frames::FrameCoder;
pub(crate) use meter::{CostCategory, Meter};
pub(crate) use reader::FrameReader;
pub use value_coder::ValueCoder;
pub(crate) use version::Codec;

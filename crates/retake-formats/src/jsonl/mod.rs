//! A replay as text: a header line, then one line of JSON for each frame.
//!
//! [`Importer`](crate::Importer) reads it, and `docs/text-format.md` describes it.
//! [`state`] and [`event`] give the JSON that the commands `retake state` and `retake events` print.

mod bare;
mod edits;
mod export;
mod ids;
mod import;
mod line;
mod mirror;
mod parse;
mod shapes;
mod structure;

pub use export::Exporter;
pub(crate) use import::import;
pub use import::schema;
pub(crate) use shapes::seconds;
pub use shapes::{event, state};

/// The header's `retake` key.
const VERSION: u64 = 1;

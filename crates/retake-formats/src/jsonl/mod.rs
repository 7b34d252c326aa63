//! A replay as text: a header line, then one line of JSON for each frame.
//!
//! [`Importer`](crate::Importer) reads it, and `docs/text-format.md` describes it.

mod bare;
mod edits;
mod export;
mod ids;
mod import;
mod line;
mod mirror;
mod nulls;
mod outline;
mod parse;
mod quoting;
mod references;
mod samples;
mod shapes;
mod structure;
mod text;

pub use export::Exporter;
pub(crate) use import::import;
pub use import::schema;

//! Codes residuals by tables that stay the same within a block, which is quicker than learning.
//!
//! A context picks the table of a residual's length. Its stream lies at the end of the block's plain
//! bytes and is read backwards, because a writer has to code the last residual first.

mod priors;
mod reader;
mod symbols;
mod writer;

pub(super) use priors::{ADDED, IMPLIED, MOVED, TOP_LEVEL};
pub(super) use reader::TabledReader;
pub(super) use symbols::{Tabled, UNCODED};
pub(super) use writer::TabledWriter;

//! Rows: how they are stored in columns, and the untyped way to read and write them.

pub(crate) mod arena;
mod batch;
pub(crate) mod column;
mod handle;
pub(crate) mod mask;
pub(crate) mod number;
pub(crate) mod part;
pub(crate) mod prefetch;
pub(crate) mod processor;
mod quantise;
pub(crate) mod rows;
#[cfg(target_arch = "x86_64")]
mod singles;
mod view;

pub use batch::RowBatch;
pub use column::Column;
pub use handle::{ComponentHandle, FieldHandle};
pub use number::Number;
pub use view::{OwnedRow, Row};

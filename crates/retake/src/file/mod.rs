//! The container. `docs/format.md` specifies it, and must change with it.

mod attachment;
pub(crate) mod bytes;
pub(crate) mod create;
mod cut;
pub(crate) mod index;
pub(crate) mod past;
pub(crate) mod piece;
pub(crate) mod preface;
pub(crate) mod record;
pub(crate) mod replay;
pub(crate) mod scan;
pub(crate) mod segments;
pub(crate) mod source;
mod stale;

pub use attachment::Attachment;
pub use replay::{Replay, ReplayBuilder};

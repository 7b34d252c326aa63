//! Turns, prediction and the recent past that both ends draw and rewind from.

pub(crate) mod correction;
pub(crate) mod prediction;
pub(crate) mod timeline;
pub(crate) mod turn;

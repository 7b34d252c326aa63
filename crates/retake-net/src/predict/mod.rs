//! Turns, prediction and the recent past that both ends draw and rewind from.

pub(crate) mod correction;
mod divergence;
pub(crate) mod group;
mod history;
pub(crate) mod inputs;
pub(crate) mod prediction;
pub(crate) mod request;
pub(crate) mod rounding;
mod smoothing;
pub(crate) mod timeline;
pub(crate) mod tolerance;
pub(crate) mod turn;

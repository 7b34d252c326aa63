//! Codes integers, and floats that are not in a vector with a precision.

mod change;
mod choice;
mod mode;
mod state;

pub(super) use change::ScalarChange;
pub(super) use state::{Scalar, ScalarModel};

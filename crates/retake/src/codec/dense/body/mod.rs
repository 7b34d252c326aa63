//! Codes the rows of rigid bodies, with all their vectors side by side.
//!
//! It knows nothing of values that recur, which is what makes it quick. A writer chooses it for a
//! component that had few of those in the segment before.

mod advance;
mod coder;
mod motion;
mod plan;
mod residuals;
mod survey;

pub(super) use advance::Body;
pub(super) use coder::BodyCoder;
pub(super) use plan::BodyPlan;
pub(super) use survey::Survey;

//! Questions about replays, answered as JSON.

mod diff;
mod history;

pub use diff::diff;
pub use history::History;

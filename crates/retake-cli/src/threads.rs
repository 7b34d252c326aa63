//! How many cores a pass over a whole replay uses.

use std::num::NonZero;
use std::path::Path;

use retake_formats::Pass;

use crate::remote;

#[derive(clap::Args)]
pub struct Threads {
    /// Decode on this many threads at most [default: one for each core, or 1 for a URL]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZero<usize>>,
}

impl Threads {
    pub fn pass(&self, replay: &Path) -> Pass {
        // A server is read with the fewest requests from start to end.
        let for_url = replay.to_str().is_some_and(remote::is_url).then_some(1);
        match self.threads.map(NonZero::get).or(for_url) {
            Some(threads) => Pass::new().threads(threads),
            None => Pass::new(),
        }
    }
}

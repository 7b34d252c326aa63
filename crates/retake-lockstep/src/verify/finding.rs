use serde::{Deserialize, Serialize};

use crate::Verdict;

/// A verdict, with what two reruns that accuse a player must also agree on.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Finding {
    pub verdict: Verdict,
    /// Of the state that the rerun stopped in.
    pub hash: Option<u32>,
}

impl From<Verdict> for Finding {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, hash: None }
    }
}

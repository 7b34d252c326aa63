use std::sync::Arc;

use retake::{Replay, Result};

use crate::cursor::{Cursor, PlayerPool};
use crate::point::Point;

/// Answers queries about one replay. Damage is passed over, and reported as a gap.
///
/// It keeps players between queries, so that playing on needs no seek from a checkpoint.
#[derive(Clone, Debug)]
pub struct Inspector {
    replay: Replay,
    identity: Arc<str>,
    players: PlayerPool,
}

impl Inspector {
    /// Makes one with players of its own.
    pub fn new(replay: Replay) -> Self {
        Self::pooled(replay, "", &PlayerPool::default())
    }

    /// Makes one that shares its players, so that many replays take a bounded amount of memory.
    ///
    /// `identity` names these bytes, and those that will follow them, for good. A player is used
    /// again only for the same identity and the same length.
    pub fn pooled(replay: Replay, identity: impl Into<Arc<str>>, players: &PlayerPool) -> Self {
        Self { replay, identity: identity.into(), players: players.clone() }
    }

    /// The replay that it reads.
    pub fn replay(&self) -> &Replay {
        &self.replay
    }

    /// A player at the last readable frame at or before a point.
    pub(crate) fn cursor(&self, at: Point) -> Result<Cursor> {
        Cursor::new(&self.players, &self.identity, &self.replay, at)
    }
}

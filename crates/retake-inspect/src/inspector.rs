use std::sync::Arc;

use retake::{Replay, Result};

use crate::cursor::Cursor;
use crate::point::Point;
use crate::pool::{PlayerKind, PlayerPool};

/// The most that an answer takes while it is made. It is less for a world that is small.
const ANSWER_BYTES: usize = 64 << 20;
/// What to allow a player for an entity, and for a byte of its world's rows. It holds two worlds
/// during a seek.
const BYTES_AN_ENTITY: usize = 768;
const COPIES_OF_A_ROW: usize = 12;

/// Answers queries about one replay. Damage is passed over, and reported as a gap.
///
/// It keeps players between queries, so that playing on needs no seek from a checkpoint.
#[derive(Clone, Debug)]
pub struct Inspector {
    replay: Replay,
    kind: PlayerKind,
    players: PlayerPool,
    /// The bytes that the pool's other players may keep.
    spare_memory: usize,
}

impl Inspector {
    /// Makes one with players of its own.
    pub fn new(replay: Replay) -> Self {
        Self::pooled(replay, "", &PlayerPool::default())
    }

    /// Makes one that shares its players, so that many replays take a bounded amount of memory.
    ///
    /// `identity` names these bytes, and those that will follow them, for good. A player is used
    /// again only for the same identity, and never once it has read further than `replay`.
    pub fn pooled(replay: Replay, identity: impl Into<Arc<str>>, players: &PlayerPool) -> Self {
        let kind = PlayerKind { identity: identity.into(), memory: usize::MAX };
        Self { replay, kind, players: players.clone(), spare_memory: usize::MAX }
    }

    /// Bounds a query to `memory` bytes, and the pool's other players to `spare_memory`.
    ///
    /// A world that needs more is a [`Limit`](retake::ErrorKind::Limit) error, before that is taken.
    #[must_use]
    pub fn within(self, memory: usize, spare_memory: usize) -> Self {
        let for_player = memory - ANSWER_BYTES.min(memory / 3 * 2);
        let mut limits = *self.replay.schema().limits();
        for limit in [&mut limits.entities, &mut limits.events] {
            *limit = (*limit).min(for_player / BYTES_AN_ENTITY);
        }
        for limit in [&mut limits.world_bytes, &mut limits.value_bytes, &mut limits.record_bytes] {
            *limit = (*limit).min(for_player / COPIES_OF_A_ROW);
        }
        let kind = PlayerKind { memory, ..self.kind };
        Self { replay: self.replay.with_limits(limits), kind, players: self.players, spare_memory }
    }

    /// The replay that it reads.
    pub fn replay(&self) -> &Replay {
        &self.replay
    }

    /// Takes in what has been written to an unfinished replay.
    pub fn refresh(&mut self) -> Result<()> {
        self.replay.refresh().map(drop)
    }

    pub(crate) fn memory(&self) -> usize {
        self.kind.memory
    }

    /// Every query does this before it takes memory.
    pub(crate) fn make_room(&self) {
        self.players.shrink_to(self.spare_memory);
    }

    /// A player at the last readable frame at or before a point.
    pub(crate) fn cursor(&self, at: Point) -> Result<Cursor> {
        let player = self.players.take(&self.kind, &self.replay, at);
        self.make_room();
        Cursor::new(player, &self.players, &self.kind, at)
    }
}

//! Players that are kept between queries.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use retake::{Player, Replay};

use crate::point::{FrameTime, Point};

/// The players that no query is using. Clones share them.
#[derive(Clone)]
pub struct PlayerPool {
    /// The oldest first.
    idle: Arc<Mutex<Vec<Idle>>>,
    most: usize,
}

struct Idle {
    kind: PlayerKind,
    player: Player,
}

/// Players of one kind can stand in for each other.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PlayerKind {
    /// Of the replay.
    pub identity: Arc<str>,
    /// The most that its limits let it take, in bytes.
    pub memory: usize,
}

impl PlayerPool {
    /// Makes one that keeps up to `most` players, each with a world. The default is 8.
    pub fn new(most: usize) -> Self {
        // If the list grew after a world, it would keep an allocator from returning that memory.
        Self { idle: Arc::new(Mutex::new(Vec::with_capacity(most.min(64) + 1))), most }
    }

    /// Drops the oldest players until the rest take at most `bytes`.
    pub fn shrink_to(&self, bytes: usize) {
        let mut idle = self.lock();
        let mut total = 0_usize;
        let last_surplus = idle.iter().rposition(|each| {
            total = total.saturating_add(each.kind.memory);
            total > bytes
        });
        let surplus: Vec<_> = idle.drain(..last_surplus.map_or(0, |last| last + 1)).collect();
        // Freeing a large world takes a while, and need not hold up the others.
        drop(idle);
        drop(surplus);
    }

    /// The most memory that a kept player of this replay was given, if there is one.
    pub fn memory_of(&self, identity: &str) -> Option<usize> {
        let idle = self.lock();
        idle.iter().filter(|it| *it.kind.identity == *identity).map(|it| it.kind.memory).max()
    }

    /// The player that has the least to decode before it reaches `at`.
    pub(crate) fn take(&self, kind: &PlayerKind, replay: &Replay, at: Point) -> Player {
        let mut idle = self.lock();
        let usable = idle.iter().enumerate().filter_map(|(index, each)| {
            // One that has read further would give away what a broadcast delay holds back.
            let fits = each.kind == *kind && each.player.replay().bytes() <= replay.bytes();
            let moment = FrameTime::of(each.player.frame()?, each.player.replay());
            (fits && at.admits(moment)).then_some((moment.tick, index))
        });
        let found = usable.max().map(|(_, index)| idle.remove(index).player);
        drop(idle);
        let is_level = |player: &Player| player.replay().bytes() == replay.bytes();
        let caught_up = found.and_then(|mut player| {
            (is_level(&player) || player.refresh().is_ok() && is_level(&player)).then_some(player)
        });
        caught_up.unwrap_or_else(|| Player::untyped(replay))
    }

    pub(crate) fn keep(&self, kind: PlayerKind, player: Player) {
        let mut idle = self.lock();
        idle.push(Idle { kind, player });
        let surplus = (idle.len() > self.most).then(|| idle.remove(0));
        drop(idle);
        drop(surplus);
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Idle>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Default for PlayerPool {
    fn default() -> Self {
        Self::new(8)
    }
}

impl fmt::Debug for PlayerPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let idle = self.lock().len();
        f.debug_struct("PlayerPool").field("idle", &idle).field("most", &self.most).finish()
    }
}

//! Players that pass over damage, and are kept between queries.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use retake::{ErrorKind, Frame, Player, Replay, Result, World};
use serde::Serialize;

use crate::point::{FrameTime, Point, seconds};

/// A stretch with no frames, in seconds from the first frame.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Gap {
    /// The last frame before it.
    pub from: f64,
    /// The first frame after it, or the end of the replay.
    pub to: f64,
    /// What is wrong there, unless the recording was only paused.
    pub damage: Option<String>,
}

struct Idle {
    /// Of its replay.
    identity: Arc<str>,
    player: Player,
}

/// The players that no query is using. Clones share them.
#[derive(Clone)]
pub struct PlayerPool {
    /// The oldest first.
    idle: Arc<Mutex<Vec<Idle>>>,
    most: usize,
}

impl PlayerPool {
    /// Makes one that keeps up to `most` players, each with a world. The default is 8.
    pub fn new(most: usize) -> Self {
        Self { idle: Arc::default(), most }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Idle>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The player that has the least to decode before it reaches `at`.
    fn take(&self, wanted: &str, replay: &Replay, at: Point) -> Player {
        let mut idle = self.lock();
        let usable = idle.iter().enumerate().filter_map(|(index, Idle { identity, player })| {
            // One that has read further would give away what a broadcast delay holds back.
            let same = **identity == *wanted && player.replay().bytes() == replay.bytes();
            let moment = FrameTime::of(player.frame()?, player.replay());
            (same && at.admits(moment)).then_some((moment.tick, index))
        });
        match usable.max() {
            Some((_, index)) => idle.remove(index).player,
            None => Player::untyped(replay),
        }
    }

    fn keep(&self, identity: Arc<str>, player: Player) {
        let mut idle = self.lock();
        idle.push(Idle { identity, player });
        let surplus = (idle.len() > self.most).then(|| idle.remove(0));
        // Freeing a large world takes a while, and need not hold up the others.
        drop(idle);
        drop(surplus);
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

/// A player at a frame, for which damage is a gap.
pub(super) struct Cursor {
    player: Player,
    players: PlayerPool,
    identity: Arc<str>,
    moment: FrameTime,
    /// The gaps that it has passed.
    gaps: Vec<Gap>,
}

impl Cursor {
    pub fn new(
        players: &PlayerPool,
        identity: &Arc<str>,
        replay: &Replay,
        at: Point,
    ) -> Result<Self> {
        let mut cursor = Self {
            player: players.take(identity, replay, at),
            players: players.clone(),
            identity: identity.clone(),
            moment: FrameTime::default(),
            gaps: Vec::new(),
        };
        cursor.seek(at)?;
        Ok(cursor)
    }

    /// Moves to the last readable frame at or before a point, or else to the first that is.
    pub fn seek(&mut self, at: Point) -> Result<()> {
        let replay = self.replay().clone();
        let mut at = at.within(&replay);
        loop {
            let sought = match at {
                Point::Time(time) => self.player.seek(time),
                Point::Tick(tick) => self.player.seek_tick(tick),
            };
            let error = match sought {
                Ok(frame) => {
                    self.moment = FrameTime::of(frame, &replay);
                    return Ok(());
                }
                Err(error) => error,
            };
            let Some(lost) = error.lost_ticks() else { return Err(error) };
            let unreadable =
                if let Point::Tick(tick) = at { tick.min(lost.first) } else { lost.first };
            if Some(unreadable) <= replay.first_tick() {
                self.player = Player::untyped(&replay);
                self.moment = FrameTime::default();
                return if self.step()? { Ok(()) } else { Err(error) };
            }
            at = Point::Tick(unreadable - 1);
        }
    }

    /// Moves to the next readable frame. False if there is none.
    pub fn step(&mut self) -> Result<bool> {
        let from = self.moment.time;
        let mut damage = None;
        let moved = loop {
            match self.player.step() {
                Ok(frame) => break frame.is_some(),
                Err(error) if error.kind() == ErrorKind::Damaged => {
                    damage.get_or_insert(error.to_string());
                }
                Err(error) => return Err(error),
            }
        };
        let mut to = seconds(self.replay().duration());
        let mut paused = false;
        if let Some(frame) = self.player.frame().filter(|_| moved) {
            self.moment = FrameTime::of(frame, self.player.replay());
            to = self.moment.time;
            paused = frame.follows_gap();
        }
        if paused || damage.is_some() {
            self.gaps.push(Gap { from, to, damage });
        }
        Ok(moved)
    }

    pub fn replay(&self) -> &Replay {
        self.player.replay()
    }

    pub fn moment(&self) -> FrameTime {
        self.moment
    }

    pub fn world(&self) -> &World {
        self.player.world()
    }

    pub fn frame(&self) -> Frame<'_> {
        self.player.frame().expect("a cursor is made only once it has reached a frame")
    }

    /// Leaves its player for a later query, and returns the gaps that it passed.
    pub fn finish(self) -> Vec<Gap> {
        self.players.keep(self.identity, self.player);
        self.gaps
    }
}

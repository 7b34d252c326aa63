//! Players that pass over damage, and are kept between requests.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use retake::{ErrorKind, Frame, Player, Replay, World};
use serde::Serialize;

use super::Opened;
use super::point::{Moment, Point, seconds};
use super::refusal::Refusal;

/// A stretch with no frames, in seconds from the first frame.
#[derive(Debug, Serialize)]
pub(super) struct Gap {
    pub from: f64,
    pub to: f64,
    /// What is wrong there, unless the recording was only paused.
    pub damage: Option<String>,
}

/// A player, with the identity of its replay.
type Idle = (Arc<str>, Player);

/// The players that no request is using, the oldest first.
#[derive(Clone)]
pub(super) struct Players {
    idle: Arc<Mutex<Vec<Idle>>>,
    most: usize,
}

impl Players {
    pub fn new(most: usize) -> Self {
        Self { idle: Arc::default(), most }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Idle>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The player that has the least to decode before it reaches `at`.
    fn take(&self, opened: &Opened, at: Point) -> Player {
        let mut idle = self.lock();
        let usable = idle.iter().enumerate().filter_map(|(index, (identity, player))| {
            // One that has read further would give away what a broadcast delay holds back.
            let same =
                *identity == opened.identity && player.replay().bytes() == opened.replay.bytes();
            let moment = Moment::of(player.frame()?, player.replay());
            (same && at.admits(moment)).then_some((moment.tick, index))
        });
        match usable.max() {
            Some((_, index)) => idle.remove(index).1,
            None => Player::untyped(&opened.replay),
        }
    }

    fn keep(&self, identity: Arc<str>, player: Player) {
        let mut idle = self.lock();
        idle.push((identity, player));
        let surplus = (idle.len() > self.most).then(|| idle.remove(0));
        // Freeing a large world takes a while, and need not hold up the others.
        drop(idle);
        drop(surplus);
    }
}

/// A player at a frame, for which damage is a gap.
pub(super) struct Cursor {
    player: Player,
    players: Players,
    identity: Arc<str>,
    moment: Moment,
    /// The gaps that it has passed.
    gaps: Vec<Gap>,
}

impl Cursor {
    pub fn new(players: &Players, opened: &Opened, at: Point) -> Result<Self, Refusal> {
        let mut cursor = Self {
            player: players.take(opened, at),
            players: players.clone(),
            identity: opened.identity.clone(),
            moment: Moment::default(),
            gaps: Vec::new(),
        };
        cursor.seek(at)?;
        Ok(cursor)
    }

    /// Moves to the last readable frame at or before a point, or else to the first that is.
    pub fn seek(&mut self, at: Point) -> Result<(), Refusal> {
        let replay = self.replay().clone();
        let mut at = at.within(&replay);
        loop {
            let sought = match at {
                Point::Time(time) => self.player.seek(time),
                Point::Tick(tick) => self.player.seek_tick(tick),
            };
            let error = match sought {
                Ok(frame) => {
                    self.moment = Moment::of(frame, &replay);
                    return Ok(());
                }
                Err(error) => error,
            };
            let Some(lost) = error.lost_ticks() else { return Err(error.into()) };
            let unreadable =
                if let Point::Tick(tick) = at { tick.min(lost.first) } else { lost.first };
            if Some(unreadable) <= replay.first_tick() {
                (self.player, self.moment) = (Player::untyped(&replay), Moment::default());
                return if self.step()? { Ok(()) } else { Err(error.into()) };
            }
            at = Point::Tick(unreadable - 1);
        }
    }

    /// Moves to the next readable frame. False if there is none.
    pub fn step(&mut self) -> Result<bool, Refusal> {
        let (from, mut damage) = (self.moment.time, None);
        let moved = loop {
            match self.player.step() {
                Ok(frame) => break frame.is_some(),
                Err(error) if error.kind() == ErrorKind::Damaged => {
                    damage.get_or_insert(error.to_string());
                }
                Err(error) => return Err(error.into()),
            }
        };
        let (mut to, mut paused) = (seconds(self.replay().duration()), false);
        if let Some(frame) = self.player.frame().filter(|_| moved) {
            self.moment = Moment::of(frame, self.player.replay());
            (to, paused) = (self.moment.time, frame.follows_gap());
        }
        if paused || damage.is_some() {
            self.gaps.push(Gap { from, to, damage });
        }
        Ok(moved)
    }

    pub fn replay(&self) -> &Replay {
        self.player.replay()
    }

    pub fn moment(&self) -> Moment {
        self.moment
    }

    pub fn world(&self) -> &World {
        self.player.world()
    }

    pub fn frame(&self) -> Frame<'_> {
        self.player.frame().expect("a cursor is made only once it has reached a frame")
    }

    /// Leaves its player for a later request, and returns the gaps that it passed.
    pub fn finish(self) -> Vec<Gap> {
        self.players.keep(self.identity, self.player);
        self.gaps
    }
}

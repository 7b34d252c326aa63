//! A player that passes over damage.

use retake::{ErrorKind, Frame, Player, Replay, Result, World};
use serde::Serialize;

use crate::point::{FrameTime, Point, seconds};
use crate::pool::{PlayerKind, PlayerPool};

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

/// What came of [`Cursor::advance`].
pub(super) enum Progress {
    Moved,
    Ended,
    /// The source has not got the next bytes yet.
    Starved,
}

/// A player at a frame, for which damage is a gap.
pub(super) struct Cursor {
    player: Player,
    players: PlayerPool,
    kind: PlayerKind,
    moment: FrameTime,
    has_advanced: bool,
    /// Set between meeting damage and finding the frame after it.
    is_in_damage: bool,
    /// The gaps that it has passed.
    gaps: Vec<Gap>,
}

impl Cursor {
    pub fn new(player: Player, players: &PlayerPool, kind: &PlayerKind, at: Point) -> Result<Self> {
        let mut cursor = Self {
            player,
            players: players.clone(),
            kind: kind.clone(),
            moment: FrameTime::default(),
            has_advanced: false,
            is_in_damage: false,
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
                // Unlike a seek, this gives the frame's events.
                Point::Tick(tick) if Some(tick) == replay.first_tick() => self.player.restart(),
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
                    self.is_in_damage = true;
                }
                Err(error) => return Err(error),
            }
        };
        self.is_in_damage = false;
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

    /// Steps, for a query that can stop anywhere. It waits for bytes only if it has got nowhere.
    pub fn advance(&mut self) -> Result<Progress> {
        let has_advanced = std::mem::replace(&mut self.has_advanced, true);
        match self.step() {
            Ok(true) => Ok(Progress::Moved),
            Ok(false) => Ok(Progress::Ended),
            Err(error) if error.would_block() && has_advanced => Ok(Progress::Starved),
            Err(error) => Err(error),
        }
    }

    /// The gaps that it has passed so far.
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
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
        // The next query would take that damage for a pause.
        if !self.is_in_damage {
            self.players.keep(self.kind, self.player);
        }
        self.gaps
    }
}

//! The frames just behind and ahead of the one shown, for blending and for reverse play.

use std::collections::VecDeque;

use super::Player;
use super::position::Target;
use super::reader::Reader;
use crate::time::{SECOND, Stamp};
use crate::world::delta::{Delta, Moment, Step};
use crate::{Error, ErrorKind, Result};

/// How far blending looks for an entity's samples, each way.
pub(super) const HORIZON: u64 = SECOND;

pub(super) struct Reel {
    pub player: Player,
    /// The frame shown. Absent before the first.
    pub shown: Option<Moment>,
    /// Each leads on to its frame. The nearest is at the front.
    pub ahead: VecDeque<Step>,
    /// Each leads back to its frame. The nearest is at the back.
    pub behind: Trail,
    pub budget: usize,
    pub damage: Vec<Error>,
}

#[derive(Default)]
pub(super) struct Trail {
    pub steps: VecDeque<Step>,
    bytes: usize,
}

impl Trail {
    /// Adds the nearest, and forgets the furthest past `budget`. One always fits.
    fn push(&mut self, step: Step, budget: usize) {
        self.bytes += step.bytes();
        self.steps.push_back(step);
        while self.bytes > budget && self.steps.len() > 1 {
            self.forget_furthest();
        }
    }

    fn pop(&mut self) -> Option<Step> {
        self.steps.pop_back().inspect(|step| self.bytes -= step.bytes())
    }

    fn forget_furthest(&mut self) {
        self.bytes -= self.steps.pop_front().map_or(0, |step| step.bytes());
    }
}

impl Reel {
    pub fn new(player: Player, budget: usize) -> Self {
        let shown = player.frame().map(|frame| frame.moment().clone());
        Self {
            player,
            shown,
            ahead: VecDeque::new(),
            behind: Trail::default(),
            budget,
            damage: Vec::new(),
        }
    }

    pub fn stamp(&self) -> Option<Stamp> {
        self.shown.as_ref().map(|moment| moment.stamp)
    }

    /// The next frame, if there is one.
    pub fn peek(&mut self) -> Result<Option<&Moment>> {
        if self.ahead.is_empty() {
            self.read_ahead()?;
        }
        Ok(self.ahead.front().map(|step| &step.moment))
    }

    /// Shows the next frame. False if there is none.
    pub fn forward(&mut self) -> Result<bool> {
        self.peek()?;
        let Some(Step { moment, delta }) = self.ahead.pop_front() else { return Ok(false) };
        // Blending looks back only across frames that have stale entities.
        if moment.stale.is_empty() {
            self.behind = Trail::default();
        } else if let Some(shown) = self.shown.take() {
            let undo = self.player.world.state.inverse(&delta);
            self.behind.push(Step { moment: shown, delta: undo }, self.budget);
            while self
                .behind
                .steps
                .get(1)
                .is_some_and(|step| step.moment.stamp.time + HORIZON < moment.stamp.time)
            {
                self.behind.forget_furthest();
            }
        }
        self.shown = Some(moment);
        self.player.world.apply(&delta).map(|()| true)
    }

    /// Shows the frame before. False if there is none.
    pub fn back(&mut self) -> Result<bool> {
        if self.behind.steps.is_empty() {
            self.read_behind()?;
        }
        let Some(Step { moment, delta }) = self.behind.pop() else { return Ok(false) };
        let (redo, horizon) =
            (self.player.world.state.inverse(&delta), moment.stamp.time + HORIZON);
        let left = self.shown.replace(moment).unwrap_or_default();
        self.ahead.push_front(Step { moment: left, delta: redo });
        let needed = self
            .ahead
            .iter()
            .position(|step| step.moment.stale.is_empty() || step.moment.stamp.time > horizon);
        self.ahead.truncate(needed.map_or(usize::MAX, |last| last + 1));
        self.player.world.apply(&delta).map(|()| true)
    }

    /// Goes toward a target, spending `work`. True once it is shown.
    pub fn seek(&mut self, target: Target, work: &mut u64) -> Result<bool> {
        if !self.player.reader.seek(target, work)? {
            return Ok(false);
        }
        self.shown = Some(self.player.land()?);
        self.ahead.clear();
        self.behind = Trail::default();
        Ok(true)
    }

    /// Reads as far each way as it takes to find the samples of the entities that are stale.
    pub fn surround(&mut self) -> Result<()> {
        let Some(shown) = &self.shown else { return Ok(()) };
        let (now, stale) =
            (shown.stamp.time, if shown.gap { Vec::new() } else { shown.stale.clone() });
        let mut unsampled = stale;
        let mut index = 0;
        while !unsampled.is_empty() {
            if index == self.behind.steps.len() && !self.read_behind()? {
                break;
            }
            let Some(Step { moment, .. }) = self.behind.steps.iter().rev().nth(index) else {
                break;
            };
            let open = !moment.gap && moment.stamp.time + HORIZON >= now;
            unsampled.retain(|entity| open && moment.stale.binary_search(entity).is_ok());
            index += 1;
        }
        let mut unsampled = self.peek()?.map_or(Vec::new(), |next| next.stale.clone());
        let (mut index, mut bytes) = (1, 0);
        while !unsampled.is_empty()
            && bytes < self.budget
            && (index < self.ahead.len() || self.read_ahead()?)
        {
            let step = &self.ahead[index];
            let open = !step.moment.gap && step.moment.stamp.time <= now + HORIZON;
            unsampled.retain(|entity| open && step.moment.stale.binary_search(entity).is_ok());
            (index, bytes) = (index + 1, bytes + step.bytes());
        }
        Ok(())
    }

    fn read_ahead(&mut self) -> Result<bool> {
        let furthest = self.ahead.back().map(|step| step.moment.stamp).or(self.stamp());
        let Player { reader, migration, .. } = &mut self.player;
        reader.return_to(furthest)?;
        if !advance_past_damage(reader, &mut self.damage)? {
            return Ok(false);
        }
        let mut step = Step::default();
        migration.moment(&reader.current.moment, &mut step.moment);
        step.delta = migration
            .delta(&reader.current.delta)
            .unwrap_or_else(|| std::mem::take(&mut reader.current.delta));
        self.ahead.push_back(step);
        Ok(true)
    }

    /// Decodes the segment before the furthest frame behind, and keeps as much as fits the budget.
    fn read_behind(&mut self) -> Result<bool> {
        let Some(end) = self.behind.steps.front().map(|step| step.moment.stamp).or(self.stamp())
        else {
            return Ok(false);
        };
        let room = self.budget.saturating_sub(self.behind.bytes);
        if room < self.behind.bytes {
            return Ok(false);
        }
        let earlier = self
            .player
            .replay()
            .index()
            .segments
            .partition_point(|segment| segment.first.tick < end.tick);
        let mut reader = Reader::new(self.player.replay());
        reader.keeps_undo = true;
        // A segment that is lost whole gives nothing, and the one before it is tried.
        for segment in (0..earlier).rev() {
            reader.rewind(segment);
            let (mut trail, mut previous) = (Trail::default(), None);
            while reader.at.is_none_or(|at| at.tick < end.tick)
                && advance_past_damage(&mut reader, &mut self.damage)?
            {
                let undo: Delta = std::mem::take(&mut reader.undo);
                let mut moment = Moment::default();
                self.player.migration.moment(&reader.current.moment, &mut moment);
                if let Some(moment) = previous.replace(moment) {
                    trail.push(
                        Step { moment, delta: self.player.migration.delta(&undo).unwrap_or(undo) },
                        room,
                    );
                }
            }
            if reader.at == Some(end) && !trail.steps.is_empty() {
                // Only a reader that came through the damage knows that a gap precedes this frame.
                let first = self
                    .behind
                    .steps
                    .front_mut()
                    .map(|step| &mut step.moment)
                    .or(self.shown.as_mut());
                first.into_iter().for_each(|moment| moment.gap |= reader.current.moment.gap);
                trail.steps.append(&mut self.behind.steps);
                trail.bytes += self.behind.bytes;
                self.behind = trail;
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn advance_past_damage(reader: &mut Reader, damage: &mut Vec<Error>) -> Result<bool> {
    loop {
        match reader.advance() {
            Err(error) if error.kind() == ErrorKind::Damaged => {
                if damage.iter().all(|known| known.lost_ticks() != error.lost_ticks()) {
                    damage.push(error);
                }
            }
            other => return other,
        }
    }
}

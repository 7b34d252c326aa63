//! The frames just behind and ahead of the one shown, for blending and for reverse play.

use std::collections::VecDeque;

use super::Player;
use super::position::Target;
use super::reader::{Reader, work_of};
use super::rewind::{Rewind, Trail};
use super::seek::Seek;
use crate::time::{SECOND, Stamp};
use crate::world::delta::{Moment, Step};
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
    /// Reading behind that ran out of work.
    pub rewind: Option<Rewind>,
    /// What this call may still decode, in rows.
    pub work: u64,
    /// Whether something in this call was left undone for lack of work.
    pub spent: bool,
    pub damage: Vec<Error>,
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
            rewind: None,
            work: u64::MAX,
            spent: false,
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

    /// Goes on with a seek. True once its frame is shown.
    pub fn seek(&mut self, seek: &mut Seek) -> Result<bool> {
        let on_damage = |error| {
            note_damage(&mut self.damage, error);
            Ok(())
        };
        if !seek.run(&mut self.player.reader, &mut self.work, on_damage)? {
            self.spent = !seek.is_hopeless();
            return Ok(false);
        }
        let shown = self.shown.insert(self.player.land()?);
        shown.gap |= !seek.asked.admits(shown.stamp);
        self.ahead.clear();
        (self.behind, self.rewind) = (Trail::default(), None);
        Ok(true)
    }

    pub fn has_work(&mut self) -> bool {
        self.spent |= self.work == 0;
        self.work > 0
    }

    /// Reads as far each way as it takes to find the samples of the entities that are stale.
    pub fn surround(&mut self) -> Result<()> {
        self.read_samples_ahead()?;
        self.read_samples_behind()
    }

    fn read_samples_behind(&mut self) -> Result<()> {
        let Some(shown) = self.shown.as_ref().filter(|shown| !shown.gap) else { return Ok(()) };
        let (now, mut unsampled) = (shown.stamp.time, shown.stale.clone());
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
        Ok(())
    }

    fn read_samples_ahead(&mut self) -> Result<()> {
        let Some(Stamp { time: now, .. }) = self.stamp() else { return Ok(()) };
        let mut unsampled = self.peek()?.map_or(Vec::new(), |next| next.stale.clone());
        let (mut index, mut bytes) = (1, 0);
        while !unsampled.is_empty() && bytes < self.budget {
            if index == self.ahead.len() {
                if !(self.has_work() && self.read_ahead()?) {
                    break;
                }
                self.work = self.work.saturating_sub(work_of(&self.ahead[index].delta));
            }
            let step = &self.ahead[index];
            let open = !step.moment.gap && step.moment.stamp.time <= now + HORIZON;
            unsampled.retain(|entity| open && step.moment.stale.binary_search(entity).is_ok());
            (index, bytes) = (index + 1, bytes + step.bytes());
        }
        Ok(())
    }

    fn read_ahead(&mut self) -> Result<bool> {
        let furthest = self.ahead.back().map(|step| step.moment.stamp).or(self.stamp());
        match furthest {
            None => self.player.reader.rewind(0),
            Some(stamp) if Some(stamp) == self.player.reader.at => {}
            Some(Stamp { tick, .. }) => {
                if !(self.has_work()
                    && self.player.reader.seek(Target::Tick(tick), &mut self.work)?)
                {
                    self.spent = true;
                    return Ok(false);
                }
            }
        }
        let Player { reader, migration, .. } = &mut self.player;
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
}

fn note_damage(damage: &mut Vec<Error>, error: Error) {
    if damage.iter().all(|known| known.lost_ticks() != error.lost_ticks()) {
        damage.push(error);
    }
}

pub(super) fn advance_past_damage(reader: &mut Reader, damage: &mut Vec<Error>) -> Result<bool> {
    loop {
        match reader.advance() {
            Err(error) if error.kind() == ErrorKind::Damaged => note_damage(damage, error),
            other => return other,
        }
    }
}

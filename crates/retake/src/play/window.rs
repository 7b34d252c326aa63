//! The frames just behind and ahead of the one shown, for blending and for reverse play.

use std::collections::VecDeque;

use super::Player;
use super::behind::Behind;
use super::damage::{pass_damage, past_damage};
use super::position::Target;
use super::reader::work_of;
use super::seek::Seek;
use crate::diff::baseline::Baseline;
use crate::diff::delta::{Delta, Moment, Step};
use crate::time::{SECOND, Stamp};
use crate::{Error, Result};

/// How far blending looks for an entity's samples, each way.
pub(super) const HORIZON: u64 = SECOND;

pub(super) struct FrameWindow {
    pub player: Player,
    /// The frame shown. Absent before the first.
    pub shown: Option<Moment>,
    /// Each leads on to its frame. The nearest is at the front.
    pub ahead: VecDeque<Step>,
    pub behind: Behind,
    pub budget: usize,
    /// How many frames this call has gone back.
    pub gone_back: usize,
    /// What this call may still decode, in rows.
    pub work: u64,
    /// Whether something in this call was left undone for lack of work.
    pub spent: bool,
    pub damage: Vec<Error>,
    /// Kept for its memory.
    spare: Delta,
}

impl FrameWindow {
    pub fn new(player: Player, budget: usize) -> Self {
        let shown = player.frame().map(|frame| frame.moment().clone());
        Self {
            player,
            shown,
            ahead: VecDeque::new(),
            behind: Behind::default(),
            budget,
            gone_back: 0,
            work: u64::MAX,
            spent: false,
            damage: Vec::new(),
            spare: Delta::default(),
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
        let Some(step) = self.ahead.pop_front() else { return Ok(false) };
        let undo = if self.shown.is_some() { self.undo_of(&step) } else { None };
        let Step { moment, mut delta } = step;
        let applied = self.player.world.absorb(&mut delta);
        if let Err(error) = self.player.check_applied(applied, self.stamp(), moment.stamp.tick) {
            self.ahead.clear();
            return pass_damage(error, &mut self.damage).map(|()| false);
        }
        self.spare = delta;
        let back = undo.zip(self.shown.take()).map(|(delta, moment)| Step { moment, delta });
        self.keep_behind(back, &moment);
        self.shown = Some(moment);
        Ok(true)
    }

    /// Shows the frame before. False if there is none.
    pub fn back(&mut self) -> Result<bool> {
        self.behind.forget_seek_steps();
        self.behind.is_reversing = true;
        if self.behind.ready.is_empty() {
            self.read_behind()?;
        }
        let Some(Step { moment, delta }) = self.behind.ready.pop() else { return Ok(false) };
        let mut redo = self.behind.spares.take();
        self.player.world.state.inverse_into(&delta, &mut redo);
        let stamp = moment.stamp;
        let left = self.shown.replace(moment).unwrap_or_default();
        self.behind.pace.note(stamp, &left, &delta);
        self.ahead.push_front(Step { moment: left, delta: redo });
        let ends_blends = |Step { moment, .. }: &Step| {
            moment.stale.is_empty() || moment.stamp.time > stamp.time + HORIZON
        };
        if let Some(last) = self.ahead.iter().position(ends_blends) {
            self.ahead.drain(last + 1..).for_each(|step| self.behind.spares.give(step.delta));
        }
        self.gone_back += 1;
        let applied = self.player.world.apply(&delta);
        self.behind.spares.give(delta);
        applied.map(|()| true)
    }

    /// Goes on with a seek. True once its frame is shown.
    pub fn seek(&mut self, seek: &mut Seek) -> Result<bool> {
        if self.player.source.at() == self.furthest()
            && let Some(reader) = self.player.source.as_reader()
        {
            let pending = self.ahead.make_contiguous();
            reader
                .prepare_seek(seek.asked, Baseline { state: &self.player.world.state, pending })?;
        }
        if !self.run_seek(seek)? {
            self.spent = !seek.is_hopeless();
            return Ok(false);
        }
        let shown = self.shown.insert(self.player.land()?);
        shown.gap |= !seek.asked.admits(shown.stamp);
        self.ahead.clear();
        self.adopt_seek_steps();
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
            if index == self.behind.ready.len() && !self.read_behind()? {
                break;
            }
            let Some(Step { moment, .. }) = self.behind.ready.get(index) else {
                break;
            };
            let open = !moment.gap && moment.stamp.time + HORIZON >= now;
            unsampled.retain(|entity| open && moment.stale.binary_search(entity).is_ok());
            index += 1;
        }
        self.behind.looked_back = self.behind.looked_back.max(index);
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
            index += 1;
            bytes += step.bytes();
        }
        Ok(())
    }

    fn furthest(&self) -> Option<Stamp> {
        self.ahead.back().map(|step| step.moment.stamp).or(self.stamp())
    }

    fn read_ahead(&mut self) -> Result<bool> {
        match self.furthest() {
            None => self.player.source.reset(),
            Some(stamp) if Some(stamp) == self.player.source.at() => {}
            Some(Stamp { tick, .. }) => {
                if !(self.has_work()
                    && self.player.source.seek(Target::Tick(tick), &mut self.work)?)
                {
                    self.spent = true;
                    return Ok(false);
                }
            }
        }
        let pending = self.ahead.make_contiguous();
        let advance = || match self.player.source.at() {
            // There is no frame to come back to, so the reader makes sure of this one.
            None => self.player.source.advance(),
            Some(_) => self.player.read_next(pending),
        };
        if !past_damage(&mut self.damage, advance)? {
            return Ok(false);
        }
        let Player { source, migration, .. } = &mut self.player;
        let current = source.current();
        let mut step = Step::default();
        migration.moment(&current.moment, &mut step.moment);
        step.delta = migration.delta(&current.delta).unwrap_or_else(|| {
            std::mem::replace(&mut current.delta, std::mem::take(&mut self.spare))
        });
        self.ahead.push_back(step);
        Ok(true)
    }
}

//! Keeps the way back from the frame shown, and decodes more of it before that is needed.

use super::behind::ticks_worth_keeping;
use super::damage::note_damage;
use super::reader::work_of;
use super::rewind::{Rewind, Surroundings, moment_of, undo_step};
use super::seek::Seek;
use super::source::FrameSource;
use super::window::{FrameWindow, HORIZON};
use crate::Result;
use crate::diff::delta::{Delta, Moment, Step};
use crate::time::Stamp;

/// A rewind's own world, its decoder and the frames in hand take about so many times the world's size.
const WORLDS_TO_DECODE: usize = 9;

enum Progress {
    Found,
    Unfinished,
    NothingBefore,
}

impl FrameWindow {
    /// What would undo the next frame, if blending or a turn to reverse may need that.
    pub(super) fn undo_of(&mut self, Step { moment, delta }: &Step) -> Option<Delta> {
        // Blending looks back only across frames that have stale entities.
        let is_needed = !moment.stale.is_empty() || self.ticks_to_keep(moment.stamp.tick) > 0;
        is_needed.then(|| {
            let mut undo = self.behind.spares.take();
            self.player.world.state.inverse_into(delta, &mut undo);
            undo
        })
    }

    /// Keeps the way back from `entered`, which forward play has reached, as far as it is needed.
    pub(super) fn keep_behind(&mut self, back: Option<Step>, entered: &Moment) {
        let (ticks, room) = (self.ticks_to_keep(entered.stamp.tick), self.room());
        let behind = &mut self.behind;
        behind.forget_seek_steps();
        behind.idle_source = None;
        behind.is_reversing = false;
        if ticks == 0 {
            behind.spares.free_one();
        }
        let Some(back) = back else {
            behind.cancel_rewind();
            return behind.ready.clear(&mut behind.spares);
        };
        behind.ready.push(back);
        let is_too_old = |step: &Step| {
            let (then, now) = (step.moment.stamp, entered.stamp);
            then.tick + ticks < now.tick
                && (entered.stale.is_empty() || then.time + HORIZON < now.time)
        };
        while behind.ready.nearest_first().nth_back(1).is_some_and(is_too_old) {
            behind.cancel_rewind();
            behind.ready.forget_furthest(&mut behind.spares);
        }
        if behind.rewind.as_ref().is_some_and(|it| behind.ready.bytes() + it.found.bytes() > room) {
            behind.cancel_rewind();
        }
        let found = behind.rewind.as_ref().map_or(0, |rewind| rewind.found.bytes());
        behind.ready.fit(room.saturating_sub(found), &mut behind.spares);
    }

    /// Goes on with a seek, and keeps the way back along it where that is worth while.
    pub(super) fn run_seek(&mut self, seek: &mut Seek) -> Result<bool> {
        self.behind.cancel_rewind();
        let replay = self.player.replay();
        let first = replay.index().segments.start(replay.segment_of(seek.asked)?);
        if first.is_none_or(|first| self.ticks_to_keep(first.tick) == 0) {
            self.behind.forget_seek_steps();
            let on_damage = |error| {
                note_damage(&mut self.damage, error);
                Ok(())
            };
            return seek.run(&mut *self.player.source, &mut self.work, on_damage);
        }
        // Until the seek lands, only blending needs what lies behind the frame shown.
        while self.behind.ready.len() > self.behind.looked_back {
            self.behind.ready.forget_furthest(&mut self.behind.spares);
        }
        while self.work > 0 && !seek.is_hopeless() {
            if self.seek_one_frame(seek)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn seek_one_frame(&mut self, seek: &mut Seek) -> Result<bool> {
        let room = self.room();
        let Self { player, behind, damage, .. } = self;
        let (source, migration) = (&mut *player.source, &mut player.migration);
        let before = source.at();
        if behind.seek_end != before {
            behind.forget_seek_steps();
        }
        let left = before.map(|_| moment_of(source, migration));
        let Some(reader) = source.as_reader() else { return Ok(false) };
        let on_damage = |error| {
            note_damage(damage, error);
            Ok(())
        };
        let mut undo = behind.spares.take();
        let arrived = reader.with_undo(&mut undo, |reader| seek.run(reader, &mut 1, on_damage))?;
        let Some(at) = reader.at.filter(|&at| Some(at) != before) else {
            behind.spares.give(undo);
            return Ok(arrived);
        };
        self.work = self.work.saturating_sub(work_of(&reader.current.delta));
        // A seek comes to a checkpoint from an empty world, and not from the frame that it was at.
        let segments = &reader.replay.index().segments;
        let is_checkpoint = segments.count_begun(|first| first.tick < at.tick)
            < segments.count_begun(|first| first.tick <= at.tick);
        match left.filter(|_| !is_checkpoint) {
            Some(left) => {
                behind.seek_steps.push(undo_step(left, undo, migration, &mut behind.spares))
            }
            None => behind.forget_seek_steps(),
        }
        behind.seek_end = Some(at);
        behind.seek_steps.fit(room.saturating_sub(behind.ready.bytes()), &mut behind.spares);
        Ok(arrived)
    }

    /// Makes the way that a seek came the way back from the frame that it has landed on.
    pub(super) fn adopt_seek_steps(&mut self) {
        if self.behind.seek_end != self.stamp() {
            self.behind.forget_seek_steps();
        }
        self.behind.ready.clear(&mut self.behind.spares);
        self.behind.ready = std::mem::take(&mut self.behind.seek_steps);
        self.behind.seek_end = None;
        self.behind.is_reversing = false;
    }

    /// Decodes the stretch before the furthest frame behind, because it is needed now.
    pub(super) fn read_behind(&mut self) -> Result<bool> {
        if self.behind.ready.bytes() > self.room() / 2 {
            return Ok(false);
        }
        let mut work = self.work;
        let progress = self.rewind(&mut work, true);
        self.work = work;
        let progress = progress?;
        self.spent |= matches!(progress, Progress::Unfinished);
        Ok(matches!(progress, Progress::Found))
    }

    /// Does the share of that decoding for a call that has gone back by some `frames`.
    pub(super) fn prepare_behind(&mut self, frames: usize) {
        if frames == 0 || self.behind.dead_end == self.furthest_behind() {
            return;
        }
        let room = self.room();
        self.start_rewind();
        let behind = &self.behind;
        let Some(rewind) = &behind.rewind else { return };
        let for_blending = behind.looked_back.min(room / 2 / behind.ready.mean_bytes().max(1));
        let backlog = rewind.backlog(&self.player.world.state, &behind.pace);
        let ready = behind.ready.len().saturating_sub(for_blending);
        let quota = behind.pace.quota(&backlog, frames, ready);
        self.read_in_advance(quota.work, quota.is_urgent);
    }

    /// After a seek to play in reverse, decodes at once what the next calls would have to rush.
    pub(super) fn stock_up_behind(&mut self) -> Result<()> {
        let Some(Stamp { tick, .. }) = self.stamp() else { return Ok(()) };
        // The player's source reads ahead for blending while it is still at this frame.
        self.surround()?;
        self.behind.is_reversing = true;
        let kept = self.furthest_behind().map_or(0, |furthest| tick - furthest.tick);
        if kept < self.ticks_to_keep(tick) / 2 && self.behind.ready.bytes() < self.room() / 2 {
            self.read_in_advance(u64::MAX, true);
        }
        Ok(())
    }

    /// An error waits until the frames are needed, and then comes again.
    fn read_in_advance(&mut self, work: u64, is_urgent: bool) {
        match self.rewind(&mut work.min(self.work), is_urgent) {
            Ok(Progress::Found | Progress::Unfinished) => {}
            Err(error) if error.would_block() => {}
            Ok(Progress::NothingBefore) | Err(_) => {
                self.behind.cancel_rewind();
                self.behind.dead_end = self.furthest_behind();
            }
        }
    }

    /// Once memory is full, it forgets the furthest frames if it `is_urgent`, and else stops.
    fn rewind(&mut self, work: &mut u64, is_urgent: bool) -> Result<Progress> {
        self.start_rewind();
        let room = self.room().saturating_sub(self.behind.ready.bytes());
        while let Some(rewind) = &mut self.behind.rewind {
            let is_full = rewind.found.bytes() + 2 * rewind.found.mean_bytes() > room;
            if *work == 0 || (is_full && !is_urgent) {
                return Ok(Progress::Unfinished);
            }
            let around = Surroundings {
                migration: &mut self.player.migration,
                spares: &mut self.behind.spares,
                pace: &mut self.behind.pace,
                damage: &mut self.damage,
            };
            let is_over = rewind.go_on(work, around)?;
            rewind.found.fit(room, &mut self.behind.spares);
            if is_over && self.finish_rewind() {
                return Ok(Progress::Found);
            }
        }
        Ok(Progress::NothingBefore)
    }

    /// Makes sure that the rewind, if anything lies before, leads to the furthest frame behind.
    fn start_rewind(&mut self) {
        let Some(end) = self.furthest_behind() else { return };
        if self.behind.rewind.as_ref().is_none_or(|rewind| rewind.end != end) {
            let segments = &self.player.replay().index().segments;
            self.rewind_before(segments.count_begun(|first| first.tick < end.tick), end);
        }
    }

    fn rewind_before(&mut self, segment: usize, end: Stamp) {
        self.behind.cancel_rewind();
        let Some(segment) = segment.checked_sub(1) else { return };
        // An unfinished replay may have grown since that source was made.
        let idle = self.behind.idle_source.take();
        let idle = idle.filter(|source| source.replay().last_tick() >= Some(end.tick));
        let source = idle.unwrap_or_else(|| self.spare_source());
        self.behind.rewind = Some(Rewind::new(source, segment, end));
    }

    /// After reverse play the player's source has to seek anyway, so its decoder is handed on.
    fn spare_source(&mut self) -> Box<dyn FrameSource> {
        let mut source = self.player.source.another();
        if self.behind.is_reversing {
            std::mem::swap(&mut source, &mut self.player.source);
        }
        source
    }

    /// Takes on what the rewind has found. False if that is nothing.
    fn finish_rewind(&mut self) -> bool {
        let Some(rewind) = &mut self.behind.rewind else { return false };
        let Rewind { segment, end, .. } = *rewind;
        if rewind.source.at() != Some(end) || rewind.found.is_empty() {
            // A segment that is lost whole gives nothing, and the one before it is tried.
            self.rewind_before(segment, end);
            return false;
        }
        // Only a reader that came through the damage knows that a gap precedes this frame.
        let furthest = self.behind.ready.furthest_mut().map(|step| &mut step.moment);
        if let Some(moment) = furthest.or(self.shown.as_mut()) {
            moment.gap |= rewind.source.current().moment.gap;
        }
        self.behind.ready.extend_back(std::mem::take(&mut rewind.found));
        self.behind.cancel_rewind();
        true
    }

    fn furthest_behind(&self) -> Option<Stamp> {
        self.behind.ready.furthest().map(|step| step.moment.stamp).or(self.stamp())
    }

    /// A rerun's segments hold only its inputs, and say nothing of its cost.
    fn ticks_to_keep(&mut self, tick: u64) -> u64 {
        let reader = self.player.source.as_reader().filter(|_| self.budget > 0);
        reader.map_or(0, |reader| ticks_worth_keeping(&reader.replay, tick))
    }

    /// What the memory budget leaves for the frames behind.
    fn room(&self) -> usize {
        let to_decode = WORLDS_TO_DECODE.saturating_mul(self.player.world.state.bytes());
        let ahead = self.ahead.len() * self.behind.ready.mean_bytes();
        self.budget - to_decode.saturating_add(ahead).min(self.budget / 2)
    }
}

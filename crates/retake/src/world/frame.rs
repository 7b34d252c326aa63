//! Ending a tick, and what comes of it.

use std::fmt;
use std::time::Duration;

use crate::diff::delta::Moment;
use crate::time::{self, EXACT, Stamp};
use crate::{Changes, Entity, Error, Event, Meta, Result, World};

/// One finished tick, from a live world or from a player.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub(crate) world: &'a World,
}

impl<'a> Frame<'a> {
    pub(crate) fn moment(self) -> &'a Moment {
        &self.world.ended
    }

    /// Its number. Ticks rise, and may skip.
    pub fn tick(self) -> u64 {
        self.moment().stamp.tick
    }

    /// Its time on the game's clock, to the microsecond. The first frame's need not be zero.
    pub fn time(self) -> Duration {
        time::duration(self.moment().stamp.time)
    }

    /// The world at this tick.
    pub fn world(self) -> &'a World {
        self.world
    }

    /// What differs from the frame that was shown before.
    pub fn changes(self) -> Changes<'a> {
        Changes { settled: &self.world.settled, state: &self.world.state }
    }

    /// What happened at this tick, in order. Empty after a seek.
    pub fn events(self) -> &'a [Event] {
        &self.moment().events
    }

    /// The entities that jumped to where they are, in order of id.
    pub fn teleported(self) -> &'a [Entity] {
        &self.moment().teleported
    }

    /// The entities that were not sampled, as opposed to standing still, in order of id.
    pub fn stale(self) -> &'a [Entity] {
        &self.moment().stale
    }

    /// Whether ticks are missing just before this one.
    pub fn follows_gap(self) -> bool {
        self.moment().gap
    }

    /// Whether a seek or a loop led here.
    pub fn jumped(self) -> bool {
        self.world.jumped
    }

    /// The metadata that was set at this tick.
    pub fn meta(self) -> &'a Meta {
        &self.moment().meta
    }
}

impl fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame")
            .field("tick", &self.tick())
            .field("time", &self.time())
            .field("changes", &self.changes())
            .field("events", &self.events())
            .finish_non_exhaustive()
    }
}

impl World {
    /// Marks that an entity jumped in this tick, so that playback does not blend its move.
    pub fn teleport(&mut self, entity: Entity) -> Result<()> {
        self.live(entity)?;
        self.open.teleported.push(entity);
        Ok(())
    }

    /// Marks that an entity was not sampled in this tick, though it may have moved.
    pub fn mark_stale(&mut self, entity: Entity) -> Result<()> {
        self.live(entity)?;
        self.open.stale.push(entity);
        Ok(())
    }

    /// Marks that ticks are missing before this one.
    pub fn mark_gap(&mut self) {
        self.open.gap = true;
    }

    /// Ends the tick after the last one, or tick 0. Costs what changed, not the size of the world.
    pub fn end_tick(&mut self) -> Frame<'_> {
        let at = |tick| time::of_tick(tick, self.schema().tick_rate());
        let next = self.last_stamp().map(|Stamp { tick, time }| Stamp {
            tick: tick + 1,
            time: time.saturating_add(at(tick + 1) - at(tick)),
        });
        self.finish_live_tick(next.unwrap_or_default())
    }

    /// Ends a tick with the game's own number, and its own time unless that is `tick / tick_rate`.
    ///
    /// Ticks must rise and time must not fall. After an error the tick is still open.
    pub fn end_tick_at(&mut self, tick: u64, time: Option<Duration>) -> Result<Frame<'_>> {
        let time =
            time.map_or_else(|| time::of_tick(tick, self.schema().tick_rate()), time::micros);
        let stamp = Stamp { tick, time };
        check_order(self.last_stamp(), stamp)?;
        Ok(self.finish_live_tick(stamp))
    }

    /// The tick that ended last, unless the world has changed since.
    pub fn frame(&self) -> Option<Frame<'_>> {
        (self.serial > 0 && self.journal.is_untouched()).then_some(Frame { world: self })
    }

    pub(crate) fn last_stamp(&self) -> Option<Stamp> {
        (self.serial > 0).then_some(self.ended.stamp)
    }

    fn finish_live_tick(&mut self, stamp: Stamp) -> Frame<'_> {
        for event in &mut self.open.events {
            event.stamp = stamp;
            event.late = event.late.min(stamp.tick);
        }
        self.finish_tick(stamp, false)
    }

    fn settle_subjects(&mut self) {
        for event in self.open.events.iter_mut().filter(|event| event.reach.is_none()) {
            let Some(subject) = event.subject else { continue };
            let (reach, owner) = match self.state.info(subject) {
                Some(info) => (self.reaches.of(info, &self.state), info.owner),
                None => self.past.reach(subject),
            };
            event.follow(reach, owner);
        }
    }

    /// Ends a tick whose open moment was read from a replay.
    pub(crate) fn finish_played_tick(&mut self, jumped: bool) -> Frame<'_> {
        self.used_ids = self.open.used_ids;
        self.finish_tick(self.open.stamp, jumped)
    }

    pub(crate) fn finish_tick(&mut self, stamp: Stamp, jumped: bool) -> Frame<'_> {
        self.settle_subjects();
        let Self { open, state, past, .. } = self;
        open.settle_gone(|entity| past.info(entity).filter(|_| state.info(entity).is_none()));
        self.past.forget_old_departures();
        self.open.used_ids = self.used_ids;
        self.open_rows.settle(&mut self.ended_rows);
        self.journal.settle(&mut self.state, &mut self.settled);
        std::mem::swap(&mut self.open, &mut self.ended);
        self.open.clear();
        self.event_words = 0;
        self.ended.stamp = stamp;
        for entities in [&mut self.ended.teleported, &mut self.ended.stale] {
            entities.sort_unstable();
            entities.dedup();
            entities.retain(|&entity| self.state.info(entity).is_some());
        }
        self.serial += 1;
        self.jumped = jumped;
        Frame { world: self }
    }
}

/// Checks that a frame may come after the one before.
pub(crate) fn check_order(last: Option<Stamp>, Stamp { tick, time }: Stamp) -> Result<()> {
    let reason = match last {
        _ if tick >= EXACT => format!("tick {tick} is out of range: ticks stay below 2^53"),
        _ if time >= EXACT => {
            format!("the time of tick {tick} is out of range: it is over 285 years")
        }
        Some(last) if tick <= last.tick => {
            format!("tick {tick} follows tick {}, but ticks must rise", last.tick)
        }
        Some(last) if time < last.time => {
            let (now, before) = (time::seconds(time), time::seconds(last.time));
            format!(
                "the time falls from {before} s to {now} s at tick {tick} (where no time is given, it defaults to tick / tick_rate)"
            )
        }
        _ => return Ok(()),
    };
    Err(Error::invalid(reason))
}

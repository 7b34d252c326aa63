//! Worlds that follow another, or run ahead of it, as a client's do.

use std::sync::Arc;

use crate::time::{self, EXACT, Stamp};
use crate::{Error, Event, Frame, Result, World};

/// Where a frame stands among those of its world. It keeps no state alive.
#[derive(Clone, Debug)]
pub struct FrameMark {
    world: Arc<()>,
    serial: u64,
}

impl Frame<'_> {
    /// Its place, to tell later whether another frame's changes follow on from it.
    pub fn mark(self) -> FrameMark {
        FrameMark { world: self.world.identity.clone(), serial: self.world.serial }
    }

    /// How many frames its world has ended since a mark, this one included. `None` if the mark is
    /// of another world.
    pub fn frames_since(self, mark: &FrameMark) -> Option<u64> {
        Arc::ptr_eq(&mark.world, &self.world.identity).then(|| self.world.serial - mark.serial)
    }
}

impl World {
    /// Ends a tick that need not be later than the last, as a predicted one may not be.
    ///
    /// The `received` events, of this schema, follow those that were emitted. Each keeps its own
    /// tick as its [origin](Event::origin_tick). After an error the tick is still open.
    pub fn end_replica_tick(&mut self, tick: u64, received: Vec<Event>) -> Result<Frame<'_>> {
        if tick >= EXACT {
            let reason = format_args!("tick {tick} is out of range: ticks stay below 2^53");
            return Err(Error::invalid(reason));
        }
        for event in &received {
            event.row().check_is_of(self.schema().0.events.at(event.kind)?)?;
        }
        let stamp = Stamp { tick, time: time::of_tick(tick, self.schema().tick_rate()) };
        for event in &mut self.open.events {
            event.stamp = stamp;
        }
        self.open.events.extend(received.into_iter().map(|event| event.moved_to(stamp)));
        Ok(self.finish_tick(stamp, false))
    }

    /// Forgets the events of the open tick, so that ticks which are run again do not repeat theirs.
    pub fn discard_events(&mut self) {
        self.open.events.clear();
        self.event_words = 0;
    }
}

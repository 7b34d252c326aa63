//! Holds a client's inputs until their ticks come.

use std::collections::BTreeMap;

use retake::Event;

use crate::wire::up::Command;

/// Inputs for ticks further ahead than this are ignored.
const MAX_AHEAD: u64 = 128;
/// A missing input is repeated for this many ticks, and then the player has none.
const MAX_REPEATS: u64 = 30;

#[derive(Default)]
pub(super) struct Inputs {
    /// The last one that is due and those to come, each with how far it was ahead of the client's state.
    commands: BTreeMap<u64, (Command, u64)>,
    /// The newest tick heard of.
    newest: Option<u64>,
}

/// The input that a tick runs with.
pub(super) struct DueInput<'a> {
    pub command: &'a Command,
    /// How many ticks earlier it was meant for.
    pub age: u64,
    /// How far it was ahead of the client's state.
    pub delay: u64,
}

impl Inputs {
    pub fn take(
        &mut self,
        first_tick: u64,
        commands: Vec<Command>,
        confirmed: Option<u64>,
        next_tick: u64,
    ) {
        for (tick, command) in (first_tick..).zip(commands) {
            self.newest = self.newest.max(Some(tick));
            if tick <= next_tick + MAX_AHEAD {
                let delay = confirmed.map_or(0, |confirmed| tick.saturating_sub(confirmed));
                self.commands.entry(tick).or_insert((command, delay));
            }
        }
        self.forget_before(next_tick);
    }

    pub fn forget_before(&mut self, tick: u64) {
        while self.commands.keys().nth(1).is_some_and(|&second| second <= tick) {
            self.commands.pop_first();
        }
    }

    pub fn at(&self, tick: u64) -> Option<DueInput<'_>> {
        let (from, (command, delay)) = self.commands.range(..=tick).next_back()?;
        (tick - from <= MAX_REPEATS).then_some(DueInput {
            command,
            age: tick - from,
            delay: *delay,
        })
    }

    /// Those that are held for the ticks after `tick`, up to the first that is missing.
    pub fn after(&self, tick: u64) -> impl Iterator<Item = &Event> {
        (tick + 1..).map_while(|tick| Some(&self.commands.get(&tick)?.0.input))
    }

    /// The first tick from `tick` on that has no input.
    pub fn first_missing(&self, tick: u64) -> u64 {
        (tick..).find(|tick| !self.commands.contains_key(tick)).unwrap_or(tick)
    }

    /// How many ticks past `tick` the inputs reach.
    pub fn slack(&self, tick: u64) -> Option<i64> {
        self.newest.map(|newest| newest as i64 - tick as i64)
    }
}

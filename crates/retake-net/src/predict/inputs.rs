//! The inputs that predicted ticks run with: this player's own, and those that the server relays.

use std::collections::{BTreeMap, VecDeque};

use retake::{Event, Result, Schema, Value};

use super::turn::Seat;
use crate::wire::up::Command;

/// The inputs that are kept while the server confirms none.
pub(super) const MAX_PENDING: usize = 256;
/// As on the server, a missing input is repeated for this many ticks, and then there is none.
const MAX_REPEATS: u64 = 30;

/// An input that the server has not yet confirmed the outcome of.
pub(crate) struct Pending {
    pub tick: u64,
    pub command: Command,
    /// The input as the server will read it, which a server of another build may round or cut.
    pub as_read: Event,
    /// The newest tick heard when it was made.
    pub heard: f64,
}

/// What the server last said of another player's inputs.
pub(crate) struct OtherPlayer {
    pub seat: Option<Seat>,
    pub absent: bool,
    /// The tick of the packet that said it.
    pub tick: u64,
    /// The input that that tick ran with, unless it was the default.
    pub used: Option<Event>,
    /// Those for the ticks after it.
    pub ahead: Vec<Event>,
}

/// What one player's turn at one tick runs with.
pub(super) struct PlayerInput {
    pub owner: u64,
    pub seat: Option<Seat>,
    pub guessed: bool,
    pub absent: bool,
    /// The tick that this client was looking at, in 256ths.
    pub view: u64,
    pub input: Event,
}

#[derive(Default)]
pub(crate) struct Inputs {
    /// For ticks that follow one another.
    pub pending: VecDeque<Pending>,
    /// The last one before those.
    earlier: Option<Pending>,
    /// The input's type with no field set.
    default: Option<Event>,
    others: BTreeMap<u64, OtherPlayer>,
}

impl Inputs {
    pub fn push(&mut self, schema: &Schema, input: Pending) -> Result<()> {
        let name = input.as_read.name();
        if self.default.as_ref().is_none_or(|default| default.name() != name) {
            self.default = Some(Event::from_value(schema, name, None, &Value::Struct(Vec::new()))?);
        }
        if self.newest().is_some_and(|newest| newest + 1 != input.tick) {
            self.confirm(u64::MAX);
        }
        if self.pending.len() == MAX_PENDING {
            self.earlier = self.pending.pop_front();
        }
        self.pending.push_back(input);
        Ok(())
    }

    /// Forgets the inputs up to a tick.
    pub fn confirm(&mut self, tick: u64) {
        while let Some(input) = self.pending.pop_front_if(|input| input.tick <= tick) {
            self.earlier = Some(input);
        }
    }

    pub fn newest(&self) -> Option<u64> {
        self.pending.back().map(|input| input.tick)
    }

    pub fn relay(&mut self, owner: u64, player: OtherPlayer) {
        self.others.insert(owner, player);
    }

    /// Forgets the other players that have not been heard of since before a tick.
    pub fn keep_others_since(&mut self, tick: u64) {
        self.others.retain(|_, other| other.tick >= tick);
    }

    /// Every player's input at a tick that is no later than the newest, in order of owner.
    pub(super) fn at(&self, tick: u64, owner: u64, seat: Seat) -> Vec<PlayerInput> {
        let Some((first, default)) = self.pending.front().zip(self.default.as_ref()) else {
            return Vec::new();
        };
        let made = tick.checked_sub(first.tick).and_then(|index| self.pending.get(index as usize));
        let repeated = || {
            let is_recent = |input: &&Pending| tick.saturating_sub(input.tick) <= MAX_REPEATS;
            self.earlier.as_ref().filter(is_recent)
        };
        let view = made.unwrap_or(first).command.view;
        let own = PlayerInput {
            owner,
            seat: Some(seat),
            guessed: made.is_none(),
            absent: false,
            view,
            input: made.or_else(repeated).map_or(default, |input| &input.as_read).clone(),
        };
        let others = self.others.iter().filter(|(other, _)| **other != owner);
        let others = others.map(|(&owner, other)| {
            let (input, guessed) = other.at(tick);
            let input = input.unwrap_or(default).clone();
            PlayerInput { owner, seat: other.seat, guessed, absent: other.absent, view, input }
        });
        let mut inputs: Vec<_> = others.collect();
        inputs.insert(inputs.partition_point(|other| other.owner < owner), own);
        inputs
    }
}

impl OtherPlayer {
    /// The input at a tick unless it is the default, and whether it is a guess.
    fn at(&self, tick: u64) -> (Option<&Event>, bool) {
        let Some(index) = tick.checked_sub(self.tick + 1) else {
            return (self.used.as_ref(), tick < self.tick);
        };
        match self.ahead.get(index as usize) {
            Some(input) => (Some(input), false),
            None => (self.ahead.last().or(self.used.as_ref()), true),
        }
    }
}

impl PlayerInput {
    /// Whether a turn would come out the same with either.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.owner, self.seat, self.absent) == (other.owner, other.seat, other.absent)
            && self.input.row() == other.input.row()
    }
}

//! The order of a tick, which recording, playback and verification share.

use retake::{Schema, World};

use crate::layout::Input;
use crate::simulation::Forwarding;
use crate::{Error, Result, Simulation, Tick};

/// A simulation between two ticks, or within one.
pub(crate) struct Run<S> {
    pub simulation: S,
    /// The tick that has yet to end.
    pub next: u64,
    /// How many ticks the match took, once it has ended. Time then stands still, or else a player
    /// could wait for a better outcome.
    pub length: Option<u64>,
    pub forwarding: Forwarding,
}

impl<S: Simulation> Run<S> {
    pub fn start(seed: u64, setup: &S::Setup) -> Result<Self> {
        match S::start(seed, setup) {
            Ok(simulation) => {
                Ok(Self { simulation, next: 0, length: None, forwarding: Forwarding::Whole })
            }
            Err(source) => {
                Err(Error::Illegal { tick: 0, player: None, reason: source.to_string(), source })
            }
        }
    }

    /// Goes on from a state that was saved just before the tick `next`.
    pub fn load(saved: &S::Saved, next: u64) -> Result<Self> {
        let simulation = S::load(saved).map_err(|source| Error::Failed {
            tick: next.saturating_sub(1),
            reason: format!("in loading: {source}"),
            source,
        })?;
        let length = (next > 0 && simulation.outcome().is_some()).then_some(next);
        Ok(Self { simulation, next, length, forwarding: Forwarding::Whole })
    }

    pub fn is_over(&self) -> bool {
        self.simulation.outcome().is_some()
    }

    pub fn input(&mut self, player: u64, input: &S::Input, tick: &mut Tick) -> Result<()> {
        let checked = match self.is_over() {
            true => Err("the match is over".into()),
            false => self.simulation.check(player, input),
        };
        checked.map_err(|source| Error::Illegal {
            tick: self.next,
            player: Some(player),
            reason: source.to_string(),
            source,
        })?;
        self.simulation.apply(player, input, tick).map_err(|e| Error::failed(self.next, e))
    }

    pub fn end_tick(&mut self, tick: &mut Tick) -> Result<()> {
        if self.length.is_none() {
            self.simulation.advance(tick).map_err(|e| Error::failed(self.next, e))?;
            self.length = self.is_over().then_some(self.next + 1);
        }
        self.next += 1;
        Ok(())
    }

    /// Runs a whole tick. Its events are kept if there is a schema to `watch` it by.
    pub fn step<'a>(
        &mut self,
        inputs: impl IntoIterator<Item = &'a Input<S::Input>>,
        watch: Option<&Schema>,
    ) -> Result<Tick> {
        let mut tick = match watch {
            Some(schema) => Tick::watched(self.next, schema),
            None => Tick::unwatched(self.next),
        };
        tick.forwarding = self.forwarding;
        for Input { player, input } in inputs {
            self.input(*player, input, &mut tick)?;
        }
        self.end_tick(&mut tick).map(|()| tick)
    }

    /// The world after `tick`, which has just ended.
    pub fn capture(&self, tick: Tick, schema: &Schema) -> Result<World> {
        let number = tick.number();
        tick.capture(&self.simulation, schema).map_err(|e| Error::failed(number, e))
    }

    /// The hash of the present state.
    pub fn hash(&self, schema: &Schema) -> Result<u32> {
        let tick = Tick::unwatched(self.next.saturating_sub(1));
        Ok(crate::hash::hash(&self.capture(tick, schema)?))
    }
}

//! Applies a rulebook to a world. Nothing is kept between calls but what is in the world.

mod abilities;
mod action;
mod attach;
mod attributes;
mod auras;
mod buttons;
mod checks;
mod conditions;
mod cooldowns;
mod cues;
mod damage;
mod effects;
mod grants;
mod health;
mod measure;
mod modifiers;
mod neighbours;
mod pending;
mod periods;
mod signals;
mod steps;
mod storage;
mod tags;
mod targets;
mod waits;

use std::collections::BTreeMap;
use std::fmt;

use retake::{Entity, World};

pub use abilities::Outcome;
pub use cooldowns::CooldownChange;
pub(crate) use storage::is_ticked;

use crate::contents::Contents;
use crate::state::Activation;
use crate::{Error, Hit, Parameter, Result, Turn};
use neighbours::Neighbours;
use pending::Signals;

/// A rulebook at work on a world, within one turn.
///
/// In a predicted turn it changes only the player's own entities, and leaves out effects that are
/// not predicted, so the same calls serve on a client and on the server. Passive abilities that a
/// call sets off have run by the time that it returns.
pub struct Run<'a> {
    rules: &'a Contents,
    functions: &'a Functions,
    world: &'a mut World,
    turn: Turn<'a>,
    /// Whether it runs the local abilities, and only those.
    local: bool,
    signals: Signals,
    /// How many signals led to what is being done. `None` outside any call.
    depth: Option<u32>,
    /// The abilities that are in the middle of their steps, which nothing may enter again.
    advancing: Vec<(Entity, String)>,
    /// How many hits are in the middle of their stages.
    nested_hits: u32,
    /// The places of the `apply` stages that are under way, which the hits that they cause pass over.
    applying_stages: Vec<usize>,
    /// Whether the client of this turn's player knows nothing of what is being done.
    is_unforeseen: bool,
    /// Where those with attributes are, until something may have moved them.
    neighbours: Option<Neighbours>,
}

type StepFunction = dyn Fn(&mut Action<'_, '_>) -> Result<Progress> + Send + Sync;
type StageFunction = dyn Fn(&mut Run<'_>, &mut Hit) -> Result<()> + Send + Sync;

/// The code of a game's own steps and damage stages, by name. A run calls them, and they call back.
#[derive(Default)]
pub(crate) struct Functions {
    pub steps: BTreeMap<String, Box<StepFunction>>,
    pub stages: BTreeMap<String, Box<StageFunction>>,
}

/// One call of a step that the game [registered](crate::RulebookBuilder::step).
pub struct Action<'a, 'r> {
    run: &'a mut Run<'r>,
    actor: Entity,
    activation: &'a mut Activation,
    parameters: &'a BTreeMap<String, Parameter>,
}

/// What a step says when it returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// Go on to the next step.
    Done,
    /// Call it again at the next tick.
    Waiting,
    /// End the ability.
    Cancel,
}

impl fmt::Debug for Run<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run")
            .field("turn", &self.turn)
            .field("local", &self.local)
            .field("advancing", &self.advancing)
            .finish_non_exhaustive()
    }
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        rules: &'a Contents,
        functions: &'a Functions,
        world: &'a mut World,
        turn: Turn<'a>,
    ) -> Self {
        Self {
            rules,
            functions,
            world,
            turn,
            local: false,
            signals: Signals::default(),
            depth: None,
            advancing: Vec::new(),
            nested_hits: 0,
            applying_stages: Vec::new(),
            is_unforeseen: false,
            neighbours: None,
        }
    }

    /// Has it run the local abilities, and only those.
    pub(crate) fn local(self) -> Self {
        Self { local: true, ..self }
    }

    /// The world.
    pub fn world(&self) -> &World {
        self.world
    }

    /// The world, for the game's own components.
    pub fn world_mut(&mut self) -> &mut World {
        self.neighbours = None;
        self.world
    }

    /// The turn.
    pub fn turn(&self) -> Turn<'a> {
        self.turn
    }

    /// Moves an entity's effects, cooldowns and abilities on to this tick, with these inputs held.
    ///
    /// An ability starts when its name first appears in `held`. Call this once a tick for each of
    /// the [`actors`](Self::actors): a player's in their turn, and the others in the authority's.
    ///
    /// An actor that has gone, as when an earlier one despawned it, is passed over. An error, such
    /// as an unknown name in `held`, does not keep the rest of the tick from running.
    pub fn tick(&mut self, actor: Entity, held: &[&str]) -> Result<()> {
        let mut result = held.iter().try_for_each(|name| self.rules.ability(name).map(drop));
        if self.world.contains(actor) {
            result = result.and(self.act_on(actor, |run| {
                run.tick_cues(actor)?;
                run.tick_effects(actor)
            }));
        }
        // Apart, so that what the effects set off, such as an interrupt, comes before any input.
        if self.world.contains(actor) {
            result = result.and(self.act_on(actor, |run| run.tick_abilities(actor, held)));
        }
        if self.rules.has_auras && self.world.contains(actor) {
            result = result.and(self.act_on(actor, |run| run.tick_auras(actor)));
        }
        result
    }

    /// Does something to an entity if this turn may, and then all that it sets off.
    fn act_on<T: Default>(
        &mut self,
        entity: Entity,
        act: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if !self.world.contains(entity) && !self.turn.is_predicted() {
            return Err(Error::invalid(format!("entity {entity} is not in the world")));
        }
        if !self.may_change(entity) {
            return Ok(T::default());
        }
        if self.depth.is_some() {
            return act(self);
        }
        self.depth = Some(0);
        let done = act(self);
        let settled = self.settle();
        self.depth = None;
        done.and_then(|done| settled.map(|()| done))
    }

    fn may_change(&self, entity: Entity) -> bool {
        self.world
            .info(entity)
            .is_some_and(|info| !self.turn.is_predicted() || info.owner == self.turn.owner())
    }

    /// Whether an entity is this turn's player's, or in the authority's turn is nobody's.
    fn is_own(&self, entity: Entity) -> bool {
        self.world.info(entity).is_some_and(|info| info.owner == self.turn.owner())
    }

    /// Does something that this turn's player's client runs too only if it `is_foreseen`.
    fn foreseen_if<T>(&mut self, is_foreseen: bool, act: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.is_unforeseen;
        self.is_unforeseen |= !is_foreseen;
        let done = act(self);
        self.is_unforeseen = outer;
        done
    }

    /// Only the server can tell a despawned entity from one that is out of view.
    fn is_despawned(&self, entity: Entity) -> bool {
        !self.turn.is_predicted() && !self.world.contains(entity)
    }

    fn is_advancing(&self, actor: Entity, ability: &str) -> bool {
        self.advancing.iter().any(|each| each.0 == actor && each.1 == ability)
    }

    fn now(&self) -> u64 {
        self.turn.tick()
    }

    /// The nearest number of ticks. Any time at all is at least one.
    fn ticks(&self, seconds: f64) -> u64 {
        ((seconds * self.world.schema().tick_rate()).round() as u64).max(u64::from(seconds > 0.0))
    }

    /// The tick that is so long after another.
    fn after(&self, tick: u64, seconds: f64) -> u64 {
        tick.saturating_add(self.ticks(seconds))
    }
}

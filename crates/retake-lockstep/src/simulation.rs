//! What a game implements.

use std::fmt;

use retake::{Audience, Emit, Entity, Event, FieldType, Replicate, Schema, World};
use serde::Serialize;

/// What a [`Simulation`] returns. `?` takes any error, and `"text".into()` makes one.
pub type Fallible<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A game's rules: the same seed, setup and inputs must always give the same match.
///
/// Ticks count from 0. In each, every input is [checked](Self::check) and then
/// [applied](Self::apply), one after another, and then time [advances](Self::advance).
///
/// The usual causes of two runs differing are the order of a `HashMap`, the clock, statics,
/// threads, and `sin` and its kin. [`check_determinism`](crate::check_determinism) finds some.
pub trait Simulation: Sized + 'static {
    /// Names this version of the rules. Change it whenever a match would run or be captured
    /// differently.
    const RULES: &'static str;

    /// The most ticks in a match. A file that claims more is refused without being run.
    const MAX_TICKS: u64 = 1 << 24;

    /// Whether a match is meant to be played until it has an [`outcome`](Self::outcome).
    ///
    /// If so, one that stops earlier is [`Unfinished`](crate::Verdict::Unfinished). Set it to false
    /// for rules in which any moment is a fair one to stop at, such as a sandbox's.
    const HAS_END: bool = true;

    /// What a match starts from besides its seed, such as the decks or the map. May be `()`.
    type Setup: FieldType + 'static;

    /// One command of one player.
    type Input: FieldType + 'static;

    /// How a match ended. It is stored as JSON under the metadata key `result`.
    type Outcome: Serialize;

    /// All that it takes to go on from the end of a tick, the random generator too. Often `Self`.
    ///
    /// A field with a `precision` is rounded in the file, so it must hold a rounded value already.
    type Saved: FieldType + 'static;

    /// The components that it captures, the events that it emits, and its tick rate.
    fn schema() -> retake::Result<Schema>;

    /// Sets a match up, or says why the setup is not allowed.
    fn start(seed: u64, setup: &Self::Setup) -> Fallible<Self>;

    /// Says why an input is not allowed now. It may be anything that the type can hold, from any
    /// player number, any number of times in a tick.
    fn check(&self, player: u64, input: &Self::Input) -> Fallible;

    /// Carries out an input that has passed [`check`](Self::check).
    fn apply(&mut self, player: u64, input: &Self::Input, tick: &mut Tick) -> Fallible;

    /// Runs the rest of a tick, after its inputs. A game that only moves on inputs needs none.
    fn advance(&mut self, tick: &mut Tick) -> Fallible {
        _ = tick;
        Ok(())
    }

    /// How the match ended, once it has. From then on every input is refused, and the tick that
    /// ends with an outcome is the last.
    fn outcome(&self) -> Option<Self::Outcome>;

    /// Describes the present state in an empty world. This is what is shown, hashed and compared.
    ///
    /// What changed is worked out by id, so if entities come and go, give each its own with
    /// [`Spawn::id`](retake::Spawn::id). One that is left out is despawned, and cannot come back.
    fn capture(&self, world: &mut World) -> Fallible;

    /// Saves the state, for seeking and rolling back.
    fn save(&self) -> Self::Saved;

    /// Goes on from a saved state. In playback that may come from a file; a verifier loads none.
    fn load(saved: &Self::Saved) -> Fallible<Self>;
}

/// The tick that is being run, and where its events go.
///
/// Events are dropped when nobody watches, as in a seek, so the rules need not know.
pub struct Tick {
    number: u64,
    /// Holds events alone until the tick is captured into it.
    world: Option<World>,
    pub(crate) teleported: Vec<Entity>,
    pub(crate) forwarding: Forwarding,
}

/// What [`Tick::forward`] keeps of an event.
#[derive(Clone, Copy)]
pub(crate) enum Forwarding {
    Whole,
    /// As in the state tracks that version 0.1 wrote, where it follows its captured subject.
    WithoutAudience,
}

impl fmt::Debug for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tick")
            .field("number", &self.number)
            .field("is_watched", &self.world.is_some())
            .finish_non_exhaustive()
    }
}

impl Tick {
    /// A tick that nobody watches. It lets a game test its rules, or a bot try a move on a copy.
    pub fn unwatched(number: u64) -> Self {
        Self { number, world: None, teleported: Vec::new(), forwarding: Forwarding::Whole }
    }

    pub(crate) fn watched(number: u64, schema: &Schema) -> Self {
        Self { world: Some(World::new(schema)), ..Self::unwatched(number) }
    }

    /// Its number.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Adds an event.
    pub fn emit<T: Replicate>(&mut self, event: &T) -> retake::Result<()> {
        self.world.as_mut().map_or(Ok(()), |world| world.emit(event))
    }

    /// Adds an event about an entity, whose audience it follows.
    pub fn emit_about<T: Replicate>(&mut self, subject: Entity, event: &T) -> retake::Result<()> {
        self.world.as_mut().map_or(Ok(()), |world| world.emit_about(subject, event))
    }

    /// Adds an event about an entity, but only for this audience of its owner.
    pub fn emit_for<T: Replicate>(
        &mut self,
        subject: Entity,
        audience: Audience,
        event: &T,
    ) -> retake::Result<()> {
        self.world.as_mut().map_or(Ok(()), |world| world.emit_for(subject, audience, event))
    }

    /// Adds an event from a world that the simulation keeps its state in. It keeps its audience.
    pub fn forward(&mut self, event: &Event) -> retake::Result<()> {
        let emit = match self.forwarding {
            Forwarding::Whole => Emit::event(event),
            Forwarding::WithoutAudience => Emit::row(event.row()).about(event.subject()),
        };
        self.world.as_mut().map_or(Ok(()), |world| world.emit_with(emit))
    }

    /// Marks that an entity jumped, so that playback does not blend its move.
    pub fn teleport(&mut self, entity: Entity) {
        self.teleported.push(entity);
    }

    /// The state after this tick, with the tick's events still open.
    pub(crate) fn capture(self, simulation: &impl Simulation, schema: &Schema) -> Fallible<World> {
        let mut world = self.world.unwrap_or_else(|| World::new(schema));
        simulation.capture(&mut world)?;
        for entity in self.teleported {
            if world.contains(entity) {
                world.teleport(entity)?;
            }
        }
        Ok(world)
    }
}

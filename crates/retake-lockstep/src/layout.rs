//! How a match lies in a replay: three metadata keys and four events.
//!
//! The seed and the inputs give away all that was hidden, so only the server is their audience.

use retake::{Audience, Event, Replay, Replicate, Schema, SchemaBuilder, Value, World};

use crate::{Error, Result, Simulation};

pub(crate) const RULES: &str = "rules";
pub(crate) const SEED: &str = "seed";
pub(crate) const RESULT: &str = "result";

pub(crate) const START: &str = "lockstep.Start";
pub(crate) const INPUT: &str = "lockstep.Input";
pub(crate) const HASH: &str = "lockstep.Hash";
pub(crate) const SAVE: &str = "lockstep.Save";

#[derive(Replicate)]
#[retake(name = "lockstep.Start", audience = "server")]
pub(crate) struct Start<T> {
    pub setup: T,
}

#[derive(Replicate)]
#[retake(name = "lockstep.Input", audience = "server")]
pub(crate) struct Input<T> {
    pub player: u64,
    pub input: T,
}

#[derive(Replicate)]
#[retake(name = "lockstep.Hash", audience = "server")]
pub(crate) struct Hash {
    pub hash: u32,
}

#[derive(Replicate)]
#[retake(name = "lockstep.Save", audience = "server")]
pub(crate) struct Save<T> {
    pub state: T,
}

/// A game's schema, alone and as a file has it.
pub(crate) struct Schemas {
    pub game: Schema,
    /// That of a file with the state track.
    pub full: Schema,
    /// Turns values into events and back.
    scratch: World,
}

impl Schemas {
    pub fn of<S: Simulation>() -> Result<Self> {
        let game = S::schema()?;
        let full = with_inputs::<S>(game.extend()).event::<Save<S::Saved>>().build()?;
        Ok(Self { scratch: World::new(&full), game, full })
    }

    /// The schema of a file with no state track. It would be most of a short match, were it whole.
    pub fn bare<S: Simulation>(&self, saves: bool) -> Result<Schema> {
        let description = self.game.to_value();
        let kept = ["tick_rate", "meta_audiences"].into_iter();
        let kept = Value::fields(kept.filter_map(|key| Some((key, description.get(key)?.clone()))));
        let schema = with_inputs::<S>(Schema::builder().limits(*self.game.limits()).define(&kept));
        Ok(if saves { schema.event::<Save<S::Saved>>() } else { schema }.build()?)
    }

    /// A value as a file would hold it: rounded to its precision, and without what it skips.
    pub fn store<T: Replicate>(&mut self, value: &T) -> Result<Event> {
        self.scratch.emit(value)?;
        Ok(self.scratch.end_tick().events()[0].clone())
    }

    pub fn round<T: Replicate>(&mut self, value: &T) -> Result<T> {
        typed(&self.store(value)?)
    }

    /// Reads an event of a file. Unlike a player, it refuses a value that `T` cannot hold.
    pub fn read<T: Replicate>(&mut self, event: &Event) -> Result<T> {
        let emitted = self.scratch.emit_value(event.name(), None, &event.row().to_value());
        emitted
            .map_err(|error| Error::Malformed(error.at(format_args!("tick {}", event.tick()))))?;
        typed(&self.scratch.end_tick().events()[0])
    }
}

fn with_inputs<S: Simulation>(schema: SchemaBuilder) -> SchemaBuilder {
    let schema = schema.event::<Start<S::Setup>>().event::<Input<S::Input>>().event::<Hash>();
    schema.meta_audience(SEED, Audience::Server)
}

fn typed<T: Replicate>(event: &Event) -> Result<T> {
    event.get().ok_or_else(|| Error::malformed(format!("`{}` has another type", event.name())))
}

pub(crate) fn check_meta_key(key: &str) -> Result<()> {
    if [RULES, SEED, RESULT].contains(&key) {
        return Err(Error::malformed(format!("the metadata key `{key}` is set by the recording")));
    }
    Ok(())
}

pub(crate) fn is_ours(event: &str) -> bool {
    [START, INPUT, HASH, SAVE].contains(&event)
}

pub(crate) fn has_state_track(replay: &Replay) -> bool {
    let schema = replay.schema();
    schema.components().len() > 0 || schema.events().any(|event| !is_ours(&event.name))
}

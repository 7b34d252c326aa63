//! Rocket League matches, read through `boxcars`.
//!
//! A match is Unreal's replication stream: actors come and go on numbered channels, and updates
//! set their properties. Each actor becomes an entity, and each property a component.

mod actors;
mod announcement;
mod attributes;
mod body;
mod convert;
mod header;
mod players;
mod properties;
#[cfg(test)]
mod tests;
mod version;
mod view;

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::time::Duration;

use boxcars::{Attribute, ParserBuilder, Replay};
use retake::{Entity, ErrorKind, Limits, Meta, Mode, Recorder, Schema, World};

use self::actors::Actors;
use self::header::Goal;
use self::players::Players;
use self::properties::Properties;
use crate::{Error, Result};

/// The game's physics steps a second.
const STEP_RATE: u32 = 120;
/// A longer pause between frames is a cut, such as the one over a goal's replay.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// Whether a file begins as a match does.
pub(crate) fn detect(head: &[u8]) -> bool {
    // The name of the replay's class follows two version numbers, or three since 2017.
    [20, 24].iter().any(|&at| head.get(at..).is_some_and(|rest| rest.starts_with(b"TAGame.")))
}

/// Converts a match, which is held in memory meanwhile.
pub(crate) fn import<W: Write + Send + 'static>(
    input: impl Read,
    sink: W,
    limits: &Limits,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<W> {
    record(&parse(input, limits)?, sink, limits, progress)
}

fn parse(input: impl Read, limits: &Limits) -> Result<Replay> {
    let most = limits.record_bytes;
    let mut bytes = Vec::new();
    input.take((most as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() > most {
        let reason = format_args!("the match is past the limit of {most} bytes (`record_bytes`)");
        return Err(Error::new(ErrorKind::Limit, reason));
    }
    ParserBuilder::new(&bytes).must_parse_network_data().parse().map_err(|error| {
        // boxcars can go on to list every actor, and quotes the file's own text.
        let reason = error.to_string().replace(char::is_control, " ");
        Error::invalid(format_args!("cannot read this Rocket League match: {reason:.300}"))
    })
}

fn record<W: Write + Send + 'static>(
    replay: &Replay,
    sink: W,
    limits: &Limits,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<W> {
    let network = replay.network_frames.as_ref();
    let frames = &network.ok_or_else(|| Error::invalid("the match has no network data"))?.frames;
    let properties = Properties::survey(replay, frames);
    let builder = Schema::builder()
        .limits(*limits)
        .tick_rate(header::tick_rate(replay))
        .step_rate(STEP_RATE)
        .define_component(announcement::definition())
        .define_event(Goal::definition());
    let schema =
        properties.definitions().fold(builder, |b, each| b.define_component(each)).build()?;

    let mut game = Game {
        world: World::new(&schema),
        properties,
        actors: Actors::new(replay),
        players: Players::new(replay),
        goals: Goal::by_tick(replay, frames.len()),
        awake: BTreeMap::new(),
        time: Duration::ZERO,
    };
    let mut builder = Recorder::builder(&schema).mode(Mode::Blocking);
    for (key, value) in header::metadata(replay) {
        builder = builder.meta(&key, value);
    }
    let mut recorder = builder.meta(Meta::PLAYERS, game.players.list()).start(sink)?;
    for (tick, frame) in (0..).zip(frames) {
        let blame = |error: Error| error.at(format_args!("frame {tick}"));
        game.apply(tick, frame).map_err(blame)?;
        if let Some(players) = game.players.take_changed_list() {
            recorder.set_meta(Meta::PLAYERS, players)?;
        }
        recorder.record(game.world.end_tick_at(tick, Some(game.time))?)?;
        progress(tick + 1, frames.len() as u64);
    }
    recorder.finish()
}

/// A match, as far as it has been played.
struct Game<'a> {
    world: World,
    properties: Properties<'a>,
    actors: Actors<'a>,
    players: Players,
    goals: BTreeMap<u64, Vec<Goal<'a>>>,
    /// The bodies that are moving, with the tick of their last update.
    awake: BTreeMap<Entity, u64>,
    time: Duration,
}

impl Game<'_> {
    fn apply(&mut self, tick: u64, frame: &boxcars::Frame) -> Result<()> {
        self.advance_time(tick, frame.time);
        for &channel in &frame.deleted_actors {
            self.actors.delete(channel, &mut self.world)?;
        }
        for actor in &frame.new_actors {
            if let Some(entity) = self.actors.spawn(actor, &mut self.world)? {
                announcement::set(&mut self.world, entity, actor, &self.actors)?;
            }
        }
        for (channel, property, attributes) in self.properties.group(frame) {
            // An actor's last update can share a frame with its deletion, and is never seen.
            let Some(entity) = self.actors.entity(channel) else { continue };
            self.world.set_value(
                entity,
                property.name,
                &property.value(&attributes, &self.actors),
            )?;
            for attribute in attributes {
                self.players.observe(entity, property.name, attribute, &self.actors, &self.world);
                match attribute {
                    Attribute::RigidBody(body) if body.sleeping => _ = self.awake.remove(&entity),
                    Attribute::RigidBody(_) => _ = self.awake.insert(entity, tick),
                    _ => {}
                }
            }
        }
        self.players.set_owners(&mut self.world)?;

        self.awake.retain(|&entity, _| self.world.contains(entity));
        for (&entity, _) in self.awake.iter().filter(|&(_, &updated)| updated < tick) {
            self.world.mark_stale(entity)?;
        }
        for goal in self.goals.remove(&tick).into_iter().flatten() {
            let scorer = self.players.find(goal.player, goal.team);
            self.world.emit_value(Goal::NAME, None, &goal.value(scorer))?;
        }
        Ok(())
    }

    /// Holds the time still if `seconds` falls, or is no time that a replay can hold.
    fn advance_time(&mut self, tick: u64, seconds: f32) {
        if !(0.0..1e9).contains(&seconds) {
            return;
        }
        let time = Duration::from_secs_f32(seconds).max(self.time);
        if tick > 0 && time - self.time > LONGEST_PAUSE {
            self.world.mark_gap();
        }
        self.time = time;
    }
}

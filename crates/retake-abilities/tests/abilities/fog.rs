//! A networked game with teams and fog, which keeps all that each player is told.

use std::fmt::Write;
use std::time::Duration;

use retake::{
    Entity, Event, Filter, Frame, Mode, Player, Recorder, Replay, Replicate, Schema, Spawn, World,
};
use retake_abilities::{CueNotice, CueTracker, Progress, Result, Rulebook, Run, Turn};
use retake_net::sim::{Conditions, Link};
use retake_net::{Client, Policy, Relevancy, Server};

use crate::solo::Place;
use crate::table::{TICK, lag};

/// The seats. Each one's owner is its index plus one, and the first two are a team.
pub const CASTER: usize = 0;
pub const ALLY: usize = 1;
pub const ENEMY: usize = 2;

/// Only its owner is sent a pawn that has this.
#[derive(Default, Replicate)]
#[retake(audience = "server")]
pub struct Fogged {}

#[derive(Clone, Default, Replicate)]
struct Held(Vec<String>);

pub struct Viewer {
    pub pawn: Entity,
    pub client: Client,
    link: Link,
    held: Held,
    /// Every confirmed change and event, as text.
    pub told: String,
    pub events: Vec<Event>,
    /// From predicted frames.
    pub cues: Vec<CueNotice>,
    tracker: CueTracker,
    recorder: Recorder<Vec<u8>>,
}

pub struct Fog {
    rules: Rulebook,
    pub world: World,
    pub server: Server,
    pub seats: Vec<Viewer>,
    pub events: Vec<Event>,
    pub cues: Vec<CueNotice>,
    tracker: CueTracker,
    recorder: Recorder<Vec<u8>>,
    now: Duration,
}

/// What a replay shows when it is played through.
#[derive(Default)]
pub struct Shown {
    pub told: String,
    pub cues: Vec<CueNotice>,
}

fn tell(told: &mut String, frame: Frame<'_>) {
    if frame.changes().iter().next().is_some() || !frame.events().is_empty() {
        writeln!(told, "{frame:?}").unwrap();
    }
}

fn step(rules: &Rulebook, world: &mut World, turn: &Turn<'_>, held: &Held) -> Result<()> {
    let held: Vec<_> = held.0.iter().map(String::as_str).collect();
    turn.owned(world).into_iter().try_for_each(|actor| rules.run(world, *turn).tick(actor, &held))
}

fn show(replay: &Replay, schema: &Schema) -> Shown {
    let (mut player, mut tracker) = (Player::new(replay, schema), CueTracker::new());
    let mut shown = Shown::default();
    while let Some(frame) = player.step().unwrap() {
        tell(&mut shown.told, frame);
        shown.cues.extend(tracker.update(frame));
    }
    shown
}

impl Fog {
    pub fn new(toml: &str, abilities: &[&str]) -> Self {
        Self::on(lag(100), 0, toml, abilities)
    }

    /// The rules may use the step `burst`, which fires the cue `boom` on the last spawn and ends it.
    pub fn on(conditions: Conditions, seed: u64, toml: &str, abilities: &[&str]) -> Self {
        let rules = Rulebook::builder().toml("rules.toml", toml).cues(["boom"]);
        let rules = rules.toml("common.toml", "attributes.health = { base = 100 }");
        let rules = rules.step("burst", [], |action| {
            let (spawned, actor) = (action.spawned().unwrap(), action.actor());
            action.run().fire_cue(spawned, "boom", Some(actor))?;
            action.run().world_mut().despawn(spawned)?;
            Ok(Progress::Done)
        });
        let rules = rules.build().unwrap_or_else(|error| panic!("{error}"));
        let schema = Schema::builder().component::<Fogged>().component::<Place>().event::<Held>();
        let schema = rules.describe(schema.tick_rate(50)).build().unwrap();
        let server = Server::builder(&schema).policy("pawn", Policy::new(Relevancy::Custom));
        let server = server.custom_rule(|client, info, world| {
            info.owner == Some(client) || world.get::<Fogged>(info.id).is_none()
        });
        let (mut server, mut world) = (server.build().unwrap(), World::new(&schema));
        let recorder = || Recorder::builder(&schema).mode(Mode::Inline).start(Vec::new()).unwrap();
        let mut seats = Vec::new();
        for (owner, team) in [(1, 1), (2, 1), (3, 2)] {
            server.set_team(owner, Some(team));
            let pawn = world.spawn_with(Spawn::new("pawn").owner(owner)).unwrap();
            world.set(pawn, &Place([owner as f32 * 100.0, 0.0])).unwrap();
            let mut run = rules.run(&mut world, Turn::authority(0));
            run.add_attribute(pawn, "health").unwrap();
            abilities.iter().for_each(|ability| run.grant(pawn, ability).unwrap());
            let (held, told, events, cues) = Default::default();
            seats.push(Viewer {
                pawn,
                client: Client::new(&schema).unwrap(),
                link: Link::new(owner, conditions, seed * 10 + owner),
                tracker: CueTracker::for_player(owner),
                recorder: recorder(),
                held,
                told,
                events,
                cues,
            });
        }
        let (events, cues, tracker, now) = Default::default();
        let recorder = recorder();
        let mut fog = Self { rules, world, server, seats, events, cues, tracker, recorder, now };
        fog.run(150);
        fog
    }

    pub fn pawn(&self, seat: usize) -> Entity {
        self.seats[seat].pawn
    }

    pub fn authority(&mut self) -> Run<'_> {
        self.rules.run(&mut self.world, Turn::authority(self.server.next_tick()))
    }

    /// The caster presses for one tick, and the server and all others come to hear of it.
    pub fn cast(&mut self, ability: &str) {
        self.seats[CASTER].held = Held(vec![ability.to_owned()]);
        self.run(1);
        self.seats[CASTER].held = Held::default();
        self.run(20);
    }

    pub fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            let rules = &self.rules;
            for (turn, held) in self.server.turns() {
                step(rules, &mut self.world, &turn, &held).unwrap();
            }
            let frame = self.world.end_tick();
            self.events.extend_from_slice(frame.events());
            self.cues.extend(self.tracker.update(frame));
            self.recorder.record(frame).unwrap();
            self.server.update(frame, self.now).unwrap();
            for seat in &mut self.seats {
                seat.link.exchange(&mut self.server, &mut seat.client, self.now);
                if let Some(frame) = seat.client.update(self.now) {
                    tell(&mut seat.told, frame);
                    seat.events.extend_from_slice(frame.events());
                    seat.recorder.record(frame).unwrap();
                }
                while seat.client.input_due().is_some() {
                    seat.client.submit(&seat.held).unwrap();
                }
                let frame =
                    seat.client.predict(|world, turn, held| step(rules, world, turn, &held));
                seat.cues.extend(frame.unwrap().into_iter().flat_map(|it| seat.tracker.update(it)));
                seat.link.exchange(&mut self.server, &mut seat.client, self.now);
            }
            self.now += TICK;
        }
    }

    /// What a seat was told, and the number of bytes that took.
    pub fn heard_by(&self, seat: usize) -> (String, u64) {
        (self.seats[seat].told.clone(), self.server.stats(seat as u64 + 1).unwrap().bytes)
    }

    /// Plays a clip of the server's replay, and one of each client's.
    pub fn replays(self, filter: Filter) -> (Shown, Vec<Shown>) {
        let play = |recorder: Recorder<Vec<u8>>| {
            let replay = Replay::from_bytes(recorder.finish().unwrap()).unwrap();
            let clip = replay.clip().filter(filter.clone()).write(Vec::new()).unwrap();
            show(&Replay::from_bytes(clip).unwrap(), self.world.schema())
        };
        (play(self.recorder), self.seats.into_iter().map(|seat| play(seat.recorder)).collect())
    }
}

//! A small networked game at 50 ticks a second, and a table at which it is played.

use std::time::Duration;

use retake::{Change, Entity, Event, Mode, Recorder, Replay, Replicate, Schema, Spawn, World};
use retake_abilities::{
    CueKind, CueNotice, CueTracker, Origin, Result, Rulebook, Run, Turn, attribute,
};
use retake_net::sim::{Conditions, Link};
use retake_net::{Client, Correction, Server};

pub const TICK: Duration = Duration::from_millis(20);

pub const RULES: &str = r#"
tags = ["state.frozen", "state.dashing", "state.shielded", "harm"]
cues = ["cast", "dash", "slash", "glow", "spark", "brace", "shield", "aura", "zoom"]

[attributes]
health = { base = 1000, min = 0 }
mana = { base = 100, min = 0, max = 100, audience = "owner" }
stamina = { base = 50, min = 0, max = 50 }

[effects]
sting = { tags = ["harm"], modifiers = [{ attribute = "health", add = -1 }] }
freeze = { duration = 1, grants_tags = ["state.frozen"], predicted = false }
dashing = { duration = 0.5, grants_tags = ["state.dashing"], cues = ["dash"] }
drain = { modifiers = [{ attribute = "health", add = { caller = "amount", times = -0.001 } }] }
glow = { duration = 1, cues = ["glow"] }
spark = { duration = 0.04, cues = ["spark"] }
shield = { duration = 3, immunity = ["harm"], grants_tags = ["state.shielded"], cues = ["shield"] }
blessing = { duration = 1, predicted = false, cues = ["aura"] }

[effects.rest]
duration = 2
period = 0.1
stacking = { limit = 3, expiry = "one" }
modifiers = [{ attribute = "mana", add = 1 }, { attribute = "stamina", add = 1 }]

[abilities]
rapid = { cooldown = 0.12, repeat = true }
glow = { cooldown = 1.5, steps = [{ do = "apply", effect = "glow" }] }
spark = { cooldown = 1, steps = [{ do = "apply", effect = "spark" }] }
rest = { cooldown = 0.5, charges = 2, steps = [{ do = "apply", effect = "rest" }] }
wake = { cooldown = 3, steps = [{ do = "remove", effect = "rest" }] }
pray = { cooldown = 2, steps = [{ do = "apply", effect = "blessing" }] }
dash = { cost = { stamina = 30 }, steps = [{ do = "apply", effect = "dashing" }] }
slash = { requires = ["state.dashing"], cooldown = 1, steps = [{ do = "cue", cue = "slash" }] }
rally = { trigger = { attribute = "mana", below = 50 }, steps = [{ do = "apply", effect = "rest" }] }

[abilities.secret]
policy = "server_only"
steps = [
    { do = "set", value = "amount", to = 4321 },
    { do = "wait", seconds = 0.5 },
    { do = "apply", effect = "glow" },
    { do = "apply", effect = "drain" },
]

[abilities.meditate]
channel = true
steps = [{ do = "apply", effect = "rest", while_running = true }, { do = "wait", seconds = 0.2 }, { do = "repeat" }]

[abilities.zoom]
policy = "local_only"
channel = true
interrupted_by = ["state.frozen"]
steps = [{ do = "cue", cue = "zoom", while_running = true }, { do = "wait", seconds = 60 }]

[abilities.fireball]
cost = { mana = 20 }
cooldown = 1
interrupted_by = ["state.frozen"]
steps = [
    { do = "cue", cue = "cast" },
    { do = "spawn", template = "fireball" },
    { do = "targets" },
    { do = "apply", effect = "sting", to = "targets" },
]

[abilities.charged]
policy = "server_initiated"
steps = [{ do = "wait_release", full = 2 }, { do = "spawn", template = "bolt" }]

[abilities.shield]
policy = "compensated"
wind_up = 0.5
cooldown = 5
wind_up_cues = ["brace"]
steps = [{ do = "apply", effect = "shield" }]
"#;

/// Those whose every part the owner predicts.
pub const PREDICTED: [&str; 9] =
    ["meditate", "rapid", "glow", "spark", "rest", "wake", "dash", "slash", "fireball"];
pub const OTHERS: [&str; 5] = ["pray", "secret", "zoom", "charged", "shield"];

#[derive(Clone, Default, Replicate)]
pub struct Controls {
    held: Vec<String>,
}

#[derive(Default, Replicate)]
struct Age(u32);

pub fn lag(millis: u64) -> Conditions {
    Conditions::new().round_trip(Duration::from_millis(millis))
}

pub fn value(world: &World, entity: Entity, name: &str) -> f64 {
    attribute(world, entity, name).unwrap().current
}

pub fn shots(world: &World) -> Vec<Entity> {
    world.iter::<Origin>().map(|each| each.0).collect()
}

/// Everything about a player's entities that they may see.
pub fn owned_state(world: &World, owner: u64) -> Vec<String> {
    let owned = world.entities().filter(|info| info.owner == Some(owner));
    let rows = owned.flat_map(|info| {
        world.rows(info.id).map(|row| format!("{} {} {:?}", info.id, row.name(), row.to_value()))
    });
    rows.collect()
}

/// Pawns use their abilities, and shots last for a second.
fn step(rules: &Rulebook, world: &mut World, turn: &Turn<'_>, controls: &Controls) -> Result<()> {
    let held: Vec<_> = controls.held.iter().map(String::as_str).collect();
    for entity in turn.owned(world) {
        match (world.get::<Origin>(entity), world.get(entity).unwrap_or_default()) {
            (None, _) => rules.run(world, *turn).tick(entity, &held)?,
            (_, Age(50)) => world.despawn(entity)?,
            (_, Age(age)) => world.set(entity, &Age(age + 1))?,
        }
    }
    Ok(())
}

fn build(toml: &str) -> (Rulebook, Schema) {
    let rules = Rulebook::builder().toml("rules.toml", toml).build().unwrap();
    let schema = Schema::builder().component::<Age>().event::<Controls>().event::<Correction>();
    let schema = rules.describe(schema.tick_rate(50)).build().unwrap();
    (rules, schema)
}

/// The notices of one cue, in order.
pub fn kinds(notices: &[CueNotice], cue: &str) -> Vec<CueKind> {
    notices.iter().filter(|notice| notice.cue == cue).map(|notice| notice.kind).collect()
}

pub fn got<T: Replicate>(events: &[Event]) -> Vec<T> {
    events.iter().filter_map(Event::get).collect()
}

pub struct Seat {
    pub pawn: Entity,
    pub client: Client,
    pub link: Link,
    controls: Controls,
    tracker: CueTracker,
    pub cues: Vec<CueNotice>,
    pub events: Vec<Event>,
    pub predicted_events: Vec<Event>,
    /// Each time that a shot came into the predicted world.
    pub appeared: Vec<Entity>,
}

impl Seat {
    pub fn hold(&mut self, held: &[&str]) {
        self.controls.held = held.iter().map(|&name| name.to_owned()).collect();
    }

    pub fn shown(&self, attribute: &str) -> f64 {
        value(self.client.predicted(), self.pawn, attribute)
    }

    fn turn(&mut self, rules: &Rulebook, now: Duration) {
        self.events.extend_from_slice(self.client.update(now).map_or(&[], |frame| frame.events()));
        while self.client.input_due().is_some() {
            self.client.submit(&self.controls).unwrap();
        }
        let frame =
            self.client.predict(|world, turn, controls| step(rules, world, turn, &controls));
        let Some(frame) = frame.unwrap() else { return };
        self.cues.extend(self.tracker.update(frame));
        self.predicted_events.extend_from_slice(frame.events());
        self.appeared.extend(frame.changes().iter().filter_map(|change| match change {
            Change::Spawned(info) | Change::Entered(info) if &*info.template != "pawn" => {
                Some(info.id)
            }
            _ => None,
        }));
    }
}

pub struct Table {
    pub rules: Rulebook,
    players_build: (Rulebook, Schema),
    pub world: World,
    pub server: Server,
    /// The owner of each is its index plus one.
    pub seats: Vec<Seat>,
    pub events: Vec<Event>,
    /// What a listen server shows its own player.
    pub cues: Vec<CueNotice>,
    tracker: CueTracker,
    recorder: Recorder<Vec<u8>>,
    now: Duration,
}

impl Table {
    /// Seats a player on each link, and lets their clocks settle.
    pub fn new(links: &[Conditions]) -> Self {
        Self::with(links, 0, false)
    }

    pub fn with(links: &[Conditions], seed: u64, always_roll_back: bool) -> Self {
        Self::start(links, seed, always_roll_back, RULES)
    }

    /// The server has these rules, and the players keep the usual ones.
    pub fn hotfixed(links: &[Conditions], toml: &str) -> Self {
        Self::start(links, 0, false, toml)
    }

    fn start(links: &[Conditions], seed: u64, always_roll_back: bool, toml: &str) -> Self {
        let (rules, schema) = build(toml);
        let mut table = Self {
            rules,
            players_build: build(RULES),
            world: World::new(&schema),
            server: Server::builder(&schema).build().unwrap(),
            seats: Vec::new(),
            events: Vec::new(),
            cues: Vec::new(),
            tracker: CueTracker::new(),
            recorder: Recorder::builder(&schema).mode(Mode::Inline).start(Vec::new()).unwrap(),
            now: Duration::ZERO,
        };
        links.iter().for_each(|&conditions| table.join(conditions, seed, always_roll_back));
        table.run(400);
        table
    }

    pub fn join(&mut self, conditions: Conditions, seed: u64, always_roll_back: bool) {
        let owner = self.seats.len() as u64 + 1;
        let pawn = self.world.spawn_with(Spawn::new("pawn").owner(owner)).unwrap();
        let mut run = self.authority();
        for name in ["health", "mana", "stamina"] {
            run.add_attribute(pawn, name).unwrap();
        }
        for name in PREDICTED.into_iter().chain(OTHERS).chain(["rally"]) {
            run.grant(pawn, name).unwrap();
        }
        let client = Client::builder(&self.players_build.1).always_roll_back(always_roll_back);
        let (controls, cues, events, predicted_events, appeared) = Default::default();
        self.seats.push(Seat {
            pawn,
            client: client.build().unwrap(),
            link: Link::new(owner, conditions, seed * 100 + owner),
            tracker: CueTracker::for_player(owner),
            controls,
            cues,
            events,
            predicted_events,
            appeared,
        });
    }

    /// The server's own part of the next tick.
    pub fn authority(&mut self) -> Run<'_> {
        self.rules.run(&mut self.world, Turn::authority(self.server.next_tick()))
    }

    pub fn inflict(&mut self, seat: usize, effect: &str) {
        let pawn = self.seats[seat].pawn;
        self.authority().apply(pawn, effect, None, &[]).unwrap();
    }

    /// The first player presses for one tick and releases for one.
    pub fn tap(&mut self, ability: &str) {
        for held in [&[ability][..], &[]] {
            self.seats[0].hold(held);
            self.run(1);
        }
    }

    pub fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            for (turn, controls) in self.server.turns() {
                step(&self.rules, &mut self.world, &turn, &controls).unwrap();
            }
            let frame = self.world.end_tick();
            self.events.extend_from_slice(frame.events());
            self.cues.extend(self.tracker.update(frame));
            self.recorder.record(frame).unwrap();
            self.server.update(frame, self.now).unwrap();
            for seat in &mut self.seats {
                seat.link.exchange(&mut self.server, &mut seat.client, self.now);
                seat.turn(&self.players_build.0, self.now);
                seat.link.exchange(&mut self.server, &mut seat.client, self.now);
            }
            self.now += TICK;
        }
    }

    /// Returns the ticks that it took.
    #[track_caller]
    pub fn run_until(&mut self, done: impl Fn(&Self) -> bool) -> u32 {
        for ticks in 0..500 {
            if done(self) {
                return ticks;
            }
            self.run(1);
        }
        panic!("it did not happen");
    }

    #[track_caller]
    pub fn assert_agreed(&self) {
        for (owner, seat) in (1..).zip(&self.seats) {
            assert_eq!(
                owned_state(seat.client.predicted(), owner),
                owned_state(&self.world, owner)
            );
        }
    }

    pub fn replay(self) -> Replay {
        Replay::from_bytes(self.recorder.finish().unwrap()).unwrap()
    }
}

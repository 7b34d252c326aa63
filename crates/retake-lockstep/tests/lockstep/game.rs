//! Two players steer and shoot. Each `BUILD` but the first has one fault.

use std::sync::atomic::{AtomicI32, Ordering};

use retake::{Entity, Replay, Replicate, Schema, Spawn, World};
use retake_lockstep::{Fallible, InputRecorder, InputRecorderBuilder, Rng, Simulation, Tick};
use serde::Serialize;

pub const SOUND: u8 = 0;
/// Checks no input, and springs no trap.
pub const LAX: u8 = 1;
/// Heals the second fighter at tick 437.
pub const HEALS: u8 = 2;
/// Claims a point too many.
pub const BOASTS: u8 = 3;
pub const OLD: u8 = 4;
/// Reads a static at tick 100.
pub const FLAKY: u8 = 5;
/// Leaves the generator out of its saves.
pub const FORGETS: u8 = 6;

pub type Game = Skirmish<SOUND>;

thread_local! {
    /// The ticks that this thread has simulated.
    pub static TICKS_RUN: std::cell::Cell<u64> = const { std::cell::Cell::new(0) };
    /// The worlds that it has captured.
    pub static CAPTURES: std::cell::Cell<u64> = const { std::cell::Cell::new(0) };
}

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq, serde::Deserialize, Serialize)]
pub struct Order {
    #[retake(precision = 0.25)]
    pub steer: f32,
    pub fire: bool,
    pub trap: Trap,
}

/// Inputs that a game with a bug cannot survive.
#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq, serde::Deserialize, Serialize)]
pub enum Trap {
    #[default]
    None,
    Panic,
    Fail,
    Spin,
    Hoard,
    Exit,
    Chatter,
    ProcessId,
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Body {
    #[retake(role = "position")]
    pub x: f32,
    pub health: i32,
}

#[derive(Replicate, Clone, Debug, PartialEq)]
pub struct Shot {
    id: u64,
    target: u64,
    flight: u32,
}

#[derive(Replicate, Debug, PartialEq)]
pub struct Hit {
    pub damage: i32,
}

#[derive(Serialize)]
pub struct Score {
    score: i32,
}

#[derive(Replicate, Clone)]
pub struct Skirmish<const BUILD: u8> {
    rng: Rng,
    ticks_left: u64,
    pub bodies: [Body; 2],
    shots: Vec<Shot>,
    fired: u64,
}

pub fn fighter(player: u64) -> Entity {
    Entity::from_id(player + 1).unwrap()
}

impl<const BUILD: u8> Simulation for Skirmish<BUILD> {
    const RULES: &str = if BUILD == OLD { "skirmish 1" } else { "skirmish 2" };
    /// The length of the match.
    type Setup = u64;
    type Input = Order;
    type Outcome = Score;
    type Saved = Self;

    fn schema() -> retake::Result<Schema> {
        Schema::builder().component::<Body>().component::<Shot>().event::<Hit>().build()
    }

    fn start(seed: u64, &ticks: &u64) -> Fallible<Self> {
        if ticks < 10 && BUILD != LAX {
            return Err("the match is too short".into());
        }
        let bodies = [-5.0, 5.0].map(|x| Body { x, health: 100_000 });
        Ok(Self { rng: Rng::new(seed), ticks_left: ticks, bodies, shots: Vec::new(), fired: 0 })
    }

    fn check(&self, player: u64, order: &Order) -> Fallible {
        match player {
            2.. => Err("there is no such player".into()),
            _ if order.steer.abs() > 1.0 && BUILD != LAX => Err("too fast".into()),
            _ => Ok(()),
        }
    }

    fn apply(&mut self, player: u64, order: &Order, _: &mut Tick) -> Fallible {
        let body = &mut self.bodies[player as usize];
        body.x += order.steer;
        if order.fire {
            self.fired += 1;
            self.shots.push(Shot { id: 10 + self.fired, target: 1 - player, flight: 20 });
        }
        match if BUILD == LAX { Trap::None } else { order.trap } {
            Trap::None => {}
            Trap::Panic => panic!("a trap"),
            Trap::Fail => return Err("a trap".into()),
            Trap::Spin => loop {
                std::thread::park();
            },
            Trap::Hoard => drop(std::hint::black_box(vec![1_u8; 256 << 20])),
            Trap::Exit => std::process::exit(0),
            Trap::Chatter => print!("\n{{\"verdict\":\"crashed\"}}\n{}", "x".repeat(9 << 20)),
            Trap::ProcessId => body.health = -std::process::id().cast_signed(),
        }
        Ok(())
    }

    fn advance(&mut self, tick: &mut Tick) -> Fallible {
        static RUNS: AtomicI32 = AtomicI32::new(0);
        TICKS_RUN.set(TICKS_RUN.get() + 1);
        self.ticks_left = self.ticks_left.saturating_sub(1);
        self.shots.iter_mut().for_each(|shot| shot.flight -= 1);
        for shot in self.shots.extract_if(.., |shot| shot.flight == 0) {
            let damage = 1 + self.rng.below(20).cast_signed();
            self.bodies[shot.target as usize].health -= damage;
            // About an entity that goes in this tick.
            tick.emit_about(Entity::from_id(shot.id).ok_or("no id")?, &Hit { damage })?;
        }
        for (player, body) in (0..).zip(&mut self.bodies).filter(|(_, body)| body.x.abs() > 20.0) {
            body.x = 0.0;
            tick.teleport(fighter(player));
        }
        self.bodies[1].health += match (BUILD, tick.number()) {
            (HEALS, 437) => 50,
            (FLAKY, 100) => RUNS.fetch_add(1, Ordering::Relaxed),
            _ => 0,
        };
        Ok(())
    }

    fn outcome(&self) -> Option<Score> {
        let score = self.bodies[0].health - self.bodies[1].health + i32::from(BUILD == BOASTS);
        (self.ticks_left == 0).then_some(Score { score })
    }

    fn capture(&self, world: &mut World) -> Fallible {
        CAPTURES.set(CAPTURES.get() + 1);
        for (player, body) in (0..).zip(&self.bodies) {
            let spawn = Spawn::new("fighter").id(fighter(player)).owner(player);
            let entity = world.spawn_with(spawn)?;
            world.set(entity, body)?;
        }
        for shot in &self.shots {
            let template = ["red shot", "blue shot"][shot.target as usize];
            let id = Entity::from_id(shot.id).ok_or("no id is left")?;
            world.spawn_with(Spawn::new(template).id(id))?;
            world.set(id, shot)?;
        }
        Ok(())
    }

    fn save(&self) -> Self {
        Self { rng: if BUILD == FORGETS { Rng::new(0) } else { self.rng.clone() }, ..self.clone() }
    }

    fn load(saved: &Self) -> Fallible<Self> {
        Ok(saved.clone())
    }
}

/// What a player does at a tick. The stick is held for a while, and lies between the steps.
pub fn order(player: u64, tick: u64) -> Order {
    let steer = Rng::new(tick / 12 * 2 + player).fraction() * 2.0 - 1.0;
    Order { steer, fire: Rng::new(!(tick * 2 + player)).below(15) == 0, trap: Trap::None }
}

pub fn builder<const BUILD: u8>() -> InputRecorderBuilder<Skirmish<BUILD>> {
    InputRecorder::builder()
}

/// A whole match with the seed 7, in which `edit` may change player 1's order at each tick.
pub fn record_with<const BUILD: u8>(
    builder: InputRecorderBuilder<Skirmish<BUILD>>,
    ticks: u64,
    edit: impl Fn(u64, &mut Order),
) -> Vec<u8> {
    let mut recording = builder.start(Vec::new(), 7, ticks).unwrap();
    for tick in 0..ticks {
        let mut second = order(1, tick);
        edit(tick, &mut second);
        recording.input(0, order(0, tick)).unwrap();
        recording.input(1, second).unwrap();
        recording.end_tick().unwrap();
    }
    recording.finish().unwrap()
}

pub fn record<const BUILD: u8>(
    builder: InputRecorderBuilder<Skirmish<BUILD>>,
    ticks: u64,
) -> Replay {
    open(record_with(builder, ticks, |_, _| {}))
}

pub fn open(bytes: Vec<u8>) -> Replay {
    Replay::from_bytes(bytes).unwrap()
}

pub fn json(value: &impl Serialize) -> serde_json::Value {
    serde_json::to_value(value).unwrap()
}

/// The sound build's verdict, as JSON.
pub fn verdict(replay: &Replay) -> serde_json::Value {
    json(&retake_lockstep::verify::<Game>(replay))
}

//! The game that was recorded. Its types and its script must stay as they are.

use std::collections::BTreeMap;
use std::time::Duration;

use retake::{Entity, Mode, Recorder, Replay, Replicate, Schema, Spawn, World};
use retake_net::sim::{Conditions, Link};
use retake_net::{Client, DisconnectReason, Policy, Relevancy, Result, Server, ServerBuilder};

pub const TICK: Duration = Duration::from_millis(20);
/// The player whose messages were recorded, another client, and a player with no client.
pub const PLAYER: u64 = 1;
pub const RIVAL: u64 = 2;
pub const BOT: u64 = 3;
/// Nothing moves from this tick on.
const LAST_MOVE: u32 = 50;

#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Body {
    #[retake(precision = 0.01, role = "position")]
    position: [f32; 3],
    #[retake(precision = 0.001, quat)]
    rotation: [f32; 4],
    #[retake(precision = 0.01, rate_of = "position")]
    velocity: [f32; 3],
}

#[derive(Default, Replicate)]
struct Kit {
    score: i64,
    exact: f64,
    is_ready: bool,
    shield: Option<u16>,
    slots: Vec<Item>,
    #[retake(audience = "owner")]
    ammo: u8,
    #[retake(audience = "server")]
    suspicion: u32,
}

#[derive(Replicate)]
enum Item {
    Key,
    Gun { shots: u32 },
}

#[derive(Default, Replicate)]
struct Cargo {
    label: String,
    holder: Option<Entity>,
    counts: BTreeMap<u8, i32>,
    bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Stick {
    /// The tick that it was made for.
    pub tick: u64,
    #[retake(precision = 0.125)]
    pub push: f32,
    #[retake(audience = "owner")]
    pub order: u8,
}

#[derive(Replicate)]
pub struct Chat {
    pub text: String,
}

#[derive(Replicate)]
struct Ping {
    count: u32,
}

pub fn schema() -> Schema {
    let components = Schema::builder().component::<Body>().component::<Kit>().component::<Cargo>();
    components.event::<Stick>().event::<Chat>().event::<Ping>().tick_rate(50).build().unwrap()
}

/// A client's build that lacks `Cargo`, and has other fields in `Kit` and `Ping`.
pub fn other_schema() -> Schema {
    #[derive(Default, Replicate)]
    struct Kit {
        rank: u8,
        score: i64,
    }

    #[derive(Replicate)]
    struct Ping {
        count: u32,
        is_loud: bool,
    }

    let components = Schema::builder().component::<Kit>().component::<Body>();
    components.event::<Ping>().event::<Chat>().event::<Stick>().tick_rate(50).build().unwrap()
}

impl Stick {
    pub fn at(tick: u64) -> Self {
        Self { tick, push: (tick % 5) as f32 / 4.0 - 0.5, order: 9 }
    }
}

impl Body {
    /// A place on a curve. Only exact arithmetic is used, so every platform gets the same.
    fn at(tick: u32, lane: f32) -> Self {
        let time = tick.min(LAST_MOVE) as f32 / 50.0;
        let length = (1.25 + time * time).sqrt();
        Self {
            position: [30.0 * time, lane, 10.0 * time * time],
            rotation: [0.5, time, 0.0, 1.0].map(|part| part / length),
            velocity: [30.0, 0.0, 20.0 * time],
        }
    }
}

pub struct Game {
    pub world: World,
    pub server: Server,
    rival: (Client, Link),
    /// The cars of the player, the rival and the bot, and then the ball.
    movers: [Entity; 4],
    walls: [Entity; 2],
    chest: Entity,
    tape: Option<Recorder<Vec<u8>>>,
}

impl Game {
    pub fn new(settings: fn(ServerBuilder) -> ServerBuilder) -> Result<Self> {
        let schema = schema();
        let shared = Policy::new(Relevancy::Always).shared();
        let server = Server::builder(&schema).policy("car", shared).policy("ball", shared);
        let server = server.accept::<Chat>(50.0).accept::<Ping>(50.0).unreliable::<Ping>();
        let (mut world, mut server) = (World::new(&schema), settings(server).build()?);
        let mut car = |owner| world.spawn_with(Spawn::new("car").owner(owner));
        let movers = [car(PLAYER)?, car(RIVAL)?, car(BOT)?, world.spawn("ball")];
        let level = world.spawn("level");
        let mut wall = |key| world.spawn_with(Spawn::new("wall").parent(level).key(key));
        let (walls, chest) = ([wall("north")?, wall("south")?], world.spawn("chest"));
        server.set_view_target(BOT, Some(movers[2]));
        let link = Link::new(RIVAL, Conditions::new().round_trip(2 * TICK), 1);
        let tape = Some(Recorder::builder(&schema).mode(Mode::Inline).start(Vec::new())?);
        Ok(Self { world, server, rival: (Client::new(&schema)?, link), movers, walls, chest, tape })
    }

    pub fn tick(&mut self, tick: u32) -> Result<()> {
        let now = TICK * tick;
        self.server.submit(BOT, &Stick::at(tick.into()))?;
        self.move_things(tick)?;
        if self.server.is_connected(PLAYER) {
            self.follow_script(tick)?;
        }
        let frame = self.world.end_tick();
        self.tape.iter_mut().try_for_each(|tape| tape.record(frame))?;
        self.server.update(frame, now)?;
        let (client, link) = &mut self.rival;
        link.exchange(&mut self.server, client, now);
        client.update(now);
        while let Some(tick) = client.input_due() {
            client.submit(&Stick::at(tick))?;
        }
        link.exchange(&mut self.server, client, now);
        Ok(())
    }

    fn move_things(&mut self, tick: u32) -> Result<()> {
        for (lane, mover) in (0_u8..).zip(self.movers) {
            // The ball rests for a while, and then jumps.
            let tick = if lane == 3 && (20..30).contains(&tick) { 20 } else { tick };
            self.world.set(mover, &Body::at(tick, lane.into()))?;
        }
        let step = tick.min(LAST_MOVE) / 4;
        let item = |slot| if slot == 1 { Item::Key } else { Item::Gun { shots: step } };
        let kit = Kit {
            score: -i64::from(step).pow(15),
            exact: f64::from(step) / 7.0,
            is_ready: step % 2 == 1,
            shield: (step > 5).then_some(100 - step as u16),
            slots: (0..step / 3).map(item).collect(),
            ammo: 30 - step as u8,
            suspicion: tick,
        };
        self.movers[..2].iter().try_for_each(|&car| self.world.set(car, &kit))
    }

    fn follow_script(&mut self, tick: u32) -> Result<()> {
        let Self { world, server, movers: [car, .., ball], walls, chest, .. } = self;
        let cargo = |label: &str, length: u32| Cargo {
            label: label.into(),
            holder: Some(*car),
            counts: [(1, -1), (tick as u8, 70_000)].into(),
            bytes: (0..length)
                .map(|at| (at.pow(2).wrapping_mul(0x9e37_79b9) >> 24) as u8)
                .collect(),
        };
        match tick {
            14 => world.set(*chest, &cargo("größer als ein Paket", 1400))?,
            16 => world.emit_about(*car, &Chat { text: "to all".into() })?,
            18 | 19 => world.emit(&Ping { count: tick })?,
            20 => server.call(PLAYER, None, &Chat { text: "to one".into() })?,
            22 => world.despawn(walls[0])?,
            24 => world.set(*chest, &cargo("small", 3))?,
            26 => server.set_policy(walls[1], Policy::new(Relevancy::Never))?,
            28 => {
                let spark = world.spawn("spark");
                world.emit_about(spark, &Chat { text: "about what is gone".into() })?;
                world.despawn(spark)?;
            }
            30 => world.teleport(*ball)?,
            32 => server.set_policy(walls[1], Policy::new(Relevancy::Always))?,
            34 => world.set_parent(*chest, Some(*car))?,
            36 => world.remove::<Cargo>(*chest)?,
            38 => _ = world.spawn_with(Spawn::new("flag").owner(RIVAL))?,
            12 => {
                let tape = self.tape.take().map(Recorder::finish).transpose()?.unwrap_or_default();
                server.send_kill_cam(PLAYER, BOT, Replay::from_bytes(tape)?.clip())?;
            }
            60 => server.disconnect(PLAYER, DisconnectReason::Closed("well played".into())),
            _ => {}
        }
        Ok(())
    }
}

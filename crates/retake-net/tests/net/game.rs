//! A small game, and a table at which it is played.

use std::collections::BTreeMap;
use std::time::Duration;

use retake::{
    Change, Entity, EntityInfo, Event, Frame, Mode, Recorder, Replay, Replicate, Schema,
    SchemaBuilder, Spawn, World,
};
use retake_net::sim::{Conditions, Link};
use retake_net::{
    Client, ClientBuilder, ClientEvent, Correction, DisconnectReason, Policy, Relevancy, Result,
    Server, ServerBuilder, ServerEvent, Turn, Viewpoint,
};

pub const TICK: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Body {
    #[retake(precision = 0.01, role = "position")]
    pub position: [f32; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Kit {
    pub score: i32,
    #[retake(audience = "team")]
    pub plan: i32,
    #[retake(audience = "owner")]
    pub ammo: i32,
    #[retake(audience = "server")]
    pub suspicion: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub struct Extra {
    pub target: Option<Entity>,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Controls {
    #[retake(precision = 0.01)]
    pub walk: f32,
    pub fire: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub struct Chat(pub String);

#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Ping(pub u32);

pub fn describe() -> SchemaBuilder {
    let components = Schema::builder().component::<Body>().component::<Kit>().component::<Extra>();
    let events = components.event::<Controls>().event::<Chat>().event::<Ping>();
    events.component::<Viewpoint>().event::<Correction>().tick_rate(50)
}

pub fn schema() -> Schema {
    describe().build().unwrap()
}

pub fn at(x: f32) -> Body {
    Body { position: [x, 0.0] }
}

pub fn lag(millis: u64) -> Conditions {
    Conditions::new().round_trip(Duration::from_millis(millis))
}

pub fn rough(millis: u64, loss: f64) -> Conditions {
    lag(millis).loss(loss).jitter(Duration::from_millis(30)).duplication(0.05).reordering(0.1)
}

pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut dice = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| dice.u8(..)).collect()
}

/// Pawns walk and fire, and shots fly for 20 units.
pub fn step(world: &mut World, turn: &Turn<'_>, controls: Controls) -> Result<()> {
    for entity in turn.owned(world) {
        let Some(Body { position: [x, y] }) = world.get(entity) else { continue };
        match &*world.info(entity).unwrap().template {
            "pawn" => {
                world.set(entity, &Body { position: [x + controls.walk, y] })?;
                if controls.fire {
                    let kit = world.get::<Kit>(entity).map(|kit| Kit {
                        ammo: kit.ammo - 1,
                        suspicion: kit.suspicion + 1,
                        ..kit
                    });
                    kit.map(|kit| world.set(entity, &kit)).transpose()?;
                    let shot = turn.spawn(world, Spawn::new("shot"))?;
                    world.set(shot, &at(x))?;
                    world.emit_about(entity, &Ping(0))?;
                }
            }
            "shot" if y >= 20.0 => world.despawn(entity)?,
            "shot" => world.set(entity, &Body { position: [x, y + 1.0] })?,
            _ => {}
        }
    }
    Ok(())
}

/// The policies of [`Table::foggy`].
pub fn fog(server: ServerBuilder) -> ServerBuilder {
    server
        .policy("near", Policy::new(Relevancy::Within(10.0)))
        .policy("fogged", Policy::new(Relevancy::Custom))
        .policy("diary", Policy::new(Relevancy::Owner))
        .policy("trigger", Policy::new(Relevancy::Never))
        .custom_rule(|player, info, world| {
            let x = |entity| world.get::<Body>(entity).unwrap().position[0];
            let is_eye = |it: &&EntityInfo| &*it.template == "pawn" && it.owner == Some(player);
            let mut eyes = world.entities().filter(is_eye);
            info.owner == Some(player) || eyes.any(|eye| (x(eye.id) - x(info.id)).abs() <= 10.0)
        })
}

/// What a frame said of an entity's coming and going.
pub fn passage(frame: Frame<'_>) -> impl Iterator<Item = (&'static str, Entity)> {
    frame.changes().iter().filter_map(|change| match change {
        Change::Spawned(info) => Some(("spawned", info.id)),
        Change::Entered(info) => Some(("entered", info.id)),
        Change::Left(info) => Some(("left", info.id)),
        Change::Despawned(info) => Some(("despawned", info.id)),
        _ => None,
    })
}

/// A recording in memory.
pub struct Tape(Recorder<Vec<u8>>);

impl Tape {
    pub fn new(schema: &Schema) -> Self {
        Self(Recorder::builder(schema).mode(Mode::Inline).start(Vec::new()).unwrap())
    }

    pub fn record(&mut self, frame: Frame<'_>) {
        self.0.record(frame).unwrap();
    }

    pub fn finish(self) -> Replay {
        Replay::from_bytes(self.0.finish().unwrap()).unwrap()
    }
}

pub struct Seat {
    pub client: Client,
    pub link: Link,
    pub controls: Controls,
    pub news: Vec<ClientEvent>,
    pub events: Vec<Event>,
    pub passages: Vec<(&'static str, Entity)>,
    pub predicted_passages: Vec<(&'static str, Entity)>,
    pub predicted_events: Vec<Event>,
    /// The tick of the frame that the last turn gave, if it gave one.
    pub frame: Option<u64>,
    pub tape: Option<Tape>,
}

impl Seat {
    pub fn new(client: ClientBuilder, link: Link) -> Self {
        let (controls, news, events, passages, predicted_passages, predicted_events, frame, tape) =
            Default::default();
        let client = client.build().unwrap();
        Self {
            client,
            link,
            controls,
            news,
            events,
            passages,
            predicted_passages,
            predicted_events,
            frame,
            tape,
        }
    }

    pub fn turn(&mut self, now: Duration) {
        let frame = self.client.update(now);
        self.frame = frame.map(Frame::tick);
        if let Some(frame) = frame {
            self.events.extend_from_slice(frame.events());
            self.passages.extend(passage(frame));
            self.tape.iter_mut().for_each(|tape| tape.record(frame));
        }
        self.news.extend(std::iter::from_fn(|| self.client.poll_event()));
        while self.client.input_due().is_some() {
            self.client.submit(&self.controls).unwrap();
        }
        if let Some(frame) = self.client.predict(step).unwrap() {
            self.predicted_passages.extend(passage(frame));
            self.predicted_events.extend_from_slice(frame.events());
        }
    }

    pub fn got<T: Replicate>(&self) -> Vec<T> {
        self.events.iter().filter_map(Event::get).collect()
    }
}

pub struct Table {
    pub world: World,
    pub server: Server,
    pub seats: BTreeMap<u64, Seat>,
    pub news: Vec<ServerEvent>,
    pub now: Duration,
    pub tape: Option<Tape>,
    pub captures_policies: bool,
    pub seed: u64,
}

impl Table {
    pub fn new() -> Self {
        Self::with(|server| server)
    }

    pub fn with(settings: impl FnOnce(ServerBuilder) -> ServerBuilder) -> Self {
        Self::of(&schema(), settings)
    }

    pub fn of(schema: &Schema, settings: impl FnOnce(ServerBuilder) -> ServerBuilder) -> Self {
        let server = settings(Server::builder(schema)).build().unwrap();
        Self {
            world: World::new(schema),
            server,
            seats: BTreeMap::new(),
            news: Vec::new(),
            now: Duration::ZERO,
            tape: None,
            captures_policies: false,
            seed: 0,
        }
    }

    /// Players 1 at 0 and 2 at 100, with their pawns. Others see a `near` or `fogged` entity from
    /// within 10 units, by `Within` and by `Custom`, and a `diary` or a `trigger` not at all.
    pub fn foggy(settings: impl FnOnce(ServerBuilder) -> ServerBuilder) -> (Self, [Entity; 2]) {
        Self::foggy_of(&schema(), settings)
    }

    pub fn foggy_of(
        schema: &Schema,
        settings: impl FnOnce(ServerBuilder) -> ServerBuilder,
    ) -> (Self, [Entity; 2]) {
        let mut table = Self::of(schema, |server| fog(settings(server)));
        table.tape = Some(Tape::new(schema));
        [1, 2].into_iter().for_each(|owner| table.join(owner, lag(0)));
        let pawns = [1, 2].map(|owner| table.pawn(owner));
        table.place(pawns[1], 100.0);
        table.run(10);
        (table, pawns)
    }

    pub fn place(&mut self, entity: Entity, x: f32) {
        self.world.set(entity, &at(x)).unwrap();
    }

    /// Whether players 1 and 2 have an entity.
    pub fn who_has(&self, entity: Entity) -> [bool; 2] {
        [1, 2].map(|owner| self.seen(owner).contains(entity))
    }

    /// The pings that players 1 and 2 have had.
    pub fn pings(&self) -> [Vec<u32>; 2] {
        [1, 2].map(|owner| self.seats[&owner].got::<Ping>().iter().map(|ping| ping.0).collect())
    }

    pub fn join(&mut self, owner: u64, conditions: Conditions) {
        self.join_with(owner, conditions, Client::builder(self.world.schema()));
    }

    pub fn join_with(&mut self, owner: u64, conditions: Conditions, client: ClientBuilder) {
        let link = Link::new(owner, conditions, self.seed.wrapping_mul(1000).wrapping_add(owner));
        self.seats.insert(owner, Seat::new(client, link));
    }

    pub fn spawn(&mut self, spawn: Spawn, x: f32) -> Entity {
        let entity = self.world.spawn_with(spawn).unwrap();
        self.world.set(entity, &at(x)).unwrap();
        entity
    }

    pub fn pawn(&mut self, owner: u64) -> Entity {
        let pawn = self.spawn(Spawn::new("pawn").owner(owner), 0.0);
        self.server.set_view_target(owner, Some(pawn));
        pawn
    }

    pub fn seat(&mut self, owner: u64) -> &mut Seat {
        self.seats.get_mut(&owner).unwrap()
    }

    /// A client's confirmed world.
    pub fn seen(&self, owner: u64) -> &World {
        self.seats[&owner].client.world()
    }

    pub fn bytes(&self, owner: u64) -> u64 {
        self.server.stats(owner).unwrap().bytes
    }

    pub fn serve(&mut self) {
        for (turn, controls) in self.server.turns() {
            step(&mut self.world, &turn, controls).unwrap();
        }
        if self.tape.is_some() {
            self.server.capture_viewpoints(&mut self.world).unwrap();
        }
        if self.captures_policies {
            self.server.capture_policies(&mut self.world).unwrap();
        }
        let frame = self.world.end_tick();
        self.tape.iter_mut().for_each(|tape| tape.record(frame));
        self.server.update(frame, self.now).unwrap();
    }

    pub fn tick(&mut self) {
        self.serve();
        self.run_clients();
    }

    /// The rest of a tick, after the server's turn.
    pub fn run_clients(&mut self) {
        for seat in self.seats.values_mut() {
            seat.link.exchange(&mut self.server, &mut seat.client, self.now);
            seat.turn(self.now);
            seat.link.exchange(&mut self.server, &mut seat.client, self.now);
        }
        self.news.extend(std::iter::from_fn(|| self.server.poll_event()));
        self.now += TICK;
    }

    pub fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.tick());
    }

    /// Returns the ticks that it took.
    #[track_caller]
    pub fn run_until(&mut self, most: u32, done: impl Fn(&Self) -> bool) -> u32 {
        let found = (0..=most).find(|_| {
            done(self) || {
                self.tick();
                false
            }
        });
        found.unwrap_or_else(|| panic!("not within {most} ticks; {:?}", self.news))
    }

    pub fn cut(&mut self, owner: u64, ticks: u32) {
        let until = self.now + TICK * ticks;
        self.seat(owner).link.cut(until);
    }
}

/// Each event's owner, with the reason if they went. There must be no other events.
pub fn comings_and_goings(news: &[ServerEvent]) -> Vec<(u64, Option<&DisconnectReason>)> {
    let each = news.iter().map(|event| match event {
        ServerEvent::Connected { owner, .. } => (*owner, None),
        ServerEvent::Disconnected { owner, reason, .. } => (*owner, Some(reason)),
        other => panic!("unexpected: {other:?}"),
    });
    each.collect()
}

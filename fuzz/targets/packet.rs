//! Plays a short match, and tampers with the messages that go each way, from the handshake on.
#![no_main]

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use arbitrary::Arbitrary;
use retake::{Entity, Replicate, Schema, Spawn, World};
use retake_net::{Channel, Client, Policy, Relevancy, Result, Server, Turn};

const OWNER: u64 = 1;
const BOT: u64 = 2;
const TICKS: u32 = 10;
/// A match has no more.
const MESSAGES: u8 = 48;

#[derive(Arbitrary, Debug)]
struct Tampering {
    message: u8,
    at: u8,
    how: How,
}

#[derive(Arbitrary, Debug)]
enum How {
    Flip(u8),
    Insert(u8),
    Cut,
    EndWith(Vec<u8>),
}

#[derive(Default, Replicate)]
struct Body {
    #[retake(precision = 0.01, role = "position")]
    position: [f32; 3],
    #[retake(precision = 0.001, quat)]
    rotation: [f32; 4],
    #[retake(precision = 0.01, rate_of = "position")]
    velocity: [f32; 3],
    #[retake(audience = "owner")]
    ammo: u8,
}

#[derive(Default, Replicate)]
struct Bag {
    label: String,
    target: Option<Entity>,
    items: Vec<Item>,
    counts: BTreeMap<u8, Option<f64>>,
}

#[derive(Replicate)]
enum Item {
    Key,
    Gun { loaded: bool, shots: u32 },
}

#[derive(Default, Replicate)]
struct Controls(f32);

#[derive(Replicate)]
struct Chat(String);

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let components = Schema::builder().component::<Body>().component::<Bag>();
    let schema = components.event::<Controls>().event::<Chat>().tick_rate(20);
    schema.limits(retake_fuzz::limits()).build().unwrap()
});

libfuzzer_sys::fuzz_target!(|script: Vec<Tampering>| {
    let server = Server::builder(&SCHEMA).policy("car", Policy::new(Relevancy::Always).shared());
    let server = server.accept::<Chat>(100.0).snapshots(script.len() % 4 == 3).build();
    let (mut server, mut client) = (server.unwrap(), Client::new(&SCHEMA).unwrap());
    let (mut world, mut count) = (World::new(&SCHEMA), 0);
    let mut tamper = |message: &mut Vec<u8>| {
        script.iter().filter(|it| it.message % MESSAGES == count).for_each(|it| it.apply(message));
        count = count.saturating_add(1);
    };
    let pawn = world.spawn_with(Spawn::new("pawn").owner(OWNER)).unwrap();
    let hat = world.spawn_with(Spawn::new("hat").parent(pawn).key("hat")).unwrap();
    world.spawn_with(Spawn::new("car").owner(BOT)).unwrap();
    server.connect(OWNER, Duration::ZERO);
    for tick in 0..TICKS {
        let now = Duration::from_millis(50) * tick;
        run_client(&mut client, pawn, now);
        while let Some((channel, mut message)) = client.poll_message() {
            tamper(&mut message);
            server.handle(OWNER, channel, &message, now);
        }
        while server.poll_event().is_some() {}
        server.submit(BOT, &Controls(tick as f32)).unwrap();
        for (turn, controls) in server.turns() {
            _ = walk(&mut world, &turn, controls);
        }
        run_game(&mut world, [pawn, hat], tick).unwrap();
        server.update(world.end_tick(), now).expect("no client can stop the server");
        while let Some((channel, mut message)) = server.poll_message(OWNER) {
            tamper(&mut message);
            client.handle(channel, &message, now);
        }
    }
    if script.is_empty() {
        // Otherwise no tampering would reach patches, relayed inputs or the last message.
        assert!(client.world().get::<Bag>(pawn).is_some() && client.stats().rollbacks > 0);
        assert!(count <= MESSAGES, "{count} messages");
    }
});

impl Tampering {
    fn apply(&self, message: &mut Vec<u8>) {
        let at = usize::from(self.at) % (message.len() + 1);
        match &self.how {
            How::Flip(bits) => message.get_mut(at).into_iter().for_each(|byte| *byte ^= bits),
            How::Insert(byte) => message.insert(at, *byte),
            How::Cut => message.truncate(at),
            How::EndWith(bytes) => drop(message.splice(at.., bytes.iter().copied())),
        }
    }
}

fn run_client(client: &mut Client, pawn: Entity, now: Duration) {
    client.update(now);
    while client.poll_event().is_some() {}
    while client.input_due().is_some() && client.submit(&Controls(0.5)).is_ok() {}
    _ = client.predict(walk);
    _ = client.sample::<Body>(pawn);
    _ = client.call(Channel::Reliable, None, &Chat("hello".into()));
}

fn run_game(world: &mut World, [pawn, hat]: [Entity; 2], tick: u32) -> retake::Result<()> {
    let item = |shots| if shots == 1 { Item::Key } else { Item::Gun { loaded: true, shots } };
    let bag = Bag {
        label: format!("bag {}", tick / 2),
        target: (tick > 3).then_some(hat),
        items: (0..tick / 3).map(item).collect(),
        counts: [(1, None), (tick as u8 / 2, Some(tick.into()))].into(),
    };
    world.set(pawn, &bag)?;
    if tick == 5 {
        world.despawn(hat)?;
    }
    world.emit_about(pawn, &Chat("tick".into()))
}

fn walk(world: &mut World, turn: &Turn<'_>, Controls(by): Controls) -> Result<()> {
    for entity in turn.owned(world) {
        let [x, y, z] = world.get::<Body>(entity).unwrap_or_default().position;
        let (rotation, velocity) = ([x.sin(), 0.0, 0.0, x.cos()], [20.0 * by, 0.0, 0.0]);
        let body = Body { position: [x + by, y, z], rotation, velocity, ammo: 3 };
        world.set(entity, &body)?;
    }
    Ok(())
}

//! Meets a peer of another build or version, as a server and as a client.
//!
//! An input that describes a schema is the other build's, and a short match is played each way.
//! Any other has a message of the handshake on each line.
#![no_main]

use std::sync::LazyLock;
use std::time::Duration;

use retake::{Definition, Entity, Replicate, Schema, Spawn, Value, World};
use retake_net::sim::{Conditions, Link};
use retake_net::{Channel, Client, DisconnectReason, MAX_MESSAGE_BYTES, Policy, Request, Server};

const OWNER: u64 = 1;
const BOT: u64 = 2;
const TICK_RATE: u32 = 20;
const TICK: Duration = Duration::from_millis(50);

#[derive(Default, Replicate)]
struct Body {
    #[retake(precision = 0.01, role = "position")]
    position: [f32; 3],
    #[retake(precision = 0.001, quat)]
    rotation: [f32; 4],
    #[retake(audience = "owner")]
    ammo: u8,
}

#[derive(Default, Replicate)]
struct Bag {
    label: String,
    target: Option<Entity>,
    slots: Vec<Slot>,
}

#[derive(Default, Replicate)]
struct Slot {
    shots: u16,
}

#[derive(Default, Replicate)]
struct Controls {
    walk: f32,
}

#[derive(Default, Replicate)]
struct Chat {
    text: String,
}

static OURS: LazyLock<Schema> = LazyLock::new(|| {
    let components = Schema::builder().component::<Body>().component::<Bag>();
    let schema = components.event::<Chat>().event::<Controls>().tick_rate(TICK_RATE);
    schema.limits(retake_fuzz::limits()).build().unwrap()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match schema_in(input) {
        Some(theirs) => {
            play(&OURS, &theirs);
            play(&theirs, &OURS);
        }
        None => hear(input),
    }
});

fn schema_in(text: &[u8]) -> Option<Schema> {
    let description: Value = serde_json::from_slice(text).ok()?;
    let schema = Schema::builder().limits(retake_fuzz::limits()).define(&description);
    // Another rate would be refused before anything else was looked at.
    schema.tick_rate(TICK_RATE).build().ok()
}

/// Gives each end the lines as messages on its reliable stream.
fn hear(lines: &[u8]) {
    let (mut world, mut server) = (World::new(&OURS), Server::builder(&OURS).build().unwrap());
    let mut client = Client::new(&OURS).unwrap();
    server.connect(OWNER, Duration::ZERO);
    for (tick, line) in (0..16).zip(lines.split(|&byte| byte == b'\n')) {
        let message = [&(line.len() as u32).to_le_bytes(), line].concat();
        for piece in message.chunks(MAX_MESSAGE_BYTES - 1) {
            let piece = [&[0], piece].concat();
            server.handle(OWNER, Channel::Reliable, &piece, TICK * tick);
            client.handle(Channel::Reliable, &piece, TICK * tick);
        }
        server.update(world.end_tick(), TICK * tick).expect("no client can stop the server");
        client.update(TICK * tick);
        let replies = std::iter::from_fn(|| server.poll_message(OWNER).or(client.poll_message()));
        replies.for_each(|(_, reply)| assert!(reply.len() <= MAX_MESSAGE_BYTES));
    }
}

/// Every component and event crosses. Two honest builds play, or one is refused as incompatible.
fn play(servers: &Schema, clients: &Schema) {
    let server = Server::builder(servers).default_policy(Policy::default().shared());
    let server = servers.events().fold(server, |it, event| it.accept_named(&event.name, 100.0));
    let (Ok(mut server), Ok(mut client)) = (server.build(), Client::new(clients)) else { return };
    let (mut world, mut link) = (World::new(servers), Link::new(OWNER, Conditions::new(), 0));
    let pawns =
        [OWNER, BOT].map(|owner| world.spawn_with(Spawn::new("pawn").owner(owner)).unwrap());
    for tick in 0..7 {
        // A value may be past a limit, which the game is told.
        for component in servers.components() {
            let fields = varied(component, tick);
            pawns.iter().for_each(|&pawn| _ = world.set_value(pawn, &component.name, &fields));
        }
        for event in servers.events().take(4) {
            _ = world.emit_value(&event.name, Some(pawns[0]), &varied(event, tick));
            _ = server.submit_value(BOT, &event.name, &varied(event, tick));
        }
        server.update(world.end_tick(), TICK * tick).expect("no client can stop the server");
        link.exchange(&mut server, &mut client, TICK * tick);
        run_client(&mut client, clients, tick);
        link.exchange(&mut server, &mut client, TICK * tick);
    }
    if let Some(DisconnectReason::Malformed(reason)) = client.disconnect_reason() {
        assert!(reason.contains("limit"), "one honest build cannot read another: {reason}");
    }
}

fn run_client(client: &mut Client, schema: &Schema, tick: u32) {
    client.update(TICK * tick);
    if let Some(input) = schema.events().last() {
        let fields = varied(input, tick);
        while client.input_due().is_some() && client.submit_value(&input.name, &fields).is_ok() {}
    }
    for event in schema.events().take(4) {
        _ = client.call_value(Channel::Reliable, &event.name, None, &varied(event, tick));
    }
    while let Ok(Some(request)) = client.poll_request() {
        if let Request::Step(step) = request {
            step.inputs().for_each(|(_, input)| drop(input.to_value()));
        }
    }
}

/// Values that change with the tick for the fields that are plain numbers. Others keep their defaults.
fn varied(definition: &Definition, tick: u32) -> Value {
    use retake::Type::{F32, F64, I64, U64, Vec3};
    Value::fields(definition.fields.iter().filter_map(|field| {
        let value = match field.ty {
            F32 | F64 | I64 | U64 => Value::from(40 * tick),
            Vec3 => [tick, 0, 1].into_iter().collect(),
            _ => return None,
        };
        Some((&field.name, value))
    }))
}

//! A server and a client of different builds. Both are played by name, with no Rust types.

use std::time::Duration;

use retake::{
    Audience, Definition, Entity, Event, Field, Row, Schema, SchemaBuilder, Spawn, Type, Value,
    Variant, World,
};
use retake_net::sim::Link;
use retake_net::{Channel, Client, Request, Server, ServerEvent};

use crate::game::{TICK, lag};

fn number(name: &str, precision: f64) -> Field {
    Field::new(name, Type::F32).precision(precision)
}

/// What a build's schema holds, to be edited.
struct Build {
    body: Definition,
    controls: Definition,
    chat: Definition,
    rest: SchemaBuilder,
}

fn build(edit: impl FnOnce(&mut Build)) -> Schema {
    let mut build = Build {
        body: Definition::new("Body", [number("x", 0.01)]),
        controls: Definition::new("Controls", [number("walk", 0.01)]),
        chat: Definition::new("Chat", [Field::new("text", Type::String)]),
        rest: Schema::builder().tick_rate(50),
    };
    edit(&mut build);
    let schema = build.rest.define_component(build.body).define_event(build.controls);
    schema.define_event(build.chat).build().unwrap()
}

impl Build {
    fn add(&mut self, add: impl FnOnce(SchemaBuilder) -> SchemaBuilder) {
        self.rest = add(std::mem::replace(&mut self.rest, Schema::builder()));
    }
}

fn original() -> Schema {
    build(|_| {})
}

/// The last component and the last two events, whatever a build calls them.
fn parts(schema: &Schema) -> [&Definition; 3] {
    let events: Vec<_> = schema.events().collect();
    [schema.components().last().unwrap(), events[events.len() - 2], events[events.len() - 1]]
}

/// A body's first field moves by the sum of the input's fields. Its other numbers count the ticks,
/// as does a `Steps` component if the build has one.
fn step(world: &mut World, pawn: Entity, input: Option<Row<'_>>) {
    let schema = world.schema().clone();
    let body = parts(&schema)[0];
    let Some(row) = world.row(pawn, &body.name) else { return };
    let walk: f64 = input.into_iter().flat_map(Row::values).filter_map(|it| it.to_f64().ok()).sum();
    let numbers = body.fields.iter().zip(row.values()).enumerate();
    let moved = numbers.filter_map(|(index, (field, value))| {
        Some((&field.name, value.to_f64().ok()? + if index == 0 { walk } else { 1.0 }))
    });
    let moved = Value::fields(moved);
    world.set_value(pawn, &body.name, &moved).unwrap();
    if schema.component("Steps").is_ok() {
        let count = world.row(pawn, "Steps").map_or(0.0, first_number);
        world.set_value(pawn, "Steps", &Value::fields([("count", count + 1.0)])).unwrap();
    }
}

fn first_number(row: Row<'_>) -> f64 {
    row.values().next().unwrap().to_f64().unwrap()
}

fn x_in(world: &World, pawn: Entity) -> f64 {
    first_number(world.row(pawn, &parts(world.schema())[0].name).unwrap())
}

struct Match {
    world: World,
    server: Server,
    client: Client,
    link: Link,
    pawn: Entity,
    /// What the client gives each field of its input.
    walk: f64,
    now: Duration,
    news: Vec<ServerEvent>,
    events: Vec<Event>,
}

impl Match {
    fn new(server: &Schema, client: &Schema) -> Self {
        let [body, _, chat] = parts(server);
        let mut world = World::new(server);
        let pawn = world.spawn_with(Spawn::new("pawn").owner(1)).unwrap();
        world.set_value(pawn, &body.name, &Value::Struct(Vec::new())).unwrap();
        let mut started = Self {
            world,
            server: Server::builder(server).accept_named(&chat.name, 10.0).build().unwrap(),
            client: Client::new(client).unwrap(),
            link: Link::new(1, lag(100), 0),
            pawn,
            walk: 0.0,
            now: Duration::ZERO,
            news: Vec::new(),
            events: Vec::new(),
        };
        started.run(100);
        started
    }

    fn run(&mut self, ticks: u32) {
        let Self { world, server, client, link, pawn, now, .. } = self;
        let controls = parts(client.world().schema())[1].clone();
        let input = Value::fields(controls.fields.iter().map(|field| (&field.name, self.walk)));
        for _ in 0..ticks {
            server.turn_events().for_each(|(_, input)| step(world, *pawn, input.map(Event::row)));
            server.update(world.end_tick(), *now).unwrap();
            link.exchange(server, client, *now);
            self.events.extend(client.update(*now).into_iter().flat_map(|it| it.events()).cloned());
            while client.input_due().is_some() {
                client.submit_value(&controls.name, &input).unwrap();
            }
            while let Some(request) = client.poll_request().unwrap() {
                if let Request::Step(due) = request {
                    due.inputs().for_each(|(_, input)| step(due.world, *pawn, Some(input)));
                }
            }
            link.exchange(server, client, *now);
            self.news.extend(std::iter::from_fn(|| server.poll_event()));
            *now += TICK;
        }
    }

    /// Walks for 100 ticks and rests, and gives the server's x and the corrections and rollbacks.
    #[track_caller]
    fn walk(&mut self, walk: f64) -> (f64, u64, u64) {
        assert_eq!(self.client.disconnect_reason(), None);
        let before = self.client.stats();
        self.walk = walk;
        self.run(100);
        self.walk = 0.0;
        self.run(30);
        let (x, after) = (x_in(&self.world, self.pawn), self.client.stats());
        assert!((x_in(self.client.predicted(), self.pawn) - x).abs() < 0.051);
        let round = |x: f64| (x * 100.0).round() / 100.0;
        (round(x), after.corrections - before.corrections, after.rollbacks - before.rollbacks)
    }

    /// Has each end send the other a chat, and gives what the server and the client got.
    fn chat(&mut self) -> [Vec<String>; 2] {
        let text = |schema: &Schema| {
            let chat = parts(schema)[2];
            (chat.name.clone(), Value::fields([(&chat.fields[0].name, "hello")]))
        };
        let (name, fields) = text(self.client.world().schema());
        self.client.call_value(Channel::Reliable, &name, None, &fields).unwrap();
        self.client.call_value(Channel::Unreliable, &name, None, &fields).unwrap();
        let (name, fields) = text(self.world.schema());
        self.world.emit_value(&name, None, &fields).unwrap();
        self.run(20);
        let calls = self.news.iter().filter_map(|event| match event {
            ServerEvent::Call { call, .. } => Some(call),
            _ => None,
        });
        let show = |event: &Event| format!("{:?}", event.row());
        [calls.map(show).collect(), self.events.iter().map(show).collect()]
    }

    /// Why both ends say that it ended, and whether the server's game had heard of the player.
    fn refusal(&self) -> (String, bool) {
        let reason = self.client.disconnect_reason().expect("it was not refused");
        let Some(ServerEvent::Disconnected { reason: servers, .. }) = self.news.last() else {
            panic!("{:?}", self.news);
        };
        assert_eq!(servers, reason);
        (reason.to_string(), self.news.len() > 1)
    }
}

/// Plays it with the new build at either end.
fn both_ways(new: &Schema) -> [Match; 2] {
    [Match::new(new, &original()), Match::new(&original(), new)]
}

#[test]
fn a_field_or_component_that_one_end_lacks_is_no_misprediction() {
    let new = build(|new| {
        new.body.fields.push(number("age", 1.0));
        new.add(|it| it.define_component(Definition::new("Steps", [number("count", 1.0)])));
    });
    for mut game in both_ways(&new) {
        assert_eq!(game.walk(0.25), (25.0, 0, 0));
        assert!(
            game.client.compatibility().unwrap().notes().iter().any(|it| it.path == "Body.age")
        );
    }
}

#[test]
fn an_input_field_that_one_end_lacks_counts_as_its_default() {
    let new = build(|new| new.controls.fields.push(number("boost", 0.01)));
    for mut game in both_ways(&new) {
        assert_eq!(game.walk(0.25), (25.0, 0, 0));
    }
}

#[test]
fn everything_may_be_renamed() {
    let new = build(|new| {
        new.body = Definition::new("Actor", [number("east", 0.01).was("x")]).was("Body");
        new.controls = Definition::new("Keys", [number("go", 0.01).was("walk")]).was("Controls");
        let words = Field::new("words", Type::String).was("text");
        new.chat = Definition::new("Talk", [words]).was("Chat");
        new.add(|it| it.template_was("pawn", "walker"));
    });
    let [mut newer_server, mut newer_client] = both_ways(&new);
    let (talk, chat) = (r#"Talk {"words":"hello"}"#, r#"Chat {"text":"hello"}"#);
    assert_eq!(newer_server.chat(), [vec![talk; 2], vec![chat]]);
    assert_eq!(newer_client.chat(), [vec![chat; 2], vec![talk]]);
    assert_eq!(&*newer_server.client.world().info(newer_server.pawn).unwrap().template, "walker");
    assert_eq!([newer_server.walk(0.25), newer_client.walk(0.25)], [(25.0, 0, 0); 2]);
}

#[test]
fn a_client_rounds_as_a_coarser_server_does() {
    let state = build(|new| new.body.fields[0].precision = Some(0.1));
    let input = build(|new| new.controls.fields[0].precision = Some(0.1));
    for server in [state, input] {
        assert_eq!(Match::new(&server, &original()).walk(0.13), (10.0, 0, 0));
    }
}

#[test]
fn a_coarser_client_is_corrected_only_as_its_own_rounding_adds_up() {
    let coarse = build(|new| new.body.fields[0].precision = Some(0.1));
    let (x, corrections, _) = Match::new(&original(), &coarse).walk(0.11);
    assert!(x == 11.0 && corrections <= 10, "{x} after {corrections} corrections");
}

#[test]
fn an_event_that_one_end_lacks_is_passed_over() {
    let new = build(|new| new.add(|it| it.define_event(Definition::new("Cheer", []))));
    let [mut newer_server, mut newer_client] = both_ways(&new);
    let cheer = Value::Struct(Vec::new());
    newer_server.world.emit_value("Cheer", None, &cheer).unwrap();
    newer_client.client.call_value(Channel::Reliable, "Cheer", None, &cheer).unwrap();
    for mut game in [newer_server, newer_client] {
        assert_eq!(game.chat().map(|got| got.len()), [2, 1]);
        assert_eq!(game.client.disconnect_reason(), None);
    }
}

#[test]
fn each_end_converts_what_it_reads_with_its_own_conversions() {
    let old = original();
    let scaled = |name: &'static str, by: f64| {
        move |value: Value| Value::fields([(name, value.get(name).unwrap().to_f64().unwrap() * by)])
    };
    let server = build(|new| {
        new.controls.version = 2;
        new.add(|it| it.convert_value("Controls", parts(&old)[1].clone(), scaled("walk", 2.0)));
    });
    assert_eq!(Match::new(&server, &old).walk(0.25).0, 50.0);

    let client = build(|new| {
        new.body.version = 2;
        new.add(|it| it.convert_value("Body", parts(&old)[0].clone(), scaled("x", 100.0)));
    });
    let mut game = Match::new(&old, &client);
    game.world.set_value(game.pawn, "Body", &Value::fields([("x", 1.5)])).unwrap();
    game.run(10);
    assert_eq!(x_in(game.client.world(), game.pawn), 150.0);
}

#[test]
fn what_neither_end_can_convert_is_refused_before_the_game_hears_of_the_player() {
    let refusal = |edit: fn(&mut Build)| Match::new(&build(edit), &original()).refusal();
    assert_eq!(
        refusal(|new| new.body.version = 2),
        ("incompatible: the client cannot read `Body`: no conversion from version 2 to version 1".into(), false)
    );
    assert_eq!(
        refusal(|new| new.chat.fields[0].ty = Type::Bool),
        ("incompatible: the server cannot read `event Chat.text`: no conversion from string to bool".into(), false)
    );
}

#[test]
fn an_event_that_can_go_only_one_way_is_refused_when_it_goes_the_other() {
    let (reason, _) =
        Match::new(&build(|new| new.controls.name = "Keys".into()), &original()).refusal();
    assert_eq!(reason, "incompatible: the client's input is a `Controls`, which the server lacks");

    let mut game = Match::new(&build(|new| new.chat.fields[0].ty = Type::Bytes), &original());
    assert_eq!(game.walk(0.25), (25.0, 0, 0));
    game.world.emit_value("Chat", None, &Value::Struct(Vec::new())).unwrap();
    game.run(20);
    assert!(game.refusal().0.contains("the client cannot read `event Chat.text`"));
}

#[test]
fn fields_with_the_roles_agreed_and_required_must_have_one_default() {
    let rules = |fields: &[(&str, Option<&str>, u64)]| {
        let fields = fields.iter().map(|&(name, role, checksum)| {
            let mut field = Field::new(name, Type::U64).default(checksum);
            field.role = role.map(Into::into);
            field
        });
        build(|new| new.add(|it| it.define_component(Definition::new("Rules", fields))))
    };
    let (agreed, required) = (Some("agreed"), Some("required"));
    let server = rules(&[("burn", None, 1), ("dash", agreed, 2), ("map", required, 3)]);
    let mut accepted = Match::new(&server, &rules(&[("burn", None, 9), ("map", None, 3)]));
    assert_eq!(accepted.walk(0.25), (25.0, 0, 0));
    let refusal = |client: &[_]| Match::new(&server, &rules(client)).refusal().0;
    assert_eq!(
        refusal(&[("dash", None, 9), ("map", required, 3)]),
        "incompatible: `Rules.dash` differs between the server and the client"
    );
    assert_eq!(refusal(&[]), "incompatible: only the server has `Rules.map`");
}

#[test]
fn a_field_that_must_agree_is_followed_through_renames() {
    for role in ["agreed", "required"] {
        let holding = |map: Definition| build(|new| new.add(|it| it.define_component(map.clone())));
        let sum =
            |name: &str, checksum: u64| Field::new(name, Type::U64).default(checksum).role(role);
        let old = holding(Definition::new("Map", [sum("sum", 1)]));
        let new = |checksum| {
            holding(Definition::new("Level", [sum("crc", checksum).was("sum")]).was("Map"))
        };
        for (checksum, is_same) in [(1, true), (2, false)] {
            let new = new(checksum);
            for mut game in [Match::new(&old, &new), Match::new(&new, &old)] {
                match is_same {
                    true => assert_eq!(game.walk(0.25), (25.0, 0, 0)),
                    false => assert!(game.refusal().0.contains("differs between the server")),
                }
            }
        }
    }
}

fn with_secrets() -> Schema {
    let secret =
        |name: &str, ty| Field::new(format!("secret {name}"), ty).audience(Audience::Server);
    build(|new| {
        let inner = [secret("odds", Type::Vec3), number("weight", 1.0)];
        new.body.fields.extend([
            secret("notes", Type::String).default("a secret default").was("secret past"),
            secret("aim", Type::Quat),
            Field::new("bag", Type::list(Type::Struct(inner.to_vec()))),
            Field::new("mood", Type::Enum(vec![Variant::new("Calm", inner)])),
            number("age", 1.0).rate_of("x"),
            secret("heat", Type::F32).precision(0.1),
            number("warming", 1.0).rate_of("secret heat"),
        ]);
        let hidden = |name| Definition::new(name, [number("n", 1.0)]).audience(Audience::Server);
        new.add(|it| it.define_component(hidden("A secret")).define_event(hidden("A secret log")));
    })
}

#[test]
fn the_server_does_not_describe_what_only_it_may_see() {
    let mut server = Server::builder(&with_secrets()).build().unwrap();
    server.connect(1, TICK);
    let (channel, hello) = Client::new(&original()).unwrap().poll_message().unwrap();
    server.handle(1, channel, &hello, TICK);
    let pieces = std::iter::from_fn(|| server.poll_message(1));
    let bytes: Vec<u8> = pieces.flat_map(|(_, piece)| piece.into_iter().skip(1)).collect();
    let text = String::from_utf8_lossy(&bytes);
    assert!(
        text.contains("weight") && !text.contains("secret") && !text.contains("quat"),
        "{text}"
    );
}

#[test]
fn a_client_reads_around_what_it_was_not_told_of() {
    let client = build(|new| {
        let inner = [number("weight", 1.0)];
        let bag = Field::new("bag", Type::list(Type::Struct(inner.to_vec())));
        new.body.fields.extend([bag, number("age", 1.0)]);
    });
    let mut game = Match::new(&with_secrets(), &client);
    game.world.set_value(game.pawn, "A secret", &Value::fields([("n", 4)])).unwrap();
    for weight in [3, 4] {
        let item = [("weight", Value::from(weight)), ("secret odds", Value::Vec3([1.0; 3]))];
        let fields =
            [("bag", Value::List(vec![Value::fields(item)])), ("secret notes", "odd".into())];
        game.world.set_value(game.pawn, "Body", &Value::fields(fields)).unwrap();
        game.run(10);
    }
    assert_eq!(game.walk(0.25), (25.0, 0, 0));
    let body = game.client.world().row(game.pawn, "Body").unwrap().to_value();
    assert_eq!(body.get("bag").unwrap().to_string(), r#"[{"weight":4.0}]"#);
}

#[test]
fn a_schema_that_outgrows_the_streams_window_arrives() {
    let fields = (0..3000).map(|index| number(&format!("the number at place {index}"), 0.01));
    let new = build(|new| new.add(|it| it.define_component(Definition::new("Table", fields))));
    assert!(new.to_value().to_string().len() > 150_000);
    assert_eq!(Match::new(&new, &original()).walk(0.25), (25.0, 0, 0));
}

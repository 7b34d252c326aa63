//! The messages between a server and one client. Each end is played the other's.
//!
//! A line is a tick: what reached the server and what it made of that, and then the same for the
//! client. What an end sends in reply is not compared, as it is free to say things another way.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use retake::{Schema, Value};
use retake_net::{Channel, Client, Denial, DisconnectReason, Error, Server, ServerBuilder};
use serde_json::{Value as Json, json};

use super::files::{self, bytes, hex, items};
use super::game::{self, BOT, Body, Chat, Game, PLAYER, RIVAL, Stick, TICK};
use super::observer::{Observer, client_news, server_news};

struct Conversation {
    name: &'static str,
    ticks: u32,
    server: fn(ServerBuilder) -> ServerBuilder,
    client_schema: fn() -> Schema,
}

const WHOLE: u32 = 64;
const CONVERSATIONS: [Conversation; 4] = [
    Conversation { name: "same-build", ticks: WHOLE, server: |it| it, client_schema: game::schema },
    Conversation {
        name: "other-build",
        ticks: WHOLE,
        server: |it| it,
        client_schema: game::other_schema,
    },
    Conversation {
        name: "snapshots",
        ticks: WHOLE,
        server: |it| it.snapshots(true),
        client_schema: game::schema,
    },
    Conversation {
        name: "too-old",
        ticks: 6,
        server: |it| it.min_client_version(8),
        client_schema: game::schema,
    },
];

struct ServerEnd(Game);

impl ServerEnd {
    fn new(conversation: &Conversation) -> Self {
        let mut game = Game::new(conversation.server).unwrap();
        game.server.connect(PLAYER, Duration::ZERO);
        Self(game)
    }

    fn turn(&mut self, tick: u32, arrivals: &Json) -> Json {
        for (channel, message) in items(arrivals).iter().map(read_message) {
            self.0.server.handle(PLAYER, channel, &message, TICK * tick);
        }
        let news = server_news(&mut self.0.server);
        self.0.tick(tick).unwrap();
        news.into()
    }
}

struct ClientEnd {
    client: Client,
    observer: Observer,
    /// Other players' inputs, each with its owner and the confirmed tick that it came with.
    relayed: Vec<(u64, u64, Stick)>,
}

impl ClientEnd {
    fn new(conversation: &Conversation) -> Self {
        let client = Client::builder(&(conversation.client_schema)()).game_version(7).build();
        Self { client: client.unwrap(), observer: Observer::default(), relayed: Vec::new() }
    }

    fn turn(&mut self, tick: u32, arrivals: &Json) -> Json {
        for (channel, message) in items(arrivals).iter().map(read_message) {
            self.client.handle(channel, &message, TICK * tick);
        }
        let frame = self.client.update(TICK * tick).map(|frame| self.observer.frame(frame));
        if self.client.disconnect_reason().is_none() {
            self.play(tick).unwrap();
        }
        client_news(&mut self.client).into_iter().chain(frame).collect()
    }

    fn play(&mut self, tick: u32) -> Result<(), Error> {
        let Self { client, relayed, .. } = self;
        while let Some(tick) = client.input_due() {
            client.submit(&Stick::at(tick))?;
        }
        let confirmed = client.frame().map_or(0, |frame| frame.tick());
        client.predict(|_, turn, stick: Stick| {
            let other = turn.owner().filter(|&owner| owner != PLAYER && stick.tick > 0);
            relayed.extend(other.map(|owner| (owner, confirmed, stick)));
            Ok::<_, Error>(())
        })?;
        let car = client.world().owned_by(PLAYER).next();
        match tick {
            20 => client.call(Channel::Reliable, car, &Chat { text: "hello".into() }),
            24 | 25 => {
                let fields = Value::fields([("count", tick)]);
                client.call_value(Channel::Unreliable, "Ping", None, &fields)
            }
            _ => Ok(()),
        }
    }
}

fn write_message((channel, message): (Channel, Vec<u8>)) -> Json {
    json!({ "reliable": channel == Channel::Reliable, "bytes": hex(&message) })
}

fn read_message(message: &Json) -> (Channel, Vec<u8>) {
    let channel = if message["reliable"] == true { Channel::Reliable } else { Channel::Unreliable };
    (channel, bytes(&message["bytes"]))
}

fn count(lines: &[Json], end: &str, key: &str) -> usize {
    lines.iter().flat_map(|line| items(&line[end])).filter(|it| it.get(key).is_some()).count()
}

#[test]
fn a_client_understands_the_recorded_server() {
    for conversation @ Conversation { name, .. } in &CONVERSATIONS {
        let (lines, mut end) = (files::read(name), ClientEnd::new(conversation));
        for (tick, line) in (0..).zip(&lines) {
            assert_eq!(end.turn(tick, &line["to_client"]), line["client_saw"], "{name}, {tick}");
            while end.client.poll_message().is_some() {}
        }
        assert_eq!(count(&lines, "client_saw", "ended"), 1, "{name}");
        if conversation.ticks == WHOLE {
            assert_eq!(count(&lines, "client_saw", "kill_cam"), 1, "{name}");
            // How far a client predicts is its own affair, so relayed inputs are not in the file.
            for &(_, _, stick) in &end.relayed {
                assert_eq!(stick, Stick { order: 0, ..Stick::at(stick.tick) }, "{name}");
            }
            let has = |player, ahead| {
                let mut theirs = end.relayed.iter().filter(|(owner, ..)| *owner == player);
                theirs.any(|(_, confirmed, stick)| stick.tick >= confirmed + ahead)
            };
            assert!(has(BOT, 0) && has(RIVAL, 1), "{name}: {:?}", end.relayed);
        }
    }
}

#[test]
fn a_server_understands_the_recorded_client() {
    for conversation @ Conversation { name, .. } in &CONVERSATIONS {
        let (lines, mut end) = (files::read(name), ServerEnd::new(conversation));
        for (tick, line) in (0..).zip(&lines) {
            assert_eq!(end.turn(tick, &line["to_server"]), line["server_saw"], "{name}, {tick}");
            while end.0.server.poll_message(PLAYER).is_some() {}
            if tick == 50 {
                let round_trip = end.0.server.stats(PLAYER).unwrap().round_trip.unwrap();
                assert!((TICK..6 * TICK).contains(&round_trip), "{name}: {round_trip:?}");
            }
        }
        if conversation.ticks == WHOLE {
            assert!(count(&lines, "server_saw", "input") > 30, "{name}");
            assert_eq!(count(&lines, "server_saw", "call"), 3, "{name}");
        }
    }
}

fn reasons() -> impl Iterator<Item = DisconnectReason> {
    use Denial::*;
    use DisconnectReason::*;
    let worded = [Incompatible, Malformed, Closed].map(|reason| reason("why".into()));
    let denials = [ServerFull, TokenExpired, TokenUsed, TokenSuperseded, WrongServer, OwnerInUse];
    worded.into_iter().chain([Flooding, Backlogged, TimedOut, Replaced]).chain(denials.map(Denied))
}

#[test]
fn both_ends_understand_the_recorded_farewells() {
    let lines = files::read("farewells");
    assert_eq!(lines.len(), reasons().count());
    for (line, reason) in lines.iter().zip(reasons()) {
        let (mut client, message) = (Client::new(&game::schema()).unwrap(), bytes(&line["bytes"]));
        client.handle(Channel::Reliable, &message, TICK);
        assert_eq!(client.disconnect_reason(), Some(&reason));

        let mut server = Server::builder(&game::schema()).build().unwrap();
        server.connect(PLAYER, TICK);
        server.handle(PLAYER, Channel::Reliable, &message, TICK);
        let news = [server.poll_event().unwrap()];
        assert_eq!(crate::game::comings_and_goings(&news), [(PLAYER, Some(&reason))]);
    }
}

#[test]
#[ignore = "writes the recordings that are missing"]
fn record() {
    for conversation in &CONVERSATIONS {
        files::write_if_missing(conversation.name, || conversation.record());
    }
    let farewell = |reason: DisconnectReason| {
        let mut server = Server::builder(&game::schema()).build().unwrap();
        server.connect(PLAYER, TICK);
        server.disconnect(PLAYER, reason.clone());
        let (_, message) = server.poll_message(PLAYER).unwrap();
        json!({ "reason": format!("{reason:?}"), "bytes": hex(&message) })
    };
    files::write_if_missing("farewells", || reasons().map(farewell).collect());
}

impl Conversation {
    /// Messages take two ticks to the server and one back, and some unreliable ones are lost.
    fn record(&self) -> Vec<Json> {
        let (mut server, mut client) = (ServerEnd::new(self), ClientEnd::new(self));
        let (mut up, mut down) = (VecDeque::from([json!([]), json!([])]), json!([]));
        let line = |tick| {
            let survives = |it: &(Channel, _)| it.0 == Channel::Reliable || tick % 11 != 10;
            let to_server = up.pop_front().unwrap();
            let server_saw = server.turn(tick, &to_server);
            let sent = std::iter::from_fn(|| server.0.server.poll_message(PLAYER));
            let sent = sent.filter(survives).map(write_message).collect();
            let to_client = std::mem::replace(&mut down, sent);
            let client_saw = client.turn(tick, &to_client);
            let sent = std::iter::from_fn(|| client.client.poll_message());
            up.push_back(sent.filter(survives).map(write_message).collect());
            json!({
                "to_server": to_server,
                "server_saw": server_saw,
                "to_client": to_client,
                "client_saw": client_saw,
            })
        };
        let lines = (0..self.ticks).map(line).collect();
        if self.ticks == WHOLE {
            let [shown, truth] = [client.client.world(), &server.0.world]
                .map(|world| (world.len(), world.iter::<Body>().collect::<BTreeMap<_, _>>()));
            assert_eq!(shown, truth);
        }
        lines
    }
}

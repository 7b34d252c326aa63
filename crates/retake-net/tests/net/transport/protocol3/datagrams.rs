//! Tokens and datagrams: one player who gets in, and then one for each denial.
//!
//! A line is a visit, with the datagrams of each of its ticks. The addresses in the tokens are only
//! compared. Everything is sent between sockets that the test has bound.

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use renetcode::{ClientAuthentication, ConnectToken, NetcodeClient};
use retake::World;
use retake_net::udp::{ClientSocket, PrivateKey, ServerSocket, Token};
use retake_net::{Channel, Client, Denial, DisconnectReason, Server};
use serde_json::{Value as Json, json};

use super::files::{self, bytes, hex, items};
use super::game::{self, Chat, PLAYER, TICK};
use super::observer::server_news;
use crate::transport::sockets::{bind, waiting};

const KEY: [u8; 32] = *b"the key of the recorded server..";
const PUBLIC: &str = "127.0.0.1:7450";
const ON_ANOTHER_TRANSPORT: u64 = 7;
const TICKS: u32 = 10;
/// The low half of the first byte of a response to a challenge. Only a request has less.
const RESPONSE: u8 = 3;

const DENIALS: [Denial; 6] = [
    Denial::TokenUsed,
    Denial::TokenSuperseded,
    Denial::ServerFull,
    Denial::OwnerInUse,
    Denial::WrongServer,
    Denial::TokenExpired,
];

/// A server with room for one.
struct Host {
    world: World,
    server: Server,
    socket: ServerSocket,
    address: SocketAddr,
    now: Duration,
    news: Vec<Json>,
}

impl Host {
    fn new() -> Self {
        let ((socket, address), mut world) = (bind(), World::new(&game::schema()));
        let key = PrivateKey::from_bytes(KEY);
        let socket = ServerSocket::new(socket, &[PUBLIC.parse().unwrap()], &key, 1).unwrap();
        let mut server = Server::builder(world.schema()).accept::<Chat>(1.0).build().unwrap();
        server.connect(ON_ANOTHER_TRANSPORT, Duration::ZERO);
        world.spawn("flag");
        Self { world, server, socket, address, now: Duration::ZERO, news: Vec::new() }
    }

    /// Runs a tick with datagrams from a socket, and gives the replies.
    fn answer(&mut self, from: &UdpSocket, datagrams: &[Vec<u8>]) -> Vec<Vec<u8>> {
        datagrams.iter().for_each(|datagram| _ = from.send_to(datagram, self.address).unwrap());
        self.now += TICK;
        self.socket.receive(&mut self.server, self.now).unwrap();
        self.news.extend(server_news(&mut self.server));
        self.server.update(self.world.end_tick(), self.now).unwrap();
        self.socket.send(&mut self.server);
        waiting(from).into_iter().map(|(datagram, _)| datagram).collect()
    }
}

/// Runs a client whose server is `answer`, which is given each tick's datagrams.
fn visit(token: &[u8], mut answer: impl FnMut(usize, Vec<Vec<u8>>) -> Vec<Vec<u8>>) -> Client {
    let (server, address) = bind();
    let (mut token, mut readdressed) = (ConnectToken::read(&mut &*token).unwrap(), Vec::new());
    token.server_addresses[0] = Some(address);
    token.write(&mut readdressed).unwrap();
    let mut socket = ClientSocket::new(&Token::from_bytes(&readdressed).unwrap()).unwrap();
    let (mut client, mut from) = (Client::new(&game::schema()).unwrap(), None);
    for tick in 0..TICKS {
        socket.receive(&mut client, TICK * tick).unwrap();
        if client.update(TICK * tick).is_some_and(|frame| !frame.changes().is_empty()) {
            client.call(Channel::Reliable, None, &Chat { text: "I see it".into() }).unwrap();
        }
        socket.send(&mut client);
        let (sent, senders): (_, Vec<_>) = waiting(&server).into_iter().unzip();
        from = from.or(senders.first().copied());
        for reply in answer(tick as usize, sent) {
            server.send_to(&reply, from.unwrap()).unwrap();
        }
    }
    client
}

fn datagrams(line: &Json, to: &str, tick: usize) -> Vec<Vec<u8>> {
    items(&line[to][tick]).iter().map(bytes).collect()
}

#[test]
fn a_client_understands_the_recorded_server() {
    let play =
        |line: &Json| visit(&bytes(&line["token"]), |at, _| datagrams(line, "to_client", at));
    let clients: Vec<_> = files::read("udp").iter().map(play).collect();
    let templates: Vec<_> = clients[0].world().entities().map(|info| &*info.template).collect();
    assert_eq!((clients[0].owner(), &templates[..]), (Some(PLAYER), &["flag"][..]));
    let reasons: Vec<_> = clients[1..].iter().map(|it| it.disconnect_reason().cloned()).collect();
    assert_eq!(reasons, DENIALS.map(|denial| Some(DisconnectReason::Denied(denial))));
}

#[test]
fn a_server_understands_the_recorded_clients() {
    let (lines, mut host, (socket, _)) = (files::read("udp"), Host::new(), bind());
    let connect_token = ConnectToken::read(&mut &bytes(&lines[0]["token"])[..]).unwrap();
    let authentication = ClientAuthentication::Secure { connect_token };
    // A challenge is random, so its response is the one datagram that has to be made anew.
    let mut responder = NetcodeClient::new(Duration::ZERO, authentication).unwrap();
    for tick in 0..TICKS as usize {
        let mut sent = datagrams(&lines[0], "to_server", tick);
        for response in sent.iter_mut().filter(|datagram| datagram[0] & 15 == RESPONSE) {
            *response = responder.update(TICK).unwrap().0.to_vec();
        }
        for mut reply in host.answer(&socket, &sent) {
            responder.process_packet(&mut reply);
        }
    }
    let call = json!({ "name": "Chat", "subject": null, "fields": { "text": "I see it" } });
    assert_eq!(host.news, [json!({ "connected": PLAYER }), json!({ "call": call })]);

    assert_eq!(lines.len(), 1 + DENIALS.len());
    for (line, denial) in lines[1..].iter().zip(DENIALS) {
        let (socket, _) = bind();
        let answer = |tick, _| host.answer(&socket, &datagrams(line, "to_server", tick));
        let client = visit(&bytes(&line["token"]), answer);
        assert_eq!(client.disconnect_reason(), Some(&DisconnectReason::Denied(denial)));
    }
}

#[test]
#[ignore = "writes the recording if it is missing"]
fn record() {
    let (key, public) = (PrivateKey::from_bytes(KEY), PUBLIC.parse().unwrap());
    let token = |owner, server| key.token(owner, server, Duration::MAX).unwrap().to_bytes();
    let [older, used] = [PLAYER; 2].map(|owner| token(owner, public));
    let (protocol, mut expired) = (u64::from_le_bytes(*b"retake\0\0"), Vec::new());
    let in_1970 = ConnectToken::generate(TICK, protocol, 30, 2, 15, vec![public], None, &KEY);
    in_1970.unwrap().write(&mut expired).unwrap();
    let [other, elsewhere] = [2, ON_ANOTHER_TRANSPORT].map(|owner| token(owner, public));
    let astray = token(2, SocketAddr::new(public.ip(), 7451));
    let mut host = Host::new();
    let line = |token: Vec<u8>| {
        let ((socket, _), mut to_server, mut to_client) = (bind(), Vec::new(), Vec::new());
        let client = visit(&token, |_, sent| {
            let replies = host.answer(&socket, &sent);
            to_server.push(sent.iter().map(|it| hex(it)).collect::<Json>());
            to_client.push(replies.iter().map(|it| hex(it)).collect::<Json>());
            replies
        });
        json!({
            "token": hex(&token),
            "to_server": to_server,
            "to_client": to_client,
            "ended": client.disconnect_reason().map(|reason| format!("{reason:?}")),
        })
    };
    let tokens = [used.clone(), used, older, other, elsewhere, astray, expired];
    files::write_if_missing("udp", || tokens.map(line).into());
}

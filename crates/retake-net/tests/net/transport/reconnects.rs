//! Who may take an owner's place, over loopback UDP.

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use renetcode::ConnectToken;
use retake_net::sim::Conditions;
use retake_net::udp::{ClientSocket, PrivateKey, ServerSocket, Token};
use retake_net::{Client, Denial, DisconnectReason};

use super::sockets::{bind, waiting};
use crate::game::*;

const MINUTE: Duration = Duration::from_secs(60);
/// A fifth of a second.
const PROMPTLY: u32 = 10;

struct Player {
    client: Client,
    socket: ClientSocket,
    /// Its socket stays bound, and nothing reads it.
    has_crashed: bool,
}

/// A server whose public address is a router's, which keeps a copy of all that passes.
///
/// To the server, every player has the router's address.
struct Venue {
    table: Table,
    socket: ServerSocket,
    address: SocketAddr,
    key: PrivateKey,
    router: UdpSocket,
    public: SocketAddr,
    inside: Vec<SocketAddr>,
    sent_up: Vec<Vec<u8>>,
    sent_down: Vec<Vec<u8>>,
    /// The share of datagrams that the router loses.
    loss: f64,
    dice: fastrand::Rng,
    players: Vec<Player>,
}

impl Venue {
    fn new(max_clients: usize) -> Self {
        let ((socket, address), (router, public), key) = (bind(), bind(), PrivateKey::random());
        Self {
            table: Table::new(),
            socket: ServerSocket::new(socket, &[public, address], &key, max_clients).unwrap(),
            address,
            key,
            router,
            public,
            inside: Vec::new(),
            sent_up: Vec::new(),
            sent_down: Vec::new(),
            loss: 0.0,
            dice: fastrand::Rng::with_seed(0),
            players: Vec::new(),
        }
    }

    fn token(&self, owner: u64) -> Token {
        self.key.token(owner, self.public, MINUTE).unwrap()
    }

    /// Past the router, so that the player has an address of their own.
    fn direct_token(&self, owner: u64) -> Token {
        self.key.token(owner, self.address, MINUTE).unwrap()
    }

    fn token_from_1970(&self, owner: u64) -> Token {
        let (protocol, key) = (u64::from_le_bytes(*b"retake\0\0"), self.key.to_bytes());
        let (servers, mut bytes) = (vec![self.public], Vec::new());
        let token = ConnectToken::generate(MINUTE, protocol, 60, owner, 15, servers, None, &key);
        token.unwrap().write(&mut bytes).unwrap();
        Token::from_bytes(&bytes).unwrap()
    }

    fn start(&mut self, token: &Token) -> usize {
        let socket = ClientSocket::new(&Token::from_bytes(&token.to_bytes()).unwrap()).unwrap();
        self.players.push(Player {
            client: Client::new(&schema()).unwrap(),
            socket,
            has_crashed: false,
        });
        self.players.len() - 1
    }

    /// The outcome, which must come promptly.
    fn join(&mut self, token: &Token) -> Result<usize, DisconnectReason> {
        let player = self.start(token);
        self.run(PROMPTLY);
        self.outcome(player).map(|()| player)
    }

    fn outcome(&self, player: usize) -> Result<(), DisconnectReason> {
        let client = &self.players[player].client;
        client.disconnect_reason().cloned().map_or(Ok(()), Err)?;
        let tick = client.frame().expect("it is neither in nor out").tick();
        assert!(tick + 10 > self.table.server.next_tick(), "it has heard nothing since {tick}");
        Ok(())
    }

    fn route(&mut self) {
        for (datagram, from) in waiting(&self.router) {
            let is_down = from == self.address;
            if !is_down && !self.inside.contains(&from) {
                self.inside.push(from);
            }
            let (log, targets) = if is_down {
                (&mut self.sent_down, &self.inside[..])
            } else {
                (&mut self.sent_up, &[self.address][..])
            };
            if self.dice.f64() >= self.loss {
                targets.iter().for_each(|to| _ = self.router.send_to(&datagram, to).unwrap());
            }
            log.push(datagram);
        }
    }

    fn serve(&mut self) {
        self.socket.receive(&mut self.table.server, self.table.now).unwrap();
        self.table.tick();
        self.socket.send(&mut self.table.server);
    }

    fn play(&mut self) {
        for Player { client, socket, .. } in self.players.iter_mut().filter(|it| !it.has_crashed) {
            socket.receive(client, self.table.now).unwrap();
            client.update(self.table.now);
            socket.send(client);
        }
    }

    fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.play();
            self.route();
            self.serve();
            self.route();
        }
    }

    fn news(&self) -> Vec<(u64, Option<&DisconnectReason>)> {
        comings_and_goings(&self.table.news)
    }
}

fn denied<T>(denial: Denial) -> Result<T, DisconnectReason> {
    Err(DisconnectReason::Denied(denial))
}

#[test]
fn a_newer_token_replaces_the_connection_at_once_even_on_a_full_server() {
    for make in [Venue::token, Venue::direct_token] {
        let mut venue = Venue::new(1);
        let pawn = venue.table.pawn(1);
        let crashed = venue.join(&make(&venue, 1)).unwrap();
        venue.players[crashed].has_crashed = true;
        let second = venue.join(&make(&venue, 1)).unwrap();
        assert!(venue.players[second].client.world().contains(pawn));

        let third = venue.join(&make(&venue, 1)).unwrap();
        assert_eq!(venue.outcome(second), Err(DisconnectReason::Replaced));
        venue.players[crashed].has_crashed = false;
        venue.run(1000);
        assert_eq!(venue.outcome(third), Ok(()));
        let (came, replaced) = ((1, None), (1, Some(&DisconnectReason::Replaced)));
        assert_eq!(venue.news(), [came, replaced, came, replaced, came]);
    }
}

#[test]
fn a_saved_token_is_told_that_it_is_used_and_an_older_one_that_it_is_old() {
    for make in [Venue::token, Venue::direct_token] {
        let mut venue = Venue::new(8);
        let [older, saved] = [(); 2].map(|()| make(&venue, 1));
        let player = venue.join(&saved).unwrap();
        assert_eq!(venue.join(&saved), denied(Denial::TokenUsed));
        assert_eq!(venue.join(&older), denied(Denial::TokenSuperseded));
        assert_eq!(venue.outcome(player), Ok(()));
        assert_eq!(venue.news(), [(1, None)]);

        venue.players[player].has_crashed = true;
        venue.run(600);
        assert!(!venue.table.server.is_connected(1));
        assert_eq!(venue.join(&saved), denied(Denial::TokenUsed));
        assert_eq!(venue.join(&older), denied(Denial::TokenSuperseded));
        venue.join(&make(&venue, 1)).unwrap();
    }
}

#[test]
fn of_two_clients_with_one_token_one_gets_in_and_the_other_hears_why_not() {
    let mut venue = Venue::new(8);
    let token = venue.direct_token(1);
    let twins = [venue.start(&token), venue.start(&token)];
    venue.run(PROMPTLY);
    assert_eq!(twins.map(|twin| venue.outcome(twin)), [Ok(()), denied(Denial::TokenUsed)]);
}

#[test]
fn every_denial_says_why() {
    let mut venue = Venue::new(1);
    venue.table.join(7, Conditions::new());
    venue.run(2);
    assert_eq!(venue.join(&venue.token(7)), denied(Denial::OwnerInUse));
    venue.join(&venue.token(1)).unwrap();
    assert_eq!(venue.join(&venue.token(2)), denied(Denial::ServerFull));
    assert_eq!(venue.join(&venue.token_from_1970(2)), denied(Denial::TokenExpired));

    (venue.router, venue.public) = bind();
    assert_eq!(venue.join(&venue.token(3)), denied(Denial::WrongServer));
}

#[test]
fn a_game_clock_that_runs_ahead_expires_no_token() {
    let mut venue = Venue::new(8);
    venue.run(2);
    venue.table.now += 60 * MINUTE;
    venue.run(2);
    assert_eq!(venue.join(&venue.token(1)), Ok(0));
}

#[test]
fn replayed_datagrams_knock_nobody_off() {
    let (mut venue, (stranger, _)) = (Venue::new(8), bind());
    let first = venue.join(&venue.token(1)).unwrap();
    venue.players[first].client.disconnect(DisconnectReason::Closed("back soon".into()));
    venue.run(40);
    let second = venue.join(&venue.token(1)).unwrap();
    let news = venue.table.news.clone();

    // The denials that the requests draw reach the player too, as the router passes them on.
    for datagram in venue.sent_up.clone() {
        stranger.send_to(&datagram, venue.address).unwrap();
        venue.router.send_to(&datagram, venue.address).unwrap();
        venue.run(1);
    }
    for datagram in venue.sent_down.clone() {
        venue.router.send_to(&datagram, venue.inside[1]).unwrap();
        venue.play();
    }
    venue.run(PROMPTLY);
    assert_eq!(venue.outcome(second), Ok(()));
    assert_eq!(venue.table.news, news);
}

#[test]
fn a_captured_request_neither_replaces_a_player_nor_spends_their_token() {
    let (mut venue, (stranger, _)) = (Venue::new(8), bind());
    let old = venue.join(&venue.direct_token(1)).unwrap();
    let new = venue.start(&venue.token(1));
    venue.play();
    let [(request, _)] = &waiting(&venue.router)[..] else { panic!("one request was due") };
    venue.players[new].has_crashed = true;
    stranger.send_to(request, venue.address).unwrap();
    venue.run(PROMPTLY);
    let [(reply, _)] = &waiting(&stranger)[..] else { panic!("one reply was due") };
    assert!(reply.len() < request.len() / 3);
    stranger.send_to(reply, venue.address).unwrap();
    venue.run(PROMPTLY);
    assert_eq!(venue.outcome(old), Ok(()));

    venue.players[new].has_crashed = false;
    venue.run(PROMPTLY);
    assert_eq!([old, new].map(|it| venue.outcome(it)), [Err(DisconnectReason::Replaced), Ok(())]);
}

#[test]
fn a_request_that_is_altered_or_cut_gets_no_reply() {
    let (mut venue, (stranger, _)) = (Venue::new(8), bind());
    venue.start(&venue.token(1));
    venue.play();
    let (request, _) = waiting(&venue.router).remove(0);
    for index in 1..request.len() {
        let mut altered = request.clone();
        altered[index] ^= 1;
        stranger.send_to(&altered, venue.address).unwrap();
        stranger.send_to(&request[..index], venue.address).unwrap();
        venue.serve();
        venue.table.now = Duration::ZERO;
    }
    assert_eq!(waiting(&stranger), []);
    stranger.send_to(&request, venue.address).unwrap();
    venue.serve();
    assert_eq!(waiting(&stranger).len(), 1);
}

#[test]
fn a_reconnect_and_a_denial_get_through_loss() {
    for seed in 0..4 {
        let mut venue = Venue { loss: 0.25, dice: fastrand::Rng::with_seed(seed), ..Venue::new(8) };
        let tokens = [venue.token(1), venue.token(1)];
        let players = [&tokens[0], &tokens[1], &tokens[1]].map(|token| {
            let player = venue.start(token);
            venue.run(150);
            player
        });
        let expected = [Err(DisconnectReason::Replaced), Ok(()), denied(Denial::TokenUsed)];
        assert_eq!(players.map(|player| venue.outcome(player)), expected, "{seed}");
    }
}

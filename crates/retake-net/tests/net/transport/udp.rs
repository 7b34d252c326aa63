//! Real sockets, on loopback.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use retake::Schema;
use retake_net::udp::{ClientSocket, PrivateKey, ServerSocket, Token};
use retake_net::{Channel, Client, DisconnectReason, ServerEvent};

use super::sockets::bind;
use crate::game::*;

const TOKEN: &str = "RETAKE_TEST_TOKEN";
const MINUTE: Duration = Duration::from_secs(60);

fn serve(table: &mut Table, socket: &mut ServerSocket) {
    socket.receive(&mut table.server, table.now).unwrap();
    table.tick();
    socket.send(&mut table.server);
}

fn take_turn(client: &mut Client, socket: &mut ClientSocket, now: Duration, walk: f32) {
    socket.receive(client, now).unwrap();
    client.update(now);
    while client.input_due().is_some() {
        client.submit(&Controls { walk, fire: false }).unwrap();
    }
    client.predict(step).unwrap();
    socket.send(client);
}

/// Walks until it has seen both pawns pass 10, tells the server, and waits to be sent away.
fn play_as_child(token: &str) {
    let bytes: Vec<u8> = serde_json::from_str(token).unwrap();
    let mut socket = ClientSocket::new(&Token::from_bytes(&bytes).unwrap()).unwrap();
    let (mut client, started, mut told) = (Client::new(&schema()).unwrap(), Instant::now(), false);
    while client.disconnect_reason().is_none() {
        take_turn(&mut client, &mut socket, started.elapsed(), 1.0);
        if !told
            && client.world().iter::<Body>().filter(|(_, body)| body.position[0] > 10.0).count()
                == 2
        {
            client.call(Channel::Reliable, None, &Chat("I see both".into())).unwrap();
            told = true;
        }
        std::thread::sleep(TICK / 4);
    }
    // Its port stays bound until the server has gone.
    _ = std::io::stdin().read_line(&mut String::new());
    assert_eq!(client.disconnect_reason(), Some(&DisconnectReason::Closed("well played".into())));
}

#[test]
fn a_server_and_two_clients_play_as_separate_processes() {
    if let Ok(token) = std::env::var(TOKEN) {
        return play_as_child(&token);
    }
    let ((socket, address), key) = (bind(), PrivateKey::random());
    let mut socket = ServerSocket::new(socket, &[address], &key, 8).unwrap();
    let mut table = Table::with(|server| server.accept::<Chat>(1.0));
    let children = [1, 2].map(|owner| {
        table.pawn(owner);
        Command::new(std::env::current_exe().unwrap())
            .args([
                "--exact",
                "transport::udp::a_server_and_two_clients_play_as_separate_processes",
                "--nocapture",
            ])
            .env(TOKEN, format!("{:?}", key.token(owner, address, MINUTE).unwrap().to_bytes()))
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    });
    let started = Instant::now();
    let mut ticks_left = 25;
    while started.elapsed() < MINUTE && ticks_left > 0 {
        serve(&mut table, &mut socket);
        if table.news.iter().filter(|event| matches!(event, ServerEvent::Call { .. })).count() == 2
        {
            ticks_left -= 1;
            [1, 2].into_iter().for_each(|owner| {
                table.server.disconnect(owner, DisconnectReason::Closed("well played".into()))
            });
        }
        std::thread::sleep(table.now.saturating_sub(started.elapsed()));
    }
    drop(socket);
    assert_eq!(
        children.map(|mut child| child.wait().unwrap().success()),
        [true; 2],
        "{:?}",
        table.news
    );
}

/// Runs both ends in this process, on virtual time, until `done`.
fn pump(
    table: &mut Table,
    server: &mut ServerSocket,
    client: &mut Client,
    socket: &mut ClientSocket,
    done: impl Fn(&Client) -> bool,
) {
    for _ in 0..2000 {
        serve(table, server);
        take_turn(client, socket, table.now, 0.0);
        if done(client) {
            return;
        }
    }
    panic!("{:?}", table.news);
}

fn refusal(
    server: &mut ServerSocket,
    mut socket: ClientSocket,
    schema: &Schema,
) -> (String, Vec<ServerEvent>) {
    let (mut table, mut client) = (Table::new(), Client::new(schema).unwrap());
    pump(&mut table, server, &mut client, &mut socket, |client| {
        client.disconnect_reason().is_some()
    });
    serve(&mut table, server);
    (client.disconnect_reason().unwrap().to_string(), table.news)
}

#[test]
fn only_a_token_from_the_servers_key_connects() {
    let with_token = |key: &PrivateKey, address, valid_for| {
        ClientSocket::new(&key.token(1, address, valid_for).unwrap())
    };
    for case in 0..3 {
        let ((socket, address), key) = (bind(), PrivateKey::random());
        let mut server = ServerSocket::new(socket, &[address], &key, 8).unwrap();
        let (socket, expected) = match case {
            0 => (with_token(&PrivateKey::random(), address, MINUTE), "timed out"),
            1 => (ClientSocket::insecure(address, 1), "timed out"),
            _ => (with_token(&key, address, Duration::ZERO), "the connect token has expired"),
        };
        assert_eq!(refusal(&mut server, socket.unwrap(), &schema()), (expected.into(), vec![]));
    }
    assert!(
        Token::from_bytes(&noise(1, 2000))
            .unwrap_err()
            .to_string()
            .starts_with("not a connect token")
    );
}

#[test]
fn a_refused_client_hears_why() {
    let (socket, address) = bind();
    let (mut server, other) =
        (ServerSocket::insecure(socket, 8).unwrap(), describe().tick_rate(30).build().unwrap());
    let (reason, _) = refusal(&mut server, ClientSocket::insecure(address, 1).unwrap(), &other);
    assert!(reason.starts_with("incompatible: `tick_rate`"), "{reason}");
}

#[test]
fn a_large_entity_arrives_amid_junk_and_again_after_a_reconnect() {
    let ((socket, address), (stranger, _)) = (bind(), bind());
    let (mut server, mut table) = (ServerSocket::insecure(socket, 8).unwrap(), Table::new());
    let map = table.world.spawn("map");
    table.world.set(map, &Extra { target: None, bytes: noise(1, 400_000) }).unwrap();
    for _ in 0..2 {
        let (mut client, mut socket) =
            (Client::new(&schema()).unwrap(), ClientSocket::insecure(address, 1).unwrap());
        (0..40).for_each(|seed| {
            _ = stranger.send_to(&noise(seed, seed as usize * 50), address).unwrap()
        });
        pump(&mut table, &mut server, &mut client, &mut socket, |client| {
            client.world().contains(map)
        });
        assert!(*client.world() == table.world);
    }
    let left = DisconnectReason::Closed("the client left".into());
    assert_eq!(comings_and_goings(&table.news), [(1, None), (1, Some(&left)), (1, None)]);
    serve(&mut table, &mut server);
}

#[test]
fn junk_from_a_peers_own_address_panics_neither_end() {
    let ((socket, address), (relay, relay_address)) = (bind(), bind());
    let (mut server, mut table) = (ServerSocket::insecure(socket, 8).unwrap(), Table::new());
    let mut socket = ClientSocket::insecure(relay_address, 1).unwrap();
    let (mut client, mut client_address) = (Client::new(&schema()).unwrap(), None);
    let (pawn, mut buffer) = (table.pawn(1), [0; 2000]);
    for prefix in (0..=255).cycle().take(512) {
        take_turn(&mut client, &mut socket, table.now, 1.0);
        serve(&mut table, &mut server);
        while let Ok((length, from)) = relay.recv_from(&mut buffer) {
            client_address = client_address.or(Some(from));
            let to = if from == address { client_address.unwrap() } else { address };
            relay.send_to(&buffer[..length], to).unwrap();
        }
        for to in client_address.into_iter().chain([address]) {
            for length in [17, 40] {
                relay.send_to(&[vec![prefix], vec![255; length]].concat(), to).unwrap();
            }
        }
    }
    assert_eq!(comings_and_goings(&table.news), [(1, None)]);
    assert!(client.world().get::<Body>(pawn).unwrap().position[0] > 100.0);
}

#[test]
fn a_fast_game_loop_is_no_flood() {
    let (socket, address) = bind();
    let (mut server, mut table) = (ServerSocket::insecure(socket, 8).unwrap(), Table::new());
    let (mut client, mut socket) =
        (Client::new(&schema()).unwrap(), ClientSocket::insecure(address, 1).unwrap());
    for _ in 0..150 {
        (0..100).for_each(|turn| {
            take_turn(&mut client, &mut socket, table.now + TICK * turn / 100, 0.0)
        });
        serve(&mut table, &mut server);
    }
    assert_eq!(comings_and_goings(&table.news), [(1, None)]);
    drop(server);
}

#[test]
fn a_pause_longer_than_a_tokens_time_out_drops_nobody() {
    let (socket, address) = bind();
    let (mut server, mut table) = (ServerSocket::insecure(socket, 8).unwrap(), Table::new());
    let (mut client, mut socket) =
        (Client::new(&schema()).unwrap(), ClientSocket::insecure(address, 1).unwrap());
    pump(&mut table, &mut server, &mut client, &mut socket, |client| client.frame().is_some());
    for _ in 0..1000 {
        server.receive(&mut table.server, table.now).unwrap();
        table.server.idle(table.now);
        server.send(&mut table.server);
        take_turn(&mut client, &mut socket, table.now, 0.0);
        table.now += TICK;
    }
    let flag = table.world.spawn("flag");
    pump(&mut table, &mut server, &mut client, &mut socket, |client| client.world().contains(flag));
    assert_eq!(comings_and_goings(&table.news), [(1, None)]);
    drop(server);
}

#[test]
fn a_token_that_expires_before_it_was_made_is_refused() {
    let mut bytes = PrivateKey::random().token(1, bind().1, MINUTE).unwrap().to_bytes();
    // The time of making follows the owner, the version and the protocol.
    bytes[29..37].fill(255);
    let error = Token::from_bytes(&bytes).unwrap_err();
    assert_eq!(error.to_string(), "the connect token expires before it was made");
}

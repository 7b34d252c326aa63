//! Connects over loopback through a relay, which adds datagrams of its own.
//!
//! The input is a list of intrusions. Each is a tick, a kind, a length and that many bytes.
#![no_main]

use std::net::{SocketAddr, UdpSocket};
use std::sync::LazyLock;
use std::time::Duration;

use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use renetcode::ConnectToken;
use retake::{Schema, World};
use retake_net::udp::{ClientSocket, PrivateKey, ServerSocket, Token};
use retake_net::{Client, Server};

const TICKS: u8 = 12;
const TICK: Duration = Duration::from_millis(50);
const TO_SERVER: usize = 0;
const TO_CLIENT: usize = 1;

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::builder().build().unwrap());
/// The server's and the relay's. They stay bound, so that no last words reach another program.
static SOCKETS: LazyLock<[UdpSocket; 2]> = LazyLock::new(|| {
    [(); 2].map(|()| {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_nonblocking(true).unwrap();
        socket
    })
});

struct Intrusion<'a> {
    tick: u8,
    direction: usize,
    kind: Kind,
    bytes: &'a [u8],
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The bytes, as they are.
    Junk,
    /// An earlier datagram: which one, a place in it, and the bits to flip there.
    Echo,
    /// From a peer that holds the keys: a kind of datagram, a sequence number and a body.
    Sealed,
    /// A place in the token, and the bytes to put there.
    Token,
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (script, [listener, relay]) = (intrusions(input), &*SOCKETS);
    let [address, public] = [listener, relay].map(|socket| socket.local_addr().unwrap());
    let key = PrivateKey::from_bytes([7; 32]);
    let Some(keys) = altered(&key.token(1, public, Duration::MAX).unwrap(), &script) else {
        return;
    };
    let Ok(token) = Token::from_bytes(&addressed_to(&keys, public)) else { return };

    SOCKETS.iter().for_each(|socket| drop(waiting(socket)));
    let (mut world, mut server) = (World::new(&SCHEMA), Server::builder(&SCHEMA).build().unwrap());
    let mut listener =
        ServerSocket::new(listener.try_clone().unwrap(), &[public], &key, 1).unwrap();
    let (mut client, mut socket) =
        (Client::new(&SCHEMA).unwrap(), ClientSocket::new(&token).unwrap());
    let (flag, mut ends, mut passed) =
        (world.spawn("flag"), [Some(address), None], [vec![], vec![]]);
    for tick in 0..TICKS {
        let now = TICK * tick.into();
        socket.receive(&mut client, now).unwrap();
        client.update(now);
        socket.send(&mut client);
        for direction in [TO_SERVER, TO_CLIENT] {
            let due = script.iter().filter(|it| (it.tick, it.direction) == (tick, direction));
            let mut datagrams: Vec<_> =
                due.filter_map(|it| it.datagram(&keys, &passed[direction])).collect();
            for (datagram, from) in waiting(relay) {
                ends[TO_CLIENT] = ends[TO_CLIENT].or(Some(from));
                passed[direction].push(datagram.clone());
                datagrams.push(datagram);
            }
            if let Some(to) = ends[direction] {
                datagrams.iter().for_each(|datagram| _ = relay.send_to(datagram, to).unwrap());
            }
            if direction == TO_SERVER {
                listener.receive(&mut server, now).unwrap();
                server.update(world.end_tick(), now).expect("no client can stop the server");
                listener.send(&mut server);
            }
        }
    }
    if script.iter().all(|it| matches!(it.kind, Kind::Junk | Kind::Echo)) {
        assert_eq!(client.disconnect_reason(), None, "a stranger ended the connection");
        assert!(server.is_connected(1) && client.world().contains(flag));
    }
});

/// Few enough that no socket's buffer overflows.
fn intrusions(mut input: &[u8]) -> Vec<Intrusion<'_>> {
    let next = || {
        let &[tick, kind, length] = input.split_off(..3)?.first_chunk()?;
        Some(Intrusion {
            tick: tick % TICKS,
            direction: usize::from(kind % 2),
            kind: [Kind::Junk, Kind::Echo, Kind::Sealed, Kind::Token][usize::from(kind / 2 % 4)],
            bytes: input.split_off(..input.len().min(length.into()))?,
        })
    };
    std::iter::from_fn(next).take(32).collect()
}

fn altered(token: &Token, script: &[Intrusion<'_>]) -> Option<ConnectToken> {
    let mut bytes = token.to_bytes();
    for intrusion in script.iter().filter(|it| it.kind == Kind::Token) {
        let (&place, new) = intrusion.bytes.split_first_chunk()?;
        let place = usize::from(u16::from_le_bytes(place)) % bytes.len();
        bytes[place..].iter_mut().zip(new).for_each(|(byte, new)| *byte = *new);
    }
    Token::from_bytes(&bytes).ok()?;
    Some(ConnectToken::read(&mut &bytes[..]).unwrap())
}

/// Whatever was done to a token, its client talks only to the relay.
fn addressed_to(token: &ConnectToken, relay: SocketAddr) -> Vec<u8> {
    let server_addresses = std::array::from_fn(|index| (index == 0).then_some(relay));
    let mut bytes = Vec::new();
    ConnectToken { server_addresses, ..token.clone() }.write(&mut bytes).unwrap();
    bytes
}

impl Intrusion<'_> {
    fn datagram(&self, token: &ConnectToken, passed: &[Vec<u8>]) -> Option<Vec<u8>> {
        match (self.kind, self.bytes) {
            (Kind::Junk, bytes) => Some(bytes.to_vec()),
            (Kind::Echo, &[which, place, bits, ..]) => {
                let mut echo = passed.get(usize::from(which) % passed.len().max(1))?.clone();
                let place = usize::from(place) % echo.len();
                echo[place] ^= bits;
                Some(echo)
            }
            (Kind::Sealed, [kind, rest @ ..]) => {
                let (sequence, body) = rest.split_first_chunk()?;
                let key = [token.client_to_server_key, token.server_to_client_key][self.direction];
                Some(seal(&key, 0x80 | (kind % 8), sequence, body))
            }
            _ => None,
        }
    }
}

fn seal(key: &[u8; 32], prefix: u8, sequence: &[u8; 8], body: &[u8]) -> Vec<u8> {
    let aad = [&b"NETCODE 1.02\0retake\0\0"[..], &[prefix]].concat();
    let nonce = [&[0; 4][..], sequence].concat();
    let cipher = chacha20poly1305::ChaCha20Poly1305::new(key.into());
    let sealed = cipher.encrypt(nonce[..].into(), Payload { msg: body, aad: &aad }).unwrap();
    [&[prefix][..], sequence, &sealed].concat()
}

fn waiting(socket: &UdpSocket) -> Vec<(Vec<u8>, SocketAddr)> {
    let mut buffer = [0; 2000];
    let next = || socket.recv_from(&mut buffer).ok().map(|(n, from)| (buffer[..n].to_vec(), from));
    std::iter::from_fn(next).collect()
}

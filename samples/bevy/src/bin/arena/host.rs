//! The server, on a thread of its own so that a slow frame here is not a stall for everyone.

use std::error::Error;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy_retake::net::retake_net::udp::ServerSocket;
use retake_arena::{Arena, Bot, Host, TICK};

/// The owner number of the player who hosts. The bots have those after it.
pub const OWNER: u64 = 1;
const MAX_PLAYERS: usize = 16;

/// A match that is being served. Dropping it ends the match.
#[derive(Component)]
pub struct Hosting {
    /// Where this machine's own player reaches it.
    pub address: SocketAddr,
    _alive: Sender<()>,
}

impl Hosting {
    pub fn start(
        arena: &Arena,
        at: SocketAddr,
        bots: u64,
        length: Duration,
    ) -> Result<Self, Box<dyn Error>> {
        let socket =
            UdpSocket::bind(at).map_err(|error| format!("cannot host at {at}: {error}"))?;
        let mut address = socket.local_addr()?;
        if address.ip().is_unspecified() {
            address.set_ip(if at.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        let (host, socket) = (Host::new(arena)?, ServerSocket::insecure(socket, MAX_PLAYERS)?);
        let (alive, watch) = mpsc::channel();
        thread::spawn(move || {
            if let Err(error) = serve(host, socket, bots, length, &watch) {
                error!("the server stopped: {error}");
            }
        });
        Ok(Self { address, _alive: alive })
    }
}

fn serve(
    mut host: Host,
    mut socket: ServerSocket,
    bots: u64,
    length: Duration,
    alive: &Receiver<()>,
) -> retake_arena::Result<()> {
    let mut bots: Vec<_> =
        (1..=bots).map(|n| (OWNER + n, Bot::new(OWNER + n, fastrand::u64(..)))).collect();
    let (started, mut due, mut played) = (Instant::now(), Duration::ZERO, Duration::ZERO);
    while played < length {
        socket.receive(host.server(), started.elapsed())?;
        // The match waits for its host's window to open.
        if !played.is_zero() || Host::fighter_of(host.world(), OWNER).is_some() {
            for (owner, bot) in &mut bots {
                host.join(*owner)?;
                let controls = bot.think(host.world());
                host.server().submit(*owner, &controls)?;
            }
            played += TICK;
        }
        host.tick(started.elapsed())?;
        socket.send(host.server());
        due += TICK;
        if alive.recv_timeout(due.saturating_sub(started.elapsed()))
            == Err(RecvTimeoutError::Disconnected)
        {
            break;
        }
    }
    Ok(())
}

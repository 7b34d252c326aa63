//! A bad connection at the flick of a switch: a relay between this player and the server.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};
use std::{io, thread};

use bevy::prelude::*;

pub const ROUND_TRIP: Duration = Duration::from_millis(150);
pub const LOSS_PERCENT: u8 = 5;

#[derive(Component)]
pub struct Lag {
    /// What to connect to in place of the server.
    pub address: SocketAddr,
    is_on: Arc<AtomicBool>,
}

impl Lag {
    pub fn start(server: SocketAddr, is_on: bool) -> io::Result<Self> {
        let outward: IpAddr = match server.ip() {
            ip if ip.is_loopback() => ip,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let (near, far) =
            (UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?, UdpSocket::bind((outward, 0))?);
        far.connect(server)?;
        near.set_nonblocking(true)?;
        far.set_nonblocking(true)?;
        let lag = Self { address: near.local_addr()?, is_on: Arc::new(is_on.into()) };
        let switch = Arc::downgrade(&lag.is_on);
        thread::spawn(move || relay(&near, &far, &switch));
        Ok(lag)
    }

    pub fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    pub fn toggle(&self) {
        self.is_on.fetch_not(Ordering::Relaxed);
    }
}

/// The datagrams that are on their way in one direction.
#[derive(Default)]
struct Pipe {
    queue: VecDeque<(Instant, Vec<u8>)>,
    sender: Option<SocketAddr>,
}

impl Pipe {
    fn fill(&mut self, socket: &UdpSocket, is_bad: bool) {
        let mut buffer = [0; 2048];
        while let Ok((length, sender)) = socket.recv_from(&mut buffer) {
            self.sender.get_or_insert(sender);
            if !is_bad || fastrand::u8(..100) >= LOSS_PERCENT {
                let delay = if is_bad { ROUND_TRIP / 2 } else { Duration::ZERO };
                self.queue.push_back((Instant::now() + delay, buffer[..length].to_vec()));
            }
        }
    }

    fn next_due(&mut self) -> Option<Vec<u8>> {
        Some(self.queue.pop_front_if(|(due, _)| *due <= Instant::now())?.1)
    }
}

/// Runs on for a moment after the switch is gone, to carry the player's goodbye.
fn relay(near: &UdpSocket, far: &UdpSocket, switch: &Weak<AtomicBool>) {
    let (mut up, mut down, mut last_wanted) = (Pipe::default(), Pipe::default(), Instant::now());
    while last_wanted.elapsed() < ROUND_TRIP {
        let is_on = switch.upgrade().inspect(|_| last_wanted = Instant::now());
        let is_bad = is_on.is_some_and(|it| it.load(Ordering::Relaxed));
        up.fill(near, is_bad);
        down.fill(far, is_bad);
        // A datagram that cannot be sent is lost, as any may be.
        while let Some(datagram) = up.next_due() {
            _ = far.send(&datagram);
        }
        while let Some((datagram, player)) = down.next_due().zip(up.sender) {
            _ = near.send_to(&datagram, player);
        }
        thread::sleep(Duration::from_millis(1));
    }
}

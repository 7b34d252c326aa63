//! One connection, on a server's socket.

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use super::channels::Channels;
use super::datagram::{Key, Kind, Ticket};
use super::token::TIMEOUT;
use crate::bucket::Bucket;
use crate::wire::up::AckWindow;
use crate::{DisconnectReason, Server};

/// How long a dropped client is kept, so that the reason can be sent again if it is lost.
const LINGER: Duration = Duration::from_millis(500);
const KEEP_ALIVE: Duration = Duration::from_millis(250);
/// Packets a second that a client may keep up, with or without messages in them.
const PACKET_RATE: f64 = 2000.0;

pub(super) struct Peer {
    pub owner: u64,
    address: SocketAddr,
    client_key: Key,
    server_key: Key,
    sequence: u64,
    received: AckWindow,
    channels: Channels,
    packets: Bucket,
    /// Whether the client has shown that it knows it is connected.
    is_confirmed: bool,
    has_left: bool,
    heard_at: Duration,
    sent_at: Duration,
    /// From then on, the server's connection with this owner number is not this one.
    dropped_at: Option<Duration>,
}

impl Peer {
    pub fn new(ticket: Ticket, address: SocketAddr, now: Duration) -> Self {
        Self {
            owner: ticket.owner,
            address,
            client_key: ticket.client_key,
            server_key: ticket.server_key,
            sequence: 0,
            received: AckWindow::default(),
            channels: Channels::new(),
            packets: Bucket::full(now),
            is_confirmed: false,
            has_left: false,
            heard_at: now,
            sent_at: now,
            dropped_at: None,
        }
    }

    pub fn is_live(&self) -> bool {
        self.dropped_at.is_none()
    }

    /// False if the datagram is not sealed with this connection's key.
    pub fn receive(&mut self, datagram: &mut [u8], server: &mut Server, now: Duration) -> bool {
        let kind = Kind::of(datagram);
        let Some((sequence, body)) = self.client_key.open(datagram) else { return false };
        if !self.received.insert(sequence) {
            return true;
        }
        self.heard_at = now;
        self.is_confirmed = true;
        let (owner, is_live) = (self.owner, self.is_live());
        let outcome = if kind == Some(Kind::Disconnect) {
            self.has_left = true;
            Err(DisconnectReason::Closed("the client left".into()))
        } else if !self.packets.spend(now, PACKET_RATE, 2.0 * PACKET_RATE) {
            Err(DisconnectReason::Flooding)
        } else if kind == Some(Kind::Payload) {
            self.channels.receive(body, |channel, message| {
                if is_live {
                    server.handle(owner, channel, message, now);
                }
            })
        } else {
            Ok(())
        };
        if let Err(reason) = outcome
            && is_live
        {
            server.disconnect(owner, reason);
        }
        true
    }

    pub fn advance(&mut self, elapsed: Duration) {
        self.channels.advance(elapsed);
    }

    /// Sends what the server has for it, up to the last words if the server has dropped it.
    pub fn send(&mut self, socket: &UdpSocket, server: &mut Server, now: Duration) {
        if self.is_live() {
            if self.channels.is_broken() {
                server.disconnect(self.owner, DisconnectReason::Backlogged);
            } else if now.saturating_sub(self.heard_at) > TIMEOUT {
                server.disconnect(self.owner, DisconnectReason::TimedOut);
            }
        }
        let (owner, is_live) = (self.owner, self.is_live());
        let messages = std::iter::from_fn(|| is_live.then(|| server.poll_message(owner))?);
        let packets = self.channels.send(messages);
        if is_live && !server.is_connected(owner) {
            self.dropped_at = Some(now);
        }
        if self.has_left {
            return;
        }
        let interval = if self.is_confirmed { KEEP_ALIVE } else { KEEP_ALIVE / 5 };
        let is_due = now.saturating_sub(self.sent_at) >= interval;
        if is_due || (!self.is_confirmed && !packets.is_empty()) {
            self.greet(socket, now);
        }
        for packet in packets {
            self.put(socket, Kind::Payload, &packet, now);
        }
    }

    /// Tells the client that it is connected. It takes nothing else until it has heard this.
    pub fn greet(&mut self, socket: &UdpSocket, now: Duration) {
        self.put(socket, Kind::KeepAlive, &[0; 8], now);
    }

    pub fn is_over(&self, now: Duration) -> bool {
        self.dropped_at.is_some_and(|then| self.has_left || now.saturating_sub(then) >= LINGER)
    }

    pub fn close(&mut self, socket: &UdpSocket) {
        if !self.has_left {
            self.put(socket, Kind::Disconnect, &[], self.sent_at);
        }
    }

    fn put(&mut self, socket: &UdpSocket, kind: Kind, body: &[u8], now: Duration) {
        self.sequence += 1;
        self.sent_at = now;
        // One that cannot be sent is lost, as any may be.
        _ = socket.send_to(&self.server_key.seal(kind, self.sequence, body), self.address);
    }
}

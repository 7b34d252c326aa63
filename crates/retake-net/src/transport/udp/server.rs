use std::collections::BTreeMap;
use std::fmt;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use renetcode::{NetcodeServer, ServerAuthentication, ServerConfig, ServerResult};

use super::channels::Channels;
use super::{PROTOCOL_ID, PrivateKey, drain, unix_time};
use crate::bucket::Bucket;
use crate::{DisconnectReason, Error, Result, Server};

/// The most that `renetcode` takes.
const MAX_CLIENTS: usize = 1024;
/// How long a dropped client is kept, so that the reason can be sent again if it is lost.
const LINGER: Duration = Duration::from_millis(500);
/// Packets a second that a client may keep up, with or without messages in them.
const PACKET_RATE: f64 = 2000.0;

/// A server's UDP socket. Dropping it disconnects its clients.
pub struct ServerSocket {
    socket: UdpSocket,
    netcode: Box<NetcodeServer>,
    peers: Peers,
    now: Option<Duration>,
}

impl fmt::Debug for ServerSocket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerSocket")
            .field("address", &self.socket.local_addr().ok())
            .field("clients", &self.peers.0.keys())
            .finish_non_exhaustive()
    }
}

#[derive(Default)]
struct Peers(BTreeMap<u64, Peer>);

struct Peer {
    channels: Channels,
    packets: Bucket,
    dropped_at: Option<Duration>,
}

impl ServerSocket {
    /// Listens for players with tokens from `key`, which must name one of the `public` addresses.
    pub fn new(
        socket: UdpSocket,
        public: &[SocketAddr],
        key: &PrivateKey,
        max_clients: usize,
    ) -> Result<Self> {
        if public.is_empty() {
            return Err(Error::invalid("a server needs a public address for its tokens to name"));
        }
        Self::with(socket, public, ServerAuthentication::Secure { private_key: key.0 }, max_clients)
    }

    /// Listens for anyone, under any owner number that they claim. An eavesdropper can read it all.
    pub fn insecure(socket: UdpSocket, max_clients: usize) -> Result<Self> {
        Self::with(socket, &[], ServerAuthentication::Unsecure, max_clients)
    }

    fn with(
        socket: UdpSocket,
        public: &[SocketAddr],
        authentication: ServerAuthentication,
        max_clients: usize,
    ) -> Result<Self> {
        if !(1..=MAX_CLIENTS).contains(&max_clients) {
            return Err(Error::invalid(format_args!(
                "a socket takes 1 to {MAX_CLIENTS} clients, not {max_clients}"
            )));
        }
        socket.set_nonblocking(true)?;
        let netcode = Box::new(NetcodeServer::new(ServerConfig {
            current_time: unix_time(),
            max_clients,
            protocol_id: PROTOCOL_ID,
            public_addresses: public.to_vec(),
            authentication,
        }));
        Ok(Self { socket, netcode, peers: Peers::default(), now: None })
    }

    /// Hands the server all that has arrived, and tells it who has come and gone.
    pub fn receive(&mut self, server: &mut Server, now: Duration) -> Result<()> {
        let Self { socket, netcode, peers, .. } = self;
        let elapsed = now.saturating_sub(self.now.replace(now).unwrap_or(now));
        netcode.update(elapsed);
        peers.0.values_mut().for_each(|peer| peer.channels.advance(elapsed));
        drain(socket, |from, datagram| {
            let closed = DisconnectReason::Closed("the client left".into());
            peers.act(netcode.process_packet(from, datagram), socket, server, closed, now);
        })?;
        for client in netcode.clients_id() {
            let expired = peers.0.get_mut(&client).is_none_or(|peer| {
                !server.is_connected(client) && now >= *peer.dropped_at.get_or_insert(now) + LINGER
            });
            let result =
                if expired { netcode.disconnect(client) } else { netcode.update_client(client) };
            peers.act(result, socket, server, DisconnectReason::TimedOut, now);
        }
        Ok(())
    }

    /// Sends all that the server has for this socket's clients.
    pub fn send(&mut self, server: &mut Server) {
        for (&client, peer) in &mut self.peers.0 {
            for packet in peer.channels.send(std::iter::from_fn(|| server.poll_message(client))) {
                if let Ok((to, datagram)) = self.netcode.generate_payload_packet(client, &packet) {
                    // One that cannot be sent is lost, as any may be.
                    _ = self.socket.send_to(datagram, to);
                }
            }
            if peer.channels.is_broken() {
                server.disconnect(client, DisconnectReason::Backlogged);
            }
        }
    }
}

impl Peers {
    /// `reason` is given if the result is that a client has gone.
    fn act(
        &mut self,
        result: ServerResult<'_, '_>,
        socket: &UdpSocket,
        server: &mut Server,
        reason: DisconnectReason,
        now: Duration,
    ) {
        let reply = match result {
            ServerResult::None => None,
            ServerResult::PacketToSend { addr, payload } => Some((addr, payload)),
            ServerResult::ClientConnected { client_id, addr, payload, .. } => {
                // An owner number that another transport has is not taken from it.
                if !server.is_connected(client_id) {
                    let peer = Peer {
                        channels: Channels::new(),
                        packets: Bucket::full(now),
                        dropped_at: None,
                    };
                    self.0.insert(client_id, peer);
                    server.connect(client_id, now);
                }
                Some((addr, payload))
            }
            ServerResult::ClientDisconnected { client_id, addr, payload } => {
                if self.0.remove(&client_id).is_some() {
                    server.disconnect(client_id, reason);
                }
                payload.map(|payload| (addr, payload))
            }
            ServerResult::Payload { client_id, payload } => {
                let peer = self.0.get_mut(&client_id).filter(|_| server.is_connected(client_id));
                if let Some(Err(reason)) =
                    peer.map(|peer| peer.receive(client_id, payload, server, now))
                {
                    server.disconnect(client_id, reason);
                }
                None
            }
        };
        if let Some((to, datagram)) = reply {
            _ = socket.send_to(datagram, to);
        }
    }
}

impl Peer {
    fn receive(
        &mut self,
        client: u64,
        packet: &[u8],
        server: &mut Server,
        now: Duration,
    ) -> Result<(), DisconnectReason> {
        if !self.packets.spend(now, PACKET_RATE, 2.0 * PACKET_RATE) {
            return Err(DisconnectReason::Flooding);
        }
        self.channels
            .receive(packet, |channel, message| server.handle(client, channel, message, now))
    }
}

impl Drop for ServerSocket {
    fn drop(&mut self) {
        for client in self.netcode.clients_id() {
            if let ServerResult::ClientDisconnected { addr, payload: Some(datagram), .. } =
                self.netcode.disconnect(client)
            {
                _ = self.socket.send_to(datagram, addr);
            }
        }
    }
}

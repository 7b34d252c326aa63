use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use renetcode::{ClientAuthentication, DisconnectReason as Netcode, NetcodeClient};

use super::channels::Channels;
use super::datagram::{self, Key, Kind};
use super::socket::drain;
use super::{PrivateKey, Token, unix_time};
use crate::reasons::Denial;
use crate::{Client, DisconnectReason, Error, Result};

/// A client's UDP socket. Dropping it tells the server that the client has left.
pub struct ClientSocket {
    socket: UdpSocket,
    netcode: Box<NetcodeClient>,
    /// Opens the server's denials, whose reasons `renetcode` does not read.
    server_key: Key,
    /// The kind of handshake packet that awaits an answer.
    asking: Option<Kind>,
    channels: Channels,
    now: Option<Duration>,
}

impl fmt::Debug for ClientSocket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientSocket")
            .field("address", &self.socket.local_addr().ok())
            .field("server", &self.netcode.server_addr())
            .field("connected", &self.netcode.is_connected())
            .finish_non_exhaustive()
    }
}

impl ClientSocket {
    /// Starts connecting to the server that a token names.
    pub fn new(token: &Token) -> Result<Self> {
        let server_key = Key::new(&token.0.server_to_client_key);
        let authentication = ClientAuthentication::Secure { connect_token: (*token.0).clone() };
        let netcode =
            Box::new(NetcodeClient::new(unix_time(), authentication).map_err(Error::invalid)?);
        let local: IpAddr = match netcode.server_addr().ip() {
            server if server.is_loopback() => server,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = UdpSocket::bind((local, 0))?;
        socket.set_nonblocking(true)?;
        Ok(Self { socket, netcode, server_key, asking: None, channels: Channels::new(), now: None })
    }

    /// Starts connecting to a [`ServerSocket::insecure`](super::ServerSocket::insecure).
    pub fn insecure(server: SocketAddr, owner: u64) -> Result<Self> {
        // Long enough for a machine whose clock is wrong.
        Self::new(&PrivateKey::INSECURE.token(owner, server, Duration::MAX)?)
    }

    /// Hands the client all that has arrived, and ends it if the connection has ended.
    pub fn receive(&mut self, client: &mut Client, now: Duration) -> Result<()> {
        let Self { socket, netcode, server_key, asking, channels, .. } = self;
        let elapsed = now.saturating_sub(self.now.replace(now).unwrap_or(now));
        channels.advance(elapsed);
        drain(socket, |from, datagram| {
            if from != netcode.server_addr() || !is_sound(datagram) {
                return;
            }
            if Kind::of(datagram) == Some(Kind::Denied) {
                // A replayed request draws a true denial, so one counts only while we await it.
                if let Some(question) = asking.filter(|_| netcode.is_connecting())
                    && let Some(reason) = datagram::read_denial(server_key, question, datagram)
                {
                    client.disconnect(reason);
                }
            } else if let Some(packet) = netcode.process_packet(datagram)
                && let Err(reason) = channels
                    .receive(packet, |channel, message| client.handle(channel, message, now))
            {
                client.disconnect(reason);
            }
        })?;
        if client.disconnect_reason().is_some() && netcode.is_connecting() {
            return Ok(());
        }
        if let Some((datagram, to)) = netcode.update(elapsed) {
            *asking = Kind::of(datagram);
            _ = socket.send_to(datagram, to);
        }
        if let Some(reason) = netcode.disconnect_reason() {
            client.disconnect(match reason {
                Netcode::ConnectTokenExpired => DisconnectReason::Denied(Denial::TokenExpired),
                Netcode::DisconnectedByServer | Netcode::DisconnectedByClient => {
                    DisconnectReason::Closed("the server closed the connection".into())
                }
                _ => DisconnectReason::TimedOut,
            });
        }
        Ok(())
    }

    /// Sends all that the client has to send.
    pub fn send(&mut self, client: &mut Client) {
        if !self.netcode.is_connected() {
            return;
        }
        for packet in self.channels.send(std::iter::from_fn(|| client.poll_message())) {
            if let Ok((to, datagram)) = self.netcode.generate_payload_packet(&packet) {
                // One that cannot be sent is lost, as any may be.
                _ = self.socket.send_to(datagram, to);
            }
        }
        if self.channels.is_broken() {
            client.disconnect(DisconnectReason::Backlogged);
        }
        if client.disconnect_reason().is_some() {
            self.close();
        }
    }

    fn close(&mut self) {
        // Until it is challenged, it must seal nothing: the token's keys may have been used before.
        if !self.netcode.is_disconnected()
            && self.asking.is_some_and(|kind| kind != Kind::Request)
            && let Ok((to, datagram)) = self.netcode.disconnect()
        {
            _ = self.socket.send_to(datagram, to);
        }
    }
}

impl Drop for ClientSocket {
    fn drop(&mut self) {
        self.close();
    }
}

/// Before it authenticates a datagram, `renetcode` 2.0 panics if its sequence number is longer than
/// 8 bytes, near overflow, or leaves no room for the tag.
fn is_sound(datagram: &[u8]) -> bool {
    let sequence_bytes = datagram.first().map_or(0, |prefix| usize::from(prefix >> 4));
    datagram.len() >= 1 + sequence_bytes + datagram::TAG_BYTES
        && (sequence_bytes < 8 || (sequence_bytes == 8 && datagram[8] != u8::MAX))
}

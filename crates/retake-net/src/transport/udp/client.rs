use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use renetcode::{ClientAuthentication, DisconnectReason as Netcode, NetcodeClient};

use super::channels::Channels;
use super::{PROTOCOL_ID, Token, drain, unix_time};
use crate::{Client, DisconnectReason, Error, Result};

/// A client's UDP socket. Dropping it tells the server that the client has left.
pub struct ClientSocket {
    socket: UdpSocket,
    netcode: Box<NetcodeClient>,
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
        Self::with(ClientAuthentication::Secure { connect_token: (*token.0).clone() })
    }

    /// Starts connecting to a [`ServerSocket::insecure`](super::ServerSocket::insecure).
    pub fn insecure(server: SocketAddr, owner: u64) -> Result<Self> {
        Self::with(ClientAuthentication::Unsecure {
            protocol_id: PROTOCOL_ID,
            client_id: owner,
            server_addr: server,
            user_data: None,
        })
    }

    fn with(authentication: ClientAuthentication) -> Result<Self> {
        let netcode =
            Box::new(NetcodeClient::new(unix_time(), authentication).map_err(Error::invalid)?);
        let local: IpAddr = match netcode.server_addr().ip() {
            server if server.is_loopback() => server,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = UdpSocket::bind((local, 0))?;
        socket.set_nonblocking(true)?;
        Ok(Self { socket, netcode, channels: Channels::new(), now: None })
    }

    /// Hands the client all that has arrived, and ends it if the connection has ended.
    pub fn receive(&mut self, client: &mut Client, now: Duration) -> Result<()> {
        let Self { socket, netcode, channels, .. } = self;
        let elapsed = now.saturating_sub(self.now.replace(now).unwrap_or(now));
        channels.advance(elapsed);
        drain(socket, |from, datagram| {
            if from == netcode.server_addr()
                && let Some(packet) = netcode.process_packet(datagram)
                && let Err(reason) = channels
                    .receive(packet, |channel, message| client.handle(channel, message, now))
            {
                client.disconnect(reason);
            }
        })?;
        if let Some((datagram, to)) = netcode.update(elapsed) {
            _ = socket.send_to(datagram, to);
        }
        if let Some(reason) = netcode.disconnect_reason() {
            client.disconnect(match reason {
                Netcode::ConnectionDenied => DisconnectReason::Closed("the server is full".into()),
                Netcode::ConnectTokenExpired => {
                    DisconnectReason::Closed("the connect token has expired".into())
                }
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
        if !self.netcode.is_disconnected()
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

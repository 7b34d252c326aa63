//! The two channels of one connection, on `renet`.

use std::time::Duration;

use octets::{BufferTooShortError, Octets};
use renet::{ChannelConfig, ConnectionConfig, RenetClient, SendType};

use crate::{Channel, DisconnectReason};

const CHANNELS: [Channel; 2] = [Channel::Unreliable, Channel::Reliable];
/// Twice what either end leaves unacknowledged.
const MEMORY: usize = 256 << 10;

/// `renet` has an acknowledgement to send whenever it is asked, so a fast loop would be a flood.
const IDLE_INTERVAL: Duration = Duration::from_millis(8);

pub(super) struct Channels {
    renet: RenetClient,
    /// The time since it was last asked for packets.
    idle: Duration,
}

impl Channels {
    pub fn new() -> Self {
        let reliable = SendType::ReliableOrdered { resend_time: Duration::from_millis(100) };
        let channel = |channel: Channel, send_type| ChannelConfig {
            channel_id: channel as u8,
            max_memory_usage_bytes: MEMORY,
            send_type,
        };
        let channels = vec![
            channel(Channel::Reliable, reliable),
            channel(Channel::Unreliable, SendType::Unreliable),
        ];
        let mut connection = RenetClient::new(ConnectionConfig {
            // The server keeps its own budget, and `renet` would drop the excess without a word.
            available_bytes_per_tick: u64::MAX,
            server_channels_config: channels.clone(),
            client_channels_config: channels,
        });
        connection.set_connected();
        Self { renet: connection, idle: Duration::ZERO }
    }

    /// Takes a packet, and hands over its messages.
    pub fn receive(
        &mut self,
        packet: &[u8],
        mut take: impl FnMut(Channel, &[u8]),
    ) -> Result<(), DisconnectReason> {
        if is_safe(packet) != Ok(true) {
            return Err(DisconnectReason::Malformed(
                "a packet is cut short, sliced or empty".into(),
            ));
        }
        self.renet.process_packet(packet);
        for channel in CHANNELS.into_iter().rev() {
            while let Some(message) = self.renet.receive_message(channel as u8) {
                take(channel, &message);
            }
        }
        self.renet
            .disconnect_reason()
            .map_or(Ok(()), |reason| Err(DisconnectReason::Malformed(reason.to_string())))
    }

    pub fn advance(&mut self, elapsed: Duration) {
        self.renet.update(elapsed);
        self.idle += elapsed;
    }

    /// Takes messages, and returns the packets to send.
    pub fn send(&mut self, messages: impl Iterator<Item = (Channel, Vec<u8>)>) -> Vec<Vec<u8>> {
        let mut messages = messages.peekable();
        if messages.peek().is_none() && self.idle < IDLE_INTERVAL {
            return Vec::new();
        }
        self.idle = Duration::ZERO;
        messages.for_each(|(channel, message)| self.renet.send_message(channel as u8, message));
        self.renet.get_packets_to_send()
    }

    /// Whether the other end has left more unacknowledged than there is room for.
    pub fn is_broken(&self) -> bool {
        self.renet.is_disconnected()
    }
}

/// `renet` 2.0 panics on a slice whose index is out of range, and holds any number of empty
/// messages. We send neither slices nor empty messages, so a packet with them goes no further.
fn is_safe(packet: &[u8]) -> Result<bool, BufferTooShortError> {
    const RELIABLE: u8 = 0;
    const UNRELIABLE: u8 = 1;
    const ACKNOWLEDGEMENT: u8 = 4;
    let mut bytes = Octets::with_slice(packet);
    let kind = bytes.get_u8()?;
    if ![RELIABLE, UNRELIABLE].contains(&kind) {
        return Ok(kind == ACKNOWLEDGEMENT);
    }
    let (_sequence, _channel, count) = (bytes.get_varint()?, bytes.get_u8()?, bytes.get_u16()?);
    for _ in 0..count {
        let _id = (kind == RELIABLE).then(|| bytes.get_varint()).transpose()?;
        if bytes.get_bytes_with_varint_length()?.is_empty() {
            return Ok(false);
        }
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slices_and_empty_messages_end_the_connection() {
        let slice_9_of_1 = [3, 0, 0, 0, 9, 1, 0];
        let empty_message_far_ahead = [0, 0, 1, 0, 1, 50, 0];
        for packet in [&slice_9_of_1[..], &empty_message_far_ahead, &[]] {
            let outcome = Channels::new().receive(packet, |_, _| panic!("nothing is delivered"));
            assert!(matches!(outcome, Err(DisconnectReason::Malformed(_))), "{packet:?}");
        }
    }

    #[test]
    fn the_largest_messages_pass() {
        let sent = CHANNELS.map(|channel| (channel, vec![7; crate::MAX_MESSAGE_BYTES]));
        let (mut receiver, mut received) = (Channels::new(), Vec::new());
        for packet in Channels::new().send(sent.clone().into_iter()) {
            receiver
                .receive(&packet, |channel, bytes| received.push((channel, bytes.to_vec())))
                .unwrap();
        }
        received.reverse();
        assert_eq!(received, sent);
    }
}

//! The two channels of one connection, on `renet`.

use std::time::Duration;

use octets::{BufferTooShortError, Octets};
use renet::{ChannelConfig, ConnectionConfig, RenetClient, SendType};

use crate::transport::resend;
use crate::{Channel, DisconnectReason};

const CHANNELS: [Channel; 2] = [Channel::Unreliable, Channel::Reliable];
/// Twice what either end leaves unacknowledged.
const MEMORY: usize = 256 << 10;

/// The kinds of `renet`'s packets that we send.
const RELIABLE: u8 = 0;
const UNRELIABLE: u8 = 1;
const ACKNOWLEDGEMENT: u8 = 4;

/// `renet` has an acknowledgement to send whenever it is asked, so a fast loop would be a flood.
const IDLE_INTERVAL: Duration = Duration::from_millis(8);
/// Longer than any of `renet`'s timers.
const LONGEST_STEP: Duration = Duration::from_secs(60);

pub(super) struct Channels {
    renet: RenetClient,
    /// The time since it was last asked for packets.
    idle: Duration,
    round_trip: Duration,
    probe: Option<Probe>,
}

/// The packet whose round trip is being timed.
struct Probe {
    sequence: u64,
    age: Duration,
}

impl Channels {
    pub fn new() -> Self {
        let reliable = SendType::ReliableOrdered { resend_time: resend::SHORTEST };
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
        Self { renet: connection, idle: Duration::ZERO, round_trip: resend::SHORTEST, probe: None }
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
        let newest = newest_acknowledged(packet);
        if let Some(probe) = self.probe.take_if(|probe| Some(probe.sequence) <= newest) {
            // One that waited out an outage must not count for much.
            let sample = probe.age.min(2 * self.round_trip + resend::SHORTEST);
            self.round_trip = (self.round_trip + sample) / 2;
        }
        for channel in CHANNELS.into_iter().rev() {
            while let Some(message) = self.renet.receive_message(channel as u8) {
                take(channel, &message);
            }
        }
        self.renet
            .disconnect_reason()
            .map_or(Ok(()), |reason| Err(DisconnectReason::Malformed(reason.to_string())))
    }

    /// `renet` resends at a fixed interval, so its clock is slowed to make that longer.
    pub fn advance(&mut self, elapsed: Duration) {
        self.idle = self.idle.saturating_add(elapsed);
        let mut round_trip = self.round_trip;
        if let Some(probe) = &mut self.probe {
            probe.age = probe.age.saturating_add(elapsed);
            round_trip = round_trip.max(probe.age / 2);
        }
        let waiting = MEMORY - self.renet.channel_available_memory(Channel::Reliable as u8);
        let speed = resend::SHORTEST.div_duration_f64(resend::interval(round_trip, waiting));
        self.renet.update(elapsed.min(LONGEST_STEP).mul_f64(speed));
    }

    /// Takes messages, and returns the packets to send.
    pub fn send(&mut self, messages: impl Iterator<Item = (Channel, Vec<u8>)>) -> Vec<Vec<u8>> {
        let mut messages = messages.peekable();
        if messages.peek().is_none() && self.idle < IDLE_INTERVAL {
            return Vec::new();
        }
        self.idle = Duration::ZERO;
        messages.for_each(|(channel, message)| self.renet.send_message(channel as u8, message));
        let packets = self.renet.get_packets_to_send();
        if self.probe.is_none() {
            let sequence = packets.first().and_then(|packet| sequence(packet));
            self.probe = sequence.map(|sequence| Probe { sequence, age: Duration::ZERO });
        }
        packets
    }

    /// Whether the other end has left more unacknowledged than there is room for.
    pub fn is_broken(&self) -> bool {
        self.renet.is_disconnected()
    }
}

fn sequence(packet: &[u8]) -> Option<u64> {
    Octets::with_slice(packet.get(1..)?).get_varint().ok()
}

fn newest_acknowledged(packet: &[u8]) -> Option<u64> {
    let mut bytes = Octets::with_slice(packet.strip_prefix(&[ACKNOWLEDGEMENT])?);
    let _sequence = bytes.get_varint().ok()?;
    bytes.get_varint().ok()
}

/// `renet` 2.0 panics on a slice whose index is out of range, and holds any number of empty
/// messages. We send neither slices nor empty messages, so a packet with them goes no further.
fn is_safe(packet: &[u8]) -> Result<bool, BufferTooShortError> {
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

    /// The bytes sent for each byte of a steady transfer, over a link that loses nothing.
    fn overhead(one_way_steps: usize) -> f64 {
        let mut ends = [Channels::new(), Channels::new()];
        let mut pipes = [(); 2].map(|()| std::collections::VecDeque::new());
        let (mut sent, mut received) = (0, 0);
        for step in 0..1000 {
            for (side, end) in ends.iter_mut().enumerate() {
                end.advance(Duration::from_millis(10));
                let message = (side == 0).then(|| (Channel::Reliable, vec![7; 500]));
                let packets = end.send(message.into_iter());
                sent += packets.iter().map(Vec::len).sum::<usize>();
                pipes[side].push_back(packets);
                if step > one_way_steps {
                    for packet in pipes[1 - side].pop_front().unwrap() {
                        end.receive(&packet, |_, message| received += message.len()).unwrap();
                    }
                }
            }
        }
        sent as f64 / received as f64
    }

    #[test]
    fn a_long_round_trip_does_not_multiply_a_transfer() {
        for one_way_steps in [2, 8, 20] {
            let overhead = overhead(one_way_steps);
            assert!((1.0..1.4).contains(&overhead), "{overhead} at {one_way_steps}");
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

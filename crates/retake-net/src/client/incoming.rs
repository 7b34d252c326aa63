//! What a client does with the server's messages.

use std::time::Duration;

use retake::Replay;

use super::{Client, ClientEvent};
use crate::predict::group::GroupNews;
use crate::predict::inputs::OtherPlayer;
use crate::wire::calls::Call;
use crate::wire::down::{Head, Incoming, read_calls};
use crate::wire::handshake::SCHEMA_PART_BYTES;
use crate::wire::kind;
use crate::wire::relay::Relayed;
use crate::{Channel, DisconnectReason, Error, Result};

/// While the group is too large to come whole, a player is forgotten after this many ticks unheard of.
const MAX_UNRELAYED: u64 = 64;

impl Client {
    /// Takes a message from the server. One that breaks the protocol ends the connection.
    pub fn handle(&mut self, channel: Channel, message: &[u8], now: Duration) {
        // The server's last packets may come just after its farewell.
        if self.ended.is_some() && !(self.dismissed && channel == Channel::Unreliable) {
            return;
        }
        self.heard_at = Some(now);
        let handled = match channel {
            // Until the welcome says what kind they are, packets count as lost.
            Channel::Unreliable if self.welcome.is_none() => Ok(()),
            Channel::Unreliable => self.take_packet(message, now),
            Channel::Reliable => self.take_piece(message, now),
        };
        if let Err(reason) = handled {
            self.dismissed = matches!(reason, DisconnectReason::Closed(_));
            self.disconnect(reason);
        }
    }

    fn take_piece(&mut self, piece: &[u8], now: Duration) -> Result<(), DisconnectReason> {
        self.stream_in.take(piece)?;
        let limits = *self.wire.schema().limits();
        let most = |client: &Self| match client.welcome {
            Some(_) => limits.record_bytes,
            None => 2 * SCHEMA_PART_BYTES,
        };
        while let Some((kind, body)) = self.stream_in.next_message(most(self))? {
            match (kind, self.welcome, body.split_first_chunk()) {
                (kind::HELLO, None, _) => self.take_schema_part(&body, now)?,
                (kind::WELCOME, None, _) => self.take_welcome(&body, now)?,
                (kind::STATE, Some(_), _) => self.take_bulk(&body)?,
                (kind::CALLS, Some(_), _) => {
                    self.take_calls(read_calls(&self.translation.wire, &body)?)?
                }
                (kind::KILL_CAM, Some(_), Some((killer, clip))) => {
                    let replay = Replay::builder().limits(limits).from_bytes(clip.to_vec())?;
                    self.events.push_back(ClientEvent::KillCam {
                        killer: u64::from_le_bytes(*killer),
                        replay,
                    });
                }
                _ => {
                    return Err(Error::invalid(format_args!(
                        "an unexpected message of kind {kind}"
                    ))
                    .into());
                }
            }
        }
        Ok(())
    }

    /// A packet is read whole before any of it is applied.
    fn take_packet(&mut self, bytes: &[u8], now: Duration) -> Result<(), DisconnectReason> {
        let mut incoming = Incoming::open(&self.translation.wire, bytes)?;
        let (head, part) = (incoming.head, incoming.part);
        if !self.receiver.arrive(&head) {
            return Ok(());
        }
        if !self.receiver.is_late(&head) {
            self.take_entries(&mut incoming)?;
            if self.receiver.newest < Some(head.tick) {
                self.set_clocks(&head, now);
            }
            self.receiver.apply(&head, part, now);
            self.take_relayed(&mut incoming, self.receiver.has_owned());
            self.wanted_input = head.next_input;
            if self.receiver.has_whole() {
                self.show(head.tick, GroupNews::Whole(head.tick))?;
            }
        }
        self.stream_out.acknowledge(head.received);
        self.take_calls(incoming.calls)
    }

    /// Takes what was too large for packets. The server sends no more of it until this has come.
    fn take_bulk(&mut self, bytes: &[u8]) -> Result<()> {
        let mut incoming = Incoming::open(&self.translation.wire, bytes)?;
        self.take_entries(&mut incoming)?;
        if !self.receiver.is_late(&incoming.head) && incoming.part.whole > 0 {
            self.take_relayed(&mut incoming, true);
        }
        let tick = incoming.head.tick;
        if self.receiver.newest < Some(tick) {
            // It may have brought a member of the group past the tick that the others are of.
            self.receiver.group = GroupNews::Partial;
        }
        self.receiver.reach(tick);
        if incoming.part.whole > 0 { self.show(tick, GroupNews::Whole(tick)) } else { Ok(()) }
    }

    fn take_entries(&mut self, incoming: &mut Incoming) -> Result<()> {
        let held = |entity, tick| self.replica.baseline(entity, tick);
        let entries = incoming.entries(&self.translation.wire, held)?;
        self.replica.take(&incoming.head, entries, &mut self.translation)
    }

    /// Takes other players' inputs. Once a tick `is_complete`, those that it did not name have gone.
    fn take_relayed(&mut self, incoming: &mut Incoming, is_complete: bool) {
        let (tick, inputs) = (incoming.head.tick, &mut self.prediction.inputs);
        for Relayed { owner, seat, absent, used, ahead } in incoming.inputs.drain(..) {
            let used = used.and_then(|input| self.translation.input(input));
            let ahead =
                ahead.into_iter().map_while(|input| self.translation.input(input)).collect();
            inputs.relay(owner, OtherPlayer { seat, absent, tick, used, ahead });
        }
        if is_complete {
            inputs.keep_others_since(tick);
        } else if self.receiver.is_group_split() {
            inputs.keep_others_since(tick.saturating_sub(MAX_UNRELAYED));
        }
    }

    /// Takes the first packet of a tick.
    fn set_clocks(&mut self, head: &Head, now: Duration) {
        self.clock.tick_arrived(head.tick, now);
        self.clock.loss.note(head.sequence, self.receiver.arrived_count);
        let Some(newest_input) = head.slack.and_then(|slack| head.tick.checked_add_signed(slack))
        else {
            return;
        };
        let mut pending = self.prediction.inputs.pending.iter();
        if let Some(made) = pending.find(|pending| pending.tick >= newest_input) {
            self.clock.input_arrived(head.tick, made.heard - (made.tick - newest_input) as f64);
        }
    }

    fn take_calls(&mut self, calls: Vec<Call>) -> Result<(), DisconnectReason> {
        for call in calls {
            self.calls_in.extend(self.translation.call(call)?);
        }
        match self.calls_in.len() > self.wire.schema().limits().events {
            true => Err(Error::invalid("the server sent more events than the limit").into()),
            false => Ok(()),
        }
    }
}

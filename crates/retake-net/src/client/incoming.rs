//! What a client does with the server's messages.

use std::time::Duration;

use retake::Replay;

use super::{Client, ClientEvent};
use crate::wire::calls::Call;
use crate::wire::down::{Incoming, read_calls};
use crate::wire::handshake::Welcome;
use crate::wire::kind;
use crate::{Channel, DisconnectReason, Error, Result};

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
            Channel::Unreliable => self.take_packet(message, now).map_err(Into::into),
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
        while let Some((kind, body)) = self.stream_in.next_message(limits.record_bytes)? {
            match (kind, self.welcome, Welcome::read(&body), body.split_first_chunk()) {
                (kind::WELCOME, None, Some(welcome), _) => {
                    self.welcome = Some(welcome);
                    self.clock.handshake_took(now.saturating_sub(self.started_at.unwrap_or(now)));
                    self.events.push_back(ClientEvent::Connected { owner: welcome.owner });
                }
                (kind::STATE, Some(_), ..) => self.take_bulk(&body)?,
                (kind::CALLS, Some(_), ..) => self.take_calls(read_calls(&self.wire, &body)?)?,
                (kind::KILL_CAM, Some(_), _, Some((killer, clip))) => {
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
    fn take_packet(&mut self, bytes: &[u8], now: Duration) -> Result<()> {
        let mut incoming = Incoming::open(&self.wire, bytes)?;
        let (head, part) = (incoming.head, incoming.part);
        if !self.receiver.arrive(&head) {
            return Ok(());
        }
        if !self.receiver.is_late(&head) {
            let entries =
                incoming.entries(&self.wire, |entity, tick| self.replica.baseline(entity, tick))?;
            self.replica.take(&head, entries)?;
            if self.receiver.newest < Some(head.tick) {
                self.clock.tick_arrived(head.tick, now);
                let newest_input = head.slack.and_then(|slack| head.tick.checked_add_signed(slack));
                let made = self
                    .prediction
                    .pending
                    .iter()
                    .find(|pending| Some(pending.tick) >= newest_input);
                if let Some((made, newest_input)) = made.zip(newest_input) {
                    self.clock
                        .input_arrived(head.tick, made.heard - (made.tick - newest_input) as f64);
                }
            }
            self.receiver.apply(&head, part, now);
            self.wanted_input = head.next_input;
            if self.receiver.has_whole() {
                self.show(head.tick, true)?;
            }
        }
        self.stream_out.acknowledge(head.received);
        self.take_calls(incoming.calls)
    }

    /// Takes what was too large for packets. The server sends no more of it until this has come.
    fn take_bulk(&mut self, bytes: &[u8]) -> Result<()> {
        let mut incoming = Incoming::open(&self.wire, bytes)?;
        let entries =
            incoming.entries(&self.wire, |entity, tick| self.replica.baseline(entity, tick))?;
        self.replica.take(&incoming.head, entries)?;
        self.receiver.reach(incoming.head.tick);
        if incoming.part.whole > 0 { self.show(incoming.head.tick, true) } else { Ok(()) }
    }

    fn take_calls(&mut self, calls: Vec<Call>) -> Result<()> {
        self.calls_in.extend(calls);
        match self.calls_in.len() > self.wire.schema().limits().events {
            true => Err(Error::invalid("the server sent more events than the limit")),
            false => Ok(()),
        }
    }
}

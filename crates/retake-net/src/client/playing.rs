//! What a game sends through its client: inputs and calls.

use retake::{Entity, Event, Replicate, Value};

use super::Client;
use crate::predict::inputs::Pending;
use crate::wire::FRACTION;
use crate::wire::up::{Command, write_call};
use crate::{Channel, Error, MAX_MESSAGE_BYTES, Result};

/// After a hitch, no more inputs than this are asked for at once. The ticks before are skipped.
const MAX_CATCH_UP: u64 = 16;
/// The reliable calls that may wait for a server that takes none.
const MAX_BACKLOG_BYTES: usize = 1 << 20;
const MAX_UNSENT_CALLS: usize = 256;

impl Client {
    /// The tick that the next input is for, if it is time to [`submit`](Self::submit) it.
    ///
    /// The client runs just far enough ahead that inputs reach the server in time.
    pub fn input_due(&self) -> Option<u64> {
        let now = self.clock.input.filter(|_| self.ended.is_none() && self.shown.is_some())? as u64;
        let next = self.next_input.filter(|&next| next + MAX_CATCH_UP >= now).unwrap_or(now);
        (next <= now).then_some(next)
    }

    /// Gives the input that is due, as an event of the schema, with the tick being looked at.
    pub fn submit<T: Replicate>(&mut self, input: &T) -> Result<()> {
        self.submit_event(Event::new(self.wire.schema(), None, input)?)
    }

    /// Like [`submit`](Self::submit), by the event's name. Fields that are not given hold their defaults.
    pub fn submit_value(&mut self, name: &str, fields: &Value) -> Result<()> {
        self.submit_event(Event::from_value(self.wire.schema(), name, None, fields)?)
    }

    /// Sends an event to the server, which must [`accept`](crate::ServerBuilder::accept) it.
    ///
    /// A `subject` must be one of this player's entities. An unreliable call, like an input, must
    /// code to under half a packet; a reliable one may hold 16 KiB.
    pub fn call<T: Replicate>(
        &mut self,
        channel: Channel,
        subject: Option<Entity>,
        call: &T,
    ) -> Result<()> {
        self.call_event(channel, Event::new(self.wire.schema(), subject, call)?)
    }

    /// Like [`call`](Self::call), by the event's name. Fields that are not given hold their defaults.
    pub fn call_value(
        &mut self,
        channel: Channel,
        name: &str,
        subject: Option<Entity>,
        fields: &Value,
    ) -> Result<()> {
        self.call_event(channel, Event::from_value(self.wire.schema(), name, subject, fields)?)
    }

    fn submit_event(&mut self, input: Event) -> Result<()> {
        let tick = self
            .input_due()
            .ok_or_else(|| Error::invalid("no input is due: ask `input_due` first"))?;
        self.check_is_small(&input)?;
        let rounded = self.prediction.rounding.as_mut().and_then(|rounding| rounding.input(&input));
        // An input made late in a long turn stands for when it should have been made.
        let overdue = (self.clock.input.unwrap_or(0.0) - tick as f64).floor();
        let pending = Pending {
            tick,
            as_read: rounded.unwrap_or_else(|| input.clone()),
            command: Command { input, view: (self.clock.view.unwrap_or(0.0) * FRACTION) as u64 },
            heard: self.clock.heard().unwrap_or(0.0) - overdue,
        };
        self.prediction.inputs.push(self.wire.schema(), pending)?;
        self.next_input = Some(tick + 1);
        self.report_due = true;
        Ok(())
    }

    fn call_event(&mut self, channel: Channel, call: Event) -> Result<()> {
        if self.ended.is_some() || self.welcome.is_none() {
            return Err(Error::invalid("the client is not connected"));
        }
        if self.stream_out.backlog() > MAX_BACKLOG_BYTES || self.calls_out.len() >= MAX_UNSENT_CALLS
        {
            return Err(Error::invalid("too many calls are waiting to be sent"));
        }
        match channel {
            Channel::Unreliable => {
                self.check_is_small(&call)?;
                self.calls_out.push_back(call);
            }
            Channel::Reliable => _ = self.stream_out.push(&write_call(&self.wire, &call)?),
        }
        Ok(())
    }

    fn check_is_small(&self, event: &Event) -> Result<()> {
        let (bytes, most) = (write_call(&self.wire, event)?.len(), MAX_MESSAGE_BYTES / 2 - 64);
        if bytes > most {
            return Err(Error::invalid(format_args!(
                "`{}` takes {bytes} bytes, where up to {most} fit",
                event.name()
            )));
        }
        Ok(())
    }
}

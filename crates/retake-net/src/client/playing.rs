//! What a game asks of its client on each turn: inputs, calls, prediction and drawing.

use retake::{ComponentHandle, Entity, Event, Frame, OwnedRow, Replicate, Value, World};

use super::Client;
use crate::predict::prediction::Pending;
use crate::predict::timeline::Timelines;
use crate::wire::FRACTION;
use crate::wire::up::{Command, write_call};
use crate::{Channel, Error, MAX_MESSAGE_BYTES, Result, Turn};

/// The inputs that are kept while the server confirms none.
const MAX_PENDING: usize = 256;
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
        let tick = self
            .input_due()
            .ok_or_else(|| Error::invalid("no input is due: ask `input_due` first"))?;
        let input = self.small_event(None, input)?;
        let pending = &mut self.prediction.pending;
        if self.next_input != Some(tick) {
            pending.clear();
        }
        if pending.len() == MAX_PENDING {
            pending.pop_front();
        }
        let command = Command { input, view: (self.clock.view.unwrap_or(0.0) * FRACTION) as u64 };
        // An input made late in a long turn stands for when it should have been made.
        let overdue = (self.clock.input.unwrap_or(0.0) - tick as f64).floor();
        pending.push_back(Pending {
            tick,
            command,
            heard: self.clock.heard().unwrap_or(0.0) - overdue,
            outcome: None,
        });
        self.next_input = Some(tick + 1);
        self.report_due = true;
        Ok(())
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
        if self.ended.is_some() || self.welcome.is_none() {
            return Err(Error::invalid("the client is not connected"));
        }
        if self.stream_out.backlog() > MAX_BACKLOG_BYTES || self.calls_out.len() >= MAX_UNSENT_CALLS
        {
            return Err(Error::invalid("too many calls are waiting to be sent"));
        }
        match channel {
            Channel::Unreliable => self.calls_out.push_back(self.small_event(subject, call)?),
            Channel::Reliable => {
                _ = self
                    .stream_out
                    .push(&write_call(&self.wire, &Event::new(self.wire.schema(), subject, call)?)?)
            }
        }
        Ok(())
    }

    /// Runs the new inputs on the predicted world, after a correction if the server disagreed.
    ///
    /// `step` is the function that the server runs for each turn. It must depend on nothing but
    /// its arguments, and change only the player's own entities. The frame has the net changes
    /// since the last call, the events of new steps, and those that the server's despawns
    /// [emitted](retake::SchemaBuilder::emit_on_despawn). There is none until a confirmed frame has come.
    pub fn predict<T: Replicate, E: From<Error>>(
        &mut self,
        mut step: impl FnMut(&mut World, &Turn<'_>, T) -> Result<(), E>,
    ) -> Result<Option<Frame<'_>>, E> {
        self.wire.schema().event_of::<T>()?;
        let Some((welcome, shown)) = self.welcome.zip(self.shown) else { return Ok(None) };
        let pending = self.prediction.pending.iter().rev();
        let mut unrun = pending.take_while(|pending| pending.outcome.is_none());
        let newest = self.prediction.pending.back();
        let is_foreign = |pending: &&Pending| pending.command.input.get::<T>().is_none();
        if let Some(Pending { command, .. }) = newest.filter(is_foreign).or(unrun.find(is_foreign))
        {
            let (given, taken) = (command.input.name(), std::any::type_name::<T>());
            let reason =
                format_args!("the input submitted is a `{given}`, but the step takes `{taken}`");
            return Err(Error::invalid(reason).into());
        }
        // In snapshot mode, the world may be ahead of the last frame given.
        if self.ready.is_none() {
            let turn = Turn {
                owner: Some(welcome.owner),
                seat: Some(welcome.seat),
                predicted: true,
                past: Some(&self.replica),
                ..Turn::authority(shown)
            };
            self.prediction.run(&self.replica.world, turn, &mut step)?;
        }
        let tick = self.prediction.pending.back().map_or(shown, |pending| pending.tick);
        let events = self.prediction.despawn_events.drain(..).collect();
        Ok(Some(self.prediction.world.end_replica_tick(tick, events)?))
    }

    /// The confirmed world, with this player's pending inputs run on it.
    pub fn predicted(&self) -> &World {
        &self.prediction.world
    }

    /// What to add to a predicted entity's position when drawing it, so that corrections glide.
    pub fn smoothing_offset(&self, entity: Entity) -> [f32; 3] {
        self.prediction.offsets.get(&entity).copied().unwrap_or_default()
    }

    /// The tick that others are drawn at, a little behind the newest.
    pub fn view_tick(&self) -> Option<f64> {
        self.clock.view.map(|view| (view * FRACTION).floor() / FRACTION)
    }

    /// A confirmed entity's `T` at the view tick, with each field blended by its rule.
    ///
    /// The schema must have `T`, as for [`World::get`].
    pub fn sample<T: Replicate>(&self, entity: Entity) -> Option<T> {
        self.replica.timeline(entity)?.at(self.wire.schema(), self.view_tick()?)
    }

    /// Like [`sample`](Self::sample), by the component's name.
    pub fn sample_value(&self, entity: Entity, component: &str) -> Option<Value> {
        Some(self.replica.timeline(entity)?.row_at(component, self.view_tick()?)?.row().to_value())
    }

    /// Like [`sample`](Self::sample), by handle.
    pub fn sample_row(
        &self,
        entity: Entity,
        component: &ComponentHandle,
    ) -> Result<Option<OwnedRow>> {
        // This refuses a handle of another schema.
        self.world().row_of(entity, component)?;
        let found = self.replica.timeline(entity).zip(self.view_tick());
        Ok(found.and_then(|(timeline, tick)| timeline.row_at(&component.definition().name, tick)))
    }

    fn small_event<T: Replicate>(&self, subject: Option<Entity>, value: &T) -> Result<Event> {
        let event = Event::new(self.wire.schema(), subject, value)?;
        let (bytes, most) = (write_call(&self.wire, &event)?.len(), MAX_MESSAGE_BYTES / 2 - 64);
        if bytes > most {
            return Err(Error::invalid(format_args!(
                "`{}` takes {bytes} bytes, where up to {most} fit",
                event.name()
            )));
        }
        Ok(event)
    }
}

//! The side that is shown the world.

mod builder;
mod clock;
mod correction;
mod incoming;
mod playing;
mod prediction;
mod receiver;
mod references;
mod replica;

use std::collections::VecDeque;
use std::time::Duration;

use retake::net::{self, Wire};
use retake::{Entity, Event, Frame, Replay, Schema, World};

pub use builder::ClientBuilder;
pub use correction::Correction;

use crate::protocol::calls::Call;
use crate::protocol::handshake::{self, Welcome};
use crate::protocol::stream::{self, farewell};
use crate::protocol::up::{MAX_CALLS, MAX_INPUTS, Report};
use crate::{Channel, DisconnectReason, MAX_MESSAGE_BYTES, Result};
use clock::Clock;
use prediction::Prediction;
use receiver::Receiver;
use replica::Replica;

/// With nothing new to say, a client reports no more often than this.
const REPORT_INTERVAL: Duration = Duration::from_millis(8);

/// One connection to a [`Server`](crate::Server). To reconnect, make another.
///
/// On each turn of the game's loop, [`handle`](Self::handle) what has arrived, call
/// [`update`](Self::update), [`submit`](Self::submit) the inputs that are due,
/// [`predict`](Self::predict), and send all that [`poll_message`](Self::poll_message) gives.
pub struct Client {
    wire: Wire,
    settings: ClientBuilder,
    welcome: Option<Welcome>,
    ended: Option<DisconnectReason>,
    /// Whether the server's game ended it, so that what came last is still to be shown.
    dismissed: bool,
    receiver: Receiver,
    replica: Replica,
    /// The tick that the world has been brought to, and whether the player's entities are exact.
    ready: Option<(u64, bool)>,
    shown: Option<u64>,
    /// Calls that wait for a frame of their tick or later.
    calls_in: Vec<Call>,
    clock: Clock,
    prediction: Prediction,
    next_input: Option<u64>,
    /// The first input that the server lacks.
    wanted_input: u64,
    calls_out: VecDeque<Event>,
    stream_in: stream::Receiver,
    stream_out: stream::Sender,
    reports: u64,
    report_due: bool,
    reported_at: Duration,
    started_at: Option<Duration>,
    heard_at: Option<Duration>,
    now: Duration,
    events: VecDeque<ClientEvent>,
    farewell: Option<Vec<u8>>,
}

retake::debug_as_name!(Client);

/// Something that the game should know of. Calls from the server are events in the frames.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ClientEvent {
    /// The server accepted the handshake.
    #[non_exhaustive]
    Connected {
        /// This player's owner number.
        owner: u64,
    },
    /// The connection ended.
    Disconnected(DisconnectReason),
    /// An entity that another already referred to has arrived, or come back into view.
    #[non_exhaustive]
    Resolved {
        /// The entity with the reference.
        holder: Entity,
        /// The one that it refers to.
        target: Entity,
    },
    /// The server sent a kill cam.
    #[non_exhaustive]
    KillCam {
        /// The player whose [`Viewpoint`](crate::Viewpoint) to watch it from.
        killer: u64,
        /// The clip.
        replay: Replay,
    },
}

/// How prediction is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClientStats {
    /// The confirmed ticks at which a predicted entity was not as the server had it.
    pub corrections: u64,
    /// The times that pending inputs were rerun, as also when an entity comes or goes.
    pub rollbacks: u64,
}

impl Client {
    /// Starts on a client's settings.
    pub fn builder(schema: &Schema) -> ClientBuilder {
        ClientBuilder::new(schema)
    }

    /// Makes a client with the default settings.
    pub fn new(schema: &Schema) -> Result<Self> {
        Self::builder(schema).build()
    }

    fn with(settings: ClientBuilder) -> Self {
        let (wire, tick_rate) = (Wire::new(&settings.schema), settings.schema.tick_rate());
        let history_ticks =
            ((settings.interpolation_delay.as_secs_f64() + 1.0) * tick_rate).ceil() as u64;
        let mut stream_out = stream::Sender::default();
        stream_out.push(&handshake::hello(&settings.schema));
        Self {
            welcome: None,
            ended: None,
            dismissed: false,
            receiver: Receiver::default(),
            replica: Replica::new(&wire, history_ticks),
            ready: None,
            shown: None,
            calls_in: Vec::new(),
            clock: Clock::new(tick_rate, settings.interpolation_delay),
            prediction: Prediction::new(&wire, settings.always_roll_back),
            next_input: None,
            wanted_input: 0,
            calls_out: VecDeque::new(),
            stream_in: stream::Receiver::default(),
            stream_out,
            reports: 0,
            report_due: false,
            reported_at: Duration::ZERO,
            started_at: None,
            heard_at: None,
            now: Duration::ZERO,
            events: VecDeque::new(),
            farewell: None,
            wire,
            settings,
        }
    }

    /// This player's owner number, once the server has accepted the handshake.
    pub fn owner(&self) -> Option<u64> {
        self.welcome.map(|welcome| welcome.owner)
    }

    /// The last frame that [`update`](Self::update) gave, so that it can be read beside the client.
    pub fn frame(&self) -> Option<Frame<'_>> {
        self.shown.filter(|_| self.ready.is_none()).map(|_| net::last_frame(&self.replica.world))
    }

    /// The confirmed world: each entity as it was last received.
    pub fn world(&self) -> &World {
        &self.replica.world
    }

    /// Moves the clocks on, and gives a confirmed frame if a newer tick has come.
    ///
    /// The frame has the server's tick and ids, the changes since the last, and the calls that
    /// have arrived. It can be recorded as it is.
    pub fn update(&mut self, now: Duration) -> Option<Frame<'_>> {
        let elapsed = now.saturating_sub(self.now);
        self.now = self.now.max(now);
        let started_at = *self.started_at.get_or_insert(now);
        if now.saturating_sub(self.heard_at.unwrap_or(started_at)) > self.settings.timeout {
            self.disconnect(DisconnectReason::TimedOut);
        }
        self.clock.advance(now);
        self.prediction.fade(
            0.5_f32.powf(
                elapsed.div_duration_f32(self.settings.smoothing.max(Duration::from_nanos(1))),
            ),
        );
        self.report_due |= now >= self.reported_at + REPORT_INTERVAL;
        let Welcome { owner, snapshots, .. } = self.welcome?;
        if let Some(newest) = self.receiver.newest.filter(|_| !snapshots && self.takes_state())
            && let Err(error) = self.show(newest, self.receiver.has_owned())
        {
            self.disconnect(error.into());
        }
        if self.dismissed
            && let Some(last) = self.calls_in.iter().map(|call| call.event.tick()).max()
        {
            // No later packet will bring these calls their tick.
            let next = self.ready.map(|(tick, _)| tick).or(self.shown.map(|shown| shown + 1));
            self.ready = Some((last.max(next.unwrap_or(0)), false));
        }
        let (tick, exact) = self.ready.take()?;
        self.shown = Some(tick);
        if self.prediction.anchor(exact) {
            self.prediction.check(&self.wire, &mut self.replica.world, owner, tick);
        }
        let (world, mut events) = (&mut self.replica.world, Vec::new());
        for call in self.calls_in.extract_if(.., |call| call.event.tick() <= tick) {
            call.described.into_iter().for_each(|info| net::describe_gone(world, info));
            events.push(call.event);
        }
        net::pass_unseen_ids(world);
        let frame = net::end_tick(world, tick, events.into_iter());
        self.prediction.note(&self.wire, frame);
        Some(frame)
    }

    /// The next message to send.
    pub fn poll_message(&mut self) -> Option<(Channel, Vec<u8>)> {
        let leaving = matches!(self.ended, Some(DisconnectReason::Closed(_))) && !self.dismissed;
        if (self.ended.is_none() || leaving)
            && let Some(piece) = self.stream_out.next_piece(MAX_MESSAGE_BYTES)
        {
            return Some((Channel::Reliable, piece));
        }
        if self.ended.is_some() {
            return self.farewell.take().map(|message| (Channel::Reliable, message));
        }
        let due = std::mem::take(&mut self.report_due) || !self.calls_out.is_empty();
        due.then(|| self.report()).flatten().map(|message| (Channel::Unreliable, message))
    }

    /// The next thing that the game should know of. Drain these on every turn.
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        self.events.pop_front()
    }

    /// Ends the connection, and queues a last message with the reason.
    ///
    /// With [`DisconnectReason::Closed`], the reliable calls that are waiting go first.
    pub fn disconnect(&mut self, reason: DisconnectReason) {
        if self.ended.is_none() {
            self.farewell = Some(farewell(&reason));
            self.events.push_back(ClientEvent::Disconnected(reason.clone()));
            self.ended = Some(reason);
        }
    }

    /// Why the connection ended, if it has.
    pub fn disconnect_reason(&self) -> Option<&DisconnectReason> {
        self.ended.as_ref()
    }

    /// How prediction is doing.
    pub fn stats(&self) -> ClientStats {
        ClientStats {
            corrections: self.prediction.corrections,
            rollbacks: self.prediction.rollbacks,
        }
    }

    fn takes_state(&self) -> bool {
        self.ended.is_none() || self.dismissed
    }

    /// Brings the world to a tick that has not been shown.
    fn show(&mut self, tick: u64, exact: bool) -> Result<()> {
        if self.shown < Some(tick) {
            self.replica.show(&self.wire, &mut self.events)?;
            self.ready = Some((tick, exact));
        }
        Ok(())
    }

    /// Repeats every input that the server lacks, so that a lost packet loses none.
    fn report(&mut self) -> Option<Vec<u8>> {
        self.welcome?;
        let unsent =
            self.prediction.pending.iter().filter(|pending| pending.tick >= self.wanted_input);
        // The newest always goes, since the server's answer to it sets the clock.
        let count = unsent.count().clamp(1, MAX_INPUTS).min(self.prediction.pending.len());
        let inputs = self.prediction.pending.range(self.prediction.pending.len() - count..);
        (self.reports, self.reported_at) = (self.reports + 1, self.now);
        let mut report = Report {
            sequence: self.reports,
            applied: self.receiver.applied,
            arrived: self.receiver.arrived_count,
            held_millis: self.now.saturating_sub(self.receiver.applied_at).as_millis().min(60_000)
                as u64,
            received: self.stream_in.received,
            first_tick: inputs.clone().next().map_or(0, |pending| pending.tick),
            commands: inputs.map(|pending| pending.command.clone()).collect(),
            calls: self.calls_out.iter().take(MAX_CALLS).cloned().collect(),
        };
        loop {
            if let Some(bytes) =
                report.write(&self.wire).ok().filter(|bytes| bytes.len() <= MAX_MESSAGE_BYTES)
            {
                self.calls_out.drain(..report.calls.len());
                return Some(bytes);
            }
            // Each call and each input was checked to fit in half a packet.
            if report.calls.len() > 1 {
                report.calls.pop();
            } else {
                let dropped = report.commands.len().checked_sub(1)?.div_ceil(2).max(1);
                report.commands.drain(..dropped);
                report.first_tick += dropped as u64;
            }
        }
    }
}

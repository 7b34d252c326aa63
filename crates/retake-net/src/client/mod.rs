//! The side that is shown the world.

mod builder;
mod clock;
mod drawing;
mod events;
mod incoming;
mod joining;
mod loss;
mod playing;
mod predicting;
mod receiver;
mod references;
mod replica;
mod settings;
mod translation;

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use retake::{Compatibility, Event, Frame, Schema, World};

pub use builder::ClientBuilder;
pub use events::ClientEvent;

use crate::predict::group::{Group, GroupNews};
use crate::predict::prediction::Prediction;
use crate::predict::tolerance::Tolerances;
use crate::wire::calls::Call;
use crate::wire::handshake::description::Description;
use crate::wire::handshake::{Hello, Welcome};
use crate::wire::numbering::Wire;
use crate::wire::stream::{self, farewell};
use crate::wire::up::{MAX_CALLS, MAX_INPUTS, Report};
use crate::{Channel, DisconnectReason, MAX_MESSAGE_BYTES, Result};
use clock::Clock;
use receiver::PacketReceiver;
use replica::Replica;
use settings::Settings;
use translation::Translation;

/// With nothing new to say, a client reports no more often than this.
const REPORT_INTERVAL: Duration = Duration::from_millis(8);

/// One connection to a [`Server`](crate::Server). To reconnect, make another.
///
/// On each turn of the game's loop, [`handle`](Self::handle) what has arrived, call
/// [`update`](Self::update), [`submit`](Self::submit) the inputs that are due,
/// [`predict`](Self::predict), and send all that [`poll_message`](Self::poll_message) gives.
pub struct Client {
    /// This build's schema, which inputs and calls are sent in.
    wire: Wire,
    translation: Translation,
    /// What has come of the server's schema.
    schema_text: Vec<u8>,
    settings: Settings,
    welcome: Option<Welcome>,
    ended: Option<DisconnectReason>,
    /// Whether the server's game ended it, so that what came last is still to be shown.
    dismissed: bool,
    receiver: PacketReceiver,
    replica: Replica,
    ready: Option<ReadyTick>,
    shown: Option<u64>,
    /// Calls that wait for a frame of their tick or later.
    calls_in: Vec<Call>,
    clock: Clock,
    prediction: Prediction,
    next_input: Option<u64>,
    /// The first input that the server lacks.
    wanted_input: u64,
    calls_out: VecDeque<Event>,
    stream_in: stream::StreamReceiver,
    stream_out: stream::StreamSender,
    reports: u64,
    report_due: bool,
    reported_at: Duration,
    started_at: Option<Duration>,
    /// When the last message of the handshake after the hello was queued.
    answered_at: Option<Duration>,
    heard_at: Option<Duration>,
    now: Duration,
    events: VecDeque<ClientEvent>,
    farewell: Option<Vec<u8>>,
}

/// A tick that the world has been brought to, and that has not been given as a frame.
#[derive(Clone, Copy)]
struct ReadyTick {
    tick: u64,
    group: GroupNews,
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("owner", &self.owner())
            .field("tick", &self.shown)
            .field("entities", &self.world().len())
            .field("pending_inputs", &self.prediction.inputs.pending.len())
            .field("disconnect_reason", &self.ended)
            .finish_non_exhaustive()
    }
}

/// How prediction is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClientStats {
    /// The confirmed ticks that reported a [`Correction`](crate::Correction), or would have.
    pub corrections: u64,
    /// The times that pending inputs were rerun, as also when an entity comes or goes.
    pub rollbacks: u64,
    /// The entities that those rollbacks compared or put back, in all.
    pub entities_rolled_back: u64,
}

impl Client {
    fn with(schema: &Schema, settings: Settings) -> Result<Self> {
        let tolerances = Tolerances::new(schema, &settings.tolerances, &Compatibility::default())?;
        let (wire, tick_rate) = (Wire::new(schema), schema.tick_rate());
        let history_ticks =
            ((settings.interpolation_delay.as_secs_f64() + 1.0) * tick_rate).ceil() as u64;
        let mut stream_out = stream::StreamSender::default();
        let hello = Hello {
            digest: Description::of(schema).digest(),
            game_version: settings.game_version,
            min_server_version: settings.min_server_version,
        };
        stream_out.push(&hello.write());
        Ok(Self {
            translation: Translation::none(schema),
            schema_text: Vec::new(),
            answered_at: None,
            welcome: None,
            ended: None,
            dismissed: false,
            receiver: PacketReceiver::default(),
            replica: Replica::new(schema, history_ticks),
            ready: None,
            shown: None,
            calls_in: Vec::new(),
            clock: Clock::new(tick_rate, settings.interpolation_delay),
            prediction: Prediction::new(schema, tolerances, settings.always_roll_back),
            next_input: None,
            wanted_input: 0,
            calls_out: VecDeque::new(),
            stream_in: stream::StreamReceiver::default(),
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
        })
    }

    /// This player's owner number, once the server has accepted the handshake.
    pub fn owner(&self) -> Option<u64> {
        self.welcome.map(|welcome| welcome.owner)
    }

    /// How the server's schema reads through this one, if the server is of another build.
    pub fn compatibility(&self) -> Option<&Compatibility> {
        self.translation.compatibility()
    }

    /// The last frame that [`update`](Self::update) gave, so that it can be read beside the client.
    pub fn frame(&self) -> Option<Frame<'_>> {
        self.shown.filter(|_| self.ready.is_none()).and_then(|_| self.replica.world.frame())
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
        let Settings { smoothing, smoothing_speed, .. } = self.settings;
        self.prediction.smoothing.fade(elapsed, smoothing, smoothing_speed);
        self.report_due |= now >= self.reported_at + REPORT_INTERVAL;
        let Welcome { owner, snapshots, .. } = self.welcome?;
        if let Some(newest) = self.receiver.newest.filter(|_| !snapshots && self.takes_state())
            && let Err(error) = self.show(newest, self.receiver.group)
        {
            self.disconnect(error.into());
        }
        if self.dismissed
            && let Some(last) = self.calls_in.iter().map(|call| call.event.tick()).max()
        {
            // No later packet will bring these calls their tick.
            let next = self.ready.map(|ready| ready.tick).or(self.shown.map(|shown| shown + 1));
            let tick = last.max(next.unwrap_or(0));
            self.ready = Some(ReadyTick { tick, group: GroupNews::Partial });
        }
        let ReadyTick { tick, group: news } = self.ready.take()?;
        self.shown = Some(tick);
        let group = Group { owner, shared: &self.replica.shared };
        self.prediction.check(&mut self.replica.world, group, tick, news);
        if let Err(error) = self.end_tick(tick) {
            self.disconnect(error.into());
            return None;
        }
        let frame = self.replica.world.frame()?;
        self.prediction.note(frame);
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
            entities_rolled_back: self.prediction.entities_rolled_back,
        }
    }

    /// Ends the confirmed world's tick, with the calls that are due by then.
    fn end_tick(&mut self, tick: u64) -> Result<()> {
        let world = &mut self.replica.world;
        let mut events = Vec::new();
        for call in self.calls_in.extract_if(.., |call| call.event.tick() <= tick) {
            for info in call.described {
                if !world.contains(info.id) {
                    world.describe_gone(info.into())?;
                }
            }
            events.push(call.event);
        }
        world.mark_as_replica();
        world.end_replica_tick(tick, events).map(drop)
    }

    fn takes_state(&self) -> bool {
        self.ended.is_none() || self.dismissed
    }

    /// Brings the world to a tick that has not been shown.
    fn show(&mut self, tick: u64, group: GroupNews) -> Result<()> {
        if self.shown < Some(tick) {
            self.replica.show(&mut self.events)?;
            self.ready = Some(ReadyTick { tick, group });
            self.receiver.group = GroupNews::Nothing;
        }
        Ok(())
    }

    /// Repeats every input that the server lacks, so that a lost packet loses none.
    fn report(&mut self) -> Option<Vec<u8>> {
        self.welcome?;
        let pending = &self.prediction.inputs.pending;
        let unsent = pending.iter().filter(|pending| pending.tick >= self.wanted_input);
        // The newest always goes, since the server's answer to it sets the clock.
        let count = unsent.count().clamp(1, MAX_INPUTS).min(pending.len());
        let inputs = pending.range(pending.len() - count..);
        self.reports += 1;
        self.clock.report_sent(self.now.saturating_sub(self.reported_at));
        self.reported_at = self.now;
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

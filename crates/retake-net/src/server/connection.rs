//! One client, as the server sees it.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;
use retake::{Entity, EntityInfo, Event, Frame};

use super::actor::Changed;
use super::admission::{Admission, MAX_HELLO_BYTES, Offer};
use super::attendance::InputTypes;
use super::events::ServerEvent;
use super::inputs::Inputs;
use super::interest::{Interest, Rules};
use super::outlook::Outlook;
use super::pace::Pace;
use super::published::Published;
use super::relays::Relays;
use super::scene::Scene;
use super::sender::{Dispatch, Mode, PacketSender};
use super::settings::Settings;
use super::tick_changes::TickChanges;
use super::view::{Observation, View};
use crate::bucket::{Bucket, Silence};
use crate::predict::turn::Seat;
use crate::wire::calls::{Call, MAX_DESCRIBED};
use crate::wire::down::{Head, write_calls};
use crate::wire::numbering::Wire;
use crate::wire::store::StateStore;
use crate::wire::up::{self, AckWindow, Report};
use crate::wire::{kind, stream};
use crate::{Channel, DisconnectReason, Error, MAX_MESSAGE_BYTES, Refusal};

/// Messages a second that a client may keep up, and the seconds' worth that may come at once.
const MESSAGE_RATE: f64 = 1000.0;
const BURST_SECONDS: f64 = 2.0;
/// Refused calls a second that a client may keep up. Some are honest, as when an owner changes.
const REFUSAL_RATE: f64 = 50.0;
/// A client that sees only whole ticks is sent its first once no more entities than this are left.
const MAX_LEFT_TO_LOAD: usize = 1024;

pub(super) struct Connection {
    pub interest: Interest,
    pub sender: PacketSender,
    pub inputs: Inputs,
    /// Calls for this client alone, to go with the next tick.
    pub calls: Vec<Call>,
    pub welcomed: bool,
    pub seat: Seat,
    admission: Admission,
    view: View,
    /// How many entities it lacked in the last tick, until it has been sent the world that it joined.
    left_to_load: Option<usize>,
    stream: stream::StreamReceiver,
    reports: AckWindow,
    heard_at: Duration,
    silence: Silence,
    messages: Bucket,
    refusals: Bucket,
    rates: HashMap<String, Bucket>,
}

/// What sending a tick needs.
#[derive(Clone, Copy)]
pub(super) struct Tick<'a> {
    pub frame: Frame<'a>,
    pub scene: &'a Scene,
    pub changes: &'a TickChanges,
    pub changed: &'a [Changed<'a>],
    pub relays: &'a Relays,
    pub settings: &'a Settings,
    pub now: Duration,
}

/// What handling a message needs.
pub(super) struct Context<'a> {
    pub settings: &'a Settings,
    pub scene: &'a Scene,
    pub events: &'a mut VecDeque<ServerEvent>,
    pub next_tick: u64,
    pub now: Duration,
}

impl Connection {
    pub fn new(client: u64, seat: Seat, pace: Pace, now: Duration) -> Self {
        let interest = Interest::new(client);
        let sender = PacketSender::new(pace);
        let (messages, refusals) = (Bucket::full(now), Bucket::full(now));
        Self {
            interest,
            sender,
            inputs: Inputs::default(),
            calls: Vec::new(),
            welcomed: false,
            seat,
            admission: Admission::default(),
            view: View::default(),
            left_to_load: Some(usize::MAX),
            stream: stream::StreamReceiver::default(),
            reports: AckWindow::default(),
            heard_at: now,
            silence: Silence::new(now),
            messages,
            refusals,
            rates: HashMap::default(),
        }
    }

    /// A message is read whole before any of it is acted on.
    pub fn handle(
        &mut self,
        channel: Channel,
        bytes: &[u8],
        context: &mut Context<'_>,
    ) -> Result<(), DisconnectReason> {
        let (client, wire) = (self.interest.client, &context.scene.wire);
        if bytes.len() > MAX_MESSAGE_BYTES {
            return Err(Error::invalid(format_args!(
                "{} bytes, where up to {MAX_MESSAGE_BYTES} are allowed",
                bytes.len()
            ))
            .into());
        }
        self.silence.hear(context.now);
        let burst = MESSAGE_RATE * (BURST_SECONDS + self.silence.seconds());
        if !self.messages.spend(context.now, MESSAGE_RATE, burst) {
            return Err(DisconnectReason::Flooding);
        }
        if channel == Channel::Unreliable {
            // Before the hello, its schema may be another, and what it sends unreadable.
            if !self.welcomed {
                return Ok(());
            }
            let report = self.admission.read_report(wire, bytes)?;
            return self.take_report(report, context);
        }
        self.stream.take(bytes)?;
        while let Some((kind, body)) = self.stream.next_message(if self.welcomed {
            2 * up::MAX_VALUE_BYTES
        } else {
            MAX_HELLO_BYTES
        })? {
            match (kind, self.welcomed) {
                (kind::HELLO, false) => {
                    let Settings { admission, snapshots, .. } = context.settings;
                    let offer = Offer { owner: client, seat: self.seat, snapshots: *snapshots };
                    let reply = self.admission.take(&body, admission, wire, offer)?;
                    // A client speaks only once it has had all that was sent.
                    self.sender.stream.acknowledge(self.sender.stream.sent);
                    self.sender.stream.push(&reply);
                    if self.admission.is_complete() {
                        self.welcomed = true;
                        self.heard_at = context.now;
                        context.events.push_back(ServerEvent::Connected { owner: client });
                    }
                }
                (kind::CALLS, true) => {
                    let calls = self.admission.read_call(wire, context.next_tick, &body)?;
                    self.take_calls(calls, context)?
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

    fn take_report(
        &mut self,
        report: Report,
        context: &mut Context<'_>,
    ) -> Result<(), DisconnectReason> {
        if report.applied.newest > self.sender.sequence() {
            return Err(Error::invalid("it acknowledges a packet that was never sent").into());
        }
        if !self.reports.insert(report.sequence) {
            return Ok(());
        }
        self.heard_at = context.now;
        self.sender.acknowledge(&report, context.now);
        let confirmed = self.sender.acknowledged_tick;
        self.inputs.take(report.first_tick, report.commands, confirmed, context.next_tick);
        self.take_calls(report.calls, context)
    }

    fn take_calls(
        &mut self,
        calls: Vec<Event>,
        context: &mut Context<'_>,
    ) -> Result<(), DisconnectReason> {
        let client = self.interest.client;
        for call in calls {
            let event = match self.judge(&call, context) {
                Ok(()) => ServerEvent::Call { owner: client, call },
                Err(_)
                    if !self.refusals.spend(
                        context.now,
                        REFUSAL_RATE,
                        REFUSAL_RATE * BURST_SECONDS,
                    ) =>
                {
                    return Err(DisconnectReason::Flooding);
                }
                Err(reason) => ServerEvent::Refused { owner: client, call, reason },
            };
            context.events.push_back(event);
        }
        Ok(())
    }

    fn judge(&mut self, call: &Event, context: &Context<'_>) -> Result<(), Refusal> {
        let rate = *context.settings.accepted.get(call.name()).ok_or(Refusal::NotAccepted)?;
        let owner = |subject| context.scene.actors.get(&subject)?.state.info.owner;
        if call.subject().is_some_and(|subject| owner(subject) != Some(self.interest.client)) {
            return Err(Refusal::NotOwner);
        }
        let bucket =
            self.rates.entry(call.name().to_owned()).or_insert_with(|| Bucket::full(context.now));
        let burst = rate.max(1.0) + rate * self.silence.seconds();
        bucket.spend(context.now, rate, burst).then_some(()).ok_or(Refusal::TooOften)
    }

    pub fn check_heard(&self, settings: &Settings, now: Duration) -> Result<(), DisconnectReason> {
        let is_heard = now.saturating_sub(self.heard_at) <= settings.timeout;
        is_heard.then_some(()).ok_or(DisconnectReason::TimedOut)
    }

    /// No change of the world fails this: entities wait for a client without using up anything.
    pub fn check_health(&self, settings: &Settings, now: Duration) -> Result<(), DisconnectReason> {
        self.check_heard(settings, now)?;
        let is_behind = (self.sender.unanswered_since)
            .is_some_and(|since| now.saturating_sub(since) / 2 > settings.timeout);
        if is_behind || self.sender.backlog() > settings.backlog_bytes {
            return Err(DisconnectReason::Backlogged);
        }
        Ok(())
    }

    /// Fails if the game cannot have taken the client's input for a tick, as it is of another type.
    pub fn check_input(&self, types: &InputTypes, tick: u64) -> Result<(), DisconnectReason> {
        let Some(input) = self.inputs.at(tick) else { return Ok(()) };
        types.check(&input.command.input).map_err(DisconnectReason::Incompatible)
    }

    /// Sends a tick, given the entities that came into the client's view or went out.
    pub fn send(
        &mut self,
        tick: Tick<'_>,
        rules: Rules<'_>,
        affected: &[Entity],
        published: &mut Published,
        out: &mut impl FnMut(Channel, Vec<u8>),
    ) -> crate::Result<()> {
        let Tick { frame, scene, changes, changed, relays, settings, now } = tick;
        self.sender.settle(&mut published.store, now);
        let outlook = Outlook { interest: &self.interest, scene, rules };
        let baselines = &mut self.sender.baselines;
        let observation = Observation { outlook, frame, baselines, published };
        self.view.observe(observation, changes, affected, changed);
        let inputs = relays.seen_by(outlook, &self.view.veil);
        let (wire, tick) = (&scene.wire, frame.tick());
        let (unreliable, reliable): (Vec<_>, Vec<_>) = (self.take_due_calls(scene, rules, frame))
            .into_iter()
            .partition(|call| settings.unreliable.contains(call.event.name()));
        if !reliable.is_empty() {
            self.sender.stream.push(&write_calls(wire, tick, &reliable)?);
        }
        let (next_input, slack) = (self.inputs.first_missing(tick + 1), self.inputs.slack(tick));
        let head = Head { sequence: 0, tick, received: self.stream.received, next_input, slack };
        self.inputs.forget_before(tick + 1);
        let mode = if settings.snapshots { self.snapshot_mode() } else { Mode::Entities };
        let dispatch = Dispatch { wire, head, calls: &unreliable, inputs: &inputs, mode, now };
        self.sender.send(dispatch, &mut published.store, out)
    }

    /// Loading ends when little is left, or when spawns come faster than it sends them.
    fn snapshot_mode(&mut self) -> Mode {
        let left = self.sender.baselines.queued();
        self.left_to_load = match self.left_to_load {
            Some(_) if self.interest.is_joining() => Some(usize::MAX),
            Some(before) if (MAX_LEFT_TO_LOAD..=before).contains(&left) => Some(left),
            _ => None,
        };
        self.left_to_load.map_or(Mode::WholeTicks, |_| Mode::Loading)
    }

    /// The frame's events that the client sees, and then its own calls.
    fn take_due_calls(&mut self, scene: &Scene, rules: Rules<'_>, frame: Frame<'_>) -> Vec<Call> {
        let outlook = Outlook { interest: &self.interest, scene, rules };
        let visible = |event| outlook.event(&self.view.veil, event);
        let call = |event: Event| Call { described: self.describe(&event, scene, frame), event };
        let mut calls: Vec<_> = frame.events().iter().filter_map(visible).map(call).collect();
        calls.append(&mut self.calls);
        calls
    }

    /// An event's subject and its ancestors, up to the first that the client is known to hold.
    fn describe(&self, event: &Event, scene: &Scene, frame: Frame<'_>) -> Vec<EntityInfo> {
        let lacked = |entity: Entity| {
            if self.interest.saw_go(entity, scene) {
                return frame.gone_info(entity);
            }
            let is_on_its_way = self.interest.visible.contains(&entity)
                && !self.sender.baselines.has_arrived(entity);
            frame.world().info(entity).filter(|_| is_on_its_way)
        };
        // An event's own audience travels with the description, and the client's filters need it.
        let is_narrowed = frame.world().has_own_audience(event);
        let subject = event.subject();
        let subject =
            subject.and_then(|it| if is_narrowed { frame.world().info(it) } else { lacked(it) });
        let line = std::iter::successors(subject, |info| lacked(info.parent?));
        line.take(MAX_DESCRIBED).cloned().collect()
    }

    /// Ends it, and gives the reliable messages still to be sent, as far as the stream has room.
    pub fn close(
        self,
        wire: &Wire,
        tick: u64,
        store: &mut StateStore,
    ) -> impl Iterator<Item = Vec<u8>> + use<> {
        let mut stream = self.sender.release(store);
        if !self.calls.is_empty()
            && let Ok(calls) = write_calls(wire, tick, &self.calls)
        {
            stream.push(&calls);
        }
        std::iter::from_fn(move || stream.next_piece(MAX_MESSAGE_BYTES))
    }
}

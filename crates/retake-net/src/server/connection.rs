//! One client, as the server sees it.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;
use retake::{Entity, EntityInfo, Event, Frame, Veil};

use super::actor::Changed;
use super::admission::{MAX_HELLO_BYTES, Offer};
use super::attendance::InputTypes;
use super::baselines::{ClientBaselines, Sighting};
use super::events::ServerEvent;
use super::inputs::Inputs;
use super::interest::{Interest, Rules};
use super::outlook::Outlook;
use super::pace::Pace;
use super::scene::Scene;
use super::sender::PacketSender;
use super::settings::Settings;
use super::tick_changes::TickChanges;
use crate::bucket::{Bucket, Silence};
use crate::predict::turn::Seat;
use crate::wire::calls::{Call, MAX_DESCRIBED};
use crate::wire::down::{Head, PacketWriter, write_calls};
use crate::wire::numbering::Wire;
use crate::wire::patches::Patches;
use crate::wire::up::{self, AckWindow, Report};
use crate::wire::{kind, stream};
use crate::{Channel, DisconnectReason, Error, MAX_MESSAGE_BYTES, Refusal};

/// Messages a second that a client may keep up, and the seconds' worth that may come at once.
const MESSAGE_RATE: f64 = 1000.0;
const BURST_SECONDS: f64 = 2.0;
/// Refused calls a second that a client may keep up. Some are honest, as when an owner changes.
const REFUSAL_RATE: f64 = 50.0;
/// Removals that a client may leave unacknowledged, beyond one for each entity that it sees.
const MAX_UNACKNOWLEDGED: usize = 1 << 16;

pub(super) struct Connection {
    pub interest: Interest,
    pub sender: PacketSender,
    pub inputs: Inputs,
    /// Calls for this client alone, to go with the next tick.
    pub calls: Vec<Call>,
    pub welcomed: bool,
    pub seat: Seat,
    veil: Veil,
    /// Those that went from view in the last tick, whose events still needed the veil.
    just_gone: Vec<Entity>,
    stream: stream::StreamReceiver,
    reports: AckWindow,
    heard_at: Duration,
    silence: Silence,
    messages: Bucket,
    refusals: Bucket,
    rates: HashMap<String, Bucket>,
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
            veil: Veil::default(),
            just_gone: Vec::new(),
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
            return if self.welcomed {
                self.take_report(Report::read(wire, bytes)?, context)
            } else {
                Ok(())
            };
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
                    self.sender.stream.push(&admission.admit(&body, wire, offer)?);
                    self.welcomed = true;
                    self.heard_at = context.now;
                    context.events.push_back(ServerEvent::Connected { owner: client });
                }
                (kind::CALLS, true) => {
                    self.take_calls(up::read_call(wire, context.next_tick, &body)?, context)?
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
        self.sender.acknowledge(self.interest.client, &report, context.now);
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

    pub fn check_health(&self, settings: &Settings, now: Duration) -> Result<(), DisconnectReason> {
        if now.saturating_sub(self.heard_at) > settings.timeout {
            return Err(DisconnectReason::TimedOut);
        }
        let is_behind =
            self.sender.baselines.len() > 2 * self.interest.visible.len() + MAX_UNACKNOWLEDGED;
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

    /// Notes what the client is to have, given the entities that came into its view or went out.
    pub fn observe(
        &mut self,
        scene: &Scene,
        changes: &TickChanges,
        affected: &[Entity],
        changed: &[Changed<'_>],
        rules: Rules<'_>,
        frame: Frame<'_>,
    ) {
        let (client, tick) = (self.interest.client, frame.tick());
        let (baselines, veil) = (&mut self.sender.baselines, &mut self.veil);
        let outlook = Outlook { interest: &self.interest, scene, rules };
        let has_hiding_roles = scene.has_hiding_roles;
        if has_hiding_roles {
            self.just_gone.drain(..).for_each(|entity| veil.forget(entity));
            for &entity in affected.iter().chain(&changes.ghosts) {
                let is_visible = self.interest.visible.contains(&entity);
                let is_seen = is_visible || self.interest.saw_go(entity, scene);
                let is_new = is_seen && baselines.find_shown(entity).is_none();
                if let Some(actor) = scene.find(entity).filter(|_| is_new) {
                    veil.enter_view(&actor.state, tick);
                }
                self.just_gone.extend((!is_visible).then_some(entity));
            }
        }
        let mut show =
            |baselines: &mut ClientBaselines,
             place,
             &Changed { actor, teleported, last_sampled, .. }: &Changed<'_>| {
                let owner = actor.state.info.owner;
                let state = actor.seen_with(rules.clearance(client, owner));
                let veiled = has_hiding_roles.then(|| outlook.veiled(veil, state)).flatten();
                let state = veiled.as_ref().unwrap_or(state);
                let (policy, owned) = (actor.policy, owner == Some(client));
                baselines.show(
                    place,
                    &Sighting { state, policy, owned, teleported, last_sampled },
                    tick,
                );
            };
        for &entity in affected {
            match scene.look_up(entity, frame).filter(|_| self.interest.visible.contains(&entity)) {
                Some(found) => {
                    let place = baselines.find_or_open(entity, found.actor.born == Some(tick));
                    show(baselines, place, &found);
                }
                None => {
                    baselines.hide(entity, changes.departed.get(&entity).is_none_or(|left| *left))
                }
            }
        }
        for each in changed {
            if let Some(place) = baselines.find_shown(each.entity) {
                show(baselines, place, each);
            }
        }
    }

    /// The frame's events that the client sees, and then its own calls.
    pub fn take_due_calls(
        &mut self,
        scene: &Scene,
        rules: Rules<'_>,
        frame: Frame<'_>,
    ) -> Vec<Call> {
        let outlook = Outlook { interest: &self.interest, scene, rules };
        let visible = |event| outlook.event(&self.veil, event);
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

    /// The reliable messages still to be sent, as far as the stream has room for them at once.
    pub fn last_words(mut self, wire: &Wire, tick: u64) -> impl Iterator<Item = Vec<u8>> + use<> {
        if !self.calls.is_empty()
            && let Ok(calls) = write_calls(wire, tick, &self.calls)
        {
            self.sender.stream.push(&calls);
        }
        std::iter::from_fn(move || self.sender.stream.next_piece(MAX_MESSAGE_BYTES))
    }

    pub fn send(
        &mut self,
        scene: &Scene,
        settings: &Settings,
        patches: &mut Patches,
        calls: Vec<Call>,
        now: Duration,
        out: &mut impl FnMut(Channel, Vec<u8>),
    ) -> crate::Result<()> {
        let tick = scene.tick.unwrap_or(0);
        let (unreliable, reliable): (Vec<_>, Vec<_>) =
            calls.into_iter().partition(|call| settings.unreliable.contains(call.event.name()));
        if !reliable.is_empty() {
            self.sender.stream.push(&write_calls(&scene.wire, tick, &reliable)?);
        }
        let (next_input, slack) = (self.inputs.first_missing(tick + 1), self.inputs.slack(tick));
        let head = Head { sequence: 0, tick, received: self.stream.received, next_input, slack };
        self.inputs.forget_before(tick + 1);
        let mut writer = PacketWriter { wire: &scene.wire, patches };
        self.sender.send(&mut writer, head, unreliable, settings.snapshots, now, out)
    }
}

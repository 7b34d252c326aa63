//! The side that owns the world.

mod actor;
mod admission;
mod attendance;
mod baselines;
mod builder;
mod connection;
mod events;
mod ghosts;
mod grid;
mod history;
mod inheritance;
mod inputs;
mod interest;
mod kill_cam;
mod outlook;
mod pace;
mod placement;
mod players;
mod policy;
mod restrictions;
mod resume;
mod revived;
mod saving;
mod scene;
mod scene_update;
mod sender;
mod settings;
mod staleness;
mod tick_changes;
mod ticks;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use retake::{Entity, Event, Frame};

pub use builder::ServerBuilder;
pub use events::ServerEvent;
pub use policy::{Policy, Relevancy};

use crate::predict::turn::Seat;
use crate::reasons::Denial;
use crate::wire::patches::Patches;
use crate::wire::stream::farewell;
use crate::{Channel, DisconnectReason, Error, ErrorKind, Result};
use attendance::{Attendance, InputTypes};
use connection::{Connection, Context};
use history::History;
use interest::{Interest, Rules};
use pace::Pace;
use placement::Placements;
use scene::Scene;
use settings::Settings;

/// Replicates a world to its clients. Each client is known by its owner number.
///
/// On each tick, [`handle`](Self::handle) what has arrived, run the game with its
/// [`turns`](Self::turns), pass the frame to [`update`](Self::update), and send all that
/// [`poll_message`](Self::poll_message) gives. The frame's events go to all who see their subject.
pub struct Server {
    scene: Scene,
    settings: Settings,
    patches: Patches,
    connections: BTreeMap<u64, Connection>,
    /// What players with no client would see, if kill cams need that.
    bot_views: BTreeMap<u64, Interest>,
    history: History,
    attendance: Attendance,
    input_types: InputTypes,
    /// The players whose view target has yet to be checked for a position.
    unchecked_views: HashSet<u64>,
    teams: HashMap<u64, u64>,
    view_targets: HashMap<u64, Entity>,
    /// The inputs of players that have no client, for the next tick.
    local_inputs: BTreeMap<u64, Event>,
    viewpoints: BTreeMap<u64, Entity>,
    events: VecDeque<ServerEvent>,
    outboxes: BTreeMap<u64, VecDeque<(Channel, Vec<u8>)>>,
    /// Clients that were gone by the last tick. What they have not been sent by the next is dropped.
    departed: Vec<u64>,
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("next_tick", &self.next_tick())
            .field("clients", &self.connections.keys())
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}

/// How one client's connection is doing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ConnectionStats {
    /// The smoothed round trip, once one has been measured.
    pub round_trip: Option<Duration>,
    /// The recent share of packets to it that were lost.
    pub loss: f64,
    /// Its budget now, in bytes a second.
    pub budget: f64,
    /// The bytes sent to it.
    pub bytes: u64,
    /// The part of those that each component took.
    pub bytes_by_component: BTreeMap<String, u64>,
}

impl Server {
    fn over(scene: Scene, settings: Settings, history: History) -> Self {
        Self {
            scene,
            settings,
            patches: Patches::default(),
            connections: BTreeMap::new(),
            bot_views: BTreeMap::new(),
            history,
            attendance: Attendance::default(),
            input_types: InputTypes::default(),
            unchecked_views: HashSet::default(),
            teams: HashMap::default(),
            view_targets: HashMap::default(),
            local_inputs: BTreeMap::new(),
            viewpoints: BTreeMap::new(),
            events: VecDeque::new(),
            outboxes: BTreeMap::new(),
            departed: Vec::new(),
        }
    }

    /// Opens a connection, which waits for its handshake. One with the same number is replaced.
    ///
    /// Past 4,096 connections it is closed at once.
    pub fn connect(&mut self, owner: u64, now: Duration) {
        self.disconnect(owner, DisconnectReason::Replaced);
        self.outboxes.remove(&owner);
        self.local_inputs.remove(&owner);
        if self.bot_views.remove(&owner).is_some() {
            self.history.end_view(owner);
        }
        let pace = Pace::new(self.settings.budget, self.scene.wire.schema().tick_rate(), now);
        match Seat::first_free(self.connections.values().map(|connection| connection.seat)) {
            Some(seat) => {
                _ = self.connections.insert(owner, Connection::new(owner, seat, pace, now))
            }
            None => self.say_farewell(owner, DisconnectReason::Denied(Denial::ServerFull)),
        }
    }

    /// Ends a connection, and queues a last message with the reason. The player's entities stay.
    ///
    /// With [`DisconnectReason::Closed`], up to 128 KiB of reliable calls that are waiting go first.
    pub fn disconnect(&mut self, owner: u64, reason: DisconnectReason) {
        let Some(connection) = self.connections.remove(&owner) else { return };
        self.history.end_view(owner);
        if matches!(reason, DisconnectReason::Closed(_)) {
            let pieces = connection.last_words(&self.scene.wire, self.next_tick());
            self.outboxes
                .entry(owner)
                .or_default()
                .extend(pieces.map(|piece| (Channel::Reliable, piece)));
        }
        self.say_farewell(owner, reason);
    }

    /// Whether a connection is open.
    pub fn is_connected(&self, owner: u64) -> bool {
        self.connections.contains_key(&owner)
    }

    /// Takes a message from a client. One that breaks the protocol drops that client.
    pub fn handle(&mut self, owner: u64, channel: Channel, message: &[u8], now: Duration) {
        let next_tick = self.next_tick();
        let Some(connection) = self.connections.get_mut(&owner) else { return };
        let mut context = Context {
            settings: &self.settings,
            scene: &self.scene,
            events: &mut self.events,
            next_tick,
            now,
        };
        let was_welcomed = connection.welcomed;
        let handled = connection.handle(channel, message, &mut context);
        if connection.welcomed && !was_welcomed {
            self.attendance.players.insert(owner);
        }
        if let Err(reason) = handled {
            self.disconnect(owner, reason);
        }
    }

    /// Sends a frame. Give it every frame of one world, in order, from any first one.
    ///
    /// After frames were left out, it costs the size of the world. Their events are not sent, and
    /// what they despawned is reported as having left.
    ///
    /// It also fails, once and after it has sent the frame, for a [`Relevancy`] that cannot work:
    /// when an entity first has `Within` and no position, or is a view target with none.
    pub fn update(&mut self, frame: Frame<'_>, now: Duration) -> Result<()> {
        let (tick, before) = (frame.tick(), self.scene.tick);
        if self.scene.wire.schema() != frame.world().schema() {
            return Err(Error::invalid("the world's schema is not the server's"));
        }
        if let Some(before) = before.filter(|&before| tick <= before) {
            return Err(Error::invalid(format_args!(
                "tick {tick} follows tick {before}, but ticks must rise"
            )));
        }
        if self.scene.last_frame.as_ref().is_some_and(|last| frame.frames_since(last).is_none()) {
            return Err(Error::invalid("the frame is of another world than those before it"));
        }
        let since = self.next_tick();
        let changes = self.scene.take(frame);
        self.history.take(&self.scene, &changes, since);
        self.note_missing_players();
        let rules = Rules {
            world: frame.world(),
            teams: &self.teams,
            view_targets: &self.view_targets,
            custom: self.settings.custom_rule.as_deref(),
        };
        let changed =
            changes.changed.iter().filter_map(|&entity| self.scene.look_up(entity, frame));
        let changed: Vec<_> = changed.collect();
        let mut dropped = Vec::new();
        for (&owner, connection) in &mut self.connections {
            let mut health = connection
                .check_health(&self.settings, now)
                .and_then(|()| connection.check_input(&self.input_types, since));
            if connection.welcomed && health.is_ok() {
                let affected = connection.interest.update(&self.scene, &changes, rules);
                self.history.note_view(&self.scene, &connection.interest, &affected);
                connection.observe(&self.scene, &changes, &affected, &changed, rules, frame);
                let calls = connection.take_due_calls(&self.scene, rules, frame);
                let outbox = self.outboxes.entry(owner).or_default();
                let mut out = |channel, bytes| outbox.push_back((channel, bytes));
                let sent = connection.send(
                    &self.scene,
                    &self.settings,
                    &mut self.patches,
                    calls,
                    now,
                    &mut out,
                );
                health = sent.map_err(|error| {
                    DisconnectReason::Closed(format!("the server cannot send its state: {error}"))
                });
            }
            dropped.extend(health.err().map(|reason| (owner, reason)));
        }
        for view in self.bot_views.values_mut() {
            let affected = view.update(&self.scene, &changes, rules);
            self.history.note_view(&self.scene, view, &affected);
        }
        dropped.into_iter().for_each(|(owner, reason)| self.disconnect(owner, reason));
        self.patches.clear();
        self.local_inputs.clear();
        self.forget_departed();
        let mut faults = changes.faults;
        faults.extend(self.check_view_targets());
        report(&faults)
    }

    /// The next message to send to a client. Ask once more after it is disconnected, for the reason.
    pub fn poll_message(&mut self, owner: u64) -> Option<(Channel, Vec<u8>)> {
        self.outboxes.get_mut(&owner)?.pop_front()
    }

    /// The next thing that the game should know of. Drain these on every tick.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.events.pop_front()
    }

    /// The tick after the last one sent, which [`turns`](Self::turns) are for.
    pub fn next_tick(&self) -> u64 {
        self.scene.tick.map_or(0, |tick| tick + 1)
    }

    /// Sets how one entity is replicated, in place of its template's policy and its source's.
    ///
    /// It refuses what [`ServerBuilder::build`] would refuse for a template.
    pub fn set_policy(&mut self, entity: Entity, policy: Policy) -> Result<()> {
        if let Some(reason) = self.scene.flaw(policy.relevancy, self.scene.poses.has_positions()) {
            return Err(Error::invalid(format_args!("the policy for entity {entity} {reason}")));
        }
        self.scene.overrides.insert(entity, policy);
        self.scene.touched.insert(entity);
        self.scene.unsaved.insert(entity);
        Ok(())
    }

    /// Sets the entity that a player, connected or not, views from. Distances are measured from it.
    ///
    /// While there is none, or it is gone, a client goes on seeing from where it last was.
    pub fn set_view_target(&mut self, owner: u64, target: Option<Entity>) {
        let old = match target {
            Some(target) => self.view_targets.insert(owner, target),
            None => self.view_targets.remove(&owner),
        };
        if old == target {
            return;
        }
        let tick = self.next_tick();
        if let Some(old) = old {
            self.history.note_view_target(owner, old, tick, false);
        }
        if let Some(target) = target {
            self.history.note_view_target(owner, target, tick, true);
            self.unchecked_views.insert(owner);
            self.attendance.players.insert(owner);
        }
    }

    /// Puts an owner on a team, connected or not, for the audience `team`.
    pub fn set_team(&mut self, owner: u64, team: Option<u64>) {
        let old = match team {
            Some(team) => self.teams.insert(owner, team),
            None => self.teams.remove(&owner),
        };
        if old != team {
            let clients = self.connections.values_mut().map(|connection| &mut connection.interest);
            clients.chain(self.bot_views.values_mut()).for_each(|view| view.current = false);
        }
    }

    /// How a client's connection is doing.
    pub fn stats(&self, owner: u64) -> Option<ConnectionStats> {
        let sender = &self.connections.get(&owner)?.sender;
        let components = self.scene.wire.schema().components().enumerate();
        let by_component = components.filter_map(|(index, component)| {
            Some((component.name.clone(), sender.bits_by_component.get(&index)? / 8))
        });
        Some(ConnectionStats {
            round_trip: sender.pace.round_trip.map(Duration::from_secs_f64),
            loss: sender.pace.loss,
            budget: sender.pace.budget,
            bytes: sender.bytes,
            bytes_by_component: by_component.collect(),
        })
    }

    /// Notes who had no turn of their own in this tick, and which bots there are.
    fn note_missing_players(&mut self) {
        let is_there = |owner: &u64| {
            self.local_inputs.contains_key(owner)
                || self.connections.get(owner).is_some_and(|connection| connection.welcomed)
        };
        self.attendance
            .note_missing(self.scene.owners.keys().copied().filter(|owner| !is_there(owner)));
        if self.settings.killer_view_in_kill_cams {
            let has_left = |owner: &u64, _: &mut Interest| {
                !is_there(owner) && !self.scene.owners.contains_key(owner)
            };
            for (owner, _) in self.bot_views.extract_if(.., has_left) {
                self.history.end_view(owner);
            }
            for &owner in self.local_inputs.keys() {
                self.bot_views.entry(owner).or_insert_with(|| Interest::new(owner));
            }
        }
    }

    /// Checks each view target once, as soon as distances matter, and gives the faults.
    fn check_view_targets(&mut self) -> Vec<String> {
        if self.scene.reach.is_none() {
            return Vec::new();
        }
        let unplaced = self.unchecked_views.drain().filter_map(|owner| {
            let target = *self.view_targets.get(&owner)?;
            let template = &self.scene.actors.get(&target)?.state.info.template;
            let position = self.scene.position_of(target, &mut Placements::default());
            position.is_none().then_some((owner, target, template))
        });
        let faults = unplaced.map(|(owner, target, template)| {
            format!(
                "entity {target}, a `{template}`, is the view target of owner {owner}, but has no \
                 field with the role `position` for `Within` to measure from"
            )
        });
        let mut faults: Vec<_> = faults.collect();
        faults.sort();
        faults
    }

    fn say_farewell(&mut self, owner: u64, reason: DisconnectReason) {
        self.outboxes.entry(owner).or_default().push_back((Channel::Reliable, farewell(&reason)));
        self.events.push_back(ServerEvent::Disconnected { owner, reason });
    }

    fn forget_departed(&mut self) {
        let gone = |owner: &u64| !self.connections.contains_key(owner);
        self.departed.drain(..).filter(gone).for_each(|owner| drop(self.outboxes.remove(&owner)));
        self.departed.extend(self.outboxes.keys().copied().filter(gone));
    }

    fn connection(&mut self, owner: u64) -> Result<&mut Connection> {
        self.connections.get_mut(&owner).filter(|connection| connection.welcomed).ok_or_else(|| {
            Error::new(ErrorKind::NotConnected, format_args!("client {owner} is not connected"))
        })
    }
}

/// One error for all of a tick's faults, as each is found only once.
fn report(faults: &[String]) -> Result<()> {
    const MOST_NAMED: usize = 16;
    let named = faults[..faults.len().min(MOST_NAMED)].join("; ");
    match faults.len() {
        0 => Ok(()),
        1..=MOST_NAMED => Err(Error::invalid(named)),
        count => Err(Error::invalid(format_args!("{named}; and {} more", count - MOST_NAMED))),
    }
}

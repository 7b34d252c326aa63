//! The side that owns the world.

mod actor;
mod admission;
mod arrivals;
mod attendance;
mod baselines;
mod builder;
mod burial;
mod connection;
mod deliveries;
mod events;
mod ghosts;
mod graves;
mod grid;
mod history;
mod inheritance;
mod inputs;
mod intake;
mod interest;
mod kill_cam;
mod kill_cam_cast;
mod outlook;
mod pace;
mod packer;
mod placement;
mod players;
mod policy;
mod published;
mod relays;
mod restrictions;
mod resume;
mod revived;
mod saving;
mod scene;
mod scene_update;
mod schedule;
mod sender;
mod settings;
mod sight;
mod sights;
mod slots;
mod staleness;
mod tick_changes;
mod ticks;
mod update;
mod view;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use retake::{Entity, Event};

pub use builder::ServerBuilder;
pub use events::ServerEvent;
pub use kill_cam::{CodedKillCam, KillCamJob};
pub use policy::{Policy, Relevancy};

use crate::predict::turn::Seat;
use crate::reasons::Denial;
use crate::wire::stream::farewell;
use crate::{Channel, DisconnectReason, Error, ErrorKind, MAX_MESSAGE_BYTES, Result};
use attendance::{Attendance, InputTypes};
use connection::{Connection, Context};
use history::History;
use interest::Interest;
use kill_cam::PendingKillCam;
use pace::Pace;
use published::Published;
use scene::Scene;
use settings::Settings;
use sights::Sights;

/// Replicates a world to its clients. Each client is known by its owner number.
///
/// On each tick, [`handle`](Self::handle) what has arrived, run the game with its
/// [`turns`](Self::turns), pass the frame to [`update`](Self::update), and send all that
/// [`poll_message`](Self::poll_message) gives. The frame's events go to all who see their subject.
pub struct Server {
    scene: Scene,
    settings: Settings,
    published: Published,
    sights: Sights,
    connections: BTreeMap<u64, Connection>,
    /// What players with no client would see, if kill cams need that.
    bot_views: BTreeMap<u64, Interest>,
    history: History,
    kill_cams: Vec<PendingKillCam>,
    attendance: Attendance,
    input_types: InputTypes,
    /// The players whose view target has yet to be checked for a position.
    unchecked_views: HashSet<u64>,
    teams: HashMap<u64, u64>,
    /// The owners who changed teams since the last tick.
    regrouped: Vec<u64>,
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
            published: Published::new(scene.wire.schema()),
            scene,
            settings,
            sights: Sights::default(),
            connections: BTreeMap::new(),
            bot_views: BTreeMap::new(),
            history,
            kill_cams: Vec::new(),
            attendance: Attendance::default(),
            input_types: InputTypes::default(),
            unchecked_views: HashSet::default(),
            teams: HashMap::default(),
            regrouped: Vec::new(),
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
        self.kill_cams.retain(|pending| pending.victim != owner);
        let pieces =
            connection.close(&self.scene.wire, self.next_tick(), &mut self.published.store);
        if matches!(reason, DisconnectReason::Closed(_)) {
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
        if !connection.welcomed && handled.is_ok() {
            // Nothing else is sent before the welcome, so a reply need not wait for a tick.
            let pieces =
                std::iter::from_fn(|| connection.sender.stream.next_piece(MAX_MESSAGE_BYTES));
            self.outboxes
                .entry(owner)
                .or_default()
                .extend(pieces.map(|it| (Channel::Reliable, it)));
        }
        if let Err(reason) = handled {
            self.disconnect(owner, reason);
        }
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

    /// Puts an owner on a team, connected or not, for the audience `team` and for
    /// [`team_sight`](ServerBuilder::team_sight).
    pub fn set_team(&mut self, owner: u64, team: Option<u64>) {
        let old = match team {
            Some(team) => self.teams.insert(owner, team),
            None => self.teams.remove(&owner),
        };
        if old != team {
            self.regrouped.push(owner);
        }
    }

    /// How a client's connection is doing.
    pub fn stats(&self, owner: u64) -> Option<ConnectionStats> {
        let sender = &self.connections.get(&owner)?.sender;
        let components = self.scene.wire.schema().components().enumerate();
        let by_component = components.filter_map(|(index, component)| {
            let bits = sender.bits_by_component.get(index).filter(|&&bits| bits > 0)?;
            Some((component.name.clone(), bits / 8))
        });
        Some(ConnectionStats {
            round_trip: sender.pace.round_trip.map(Duration::from_secs_f64),
            loss: sender.pace.loss,
            budget: sender.pace.budget,
            bytes: sender.bytes,
            bytes_by_component: by_component.collect(),
        })
    }

    fn say_farewell(&mut self, owner: u64, reason: DisconnectReason) {
        self.outboxes.entry(owner).or_default().push_back((Channel::Reliable, farewell(&reason)));
        self.events.push_back(ServerEvent::Disconnected { owner, reason });
    }

    fn connection(&mut self, owner: u64) -> Result<&mut Connection> {
        self.connections.get_mut(&owner).filter(|connection| connection.welcomed).ok_or_else(|| {
            Error::new(ErrorKind::NotConnected, format_args!("client {owner} is not connected"))
        })
    }
}

//! The side that owns the world.

mod builder;
mod connection;
mod grid;
mod inputs;
mod interest;
mod ledger;
mod pace;
mod players;
mod policy;
mod scene;
mod sender;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use foldhash::HashMap;
use retake::{Entity, Event, Frame, Schema};

pub use builder::ServerBuilder;
pub use inputs::Input;
pub use policy::{Policy, Relevancy};

use crate::protocol::stream::farewell;
use crate::{Channel, DisconnectReason, Error, Refusal, Result};
use builder::Settings;
use connection::{Connection, Context};
use interest::Rules;
use scene::Scene;

/// Replicates a world to its clients. Each client is known by its owner number.
///
/// On each tick, [`handle`](Self::handle) what has arrived, run the game with its
/// [`inputs`](Self::inputs), pass the frame to [`update`](Self::update), and send all that
/// [`poll_message`](Self::poll_message) gives. The frame's events go to all who see their subject.
pub struct Server {
    scene: Scene,
    settings: Settings,
    connections: BTreeMap<u64, Connection>,
    teams: HashMap<u64, u64>,
    /// The inputs of players on this machine, for the next tick.
    local_inputs: BTreeMap<u64, Event>,
    viewpoints: BTreeMap<u64, Entity>,
    events: VecDeque<ServerEvent>,
    outbox: VecDeque<(u64, Channel, Vec<u8>)>,
}

/// Something that the game should know of.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ServerEvent {
    /// A client passed the handshake.
    Connected {
        /// Its owner number.
        client: u64,
    },
    /// A connection ended, before or after its handshake.
    Disconnected {
        /// Its owner number.
        client: u64,
        /// Why.
        reason: DisconnectReason,
    },
    /// A client made a call. It owns the subject, if there is one.
    Call {
        /// The caller.
        client: u64,
        /// The call.
        call: Event,
    },
    /// A client made a call that it may not.
    Refused {
        /// The caller.
        client: u64,
        /// The call.
        call: Event,
        /// Why.
        reason: Refusal,
    },
}

/// How one client's connection is doing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stats {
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
    /// Starts on a server's settings.
    pub fn builder(schema: &Schema) -> ServerBuilder {
        ServerBuilder::new(schema)
    }

    fn over(scene: Scene, settings: Settings) -> Self {
        let (connections, teams, local_inputs, viewpoints, events, outbox) = Default::default();
        Self { scene, settings, connections, teams, local_inputs, viewpoints, events, outbox }
    }

    /// Opens a connection, which waits for its handshake. One with the same number is replaced.
    pub fn connect(&mut self, client: u64, now: Duration) {
        self.disconnect(client, DisconnectReason::Closed("it connected again".into()));
        self.outbox.retain(|(to, ..)| *to != client);
        self.connections.insert(client, Connection::new(client, &self.settings, now));
    }

    /// Ends a connection, and queues a last message with the reason. The player's entities stay.
    pub fn disconnect(&mut self, client: u64, reason: DisconnectReason) {
        if self.connections.remove(&client).is_some() {
            self.outbox.push_back((client, Channel::Reliable, farewell(&reason)));
            self.events.push_back(ServerEvent::Disconnected { client, reason });
        }
    }

    /// Whether a connection is open.
    pub fn is_connected(&self, client: u64) -> bool {
        self.connections.contains_key(&client)
    }

    /// Takes a message from a client. One that breaks the protocol drops that client.
    pub fn handle(&mut self, client: u64, channel: Channel, message: &[u8], now: Duration) {
        let next_tick = self.next_tick();
        let Some(connection) = self.connections.get_mut(&client) else { return };
        let mut context = Context {
            settings: &self.settings,
            scene: &self.scene,
            events: &mut self.events,
            next_tick,
            now,
        };
        if let Err(reason) = connection.handle(channel, message, &mut context) {
            self.disconnect(client, reason);
        }
    }

    /// Sends a frame. It must be given every frame of one world, in order, from any first one.
    pub fn update(&mut self, frame: Frame<'_>, now: Duration) -> Result<()> {
        let (tick, before) = (frame.tick(), self.scene.tick);
        if !self.scene.wire.fits(frame.world()) {
            return Err(Error::invalid("the world's schema is not the server's"));
        }
        if let Some(before) = before.filter(|&before| tick <= before) {
            return Err(Error::invalid(format_args!(
                "tick {tick} follows tick {before}, but ticks must rise"
            )));
        }
        let news = self.scene.take(frame);
        let rules = Rules {
            world: frame.world(),
            teams: &self.teams,
            custom: self.settings.custom_rule.as_deref(),
        };
        let mut dropped = Vec::new();
        for (&client, connection) in &mut self.connections {
            let mut health = connection.check_health(&self.settings, now);
            if connection.welcomed && health.is_ok() {
                let calls =
                    connection.observe(&self.scene, &news, rules, frame, before.unwrap_or(tick));
                let mut out = |channel, bytes| self.outbox.push_back((client, channel, bytes));
                let sent = connection.send(&self.scene, &self.settings, calls, now, &mut out);
                health = sent.map_err(|error| {
                    DisconnectReason::Closed(format!("the server cannot send its state: {error}"))
                });
            }
            dropped.extend(health.err().map(|reason| (client, reason)));
        }
        dropped.into_iter().for_each(|(client, reason)| self.disconnect(client, reason));
        self.local_inputs.clear();
        Ok(())
    }

    /// The next message to send, with the client that it is for.
    pub fn poll_message(&mut self) -> Option<(u64, Channel, Vec<u8>)> {
        self.outbox.pop_front()
    }

    /// The next thing that the game should know of. Drain these on every tick.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.events.pop_front()
    }

    /// The tick after the last one sent, which [`inputs`](Self::inputs) are for.
    pub fn next_tick(&self) -> u64 {
        self.scene.tick.map_or(0, |tick| tick + 1)
    }

    /// Sets how one entity is replicated, in place of its template's policy.
    pub fn set_policy(&mut self, entity: Entity, policy: Policy) {
        self.scene.overrides.insert(entity, policy);
        self.scene.touched.insert(entity);
    }

    /// Sets the entity that a client's distances are measured from.
    pub fn set_view_target(&mut self, client: u64, target: Option<Entity>) -> Result<()> {
        self.connection(client).map(|connection| connection.interest.target = target)
    }

    /// Puts an owner on a team, connected or not, for the audience `team`.
    pub fn set_team(&mut self, owner: u64, team: Option<u64>) {
        let old = match team {
            Some(team) => self.teams.insert(owner, team),
            None => self.teams.remove(&owner),
        };
        if old != team {
            self.connections
                .values_mut()
                .for_each(|connection| connection.interest.current = false);
        }
    }

    /// How a client's connection is doing.
    pub fn stats(&self, client: u64) -> Option<Stats> {
        let sender = &self.connections.get(&client)?.sender;
        let by_component = sender.bytes_by_component.iter();
        Some(Stats {
            round_trip: sender.pace.round_trip.map(Duration::from_secs_f64),
            loss: sender.pace.loss,
            budget: sender.pace.budget,
            bytes: sender.bytes,
            bytes_by_component: by_component
                .map(|(&each, &bytes)| (self.scene.wire.name(each).to_owned(), bytes))
                .collect(),
        })
    }

    fn connection(&mut self, client: u64) -> Result<&mut Connection> {
        self.connections
            .get_mut(&client)
            .filter(|connection| connection.welcomed)
            .ok_or(Error::NotConnected(client))
    }
}

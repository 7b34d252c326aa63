use std::marker::PhantomData;
use std::time::Duration;

use anyhow::Result;
use bevy::ecs::component::Mutable;
use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_replicon::prelude::*;
use bevy_replicon::shared::server_entity_map::ServerEntityMap;
use bevy_replicon::test_app::{ServerTestAppExt, TestClientEntity};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::interface::Netcode;
use super::link::Message;
use crate::crowd::{Body, PRECISIONS};

/// A body as a component.
pub trait Sent:
    Component<Mutability = Mutable> + Default + PartialEq + Serialize + DeserializeOwned
{
    fn of(body: &Body) -> Self;
    fn body(&self) -> Body;
}

#[derive(Component, Default, PartialEq, Serialize, Deserialize)]
pub struct Floats(Body);

/// Counts of the same steps as Retake's, which `postcard` writes as varints.
#[derive(Component, Default, PartialEq, Serialize, Deserialize)]
pub struct Quantised([i32; 3], [i32; 4], [i32; 3]);

impl Sent for Floats {
    fn of(body: &Body) -> Self {
        Self(*body)
    }

    fn body(&self) -> Body {
        self.0
    }
}

impl Sent for Quantised {
    fn of(body: &Body) -> Self {
        fn steps<const N: usize>(parts: [f32; N], step: f32) -> [i32; N] {
            parts.map(|part| (f64::from(part) / f64::from(step)).round() as i32)
        }
        let [position, rotation, velocity] = PRECISIONS;
        Self(
            steps(body.position, position),
            steps(body.rotation, rotation),
            steps(body.velocity, velocity),
        )
    }

    fn body(&self) -> Body {
        fn parts<const N: usize>(steps: [i32; N], step: f32) -> [f32; N] {
            steps.map(|count| (f64::from(count) * f64::from(step)) as f32)
        }
        let [position, rotation, velocity] = PRECISIONS;
        Body {
            position: parts(self.0, position),
            rotation: parts(self.1, rotation),
            velocity: parts(self.2, velocity),
        }
    }
}

pub struct Replicon<C> {
    server: App,
    entities: Vec<Entity>,
    clients: Vec<App>,
    /// Each client's entity on the server.
    connections: Vec<Entity>,
    channels: Channels,
    sent: PhantomData<C>,
}

/// Whether each channel is reliable.
struct Channels {
    up: Vec<bool>,
    down: Vec<bool>,
}

fn app<C: Sent>() -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin));
    app.add_plugins(RepliconPlugins.set(ServerPlugin::new(PostUpdate))).replicate::<C>().finish();
    app
}

impl<C: Sent> Replicon<C> {
    pub fn new(entities: usize, clients: usize) -> Self {
        let (mut server, mut clients): (_, Vec<_>) =
            (app::<C>(), (0..clients).map(|_| app::<C>()).collect());
        clients.iter_mut().for_each(|client| server.connect_client(client));
        let connections =
            clients.iter().map(|client| **client.world().resource::<TestClientEntity>()).collect();
        let entities = (0..entities)
            .map(|_| server.world_mut().spawn((Replicated, C::default())).id())
            .collect();
        let channels = server.world().resource::<RepliconChannels>();
        let reliable = |channels: &[Channel]| {
            channels.iter().map(|channel| !matches!(channel, Channel::Unreliable)).collect()
        };
        let channels = Channels {
            up: reliable(channels.client_channels()),
            down: reliable(channels.server_channels()),
        };
        Self { server, entities, clients, connections, channels, sent: PhantomData }
    }
}

impl<C: Sent> Netcode for Replicon<C> {
    fn serve(&mut self, inbox: Vec<Message>, bodies: &[Body], _: Duration) -> Result<Vec<Message>> {
        let world = self.server.world_mut();
        let mut messages = world.resource_mut::<ServerMessages>();
        for Message { client, channel, bytes, .. } in inbox {
            messages.insert_received(self.connections[client], channel, bytes);
        }
        // They were spawned in order into one table, so a query gives them in order.
        for (mut component, body) in world.query::<&mut C>().iter_mut(world).zip(bodies) {
            component.set_if_neq(C::of(body));
        }
        self.server.update();
        let mut messages = self.server.world_mut().resource_mut::<ServerMessages>();
        let sent = messages.drain_sent().filter_map(|(connection, channel, bytes)| {
            let client = self.connections.iter().position(|each| *each == connection)?;
            Some(Message { client, channel, reliable: self.channels.down[channel], bytes })
        });
        Ok(sent.collect())
    }

    fn run_client(&mut self, client: usize, inbox: Vec<Message>, _: Duration) -> Vec<Message> {
        let app = &mut self.clients[client];
        let mut messages = app.world_mut().resource_mut::<ClientMessages>();
        inbox.into_iter().for_each(|it| messages.insert_received(it.channel, it.bytes));
        app.update();
        let message = |(channel, bytes)| Message {
            client,
            channel,
            reliable: self.channels.up[channel],
            bytes,
        };
        app.world_mut().resource_mut::<ClientMessages>().drain_sent().map(message).collect()
    }

    fn seen_by(&mut self, client: usize) -> Vec<Option<Body>> {
        let world = self.clients[client].world();
        let theirs = world.resource::<ServerEntityMap>().to_client();
        self.entities
            .iter()
            .map(|entity| Some(world.get::<C>(*theirs.get(entity)?)?.body()))
            .collect()
    }
}

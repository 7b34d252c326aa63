use std::time::Duration;

use anyhow::Result;
use retake::{Entity, Schema, World};
use retake_net::{Channel, Client, Server};

use super::interface::Netcode;
use super::link::Message;
use crate::crowd::{self, Body};

pub struct Retake {
    world: World,
    entities: Vec<Entity>,
    server: Server,
    clients: Vec<Client>,
}

impl Retake {
    pub fn new(schema: &Schema, entities: usize, clients: usize) -> Result<Self> {
        let (mut world, mut server) =
            (World::new(schema), Server::builder(schema).budget(u32::MAX).build()?);
        (0..clients).for_each(|client| server.connect(client as u64, Duration::ZERO));
        let clients = (0..clients).map(|_| Client::new(schema)).collect::<Result<_, _>>()?;
        Ok(Self { entities: crowd::spawn(&mut world, entities), world, server, clients })
    }
}

fn message(client: usize, (channel, bytes): (Channel, Vec<u8>)) -> Message {
    Message { client, channel: 0, reliable: channel == Channel::Reliable, bytes: bytes.into() }
}

fn channel(message: &Message) -> Channel {
    if message.reliable { Channel::Reliable } else { Channel::Unreliable }
}

impl Netcode for Retake {
    fn serve(
        &mut self,
        inbox: Vec<Message>,
        bodies: &[Body],
        now: Duration,
    ) -> Result<Vec<Message>> {
        for message in inbox {
            self.server.handle(message.client as u64, channel(&message), &message.bytes, now);
        }
        while self.server.poll_event().is_some() {}
        self.world.set_many::<Body, _>(self.entities.iter().copied().zip(bodies))?;
        self.server.update(self.world.end_tick(), now)?;
        let mut sent = Vec::new();
        for client in 0..self.clients.len() {
            let next = || self.server.poll_message(client as u64);
            sent.extend(std::iter::from_fn(next).map(|each| message(client, each)));
        }
        Ok(sent)
    }

    fn run_client(&mut self, number: usize, inbox: Vec<Message>, now: Duration) -> Vec<Message> {
        let client = &mut self.clients[number];
        inbox.iter().for_each(|message| client.handle(channel(message), &message.bytes, now));
        client.update(now);
        while client.poll_event().is_some() {}
        std::iter::from_fn(|| client.poll_message()).map(|each| message(number, each)).collect()
    }

    fn seen_by(&mut self, client: usize) -> Vec<Option<Body>> {
        self.entities.iter().map(|&entity| self.clients[client].world().get(entity)).collect()
    }
}

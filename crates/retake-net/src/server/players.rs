//! What a game asks of its server about players: inputs, views, calls and kill cams.

use retake::{Audience, Clip, Entity, Event, Filter, Replicate, World};

use super::{Input, Server};
use crate::protocol::{FRACTION, kind};
use crate::{Error, Result, Viewpoint};

impl Server {
    /// Every player's input for the next tick, local ones too, in order of owner.
    pub fn inputs<T: Replicate>(&self) -> Vec<Input<T>> {
        let typed = |Input { owner, value, view_tick, repeated }: Input<&Event>| {
            Some(Input { owner, value: value.get()?, view_tick, repeated })
        };
        let mut inputs: Vec<_> = self.untyped_inputs().filter_map(typed).collect();
        inputs.sort_by_key(|input| input.owner);
        inputs
    }

    /// Gives the next tick's input of a player on this machine: a listen server's own, or a bot.
    pub fn submit<T: Replicate>(&mut self, owner: u64, input: &T) -> Result<()> {
        if self.is_connected(owner) {
            return Err(Error::invalid(format_args!("owner {owner} is a connected client")));
        }
        self.local_inputs.insert(owner, self.scene.wire.event(None, input)?);
        Ok(())
    }

    /// An entity's `T` as it was at an [`Input::view_tick`], blended as that player's client drew it.
    pub fn rewind<T: Replicate>(&self, entity: Entity, view_tick: f64) -> Option<T> {
        self.scene.actors.get(&entity)?.history.at(&self.scene.wire, self.within_cap(view_tick))
    }

    /// Writes each player's [`Viewpoint`] to the world. Call it before ending the tick.
    pub fn capture_viewpoints(&mut self, world: &mut World) -> Result<()> {
        let viewpoint = |input: Input<&Event>| Viewpoint {
            player: input.owner,
            target: self
                .connections
                .get(&input.owner)
                .and_then(|connection| connection.interest.target),
            delay: (self.next_tick() as f64 - input.view_tick) as f32,
        };
        let viewpoints: Vec<_> = self.untyped_inputs().map(viewpoint).collect();
        let absent = |player: &u64, _: &mut Entity| {
            !self.connections.contains_key(player) && !self.local_inputs.contains_key(player)
        };
        for (_, entity) in self.viewpoints.extract_if(.., absent) {
            world.contains(entity).then(|| world.despawn(entity)).transpose()?;
        }
        for viewpoint in viewpoints {
            let entity = self
                .viewpoints
                .get(&viewpoint.player)
                .copied()
                .filter(|&entity| world.contains(entity));
            let entity = entity.unwrap_or_else(|| world.spawn(Viewpoint::TEMPLATE));
            self.viewpoints.insert(viewpoint.player, entity);
            world.set(entity, &viewpoint)?;
        }
        Ok(())
    }

    /// Sends an event to one client with the next tick. It is not in the server's replay.
    ///
    /// The client gets what an owner would: all but what has the audience `server`.
    pub fn send<T: Replicate>(
        &mut self,
        client: u64,
        subject: Option<Entity>,
        call: &T,
    ) -> Result<()> {
        let call =
            self.scene.wire.visible_event(&self.scene.wire.event(subject, call)?, Audience::Owner);
        let call = call.ok_or_else(|| Error::invalid("the event has the audience `server`"))?;
        self.connection(client).map(|connection| connection.calls.push(call))
    }

    /// Sends a clip to a victim, to be watched from the killer's [`Viewpoint`].
    ///
    /// The clip's filter is replaced by the victim's audiences. It is coded within this call.
    pub fn send_kill_cam(&mut self, victim: u64, killer: u64, clip: Clip) -> Result<()> {
        self.connection(victim)?;
        let team = self.teams.get(&victim);
        let teammates =
            self.teams.iter().filter(|(_, each)| Some(*each) == team).map(|(&owner, _)| owner);
        let head = [&[kind::KILL_CAM], &killer.to_le_bytes()[..]].concat();
        let message = clip.filter(Filter::new().seen_by(victim, teammates)).write(head)?;
        let most = self.settings.backlog_bytes;
        let stream = &mut self.connection(victim)?.sender.stream;
        if stream.backlog() + message.len() > most {
            return Err(Error::invalid(format_args!(
                "a kill cam of {} bytes is past the backlog of {most}",
                message.len()
            )));
        }
        stream.push(&message);
        Ok(())
    }

    fn within_cap(&self, view_tick: f64) -> f64 {
        let last = self.scene.tick.unwrap_or(0) as f64;
        view_tick.max(last - self.scene.history_ticks as f64).min(last)
    }

    fn untyped_inputs(&self) -> impl Iterator<Item = Input<&Event>> {
        let remote = self.connections.iter().filter_map(|(&owner, connection)| {
            let (command, age) = connection.inputs.at(self.next_tick())?;
            let view_tick = self.within_cap(command.view as f64 / FRACTION + age as f64);
            Some(Input { owner, value: &command.input, view_tick, repeated: age > 0 })
        });
        let view_tick = self.within_cap(f64::INFINITY);
        remote.chain(self.local_inputs.iter().map(move |(&owner, value)| Input {
            owner,
            value,
            view_tick,
            repeated: false,
        }))
    }
}

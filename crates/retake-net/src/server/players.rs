//! What a game asks of its server about players: inputs, views, calls and kill cams.

use std::collections::BTreeMap;

use retake::{Audience, Clip, Entity, Event, Filter, Replicate, World};

use super::Server;
use crate::protocol::{FRACTION, kind};
use crate::{Error, Result, Turn, Viewpoint};

impl Server {
    /// Every player's turn at the next tick, with their input, in order of owner.
    ///
    /// A client whose input is late gets its last one again for 30 ticks, and then the default.
    pub fn turns<T: Replicate + Default>(&self) -> impl Iterator<Item = (Turn<'_>, T)> {
        let typed = |(turn, input): (_, Option<&Event>)| {
            (turn, input.and_then(Event::get).unwrap_or_default())
        };
        self.untyped_turns().into_values().map(typed)
    }

    /// Gives the next tick's input of a player that has no client, such as a bot.
    pub fn submit<T: Replicate>(&mut self, owner: u64, input: &T) -> Result<()> {
        if self.is_connected(owner) {
            return Err(Error::invalid(format_args!("owner {owner} is a connected client")));
        }
        self.local_inputs.insert(owner, self.scene.wire.event(None, input)?);
        Ok(())
    }

    /// Writes each player's [`Viewpoint`] to the world. Call it before ending the tick.
    pub fn capture_viewpoints(&mut self, world: &mut World) -> Result<()> {
        let viewpoint = |(owner, (turn, _)): (u64, (Turn<'_>, _))| Viewpoint {
            owner,
            target: self.view_targets.get(&owner).copied(),
            delay: (turn.tick as f64 - turn.view_tick) as f32,
        };
        let viewpoints: Vec<_> = self.untyped_turns().into_iter().map(viewpoint).collect();
        let absent = |owner: &u64, _: &mut Entity| {
            !self.connections.contains_key(owner) && !self.local_inputs.contains_key(owner)
        };
        for (_, entity) in self.viewpoints.extract_if(.., absent) {
            world.contains(entity).then(|| world.despawn(entity)).transpose()?;
        }
        for viewpoint in viewpoints {
            let entity = self
                .viewpoints
                .get(&viewpoint.owner)
                .copied()
                .filter(|&entity| world.contains(entity));
            let entity = entity.unwrap_or_else(|| world.spawn(Viewpoint::TEMPLATE));
            self.viewpoints.insert(viewpoint.owner, entity);
            world.set(entity, &viewpoint)?;
        }
        Ok(())
    }

    /// Sends an event to one client with the next tick. It is not in the server's replay.
    ///
    /// The client gets what an owner would: all but what has the audience `server`.
    pub fn call<T: Replicate>(
        &mut self,
        owner: u64,
        subject: Option<Entity>,
        call: &T,
    ) -> Result<()> {
        let call =
            self.scene.wire.visible_event(&self.scene.wire.event(subject, call)?, Audience::Owner);
        let call = call.ok_or_else(|| Error::invalid("the event has the audience `server`"))?;
        self.connection(owner).map(|connection| connection.calls.push(call))
    }

    /// Sends a clip to a victim, to be watched from the killer's [`Viewpoint`].
    ///
    /// Of what the clip's own filter keeps, the victim gets what their audiences allow, less the
    /// entities whose policy is now [`Never`](crate::Relevancy::Never), or
    /// [`Owner`](crate::Relevancy::Owner) for another player. It is coded within this call.
    pub fn send_kill_cam(&mut self, victim: u64, killer: u64, clip: Clip) -> Result<()> {
        self.connection(victim)?;
        let team = self.teams.get(&victim);
        let teammates =
            self.teams.iter().filter(|(_, each)| Some(*each) == team).map(|(&owner, _)| owner);
        let head = [&[kind::KILL_CAM], &killer.to_le_bytes()[..]].concat();
        let withheld = self.scene.withheld_from(victim);
        let filter = Filter::new().seen_by(victim, teammates);
        let message =
            clip.filter(withheld.into_iter().fold(filter, Filter::without_entities)).write(head)?;
        let most = self.settings.backlog_bytes;
        let sender = &mut self.connection(victim)?.sender;
        if sender.backlog() + message.len() > most {
            return Err(Error::invalid(format_args!(
                "a kill cam of {} bytes is past the backlog of {most}",
                message.len()
            )));
        }
        sender.stream.push(&message);
        Ok(())
    }

    fn within_cap(&self, view_tick: f64) -> f64 {
        let last = self.scene.tick.unwrap_or(0) as f64;
        view_tick.max(last - self.scene.history_ticks as f64).min(last)
    }

    fn untyped_turns(&self) -> BTreeMap<u64, (Turn<'_>, Option<&Event>)> {
        let turn = |owner| Turn {
            owner: Some(owner),
            view_tick: self.within_cap(f64::INFINITY),
            past: Some((&self.scene.wire, &self.scene)),
            ..Turn::authority(self.next_tick())
        };
        let welcomed = self.connections.iter().filter(|(_, connection)| connection.welcomed);
        let remote = welcomed.map(|(&owner, connection)| {
            let turn = Turn { seat: Some(connection.seat), guessed: true, ..turn(owner) };
            let Some((command, age, delay)) = connection.inputs.at(turn.tick) else {
                return (owner, (turn, None));
            };
            let view_tick = self.within_cap(command.view as f64 / FRACTION + age as f64);
            (owner, (Turn { view_tick, delay, guessed: age > 0, ..turn }, Some(&command.input)))
        });
        let local = self.local_inputs.iter();
        remote.chain(local.map(|(&owner, input)| (owner, (turn(owner), Some(input))))).collect()
    }
}

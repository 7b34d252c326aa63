//! Sends each frame to all clients.

use std::time::Duration;

use retake::{Event, Frame};

use super::Server;
use super::connection::Tick;
use super::intake::Intake;
use super::interest::{Interest, Rules};
use super::placement::Placements;
use super::relays::Relays;
use super::sights::Seers;
use super::tick_changes::TickChanges;
use crate::wire::relay::{MAX_AHEAD, Relayed};
use crate::{DisconnectReason, Error, Result};

impl Server {
    /// Sends a frame. Give it every frame of one world, in order, from any first one.
    ///
    /// After frames were left out, it costs the size of the world. Their events are not sent, and
    /// what they despawned is reported as having left.
    ///
    /// It also fails, once and after it has sent the frame, for a [`Relevancy`](crate::Relevancy) that cannot work:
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
        let relays = Relays::gather(&self.scene, |owner| self.inputs_to_relay(owner, since));
        self.note_missing_players();
        self.code_kill_cams();
        for (owner, reason) in self.send_tick(frame, &changes, &relays, since, now) {
            self.disconnect(owner, reason);
        }
        self.published.end_tick(self.scene.slots.freed());
        self.local_inputs.clear();
        self.regrouped.clear();
        self.forget_departed();
        let mut faults = changes.faults;
        faults.extend(self.check_view_targets());
        report(&faults)
    }

    /// Keeps connections alive while the game makes no ticks, as in a pause.
    ///
    /// Call it in place of [`update`](Self::update), or on every frame between ticks.
    pub fn idle(&mut self, now: Duration) {
        self.code_kill_cams();
        let mut dropped = Vec::new();
        for (&owner, connection) in &mut self.connections {
            if let Err(reason) = connection.check_heard(&self.settings, now) {
                dropped.push((owner, reason));
            } else if connection.welcomed {
                let outbox = self.outboxes.entry(owner).or_default();
                connection
                    .sender
                    .idle(now, &mut |channel, bytes| outbox.push_back((channel, bytes)));
            }
        }
        dropped.into_iter().for_each(|(owner, reason)| self.disconnect(owner, reason));
    }

    /// Returns the clients that are to be dropped. `since` is the tick that the turns were for.
    fn send_tick(
        &mut self,
        frame: Frame<'_>,
        changes: &TickChanges,
        relays: &Relays,
        since: u64,
        now: Duration,
    ) -> Vec<(u64, DisconnectReason)> {
        let (scene, settings, teams) = (&self.scene, &self.settings, &self.teams);
        let seers =
            Seers { teams: settings.team_sight.then_some(teams), view_targets: &self.view_targets };
        let clients = self.connections.values().filter(|it| it.welcomed).map(|it| &it.interest);
        let viewers = clients.chain(self.bot_views.values());
        let quota = Intake::quota(viewers.clone().filter(|it| it.is_joining()).count());
        self.sights.update(scene, seers, viewers.map(|viewer| viewer.client));
        let rules_for = |viewer| Rules {
            world: frame.world(),
            teams,
            has_team_sight: settings.team_sight,
            sights: self.sights.of(viewer, seers),
            custom: settings.custom_rule.as_deref(),
            regrouped: &self.regrouped,
            quota,
        };
        let changed = changes.changed.iter().filter_map(|&it| scene.look_up(it, frame, teams));
        let changed: Vec<_> = changed.collect();
        let tick = Tick { frame, scene, changes, changed: &changed, relays, settings, now };
        let mut dropped = Vec::new();
        for (&owner, connection) in &mut self.connections {
            let mut health = connection
                .check_health(settings, now)
                .and_then(|()| connection.check_input(&self.input_types, since));
            if connection.welcomed && health.is_ok() {
                let rules = rules_for(owner);
                let affected = connection.interest.update(scene, changes, frame, rules);
                self.history.note_view(scene, &connection.interest, &affected);
                let outbox = self.outboxes.entry(owner).or_default();
                let mut out = |channel, bytes| outbox.push_back((channel, bytes));
                let sent = connection.send(tick, rules, &affected, &mut self.published, &mut out);
                health = sent.map_err(|error| {
                    DisconnectReason::Closed(format!("the server cannot send its state: {error}"))
                });
            }
            dropped.extend(health.err().map(|reason| (owner, reason)));
        }
        for (&bot, view) in &mut self.bot_views {
            let affected = view.update(scene, changes, frame, rules_for(bot));
            self.history.note_view(scene, view, &affected);
        }
        dropped
    }

    /// What an owner's turn at `tick` ran with and what is held for the next, if they had a turn.
    fn inputs_to_relay(&self, owner: u64, tick: u64) -> Option<Relayed> {
        let none = Relayed { owner, seat: None, absent: false, used: None, ahead: Vec::new() };
        if let Some(input) = self.local_inputs.get(&owner) {
            return Some(Relayed { used: Some(input.clone()), ..none });
        }
        let Some(connection) = self.connections.get(&owner).filter(|it| it.welcomed) else {
            let is_absent = self.attendance.absent.binary_search(&owner).is_ok();
            return is_absent.then_some(Relayed { absent: true, ..none });
        };
        // A client whose input is of another type is dropped at that input's tick.
        let is_taken = |input: &&Event| self.input_types.check(input).is_ok();
        let used = connection.inputs.at(tick).map(|due| &due.command.input).filter(is_taken);
        let ahead = connection.inputs.after(tick).take(MAX_AHEAD).take_while(is_taken);
        let (seat, ahead) = (Some(connection.seat), ahead.cloned().collect());
        Some(Relayed { seat, used: used.cloned(), ahead, ..none })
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
        if !self.scene.has_distances {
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

    fn forget_departed(&mut self) {
        let gone = |owner: &u64| !self.connections.contains_key(owner);
        self.departed.drain(..).filter(gone).for_each(|owner| drop(self.outboxes.remove(&owner)));
        self.departed.extend(self.outboxes.keys().copied().filter(gone));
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

#[cfg(test)]
mod tests {
    use retake::{Replicate, Schema, Spawn, World};

    use super::*;
    use crate::Client;
    use crate::sim::{Conditions, Link};

    #[derive(Default, Replicate)]
    struct Load(Vec<u8>, #[retake(audience = "owner")] u8);

    #[test]
    fn no_state_is_kept_once_nothing_needs_it() {
        let schema = Schema::builder().component::<Load>().tick_rate(50).build().unwrap();
        let server = Server::builder(&schema).budget(20_000).build();
        let (mut world, mut server) = (World::new(&schema), server.unwrap());
        let rough = Conditions::new().round_trip(Duration::from_millis(200)).loss(0.3);
        let mut seats =
            [1, 2].map(|owner| (Client::new(&schema).unwrap(), Link::new(owner, rough, 1)));
        let (mut dice, mut entities) = (fastrand::Rng::with_seed(1), Vec::new());
        for tick in 0..1000 {
            if tick < 300 {
                entities.push(world.spawn_with(Spawn::new("crate").owner(dice.u64(1..4))).unwrap());
                for &entity in entities.iter().rev().take(5) {
                    let length = if dice.u8(..) == 0 { 2000 } else { 2 };
                    let load = Load((0..length).map(|_| dice.u8(..)).collect(), dice.u8(..));
                    world.set(entity, &load).unwrap();
                }
            }
            if (tick % 2 == 0 || tick >= 300) && !entities.is_empty() {
                world.despawn(entities.swap_remove(dice.usize(..entities.len()))).unwrap();
            }
            if tick == 250 {
                server.disconnect(2, DisconnectReason::TimedOut);
            }
            let now = Duration::from_millis(20 * tick);
            server.update(world.end_tick(), now).unwrap();
            for (client, link) in &mut seats {
                link.exchange(&mut server, client, now);
                client.update(now);
            }
        }
        assert!(server.is_connected(1));
        assert_eq!(server.published.store.count(), 1, "only the root is left");
    }
}

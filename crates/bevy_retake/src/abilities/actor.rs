use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use bevy_ecs::prelude::*;
use retake_abilities::{Rulebook, Run, Turn};

use crate::events::report;
use crate::live::{Pending, PendingEvent};
use crate::net::{NetServer, Predictor};
use crate::registry::ToId;
use crate::{Id, LiveWorld, Recorded};

type Order = Box<dyn FnOnce(&mut Run, Id) -> retake_abilities::Result<()> + Send + Sync>;

#[derive(Resource, Clone)]
pub(super) struct Rules {
    pub rulebook: Rulebook,
    /// Those of despawned actors' orders, which run within a capture and cannot be reported there.
    pub last_errors: Arc<Mutex<Vec<retake_abilities::Error>>>,
}

/// Gives orders to the abilities of a [`Recorded`](crate::Recorded) entity in the live game.
///
/// They are carried out at the end of the fixed step, also if it is the entity's last. If the app has a predicted step, that step
/// must tick the entities that players own, and what is held here counts only for the others.
#[derive(Component, Default)]
#[must_use]
pub struct Actor {
    held: Vec<String>,
    orders: Vec<Order>,
}

impl fmt::Debug for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Actor")
            .field("held", &self.held)
            .field("orders", &self.orders.len())
            .finish()
    }
}

impl Actor {
    /// Starts with these attributes and abilities.
    pub fn new(
        attributes: impl IntoIterator<Item: Into<String>>,
        abilities: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        let mut actor = Self::default();
        for name in attributes.into_iter().map(Into::<String>::into) {
            actor.queue(move |run, id| run.add_attribute(id, &name));
        }
        for name in abilities.into_iter().map(Into::<String>::into) {
            actor.queue(move |run, id| run.grant(id, &name));
        }
        actor
    }

    /// Holds or releases an ability's input. The ability starts when it is first held.
    pub fn hold(&mut self, ability: &str, is_held: bool) {
        self.held.retain(|name| name != ability);
        self.held.extend(is_held.then(|| ability.to_owned()));
    }

    /// Has anything else done, such as applying an effect. The order is given this entity's id.
    pub fn queue(
        &mut self,
        order: impl FnOnce(&mut Run, Id) -> retake_abilities::Result<()> + Send + Sync + 'static,
    ) {
        self.orders.push(Box::new(order));
    }
}

/// Has the next capture carry out an actor's orders, just before it despawns the actor.
pub(super) fn keep_last_orders(
    despawn: On<Despawn, Actor>,
    mut actors: Query<&mut Actor, With<Recorded>>,
    (rules, live): (Res<Rules>, Option<Res<LiveWorld>>),
    mut pending: ResMut<Pending>,
) {
    // The live world is away while it has Bevy follow the rules' own despawns.
    let (Ok(mut actor), Some(live)) = (actors.get_mut(despawn.entity), live) else { return };
    let tick = live.tick();
    for order in actor.orders.drain(..) {
        let Rules { rulebook, last_errors } = rules.clone();
        let emit = Box::new(move |world: &mut retake::World, id: Option<Id>, _: ToId| {
            if let Some(id) = id.filter(|&id| world.contains(id)) {
                let error = order(&mut rulebook.run(world, Turn::authority(tick)), id).err();
                last_errors.lock().unwrap_or_else(PoisonError::into_inner).extend(error);
            }
            Ok(())
        });
        pending.events.push(PendingEvent { subject: Some(despawn.entity), emit });
    }
}

pub(super) fn run(
    rules: Res<Rules>,
    live: ResMut<LiveWorld>,
    (predictor, server): (Option<Res<Predictor>>, Option<Res<NetServer>>),
    unrecorded: Query<Entity, (With<Actor>, Without<Recorded>)>,
    mut actors: Query<(Entity, &mut Actor)>,
    mut commands: Commands,
) {
    for error in rules.last_errors.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
        report(&mut commands, None, error);
    }
    for entity in &unrecorded {
        let reason = "an `Actor` does nothing unless it is `Recorded` too";
        report(&mut commands, Some(entity), retake::Error::invalid(reason));
    }
    let turn = Turn::authority(live.tick());
    let LiveWorld { world, mirror, .. } = live.into_inner();
    let mut run = rules.rulebook.run(world, turn);
    for (entity, mut actor) in actors.iter_mut().filter(|(_, actor)| !actor.orders.is_empty()) {
        let Some(id) = mirror.id(entity) else { continue };
        for error in actor.orders.drain(..).filter_map(|order| order(&mut run, id).err()) {
            report(&mut commands, Some(entity), error);
        }
    }
    for id in run.actors() {
        // An earlier actor's ability may have despawned this one.
        let Some(info) = run.world().info(id) else { continue };
        let has_turns = |owner| server.as_ref().is_some_and(|server| server.is_player(owner));
        if predictor.is_some() && info.owner.is_some_and(has_turns) {
            continue;
        }
        let actor = mirror.entity(id).and_then(|entity| actors.get(entity).ok());
        let held: Vec<_> = actor.iter().flat_map(|(_, it)| &it.held).map(String::as_str).collect();
        if let Err(error) = run.tick(id, &held) {
            report(&mut commands, mirror.entity(id), error);
        }
    }
}

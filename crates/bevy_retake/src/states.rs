//! Records states, keeps the game from leaving one that is played, and enters it on taking control.

use std::any::TypeId;
use std::mem;

use bevy_app::{App, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_reflect::{FromReflect, Reflectable};
use bevy_state::prelude::{DespawnOnEnter, DespawnOnExit};
use bevy_state::state::{FreelyMutableState, NextState, State, StateTransition};

use crate::register::registrations;
use crate::{Options, ReplayPlayer, Replayed, RetakeAppExt, RetakeSystems};

/// The transition that the game had asked for when its state was borrowed.
#[derive(Resource)]
struct Postponed<S: FreelyMutableState>(NextState<S>);

/// For each recorded state, what asks for the transition to the value that a player shows.
#[derive(Resource, Default)]
struct Requests(Vec<fn(&mut World, Entity)>);

pub(crate) fn register<S: FreelyMutableState + FromReflect + Reflectable>(app: &mut App) {
    if app.world().contains_resource::<Postponed<S>>() {
        return;
    }
    app.insert_resource(Postponed::<S>(NextState::Unchanged))
        .add_systems(PreUpdate, discard::<S>.after(RetakeSystems::Play))
        .add_observer(postpone::<S>)
        .add_observer(take_up::<S>);
    #[cfg(feature = "visibility")]
    app.add_systems(crate::ReplayUpdate, crate::player::hide_other_states::<S>);
    app.world_mut().get_resource_or_init::<Requests>().0.push(request::<S>);

    let name = S::short_type_path();
    let scope = |wrapper| Options::new().name(format!("{wrapper}<{name}>"));
    app.record_as(|it: &State<S>| it.get().clone(), State::new, Options::new().name(name))
        .record_as(|it: &DespawnOnExit<S>| it.0.clone(), DespawnOnExit, scope("DespawnOnExit"))
        .record_as(|it: &DespawnOnEnter<S>| it.0.clone(), DespawnOnEnter, scope("DespawnOnEnter"));
    if let Some(traits) = registrations(app).traits.get_mut(&TypeId::of::<State<S>>()) {
        traits.is_sub_state = S::DEPENDENCY_DEPTH > 1;
    }
}

/// Takes the game from its own states to a player's, with all their `OnExit` and `OnEnter`.
pub(crate) fn enter_those_shown(world: &mut World, player: Entity) {
    let Some(requests) = world.get_resource::<Requests>().map(|it| it.0.clone()) else { return };
    requests.into_iter().for_each(|request| request(world, player));
    // It is missing only if the game has no states after all.
    _ = world.try_run_schedule(StateTransition);
}

fn request<S: FreelyMutableState>(world: &mut World, player: Entity) {
    let shown = world.get::<ReplayPlayer>(player).and_then(ReplayPlayer::resource::<State<S>>);
    let own = world.get_resource::<State<S>>().map(State::get);
    let wanted = shown.map(|it| it.get().clone()).filter(|it| Some(it) != own);
    if let Some(mut next) = world.get_resource_mut::<NextState<S>>() {
        *next = wanted.map_or(NextState::Unchanged, NextState::Pending);
    }
}

fn discard<S: FreelyMutableState>(
    _played: Single<&State<S>, With<Replayed>>,
    mut next: If<ResMut<NextState<S>>>,
) {
    next.reset();
}

fn postpone<S: FreelyMutableState>(
    borrowed: On<Add, Replayed>,
    states: Query<(), With<State<S>>>,
    mut next: If<ResMut<NextState<S>>>,
    mut postponed: ResMut<Postponed<S>>,
) {
    if states.contains(borrowed.entity) {
        postponed.0 = mem::take(&mut *next.0);
    }
}

/// This also drops what the game's systems asked for on seeing the replay's last moment.
fn take_up<S: FreelyMutableState>(
    returned: On<Remove, Replayed>,
    states: Query<(), With<State<S>>>,
    mut next: If<ResMut<NextState<S>>>,
    mut postponed: ResMut<Postponed<S>>,
) {
    if states.contains(returned.entity) {
        *next.0 = mem::take(&mut postponed.0);
    }
}

//! Keeps the game from leaving a state that a replay or a server drives.

use std::mem;

use bevy_app::{App, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_state::state::{FreelyMutableState, NextState, State};

use crate::{Replayed, RetakeSystems};

/// The transition that the game had asked for when its state was borrowed.
#[derive(Resource)]
struct Postponed<S: FreelyMutableState>(NextState<S>);

pub(crate) fn hold_while_played<S: FreelyMutableState>(app: &mut App) {
    if app.world().contains_resource::<Postponed<S>>() {
        return;
    }
    app.insert_resource(Postponed::<S>(NextState::Unchanged))
        .add_systems(PreUpdate, discard::<S>.after(RetakeSystems::Play))
        .add_observer(postpone::<S>)
        .add_observer(take_up::<S>);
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

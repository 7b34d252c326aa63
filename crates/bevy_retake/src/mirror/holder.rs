//! What players and clients share: each keeps a mirror in its component.

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;

use super::Mirror;

pub(crate) trait Holder: Component<Mutability = Mutable> {
    type State;

    fn state(&mut self) -> &mut Option<Box<Self::State>>;

    fn mirror(state: &mut Self::State) -> &mut Option<Mirror>;
}

/// Takes a holder's state out of the world for the length of a call, if the holder is still there.
pub(crate) fn with_state<H: Holder, T: Default>(
    world: &mut World,
    entity: Entity,
    call: impl FnOnce(&mut World, &mut H::State) -> T,
) -> T {
    let state = world.get_mut::<H>(entity).and_then(|mut holder| holder.state().take());
    let Some(mut state) = state else { return T::default() };
    let result = call(world, &mut state);
    // A hook may have removed or replaced the holder meanwhile.
    match world.get_mut::<H>(entity).map(|holder| holder.into_inner().state()) {
        Some(place @ None) => *place = Some(state),
        _ => {
            if let Some(mirror) = H::mirror(&mut state).take() {
                mirror.clear(world);
            }
        }
    }
    result
}

/// Observe `Despawn` as well as `Discard`: it comes before the children go and take parts along.
pub(crate) fn stop<E: EntityEvent, H: Holder>(
    event: On<E, H>,
    mut holders: Query<&mut H>,
    mut commands: Commands,
) {
    let Ok(mut holder) = holders.get_mut(event.event_target()) else { return };
    if let Some(mirror) = holder.state().as_mut().and_then(|state| H::mirror(state).take()) {
        commands.queue(move |world: &mut World| mirror.clear(world));
    }
}

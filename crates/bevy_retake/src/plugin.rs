use std::any::TypeId;

use bevy_app::{App, FixedLast, Plugin, PreStartup};
use bevy_ecs::prelude::*;
use bevy_reflect::{FromReflect, Reflectable};
use bevy_time::{Fixed, Time};
use bevy_transform::components::Transform;

use crate::register::registrations;
use crate::registry::{Registrations, Registry};
use crate::{
    LiveWorld, Options, RetakeAppExt, RetakeSystems, asset, events, live, player, recording,
    snapshot, tick,
};

/// Captures [`Recorded`](crate::Recorded) entities on each fixed step, and plays replays.
///
/// It records the hierarchy, `Name`, `Visibility` and `Transform`, the last to 0.001 units.
///
/// # Panics
///
/// When the app starts, if the registrations do not make a schema, as when two have one name.
#[derive(Clone, Debug, Default)]
pub struct RetakePlugin {
    without_builtins: bool,
}

impl RetakePlugin {
    /// Leaves out `Name`, `Visibility` and `Transform`, for a game that derives them from its state.
    #[must_use]
    pub fn without_builtins(mut self) -> Self {
        self.without_builtins = true;
        self
    }
}

impl Plugin for RetakePlugin {
    fn build(&self, app: &mut App) {
        use RetakeSystems::{Capture, Record, Rules};
        registrations(app);
        app.configure_sets(FixedLast, (Capture, Rules, Record).chain())
            .add_plugins((
                live::plugin,
                tick::plugin,
                recording::plugin,
                player::plugin,
                snapshot::plugin,
            ))
            .add_observer(events::log_error)
            // An app that is stepped by hand, as in a test, may never be cleaned up.
            .add_systems(PreStartup, seal);
        #[cfg(feature = "net")]
        app.add_plugins(crate::net::plugin);
        if !self.without_builtins {
            let transform = Options::new()
                .precision(0.001)
                .field("translation", |field| field.role("position"))
                .field("rotation", |field| field.role("rotation"))
                .field("scale", |field| field.role("scale"));
            add_builtin::<Transform>(app, transform);
            add_builtin::<Name>(app, Options::new().field("value", |field| field.role("label")));
            #[cfg(feature = "visibility")]
            add_builtin::<bevy_camera::visibility::Visibility>(app, Options::new());
        }
    }

    /// Comes after every plugin's `finish`, so those may still register.
    fn cleanup(&self, app: &mut App) {
        seal(app.world_mut());
        asset::register(app);
    }
}

fn add_builtin<C: Component + FromReflect + Reflectable>(app: &mut App, options: Options) {
    let mut registrations = registrations(app);
    registrations.builtins.push(TypeId::of::<C>());
    if registrations.components.iter().all(|(id, _)| *id != TypeId::of::<C>()) {
        app.record_with::<C>(options);
    }
}

fn seal(world: &mut World) {
    let Some(registrations) = world.remove_resource::<Registrations>() else { return };
    let timestep = world.get_resource_or_init::<Time<Fixed>>().timestep();
    // A timestep is whole nanoseconds, so 60 Hz would come back as 59.9999988.
    let rate = (1e4 / timestep.as_secs_f64()).round() / 1e4;
    let (registry, live) = assemble(registrations, rate)
        .unwrap_or_else(|error| panic!("cannot record this game: {error}"));
    world.insert_resource(live);
    world.insert_resource(registry);
}

fn assemble(mut registrations: Registrations, rate: f64) -> retake::Result<(Registry, LiveWorld)> {
    let described = registrations.take_descriptions(rate)?;
    #[cfg(feature = "abilities")]
    crate::abilities::add_codecs(&mut registrations, &described);
    let registry = registrations.seal(&described)?;
    let live = LiveWorld::new(&registry)?;
    Ok((registry, live))
}

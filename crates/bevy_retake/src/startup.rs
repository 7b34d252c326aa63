//! Makes the schema from the registrations, and looks at how the game was set up.

use std::time::Duration;

use bevy_app::{App, First, FixedFirst, FixedLast, PreStartup};
use bevy_asset::AssetServer;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};

use crate::events::report;
use crate::handles::HandleNames;
use crate::registry::{Registrations, Registry};
use crate::{LiveWorld, RetakeSystems};

pub(crate) fn plugin(app: &mut App) {
    // An app that is stepped by hand, as in a test, may never be cleaned up.
    app.add_systems(PreStartup, seal)
        .add_systems(First, settle_tick_rate.run_if(run_once))
        .add_systems(FixedFirst, look_for_rules.run_if(run_once));
}

/// A timestep is whole nanoseconds, so 60 Hz would come back as 59.9999988.
fn rate_of(timestep: Duration) -> f64 {
    (1e4 / timestep.as_secs_f64()).round() / 1e4
}

pub(crate) fn seal(world: &mut World) {
    let Some(registrations) = world.remove_resource::<Registrations>() else { return };
    let timestep = world.get_resource_or_init::<Time<Fixed>>().timestep();
    world.resource::<HandleNames>().set_server(world.get_resource::<AssetServer>().cloned());
    let (live, registry) = assemble(registrations, rate_of(timestep))
        .and_then(|registry| Ok((LiveWorld::new(&registry)?, registry)))
        .unwrap_or_else(|error| panic!("cannot record this game: {error}"));
    world.insert_resource(live);
    world.insert_resource(registry);
}

fn assemble(mut registrations: Registrations, rate: f64) -> retake::Result<Registry> {
    let described = registrations.take_descriptions(rate)?;
    #[cfg(feature = "abilities")]
    crate::abilities::add_codecs(&mut registrations, &described);
    registrations.seal(&described)
}

/// Gives the schema the fixed rate as `Startup` left it, unless the game described its own.
pub(crate) fn settle_tick_rate(world: &mut World) {
    let schema = world.resource::<LiveWorld>().schema();
    if !schema.is_tick_rate_tentative() {
        return;
    }
    let (old, new) = (schema.tick_rate(), rate_of(world.resource::<Time<Fixed>>().timestep()));
    let settled = if old != new && is_networked(world) {
        Err(retake::Error::invalid(format_args!(
            "the fixed rate was set to {new} in `Startup`, where a server or client was made with \
             the rate {old}: insert `Time<Fixed>` as the app is built, or make them after `Startup`"
        )))
    } else {
        world.resource_mut::<LiveWorld>().set_tick_rate(new)
    };
    if let Err(error) = settled {
        report(&mut world.commands(), None, error);
        world.flush();
    }
}

fn is_networked(_world: &mut World) -> bool {
    #[cfg(feature = "net")]
    if _world.contains_resource::<crate::net::NetServer>() || crate::net::has_client(_world) {
        return true;
    }
    false
}

fn look_for_rules(world: &mut World) {
    let has_rules = world.schedule_scope(FixedLast, |world, schedule| {
        // A failure is for Bevy to report, when it runs the schedule.
        _ = schedule.initialize(world);
        let rules = schedule.graph().systems_in_set(RetakeSystems::Rules.intern());
        rules.is_ok_and(|systems| !systems.is_empty())
    });
    world.resource_mut::<LiveWorld>().has_rules |= has_rules;
}

//! The recording, made by the plugin in an ordinary Bevy app.

use std::time::Duration;

use anyhow::{Context, Result};
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_retake::prelude::*;

use super::game::{MOVING, RATE, play, play_to_end};
use crate::crowd::{self, Crowd};
use crate::timing::Times;

#[derive(Component, Reflect, Default)]
struct Body {
    position: Vec3,
    rotation: Quat,
    velocity: Vec3,
}

/// The median of a whole update with the plugin, less that of an app without it.
pub fn added_to_a_tick(crowd: &Crowd) -> Result<Duration> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("crowd.retake");
    let options = Options::new()
        .field("position", |field| field.precision(0.01).role("position"))
        .field("rotation", |field| field.precision(0.001).role("rotation"))
        .field("velocity", |field| field.precision(0.01).rate_of("position"));
    let mut bare = started(|_| {});
    let mut app = started(|app| {
        app.add_plugins(RetakePlugin::default()).record_with::<Body>(options);
    });
    let world = app.world_mut();
    let spawn = |_| world.spawn((Recorded::new("car"), Body::default())).id();
    let entities: Vec<_> = (0..MOVING).map(spawn).collect();
    let recorder = Recorder::create(&path, world.resource::<LiveWorld>().schema())?;
    world.spawn(Recording::new(recorder));

    let mut movers = world.query::<&mut Body>();
    let mut without = Times::default();
    let (with, bodies) = play(crowd, |bodies, with| {
        for (mut mover, body) in movers.iter_mut(app.world_mut()).zip(bodies) {
            mover.position = body.position.into();
            mover.rotation = Quat::from_array(body.rotation);
            mover.velocity = body.velocity.into();
        }
        with.time(|| app.update());
        without.time(|| bare.update());
        Ok(())
    })?;

    let live = app.world().resource::<LiveWorld>();
    let ids: Option<Vec<_>> = entities.iter().map(|&entity| live.id(entity)).collect();
    let ids = ids.context("an entity was not captured")?;
    // This finishes the recording.
    drop(app);
    crowd::check(play_to_end(&path, crowd)?.world(), &ids, &bodies)?;
    Ok(with.median().saturating_sub(without.median()))
}

/// An app of which each further update is one fixed step.
fn started(add: impl FnOnce(&mut App)) -> App {
    let step = Duration::from_secs(1) / RATE;
    let mut app = App::new();
    app.add_plugins(MinimalPlugins)
        .insert_resource(Time::<Fixed>::from_duration(step))
        .insert_resource(TimeUpdateStrategy::ManualDuration(step));
    add(&mut app);
    app.finish();
    app.cleanup();
    // The first update takes no time.
    app.update();
    app
}

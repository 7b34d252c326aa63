//! The arena in a window. Its rules are those of `samples/arena`; this draws and steers them.

mod arguments;
mod camera;
mod host;
mod hud;
mod kill_cam;
mod lag;
mod looks;
mod news;
mod play;

use bevy::prelude::*;
use bevy_retake::abilities::AbilitiesPlugin;
use bevy_retake::net::PredictAppExt;
use bevy_retake::prelude::*;
use clap::Parser;
use retake_arena::{Arena, Beam, Block, Body, Fighter, Kill, Look, Pickup};

use crate::arguments::Arguments;

fn main() -> AppExit {
    match build(Arguments::parse()) {
        Ok(mut app) => app.run(),
        Err(error) => {
            eprintln!("error: {error}");
            AppExit::error()
        }
    }
}

fn build(arguments: Arguments) -> Result<App, Box<dyn std::error::Error>> {
    let arena = Arena::new()?;
    let start = play::Start::prepare(&arena, &arguments)?;
    let schema = arena.schema().clone();
    let mut app = App::new();
    app.add_plugins(retake_bevy_samples::window("Arena"))
        // Transforms follow from `Body`, so only the rules' own state is shared.
        .add_plugins((RetakePlugin::default().without_builtins(), AbilitiesPlugin::default()))
        .describe(move |_| schema.extend())
        .sync::<Body>()
        .sync::<Fighter>()
        .sync::<Look>()
        .sync::<Block>()
        .sync::<Beam>()
        .sync::<Pickup>()
        .sync_event::<Kill>()
        .predict(move |world, turn, controls| Ok(arena.step(world, turn, controls)?))
        .add_plugins((camera::plugin, hud::plugin, kill_cam::plugin, looks::plugin, play::plugin))
        .insert_resource(arguments)
        .insert_resource(start);
    Ok(app)
}

//! The arena in a window. Its rules are those of `samples/arena`; this draws and steers them.

mod camera;
mod host;
mod hud;
mod kill_cam;
mod lag;
mod looks;
mod play;

use std::net::SocketAddr;
use std::path::PathBuf;

use bevy::prelude::*;
use bevy_retake::abilities::AbilitiesPlugin;
use bevy_retake::net::PredictAppExt;
use bevy_retake::prelude::*;
use clap::Parser;
use retake_arena::{Arena, Beam, Block, Body, Fighter, Kill, Look, Pickup};

/// A top-down shooter, with kill cams and a replay theatre. By default, you play alone against bots.
#[derive(Parser, Resource)]
#[command(name = "arena")]
struct Arguments {
    /// Lets others join at this address, such as 0.0.0.0:7450. Anyone who reaches it can.
    #[arg(long, value_name = "ADDRESS", group = "mode")]
    host: Option<SocketAddr>,
    /// Joins the match at this address.
    #[arg(long, value_name = "ADDRESS", group = "mode")]
    join: Option<SocketAddr>,
    /// Opens a replay in the theatre, and plays no match.
    #[arg(long, value_name = "FILE", group = "mode")]
    watch: Option<PathBuf>,
    /// The number of bots.
    #[arg(long, default_value_t = 3, conflicts_with = "join", value_parser = clap::value_parser!(u64).range(..=7))]
    bots: u64,
    /// The length of the match.
    #[arg(long, default_value_t = 120, conflicts_with = "join")]
    seconds: u64,
    /// Starts with lag and loss on. L switches them in the match.
    #[arg(long)]
    lag: bool,
    /// Where the match is recorded. A file that is there is replaced.
    #[arg(long, value_name = "FILE", default_value = "arena.retake")]
    output: PathBuf,
}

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

//! A puppet show that can be saved and played back. It records ordinary Bevy components.

mod control;
mod puppet;
mod show;
mod stage;

use bevy::prelude::*;
use bevy_retake::prelude::*;

fn main() -> AppExit {
    App::new()
        .add_plugins((retake_bevy_samples::window("Puppets"), RetakePlugin::default()))
        .add_plugins((puppet::plugin, control::plugin, show::plugin, stage::plugin))
        .run()
}

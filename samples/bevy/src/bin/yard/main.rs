//! Push the crates off the yard. It is a 3D game on `avian3d`, with an animated glTF model.

mod crates;
mod robot;
mod view;

use avian3d::prelude::*;
use bevy::input::common_conditions::input_just_pressed;
use bevy::prelude::*;
use bevy_retake::prelude::*;

use crate::crates::Score;

fn main() -> AppExit {
    let window = Window { title: "Yard".into(), resolution: (800, 600).into(), ..default() };
    let window = WindowPlugin { primary_window: Some(window), ..default() };
    App::new()
        .add_plugins((DefaultPlugins.set(window), PhysicsPlugins::default()))
        .init_resource::<Score>()
        .add_plugins((crates::plugin, robot::plugin, view::plugin))
        .add_systems(Update, crates::stack.run_if(input_just_pressed(KeyCode::Enter)))
        .add_plugins(RetakePlugin::default().record_to("yard.retake"))
        .register_required_components::<RigidBody, Recorded>()
        .record::<Mesh3d>()
        .record::<MeshMaterial3d<StandardMaterial>>()
        .record::<WorldAssetRoot>()
        .record_animations()
        .record::<Score>()
        .add_systems(First, toggle_replay.run_if(input_just_pressed(KeyCode::F5)))
        .run()
}

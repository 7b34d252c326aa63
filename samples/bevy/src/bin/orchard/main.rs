//! Catch the apples. It is a 2D game with sprites, states and a score, which moves in `Update`.

mod hud;
mod rules;

use bevy::input::common_conditions::input_just_pressed;
use bevy::prelude::*;
use bevy_retake::prelude::*;

use crate::rules::{GameState, Score};

fn main() -> AppExit {
    let window = Window { title: "Orchard".into(), resolution: (800, 600).into(), ..default() };
    let window = WindowPlugin { primary_window: Some(window), ..default() };
    App::new()
        .add_plugins(DefaultPlugins.set(window).set(ImagePlugin::default_nearest()))
        .insert_resource(ClearColor(Color::srgb(0.1, 0.2, 0.25)))
        .init_state::<GameState>()
        .init_resource::<Score>()
        .add_plugins((rules::plugin, hud::plugin))
        .add_systems(Update, rules::restart.run_if(input_just_pressed(KeyCode::Enter)))
        .add_plugins(RetakePlugin::default().record_to("orchard.retake"))
        .register_required_components::<Sprite, Recorded>()
        .record::<Sprite>()
        .record::<Score>()
        .record_state::<GameState>()
        .add_systems(First, toggle_replay.run_if(input_just_pressed(KeyCode::F5)))
        .run()
}

//! The camera and the line of text.

use bevy::prelude::*;

use crate::rules::{GameState, LIVES, Score};

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, show_score);
    app.add_systems(bevy_retake::ReplayUpdate, show_score);
}

fn spawn(mut commands: Commands) {
    commands.spawn((Camera2d, Msaa::Off));
    commands.spawn((Text::default(), Node { margin: UiRect::all(px(16)), ..default() }));
}

fn show_score(score: Res<Score>, state: Res<State<GameState>>, mut text: Single<&mut Text>) {
    let status = match state.get() {
        GameState::Playing => format!("Lives {}", LIVES.saturating_sub(score.lost)),
        GameState::Over => "Game over. Enter starts again.".to_owned(),
    };
    text.set_if_neq(Text(format!("Apples {}   {status}", score.caught)));
}

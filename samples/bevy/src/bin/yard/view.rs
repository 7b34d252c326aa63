//! The camera, the light and the score.

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;

use crate::crates::Score;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn)
        .add_systems(Update, show_score.run_if(resource_changed::<Score>));
    app.add_systems(bevy_retake::ReplayUpdate, show_score);
}

fn spawn(mut commands: Commands) {
    let from = |x, y, z| Transform::from_xyz(x, y, z).looking_at(Vec3::ZERO, Vec3::Y);
    commands.spawn((Camera3d::default(), Tonemapping::None, Msaa::Off, from(0.0, 5.0, 11.0)));
    commands.spawn((DirectionalLight { illuminance: 3000.0, ..default() }, from(-2.0, 5.0, 3.0)));
    commands.spawn((Text::default(), Node { margin: UiRect::all(px(16)), ..default() }));
}

fn show_score(score: Res<Score>, mut text: Single<&mut Text>) {
    text.0 = format!("Crates {}", score.0);
}

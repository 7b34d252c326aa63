//! The stage, its light and the first puppets.

use bevy::prelude::*;

use crate::puppet;

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::srgb(0.13, 0.09, 0.16)))
        .add_systems(Startup, set_stage)
        .add_systems(Update, swing_spotlight);
}

/// The parent of the live puppets, which is hidden while a show plays.
#[derive(Component)]
#[require(Transform, Visibility)]
pub struct Stage;

/// It is not recorded, and swings by the game's clock: only pausing the game stops it.
#[derive(Component)]
struct Spotlight;

fn set_stage(shapes: Res<retake_bevy_samples::Shapes>, mut commands: Commands) {
    commands.spawn((Camera2d, Msaa::Off));
    let floor = Sprite::from_color(Color::srgb(0.24, 0.15, 0.12), Vec2::new(4000.0, 1000.0));
    commands.spawn((floor, Transform::from_xyz(0.0, -640.0, -20.0)));
    commands.spawn((Spotlight, shapes.disc(230.0, Color::srgba(1.0, 0.9, 0.6, 0.04))));
    let stage = commands.spawn(Stage).id();
    for (x, hue) in [(-280.0, 10.0), (0.0, 130.0), (280.0, 220.0)] {
        commands.spawn((puppet::live(&shapes, Vec2::new(x, -30.0), hue), ChildOf(stage)));
    }
}

fn swing_spotlight(time: Res<Time>, mut light: Single<&mut Transform, With<Spotlight>>) {
    light.translation = Vec3::new(300.0 * (time.elapsed_secs() * 0.6).sin(), 0.0, -10.0);
}

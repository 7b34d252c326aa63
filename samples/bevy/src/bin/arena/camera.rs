//! The whole arena in a match, the killer in a kill cam, and the viewer's choice in the theatre.

use bevy::camera::ScalingMode;
use bevy::input::mouse::AccumulatedMouseScroll;
use bevy::prelude::*;
use bevy_retake::prelude::*;
use retake_arena::Fighter;
use retake_bevy_samples::{Theatre, axis};

use crate::kill_cam::KillCam;
use crate::looks::Drawing;

const CLOSE_UP: f32 = 0.7;
/// In metres a second.
const PAN_SPEED: f32 = 18.0;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, (direct, aim).chain().after(Drawing));
}

/// What the viewer chose in the theatre.
#[derive(Component)]
pub struct Shot {
    /// The player to follow, unless the camera is free.
    pub follows: Option<u64>,
    centre: Vec2,
    zoom: f32,
}

fn spawn(mut commands: Commands) {
    let scaling_mode = ScalingMode::AutoMin { min_width: 36.0, min_height: 30.0 };
    let projection =
        OrthographicProjection { scaling_mode, ..OrthographicProjection::default_2d() };
    let shot = Shot { follows: None, centre: Vec2::ZERO, zoom: 1.0 };
    commands.spawn((Camera2d, Msaa::Off, Projection::Orthographic(projection), shot));
}

fn direct(
    _: Single<&Theatre>,
    (keys, wheel, time): (Res<ButtonInput<KeyCode>>, Res<AccumulatedMouseScroll>, Res<Time>),
    fighters: Query<&Replayed, With<Synced<Fighter>>>,
    mut shot: Single<&mut Shot>,
) {
    if keys.just_pressed(KeyCode::Tab) {
        let later = fighters.iter().filter_map(|it| it.owner).filter(|&it| Some(it) > shot.follows);
        shot.follows = later.min();
    }
    let pan = Vec2::new(
        axis(&keys, KeyCode::KeyA, KeyCode::KeyD),
        axis(&keys, KeyCode::KeyS, KeyCode::KeyW),
    );
    shot.follows.take_if(|_| pan != Vec2::ZERO);
    shot.zoom = (shot.zoom * 0.9_f32.powf(wheel.delta.y.clamp(-3.0, 3.0))).clamp(0.2, 2.0);
    let step = pan * shot.zoom * PAN_SPEED * time.delta_secs();
    shot.centre += step;
}

fn aim(
    camera: Single<(&mut Shot, &mut Transform)>,
    fighters: Query<(&Replayed, &Transform), (With<Synced<Fighter>>, Without<Shot>)>,
    kill_cams: Query<&KillCam>,
) {
    let (mut shot, mut transform) = camera.into_inner();
    let find = |is_wanted: &dyn Fn(&Replayed) -> bool| {
        fighters.iter().find(|(it, _)| is_wanted(it)).map(|(_, at)| at.translation.truncate())
    };
    if let Some(followed) = find(&|it| it.owner == shot.follows) {
        shot.centre = followed;
    }
    let killer =
        find(&|it| kill_cams.get(it.shown_by).is_ok_and(|cam| it.owner == Some(cam.killer)));
    let (centre, zoom) = killer.map_or((shot.centre, shot.zoom), |at| (at, CLOSE_UP));
    *transform =
        Transform::from_translation(centre.extend(0.0)).with_scale(Vec3::new(zoom, zoom, 1.0));
}

//! The puppeteer's hands. None of this runs while a show plays.

use bevy::input::mouse::AccumulatedMouseScroll;
use bevy::prelude::*;
use bevy_retake::prelude::*;
use retake_bevy_samples::{Shapes, axis, cursor};

use crate::puppet::{self, Animation, Bone, CLIPS, Hat, HatLost, Tint};
use crate::stage::Stage;

pub const HELP: &str = "Drag a puppet. Then:  Wheel scale   Q/E rotate   T tint   A animation   H hat   X remove   N new";
/// From a puppet's middle to its ends, at scale 1.
const REACH: Vec2 = Vec2::new(60.0, 140.0);

pub fn plugin(app: &mut App) {
    let controls = (grab, drag, adjust, switch_clip, toggle_hat, remove, add);
    app.add_systems(Update, controls.chain().run_if(not(replaying)));
}

/// The puppet that was last grabbed, and where, while it is held.
#[derive(Component)]
struct Chosen(Option<Vec2>);

fn grab(
    buttons: Res<ButtonInput<MouseButton>>,
    (window, camera): (Single<&Window>, Single<(&Camera, &GlobalTransform)>),
    puppets: Query<(Entity, &Transform), (With<Tint>, Without<Replayed>)>,
    mut commands: Commands,
) {
    let point = cursor(&window, *camera).filter(|_| buttons.just_pressed(MouseButton::Left));
    let Some(point) = point else { return };
    let is_hit = |at: &Transform| {
        let local = at.compute_affine().inverse().transform_point3(point.extend(0.0));
        local.truncate().abs().cmple(REACH).all()
    };
    if let Some((puppet, at)) = puppets.iter().find(|(_, at)| is_hit(at)) {
        puppets.iter().for_each(|(other, _)| _ = commands.entity(other).remove::<Chosen>());
        commands.entity(puppet).insert(Chosen(Some(at.translation.truncate() - point)));
    }
}

fn drag(
    buttons: Res<ButtonInput<MouseButton>>,
    (window, camera): (Single<&Window>, Single<(&Camera, &GlobalTransform)>),
    chosen: Single<(&mut Chosen, &mut Transform)>,
) {
    let (mut chosen, mut transform) = chosen.into_inner();
    chosen.0.take_if(|_| !buttons.pressed(MouseButton::Left));
    if let Some((grip, point)) = chosen.0.zip(cursor(&window, *camera)) {
        transform.translation = (point + grip).extend(0.0);
    }
}

fn adjust(
    (keys, wheel, time): (Res<ButtonInput<KeyCode>>, Res<AccumulatedMouseScroll>, Res<Time>),
    chosen: Single<(&mut Transform, &mut Tint), With<Chosen>>,
) {
    let (mut transform, mut tint) = chosen.into_inner();
    let scale = (transform.scale.x * 1.1_f32.powf(wheel.delta.y.clamp(-3.0, 3.0))).clamp(0.3, 2.5);
    transform.scale = Vec3::new(scale, scale, 1.0);
    transform.rotate_z(2.0 * time.delta_secs() * axis(&keys, KeyCode::KeyE, KeyCode::KeyQ));
    if keys.pressed(KeyCode::KeyT) {
        tint.hue = (tint.hue + 120.0 * time.delta_secs()) % 360.0;
    }
}

fn switch_clip(
    keys: Res<ButtonInput<KeyCode>>,
    live: Res<LiveWorld>,
    mut animation: Single<&mut Animation, With<Chosen>>,
) {
    if keys.just_pressed(KeyCode::KeyA) {
        let next = CLIPS.iter().position(|clip| *clip == animation.clip).map_or(0, |it| it + 1);
        **animation = Animation { clip: CLIPS[next % CLIPS.len()].into(), start_tick: live.tick() };
    }
}

fn toggle_hat(
    keys: Res<ButtonInput<KeyCode>>,
    chosen: Single<Entity, With<Chosen>>,
    children: Query<&Children>,
    (hats, bones): (Query<(Entity, &GlobalTransform), With<Hat>>, Query<(Entity, &Bone)>),
    mut commands: Commands,
) {
    if !keys.just_pressed(KeyCode::KeyH) {
        return;
    }
    let parts = || children.iter_descendants(*chosen);
    if let Some((hat, at)) = hats.iter_many(parts()).next() {
        commands.entity(hat).despawn();
        commands.trigger(HatLost { at: at.translation() });
    } else if let Some((head, _)) = bones.iter_many(parts()).find(|it| *it.1 == Bone::Head) {
        commands.entity(head).with_child(puppet::hat());
    }
}

fn remove(
    keys: Res<ButtonInput<KeyCode>>,
    chosen: Single<Entity, With<Chosen>>,
    mut commands: Commands,
) {
    if keys.just_pressed(KeyCode::KeyX) {
        commands.entity(*chosen).despawn();
    }
}

fn add(
    (keys, shapes): (Res<ButtonInput<KeyCode>>, Res<Shapes>),
    (window, camera): (Single<&Window>, Single<(&Camera, &GlobalTransform)>),
    stage: Single<Entity, With<Stage>>,
    mut commands: Commands,
) {
    if keys.just_pressed(KeyCode::KeyN) {
        let at = cursor(&window, *camera).unwrap_or_default();
        commands.spawn((puppet::live(&shapes, at, 360.0 * fastrand::f32()), ChildOf(*stage)));
    }
}

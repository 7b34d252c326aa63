//! What a puppet is, and how it is drawn: the same live and in a replay.

use bevy::prelude::*;
use bevy::sprite::Anchor;
use bevy_retake::prelude::*;
use bevy_retake::retake::Blend;
use retake_bevy_samples::Shapes;

pub const CLIPS: [&str; 4] = ["idle", "wave", "walk", "dance"];

pub fn plugin(app: &mut App) {
    let tint = Options::new().precision(0.5).field("hue", |hue| hue.blend(Blend::Angle));
    app.record_with::<Tint>(tint)
        .record::<Animation>()
        .record_event::<HatLost>()
        .add_observer(dress)
        .add_observer(|lost: On<HatLost>, commands: Commands| drop_hat(&lost, commands))
        .add_observer(|lost: On<Played<HatLost>>, commands: Commands| {
            drop_hat(&lost.event, commands)
        })
        .add_observer(sweep_hats)
        .add_systems(Update, (paint, animate, fall));
}

#[derive(Component, Reflect)]
pub struct Tint {
    pub hue: f32,
}

/// All that is recorded of an animation. The pose at any moment follows from it, in reverse too.
#[derive(Component, Reflect)]
pub struct Animation {
    pub clip: String,
    pub start_tick: u64,
}

#[derive(Event, Reflect)]
pub struct HatLost {
    pub at: Vec3,
}

#[derive(Component, Clone, Copy, PartialEq)]
pub enum Bone {
    Head,
    /// On the side with this sign.
    Arm(f32),
    Leg(f32),
}

#[derive(Component)]
pub struct Hat;

/// Takes its puppet's tint, at this lightness.
#[derive(Component)]
struct Cloth(f32);

/// A hat in the air, at this upward speed. It is an effect, and is not recorded.
#[derive(Component)]
struct Falling(f32);

pub fn live(shapes: &Shapes, at: Vec2, hue: f32) -> impl Bundle + use<> {
    let animation = Animation { clip: CLIPS[0].into(), start_tick: 0 };
    let at = Transform::from_translation(at.extend(0.0));
    (Recorded::new("puppet"), at, Tint { hue }, animation, body(shapes))
}

/// The hat is a keyed part: a replay moves or hides the one that this template makes.
pub fn hat() -> impl Bundle {
    (Hat, Recorded::new("hat").key("hat"), Transform::from_xyz(0.0, 58.0, 0.2), felt())
}

fn felt() -> impl Bundle {
    let color = Color::srgb(0.95, 0.78, 0.3);
    let crown = (Sprite::from_color(color, Vec2::new(42.0, 38.0)), Anchor::BOTTOM_CENTER);
    (Sprite::from_color(color, Vec2::new(76.0, 9.0)), children![crown])
}

fn body(shapes: &Shapes) -> impl Bundle + use<> {
    let cloth = |width, height| Sprite::from_color(Color::WHITE, Vec2::new(width, height));
    let limb = |bone, x, y| {
        (bone, Cloth(0.42), cloth(18.0, 72.0), Anchor::TOP_CENTER, Transform::from_xyz(x, y, -0.1))
    };
    let eye = |x| (shapes.disc(4.0, Color::BLACK), Transform::from_xyz(x, 36.0, 0.1));
    let face =
        (shapes.disc(34.0, Color::srgb(0.96, 0.85, 0.72)), Transform::from_xyz(0.0, 32.0, 0.0));
    let neck = (Bone::Head, Transform::from_xyz(0.0, 46.0, 0.1), Visibility::Inherited);
    let parts = children![
        (Cloth(0.58), cloth(68.0, 96.0)),
        (neck, children![face, eye(-12.0), eye(12.0), hat()]),
        limb(Bone::Arm(-1.0), -38.0, 42.0),
        limb(Bone::Arm(1.0), 38.0, 42.0),
        limb(Bone::Leg(-1.0), -18.0, -42.0),
        limb(Bone::Leg(1.0), 18.0, -42.0),
    ];
    (Visibility::Inherited, parts)
}

fn dress(spawned: On<TemplateSpawned>, shapes: Res<Shapes>, mut commands: Commands) {
    if &*spawned.template == "puppet" {
        commands.entity(spawned.entity).insert(body(&shapes));
    }
}

fn paint(
    puppets: Query<(Entity, &Tint), Changed<Tint>>,
    children: Query<&Children>,
    mut cloths: Query<(&Cloth, &mut Sprite)>,
) {
    for (puppet, tint) in &puppets {
        let mut parts = cloths.iter_many_mut(children.iter_descendants(puppet));
        while let Some((cloth, mut sprite)) = parts.fetch_next() {
            sprite.color = Color::hsl(tint.hue.rem_euclid(360.0), 0.65, cloth.0);
        }
    }
}

fn animate(
    puppets: Query<(&Animation, Option<&Replayed>)>,
    mut bones: Query<(&Bone, &ChildOf, &mut Transform)>,
    players: Query<&ReplayPlayer>,
    (live, fixed): (Res<LiveWorld>, Res<Time<Fixed>>),
) {
    for (bone, child_of, mut transform) in &mut bones {
        let Ok((animation, replayed)) = puppets.get(child_of.parent()) else { continue };
        let tick = match replayed {
            Some(replayed) => players.get(replayed.shown_by).ok().and_then(ReplayPlayer::tick),
            None => Some(live.tick() as f64 + fixed.overstep_fraction_f64()),
        };
        let age =
            (tick.unwrap_or_default() - animation.start_tick as f64) / live.schema().tick_rate();
        transform.rotation = Quat::from_rotation_z(pose(&animation.clip, *bone, age as f32));
    }
}

/// A bone's angle, so many seconds into a clip.
fn pose(clip: &str, bone: Bone, age: f32) -> f32 {
    let swing = |rate: f32| (age * rate).sin();
    match (clip, bone) {
        ("wave", Bone::Arm(1.0)) => (age * 10.0).min(2.5) + 0.4 * swing(9.0),
        ("walk", Bone::Arm(side)) => side * (0.3 - 0.4 * swing(6.0)),
        ("walk", Bone::Leg(side)) => side * 0.45 * swing(6.0),
        ("dance", Bone::Arm(side)) => side * 1.9 + 0.7 * swing(7.0),
        ("dance", Bone::Leg(side)) => side * 0.35 + 0.4 * swing(7.0),
        ("dance", Bone::Head) => 0.3 * swing(7.0),
        (_, Bone::Arm(side)) => side * (0.2 + 0.05 * swing(2.0)),
        (_, Bone::Head) => 0.05 * swing(1.3),
        (_, Bone::Leg(_)) => 0.0,
    }
}

fn drop_hat(lost: &HatLost, mut commands: Commands) {
    commands.spawn((Falling(420.0), Transform::from_translation(lost.at), felt()));
}

fn fall(
    time: Res<Time>,
    mut hats: Query<(Entity, &mut Falling, &mut Transform)>,
    mut commands: Commands,
) {
    for (hat, mut falling, mut transform) in &mut hats {
        falling.0 -= 700.0 * time.delta_secs();
        transform.translation += Vec3::new(120.0, falling.0, 0.0) * time.delta_secs();
        transform.rotate_z(-5.0 * time.delta_secs());
        if transform.translation.y < -1000.0 {
            commands.entity(hat).despawn();
        }
    }
}

fn sweep_hats(_: On<ReplayJumped>, hats: Query<Entity, With<Falling>>, mut commands: Commands) {
    hats.iter().for_each(|hat| commands.entity(hat).despawn());
}

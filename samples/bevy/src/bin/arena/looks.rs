//! Draws the arena. Nothing here knows whether it shows the match, a kill cam or a replay.

use bevy::prelude::*;
use bevy::sprite::Anchor;
use bevy_retake::abilities::retake_abilities::CueKind;
use bevy_retake::abilities::{Attributes, Cue};
use bevy_retake::net::NetClient;
use bevy_retake::prelude::*;
use retake_arena::{Beam, Block, Body, Fighter, Look, Pickup};
use retake_bevy_samples::Shapes;

use crate::kill_cam::Shows;
use crate::play::Mine;

const FIGHTER_RADIUS: f32 = 0.6;
const BAR: Vec2 = Vec2::new(1.4, 0.14);
const FLASH_SECONDS: f32 = 0.25;

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::srgb_u8(0x14, 0x18, 0x22)))
        .add_systems(Startup, lay_floor)
        .add_observer(dress)
        .add_observer(play_cue)
        .add_systems(Update, (place, turn, show_or_hide, fill_bars, fade).in_set(Drawing));
}

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Drawing;

/// Turns with its parent's `Body`. Names and bars stay upright.
#[derive(Component)]
struct Turns;

#[derive(Component)]
struct HealthBar;

/// A ring that lasts as long as the cue with this name.
#[derive(Component)]
struct Aura(String);

/// The seconds that a flash has left.
#[derive(Component)]
struct Flash(f32);

fn rgb(code: u32) -> Color {
    let [_, red, green, blue] = code.to_be_bytes();
    Color::srgb_u8(red, green, blue)
}

fn lay_floor(mut commands: Commands) {
    commands.spawn(Sprite::from_color(rgb(0x1c2230), Vec2::new(33.0, 21.0)));
}

fn dress(
    spawned: On<TemplateSpawned>,
    states: Query<(
        &Replayed,
        Option<&Synced<Block>>,
        Option<&Synced<Beam>>,
        Option<&Synced<Fighter>>,
    )>,
    clients: Query<&NetClient>,
    shapes: Res<Shapes>,
    mut commands: Commands,
) {
    let Ok((replayed, block, beam, fighter)) = states.get(spawned.entity) else { return };
    let mut entity = commands.entity(spawned.entity);
    let size = block.map_or(Vec2::ONE, |block| block.size.into());
    let (depth, sprite) = match &*spawned.template {
        "wall" => (1.0, Sprite::from_color(rgb(0x566074), size)),
        "crate" => (1.0, Sprite::from_color(rgb(0x9a7448), size)),
        "haste" => (1.0, shapes.ring(0.5, rgb(0x4be3c3))),
        "nova" => (2.0, shapes.disc(4.0, rgb(0x8fdcff).with_alpha(0.2))),
        "fireball" => (4.0, shapes.disc(0.28, rgb(0xff8a3d))),
        "dart" => (4.0, shapes.disc(0.14, rgb(0x8fe34b))),
        "bolt" => (4.0, shapes.disc(0.36, rgb(0xffe45c))),
        "fighter" => {
            let hue = (replayed.owner.unwrap_or(0) % 360 * 137 + 70) % 360;
            (3.0, shapes.disc(FIGHTER_RADIUS, Color::hsl(hue as f32, 0.7, 0.6)))
        }
        "beam" => {
            entity.insert((Transform::from_xyz(0.0, 0.0, 2.0), Visibility::Inherited));
            let size = Vec2::new(beam.map_or(0.0, |beam| beam.length), 0.16);
            entity.with_child((
                Turns,
                Sprite::from_color(rgb(0xff5ca8), size),
                Anchor::CENTER_LEFT,
            ));
            return;
        }
        // The walls' sizes are in the state, so there is no map to load and bind them to.
        "level" => {
            entity.insert((SpawnParts, Transform::default(), Visibility::Inherited));
            return;
        }
        _ => return,
    };
    entity.insert((sprite, Transform::from_xyz(0.0, 0.0, depth)));
    let Some(fighter) = fighter else { return };
    let at = |x, y| Transform::from_xyz(x, y, 0.1);
    entity.insert(children![
        (
            Turns,
            Sprite::from_color(Color::WHITE, Vec2::new(0.9, 0.16)),
            Anchor::CENTER_LEFT,
            at(0.0, 0.0)
        ),
        (
            HealthBar,
            Sprite::from_color(rgb(0x6fe07a), BAR),
            Anchor::CENTER_LEFT,
            at(-BAR.x / 2.0, 1.0)
        ),
        (
            Text2d::new(&fighter.name),
            TextFont::from_font_size(20.0),
            at(0.0, 1.45).with_scale(Vec3::splat(0.025))
        ),
    ]);
    let client = clients.get(replayed.shown_by).ok().and_then(NetClient::client);
    if client.is_some_and(|client| client.owner() == replayed.owner) {
        entity.insert(Mine).with_child((shapes.ring(0.72, Color::WHITE), at(0.0, 0.0)));
    }
}

fn place(
    mut bodies: Query<(&Synced<Body>, &Replayed, &mut Transform)>,
    clients: Query<&NetClient>,
) {
    for (body, replayed, mut transform) in &mut bodies {
        let client = clients.get(replayed.shown_by).ok().and_then(NetClient::client);
        let [dx, dy, _] = client.map_or([0.0; 3], |client| client.smoothing_offset(replayed.id));
        let translation =
            Vec3::new(body.position[0] + dx, body.position[1] + dy, transform.translation.z);
        transform.set_if_neq(Transform { translation, ..*transform });
    }
}

fn turn(mut parts: Query<(&ChildOf, &mut Transform), With<Turns>>, bodies: Query<&Synced<Body>>) {
    for (child_of, mut transform) in &mut parts {
        if let Ok(body) = bodies.get(child_of.parent()) {
            transform.rotation = Quat::from_rotation_z(Vec2::from(body.facing).to_angle());
        }
    }
}

fn show_or_hide(
    mut all: Query<(&Replayed, Option<&Synced<Look>>, Option<&Synced<Pickup>>, &mut Visibility)>,
    shares: Query<&Shows>,
) {
    for (replayed, look, pickup, mut visibility) in &mut all {
        let is_shown = look.is_none_or(|look| look.visible)
            && pickup.is_none_or(|pickup| pickup.ready)
            && shares.get(replayed.shown_by).ok().is_none_or(|it| it.includes(replayed.owner));
        visibility.set_if_neq(if is_shown { Visibility::Inherited } else { Visibility::Hidden });
    }
}

fn fill_bars(
    mut bars: Query<(&ChildOf, &mut Transform), With<HealthBar>>,
    all: Query<&Attributes>,
) {
    for (child_of, mut transform) in &mut bars {
        let health = all.get(child_of.parent()).ok().and_then(|it| it.get("health"));
        transform.scale.x = health.unwrap_or(0.0) as f32 / 100.0;
    }
}

fn play_cue(
    cue: On<Cue>,
    auras: Query<(Entity, &Aura, &ChildOf)>,
    shapes: Res<Shapes>,
    mut commands: Commands,
) {
    let ring = |radius, color| shapes.ring(radius, rgb(color));
    let sprite = match cue.name.as_str() {
        "hit" => shapes.disc(0.95, rgb(0xff4040)),
        "shield" => shapes.disc(1.05, rgb(0x7ab8ff).with_alpha(0.35)),
        "frozen" => shapes.disc(0.7, rgb(0xc8f0ff).with_alpha(0.8)),
        "brace" => ring(1.05, 0x7ab8ff),
        "charge" => ring(0.95, 0xffe45c),
        "poisoned" => ring(0.82, 0x8fe34b),
        "hasted" | "dash" => ring(0.88, 0x4be3c3),
        "mending" => ring(0.76, 0xff9ecb),
        _ => return,
    };
    let look = (sprite, Transform::from_xyz(0.0, 0.0, 0.05), ChildOf(cue.entity));
    match cue.kind {
        CueKind::Fired => _ = commands.spawn((look, Flash(FLASH_SECONDS))),
        CueKind::Started | CueKind::Running => _ = commands.spawn((look, Aura(cue.name.clone()))),
        _ => {
            let mut own = auras.iter().filter(|(_, _, child_of)| child_of.parent() == cue.entity);
            if let Some((aura, ..)) = own.find(|(_, aura, _)| aura.0 == cue.name) {
                commands.entity(aura).despawn();
            }
        }
    }
}

fn fade(
    time: Res<Time>,
    mut flashes: Query<(Entity, &mut Flash, &mut Sprite)>,
    mut commands: Commands,
) {
    for (entity, mut flash, mut sprite) in &mut flashes {
        sprite.color.set_alpha(0.6 * flash.0 / FLASH_SECONDS);
        flash.0 -= time.delta_secs();
        if flash.0 <= 0.0 {
            commands.entity(entity).try_despawn();
        }
    }
}

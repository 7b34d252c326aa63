//! The player's robot: its body, its controls and its animations.

use std::time::Duration;

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy::world_serialization::WorldInstanceReady;

const MODEL: &str = "robot.gltf";
const SPEED: f32 = 2.0;
const EDGE: f32 = 4.3;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(FixedUpdate, walk).add_systems(Update, animate);
}

#[derive(Component)]
struct Robot;

#[derive(Resource)]
struct Clips {
    graph: Handle<AnimationGraph>,
    idle: AnimationNodeIndex,
    walk: AnimationNodeIndex,
}

fn spawn(
    assets: Res<AssetServer>,
    mut graphs: ResMut<Assets<AnimationGraph>>,
    mut commands: Commands,
) {
    let clips = [0, 1].map(|index| assets.load(GltfAssetLabel::Animation(index).from_asset(MODEL)));
    let (graph, nodes) = AnimationGraph::from_clips(clips);
    commands.insert_resource(Clips { graph: graphs.add(graph), idle: nodes[0], walk: nodes[1] });
    let model = WorldAssetRoot(assets.load(GltfAssetLabel::Scene(0).from_asset(MODEL)));
    let body = (RigidBody::Kinematic, Collider::cuboid(1.1, 1.8, 0.6));
    commands.spawn((Robot, model, body, Transform::from_xyz(-2.0, 0.9, 0.0))).observe(add_graph);
}

fn add_graph(
    ready: On<WorldInstanceReady>,
    children: Query<&Children>,
    players: Query<Entity, With<AnimationPlayer>>,
    clips: Res<Clips>,
    mut commands: Commands,
) {
    for player in players.iter_many(children.iter_descendants(ready.entity)) {
        let graph = AnimationGraphHandle(clips.graph.clone());
        commands.entity(player).insert((graph, AnimationTransitions::new()));
    }
}

fn walk(
    keys: Res<ButtonInput<KeyCode>>,
    robot: Single<(&mut LinearVelocity, &mut Transform), With<Robot>>,
) {
    let (mut velocity, mut transform) = robot.into_inner();
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let x = axis(KeyCode::ArrowLeft, KeyCode::ArrowRight);
    let way = Vec3::new(x, 0.0, axis(KeyCode::ArrowUp, KeyCode::ArrowDown)).normalize_or_zero();
    let stays_in_yard = (transform.translation + 0.1 * way).xz().abs().max_element() < EDGE;
    velocity.0 = if stays_in_yard { SPEED * way } else { Vec3::ZERO };
    if way != Vec3::ZERO {
        transform.look_to(way, Vec3::Y);
    }
}

fn animate(
    velocity: Single<&LinearVelocity, With<Robot>>,
    rig: Single<(&mut AnimationPlayer, &mut AnimationTransitions)>,
    clips: Res<Clips>,
) {
    let (mut player, mut transitions) = rig.into_inner();
    let wanted = if velocity.0 == Vec3::ZERO { clips.idle } else { clips.walk };
    if transitions.get_main_animation() != Some(wanted) {
        transitions.play(&mut player, wanted, Duration::from_millis(200)).repeat();
    }
}

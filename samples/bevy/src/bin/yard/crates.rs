//! The floor, and the crates that are to be pushed off it.

use avian3d::prelude::*;
use bevy::prelude::*;

const SIZE: f32 = 0.8;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, (lay_floor, stack)).add_systems(FixedUpdate, count_fallen);
}

#[derive(Resource, Reflect, Default)]
pub struct Score(pub u32);

#[derive(Component)]
struct Crate;

fn prop(assets: &AssetServer, index: usize) -> impl Bundle + use<> {
    let mesh = assets.load(format!("props.gltf#Mesh{index}/Primitive0"));
    let material = assets.load(format!("props.gltf#Material{index}/std"));
    (Mesh3d(mesh), MeshMaterial3d::<StandardMaterial>(material))
}

fn lay_floor(assets: Res<AssetServer>, mut commands: Commands) {
    let body = (RigidBody::Static, Collider::cuboid(9.0, 0.4, 9.0));
    commands.spawn((body, prop(&assets, 0), Transform::from_xyz(0.0, -0.2, 0.0)));
}

pub fn stack(assets: Res<AssetServer>, mut commands: Commands) {
    for (z, level) in [(-0.45, 0.0), (0.45, 0.0), (0.0, 1.0)] {
        let at = Transform::from_xyz(2.0, 1.0 + level * 1.2, z);
        let body = (RigidBody::Dynamic, Collider::cuboid(SIZE, SIZE, SIZE));
        commands.spawn((Crate, body, prop(&assets, 1), at));
    }
}

fn count_fallen(
    crates: Query<(Entity, &Transform), With<Crate>>,
    mut score: ResMut<Score>,
    mut commands: Commands,
) {
    for (fallen, _) in crates.iter().filter(|(_, at)| at.translation.y < -4.0) {
        commands.entity(fallen).despawn();
        score.0 += 1;
    }
}

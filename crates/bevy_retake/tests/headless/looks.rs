//! Asset handles and animations.

use std::time::Duration;

use bevy::animation::{AnimatedBy, AnimationPlugin, AnimationTargetId, animated_field};
use bevy::asset::io::Reader;
use bevy::asset::uuid::Uuid;
use bevy::asset::{AssetLoader, LoadContext};
use bevy::prelude::*;
use bevy::sprite::Anchor;
use bevy::world_serialization::WorldSerializationPlugin;
use bevy_retake::prelude::*;
use tempfile::TempDir;

use crate::game::*;

/// Makes one asset of any file with its extension.
#[derive(TypePath)]
struct Loader<A: Asset>(&'static [&'static str], fn() -> A);

impl<A: Asset> AssetLoader for Loader<A> {
    type Asset = A;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        _: &mut dyn Reader,
        _: &(),
        _: &mut LoadContext<'_>,
    ) -> std::io::Result<A> {
        Ok(self.1())
    }

    fn extensions(&self) -> &[&str] {
        self.0
    }
}

fn arm() -> AnimationTargetId {
    AnimationTargetId::from_name(&Name::new("arm"))
}

/// Moves the arm from 0 to 1 along x in a second.
fn wave() -> AnimationClip {
    let keys = AnimatableKeyframeCurve::new([(0.0, Vec3::ZERO), (1.0, Vec3::X)]).unwrap();
    let mut clip = AnimationClip::default();
    clip.add_curve_to_target(
        arm(),
        AnimatableCurve::new(animated_field!(Transform::translation), keys),
    );
    clip
}

fn robot() -> WorldAsset {
    let mut scene = World::new();
    let rig =
        scene.spawn((Name::new("rig"), Transform::default(), AnimationPlayer::default())).id();
    scene.spawn((Name::new("arm"), Transform::default(), arm(), AnimatedBy(rig), ChildOf(rig)));
    WorldAsset::new(scene)
}

fn files() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in ["sheet.image", "cube.mesh", "wave.clip", "robot.scene"] {
        std::fs::write(folder.path().join(name), "").unwrap();
    }
    folder
}

#[derive(Component, Reflect, Debug, PartialEq)]
struct Skin(Option<Handle<Image>>);

fn game_in(folder: &TempDir) -> App {
    let file_path = folder.path().to_str().unwrap().to_owned();
    game_with(|app| {
        app.add_plugins((AssetPlugin { file_path, ..default() }, WorldSerializationPlugin))
            .add_plugins(AnimationPlugin)
            .init_asset::<Image>()
            .init_asset::<Mesh>()
            .init_asset::<TextureAtlasLayout>()
            .register_asset_loader(Loader(&["image"], Image::default))
            .register_asset_loader(Loader(&["mesh"], || Mesh::from(Cuboid::default())))
            .register_asset_loader(Loader(&["clip"], wave))
            .register_asset_loader(Loader(&["scene"], robot))
            .register_type::<(Name, Transform, GlobalTransform, TransformTreeChanged)>()
            .register_type::<(AnimationPlayer, AnimationTargetId, AnimatedBy)>()
            .register_type::<ChildOf>()
            .register_type::<Children>()
            .record::<Sprite>()
            .record::<Mesh3d>()
            .record::<Skin>()
            .record::<WorldAssetRoot>()
            .record_animations();
    })
}

fn load<A: Asset>(app: &App, path: &'static str) -> Handle<A> {
    app.world().resource::<AssetServer>().load(path)
}

fn wait_until(app: &mut App, mut is_ready: impl FnMut(&mut App) -> bool) {
    for _ in 0..10_000 {
        if is_ready(app) {
            return;
        }
        app.ticks(1);
        std::thread::sleep(Duration::from_millis(1));
    }
    panic!("an asset never came");
}

#[test]
fn handles_play_in_another_run_with_no_observer() {
    let folder = files();
    let mut live = game_in(&folder);
    let mut layout = TextureAtlasLayout::from_grid(UVec2::splat(16), 4, 3, Some(UVec2::ONE), None);
    layout.add_texture(URect::new(3, 4, 5, 9));
    let atlas = TextureAtlas { layout: live.world_mut().add_asset(layout.clone()), index: 2 };
    let sprite = Sprite::from_atlas_image(load(&live, "sheet.image"), atlas);
    let (mesh, skin) = (Mesh3d(load(&live, "cube.mesh")), Skin(Some(load(&live, "sheet.image"))));
    let ada = live.spawn((ship("Ada"), sprite, Anchor::BOTTOM_CENTER, mesh, skin));
    let fixed = || Skin(Some(Handle::from(Uuid::from_u128(7))));
    live.ticks(1);
    live.edit(ada).insert(Skin(None));
    live.edit(ada).get_mut::<Sprite>().unwrap().texture_atlas.as_mut().unwrap().index = 5;
    live.ticks(1);
    live.edit(ada).insert(fixed());
    live.ticks(1);

    let mut app = game_in(&folder);
    let player = app.play(ReplayPlayer::new(live.replay()));
    let (ada, image) = (app.named(player, "Ada"), load::<Image>(&app, "sheet.image"));
    for (tick, index, skin) in
        [(1, 5, Skin(None)), (2, 5, fixed()), (0, 2, Skin(Some(image.clone())))]
    {
        app.seek(player, tick);
        let sprite = app.get::<Sprite>(ada).unwrap().clone();
        let atlas = sprite.texture_atlas.unwrap();
        assert_eq!((&sprite.image, atlas.index, app.get(ada)), (&image, index, Some(&skin)));
        let layouts = app.world().resource::<Assets<TextureAtlasLayout>>();
        assert_eq!(layouts.get(&atlas.layout), Some(&layout));
    }
    assert_eq!(app.get(ada), Some(&Anchor::BOTTOM_CENTER));
    let mesh = app.get::<Mesh3d>(ada).unwrap().0.clone();
    wait_until(&mut app, |app| app.world().resource::<Assets<Mesh>>().contains(&mesh));
    assert_eq!(app.errors(), [""; 0]);
}

#[test]
fn a_handle_with_no_path_is_reported_once_and_plays_in_its_own_run() {
    let folder = files();
    let mut live = game_in(&folder);
    let [first, _] = ["Ada", "Bob"].map(|name| {
        let mesh = live.world_mut().add_asset::<Mesh>(Cuboid::default());
        let id = mesh.id();
        let entity = live.spawn((ship(name), Mesh3d(mesh)));
        live.ticks(2);
        live.edit(entity).despawn();
        id
    });
    live.ticks(5);
    let [error] = &live.errors()[..] else { panic!("one report was due") };
    assert!(error.contains("`Mesh3d` has no path"), "{error}");

    let replay = live.replay();
    let mut other = game_in(&folder);
    // It has the index that the first mesh has in the other run.
    let _decoy = other.world_mut().add_asset::<Mesh>(Cuboid::default());
    for (app, expected) in [(&mut live, first), (&mut other, AssetId::default())] {
        let player = app.play(ReplayPlayer::new(replay.clone()).alongside());
        let ada = app.named(player, "Ada");
        assert_eq!(app.get::<Mesh3d>(ada).unwrap().id(), expected);
    }
    assert!(live.world().resource::<Assets<Mesh>>().contains(first));
    live.frame_time(Duration::from_millis(250));
    let cam = live.world_mut().query_filtered::<Entity, With<ReplayPlayer>>().single(live.world());
    live.edit(cam.unwrap()).despawn();
    live.ticks(250);
    assert!(!live.world().resource::<Assets<Mesh>>().contains(first));
}

#[test]
fn the_games_systems_do_not_meet_a_kill_cams_animation_player() {
    let folder = files();
    let mut app = game_in(&folder);
    let ada = app.spawn((ship("Ada"), AnimationPlayer::default()));
    app.ticks(20);
    let heal = |_: Single<&mut AnimationPlayer>, mut health: Single<&mut Health>| health.0 += 1;
    app.add_systems(Update, heal);
    let replay = app.replay();
    app.spawn(ReplayPlayer::new(replay).alongside());
    app.ticks(10);
    assert_eq!((app.get(ada).copied(), app.count::<AnimationPlayer>()), (Some(Health(110)), 2));
}

#[test]
fn a_scene_and_its_animation_hold_through_seeks_and_in_reverse() {
    let folder = files();
    let mut live = game_in(&folder);
    let clip = load::<AnimationClip>(&live, "wave.clip");
    let root = WorldAssetRoot(load(&live, "robot.scene"));
    let robot = live.spawn((Recorded::new("robot"), Name::new("robot"), root));
    let has_clip = |app: &App, clip| app.world().resource::<Assets<AnimationClip>>().contains(clip);
    wait_until(&mut live, |app| {
        has_clip(app, clip.id()) && !app.all_named(robot, "arm").is_empty()
    });
    let (rig, arm) = (live.named(robot, "rig"), live.named(robot, "arm"));
    let (graph, node) = AnimationGraph::from_clip(clip);
    let graph = AnimationGraphHandle(live.world_mut().add_asset(graph));
    live.edit(rig).insert(graph).get_mut::<AnimationPlayer>().unwrap().play(node).repeat();
    live.ticks(3);

    // What the step of each tick saw: the pose and the weight from the frame before.
    let mut history = Vec::new();
    for tick in 0..150 {
        let weight = |app: &mut App| {
            app.get::<AnimationPlayer>(rig).unwrap().animation(node).unwrap().weight()
        };
        history.push((live.live().replay_tick(), live.x(arm), weight(&mut live)));
        if tick == 70 {
            let mut rig = live.edit(rig);
            let mut player = rig.get_mut::<AnimationPlayer>().unwrap();
            player.animation_mut(node).unwrap().set_speed(1.5).set_weight(0.5);
        }
        live.ticks(1);
    }

    let mut app = game_in(&folder);
    let player = app.play(ReplayPlayer::new(live.replay()).in_place());
    app.seek(player, history[0].0);
    let clip = load::<AnimationClip>(&app, "wave.clip");
    wait_until(&mut app, |app| {
        has_clip(app, clip.id()) && !app.get::<ReplayPlayer>(player).unwrap().is_loading()
    });
    app.ticks(3);
    let (rig, arm) = (app.named(player, "rig"), app.named(player, "arm"));
    let check = |app: &mut App, index: usize| {
        let (_, x, weight) = history[index];
        let shown = app.get::<AnimationPlayer>(rig).unwrap().animation(node).unwrap().weight();
        assert!((app.x(arm) - x).abs() < 0.002, "{} for {x} at {index}", app.x(arm));
        assert_eq!(shown, weight);
    };
    for index in [10, 140, 60, 20, 100] {
        app.seek(player, history[index].0);
        app.ticks(3);
        check(&mut app, index);
    }
    app.playback(player).set_speed(-1.0).unwrap();
    app.playback(player).play();
    for index in (75..100).rev() {
        app.ticks(1);
        check(&mut app, index);
    }
    assert_eq!(app.errors(), [""; 0]);
}

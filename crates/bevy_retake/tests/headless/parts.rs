use bevy::prelude::*;
use bevy::world_serialization::WorldSerializationPlugin;
use bevy_retake::prelude::*;
use bevy_retake::retake::{self, Key, Spawn};

use crate::game::*;

fn part(key: &'static str) -> impl Bundle {
    (Recorded::new("wall").key(key), Name::new(key), Transform::default(), Health(10))
}

/// The level `level` has two walls, of which one is hit at tick 3 and breaks at tick 5.
fn siege(app: &mut App, level: Option<Entity>) -> Replay {
    let walls = [app.spawn(part("north")), app.spawn(part("south"))];
    level.into_iter().for_each(|level| _ = app.edit(level).add_children(&walls));
    app.ticks(3);
    app.edit(walls[0]).insert(Health(4));
    app.edit(walls[1]).remove::<Health>();
    app.ticks(2);
    app.edit(walls[0]).despawn();
    app.ticks(5);
    app.replay()
}

#[test]
fn level_entity_is_restored_not_respawned() {
    let replay = siege(&mut game(), None);
    let mut app = game();
    app.listen::<TemplateSpawned>();
    let level = app.spawn(Transform::default());
    let [north, south] = ["north", "south"].map(|key| app.spawn((part(key), ChildOf(level))));
    app.ticks(1);

    let player = app.play(ReplayPlayer::new(replay).bind_level().last(TICK));
    assert_eq!(app.all_named(level, "north"), []);
    assert_eq!(app.get::<Health>(south), None);
    app.seek(player, 4);
    assert_eq!((app.named(level, "north"), app.get(north).copied()), (north, Some(Health(4))));
    app.seek(player, 8);
    assert!(app.seen::<TemplateSpawned>().is_empty());

    app.edit(player).despawn();
    app.ticks(1);
    assert_eq!((app.named(level, "north"), app.count::<Replayed>()), (north, 0));
    assert_eq!([north, south].map(|it| app.get(it).copied()), [Some(Health(10)); 2]);
    let mut own = bevy_retake::retake::Player::untyped(&app.replay());
    own.step().unwrap();
    while let Some(frame) = own.step().unwrap() {
        assert!(frame.changes().is_empty(), "{frame:?}");
    }
}

#[test]
fn a_kill_cam_has_walls_of_its_own() {
    let mut app = game();
    let replay = siege(&mut app, None);
    let player = app.play(ReplayPlayer::new(replay));
    app.named(player, "north");
    app.named(player, "south");
    assert_eq!((app.count::<Name>(), app.count::<Replayed>()), (3, 2));
}

#[test]
fn a_bare_level_has_its_parts_spawned() {
    let mut app = game();
    let level = app.spawn(Recorded::new("level"));
    let replay = siege(&mut app, Some(level));
    app.add_observer(|it: On<TemplateSpawned>, mut commands: Commands| {
        commands.entity(it.entity).insert(SpawnParts);
    });
    let player = app.play(ReplayPlayer::new(replay));
    for (tick, count) in [(0, 1), (8, 0), (2, 1)] {
        app.seek(player, tick);
        assert_eq!(app.all_named(player, "north").len(), count);
    }
}

#[test]
fn prefab_part_is_bound_not_spawned() {
    let mut live = game();
    let (ada, bob) = (live.spawn(ship("Ada")), live.spawn(ship("Bob")));
    let hat = live.spawn((part("hat"), ChildOf(ada)));
    live.spawn((part("hat"), ChildOf(bob)));
    live.ticks(2);
    live.edit(hat).insert((ChildOf(bob), Health(3)));
    live.ticks(2);
    live.edit(ada).despawn();
    live.ticks(2);

    let mut app = game();
    app.add_observer(|it: On<TemplateSpawned>, mut commands: Commands| {
        if &*it.template == "ship" {
            commands.entity(it.entity).with_child((Name::new("head"), children![part("hat")]));
        }
    });
    let player = app.play(ReplayPlayer::new(live.replay()));
    for (tick, on_bob) in [(0, 1), (3, 2), (5, 2), (1, 1), (5, 2), (2, 2), (0, 1)] {
        app.seek(player, tick);
        let bob = app.named(player, "Bob");
        let hats = (app.all_named(player, "hat").len(), app.all_named(bob, "hat").len());
        assert_eq!(hats, (2, on_bob), "at tick {tick}");
    }
    let ada = app.named(player, "Ada");
    let (hat, head) = (app.named(ada, "hat"), app.named(ada, "head"));
    assert_eq!((app.parent(hat), app.get(hat).copied()), (head, Some(Health(10))));
    assert!(app.live().world().is_empty() && app.errors().is_empty());
}

fn scene_game() -> (App, Handle<WorldAsset>) {
    let app = game_with(|app| {
        app.add_plugins((AssetPlugin::default(), WorldSerializationPlugin));
        app.register_type::<Name>().register_type::<Transform>().register_type::<GlobalTransform>();
        app.register_type::<TransformTreeChanged>()
            .register_type::<ChildOf>()
            .register_type::<Children>();
    });
    let handle = app.world().resource::<Assets<WorldAsset>>().reserve_handle();
    (app, handle)
}

fn load_scene(app: &mut App, handle: &Handle<WorldAsset>) {
    let mut scene = World::new();
    let hand = (Name::new("hand"), Transform::default());
    scene.spawn((Name::new("arm"), Transform::default(), children![hand]));
    let mut scenes = app.world_mut().resource_mut::<Assets<WorldAsset>>();
    scenes.insert(handle, WorldAsset::new(scene)).unwrap();
}

fn waving_robot() -> Replay {
    let (mut live, scene) = scene_game();
    load_scene(&mut live, &scene);
    let robot = live.spawn((Recorded::new("robot").named_parts(), WorldAssetRoot(scene)));
    live.ticks(2);
    let hand = live.named(robot, "hand");
    live.edit(hand).insert(Speed(1.0));
    live.ticks(30);
    live.replay()
}

#[test]
fn playback_waits_for_a_scene_and_binds_its_children() {
    let (mut app, scene) = scene_game();
    let root = WorldAssetRoot(scene.clone());
    app.add_observer(move |it: On<TemplateSpawned>, mut commands: Commands| {
        commands.entity(it.entity).insert(root.clone());
    });
    let player = app.play(ReplayPlayer::new(waving_robot()));
    app.ticks(20);
    assert!(app.get::<ReplayPlayer>(player).unwrap().is_loading());
    assert_eq!(app.playback(player).elapsed(), TICK);

    load_scene(&mut app, &scene);
    app.ticks(10);
    assert!(app.playback(player).elapsed() > TICK * 5);
    app.seek(player, 21);
    let (arm, hand) = (app.named(player, "arm"), app.named(player, "hand"));
    assert_eq!((app.x(hand), app.parent(hand)), (20.0, arm));
    assert_eq!(app.errors(), [""; 0]);
}

#[test]
fn a_part_that_never_comes_is_named_and_play_goes_on() {
    let mut app = game();
    let player = app.play(ReplayPlayer::new(waving_robot()).part_timeout(TICK * 5));
    app.ticks(50);
    assert!(app.playback(player).is_at_end());
    let [error] = &app.errors()[..] else { panic!("one error was due") };
    assert!(error.contains("`arm`"), "{error}");
}

#[test]
fn named_parts_change_owner_with_their_root() {
    let mut app = game();
    let marker = |owner| Recorded::new("robot").named_parts().owner(owner);
    let robot = app.spawn(marker(1));
    let arm = app.spawn((Name::new("arm"), ChildOf(robot)));
    let joint = app.spawn(ChildOf(arm));
    let hand = app.spawn((Name::new("hand"), ChildOf(joint)));
    let rider = app.spawn((Recorded::new("rider").owner(7), ChildOf(robot)));
    app.ticks(1);
    app.edit(robot).insert(marker(2));
    app.ticks(1);
    let live = app.live();
    let owners = [arm, hand, rider].map(|it| live.world().info(live.id(it)?)?.owner);
    assert_eq!(owners, [Some(2), Some(2), Some(7)]);
}

#[test]
fn what_joins_a_borrowed_level_is_recorded_once_that_is_given_back() {
    let mut app = game();
    let wall = app.spawn(Recorded::new("wall").key("north"));
    app.ticks(2);
    let replay = app.replay();
    let player = app.play(ReplayPlayer::new(replay).bind_level());
    let torch = app.spawn((Recorded::new("torch"), ChildOf(wall)));
    app.ticks(1);
    assert_eq!(app.live().id(torch), None);
    app.edit(player).despawn();
    app.ticks(1);
    assert!(app.live().id(torch).is_some());
}

#[test]
fn parts_that_are_each_others_home_do_not_hang_the_game() {
    let mut app = game();
    let mut world = retake::World::new(app.live().schema());
    let mut recorder = Recorder::new(Vec::new(), app.live().schema()).unwrap();
    let [egg, hen] = [1, 2].map(|id| retake::Entity::from_id(id).unwrap());
    for (id, home) in [(egg, hen), (hen, egg)] {
        world.spawn_with(Spawn::new("part").id(id).key_in(Key::new("in", Some(home)))).unwrap();
        recorder.record(world.end_tick()).unwrap();
    }
    let replay = Replay::from_bytes(recorder.finish().unwrap()).unwrap();

    app.add_observer(|it: On<TemplateSpawned>, mut made: Local<u32>, mut commands: Commands| {
        *made += 1;
        assert!(*made < 10, "they are made without end");
        commands.entity(it.entity).insert(SpawnParts);
    });
    app.play(ReplayPlayer::new(replay));
    app.ticks(3);
    assert_eq!(app.count::<Replayed>(), 2);
}

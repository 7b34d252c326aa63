//! Ordinary set-ups whose replays could be wrong with no word of it.

use std::time::Duration;

use bevy::prelude::*;
use bevy_retake::net::NetServer;
use bevy_retake::net::retake_net::Server;
use bevy_retake::prelude::*;
use bevy_retake::retake::{Player, Ring};

use crate::game::*;

#[test]
fn an_unmarked_pivot_keeps_its_offset_as_it_moves() {
    let mut live = game();
    let tank = live.spawn(ship("tank"));
    let pivot = live.spawn((Transform::from_xyz(0.0, 5.0, 0.0), ChildOf(tank)));
    let gun = live.spawn((ship("gun"), Speed(1.0), ChildOf(pivot)));
    live.ticks(2);
    live.edit(gun).remove::<Speed>();
    live.edit(pivot).get_mut::<Transform>().unwrap().rotate_z(std::f32::consts::FRAC_PI_2);
    live.ticks(1);
    live.edit(gun).insert(ChildOf(tank));
    live.ticks(1);

    let mut app = game();
    let player = app.play(ReplayPlayer::new(live.replay()));
    let gun = app.named(player, "gun");
    for (tick, x, y) in [(0, 1.0, 5.0), (1, 2.0, 5.0), (2, 0.0, 7.0), (3, 2.0, 0.0)] {
        app.seek(player, tick);
        assert_eq!(app.get::<Transform>(gun).unwrap().translation, Vec3::new(x, y, 0.0));
    }
}

#[test]
fn a_keyed_entity_below_a_pivot_is_in_its_place_whether_bound_or_spawned() {
    let mut app = game();
    let level = app.spawn(Transform::from_xyz(100.0, 0.0, 0.0));
    let marker = Recorded::new("wall").key("north");
    let wall = app.spawn((marker, Name::new("wall"), Transform::from_xyz(1.0, 0.0, 0.0)));
    app.edit(wall).insert(ChildOf(level));
    app.ticks(1);
    app.edit(level).insert(Transform::from_xyz(200.0, 0.0, 0.0));
    app.ticks(1);
    let replay = app.replay();

    let cam = app.play(ReplayPlayer::new(replay.clone()).alongside());
    let copy = app.named(cam, "wall");
    for (tick, x) in [(0, 101.0), (1, 201.0), (0, 101.0)] {
        app.seek(cam, tick);
        assert_eq!(app.x(copy), x);
    }
    app.play(ReplayPlayer::new(replay).bind_level());
    assert!(app.get::<Replayed>(wall).is_some());
    assert_eq!((app.x(wall), app.parent(wall)), (1.0, level));
}

#[test]
fn what_an_unmarked_pivot_hides_is_hidden() {
    let mut app = game();
    let tank = app.spawn(ship("tank"));
    let holster = app.spawn((Transform::default(), Visibility::Hidden, ChildOf(tank)));
    let gun = app.spawn((ship("gun"), Visibility::Inherited, ChildOf(holster)));
    app.ticks(1);
    let edits = [
        (gun, Visibility::Visible),
        (gun, Visibility::Inherited),
        (holster, Visibility::Inherited),
    ];
    for (entity, visibility) in edits {
        *app.edit(entity).get_mut::<Visibility>().unwrap() = visibility;
        app.ticks(1);
    }
    let replay = app.replay();
    let player = app.play(ReplayPlayer::new(replay));
    let gun = app.named(player, "gun");
    let expected =
        [Visibility::Hidden, Visibility::Visible, Visibility::Hidden, Visibility::Inherited];
    for (tick, expected) in (0..).zip(expected) {
        app.seek(player, tick);
        assert_eq!(app.get(gun), Some(&expected), "at {tick}");
    }
}

#[test]
fn a_run_that_could_not_be_recorded_says_why_when_it_is_shown() {
    let folder = tempfile::tempdir().unwrap();
    let plugin = RetakePlugin::default().record_to(folder.path().join("missing/run.retake"));
    let mut app = bare_game(plugin, |_| {});
    toggle_replay(app.world_mut());
    let [first, second] = &app.errors()[..] else { panic!("two errors were due") };
    assert_eq!(first, second);
}

fn set_rate(mut time: ResMut<Time<Fixed>>) {
    time.set_timestep_hz(25.0);
}

#[test]
fn a_fixed_rate_that_is_set_in_startup_is_stored() {
    let mut live = game_with(|app| _ = app.add_systems(Startup, set_rate));
    live.spawn(ship("Ada"));
    live.ticks(10);
    let replay = live.replay();
    assert_eq!((replay.schema().tick_rate(), replay.duration()), (25.0, TICK * 8));
}

#[test]
fn that_rate_reaches_a_recording_that_was_started_in_startup_too() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("early.retake");
    let target = path.clone();
    let record = move |live: Res<LiveWorld>, mut commands: Commands| {
        commands.spawn(Recording::new(Recorder::create(&target, live.schema()).unwrap()));
    };
    let mut live = bare_game(RetakePlugin::default(), |app| {
        app.add_systems(Startup, (record, set_rate).chain());
    });
    live.spawn(ship("Ada"));
    live.ticks(10);
    assert_eq!(live.errors(), [""; 0]);
    drop(live);
    let replay = Replay::open(path).unwrap();
    assert_eq!((replay.schema().tick_rate(), replay.duration()), (25.0, TICK * 8));
}

#[test]
fn a_server_that_was_made_before_the_rate_was_set_is_reported() {
    let host = |live: Res<LiveWorld>, mut commands: Commands| {
        commands.insert_resource(NetServer::new(Server::builder(live.schema()).build().unwrap()));
    };
    let mut live = game_with(|app| _ = app.add_systems(Startup, (host, set_rate)));
    assert!(live.errors()[0].contains("fixed rate was set to 25"));
}

#[test]
fn an_event_that_propagates_is_recorded_once() {
    #[derive(EntityEvent, Reflect)]
    #[entity_event(propagate, auto_propagate)]
    struct Hit {
        entity: Entity,
    }
    let mut live = game_with(|app| _ = app.record_event::<Hit>());
    let tank = live.spawn(ship("tank"));
    let turret = live.spawn((ship("turret"), ChildOf(tank)));
    let gun = live.spawn((ship("gun"), ChildOf(turret)));
    for entity in [gun, turret] {
        live.world_mut().trigger(Hit { entity });
    }
    live.ticks(1);
    let subjects: Vec<_> = live.replay().events().map(|event| event.unwrap().subject()).collect();
    assert_eq!(subjects, [gun, turret].map(|it| live.live().id(it)));
}

#[test]
fn a_reference_outlasts_any_number_of_despawns() {
    let mut live = game();
    let bob = live.spawn(ship("Bob"));
    let ada = live.spawn((ship("Ada"), Target(Some(bob))));
    live.ticks(1);
    let id = live.live().id(bob).unwrap();
    live.edit(bob).despawn();
    for _ in 0..14 {
        let sparks = std::iter::repeat_n(Recorded::default(), 10_000);
        let sparks: Vec<_> = live.world_mut().spawn_batch(sparks).collect();
        sparks.into_iter().for_each(|spark| live.edit(spark).despawn());
        live.ticks(1);
    }
    live.edit(ada).insert(Target(Some(bob)));
    live.ticks(1);
    let live = live.live();
    let row = live.world().row(live.id(ada).unwrap(), "Target").unwrap().to_value();
    assert_eq!(row.get("value").unwrap().to_entity().unwrap(), id);
}

#[test]
fn a_file_that_was_written_again_is_read_again() {
    let folder = tempfile::tempdir().unwrap();
    let file_path = folder.path().to_str().unwrap().to_owned();
    let mut app = game_with(|app| _ = app.add_plugins(AssetPlugin { file_path, ..default() }));
    let server = app.world().resource::<AssetServer>().clone();
    let mut cached = Vec::new();
    for name in ["Ada", "Bob"] {
        let mut live = game();
        live.spawn(ship(name));
        live.ticks(5);
        let bytes = live.replay().clip().write(Vec::new()).unwrap();
        std::fs::write(folder.path().join("last.retake"), bytes).unwrap();
        cached.push(server.load::<ReplayAsset>("last.retake"));
        let player = app.spawn(ReplayPlayer::new(cached[0].clone()));
        while app.get::<ReplayPlayer>(player).unwrap().is_loading() {
            app.ticks(1);
        }
        app.named(player, name);
    }
}

#[test]
fn capture_rests_until_something_records_and_then_catches_up() {
    let mut app = bare_game(RetakePlugin::default(), |_| {});
    let [ada, bob] = ["Ada", "Bob"].map(|name| app.spawn((ship(name), Speed(1.0))));
    app.ticks(5);
    assert!(app.live().world().is_empty());
    let record = |app: &mut App| {
        let ring = Ring::new(Duration::from_secs(60), usize::MAX);
        let recorder = Recorder::builder(app.live().schema()).ring(&ring).unwrap();
        let recording = app.spawn(Recording::new(recorder));
        app.ticks(1);
        let mut player = Player::untyped(&ring.snapshot().wait().unwrap());
        app.edit(recording).despawn();
        let frame = player.step().unwrap().unwrap();
        let counts = ["Name", "Health"].map(|it| frame.world().iter_named(it).count());
        (frame.tick(), counts, frame.events().len())
    };
    assert_eq!(record(&mut app), (5, [2, 2], 0));
    app.world_mut().trigger(Killed { entity: bob, killer: ada });
    app.edit(bob).despawn();
    app.edit(ada).remove::<Health>();
    app.ticks(5);
    assert_eq!(app.live().world().len(), 2);
    assert_eq!(record(&mut app), (11, [1, 0], 0));
}

#[test]
fn rules_keep_capture_going_with_no_recording() {
    let rules = |live: Res<LiveWorld>| assert_eq!(live.world().len(), 1);
    let mut app = bare_game(RetakePlugin::default(), |app| {
        app.add_systems(FixedLast, rules.in_set(RetakeSystems::Rules));
    });
    let ada = app.spawn(ship("Ada"));
    app.ticks(1);
    assert!(app.live().id(ada).is_some());
}

#[test]
fn components_that_are_not_recorded_can_be_listed() {
    #[derive(Component, Reflect)]
    struct Ammo;

    let mut app = game_with(|app| _ = app.register_type::<Ammo>());
    let ada = app.spawn((ship("Ada"), Ammo, Visibility::Hidden));
    app.spawn((Recorded::new("hat"), Health(1), ChildOf(ada)));
    app.spawn(Ammo);
    let expected = [("ship".to_owned(), ["Ammo".to_owned()].into())];
    assert_eq!(unrecorded_components(app.world()), expected.into());

    #[derive(Component)]
    struct Unreflected;

    app.edit(ada).insert((Speed(1.0), Unreflected));
    assert_eq!(unrecorded_components(app.world())["ship"].len(), 3);
}

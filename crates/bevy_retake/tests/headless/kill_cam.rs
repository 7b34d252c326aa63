use bevy::prelude::*;
use bevy_retake::prelude::*;
use bevy_retake::retake::{Player, Ring};

use crate::game::*;

/// Makes replayed ships with the game's own bundles, marker and all, as a careless game would.
fn reuse_prefabs(spawned: On<TemplateSpawned>, mut commands: Commands) {
    let extra = (Recorded::new("exhaust"), Health(1));
    commands.entity(spawned.entity).insert((Recorded::new("ship"), Speed(50.0))).with_child(extra);
}

#[test]
fn kill_cam_leaves_live_world_alone() {
    let mut apps = [game(), game()];
    let mut kill_cam = None;
    for (watches, app) in [false, true].into_iter().zip(&mut apps) {
        app.add_observer(reuse_prefabs).listen::<Killed>();
        app.listen::<Played<Killed>>();
        let (ada, bob) = (app.spawn((ship("Ada"), Speed(1.0))), app.spawn(ship("Bob")));
        app.ticks(40);
        app.world_mut().trigger(Killed { entity: bob, killer: ada });
        app.ticks(10);
        app.edit(bob).despawn();
        if watches {
            let snapshot = app.ring().snapshot();
            snapshot.wait().unwrap();
            kill_cam = Some(app.spawn(ReplayPlayer::new(snapshot).last(TICK * 20).alongside()));
        }
        app.ticks(15);
        if let Some(kill_cam) = kill_cam {
            let shown = app.named(kill_cam, "Ada");
            assert_eq!((app.x(shown), app.x(ada)), (44.0, 65.0));
            app.named(kill_cam, "Bob");
            assert_eq!(app.seen::<Played<Killed>>().len(), 1);
            app.edit(kill_cam).despawn();
        }
        app.ticks(10);
        assert_eq!((app.x(ada), app.count::<Health>(), app.seen::<Killed>().len()), (75.0, 1, 1));
    }

    let [mut plain, mut watched] = apps.map(|mut app| Player::untyped(&app.replay()));
    while let Some(expected) = plain.step().unwrap() {
        let frame = watched.step().unwrap().unwrap();
        assert!(frame.world() == expected.world() && !frame.follows_gap());
        assert_eq!(frame.events(), expected.events());
    }
}

#[test]
fn a_kill_cam_can_end_itself() {
    let mut app = game();
    app.spawn(ship("Ada"));
    app.ticks(20);
    let replay = app.replay();
    let kill_cam = app.play(ReplayPlayer::new(replay).last(TICK * 4).speed(0.5).despawn_at_end());
    app.ticks(7);
    assert_eq!(app.count::<Replayed>(), 1);
    app.ticks(1);
    assert!(app.world().get_entity(kill_cam).is_err() && app.count::<Replayed>() == 0);
}

#[test]
fn ghosts_run_beside_the_game_and_a_full_replay_stops_it() {
    #[derive(Resource, Default)]
    struct Steered(u32);
    let mut app = game();
    let steer = |mut steered: ResMut<Steered>| steered.0 += 1;
    app.init_resource::<Steered>().add_systems(Update, steer.run_if(not(replaying)));
    app.spawn((ship("Ada"), Speed(1.0)));
    app.ticks(20);

    let lap = app.replay();
    let ghost = app.spawn(ReplayPlayer::new(lap.clone()).alongside().looping());
    let backward = app.spawn(ReplayPlayer::new(lap.clone()).alongside().speed(-2.0));
    app.ticks(5);
    let (first, second) = (app.named(ghost, "Ada"), app.named(backward, "Ada"));
    assert_eq!((app.x(first), app.x(second)), (5.0, 12.0));
    app.ticks(19);
    assert_eq!(app.x(first), 5.0);

    app.spawn(ReplayPlayer::new(lap));
    app.ticks(5);
    assert_eq!(app.world().resource::<Steered>().0, 44);
}

#[test]
fn a_kill_cam_from_a_ring_has_the_tick_that_asked_for_it() {
    let mut app = game();
    app.listen::<Played<Killed>>();
    let (ada, bob) = (app.spawn(ship("Ada")), app.spawn(ship("Bob")));
    app.ticks(10);
    let ring = app.ring();
    let kill = move |mut commands: Commands| {
        commands.trigger(Killed { entity: bob, killer: ada });
        commands.spawn(ReplayPlayer::new(&ring).last(TICK * 3).alongside());
    };
    app.add_systems(FixedUpdate, kill.run_if(run_once));
    app.ticks(2);
    // Snapshots are made in order, so the cam's is ready too.
    app.ring().snapshot().wait().unwrap();
    app.ticks(10);
    assert_eq!(app.seen::<Played<Killed>>().len(), 1);
}

/// A game in which a system of `Update` has just made a kill and spawned something for the ring.
fn kill_in_update<B: Bundle>(is_paused: bool, ask: fn(&Ring) -> B) -> App {
    let mut app = game();
    app.listen::<Played<Killed>>();
    app.listen::<SnapshotTaken>();
    let (ada, bob) = (app.spawn(ship("Ada")), app.spawn(ship("Bob")));
    app.ticks(10);
    let ring = app.ring();
    let kill = move |mut commands: Commands, mut time: ResMut<Time<Virtual>>| {
        commands.trigger(Killed { entity: bob, killer: ada });
        commands.spawn(ask(&ring));
        if is_paused {
            time.pause();
        }
    };
    app.frame_time(TICK / 4);
    app.add_systems(Update, kill.run_if(run_once)).ticks(8);
    // Snapshots are made in order, so the one that was asked for is ready too.
    app.ring().snapshot().wait().unwrap();
    app.ticks(20);
    assert_eq!(app.errors(), [""; 0]);
    app
}

#[test]
fn a_kill_cam_that_is_started_in_update_has_the_kill() {
    for (is_paused, ticks) in [(false, 17), (true, 10)] {
        let mut app = kill_in_update(is_paused, |ring| {
            ReplayPlayer::new(ring).last(TICK * 3).alongside().clock(ReplayClock::Real)
        });
        assert_eq!((app.seen::<Played<Killed>>().len(), app.live().tick()), (1, ticks));
    }
}

#[test]
fn a_snapshot_that_is_asked_for_in_update_has_the_kill() {
    for is_paused in [false, true] {
        let mut app = kill_in_update(is_paused, SnapshotRequest::new);
        let [taken] = &app.seen::<SnapshotTaken>()[..] else { panic!("one snapshot was due") };
        assert_eq!(event_names(&taken.replay), ["Killed"]);
        assert_eq!(app.count::<SnapshotRequest>(), 0);
    }
}

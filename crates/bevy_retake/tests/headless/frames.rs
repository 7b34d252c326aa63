//! Games whose frames are not their fixed steps.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::Stopwatch;
use bevy_retake::net::NetServer;
use bevy_retake::net::retake_net::Server;
use bevy_retake::prelude::*;
use bevy_retake::retake::{Change, Player, Value};

use crate::game::*;

const SPEED: f32 = 10.0;

#[derive(Component)]
struct InUpdate;

#[derive(Component)]
struct InFixedUpdate;

#[derive(Component)]
struct Spins;

fn drive<M: Component>(time: Res<Time>, mut movers: Query<&mut Transform, With<M>>) {
    for mut transform in &mut movers {
        transform.translation.x += SPEED * time.delta_secs();
    }
}

fn spin(time: Res<Time>, mut spinners: Query<&mut Transform, With<Spins>>) {
    spinners.iter_mut().for_each(|mut transform| transform.rotate_z(time.delta_secs()));
}

fn game_at(frame_rate: u32) -> App {
    let mut app = game_with(|app| {
        app.insert_resource(Time::<Fixed>::from_hz(64.0))
            .add_systems(Update, (drive::<InUpdate>, spin))
            .add_systems(FixedUpdate, drive::<InFixedUpdate>);
    });
    app.frame_time(Duration::from_secs(1) / frame_rate);
    app
}

/// Plays a second from the middle of a replay, and checks the speed in each frame of it.
fn assert_steady(replay: &Replay, names: &[&str], case: &str) {
    for (frame_rate, speed) in [(60, 1.0), (144, 1.0), (60, 0.25)] {
        let mut app = game_at(frame_rate);
        let player = ReplayPlayer::new(replay.clone()).last(Duration::from_millis(1500));
        let player = app.play(player.speed(f64::from(speed)));
        let movers: Vec<_> = names.iter().map(|name| app.named(player, name)).collect();
        for frame in 0..frame_rate {
            let before: Vec<_> = movers.iter().map(|&it| app.x(it)).collect();
            app.ticks(1);
            for ((&mover, before), name) in movers.iter().zip(before).zip(names) {
                let seen = (app.x(mover) - before) * frame_rate as f32 / speed;
                assert!(
                    (seen / SPEED - 1.0).abs() < 0.02,
                    "{name} {case}: {seen} m/s in frame {frame} at {frame_rate} Hz and {speed}x"
                );
            }
        }
    }
}

#[test]
fn motion_is_steady_at_any_frame_rate_from_either_schedule() {
    let casts = [&["update"][..], &["fixed"], &["update", "fixed", "spinning"]];
    for (frame_rate, names) in [30, 60, 144, 1000].into_iter().flat_map(|it| casts.map(|c| (it, c)))
    {
        let mut live = game_at(frame_rate);
        for &name in names {
            match name {
                "update" => live.spawn((ship(name), InUpdate)),
                "fixed" => live.spawn((ship(name), InFixedUpdate)),
                _ => live.spawn((ship(name), InFixedUpdate, Spins)),
            };
        }
        live.ticks(2 * frame_rate);
        assert_steady(&live.replay(), names, &format!("of {names:?} at {frame_rate} Hz"));
    }
}

fn server_at(frame_rate: u32) -> App {
    let mut app = game_at(frame_rate);
    let server = Server::builder(app.live().schema()).build().unwrap();
    app.insert_resource(NetServer::new(server));
    app
}

#[test]
fn motion_is_steady_on_a_server_whose_ticks_are_its_steps() {
    for frame_rate in [30, 60, 144] {
        let mut live = server_at(frame_rate);
        live.spawn((ship("update"), InUpdate));
        live.spawn((ship("fixed"), InFixedUpdate));
        live.spawn((ship("spinning"), InFixedUpdate, Spins));
        live.ticks(2 * frame_rate);
        let replay = live.replay();
        assert_eq!(replay.frames(), live.live().tick());
        assert_steady(&replay, &["update", "fixed", "spinning"], &format!("at {frame_rate} Hz"));
    }
}

#[test]
fn on_a_server_uneven_frames_stay_steady_and_a_stop_or_a_teleport_is_exact() {
    let mut live = server_at(60);
    let ada = live.spawn((ship("Ada"), InUpdate));
    for frame in 0..150 {
        live.frame_time(Duration::from_millis(7 + frame * 7 % 23));
        live.ticks(1);
    }
    assert_steady(&live.replay(), &["Ada"], "in uneven frames");

    let recorded_x = |app: &mut App| {
        let live = app.live();
        let row = live.world().row(live.id(ada).unwrap(), "Transform").unwrap().to_value();
        let Some(&Value::Vec3([x, ..])) = row.get("translation") else { panic!("{row}") };
        x
    };
    live.frame_time(Duration::from_millis(17));
    live.edit(ada).remove::<InUpdate>();
    for _ in 0..5 {
        live.ticks(1);
        assert!(recorded_x(&mut live) < live.x(ada) + 0.001);
    }
    assert!((recorded_x(&mut live) - live.x(ada)).abs() < 0.001);

    live.edit(ada).insert(InUpdate);
    live.ticks(5);
    let jump = move |mut live: ResMut<LiveWorld>, mut all: Query<&mut Transform>| {
        all.get_mut(ada).unwrap().translation.x = 1000.0;
        live.teleport(ada);
    };
    live.add_systems(PostUpdate, jump.run_if(run_once)).ticks(2);
    assert_eq!(recorded_x(&mut live), 1000.0);
}

#[test]
fn a_component_of_the_games_own_is_steady_beside_a_running_timer() {
    #[derive(Component, Reflect)]
    struct Depth(f32);

    #[derive(Component, Reflect)]
    struct Air(Stopwatch);

    let dive = |time: Res<Time>, mut divers: Query<(&mut Depth, &mut Air), Without<Replayed>>| {
        for (mut depth, mut air) in &mut divers {
            depth.0 += SPEED * time.delta_secs();
            air.0.tick(time.delta());
        }
    };
    let mut app = game_with(|app| {
        app.record::<Depth>().record::<Air>().add_systems(Update, dive);
    });
    app.frame_time(Duration::from_secs(1) / 144);
    app.spawn((ship("diver"), Depth(0.0), Air(Stopwatch::new())));
    app.spawn((ship("boat"), Speed(1.0)));
    app.ticks(200);
    let replay = app.replay();
    let player = app.play(ReplayPlayer::new(replay).last(Duration::from_secs(1)).speed(0.25));
    let diver = app.named(player, "diver");
    for _ in 0..100 {
        let before = app.get::<Depth>(diver).unwrap().0;
        app.ticks(1);
        let seen = (app.get::<Depth>(diver).unwrap().0 - before) * 144.0 / 0.25;
        assert!((seen / SPEED - 1.0).abs() < 0.02, "{seen}");
    }
}

#[test]
fn components_of_one_entity_are_steady_whichever_schedule_moves_each() {
    #[derive(Component, Reflect)]
    struct Aim(f32);

    #[derive(Component, Reflect)]
    struct Shield(f32);

    fn aim(time: Res<Time>, mut all: Query<&mut Aim, Without<Replayed>>) {
        all.iter_mut().for_each(|mut aim| aim.0 += SPEED * time.delta_secs());
    }
    for (rate, aims_in_steps) in [30, 60, 144].into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        let mut app = game_with(|app| {
            app.insert_resource(Time::<Fixed>::from_hz(64.0)).record::<Aim>().record::<Shield>();
            match aims_in_steps {
                true => app.add_systems(FixedUpdate, aim).add_systems(Update, drive::<Spins>),
                false => app.add_systems(Update, aim).add_systems(FixedUpdate, drive::<Spins>),
            };
        });
        app.frame_time(Duration::from_secs(1) / rate);
        let tank = app.spawn((ship("tank"), Aim(0.0), Shield(1.0), Spins));
        app.ticks(2 * rate);
        app.edit(tank).insert(Shield(0.0));
        app.ticks(rate / 2);

        app.frame_time(Duration::from_secs(1) / 100);
        let replay = app.replay();
        let player = app.play(ReplayPlayer::new(replay).last(Duration::from_secs(2)));
        let tank = app.named(player, "tank");
        let read = |app: &mut App| [app.get::<Aim>(tank).unwrap().0, app.x(tank)];
        // This ends a tenth of a second before the shield falls, which must not have begun to.
        for frame in 0..140 {
            let before = read(&mut app);
            app.ticks(1);
            for (after, before) in read(&mut app).into_iter().zip(before) {
                let seen = (after - before) * 100.0;
                assert!((seen / SPEED - 1.0).abs() < 0.02, "{seen} in {frame} at {rate} Hz");
            }
            assert_eq!(app.get::<Shield>(tank).unwrap().0, 1.0);
        }
    }
}

#[test]
fn uneven_frames_and_a_rare_change_in_update_leave_motion_steady() {
    for has_update_mover in [false, true] {
        let mut live = game_at(60);
        let fixed = live.spawn((ship("fixed"), InFixedUpdate));
        let mut names = vec!["fixed"];
        if has_update_mover {
            live.spawn((ship("update"), InUpdate));
            names.push("update");
        }
        live.add_systems(Update, move |mut all: Query<&mut Health>, mut frames: Local<u32>| {
            *frames += 1;
            if frames.is_multiple_of(17) {
                all.get_mut(fixed).unwrap().0 -= 1;
            }
        });
        for frame in 0..150 {
            live.frame_time(Duration::from_millis(7 + frame * 7 % 23));
            live.ticks(1);
        }
        assert_steady(&live.replay(), &names, "in uneven frames");
    }
}

#[test]
fn an_entity_that_lives_for_one_frame_is_recorded() {
    let mut live = game_at(144);
    live.ticks(5);
    let flash = |old: Query<Entity, With<Health>>, mut commands: Commands| {
        old.iter().for_each(|entity| commands.entity(entity).despawn());
        commands.spawn(ship("flash"));
    };
    live.add_systems(Update, flash).ticks(100);
    let (mut player, mut spawned) = (Player::untyped(&live.replay()), 0);
    while let Some(frame) = player.step().unwrap() {
        spawned += frame.changes().iter().filter(|it| matches!(it, Change::Spawned(_))).count();
    }
    assert_eq!(spawned, 100);
}

#[test]
fn frames_are_captured_only_up_to_a_rate() {
    let mut live = game_at(2000);
    live.spawn((ship("Ada"), InUpdate));
    live.ticks(2000);
    let frames = live.replay().frames();
    assert!((200..=240 + 64).contains(&frames), "{frames}");
}

#[test]
fn a_start_tick_gives_an_age_whatever_the_frame_rate_and_step() {
    let mut live = game_at(144);
    live.spawn((ship("Ada"), InUpdate));
    let mut marks = Vec::new();
    for rate in [64.0, 20.0] {
        live.world_mut().resource_mut::<Time<Fixed>>().set_timestep_hz(rate);
        live.ticks(100);
        let overstep = live.world().resource::<Time<Fixed>>().overstep_fraction_f64();
        marks.push((live.live().replay_tick() - 1, live.live().tick() as f64 - 1.0 + overstep));
    }
    let mut app = game_at(144);
    let player = app.play(ReplayPlayer::new(live.replay()));
    for (replay_tick, steps) in marks {
        app.seek(player, replay_tick);
        let shown = app.get::<ReplayPlayer>(player).unwrap().tick().unwrap();
        assert!((shown - steps).abs() < 0.01, "{shown} for {steps}");
    }
}

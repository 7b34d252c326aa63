//! Samples between ticks.

use std::time::Duration;

use retake::{Playback, Replay, Spawn};

use crate::game::*;

fn x_at(playback: &mut Playback, millis: u64) -> f32 {
    jump(playback, millis);
    hero_x(playback)
}

/// Plays to each end at 144 Hz, and expects the hero to be at `per_second` times the clock.
pub fn assert_steady(replay: &Replay, per_second: f32) {
    let mut playback = playback(replay);
    for speed in [1.0, -1.0, 0.1] {
        playback.set_speed(speed).unwrap();
        while !playback.is_at_end() {
            playback.advance(Duration::from_secs(1) / 144).unwrap();
            assert_near(hero_x(&playback), playback.elapsed().as_secs_f32() * per_second);
        }
    }
}

#[test]
fn discrete_fields_never_change_early() {
    let replay = record(20, |world, tick| {
        place(world, 0.0);
        let body = match tick {
            ..=10 => Body { x: 0.0, heading: 359.0, grounded: false, health: 100 },
            11 => Body { x: 10.0, heading: 1.0, grounded: true, health: 0 },
            _ => at(500.0),
        };
        world.set(hero(), &body).unwrap();
        if tick == 12 {
            world.teleport(hero()).unwrap();
        }
    });
    let mut playback = playback(&replay);
    advance(&mut playback, 1_050);
    let body = playback.sample::<Body>(hero()).unwrap();
    assert_eq!((body.x, body.grounded, body.health), (5.0, false, 100));
    assert_near(body.heading % 360.0, 0.0);
    assert_eq!([1_100, 1_199, 1_200].map(|ms| x_at(&mut playback, ms)), [10.0, 10.0, 500.0]);

    let schema = schema(100);
    let reduced = record_with(&schema, recorder(&schema).rate(10), 40, |world, tick| {
        place(world, if tick < 14 { tick as f32 } else { 1_000.0 + tick as f32 });
        if tick == 14 {
            world.teleport(hero()).unwrap();
        }
    });
    let mut playback = crate::game::playback(&reduced);
    assert_eq!([139, 140, 170].map(|ms| x_at(&mut playback, ms)), [13.0, 1_014.0, 1_017.0]);
}

#[test]
fn ten_hertz_is_smooth_at_144_and_in_slow_motion() {
    assert_steady(&walk(71, &[]), 10.0);
}

#[test]
fn slow_motion_is_finer_than_the_precision() {
    let mut playback = playback(&record(2, |world, tick| place(world, tick as f32 * 0.01)));
    assert!((x_at(&mut playback, 25) - 0.0025).abs() < 1e-6);
}

#[test]
fn still_entity_does_not_drift_early() {
    let replay = record(30, |world, tick| place(world, if tick < 8 { 0.0 } else { 10.0 }));
    let mut playback = playback(&replay);
    assert_eq!([350, 700, 750, 800].map(|ms| x_at(&mut playback, ms)), [0.0, 0.0, 5.0, 10.0]);
}

#[test]
fn stale_entity_does_not_stutter() {
    let replay = record(71, |world, tick| match tick % 7 {
        0 | 3 => place(world, tick as f32),
        _ => world.mark_stale(hero()).unwrap(),
    });
    assert_steady(&replay, 10.0);
}

#[test]
fn spawns_despawns_and_new_parents_do_not_blend() {
    let other = id(2);
    let replay = record(10, |world, tick| {
        place(world, 0.0);
        match tick {
            2 => _ = world.spawn_with(Spawn::new("other").id(other)).unwrap(),
            4 => world.set_parent(other, Some(hero())).unwrap(),
            6 => world.despawn(other).unwrap(),
            _ => {}
        }
        if world.contains(other) {
            world.set(other, &at(tick as f32)).unwrap();
        }
    });
    let mut playback = playback(&replay);
    let samples = [150, 250, 350, 450, 550, 650].map(|millis| {
        jump(&mut playback, millis);
        playback.sample::<Body>(other).map(|body| body.x)
    });
    assert_eq!(samples, [None, Some(2.5), Some(3.0), Some(4.5), Some(5.0), None]);
}

#[test]
fn gaps_do_not_blend() {
    let replay = record(4, |world, tick| {
        place(world, tick as f32);
        if tick == 2 {
            world.mark_gap();
        }
    });
    let mut playback = playback(&replay);
    assert_eq!([50, 150, 250].map(|ms| x_at(&mut playback, ms)), [0.5, 1.0, 2.5]);
}

#[test]
fn rotations_turn_the_short_way_at_an_even_pace() {
    let about_z = |degrees: f32| {
        let (sin, cos) = (degrees / 2.0).to_radians().sin_cos();
        [0.0, 0.0, sin, cos]
    };
    // 480 degrees is 120, with the opposite sign.
    for end in [120.0, 480.0] {
        let mut playback = playback(&record(2, |world, tick| {
            place(world, 0.0);
            world.set(hero(), &Facing(about_z(end * tick as f32))).unwrap();
        }));
        for millis in [0, 25, 50, 90] {
            jump(&mut playback, millis);
            let (found, expected) =
                (playback.sample::<Facing>(hero()), about_z(1.2 * millis as f32));
            found.unwrap().0.into_iter().zip(expected).for_each(|(a, b)| assert_near(a, b));
        }
    }
}

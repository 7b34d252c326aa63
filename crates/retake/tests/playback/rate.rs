//! Recording below the tick rate.

use retake::{ErrorKind, Replay, World};

use crate::blending::assert_steady;
use crate::game::*;
use crate::host::told;

fn skirmish(world: &mut World, tick: u64) {
    place(world, tick as f32);
    match tick {
        7 => _ = world.spawn("rocket"),
        9 => world.despawn(id(2)).unwrap(),
        13 => world.set(hero(), &Smoke { since: tick }).unwrap(),
        20 => world.emit(&Kill::default()).unwrap(),
        _ => {}
    }
}

fn at_ten_hertz(ticks: u64) -> Replay {
    record_with(&schema(60), recorder(&schema(60)).rate(10), ticks, skirmish)
}

#[test]
fn events_and_spawns_keep_their_own_ticks() {
    let mut player = player(&at_ten_hertz(27));
    let mut frames = Vec::new();
    while let Some(frame) = player.step().unwrap() {
        frames.push(format!("{}: {} {:?}", frame.tick(), told(frame).join(", "), fired(frame)));
    }
    let expected = [
        "0: create hero 1, add Body to 1 []",
        "6: change Body of 1 []",
        "7: create rocket 2 []",
        "9: destroy 2 []",
        "12: change Body of 1 []",
        "13: add Smoke to 1 []",
        "18: change Body of 1 []",
        "20:  [20]",
        "24: change Body of 1 []",
        "26: change Body of 1 []",
    ];
    assert_eq!(frames, expected);
}

#[test]
fn frames_between_samples_do_not_stutter() {
    assert_steady(&at_ten_hertz(250), 60.0);
}

#[test]
fn rate_must_be_above_zero() {
    for rate in [0.0, -1.0, f64::NAN] {
        let refused = recorder(&schema(60)).rate(rate).start(Vec::new()).err().unwrap();
        assert_eq!(refused.kind(), ErrorKind::Invalid);
    }
}

/// The hero's `x` at each tick, played from a recording at a tenth of the tick rate.
fn sampled(ticks: u64, game: impl FnMut(&mut World, u64)) -> Vec<Option<f32>> {
    let replay = record_with(&schema(100), recorder(&schema(100)).rate(10), ticks, game);
    let mut playback = playback(&replay);
    let sample = |tick| {
        advance(&mut playback, if tick == 0 { 0 } else { 10 });
        playback.sample::<Body>(hero()).map(|body| body.x)
    };
    (0..ticks).map(sample).collect()
}

#[test]
fn entity_moves_right_up_to_a_break() {
    let breaks: [fn(&mut World); 5] = [
        |world| world.teleport(hero()).unwrap(),
        |world| world.despawn(hero()).unwrap(),
        |world| world.leave(hero()).unwrap(),
        |world| world.remove::<Body>(hero()).unwrap(),
        |world| world.set_parent(hero(), Some(id(2))).unwrap(),
    ];
    for (kind, cut) in breaks.into_iter().enumerate() {
        for (at, busy) in [(17, false), (17, true), (20, false), (21, false)] {
            let xs = sampled(30, |world, tick| {
                if tick <= at {
                    place(world, if tick < at { tick as f32 } else { 500.0 });
                }
                match tick {
                    0 => _ = world.spawn("cart"),
                    _ if tick == at => cut(world),
                    _ if busy => world.emit(&Kill::default()).unwrap(),
                    _ => {}
                }
            });
            let expected = Vec::from_iter((0..at).map(|tick| Some(tick as f32)));
            assert_eq!(xs[..at as usize], expected, "break {kind} at tick {at}");
        }
    }
}

#[test]
fn entity_does_not_start_moving_early() {
    for start in [3, 14, 19, 20, 21] {
        let truth = |tick: u64| tick.saturating_sub(start) as f32;
        let xs = sampled(40, |world, tick| place(world, truth(tick)));
        assert_eq!(xs, Vec::from_iter((0..40).map(|tick| Some(truth(tick)))), "from {start}");
    }
}

#[test]
fn changes_that_do_not_blend_add_no_frames() {
    let replay = record_with(&schema(100), recorder(&schema(100)).rate(10), 41, |world, tick| {
        place(world, 0.0);
        world.set(hero(), &Body { health: (tick / 17) as i32, ..at(0.0) }).unwrap();
    });
    assert_eq!(replay.frames(), 5);
}

#[test]
fn last_tick_is_a_sample_even_if_it_has_an_event() {
    let mut player = player(&at_ten_hertz(21));
    let frame = player.seek_tick(20).unwrap();
    assert_eq!((frame.world().get(hero()), frame.stale()), (Some(at(20.0)), &[][..]));
}

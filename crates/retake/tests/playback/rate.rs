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

//! What a host is told when the position jumps.

use retake::{Playback, Spawn};

use crate::game::*;
use crate::host::{Host, told};

#[test]
fn lasting_cue_survives_seeks() {
    let replay = record(800, |world, tick| {
        place(world, 0.0);
        match tick {
            100 => world.set(hero(), &Smoke { since: tick }).unwrap(),
            300 => world.remove::<Smoke>(hero()).unwrap(),
            _ => {}
        }
    });
    let mut playback = playback(&replay);
    jump(&mut playback, 5_000);
    let frame = jump(&mut playback, 20_000);
    assert_eq!(told(frame), ["add Smoke to 1"]);
    assert_eq!(frame.tick() - frame.world().get::<Smoke>(hero()).unwrap().since, 100);
    assert!(jump(&mut playback, 15_000).changes().is_empty());
    assert_eq!(told(jump(&mut playback, 75_000)), ["remove Smoke from 1"]);
    jump(&mut playback, 20_000);
    assert_eq!(told(jump(&mut playback, 5_000)), ["remove Smoke from 1"]);
    assert!(advance(&mut playback, 100).changes().is_empty());
}

#[test]
fn events_fire_once_per_pass() {
    let play_to_150 = |playback: &mut Playback| {
        let mut events = Vec::new();
        while playback.elapsed() < ms(15_000) {
            let frame = advance(playback, 33);
            assert!(!frame.jumped());
            events.extend(fired(frame));
        }
        events
    };
    let mut playback = playback(&walk(200, &[100]));
    assert_eq!(play_to_150(&mut playback), [100]);
    for speed in [1.0, 16.0, 0.3] {
        for millis in [10_000, 5_000] {
            let frame = jump(&mut playback, millis);
            assert!(frame.jumped() && frame.events().is_empty());
        }
        playback.set_speed(speed).unwrap();
        assert_eq!(play_to_150(&mut playback), [100], "at {speed}x");
    }
    playback.set_speed(-16.0).unwrap();
    while !playback.is_at_end() {
        assert!(advance(&mut playback, 33).events().is_empty());
    }
}

#[test]
fn level_entity_is_restored_not_respawned() {
    let replay = record(400, |world, tick| match tick {
        0 => {
            let level = world.spawn("castle");
            for key in ["east", "west"] {
                let wall = world.spawn_with(Spawn::new("wall").parent(level).key(key)).unwrap();
                world.set(wall, &at(1.0)).unwrap();
            }
        }
        200 => world.despawn(id(2)).unwrap(),
        _ => {}
    });
    let mut player = player(&replay);
    assert_eq!(
        told(player.seek(ms(30_000)).unwrap()),
        ["create castle 1", "bind 3 to west in 1", "gone east in 1", "add Body to 3"]
    );
    assert_eq!(
        told(player.seek(ms(10_000)).unwrap()),
        ["bind 2 to east in 1", "restored east in 1", "add Body to 2"]
    );
}

#[test]
fn prefab_part_is_bound_not_spawned() {
    let replay = record(100, |world, tick| {
        let mut prefab = |template, key| {
            let root = world.spawn(template);
            world.spawn_with(Spawn::new(key).parent(root).key(key)).unwrap();
        };
        match tick {
            0 => {
                prefab("puppet", "hat");
                prefab("farm", "door");
            }
            50 => {
                prefab("mine", "door");
                world.despawn(id(3)).unwrap();
            }
            _ => {}
        }
    });
    let mut playback = Playback::new(player(&replay));
    let mut first = told(advance(&mut playback, 0));
    first.sort();
    assert_eq!(
        first,
        ["bind 2 to hat in 1", "bind 4 to door in 3", "create farm 3", "create puppet 1"]
    );
    let to_mine = ["create mine 5", "bind 6 to door in 5", "destroy 4", "destroy 3"];
    assert_eq!(told(advance(&mut playback, 6_000)), to_mine);
    assert_eq!(
        told(jump(&mut playback, 1_000)),
        ["create farm 3", "bind 4 to door in 3", "destroy 6", "destroy 5"]
    );
    assert_eq!(told(jump(&mut playback, 9_000)), to_mine);
}

#[test]
fn reference_outlives_its_target() {
    #[derive(retake::Replicate, Default)]
    struct Grenade {
        thrower: Option<retake::Entity>,
    }
    let schema = schema(10).extend().component::<Grenade>().build().unwrap();
    let (a, b, grenade) = (id(1), id(2), id(3));
    let replay = record_with(&schema, recorder(&schema), 100, |world, tick| match tick {
        0 => _ = ["a", "b"].map(|name| world.spawn(name)),
        10 => {
            assert_eq!(world.spawn("grenade"), grenade);
            world.set(grenade, &Grenade { thrower: Some(a) }).unwrap();
        }
        20 => world.despawn(a).unwrap(),
        30 => assert_ne!(world.spawn("c"), a),
        80 => {
            let killer = world.get::<Grenade>(grenade).unwrap().thrower;
            world.emit_about(b, &Kill { killer }).unwrap();
            world.despawn(b).unwrap();
        }
        _ => {}
    });
    let mut playback = Playback::new(retake::Player::new(&replay, &schema));
    for start in [0, 7_000, 1_500] {
        jump(&mut playback, start);
        let frame = advance(&mut playback, 9_000 - start);
        let [kill] = frame.events() else { panic!("expected one kill") };
        assert_eq!((kill.subject(), kill.get::<Kill>().unwrap().killer), (Some(b), Some(a)));
        assert_eq!(frame.world().get::<Grenade>(grenade).unwrap().thrower, Some(a));
        assert!(!frame.world().contains(a));
    }
}

#[test]
fn seek_gives_one_notice_with_both_values() {
    let mut playback = playback(&walk(200, &[]));
    jump(&mut playback, 17_000);
    let frame = jump(&mut playback, 2_000);
    assert_eq!(told(frame), ["change Body of 1"]);
    let changed: Vec<_> = frame.changes().of::<Body>().collect();
    assert_eq!(changed, [(hero(), Some(at(170.0)), Some(at(20.0)))]);
}

#[test]
fn work_budget_spreads_a_seek_over_calls() {
    let replay = retake::Replay::from_bytes(brawl_bytes(1, 300)).unwrap();
    let mut playback = playback(&replay);
    let mut host = Host::of(playback.world());
    playback.set_work_budget(Some(1));
    playback.seek_tick(200).unwrap();
    let mut calls = 0;
    while playback.is_seeking() {
        assert_eq!(Host::of(playback.world()), host);
        assert_eq!(playback.elapsed(), ms(0));
        let frame = advance(&mut playback, 16);
        assert_eq!(frame.jumped(), frame.tick() == 200);
        host.apply(frame);
        calls += 1;
    }
    assert!((3..=40).contains(&calls), "{calls} calls");
    assert_eq!(host, Host::of(player(&replay).seek_tick(200).unwrap().world()));
}

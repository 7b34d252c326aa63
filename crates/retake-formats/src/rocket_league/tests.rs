//! What boxcars can give that the real matches lack. No writer of matches exists, so these start
//! from parsed frames.

use boxcars::{HeaderProp, NetworkFrames, Replay};
use retake::{Entity, Limits, Meta, Player, World};
use serde_json::{Value as Json, json};

const CAR: i32 = 0;
const BALL: i32 = 1;
const PROPERTY: i32 = 2;
const PLAYER_NAME: i32 = 3;
const DRIVER: i32 = 4;
const OBJECTS: [&str; 5] = [
    "Car",
    "Ball",
    "Property",
    "Engine.PlayerReplicationInfo:PlayerName",
    "Engine.Pawn:PlayerReplicationInfo",
];

/// Takes deleted channels, spawns as (channel, object, name) and updates as (channel, object, JSON).
fn frame(deleted: &[i32], new: &[(i32, i32, i32)], updated: &[(i32, i32, Json)]) -> boxcars::Frame {
    let new = new.iter().map(|(channel, object, name)| {
        json!({"actor_id": channel, "object_id": object, "name_id": name, "initial_trajectory": {}})
    });
    let updated = updated.iter().map(|(channel, object, attribute)| {
        json!({"actor_id": channel, "stream_id": 0, "object_id": object, "attribute": attribute})
    });
    let frame = json!({
        "time": 1.0,
        "delta": 0.0,
        "deleted_actors": deleted,
        "new_actors": new.collect::<Json>(),
        "updated_actors": updated.collect::<Json>(),
    });
    serde_json::from_str(&frame.to_string()).unwrap()
}

fn game(frames: impl Into<Vec<boxcars::Frame>>) -> Replay {
    Replay {
        header_size: 0,
        header_crc: 0,
        major_version: 868,
        minor_version: 32,
        net_version: Some(10),
        game_type: "TAGame.Replay_Soccar_TA".into(),
        properties: Vec::new(),
        content_size: 0,
        content_crc: 0,
        network_frames: Some(NetworkFrames { frames: frames.into() }),
        levels: Vec::new(),
        keyframes: Vec::new(),
        debug_info: Vec::new(),
        tick_marks: Vec::new(),
        packages: Vec::new(),
        objects: OBJECTS.map(String::from).into(),
        names: vec!["First".into(), "Second".into()],
        class_indices: Vec::new(),
        net_cache: Vec::new(),
    }
}

fn play(game: &Replay) -> Player {
    let bytes = super::record(game, Vec::new(), &Limits::default(), &mut |_, _| {}).unwrap();
    Player::untyped(&retake::Replay::from_bytes(bytes).unwrap())
}

fn step(player: &mut Player) -> &World {
    player.step().unwrap().unwrap().world()
}

fn row(world: &World, id: u64, component: &str) -> Json {
    json!(world.row(Entity::from_id(id).unwrap(), component).map(|row| row.to_value()))
}

fn ids(world: &World) -> Vec<u64> {
    world.entities().map(|info| info.id.id()).collect()
}

/// The component that these updates give one car, which is on channel 7.
fn component(attributes: &[Json]) -> Json {
    let updates: Vec<_> = attributes.iter().map(|each| (7, PROPERTY, each.clone())).collect();
    row(step(&mut play(&game([frame(&[], &[(7, CAR, 0)], &updates)]))), 1, "Property")
}

#[test]
fn a_channel_keeps_its_entity_until_its_actor_changes() {
    let mut keyframe = frame(&[], &[(7, CAR, 0)], &[]);
    keyframe.new_actors[0].initial_trajectory.location =
        Some(boxcars::Vector3i { x: 1, y: 2, z: 3 });
    let mut player = play(&game([
        frame(&[], &[(7, CAR, 0)], &[(7, PROPERTY, json!({"Int": 5}))]),
        keyframe,
        frame(&[], &[(7, CAR, 1)], &[]),
        frame(&[], &[(7, BALL, 1)], &[]),
        frame(&[7], &[(7, BALL, 1)], &[]),
        frame(&[], &[(7, CAR, 0), (7, BALL, 99)], &[]),
    ]));
    step(&mut player);
    let world = step(&mut player);
    assert_eq!(row(world, 1, "Property"), json!({"value": 5}));
    let spawn = json!({"name": "First", "channel": 7, "position": null, "rotation": null});
    assert_eq!(row(world, 1, "Spawn"), spawn);
    for id in [2, 3, 4, 6] {
        let world = step(&mut player);
        assert_eq!((ids(world), row(world, id, "Property")), (vec![id], Json::Null));
    }
    assert_eq!(row(player.world(), 6, "Spawn")["name"], "#99");
}

#[test]
fn deletes_and_updates_of_actors_that_are_gone_are_passed_over() {
    let update = [(7, PROPERTY, json!({"Int": 5}))];
    let mut player = play(&game([
        frame(&[3], &[(7, CAR, 0), (8, BALL, 1)], &[]),
        frame(&[7, 7], &[], &update),
        frame(&[7], &[], &update),
    ]));
    assert_eq!(ids(player.seek_tick(2).unwrap().world()), [2]);
}

#[test]
fn time_never_falls_and_a_long_pause_is_a_gap() {
    let times = [f32::NAN, 2.0, 1.0, f32::INFINITY, 1e30, 2.5, 3.5, 5.0];
    let mut player = play(&game(times.map(|time| boxcars::Frame { time, ..frame(&[], &[], &[]) })));
    let found = times.map(|_| {
        let frame = player.step().unwrap().unwrap();
        (frame.time().as_secs_f32(), frame.follows_gap())
    });
    assert_eq!(found.map(|(time, _)| time), [0.0, 2.0, 2.0, 2.0, 2.0, 2.5, 3.5, 5.0]);
    assert_eq!(found.map(|(_, gap)| u8::from(gap)), [0, 1, 0, 0, 0, 0, 0, 1]);
}

#[test]
fn a_match_may_have_no_frames_but_needs_network_data() {
    let mut empty = game([]);
    assert!(play(&empty).step().unwrap().is_none());
    empty.network_frames = None;
    let error = super::record(&empty, Vec::new(), &Limits::default(), &mut |_, _| {}).unwrap_err();
    assert!(error.to_string().contains("no network data"));
}

#[test]
fn a_reference_is_an_entity_an_object_or_its_own_number() {
    let cases = [
        (true, 7, json!([1, null, null])),
        (true, BALL, json!([null, null, 1])),
        (false, BALL, json!([null, "Ball", null])),
        (false, 7, json!([null, null, 7])),
        (false, -1, json!([null, null, null])),
    ];
    for (active, actor, expected) in cases {
        let found = component(&[json!({"ActiveActor": {"active": active, "actor": actor}})]);
        assert_eq!(json!([found["value"], found["object"], found["unresolved"]]), expected);
        assert_eq!(found["active"], active);
    }
}

#[test]
fn a_property_that_repeats_is_a_list_and_one_of_two_kinds_is_an_enum() {
    let (int, text) = (json!({"Int": 5}), json!({"String": "five"}));
    assert_eq!(component(&[int.clone(), int.clone()]), json!({"value": [5, 5]}));
    let kinds = [json!({"Int": {"value": 5}}), json!({"String": {"value": "five"}})];
    assert_eq!(component(&[int.clone(), text.clone()]), json!({"value": kinds}));

    let frames = [int, text].map(|each| frame(&[], &[(7, CAR, 0)], &[(7, PROPERTY, each)]));
    let mut player = play(&game(frames));
    for kind in kinds {
        assert_eq!(row(step(&mut player), 1, "Property"), json!({"value": kind}));
    }
}

#[test]
fn the_attributes_of_rarer_modes_and_platforms_are_typed() {
    let car = json!({"value": 1, "active": true, "object": null, "unresolved": null});
    let (sent, whole) = (json!({"x": 0.01, "y": -2.5, "z": 0}), json!([1.0, -250.0, 0.0]));
    let id = |remote| json!({"system_id": 1, "remote_id": remote, "local_id": 0});
    let as_sent = [
        ("Impulse", json!({"compressed_rotation": -3, "speed": 0.5})),
        ("LogoData", json!({"logo_id": 4, "swap_colors": true})),
        (
            "RepStatTitle",
            json!({"unknown": true, "name": "a", "unknown2": false, "index": 1, "value": 2}),
        ),
    ];
    let converted = [
        (
            "AppliedDamage",
            json!({"id": 1, "position": sent, "damage_index": 2, "total_damage": 3}),
            json!({"id": 1, "position": whole, "damage_index": 2, "total_damage": 3}),
        ),
        (
            "DamageState",
            json!({"tile_state": 2, "damaged": true, "offender": 7, "ball_position": sent,
                "direct_hit": true, "unknown1": false}),
            json!({"tile_state": 2, "offender": car, "ball_position": whole,
                "direct_hit": true, "unknown1": false}),
        ),
        (
            "HonorDuelChallenge",
            json!({"challenger": id(json!({"QQ": "1"})),
                "defender": id(json!({"Switch": {"online_id": "2", "unknown1": [1, 2, 3]}}))}),
            json!({"challenger": id(json!({"QQ": {"value": 1}})),
                "defender": id(json!({"Switch": {"online_id": 2, "unknown1": "AQID"}}))}),
        ),
        (
            "LoadoutOnline",
            json!([[{"unknown": true, "object_ind": -4, "value": {"Certified": {"stat": 1, "value": 2}}}]]),
            json!({"value": [[{"unknown": true, "object": "#-4", "value": {"Certified": {"stat": 1, "value": 2}}}]]}),
        ),
        ("PartyLeader", Json::Null, json!({"value": null})),
        ("QWord", json!(u64::MAX.to_string()), json!({"value": u64::MAX})),
        (
            "Rotation",
            json!({"yaw": -1, "pitch": 64}),
            json!({"pitch": -1, "yaw": 64, "roll": null}),
        ),
        (
            "Title",
            json!([true, false, 1, 2, 3, 4, 5, true]),
            json!({"flags": [true, false, true], "numbers": [1, 2, 3, 4, 5]}),
        ),
    ];
    let unchanged = as_sent.map(|(kind, data)| (kind, data.clone(), data));
    for (kind, data, expected) in unchanged.into_iter().chain(converted) {
        assert_eq!(component(&[json!({kind: data})]), expected, "{kind}");
    }
}

#[test]
fn a_quaternion_that_is_too_long_still_imports() {
    let body = json!({"RigidBody": {
        "sleeping": true,
        "location": {"x": 0, "y": 0, "z": 0},
        "rotation": {"x": 0.7, "y": 0.7, "z": 0.7, "w": 0},
    }});
    let mut only = frame(&[], &[(7, CAR, 0)], &[(7, PROPERTY, body)]);
    if let boxcars::Attribute::RigidBody(body) = &mut only.updated_actors[0].attribute {
        body.rotation.w = f32::NAN;
    }
    let found = row(step(&mut play(&game([only]))), 1, "Property");
    assert!((found["rotation"][0].as_f64().unwrap() - 3_f64.sqrt().recip()).abs() < 1e-5);
    assert_eq!(found["velocity"], json!([0.0, 0.0, 0.0]));
}

#[test]
fn namesakes_get_a_number_each_and_someone_who_rejoins_keeps_theirs() {
    let named = |channel| (channel, PLAYER_NAME, json!({"String": "Twin"}));
    let driver = (0, DRIVER, json!({"ActiveActor": {"active": true, "actor": 2}}));
    let mut player = play(&game([
        frame(&[], &[(0, CAR, 0), (1, BALL, 0), (2, BALL, 1)], &[driver, named(1), named(2)]),
        frame(&[1], &[(3, BALL, 0)], &[named(3)]),
    ]));
    for expected in [[2, 1, 2], [2, 2, 1]] {
        let owners: Vec<_> = step(&mut player).entities().map(|info| info.owner).collect();
        assert_eq!(owners, expected.map(Some));
    }
    assert_eq!(player.replay().meta().players().len(), 2);
}

#[test]
fn odd_headers_lose_nothing() {
    let mut odd = game([frame(&[], &[], &[]), frame(&[], &[], &[])]);
    let properties = [
        ("RecordFPS", HeaderProp::Float(f32::NAN)),
        ("Date", HeaderProp::Str("2016-09-18:16-03".into())),
        ("Twice", HeaderProp::Int(1)),
        ("Twice", HeaderProp::Int(2)),
        ("Goals", HeaderProp::Array(vec![vec![("frame".into(), HeaderProp::Int(900))]])),
    ];
    odd.properties = properties.map(|(key, value)| (key.into(), value)).into();
    let player = play(&odd);
    let meta = player.replay().meta();
    assert_eq!(meta.get("Twice"), Some(&json!([1, 2])));
    assert_eq!(meta.text(Meta::START_TIME), Some("2016-09-18T16:03:00"));
    let ticks: Vec<_> = player.replay().events().map(|goal| goal.unwrap().tick()).collect();
    assert_eq!(ticks, [1]);
}

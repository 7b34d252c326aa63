//! Export then import loses nothing.

use std::time::Duration;

use retake::{Audience, Entity, Key, Mode, Recorder, Replay, Spawn, Value, World};

use retake_formats::{Importer, jsonl::Exporter};

use crate::{HEADER, import, round_trip, script};

#[test]
fn every_type_comes_back_as_written() {
    let fields = [
        (r#"{"type":"bool"}"#, "true"),
        (r#"{"type":"i64"}"#, "-9223372036854775808"),
        (r#"{"type":"u64"}"#, "18446744073709551615"),
        (r#"{"type":"f32"}"#, "-0.0"),
        (r#"{"type":"f32"}"#, r#""NaN:7fc00001""#),
        (r#"{"type":"f64"}"#, "0.30000000000000004"),
        (r#"{"type":"f64","precision":0.001}"#, "1234.567"),
        (r#"{"type":"vec2"}"#, r#"["NaN","-Infinity"]"#),
        (r#"{"type":"vec3","precision":0.01}"#, "[0.01,-2.5,300.07]"),
        (r#"{"type":"vec4"}"#, "[0.1,0.2,0.3,0.4]"),
        (r#"{"type":"quat"}"#, "[0.5,-0.5,0.5,0.5]"),
        (r#"{"type":"string"}"#, r#""né\n😀""#),
        (r#"{"type":"bytes"}"#, r#""AP8Q""#),
        (r#"{"type":"entity"}"#, "9007199254740991"),
        (r#"{"type":"enum","variants":["idle","run"]}"#, r#""run""#),
        (
            r#"{"type":"enum","variants":["idle",{"name":"Aim","fields":{"at":{"type":"entity"}}}]}"#,
            r#"{"Aim":{"at":4}}"#,
        ),
        (r#"{"type":"list","of":{"type":"i64","optional":true}}"#, "[1,null]"),
        (r#"{"type":"map","key":{"type":"string"},"of":{"type":"u64"}}"#, r#"[["a",1],["b",2]]"#),
        (
            r#"{"type":"struct","fields":{"z":{"type":"bool"},"a":{"type":"u64"}}}"#,
            r#"{"z":true,"a":2}"#,
        ),
    ];
    let named = |(index, text)| format!(r#""f{index}":{text}"#);
    let types =
        fields.iter().map(|field| field.0).enumerate().map(named).collect::<Vec<_>>().join(",");
    let values =
        fields.iter().map(|field| field.1).enumerate().map(named).collect::<Vec<_>>().join(",");
    let header = r#"{"retake":1,"tick_rate":60,"components":{"All":{"fields":{@}}},"events":{"All":{"fields":{@}}}}"#;
    let frame = concat!(
        r#"{"tick":0,"spawn":[{"id":1,"template":"a"}],"set":[{"id":1,"components":{"All":{@}}}],"#,
        r#""events":[{"name":"All","fields":{@}}]}"#,
    );
    let text = format!("{}\n{}\n", header.replace('@', &types), frame.replace('@', &values));
    assert_eq!(round_trip(&import(&text)), text);
}

#[test]
fn every_frame_key_comes_back_as_written() {
    let text = script(&[
        concat!(
            r#"{"tick":0,"spawn":[{"id":1,"template":"level"},{"id":2,"template":"wall","parent":1,"key":"north"},"#,
            r#"{"id":3,"template":"hat","parent":2,"owner":0,"key":"hat","key_parent":1,"audience":"team"}],"#,
            r#""set":[{"id":2,"components":{"Body":{"position":[1.0,2.0,3.0],"health":100,"ammo":4}}}],"#,
            r#""gone_keys":[{"key":"south","key_parent":1,"audience":"server"}]}"#,
        ),
        r#"{"tick":1}"#,
        r#"{"tick":2,"time":0.070001,"set":[{"id":2,"components":{"Body":{"health":9}}}],"teleport":[2],"stale":[1,3]}"#,
        r#"{"tick":9,"gap":true,"set":[{"id":2,"components":{"Body":{"$withheld":"owner"}}}],"meta":{"title":"x"}}"#,
        r#"{"tick":10,"set":[{"id":2,"components":{"Body":{"ammo":0}}},{"id":3,"parent":null,"owner":null,"audience":"all"}]}"#,
        r#"{"tick":11,"remove":[{"id":2,"components":["Body"]}],"leave":[3],"restored_keys":[{"key":"south","key_parent":1}]}"#,
        r#"{"tick":12,"enter":[{"id":3,"template":"hat","key":"hat","key_parent":1}],"despawn":[2]}"#,
        r#"{"tick":13,"despawn":[3],"restored_keys":[{"key":"hat","key_parent":1}]}"#,
        r#"{"tick":14,"spawn":[{"id":4,"template":"wall","parent":1,"key":"north"}]}"#,
        r#"{"tick":15,"time":1700000000.000001,"despawn":[1,4],"events":[{"name":"Kill","subject":4,"fields":{"killer":1,"$withheld":"team"}}]}"#,
    ]);
    assert_eq!(round_trip(&import(&text)), text);
}

#[test]
fn metadata_set_after_the_last_frame_goes_on_the_last_line() {
    let schema = import(HEADER).schema().clone();
    for frames in [0, 2] {
        let mut world = World::new(&schema);
        let mut recorder = Recorder::builder(&schema)
            .meta("title", "old")
            .mode(Mode::Inline)
            .start(Vec::new())
            .unwrap();
        (0..frames).for_each(|_| recorder.record(world.end_tick()).unwrap());
        recorder.set_meta("title", "new").unwrap();
        let text = round_trip(&Replay::from_bytes(recorder.finish().unwrap()).unwrap());
        assert_eq!(text.lines().count(), frames + 1);
        assert!(text.trim_end().ends_with(r#""meta":{"title":"new"}}"#), "{text}");
    }
}

#[test]
fn damage_is_an_error_unless_skipped_and_the_rest_imports() {
    // Two entities take turns in view, so lost ticks hide a leaving and an entering.
    let turn = |tick: u64| {
        let (enters, leaves) = (1 + tick % 2, 2 - tick % 2);
        let leave = if tick == 0 { String::new() } else { format!(r#","leave":[{leaves}]"#) };
        format!(r#"{{"tick":{},"enter":[{{"id":{enters},"template":"a"}}]{leave}}}"#, tick * 30)
    };
    let text = script(&[&(0..600).map(turn).collect::<Vec<_>>().join("\n")]);
    let whole = Importer::new().import(text.as_bytes(), Vec::new()).unwrap();
    for sixteenth in 4..12 {
        let mut bytes = whole.clone();
        bytes[whole.len() * sixteenth / 16] ^= 1;
        let replay = Replay::from_bytes(bytes).unwrap();
        let error = Exporter::new().export(&replay, Vec::new()).unwrap_err();
        assert_eq!(error.kind(), retake::ErrorKind::Damaged);
        let (mut spans, mut rest) = (0, Vec::new());
        Exporter::new().skip_damage(|_| spans += 1).export(&replay, &mut rest).unwrap();
        assert_eq!((spans, import(rest).last_tick()), (1, replay.last_tick()));
    }
}

/// A small generator, so that each seed gives the same game on every run.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % bound
    }

    fn entity(&mut self, world: &World) -> Option<Entity> {
        world.entities().nth(self.below(world.len() as u64 + 1) as usize).map(|info| info.id)
    }
}

/// Makes one call. Those that the world refuses, such as a cycle, change nothing.
fn meddle(world: &mut World, dice: &mut Dice) -> retake::Result<()> {
    let (entity, other) = (dice.entity(world), dice.entity(world));
    let key = Key::new(["a", "b"][dice.below(2) as usize], other);
    let audience = [Audience::All, Audience::Team][dice.below(2) as usize];
    let mut spawn = Spawn::new("t").audience(audience);
    if let Some(parent) = entity {
        spawn = spawn.parent(parent);
    }
    let Some(entity) = entity else { return world.enter(spawn).map(drop) };
    match dice.below(15) {
        0 | 1 => world.spawn_with(spawn.key_in(key)).map(drop),
        2 | 3 => world.spawn_with(spawn.key(&key.name)).map(drop),
        4 => world.despawn(entity),
        5 => world.leave(entity),
        6 | 7 => world.set_parent(entity, other),
        8 => world.set_audience(entity, audience),
        9 => world.set_key_gone(key, (dice.below(2) == 0).then_some(audience)),
        10 => world.set_value(entity, "Body", &Value::fields([("ammo", dice.below(3))])),
        11 => world.set_value(entity, "Body", &Value::fields([(Value::WITHHELD, "owner")])),
        12 => world.remove_named(entity, "Body"),
        13 => world.teleport(entity),
        _ => world.emit_value("Kill", other, &Value::fields([("killer", entity)])),
    }
}

#[test]
fn random_games_come_back_frame_for_frame() {
    let schema = import(HEADER).schema().clone();
    for seed in 0..60 {
        let (mut world, mut dice) = (World::new(&schema), Dice(seed));
        let mut recorder = Recorder::builder(&schema).mode(Mode::Inline).start(Vec::new()).unwrap();
        let mut time = Duration::ZERO;
        for tick in 0..80 {
            (0..dice.below(12)).for_each(|_| _ = meddle(&mut world, &mut dice));
            time += Duration::from_micros(dice.below(2_000_000));
            recorder.record(world.end_tick_at(tick * 3, Some(time)).unwrap()).unwrap();
        }
        round_trip(&Replay::from_bytes(recorder.finish().unwrap()).unwrap());
    }
}

#[test]
fn a_filtered_replay_is_still_known_as_one() {
    let whole = import(script(&[r#"{"tick":0}"#]));
    let public = whole.clip().filter(retake::Filter::new().public()).write(Vec::new()).unwrap();
    let copy = import(round_trip(&Replay::from_bytes(public).unwrap()));
    let mut player = retake::Player::untyped(&copy);
    player.step().unwrap();
    assert!(player.take_control().unwrap_err().reason().ends_with("it was filtered"));
}

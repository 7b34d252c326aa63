//! Bad schemas, numbers and metadata.

use retake::{
    Definition, ErrorKind, Field, Limits, Participant, Recorder, Replay, Schema, Type, Value, World,
};
use serde_json::json;

#[test]
fn explicit_defaults_count_toward_the_limits() {
    let mut limits = Limits::default();
    limits.world_bytes = 100_000;
    let build = |count| {
        // The default of an item is in no row, so nothing else counts it.
        let fields = (0..count).map(|number| {
            let big = Field::new("big", Type::list(Type::I64)).length(100);
            let mut items = Field::from(Type::list(Type::Struct(vec![big])));
            items.default = Some((0..20).map(|_| Value::Struct(Vec::new())).collect());
            Field::new(format!("f{number}"), Type::list(items))
        });
        Schema::builder().limits(limits).define_component(Definition::new("Part", fields)).build()
    };
    build(2).unwrap();
    let error = build(20).unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.to_string().contains("default"), "{error}");
}

#[test]
fn a_type_from_another_language_suggests_its_like() {
    for (given, meant) in [
        ("i32", "i64"),
        ("u32", "u64"),
        ("int", "i64"),
        ("u8", "u64"),
        ("double", "f64"),
        ("vec5", "vec2"),
    ] {
        let text = json!({"components": {"A": {"fields": {"x": {"type": given}}}}}).to_string();
        let error =
            Schema::builder().define(&serde_json::from_str(&text).unwrap()).build().unwrap_err();
        assert!(error.to_string().contains(&format!("the nearest is `{meant}`")), "{error}");
    }
}

#[test]
fn the_bits_of_a_nan_must_be_one() {
    let part =
        Definition::new("Part", [Field::new("narrow", Type::F32), Field::new("wide", Type::F64)]);
    let mut world = World::new(&Schema::builder().define_component(part).build().unwrap());
    let entity = world.spawn("thing");
    let mut set = |field, text| world.set_value(entity, "Part", &Value::fields([(field, text)]));
    set("narrow", "NaN:ffc00001").unwrap();
    set("wide", "NaN:7ff8000000000001").unwrap();
    for (field, text) in [
        ("narrow", "NaN:3f800000"),
        ("narrow", "NaN:7f800000"),
        ("narrow", "NaN:+7fc00000"),
        ("wide", "NaN:7fc00001"),
    ] {
        let line = set(field, text).unwrap_err().to_string();
        assert!(line.contains(field) && line.contains("the bits of a NaN"), "{line}");
    }
}

#[test]
fn fixed_metadata_keys_keep_their_shapes() {
    let mut recorder = Recorder::new(Vec::new(), &Schema::builder().build().unwrap()).unwrap();
    for time in ["2026-03-14T15:09:26", "2026-03-14T15:09:26.53Z", "2026-03-14 15:09:26-05:00"] {
        recorder.set_meta("start_time", time).unwrap();
    }
    let players =
        json!([{"owner": 1.0, "name": "a", "team": 2.0, "rank": 0.5}, {"owner": 2, "name": "b"}]);
    recorder.set_meta("players", players).unwrap();
    for (key, value, cause) in [
        ("title", json!(7), "expected a string"),
        ("start_time", json!("yesterday"), "expected a time"),
        ("start_time", json!("2026-13-14T15:09:26"), "expected a time"),
        ("start_time", json!("2026-03-14T15:09:26+5"), "expected a time"),
        ("players", json!({"name": "a"}), "expected a list"),
        ("players", json!([{"name": "a"}]), "[0]: `owner` is missing"),
        ("players", json!([{"owner": 1.5, "name": "a"}]), "[0].owner"),
        ("players", json!([{"owner": 1, "name": "a", "team": "red"}]), "[0].team"),
    ] {
        let line = recorder.set_meta(key, value).unwrap_err().to_string();
        assert!(line.contains(key) && line.contains(cause), "{line}");
    }
    let line = recorder.set_meta("odds", [("a", Some(f32::NAN))]).unwrap_err().to_string();
    assert!(line.contains("`odds`") && line.contains("NaN"), "{line}");
    let replay = Replay::from_bytes(recorder.finish().unwrap()).unwrap();
    let players = [Participant::new(1, "a", Some(2)), Participant::new(2, "b", None)];
    assert_eq!(replay.meta().players(), players);
    assert_eq!(replay.meta().iter().count(), 2);
}

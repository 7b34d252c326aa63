//! Each mistake gets one line with its place and its cause.

use retake::{ErrorKind, Limits};
use retake_formats::Importer;

use crate::script;

#[track_caller]
fn assert_refused(text: &str, parts: &[&str]) {
    let message = Importer::new().import(text.as_bytes(), Vec::new()).expect_err(text).to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{text}\n{message}");
    assert!(!message.contains(char::is_control), "{message:?}");
}

#[test]
fn bad_headers() {
    for (text, parts) in [
        (" \n", &["empty"][..]),
        ("tick,x\n1,2", &["not JSON Lines"]),
        ("// A duel\n{}", &["comment"]),
        (r#"[{"retake":1}]"#, &["JSON array"]),
        ("{\n\"retake\":1}", &["line 1", "on one line"]),
        (r#"{"tick":0}"#, &["line 1", "must be a header"]),
        (r#"{"retake":2,"novel":1}"#, &["version 2", "newer"]),
        (r#"{"retake":"one"}"#, &["retake: expected an integer"]),
        (r#"{"retak":1,"components":{}}"#, &["`retak`", "`retake`"]),
        (r#"{"retake":1,"mta":{}}"#, &["`mta`", "`meta`"]),
        (r#"{"retake":1,"meta":[1]}"#, &["meta: expected an object"]),
        (r#"{"retake":1,"tick_rate":0}"#, &["line 1", "tick_rate"]),
        (r#"{"retake":1,"components":{"A":{"fields":{"x":{"type":"vec5"}}}}}"#, &["A.x", "`vec5`"]),
    ] {
        assert_refused(text, parts);
    }
}

#[test]
fn bad_frames() {
    let first = concat!(
        r#"{"tick":5,"spawn":[{"id":1,"template":"a"},{"id":2,"template":"b","parent":1},{"id":3,"template":"c"},"#,
        r#"{"id":4,"template":"d","parent":3},{"id":5,"template":"e"}]}"#,
    );
    let second = r#"{"tick":6,"despawn":[3],"leave":[5]}"#;
    let refuse = |frame: &str, parts: &[&str]| {
        assert_refused(&script(&[first, "", second, frame]), &[&["line 5: "], parts].concat());
    };
    refuse("{}", &["`tick` is missing"]);
    refuse("[1]", &["expected an object"]);
    refuse(r#"{"tick":6}"#, &["ticks must rise"]);
    refuse(r#"{"tick":7.5}"#, &["tick: expected an integer"]);
    refuse(r#"{"tick":-1}"#, &["tick: -1 is out of range"]);
    refuse(r#"{"tick":7,}"#, &["column 11", "trailing comma"]);
    for (rest, parts) in [
        (r#""retake":1"#, &["second header"][..]),
        (r#""tick":8"#, &["`tick` is given twice"]),
        (r#""time":0.1"#, &["time falls", "defaults to tick / tick_rate"]),
        (r#""time":-1"#, &["time: -1"]),
        (r#""time":NaN"#, &["time: ", "NaN"]),
        (r#""meta":{"odds":[Infinity]}"#, &["`odds`", "infinity"]),
        (r#""meta":{"players":[{"owner":1,"name":"a","team":"red"}]}"#, &["`players`", "[0].team"]),
        (
            r#""set":[{"id":1,"components":{"Body":{"position":[0,NaN,0]}}}]"#,
            &["entity 1", "Body.position", "NaN"],
        ),
        (
            r#""set":[{"id":1,"components":{"Body":{"health":-Infinity}}}]"#,
            &["entity 1", "Body.health", "-Infinity"],
        ),
        (r#""spawn":[{"id":9,"template":NaN}]"#, &["entity 9", "template: expected a string"]),
        (r#""stale":[NaN,?]"#, &["column 24"]),
        (r#""stale":[{"é":1,"é":2}]"#, &["column 32", "`é` is given twice"]),
        (r#""enter":[{"id":5,"template":"other"}]"#, &["entity 5", "another template"]),
        (r#""events":[{"name":"Kill","late":8}]"#, &["late", "before tick 0"]),
        (r#""events":[{"name":"Kill","subject_audience":"all"}]"#, &["`subject` is missing"]),
        (r#""gap":1"#, &["gap: expected true or false"]),
        (r#""spwan":[]"#, &["`spwan`", "`spawn`"]),
        (r#""\u001b\n":1"#, &["unknown key"]),
        (r#""spawn":{"id":9}"#, &["spawn: expected a list"]),
        (r#""spawn":[{"id":0,"template":"x"}]"#, &["spawn: id: expected an entity id"]),
        (r#""spawn":[{"id":9}]"#, &["entity 9", "`template` is missing"]),
        (r#""spawn":[{"id":9,"templat":"x"}]"#, &["entity 9", "`template`"]),
        (r#""spawn":[{"id":1,"template":"x"}]"#, &["entity 1", "already used"]),
        (r#""spawn":[{"id":4,"template":"x"}]"#, &["entity 4", "already used"]),
        (r#""spawn":[{"id":5,"template":"x"}]"#, &["entity 5", "already used"]),
        (r#""enter":[{"id":4,"template":"d"}]"#, &["entity 4", "despawned"]),
        (r#""enter":[{"id":1,"template":"a"}]"#, &["entity 1", "already"]),
        (r#""spawn":[{"id":9,"template":"x","parent":8}]"#, &["entity 9", "parent", "entity 8"]),
        (r#""spawn":[{"id":9,"template":"x","parent":9}]"#, &["entity 9", "parent cycle"]),
        (
            r#""spawn":[{"id":9,"template":"x","parent":8},{"id":8,"template":"x","parent":9}]"#,
            &["parent cycle"],
        ),
        (r#""spawn":[{"id":9,"template":"x","key_parent":1}]"#, &["entity 9", "needs a `key`"]),
        (r#""set":[{"id":1,"parent":2}]"#, &["entity 1", "parent cycle"]),
        (r#""set":[{"id":1,"audience":"onwer"}]"#, &["entity 1", "`owner`"]),
        (r#""set":[{"id":9}]"#, &["set: entity 9 is not in the world"]),
        (r#""set":[{"id":1,"components":{"Bdy":{}}}]"#, &["entity 1", "`Bdy`", "`Body`"]),
        (
            r#""set":[{"id":1,"components":{"Body":{"helth":1}}}]"#,
            &["entity 1", "`helth`", "`health`"],
        ),
        (
            r#""set":[{"id":1,"components":{"Body":{"position":["NaN",0,0]}}}]"#,
            &["entity 1", "Body.position", "NaN"],
        ),
        (
            r#""set":[{"id":1,"components":{"Body":{"position":[1e30,0,0]}}}]"#,
            &["entity 1", "Body.position"],
        ),
        (r#""remove":[{"id":1}]"#, &["entity 1", "`components` is missing"]),
        (r#""remove":[{"id":1,"components":["Bod"]}]"#, &["entity 1", "`Body`"]),
        (r#""despawn":[3]"#, &["despawn: entity 3 is not in the world"]),
        (r#""despawn":[1],"leave":[1]"#, &["entity 1", "both"]),
        (r#""teleport":[9]"#, &["teleport: entity 9"]),
        (r#""events":[{"name":"Kil"}]"#, &["`Kil`", "`Kill`"]),
        (r#""events":[{"name":"Kill","feilds":{}}]"#, &["`feilds`", "`fields`"]),
        (r#""gone_keys":[{"key":"hat","key_parent":9}]"#, &["gone_keys: entity 9"]),
    ] {
        refuse(&format!(r#"{{"tick":7,{rest}}}"#), parts);
    }
}

#[test]
fn a_line_with_no_end_stops_at_the_limit() {
    let mut limits = Limits::default();
    limits.record_bytes = 100_000;
    let endless = std::io::Read::chain(&b"{"[..], std::io::repeat(b' '));
    let error = Importer::new().limits(limits).import(endless, Vec::new()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.to_string().starts_with("line 1: "), "{error}");
}

#[test]
fn a_long_line_meets_a_limit_before_it_is_parsed() {
    let mut limits = Limits::default();
    limits.value_bytes = 4000;
    limits.fields = 100;
    limits.entities = 50;
    // The key that comes twice would be the error, if the parser got that far.
    let entry = format!(r#"{{"id":1,"components":{{"Body":[{}0]}},"id":1}}"#, "0,".repeat(2000));
    let orphans: Vec<_> =
        (2..60).map(|id| format!(r#"{{"id":{id},"template":"a","parent":1}}"#)).collect();
    for (key, entries, name) in [
        ("set", entry, "`value_bytes`"),
        ("despawn", "1,".repeat(50) + "1", "`entities`"),
        ("spawn", orphans.join(","), "`entities`"),
    ] {
        let text = script(&[&format!(r#"{{"tick":0,"{key}":[{entries}]}}"#)]);
        let error = Importer::new().limits(limits).import(text.as_bytes(), Vec::new()).unwrap_err();
        assert!(error.kind() == ErrorKind::Limit && error.to_string().contains(name), "{error}");
    }
}

#[test]
fn an_error_keeps_its_place_apart_from_its_reason() {
    let text = "{\"retake\": 1}\n{\"tick\": 0, \"spawn\": [{\"id\": 7}]}";
    let error: retake::Error =
        retake_formats::Importer::new().import(text.as_bytes(), Vec::new()).unwrap_err();
    assert_eq!(error.kind(), retake::ErrorKind::Invalid);
    assert_eq!(error.place().as_deref(), Some("line 2: spawn: entity 7"));
    assert_eq!(error.reason(), "`template` is missing");
}

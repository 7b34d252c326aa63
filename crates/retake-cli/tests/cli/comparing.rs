//! `diff`, `compat`, `history` and `state --as`.

use serde_json::json;

use crate::{Folder, SHOW, json_lines};

/// The folder, with `other.jsonl` and `other.retake` made from the show by one replacement.
fn with_other(from: &str, to: &str) -> Folder {
    assert!(SHOW.contains(from));
    let folder = Folder::new();
    folder.write("other.jsonl", SHOW.replace(from, to));
    folder.ok("import other.jsonl -o other.retake");
    folder
}

#[test]
fn diff_names_the_first_difference() {
    let lone = concat!(
        r#"{"tick":40,"set":[{"id":7,"components":{"Body":{"health":9}}}]}"#,
        "\n",
        r#"{"tick":45"#
    );
    for (from, to, expected) in [
        (r#""health":40"#, r#""health":41"#, json!([45, 7, "Body.health", 40, 41])),
        ("puppet", "doll", json!([30, 7, "template", "puppet", "doll"])),
        (r#""despawn":[7],"#, "", json!([90, 7, "exists", false, true])),
        (r#""tick":90"#, r#""tick":90,"time":3.5"#, json!([90, null, "time", 3.0, 3.5])),
        (r#"{"tick":45"#, lone, json!([40, 7, "Body.health", 100, 9])),
        (r#"{"tick":45"#, "{\"tick\":40}\n{\"tick\":45", json!([40, null, "frame", false, true])),
    ] {
        let line =
            &json_lines(&with_other(from, to).run("diff show.retake other.retake", 1).out)[0];
        assert_eq!(json!(["tick", "entity", "field", "a", "b"].map(|key| &line[key])), expected);
    }
    let events =
        with_other(r#""killer":7"#, r#""killer":8"#).run("diff show.retake other.retake", 1);
    assert_eq!(json_lines(&events.out)[0]["field"], "events");
}

#[test]
fn diff_ignores_metadata_and_the_schemas_wording() {
    assert!(Folder::new().ok("diff --help").contains("ignoring metadata"));
    assert_eq!(with_other("Théâtre", "Opera").ok("diff show.retake other.retake"), "");
    assert_eq!(with_other(r#""i64""#, r#""u64""#).ok("diff show.retake other.retake"), "");
}

#[test]
fn another_schema_renames_widens_and_defaults() {
    let folder = Folder::new();
    let fields =
        json!({"life": {"type": "f64", "was": ["health"]}, "mana": {"type": "i64", "default": 5}});
    folder.write(
        "new.jsonl",
        json!({"retake": 1, "components": {"Body": {"fields": fields}}}).to_string(),
    );
    let state = folder.run("state show.retake --at 0.5 --as new.jsonl", 0);
    assert_eq!(
        json_lines(&state.out)[0]["entities"][0]["components"],
        json!({"Body": {"life": 40.0, "mana": 5}})
    );
    for warning in ["Body.mana: defaulted", "event Kill: dropped"] {
        assert!(state.err.contains(warning), "{}", state.err);
    }
    assert!(folder.ok("compat show.retake new.jsonl").contains("Body.life: renamed"));
    assert_eq!(folder.ok("compat show.jsonl show.retake"), "everything reads as it was recorded\n");
}

#[test]
fn compat_says_no_to_a_field_that_cannot_be_converted() {
    let folder = Folder::new();
    let body = json!({"fields": {"health": {"type": "string"}}});
    folder.write("new.jsonl", json!({"retake": 1, "components": {"Body": body}}).to_string());
    assert!(
        folder.run("compat show.retake new.jsonl", 1).out.contains("Body.health: incompatible")
    );
}

#[test]
fn history_gives_old_and_new_values() {
    let folder = Folder::new();
    let lines = json_lines(&folder.ok("history show.retake --entity 7 --field Body.health"));
    let line = |tick, time, old, new| json!({"tick": tick, "time": time, "field": "Body.health", "old": old, "new": new});
    assert_eq!(
        lines,
        [
            line(30, 1.0, None, Some(100)),
            line(45, 1.5, Some(100), Some(40)),
            line(90, 3.0, Some(40), None)
        ]
    );
    folder.refuses(
        "history show.retake --entity 7 --field Body.helth",
        &["Body.helth", "`Body.health`"],
    );
    folder.refuses("history show.retake --entity 8", &["entity 8"]);
}

#[test]
fn history_shows_arrivals_departures_and_components_without_fields() {
    let folder = Folder::new();
    let script = [
        json!({"retake": 1, "components": {"Stunned": {"fields": {}}}}),
        json!({"tick": 0, "spawn": [{"id": 7, "template": "puppet"}]}),
        json!({"tick": 1, "set": [{"id": 7, "components": {"Stunned": {}}}]}),
        json!({"tick": 2, "leave": [7]}),
        json!({"tick": 3, "enter": [{"id": 7, "template": "puppet"}]}),
        json!({"tick": 4, "despawn": [7]}),
    ];
    folder.write("life.jsonl", script.map(|line| format!("{line}\n")).concat());
    folder.ok("import life.jsonl -o life.retake");
    let lines = json_lines(&folder.ok("history life.retake --entity 7"));
    let brief = lines.iter().map(|line| ["tick", "field", "old", "new"].map(|key| &line[key]));
    let expected = json!([
        [0, "exists", false, true],
        [1, "Stunned", null, {}],
        [2, "Stunned", {}, null],
        [2, "in_view", true, false],
        [3, "in_view", false, true],
        [4, "exists", true, false]
    ]);
    assert_eq!(json!(brief.collect::<Vec<_>>()), expected);
    assert_eq!(folder.ok("history life.retake --entity 7 --field Stunned").lines().count(), 2);
}

#[test]
fn another_schema_warns_of_withheld_fields_that_it_shows() {
    let folder = with_other(r#""default":100"#, r#""audience":"owner""#);
    folder.ok("state other.retake --at 0.5 --as show.jsonl");
    folder.ok("clip other.retake --public -o public.retake");
    folder.ok("state public.retake --at 0.5 --as other.jsonl");
    let warning = folder.run("state public.retake --at 0.5 --as show.jsonl", 0).err;
    assert!(warning.contains("Body.health") && warning.contains("withheld"), "{warning}");
}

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

//! `clip`, `repair` and `info --sizes`.

use serde_json::json;

use crate::{Folder, SHOW, json_lines, long_script};

#[test]
fn a_clip_includes_both_ends() {
    let folder = Folder::new();
    folder.ok("clip show.retake --from 0.6 --to end -o clip.retake");
    let info = &json_lines(&folder.ok("info clip.retake --json"))[0];
    assert_eq!(
        json!([info["first_tick"], info["last_tick"], info["meta"]["title"]]),
        json!([45, 90, "Théâtre"])
    );
    for command in ["events @", "state @ --at tick:45 end"] {
        assert_eq!(
            folder.ok(&command.replace('@', "clip.retake")),
            folder.ok(&command.replace('@', "show.retake"))
        );
    }
    folder.refuses("clip show.retake --from 2 --to 1 -o bad.retake", &["end before it starts"]);
    folder.refuses("clip show.retake --to 9 -o bad.retake", &["0 to 2 s"]);
}

#[test]
fn a_public_clip_withholds_fields_through_export_and_import() {
    let folder = Folder::new();
    folder.write("secret.jsonl", SHOW.replace(r#""default":100"#, r#""audience":"owner""#));
    folder.ok("import secret.jsonl -o secret.retake");
    folder.ok("clip secret.retake --public -o public.retake");
    folder.ok("export public.retake -o public.jsonl");
    folder.ok("import public.jsonl -o again.retake");
    let state = &json_lines(&folder.ok("state again.retake --at 0.5"))[0];
    assert_eq!(state["entities"][0]["components"], json!({"Body": {}}));
}

#[test]
fn repair_keeps_all_that_is_readable() {
    let folder = Folder::new();
    folder.write("long.jsonl", long_script(2000));
    folder.ok("import long.jsonl -o long.retake");
    let mut bytes = folder.read("long.retake");
    let middle = bytes.len() / 2;
    bytes[middle] ^= 4;
    bytes.truncate(bytes.len() - 200);
    folder.write("hurt.retake", bytes);
    let warnings = folder.run("repair hurt.retake -o whole.retake", 0).err;
    assert!(warnings.contains("are lost") && warnings.contains("unfinished"), "{warnings}");
    folder.ok("check whole.retake");
    assert_eq!(folder.ok("export whole.retake -o -"), folder.run("export hurt.retake -o -", 0).out);
}

#[test]
fn sizes_add_up_and_lead_with_what_changes() {
    let folder = Folder::new();
    folder.write("long.jsonl", long_script(2000));
    folder.ok("import long.jsonl -o long.retake");
    let info = &json_lines(&folder.ok("info long.retake --sizes --json"))[0];
    let sizes = info["sizes"].as_object().unwrap();
    let bytes = |value: &serde_json::Value| value.as_u64().unwrap();
    assert_eq!(sizes.values().map(bytes).sum::<u64>(), bytes(&info["bytes"]));
    assert!(bytes(&sizes["Body.health"]) > 10 * bytes(&sizes["event Bell"]), "{sizes:?}");
}

#[test]
fn a_clip_from_a_time_keeps_the_frames_that_share_it() {
    let folder = Folder::new();
    let frames = [(0, 2.0), (1, 2.0), (2, 2.5), (3, 2.5)]
        .map(|(tick, time)| json!({"tick": tick, "time": time, "events": [{"name": "Bell"}]}));
    let header = json!({"retake": 1, "events": {"Bell": {"fields": {}}}});
    folder.write("same.jsonl", format!("{header}\n{}", frames.map(|it| it.to_string()).join("\n")));
    folder.ok("import same.jsonl -o same.retake");
    for (from, events) in [("0", 4), ("0.5", 2), ("end", 2), ("tick:1", 3)] {
        folder.ok(&format!("clip same.retake --from {from} -f -o clip.retake"));
        assert_eq!(folder.ok("events clip.retake").lines().count(), events, "{from}");
    }
}

#[test]
fn what_a_gone_subject_was_survives_export_and_import() {
    let folder = Folder::new();
    let spark = r#"{"tick":91,"spawn":[{"id":9,"template":"spark"}],"despawn":[9],"events":[{"name":"Bell","subject":9}]}"#;
    folder.write("spark.jsonl", format!("{SHOW}{spark}"));
    folder.ok("import spark.jsonl -o spark.retake");
    folder.ok("export spark.retake -o out.jsonl");
    folder.ok("import out.jsonl -o again.retake");
    let lines = json_lines(&folder.ok("export again.retake -o -"));
    assert_eq!(lines[4]["gone"], json!([{"id": 9, "template": "spark"}]));
    assert!(lines[3].get("gone").is_none());
}

use serde_json::json;

use crate::{Folder, SHOW, json_lines};

#[test]
fn state_follows_the_order_of_its_positions() {
    let out = Folder::new()
        .ok("state show.retake --at end 0 0.5 --at 0:00.499999 --at tick:89 end-1.5 end-2");
    let states = json_lines(&out);
    assert_eq!(
        states.iter().map(|state| &state["tick"]).collect::<Vec<_>>(),
        [90, 30, 45, 30, 45, 45, 30]
    );
    let puppet = json!({"id": 7, "template": "puppet", "parent": null, "owner": null, "key": null,
        "components": {"Body": {"health": 40}}});
    assert_eq!(states[2], json!({"tick": 45, "time": 1.5, "entities": [puppet]}));
}

#[test]
fn a_position_outside_gives_the_range() {
    let folder = Folder::new();
    for position in ["2.000001", "-1", "end-2.1", "tick:29", "tick:91", "1e30"] {
        folder
            .refuses(&format!("state show.retake --at 0 {position}"), &["show.retake", "30 to 90"]);
    }
    folder.refuses("state show.retake --at soon", &["soon", "tick:2500"]);
    folder.refuses("state show.retake", &["--at"]);
}

#[test]
fn events_can_be_picked_by_name() {
    let folder = Folder::new();
    let bell = json!({"tick": 45, "time": 1.5, "name": "Bell", "fields": {}});
    let kill =
        json!({"tick": 90, "time": 3.0, "name": "Kill", "subject": 7, "fields": {"killer": 7}});
    assert_eq!(json_lines(&folder.ok("events show.retake")), [bell, kill.clone()]);
    assert_eq!(json_lines(&folder.ok("events show.retake --name Kill")), [kill]);
    folder.refuses("events show.retake --name kil", &["`Kill`"]);
}

#[test]
fn info_describes_the_replay() {
    let folder = Folder::new();
    let info = &json_lines(&folder.ok("info show.retake --json"))[0];
    let fixed = ["meta", "first_tick", "last_tick", "duration", "complete"].map(|key| &info[key]);
    assert_eq!(json!(fixed), json!([{"title": "Théâtre"}, 30, 90, 2.0, true]));
    let text = folder.ok("info show.retake");
    assert!(
        ["30 to 90", "title: Théâtre", "health: i64"].iter().all(|part| text.contains(part)),
        "{text}"
    );
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let folder = Folder::new();
    folder.write(
        "loud.jsonl",
        SHOW.replace("Théâtre", r"\u001b[2J\nx").replace("Body", r"Bo\u009bdy"),
    );
    folder.ok("import loud.jsonl -o loud.retake");
    let text = folder.ok("info loud.retake");
    assert!(text.contains(r"title: \u{1b}[2J\nx") && text.contains(r"Bo\u{9b}dy"), "{text}");
}

#[test]
fn a_replay_with_no_frames_has_no_state() {
    let folder = Folder::new();
    folder.write("bare.jsonl", r#"{"retake":1}"#);
    folder.ok("import bare.jsonl -o bare.retake");
    assert!(json_lines(&folder.ok("info bare.retake --json"))[0]["first_tick"].is_null());
    assert_eq!(folder.ok("check bare.retake"), "bare.retake: ok, 0 frames and 0 events\n");
    folder.refuses("state bare.retake --at end", &["no frames"]);
}

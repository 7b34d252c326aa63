//! Replays that were exported, edited and imported.

use retake::Replay;
use retake_formats::{Importer, jsonl::Exporter};
use serde_json::{Value, json};

use crate::game::*;

/// The header is line 0, so tick `n` is line `n + 1`.
fn edited(replay: &Replay, edit: impl FnOnce(&mut Vec<Value>)) -> Replay {
    let mut text = Vec::new();
    Exporter::new().export(replay, &mut text).unwrap();
    let lines = serde_json::Deserializer::from_slice(&text).into_iter();
    let mut lines: Vec<Value> = lines.map(Result::unwrap).collect();
    edit(&mut lines);
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    open(Importer::new().import(text.as_bytes(), Vec::new()).unwrap())
}

fn event<'a>(line: &'a mut Value, name: &str) -> &'a mut Value {
    let mut events = line["events"].as_array_mut().unwrap().iter_mut();
    &mut events.find(|event| event["name"] == name).unwrap()["fields"]
}

/// Those lines sort their keys, so this also shows that the order of a schema does not count.
#[test]
fn a_match_verifies_after_export_and_import() {
    for state in [false, true] {
        let replay = record(builder::<SOUND>().save_every(50).state(state), 200);
        let again = edited(&replay, |lines| {
            let Order { steer, fire, .. } = order(0, 5);
            let input = json!({"steer": (steer * 4.0).round() / 4.0, "fire": fire, "trap": "None"});
            assert_eq!(
                *event(&mut lines[6], "lockstep.Input"),
                json!({"player": 0, "input": input})
            );
        });
        assert_eq!(verdict(&again), verdict(&replay));
        assert_eq!(verdict(&again)["verdict"], "valid");
    }
}

#[test]
fn edited_inputs_mismatch_until_the_match_is_redone() {
    let replay = record(builder::<SOUND>(), 200);
    let replay = edited(&replay, |lines| {
        let fire = &mut event(&mut lines[71], "lockstep.Input")["input"]["fire"];
        *fire = (*fire == false).into();
        lines.drain(150..160);
    });
    assert_eq!(
        verdict(&replay),
        json!({"verdict": "mismatch", "first_tick": 61, "last_tick": 120})
    );
    let redone = open(builder::<SOUND>().redo(&replay, Vec::new()).unwrap());
    assert_eq!((&verdict(&redone)["verdict"], redone.frames()), (&json!("valid"), 200));
    assert_ne!(redone.meta().get("result"), replay.meta().get("result"));
}

#[test]
fn all_that_a_viewer_would_show_is_checked() {
    let forged = |state, edit: &dyn Fn(&mut Vec<Value>)| {
        let replay = record(builder::<SOUND>().save_every(50).state(state), 100);
        let verdict = verdict(&edited(&replay, edit));
        assert_eq!(verdict["verdict"], "mismatch");
        verdict["difference"]["field"].clone()
    };
    let result = |lines: &mut Vec<Value>| lines[100]["meta"]["result"]["score"] = json!(9000);
    assert_eq!(forged(false, &result), "result.score");
    let save = |lines: &mut Vec<Value>| {
        event(&mut lines[51], "lockstep.Save")["state"]["fired"] = json!(9000);
    };
    assert_eq!(forged(false, &save), "saved.fired");
    assert_eq!(forged(false, &|lines| lines[0]["tick_rate"] = json!(120)), "time");
    let ghost = |lines: &mut Vec<Value>| lines[9]["spawn"] = json!([{"id": 999, "template": "x"}]);
    assert_eq!(forged(false, &ghost), "exists");
    let hit = |lines: &mut Vec<Value>| {
        lines[3]["events"].as_array_mut().unwrap().push(json!({"name": "Hit"}));
    };
    assert_eq!(forged(true, &hit), "events[0]");
}

#[test]
fn a_file_of_the_wrong_shape_is_unreadable_with_the_reason() {
    let replay = record(builder::<SOUND>(), 20);
    let says = |expected: &str, edit: &dyn Fn(&mut Vec<Value>)| {
        let verdict = verdict(&edited(&replay, edit));
        assert_eq!(verdict["verdict"], "unreadable");
        assert!(verdict["reason"].as_str().unwrap().contains(expected), "{verdict}");
    };
    says("not an input replay", &|lines| lines[0]["meta"]["rules"] = Value::Null);
    says("`meta.seed`", &|lines| lines[0]["meta"]["seed"] = json!(-1));
    says("`meta.result`", &|lines| lines.truncate(15));
    says("tick 4: ticks are missing", &|lines| lines[5]["gap"] = json!(true));
    says("`MAX_TICKS`", &|lines| lines.push(json!({"tick": 1_u64 << 32})));
    says("tick 4: `lockstep.Start`", &|lines| lines[5]["events"] = lines[1]["events"].clone());
    says("tick 4: lockstep.Input.input.trap", &|lines| {
        let input = &mut lines[0]["events"]["lockstep.Input"]["fields"]["input"];
        input["fields"]["trap"]["variants"].as_array_mut().unwrap().push(json!("Win"));
        event(&mut lines[5], "lockstep.Input")["input"]["trap"] = json!("Win");
    });
}

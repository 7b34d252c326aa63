//! Replays that were exported, edited and imported.

use retake::Replay;
use retake_formats::{Importer, jsonl::Exporter};
use retake_lockstep::rerun;
use serde_json::{Value, json};

use crate::game::*;

/// The header is line 0, so tick `n` is line `n + 1`.
fn edited(replay: &Replay, edit: impl FnOnce(&mut Vec<Value>)) -> Replay {
    open(edited_bytes(replay, edit))
}

pub fn edited_bytes(replay: &Replay, edit: impl FnOnce(&mut Vec<Value>)) -> Vec<u8> {
    let mut text = Vec::new();
    Exporter::new().export(replay, &mut text).unwrap();
    let lines = serde_json::Deserializer::from_slice(&text).into_iter();
    let mut lines: Vec<Value> = lines.map(Result::unwrap).collect();
    edit(&mut lines);
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    Importer::new().import(text.as_bytes(), Vec::new()).unwrap()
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
    let wall = |lines: &mut Vec<Value>| lines[9]["gone_keys"] = json!([{"key": "wall"}]);
    assert_eq!(forged(false, &wall), "exists");
    assert_eq!(forged(true, &|lines| lines[9]["stale"] = json!([1])), "stale[0]");
    for (from, to) in [("spawn", "enter"), ("despawn", "leave")] {
        let rename = |lines: &mut Vec<Value>| {
            let line = lines.iter_mut().find(|line| line.get(from).is_some()).unwrap();
            line[to] = line.as_object_mut().unwrap().remove(from).unwrap();
        };
        assert_eq!(forged(true, &rename), format!("{to}[0]"));
    }
    let backdate = |lines: &mut Vec<Value>| {
        let events = lines[1..].iter_mut().filter_map(|line| line["events"].as_array_mut());
        events.flatten().find(|event| event["name"] == "Hit").unwrap()["late"] = json!(3);
    };
    assert_eq!(forged(true, &backdate), "events[0].late");
}

/// Shots are in flight when this match ends, so more ticks would change its score.
#[test]
fn a_match_cannot_go_on_after_its_end() {
    let bytes = record_with(builder::<SOUND>(), 50, |tick, order| order.fire = tick > 40);
    let honest = open(bytes);
    let longer = edited(&honest, |lines| lines.extend((50..90).map(|tick| json!({"tick": tick}))));
    let difference = json!({"entity": null, "field": "ticks", "recorded": 90, "rerun": 50});
    assert_eq!(
        verdict(&longer),
        json!({"verdict": "mismatch", "first_tick": 50, "last_tick": 50, "difference": difference})
    );
    let [mut honest_player, mut player] = [&honest, &longer].map(|it| rerun::<Game>(it).unwrap());
    assert_eq!(player.seek_tick(89).unwrap().world(), honest_player.seek_tick(49).unwrap().world());
    let redone = open(builder::<SOUND>().redo(&longer, Vec::new()).unwrap());
    assert_eq!(verdict(&redone), verdict(&honest));
}

#[test]
fn a_tick_cannot_be_left_out_to_hide_its_events() {
    let mut recording = builder::<SOUND>().start(Vec::new(), 7, 30).unwrap();
    recording.input(0, Order { fire: true, ..Order::default() }).unwrap();
    while !recording.is_over() {
        let frame = recording.end_tick().unwrap();
        assert_eq!(frame.events().len(), usize::from(frame.tick() == 19));
    }
    let replay = edited(&open(recording.finish().unwrap()), |lines| _ = lines.remove(20));
    let reason = "tick 20: ticks are missing before it";
    assert_eq!(verdict(&replay), json!({"verdict": "unreadable", "reason": reason}));
}

#[test]
fn versions_and_audiences_are_those_of_the_rules() {
    let replay = record(builder::<SOUND>().state(true), 15);
    let declared = |path: &str, key: &str, value: Value| {
        let edit = |lines: &mut Vec<Value>| lines[0].pointer_mut(path).unwrap()[key] = value;
        verdict(&edited(&replay, edit))["verdict"].clone()
    };
    assert_eq!(declared("/components/Body", "version", json!(2)), "unreadable");
    assert_eq!(declared("/events/Hit", "audience", json!("server")), "unreadable");
    assert_eq!(declared("/components/Body/fields/x", "audience", json!("owner")), "unreadable");
    assert_eq!(declared("/components/Body/fields/health", "role", json!("bar")), "valid");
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
    for (key, forged) in [("seed", json!(8)), ("rules", json!("other")), ("result", json!(1))] {
        says(&format!("tick 0: `meta.{key}` has another value later"), &|lines| {
            lines[20]["meta"][key] = replay.meta().get(key).unwrap().clone();
            lines[0]["meta"][key] = forged.clone();
        });
    }
    says("tick 4: `meta.result` has another", &|lines| lines[5]["meta"] = json!({"result": 1}));
    says("tick 4: `lockstep.Input` is out", &|lines| lines[5]["events"][0]["late"] = json!(2));
    says("tick 4: ticks are missing", &|lines| lines[5]["gap"] = json!(true));
    says("`MAX_TICKS`", &|lines| lines.push(json!({"tick": 1_u64 << 32})));
    says("tick 4: `lockstep.Start`", &|lines| lines[5]["events"] = lines[1]["events"].clone());
    says("tick 4: lockstep.Input.input.trap", &|lines| {
        let input = &mut lines[0]["events"]["lockstep.Input"]["fields"]["input"];
        input["fields"]["trap"]["variants"].as_array_mut().unwrap().push(json!("Win"));
        event(&mut lines[5], "lockstep.Input")["input"]["trap"] = json!("Win");
    });
}

use axum::http::StatusCode;
use retake::{Player, Replay};
use serde_json::{Value, from_value, json};

use super::{ask, hurried, import, job, set, walk};
use crate::viewer::decoder::Job;
use crate::viewer::{clip, entity, events, scene, series, survey};

#[test]
fn values_keep_every_digit_and_long_lists_are_cut() {
    let fields = json!({
        "seed": {"type": "u64"},
        "speed": {"type": "f32"},
        "friend": {"type": "entity"},
        "bag": {"type": "list", "of": {"type": "bool"}},
    });
    let values = json!({"seed": u64::MAX, "speed": 0.1, "friend": 1, "bag": vec![true; 1003]});
    let frame = json!({"tick": 0, "spawn": [{"id": 1, "template": "t"}], "set": [set(1, values)]});
    let job = job(import(json!({"components": {"Body": {"fields": fields}}}), [frame]));

    let answer = ask(&job, entity::get, json!({"id": 1, "at": "0"}));
    let nodes = answer["entity"]["components"][0]["children"].as_array().unwrap();
    let node = |name: &str| nodes.iter().find(|node| node["name"] == name).unwrap();
    assert_eq!(node("seed")["text"], "18446744073709551615");
    assert_eq!(node("speed")["text"], "0.1");
    assert_eq!(node("friend")["kind"], "entity");
    assert_eq!((&node("bag")["text"], &node("bag")["more"]), (&json!("1003 items"), &json!(3)));
    assert_eq!(ask(&job, entity::get, json!({"id": 2, "at": "0"}))["entity"], Value::Null);
}

#[test]
fn a_series_in_pieces_is_the_whole_series() {
    let (job, mut from, mut found) = (hurried(walk(30)), "0".to_owned(), Vec::new());
    for pieces in 1.. {
        let query = json!({"id": 1, "path": r#"["Body","position","x"]"#, "from": from, "step": 0});
        let piece = ask(&job, series::get, query);
        let buckets = piece["buckets"].as_array().unwrap();
        found.extend(buckets.iter().map(|bucket| bucket["values"][2].as_f64().unwrap()));
        from = format!("tick:{}", piece["reached"]["tick"]);
        if piece["done"] == true {
            assert_eq!(pieces, 30);
            break;
        }
    }
    found.dedup();
    assert_eq!(found, Vec::from_iter((0..30).map(f64::from)));
}

#[test]
fn a_bucket_keeps_its_extremes() {
    let query = json!({"id": 1, "path": r#"["Body","position","x"]"#, "from": "0", "step": 0.95});
    assert_eq!(
        ask(&job(walk(20)), series::get, query)["buckets"],
        json!([{"time": 0.0, "values": [0.0, 9.0, 9.0]}, {"time": 1.0, "values": [10.0, 19.0, 19.0]}]),
    );
}

#[test]
fn pages_of_events_miss_none_and_repeat_none() {
    let bytes = walk(7000);
    let list = |job: &Job, name: Option<&str>| {
        let (mut from, mut ticks) = (0, Vec::new());
        while from < 7000 {
            let page = ask(job, events::get, json!({"from": from, "name": name}));
            ticks.extend(page["events"].as_array().unwrap().iter().map(|it| it["tick"].clone()));
            from = page["next"].as_u64().unwrap();
        }
        ticks
    };
    for job in [job(bytes.clone()), hurried(bytes.clone())] {
        assert!(job.replay().segments() > 1);
        assert_eq!(list(&job, None), Vec::from_iter((0..7000).step_by(10)));
    }
    assert!(list(&job(bytes), Some("Never")).is_empty());
}

#[test]
fn damage_anywhere_is_a_gap_that_windows_span() {
    let whole = walk(1800);
    let mut kinds = Vec::new();
    for at in (0..whole.len()).step_by(whole.len() / 40) {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x55;
        if Replay::from_bytes(bytes.clone()).is_err() {
            continue;
        }
        let job = job(bytes);
        let gaps = ask(&job, survey::get, json!({"from": "0"}))["gaps"].clone();
        let Some(gap) = gaps.get(0) else { continue };
        assert!(gap["damage"].as_str().unwrap().contains("lost"), "{gap}");
        let [from, to] = ["from", "to"].map(|end| gap[end].as_f64().unwrap());
        let middle = ((from + to) / 2.0).to_string();
        let window = ask(&job, scene::get, json!({"from": middle, "to": middle}));
        assert!(window["start"] == from && window["end"].as_f64().unwrap() >= to, "{gap}");
        kinds.push(to == 179.9);
    }
    assert!(kinds.contains(&true) && kinds.contains(&false), "both the end and the middle");
}

#[test]
fn a_kept_player_never_reads_further_than_the_request_may() {
    let bytes = walk(100);
    let (all, mut released) = (job(bytes.clone()), job(bytes[..bytes.len() * 3 / 4].to_vec()));
    released.players = all.players.clone();
    ask(&all, entity::get, json!({"id": 1, "at": "0"}));
    let window = ask(&released, scene::get, json!({"from": "0", "to": "1e9"}));
    let last = released.replay().last_tick().unwrap();
    assert!(last < 99);
    assert_eq!(window["ticks"], json!(Vec::from_iter(0..=last)));
}

#[test]
fn a_clip_holds_its_span_unless_it_is_past_the_budget() {
    let mut job = job(walk(100));
    let query = || from_value(json!({"from": "2.05", "to": "tick:70"})).unwrap();
    let (_, bytes) = clip::get(&job, query()).unwrap();
    let clip = Replay::from_bytes(bytes.clone()).unwrap();
    assert_eq!((clip.first_tick(), clip.last_tick()), (Some(20), Some(70)));
    assert_eq!(Player::untyped(&clip).seek_tick(70).unwrap().world().len(), 1);

    job.budget.clip_bytes = bytes.len() - 1;
    let refusal = clip::get(&job, query()).unwrap_err();
    assert_eq!(refusal.status, StatusCode::UNPROCESSABLE_ENTITY);
    assert!(refusal.reason.contains("select less"));
}

#[test]
fn a_clip_keeps_every_frame_that_shares_its_first_time() {
    let frames = [0, 0, 0, 1, 1, 1, 2].into_iter().zip(0..).map(|(time, tick): (u64, u64)| {
        json!({"tick": tick, "time": time, "events": [{"name": "Beep"}]})
    });
    let job = job(import(json!({"events": {"Beep": {"fields": {}}}}), frames));
    for (from, to, ticks) in [("0", "0", 0..3), ("1", "2", 3..7), ("1.5", "1.5", 3..6)] {
        let query = from_value(json!({"from": from, "to": to})).unwrap();
        let clip = Replay::from_bytes(clip::get(&job, query).unwrap().1).unwrap();
        assert_eq!(
            Vec::from_iter(clip.events().map(|it| it.unwrap().tick())),
            Vec::from_iter(ticks)
        );
    }
}

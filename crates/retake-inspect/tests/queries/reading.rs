use retake::{ErrorKind, Player, Replay};
use retake_inspect::{Inspector, PlayerPool};
use serde_json::{Value, json};

use super::{hurried, import, open, parse, patient, sent, set, walk};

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
    let inspector = open(import(json!({"components": {"Body": {"fields": fields}}}), [frame]));

    let answer = sent(inspector.entity(parse(json!({"id": 1, "at": "0"}))));
    let nodes = answer["entity"]["components"][0]["children"].as_array().unwrap();
    let node = |name: &str| nodes.iter().find(|node| node["name"] == name).unwrap();
    assert_eq!(node("seed")["text"], "18446744073709551615");
    assert_eq!(node("speed")["text"], "0.1");
    assert_eq!(node("friend")["kind"], "entity");
    assert_eq!((&node("bag")["text"], &node("bag")["more"]), (&json!("1003 items"), &json!(3)));
    assert_eq!(sent(inspector.entity(parse(json!({"id": 2, "at": "0"}))))["entity"], Value::Null);
}

#[test]
fn a_series_in_pieces_is_the_whole_series() {
    let (inspector, mut from, mut found) = (open(walk(30)), "0".to_owned(), Vec::new());
    for pieces in 1.. {
        let query = json!({"id": 1, "path": r#"["Body","position","x"]"#, "from": from, "step": 0});
        let piece = sent(inspector.series(parse(query), hurried));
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
        sent(open(walk(20)).series(parse(query), patient))["buckets"],
        json!([{"time": 0.0, "values": [0.0, 9.0, 9.0]}, {"time": 1.0, "values": [10.0, 19.0, 19.0]}]),
    );
}

#[test]
fn pages_of_events_miss_none_and_repeat_none() {
    let inspector = open(walk(7000));
    let list = |pace: fn() -> bool, name: Option<&str>| {
        let (mut from, mut ticks) = (0, Vec::new());
        while from < 7000 {
            let page = sent(inspector.events(parse(json!({"from": from, "name": name})), pace));
            ticks.extend(page["events"].as_array().unwrap().iter().map(|it| it["tick"].clone()));
            from = page["next"].as_u64().unwrap();
        }
        ticks
    };
    assert!(inspector.replay().segments() > 1);
    for pace in [patient, hurried] {
        assert_eq!(list(pace, None), Vec::from_iter((0..7000).step_by(10)));
    }
    assert!(list(patient, Some("Never")).is_empty());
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
        let inspector = open(bytes);
        let gaps = sent(inspector.survey(parse(json!({"from": "0"})), patient))["gaps"].clone();
        let Some(gap) = gaps.get(0) else { continue };
        assert!(gap["damage"].as_str().unwrap().contains("lost"), "{gap}");
        let [from, to] = ["from", "to"].map(|end| gap[end].as_f64().unwrap());
        let middle = ((from + to) / 2.0).to_string();
        let window = sent(inspector.scene(parse(json!({"from": middle, "to": middle})), patient));
        assert!(window["start"] == from && window["end"].as_f64().unwrap() >= to, "{gap}");
        kinds.push(to == 179.9);
    }
    assert!(kinds.contains(&true) && kinds.contains(&false), "both the end and the middle");
}

#[test]
fn a_kept_player_never_reads_further_than_the_request_may() {
    let bytes = walk(100);
    let players = PlayerPool::default();
    let [all, released] = [bytes.len(), bytes.len() * 3 / 4].map(|length| {
        Inspector::pooled(Replay::from_bytes(bytes[..length].to_vec()).unwrap(), "cup", &players)
    });
    sent(all.entity(parse(json!({"id": 1, "at": "0"}))));
    let window = sent(released.scene(parse(json!({"from": "0", "to": "1e9"})), patient));
    let last = released.replay().last_tick().unwrap();
    assert!(last < 99);
    assert_eq!(window["ticks"], json!(Vec::from_iter(0..=last)));
}

#[test]
fn a_clip_holds_its_span_unless_it_is_past_the_budget() {
    let inspector = open(walk(100));
    let query = || parse(json!({"from": "2.05", "to": "tick:70"}));
    let bytes = inspector.clip(query(), usize::MAX, patient).unwrap();
    let clip = Replay::from_bytes(bytes.clone()).unwrap();
    assert_eq!((clip.first_tick(), clip.last_tick()), (Some(20), Some(70)));
    assert_eq!(Player::untyped(&clip).seek_tick(70).unwrap().world().len(), 1);

    for refused in [
        inspector.clip(query(), bytes.len() - 1, patient),
        inspector.clip(query(), usize::MAX, hurried),
    ] {
        let error = refused.unwrap_err();
        assert!(
            error.kind() == ErrorKind::Limit && error.reason().contains("select less"),
            "{error}"
        );
    }
}

#[test]
fn a_clip_keeps_every_frame_that_shares_its_first_time() {
    let frames = [0, 0, 0, 1, 1, 1, 2].into_iter().zip(0..).map(|(time, tick): (u64, u64)| {
        json!({"tick": tick, "time": time, "events": [{"name": "Beep"}]})
    });
    let inspector = open(import(json!({"events": {"Beep": {"fields": {}}}}), frames));
    for (from, to, ticks) in [("0", "0", 0..3), ("1", "2", 3..7), ("1.5", "1.5", 3..6)] {
        let query = parse(json!({"from": from, "to": to}));
        let clip = Replay::from_bytes(inspector.clip(query, usize::MAX, patient).unwrap()).unwrap();
        assert_eq!(
            Vec::from_iter(clip.events().map(|it| it.unwrap().tick())),
            Vec::from_iter(ticks)
        );
    }
}

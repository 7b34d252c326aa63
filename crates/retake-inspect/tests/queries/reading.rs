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

#[test]
fn a_series_has_no_values_within_damage() {
    let mut bytes = walk(1800);
    let middle = bytes.len() / 3;
    bytes[middle] ^= 0x55;
    let inspector = open(bytes);
    let gap = sent(inspector.survey(parse(json!({"from": "0"})), patient))["gaps"][0].clone();
    let query = json!({"id": 1, "path": r#"["Body","position","x"]"#, "from": "0", "step": 5});
    let series = sent(inspector.series(parse(query), patient));
    let buckets = series["buckets"].as_array().unwrap();
    let hole = buckets.iter().position(|it| it["values"].is_null()).unwrap();
    assert_eq!([&buckets[hole]["time"], &buckets[hole + 1]["time"]], [&gap["from"], &gap["to"]]);

    let error = inspector.answer("clip", "from=0&to=179", patient).unwrap_err().to_string();
    assert!(error.starts_with("the span is damaged, and ticks "), "{error}");
    let rest = inspector.answer("clip", "from=0&to=179&skip_damage=true", patient).unwrap();
    assert_eq!(Replay::from_bytes(rest).unwrap().last_tick(), Some(1790));
}

#[test]
fn a_survey_names_entities_as_they_were_at_their_events() {
    let header = json!({
        "components": {"Body": {"fields": {"name": {"type": "string", "role": "label"}}}},
        "events": {"Kill": {"fields": {"by": {"type": "entity"}}}},
    });
    let kill = |victim, by| json!([{"name": "Kill", "subject": victim, "fields": {"by": by}}]);
    let hero = |id| json!({"id": id, "template": "hero", "owner": u64::MAX});
    let named = |id, name| set(id, json!({"name": name}));
    let frames = [
        json!({"tick": 0, "spawn": [hero(1), hero(2)], "set": [named(1, "Ann"), named(2, "Bob")], "events": kill(1, 1)}),
        json!({"tick": 5, "set": [named(1, "Anna")], "meta": {"players": [{"owner": u64::MAX, "name": "East"}]}}),
        json!({"tick": 9, "despawn": [2], "events": kill(2, 1)}),
    ];
    let inspector = open(import(header, frames));
    // The second pass meets the players that the first has left.
    for pace in [patient, hurried, patient] {
        let (mut from, mut seen, mut players) = ("tick:0".to_owned(), Vec::new(), Vec::new());
        loop {
            let piece = sent(inspector.survey(parse(json!({"from": from})), pace));
            let brief =
                |it: &Value| json!([it["tick"], it["id"], it["naming"]["label"], it["lastTick"]]);
            seen.extend(piece["sightings"].as_array().unwrap().iter().map(brief));
            players.extend(piece["players"].as_array().unwrap().clone());
            from = format!("tick:{}", piece["reached"]["tick"]);
            if piece["done"] == true {
                break;
            }
        }
        assert_eq!(
            json!(seen),
            json!([[0, 1, "Ann", null], [9, 2, "Bob", 5], [9, 1, "Anna", null]])
        );
        let east = json!({"owner": "18446744073709551615", "name": "East", "team": null});
        assert_eq!(json!(players), json!([[5, east]]));
    }
}

#[test]
fn a_video_header_refuses_what_it_cannot_describe() {
    let header = |sizes: Value, keyframes: Value| {
        let mut video = json!({"codec": "vp9", "width": 4, "height": 2, "frameRate": 60});
        (video["sizes"], video["keyframes"]) = (sizes, keyframes);
        retake_inspect::video_header(video.to_string().as_bytes())
    };
    assert!(header(json!([5, 7]), json!([0])).unwrap().ends_with(b"\0\0\0\x14mdat"));
    assert_eq!(header(json!([u32::MAX]), json!([0])).unwrap_err().kind(), ErrorKind::Limit);
    for (sizes, keyframes) in [(json!([]), json!([])), (json!([5]), json!([u32::MAX]))] {
        assert_eq!(header(sizes, keyframes).unwrap_err().kind(), ErrorKind::Invalid);
    }
}

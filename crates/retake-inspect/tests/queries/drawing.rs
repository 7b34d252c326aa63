use retake_formats::Importer;
use serde_json::{Value, json};

use super::{hurried, import, open, parse, patient, sent, set, walk};

fn whole(bytes: Vec<u8>) -> Value {
    sent(open(bytes).scene(parse(json!({"from": "0", "to": "1000"})), patient))
}

/// The window for one entity with these fields and values, under this `view` metadata.
fn still(view: Value, fields: Value, values: Value) -> Value {
    let header = json!({"meta": {"view": view}, "components": {"Body": {"fields": fields}}});
    let spawn = json!({"id": 1, "template": "Game.Car.Blue"});
    whole(import(header, [json!({"tick": 0, "spawn": [spawn], "set": [set(1, values)]})]))
}

fn field(ty: &str, role: &str) -> Value {
    json!({"type": ty, "role": role})
}

/// Entity 1 at these places along x, each with more for its frame.
fn moves(frames: &[(u64, Value)]) -> Vec<u8> {
    let header = json!({"components": {"Body": {"fields": {"at": field("vec2", "position")}}}});
    let frames = frames.iter().enumerate().map(|(tick, (x, more))| {
        let mut frame = more.clone();
        (frame["tick"], frame["set"]) = (json!(tick), json!([set(1, json!({"at": [x, 0]}))]));
        if tick == 0 {
            frame["spawn"] = json!([{"id": 1, "template": "mover"}]);
        }
        frame
    });
    import(header, frames)
}

/// The frame, the frame moved from, and x, for each key of the first track.
fn keys(window: &Value) -> Vec<[u64; 3]> {
    let numbers = window["tracks"][0]["position"].as_array().unwrap();
    numbers.chunks(5).map(|key| [0, 1, 2].map(|at| key[at].as_u64().unwrap())).collect()
}

#[test]
fn every_convention_of_axes_becomes_right_handed_with_z_up() {
    let fields = json!({"at": field("vec3", "position"), "heading": field("f32", "rotation")});
    for (view, position, turn) in [
        (json!({}), [1, -3, 2], 1.0),
        (json!({"left_handed": true}), [1, 3, 2], -1.0),
        (json!({"up": "z"}), [1, 2, 3], 1.0),
        (json!({"up": "z", "left_handed": true}), [1, -2, 3], -1.0),
    ] {
        let window = still(view, fields.clone(), json!({"at": [1, 2, 3], "heading": 60}));
        let track = &window["tracks"][0];
        assert_eq!(track["position"], json!([0, 0, position[0], position[1], position[2]]));
        assert_eq!(track["rotation"], json!([0, 0, 0, 0, turn * 0.5, 0.86603]));
    }
}

#[test]
fn a_beam_runs_the_way_that_its_entity_faces() {
    let fields = json!({
        "at": field("vec2", "position"),
        "way": field("vec2", "rotation"),
        "reach": field("f32", "length"),
    });
    for (view, y) in [(json!({}), 6.0), (json!({"up": "y", "forward": "-z"}), -6.0)] {
        let window = still(view, fields.clone(), json!({"at": [1, 2], "way": [3, 4], "reach": 5}));
        let end = [2, 3].map(|at| window["tracks"][0]["line"][at].as_f64().unwrap());
        assert!((end[0] - 4.0).abs() < 1e-9 && (end[1] - y).abs() < 1e-9, "{end:?}");
    }
}

#[test]
fn fields_win_over_the_longest_matching_style() {
    let view = json!({"styles": {
        "*": {"radius": 9},
        "Game.*.B*": {"size": [4, 2], "color": "#0f8", "label": true},
        "Game.Car.Bluest*": {"shape": "ring"},
    }});
    let styled = still(view.clone(), json!({"at": field("vec2", "position")}), json!({}));
    let look = &styled["looks"][0];
    assert_eq!(
        json!([look["shape"], look["color"], look["named"]]),
        json!(["box", "#00ff88ff", true])
    );
    assert_eq!(styled["tracks"][0]["size"], json!([0, 0, 4, 2, 0]));

    let nested = json!({"type": "struct", "fields": {"tint": field("vec4", "color")}});
    let fields =
        json!({"at": field("vec2", "position"), "r": field("f32", "radius"), "in": nested});
    let own = still(view, fields, json!({"r": 3, "in": {"tint": [1, 0, 0, 0.5]}}));
    assert_eq!(
        json!([own["looks"][0]["shape"], own["looks"][0]["color"]]),
        json!(["sphere", "#ff000080"])
    );
    assert_eq!(own["tracks"][0]["size"], json!([0, 0, 6, 6, 6]));
}

#[test]
fn what_cannot_be_drawn_is_left_out() {
    let fields = json!({
        "at": field("vec2", "position"),
        "color": field("string", "color"),
        "size": field("string", "size"),
    });
    let values = json!({"at": ["NaN", 1], "color": "url(x)", "size": "large"});
    let window = still(json!({"styles": 3, "up": [], "forward": "-"}), fields, values);
    assert_eq!(window["tracks"], json!([{"id": 1, "states": [0, 0, 0]}]));
    assert_eq!(window["looks"][0]["color"], Value::Null);
}

#[test]
fn a_joint_turns_in_the_order_of_its_own_channels() {
    let capture = "HIERARCHY ROOT Hips { OFFSET 0 0 0 CHANNELS 3 Xposition Xrotation Yrotation
        JOINT Leg { OFFSET 1 -2 0 CHANNELS 2 Yrotation Xrotation End Site { OFFSET 0 -3 0 } } }
        MOTION Frames: 1 Frame Time: 0.1\n7 90 90 90 90\n";
    let window = whole(Importer::new().import(capture.as_bytes(), Vec::new()).unwrap());
    let (hips, leg) = (&window["tracks"][0], &window["tracks"][1]);
    assert_eq!(
        (&hips["position"], &leg["position"]),
        (&json!([0, 0, 7, 0, 0]), &json!([0, 0, 1, 0, -2]))
    );
    assert_eq!(hips["rotation"], json!([0, 0, 0.5, -0.5, 0.5, 0.5]));
    assert_eq!(leg["rotation"], json!([0, 0, 0.5, 0.5, 0.5, 0.5]));
    assert_eq!((&leg["states"][2], &window["looks"][1]["tips"][0][2]), (&json!(1), &json!(-3.0)));
}

#[test]
fn motion_blends_between_real_samples_and_never_across_a_jump() {
    let (plain, stale) = (json!({}), json!({"stale": [1]}));
    let bytes = moves(&[
        (0, plain.clone()),
        (0, plain.clone()),
        (1, plain.clone()),
        (1, stale.clone()),
        (1, stale),
        (4, plain),
        (50, json!({"teleport": [1]})),
        (90, json!({"gap": true})),
    ]);
    let window = whole(bytes.clone());
    assert_eq!(keys(&window), [[0, 0, 0], [2, 1, 1], [5, 2, 4], [6, 6, 50], [7, 7, 90]]);
    assert_eq!(window["gaps"], json!([{"from": 0.6, "to": 0.7, "damage": null}]));

    // A window that lies within the stale frames reaches out to the samples on both sides.
    let inner = sent(open(bytes).scene(parse(json!({"from": "0.3", "to": "0.3"})), patient));
    assert_eq!((&inner["start"], &inner["end"]), (&json!(0.3), &json!(0.4)));
    assert!(keys(&inner).ends_with(&[[2, 1, 1], [5, 2, 4]]));
}

#[test]
fn a_jump_counts_as_a_real_sample_even_if_it_is_marked_stale() {
    let bytes = moves(&[
        (0, json!({})),
        (50, json!({"teleport": [1], "stale": [1]})),
        (50, json!({"stale": [1]})),
        (52, json!({})),
    ]);
    assert_eq!(keys(&whole(bytes)), [[0, 0, 0], [1, 1, 50], [3, 1, 52]]);
}

#[test]
fn a_step_thins_the_keys_and_keeps_every_frame() {
    let query = json!({"from": "0", "to": "1.05", "step": 0.45});
    let window = sent(open(walk(100)).scene(parse(query), patient));
    assert_eq!(window["ticks"], json!(Vec::from_iter(0..=11)));
    assert_eq!(keys(&window), [[0, 0, 0], [5, 0, 5], [10, 5, 10], [11, 10, 11]]);
}

#[test]
fn a_window_ends_when_its_time_is_spent() {
    let window =
        sent(open(walk(100)).scene(parse(json!({"from": "tick:40", "to": "1e9"})), hurried));
    assert_eq!((&window["ticks"], &window["last"]), (&json!([40, 41]), &json!(false)));
}

#[test]
fn a_replay_with_no_positions_has_no_stage() {
    let stage = |bytes| open(bytes).summary()["stage"].clone();
    assert_eq!(stage(import(json!({}), [json!({"tick": 0})])), Value::Null);
    assert_eq!(stage(walk(1))["flat"], true);
}

#[test]
fn markings_are_in_the_axes_of_the_page_and_what_is_malformed_is_left_out() {
    let line = json!({"points": [[1, 2], "far", [1, 2, 3]], "color": "#fff"});
    let header = json!({
        "meta": {"view": {"up": "y", "markings": [line, 7]}},
        "components": {"Body": {"fields": {"at": field("vec3", "position")}}},
    });
    assert_eq!(
        open(import(header, [])).summary()["stage"]["markings"],
        json!([
            {"points": [[1.0, -2.0, 0.0], [1.0, -3.0, 2.0]], "color": "#ffffffff"},
            {"points": [], "color": null},
        ]),
    );
}

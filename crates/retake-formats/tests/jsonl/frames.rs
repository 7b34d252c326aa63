//! What a frame's keys do.

use retake::Player;

use crate::{HEADER, export, import, round_trip, script};

const FAMILY: &str = concat!(
    r#"{"tick":0,"spawn":[{"id":1,"template":"a"},{"id":2,"template":"b","parent":1},"#,
    r#"{"id":3,"template":"c","parent":2}]}"#,
);

/// The last frame, as export writes it.
fn last(frames: &[&str]) -> String {
    round_trip(&import(script(frames))).lines().last().unwrap().to_owned()
}

#[test]
fn children_may_come_before_their_parents() {
    let backwards = concat!(
        r#"{"tick":0,"spawn":[{"id":3,"template":"c","parent":2},{"id":2,"template":"b","parent":1},"#,
        r#"{"id":1,"template":"a"}]}"#,
    );
    assert_eq!(last(&[backwards]), FAMILY);
    let mixed = r#"{"tick":0,"spawn":[{"id":1,"template":"a","parent":2}],"enter":[{"id":2,"template":"b"}]}"#;
    assert_eq!(last(&[mixed]), mixed);
}

#[test]
fn a_long_chain_needs_no_stack() {
    let links: Vec<_> = (1..50_000)
        .map(|id| format!(r#"{{"id":{id},"template":"link","parent":{}}}"#, id + 1))
        .collect();
    let spawn =
        format!(r#"{{"tick":0,"spawn":[{},{{"id":50000,"template":"hook"}}]}}"#, links.join(","));
    let mut player = Player::untyped(&import(script(&[&spawn, r#"{"tick":1,"despawn":[50000]}"#])));
    assert_eq!(player.step().unwrap().unwrap().world().len(), 50_000);
    assert_eq!(player.step().unwrap().unwrap().world().len(), 0);
}

#[test]
fn a_parent_and_its_child_can_swap() {
    let swap = r#"{"tick":1,"set":[{"id":1,"parent":2},{"id":2,"parent":null}]}"#;
    assert_eq!(last(&[FAMILY, swap]), swap);
}

#[test]
fn descendants_go_the_way_of_their_nearest_listed_ancestor() {
    for (given, meant) in [
        (r#""despawn":[1]"#, r#""despawn":[1,2,3]"#),
        (r#""despawn":[1,3,1]"#, r#""despawn":[1,2,3]"#),
        (r#""despawn":[1],"leave":[2]"#, r#""despawn":[1],"leave":[2,3]"#),
        (r#""despawn":[3],"leave":[1]"#, r#""despawn":[3],"leave":[1,2]"#),
    ] {
        assert_eq!(
            last(&[FAMILY, &format!(r#"{{"tick":1,{given}}}"#)]),
            format!(r#"{{"tick":1,{meant}}}"#)
        );
    }
}

#[test]
fn an_entity_may_be_named_in_the_frame_that_it_goes() {
    let frame = r#"{"tick":1,"despawn":[3],"teleport":[3],"stale":[3],"events":[{"name":"Kill","subject":3}]}"#;
    let kept = r#"{"tick":1,"despawn":[3],"events":[{"name":"Kill","subject":3,"fields":{"killer":null,"bounty":0}}]}"#;
    assert_eq!(last(&[FAMILY, frame]), kept);
}

#[test]
fn a_whole_float_is_an_integer_everywhere() {
    let whole = script(&[
        r#"{"tick":3.0,"spawn":[{"id":1.0,"template":"a","owner":2.0},{"id":2e0,"template":"b","parent":1.0}]}"#,
        r#"{"tick":4.0,"set":[{"id":1.0,"components":{"Body":{"health":7.0}}}],"despawn":[2.0]}"#,
    ]);
    let plain =
        whole.replace(".0,", ",").replace(".0}", "}").replace(".0]", "]").replace("2e0", "2");
    assert_eq!(
        export(&import(whole.replace(r#""retake":1"#, r#""retake":1.0"#))),
        export(&import(plain))
    );
}

#[test]
fn a_header_alone_is_an_empty_replay() {
    assert_eq!(round_trip(&import(HEADER)), script(&[]));
}

#[test]
fn state_and_events_leave_out_what_is_withheld() {
    let replay = import(script(&[concat!(
        r#"{"tick":3,"spawn":[{"id":7,"template":"a","owner":1}],"#,
        r#""set":[{"id":7,"components":{"Body":{"position":[1,2,3],"$withheld":"owner"}}}],"#,
        r#""events":[{"name":"Kill","fields":{"killer":7,"$withheld":"team"}}]}"#,
    )]));
    let mut player = Player::untyped(&replay);
    let frame = player.step().unwrap().unwrap();
    let state = concat!(
        r#"{"tick":3,"time":0.1,"entities":[{"id":7,"template":"a","parent":null,"owner":1,"key":null,"#,
        r#""components":{"Body":{"position":[1.0,2.0,3.0],"health":100}}}]}"#,
    );
    assert_eq!(retake_inspect::state_json(frame).to_string(), state);
    let event = r#"{"tick":3,"time":0.1,"name":"Kill","fields":{"killer":7}}"#;
    assert_eq!(retake_inspect::event_json(&frame.events()[0]).to_string(), event);
}

#[test]
fn a_float_with_no_precision_takes_a_bare_nan() {
    let text = concat!(
        r#"{"retake":1,"events":{"E":{"fields":{"v":{"type":"vec3"},"s":{"type":"string"}}}}}"#,
        "\n",
        r#"{"tick":0,"events":[{"name":"E","fields":{"s":"\\\" NaN","v":[NaN,Infinity,-Infinity]}}]}"#,
    );
    let fields = r#"{"v":["NaN","Infinity","-Infinity"],"s":"\\\" NaN"}"#;
    assert!(export(&import(text)).contains(fields));
}

#[test]
fn events_keep_their_lateness_and_the_audience_of_their_subjects() {
    let kill = |keys| format!(r#"{{"name":"Kill",{keys},"fields":{{"killer":null,"bounty":0}}}}"#);
    let events = [
        r#""subject":3,"late":4"#,
        r#""subject":8"#,
        r#""subject":9,"subject_audience":"all""#,
        r#""subject":9,"subject_audience":"team","subject_owner":2"#,
    ];
    let frame = format!(r#"{{"tick":5,"events":[{}]}}"#, events.map(kill).join(","));
    let frames = [FAMILY, r#"{"tick":1,"despawn":[1]}"#, &frame];
    assert_eq!(last(&frames), frame);
    let events: Vec<_> = import(script(&frames)).events().flatten().collect();
    let audiences: Vec<_> = events.iter().map(|event| event.subject_audience().name()).collect();
    assert_eq!(audiences, ["all", "server", "all", "team"]);
    assert!(retake_inspect::event_json(&events[0]).to_string().contains(r#""late":4"#));
}

/// This would take minutes if each frame compared all the gone keys.
#[test]
fn export_looks_only_at_the_keys_that_changed() {
    let frames = (0..30_000)
        .map(|tick| format!(r#"{{"tick":{tick},"gone_keys":[{{"key":"brick {tick}"}}]}}"#));
    let text = script(&[&frames.collect::<Vec<_>>().join("\n")]);
    assert!(export(&import(&text)) == text);
}

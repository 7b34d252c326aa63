//! JSON Lines, through the public interface.

mod bad_input;
mod cut;
mod dialects;
mod frames;
mod round_trip;
mod used_ids;

use retake::{Player, Replay};
use retake_formats::Importer;
use retake_formats::jsonl::Exporter;

const HEADER: &str = concat!(
    r#"{"retake":1,"tick_rate":30,"components":{"Body":{"fields":{"#,
    r#""position":{"type":"vec3","precision":0.01},"health":{"type":"i64","default":100},"#,
    r#""ammo":{"type":"u64","audience":"owner"}}}},"#,
    r#""events":{"Kill":{"fields":{"killer":{"type":"entity"},"bounty":{"type":"u64","audience":"team"}}}}}"#,
);

fn script(frames: &[&str]) -> String {
    [&[HEADER], frames].concat().join("\n") + "\n"
}

fn import(text: impl AsRef<[u8]>) -> Replay {
    Replay::from_bytes(Importer::new().import(text.as_ref(), Vec::new()).unwrap()).unwrap()
}

fn export(replay: &Replay) -> String {
    let mut text = Vec::new();
    Exporter::new().export(replay, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

/// Exports and imports a replay, checks that every frame is the same, and returns the text.
fn round_trip(replay: &Replay) -> String {
    let text = export(replay);
    let copy = import(&text);
    assert_eq!((replay.schema(), replay.meta()), (copy.schema(), copy.meta()));
    let (mut original, mut copy) = (Player::untyped(replay), Player::untyped(&copy));
    while let Some(a) = original.step().unwrap() {
        let b = copy.step().unwrap().unwrap();
        assert_eq!((a.tick(), a.time(), a.follows_gap()), (b.tick(), b.time(), b.follows_gap()));
        assert_eq!((a.world(), a.events()), (b.world(), b.events()));
        assert_eq!((a.teleported(), a.stale()), (b.teleported(), b.stale()));
        assert_eq!(a.changes().iter().collect::<Vec<_>>(), b.changes().iter().collect::<Vec<_>>());
    }
    assert!(copy.step().unwrap().is_none());
    text
}

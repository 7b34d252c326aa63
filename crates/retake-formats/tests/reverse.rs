//! A real match played backwards shows the same worlds as played forwards.

mod corpus;

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use retake::{Playback, Player, Replay, World};
use retake_formats::Importer;

fn digest(world: &World) -> u64 {
    let mut hasher = DefaultHasher::new();
    for info in world.entities() {
        (info.id, &info.template, info.parent, info.owner, &info.key).hash(&mut hasher);
        for row in world.rows(info.id) {
            (row.name(), row.to_value().to_string()).hash(&mut hasher);
        }
    }
    hasher.finish()
}

#[test]
fn reverse_play_of_a_match_equals_forward_play() {
    let Some(files) = corpus::files("rocket-league", "replay", 12) else { return };
    let smallest = files.iter().min_by_key(|path| path.metadata().unwrap().len()).unwrap();
    let bytes = Importer::new().import(File::open(smallest).unwrap(), Vec::new()).unwrap();
    let replay = Replay::from_bytes(bytes).unwrap();
    assert!(replay.segments() > 1 && replay.frames() > 1_000);

    let (mut player, mut forward) = (Player::untyped(&replay), Vec::new());
    while let Some(frame) = player.step().unwrap() {
        forward.push((frame.tick(), digest(frame.world())));
    }

    let mut playback = Playback::new(Player::untyped(&replay));
    playback.seek_progress(1.0).unwrap();
    for expected in forward.into_iter().rev() {
        playback.advance(Duration::ZERO).unwrap();
        let frame = playback.frame().unwrap();
        assert_eq!((frame.tick(), digest(frame.world())), expected);
        playback.step_back();
    }
    assert!(playback.damage().is_empty());
}

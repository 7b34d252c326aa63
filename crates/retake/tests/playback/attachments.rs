//! Who gets an attachment.

use retake::{Audience, ErrorKind, Filter, Replay, World};

use crate::game::*;

fn recorded(filter: Filter) -> Vec<u8> {
    let mut recorder = recorder(&schema(10)).filter(filter).start(Vec::new()).unwrap();
    recorder.record(World::new(&schema(10)).end_tick()).unwrap();
    recorder.attach("plain", "secret log").unwrap();
    for (name, audience, owner) in [
        ("all", Audience::All, None),
        ("team", Audience::Team, Some(1)),
        ("owner", Audience::Owner, Some(1)),
        ("server", Audience::Server, None),
    ] {
        recorder.attach_for(name, name, audience, owner).unwrap();
    }
    recorder.finish().unwrap()
}

fn names(bytes: Vec<u8>) -> String {
    let replay = Replay::from_bytes(bytes).unwrap();
    Vec::from_iter(replay.attachments().map(|it| it.name().to_owned())).join(" ")
}

#[test]
fn clips_and_recordings_keep_only_the_attachments_that_their_viewer_may_see() {
    let whole = recorded(Filter::new());
    let unfinished = whole[..whole.len() - 1].to_vec();
    let repaired = Replay::from_bytes(unfinished.clone()).unwrap().repair(Vec::new()).unwrap().0;
    for (filter, kept) in [
        (Filter::new(), "plain all team owner server"),
        (Filter::new().public(), "all"),
        (Filter::new().seen_by(1, []), "all team owner"),
        (Filter::new().seen_by(2, [1]), "all team"),
        (Filter::new().seen_by(2, []), "all"),
    ] {
        for bytes in [&whole, &unfinished, &repaired] {
            let clip = Replay::from_bytes(bytes.clone()).unwrap().clip().filter(filter.clone());
            assert_eq!(names(clip.write(Vec::new()).unwrap()), kept);
        }
        assert_eq!(names(recorded(filter)), kept);
    }
}

#[test]
fn an_audience_that_refers_to_an_owner_needs_one() {
    let mut recorder = recorder(&schema(10)).start(Vec::new()).unwrap();
    let error = recorder.attach_for("voice", "", Audience::Team, None).unwrap_err();
    assert!(error.kind() == ErrorKind::Invalid && error.to_string().contains("needs an owner"));
}

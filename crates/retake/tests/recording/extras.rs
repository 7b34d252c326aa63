//! Metadata and attachments.

use std::io::{Read, Seek, SeekFrom};

use retake::{ErrorKind, Meta, Participant, Recorder, Replay, Result, Schema, World};

use crate::disk::Disk;
use crate::game::{Game, assert_plays, player};

#[test]
fn a_tentative_tick_rate_gives_way_to_that_of_the_first_frame_and_loses_nothing() -> Result<()> {
    let tentative = Schema::builder().tentative_tick_rate(64).build()?;
    let at = |rate: f64| tentative.extend().tick_rate(rate).build();
    for (first, rate) in [(Some(at(25.5)?), 25.5), (Some(tentative.clone()), 64.0), (None, 64.0)] {
        let mut recorder = Recorder::new(Vec::new(), &tentative)?;
        recorder.set_meta(Meta::TITLE, "Early")?;
        recorder.attach("level", "walls")?;
        if let Some(schema) = &first {
            let mut world = World::new(schema);
            recorder.record(world.end_tick())?;
            recorder.record(world.end_tick())?;
        }
        let replay = Replay::from_bytes(recorder.finish()?)?;
        assert_eq!(replay.schema().tick_rate(), rate);
        assert_eq!(replay.frames(), if first.is_some() { 2 } else { 0 });
        assert_eq!(replay.meta().text(Meta::TITLE), Some("Early"));
        assert_eq!(replay.attachments().count(), 1);
    }
    let mut settled = Recorder::new(Vec::new(), &at(64.0)?)?;
    let error = settled.record(World::new(&at(25.5)?).end_tick()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Schema);
    Ok(())
}

#[test]
fn metadata_can_be_set_at_any_tick_and_after_the_last() -> Result<()> {
    let (mut game, disk) = (Game::new(3), Disk::default());
    let mut recorder = game.recorder().meta(Meta::TITLE, "Warm-up").start(disk.clone())?;
    let players = [Participant::new(1, "Blue", Some(0)), Participant::new(2, "Red", None)];
    game.run(&mut recorder, 4);
    recorder.set_meta(Meta::PLAYERS, &players)?;
    game.run(&mut recorder, 7);
    assert_eq!(disk.replay().meta().players(), players, "it goes out with its block");
    game.run(&mut recorder, 20);
    recorder.set_meta(Meta::TITLE, "Final")?;
    game.run(&mut recorder, 5);
    recorder.set_meta("winner", "Red")?;

    let replay = recorder.finish()?.replay();
    let repaired = Replay::from_bytes(replay.repair(Vec::new())?.0)?;
    for replay in [replay, repaired] {
        assert_eq!(replay.initial_meta().iter().count(), 1);
        assert_eq!(replay.initial_meta().text(Meta::TITLE), Some("Warm-up"));
        assert_eq!(replay.meta().text(Meta::TITLE), Some("Final"));
        assert_eq!(replay.meta().text("winner"), Some("Red"));
        let (mut player, mut set) = (player(&replay), Vec::new());
        while let Some(frame) = player.step()? {
            set.extend(frame.meta().iter().map(|(key, _)| format!("{key} at {}", frame.tick())));
        }
        assert_eq!(set, ["players at 4", "title at 31"]);
    }
    Ok(())
}

#[test]
fn metadata_is_kept_with_no_frames_at_all() -> Result<()> {
    let mut recorder = Game::new(0).recorder().start(Disk::default())?;
    recorder.set_meta("result", "called off")?;
    let replay = recorder.finish()?.replay();
    assert_eq!((replay.first_tick(), replay.meta().text("result")), (None, Some("called off")));
    assert_eq!(player(&replay).seek_tick(0).unwrap_err().kind(), ErrorKind::OutOfRange);
    assert_plays(&replay, 0, None);
    Ok(())
}

#[test]
fn attachments_are_stored_once_and_read_by_range() -> Result<()> {
    let music: Vec<u8> = (0..300_000_u32).map(|i| (i % 251) as u8).collect();
    let mut game = Game::new(3);
    let mut recorder = game.recorder().start(Vec::new())?;
    recorder.attach("empty", [])?;
    game.run(&mut recorder, 15);
    recorder.attach("music", music.clone())?;
    assert_eq!(recorder.attach("music", [1]).unwrap_err().kind(), ErrorKind::Invalid);
    game.run(&mut recorder, 100);
    let mut file = recorder.finish()?;
    assert!(file.len() < music.len() + 5000);

    let unfinished = file[..file.len() - 1].to_vec();
    let repaired = Replay::from_bytes(unfinished.clone())?.repair(Vec::new())?.0;
    for file in [file.clone(), unfinished, repaired] {
        let replay = Replay::from_bytes(file)?;
        assert_plays(&replay, 3, Some(0..115));
        assert!(replay.attachments().map(|each| each.size()).eq([0, 300_000]));
        assert!(replay.attachment("absent").is_none());
        assert!(replay.attachment("empty").unwrap().to_vec()?.is_empty());
        assert!(replay.attachment("music").unwrap().to_vec()? == music);
    }

    // Damage early in the attachment shows that a later range is read without it.
    file[10_000] ^= 1;
    let replay = Replay::from_bytes(file)?;
    let (mut attachment, mut part) = (replay.attachment("music").unwrap(), Vec::new());
    attachment.seek(SeekFrom::Start(131_000))?;
    attachment.by_ref().take(1000).read_to_end(&mut part)?;
    attachment.seek(SeekFrom::End(-10))?;
    attachment.read_to_end(&mut part)?;
    assert_eq!(part, [&music[131_000..132_000], &music[299_990..]].concat());
    assert_eq!(attachment.to_vec().unwrap_err().kind(), ErrorKind::Damaged);
    assert_plays(&replay, 3, Some(0..115));
    Ok(())
}

//! Files that were cut or damaged.

use std::ops::Range;

use retake::{Error, ErrorKind, Replay};

use crate::game::{Game, assert_plays, assert_true_to_the_game, play, player};
use crate::records::{BLOCK, INDEX, Record, SEGMENT, records, varint};

const TICKS: u64 = 120;

fn sample() -> Vec<u8> {
    let mut game = Game::new(3);
    let mut recorder = game.recorder().start(Vec::new()).unwrap();
    game.run(&mut recorder, TICKS);
    recorder.finish().unwrap()
}

fn index_start(file: &[u8]) -> usize {
    records(file).iter().find(|record| record.kind == INDEX).unwrap().bytes.start
}

fn frames(file: &[u8], record: &Record) -> u64 {
    if record.kind == BLOCK { varint(&file[record.payload.clone()]).0 as u64 } else { 0 }
}

/// Each record of each segment, with the ticks from it to the end of its segment.
fn stakes(file: &[u8]) -> Vec<(Record, Range<u64>)> {
    let (mut tick, mut end, mut stakes) = (TICKS, TICKS, Vec::new());
    for record in records(file).into_iter().rev().filter(|r| matches!(r.kind, SEGMENT | BLOCK)) {
        tick -= frames(file, &record);
        let ticks = tick..end;
        end = if record.kind == SEGMENT { tick } else { end };
        stakes.push((record, ticks));
    }
    stakes
}

/// The ticks that the errors name. One that has no last tick runs to the end.
fn named<'a>(errors: impl IntoIterator<Item = &'a Error>) -> Vec<Range<u64>> {
    let ticks = |error: &Error| {
        assert_eq!(error.kind(), ErrorKind::Damaged, "{error}");
        let lost = error.lost_ticks().unwrap();
        assert!(error.to_string().contains(&lost.to_string()));
        lost.first..lost.last.map_or(TICKS, |last| last + 1)
    };
    errors.into_iter().map(ticks).collect()
}

#[test]
fn any_prefix_plays() {
    let file = sample();
    let records = records(&file);
    for cut in 0..file.len() {
        let opened = Replay::from_bytes(file[..cut].to_vec());
        if cut < records[0].bytes.end {
            let word = if cut == 0 { "empty" } else { "header" };
            assert!(opened.unwrap_err().to_string().contains(word), "cut at {cut}");
            continue;
        }
        let whole = records.iter().filter(|record| record.bytes.end <= cut);
        let (replay, ticks) = (opened.unwrap(), whole.map(|record| frames(&file, record)).sum());
        assert_eq!((replay.is_complete(), replay.frames()), (false, ticks), "cut at {cut}");
        assert_plays(&replay, 3, Some(0..ticks));
        assert_eq!(replay.events().map(Result::unwrap).count() as u64, ticks.div_ceil(7));

        let repaired = Replay::from_bytes(replay.repair(Vec::new()).unwrap().0).unwrap();
        assert!(repaired.is_complete());
        assert_plays(&repaired, 3, Some(0..ticks));
    }
}

#[test]
fn damage_costs_one_segment() {
    let sound = sample();
    assert!(Replay::from_bytes(sound.clone()).unwrap().segments() >= 4);
    for length in [sound.len(), index_start(&sound)] {
        for (record, lost) in stakes(&sound) {
            for at in record.bytes.clone() {
                let mut file = sound[..length].to_vec();
                file[at] ^= 1 << (at % 8);
                let place = format!("byte {at} of {length}");
                assert_costs(&Replay::from_bytes(file).unwrap(), &lost, &place);
            }
        }
    }
}

fn assert_costs(replay: &Replay, lost: &Range<u64>, place: &str) {
    let kept: Vec<_> = (0..TICKS).filter(|tick| !lost.contains(tick)).collect();
    let played = play(replay, 3);
    assert_eq!(played.ticks, kept, "{place}");
    assert!(lost.start == 0 || lost.end == TICKS || played.gaps == [lost.end], "{place}");
    let told = named(replay.damage().iter().chain(&played.errors));
    assert_eq!(told, std::slice::from_ref(lost), "{place}");
    let chimes = replay.events().flatten().map(|event| event.tick());
    assert!(chimes.eq(kept.iter().copied().filter(|tick| tick % 7 == 0)), "{place}");

    let mut player = player(replay);
    for tick in [lost.end, lost.start, lost.start.saturating_sub(1), lost.end - 1] {
        match player.seek_tick(tick) {
            Ok(frame) => {
                assert_eq!(frame.tick(), tick, "{place}");
                assert_true_to_the_game(frame, 3);
            }
            Err(error) => assert!(!kept.contains(&tick), "{place}: {error}"),
        }
    }

    let (repaired, errors) = replay.repair(Vec::new()).unwrap();
    assert_eq!(named(&errors), told, "{place}");
    let repaired = Replay::from_bytes(repaired).unwrap();
    let again = play(&repaired, 3);
    assert!(repaired.is_complete() && again.errors.is_empty() && again.ticks == kept, "{place}");
}

#[test]
fn a_damaged_index_costs_no_frames() {
    let sound = sample();
    for at in index_start(&sound)..sound.len() {
        let mut file = sound.clone();
        file[at] ^= 1 << (at % 8);
        let played = play(&Replay::from_bytes(file).unwrap(), 3);
        assert!(played.errors.is_empty() && played.ticks.into_iter().eq(0..TICKS), "byte {at}");
    }
}

#[test]
fn a_damaged_header_is_an_error() {
    let sound = sample();
    for at in 0..records(&sound)[0].bytes.end {
        let mut file = sound.clone();
        file[at] ^= 1 << (at % 8);
        assert!(Replay::from_bytes(file).is_err(), "byte {at}");
    }
}

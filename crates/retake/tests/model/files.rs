//! Files that no recorder of this version wrote.

use retake::{ErrorKind, Limits, Player, Replay};

use crate::dice::Dice;
use crate::history::History;
use crate::mirror::{Mirror, Moment};
use crate::records::{BLOCK, INDEX, SEGMENT, records};

fn sample(seed: u64) -> Vec<u8> {
    let mut dice = Dice(seed);
    let ticks: Vec<_> = (0..20).map(|_| (0..8).map(|_| dice.bits()).collect()).collect();
    History::new(seed, &ticks).bytes
}

/// Makes every checksum right again, so that what was altered reaches the decoder.
pub fn seal(file: &mut [u8]) {
    let mut chain = 0;
    for record in records(file) {
        let mut hasher =
            crc32fast::Hasher::new_with_initial(if record.kind == BLOCK { chain } else { 0 });
        hasher.update(&file[record.bytes.start..record.payload.end]);
        let sum = hasher.finalize();
        file[record.payload.end..record.bytes.end].copy_from_slice(&sum.to_le_bytes());
        chain = if matches!(record.kind, SEGMENT | BLOCK) { sum } else { chain };
    }
}

fn without_index(mut file: Vec<u8>) -> Vec<u8> {
    let index = records(&file).into_iter().find(|record| record.kind == INDEX).unwrap();
    file.truncate(index.bytes.start);
    file
}

#[test]
fn other_kinds_of_file_are_not_replays() {
    for bytes in [&b""[..], b"{\"retake\": 1}\n", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", &[0; 64]] {
        assert_eq!(Replay::from_bytes(bytes).unwrap_err().kind(), ErrorKind::NotAReplay);
    }
    let folder = tempfile::tempdir().unwrap();
    let error = Replay::open(folder.path().join("absent.retake")).unwrap_err();
    assert!(error.kind() == ErrorKind::Io && error.to_string().contains("absent.retake"));
}

#[test]
fn a_newer_version_or_codec_asks_for_a_newer_reader() {
    let mut file = sample(1);
    file[8] += 1;
    let error = Replay::from_bytes(file).unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains("version 2"));

    let mut file = sample(1);
    let segment = records(&file).into_iter().find(|record| record.kind == SEGMENT).unwrap();
    file[segment.payload.start + 8] = 99;
    seal(&mut file);
    let error = Player::untyped(&Replay::from_bytes(file).unwrap()).step().unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains("codec 99"));
}

#[test]
fn unknown_records_are_skipped_only_if_they_allow_it() {
    let with_record = |kind| {
        let mut file = without_index(sample(2));
        let block = records(&file).into_iter().find(|record| record.kind == BLOCK).unwrap();
        file.splice(block.bytes.start..block.bytes.start, [kind, 1, 42, 0, 0, 0, 0]);
        seal(&mut file);
        Replay::from_bytes(file)
    };
    let mut player = Player::untyped(&with_record(0xf0).unwrap());
    assert_eq!(std::iter::from_fn(|| player.step().unwrap().map(drop)).count(), 20);
    assert_eq!(with_record(0x70).unwrap_err().kind(), ErrorKind::Unsupported);
}

/// Uses all of a replay, and returns the number of errors. What plays must be a sound world.
fn exercise(file: Vec<u8>) -> usize {
    let mut limits = Limits::default();
    (limits.entities, limits.events) = (1000, 1000);
    (limits.value_bytes, limits.world_bytes) = (1 << 16, 1 << 20);
    let Ok(replay) = Replay::builder().limits(limits).from_bytes(file) else { return 1 };
    let (mut player, mut host) = (Player::untyped(&replay), Mirror::default());
    let (mut errors, mut last) = (replay.events().filter(Result::is_err).count(), None);
    loop {
        match player.step() {
            Ok(Some(frame)) => {
                let tick = Some(Moment::of(frame).tick);
                assert!(std::mem::replace(&mut last, tick) < tick);
                host.follow(frame);
                assert_eq!(host, Mirror::of(frame.world()));
            }
            Ok(None) => break,
            Err(error) => {
                errors += 1;
                assert!(errors < 1000, "stuck at: {error}");
            }
        }
    }
    for tick in [replay.first_tick(), last, replay.last_tick()].into_iter().flatten() {
        errors += usize::from(player.seek_tick(tick).is_err());
    }
    errors + usize::from(replay.repair(Vec::new()).is_err())
}

#[test]
fn altered_payloads_with_sound_checksums_never_panic_or_hang() {
    let mut refused = 0;
    for seed in 0..60 {
        let (sound, mut dice) = (sample(seed), Dice(seed));
        let mut resealed = sound.clone();
        seal(&mut resealed);
        assert!(resealed == sound && exercise(resealed) == 0);
        for _ in 0..40 {
            let mut file =
                if dice.one_in(2) { sound.clone() } else { without_index(sound.clone()) };
            for _ in 0..=dice.below(2) {
                let payload = dice.any(records(&file)).unwrap().payload;
                let at = payload.start + dice.below(payload.len());
                match dice.below(4) {
                    0 => file[at..payload.end].fill(dice.pick(&[0, 0xff])),
                    1 => file[at] = dice.bits() as u8,
                    _ => file[at] ^= 1 << dice.below(8),
                }
            }
            seal(&mut file);
            refused += usize::from(exercise(file) > 0);
        }
    }
    assert!(refused > 1000, "only {refused} files were refused");
}

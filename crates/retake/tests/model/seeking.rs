//! Seeks in long replays, and the bytes that they read.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use retake::{Mode, Player, Recorder, Replay, Replicate, Schema, Spawn, World};

use crate::dice::Dice;
use crate::mirror::Mirror;
use crate::records::{INDEX, SEGMENT, records, varint};

#[derive(Replicate, Default)]
struct Body {
    #[retake(precision = 0.01)]
    position: [f32; 2],
}

/// About ten entities that come, move and go, with a checkpoint every 20 seconds.
fn crowd(ticks: u64, tick_rate: u32) -> Vec<u8> {
    let schema = Schema::builder().component::<Body>().tick_rate(tick_rate).build().unwrap();
    let builder = Recorder::builder(&schema).max_segment_duration(Duration::from_secs(20));
    let mut recorder = builder.mode(Mode::Inline).start(Vec::new()).unwrap();
    let (mut world, mut dice) = (World::new(&schema), Dice(3));
    for _ in 0..ticks {
        match dice.any(world.entities().map(|info| info.id)) {
            Some(entity) if dice.below(40) < world.len() => world.despawn(entity).unwrap(),
            Some(parent) if dice.one_in(8) => {
                world.spawn_with(Spawn::new("hat").parent(parent).key("hat")).unwrap();
            }
            _ if dice.one_in(2) => _ = world.spawn("puppet"),
            _ => {}
        }
        for entity in world.entities().map(|info| info.id).collect::<Vec<_>>() {
            if dice.one_in(3) {
                world.set(entity, &Body { position: [dice.signed() as f32, 1.0] }).unwrap();
            }
        }
        recorder.record(world.end_tick()).unwrap();
    }
    recorder.finish().unwrap()
}

/// Each segment's first tick and its bytes.
fn segments(file: &[u8]) -> Vec<(u64, Range<usize>)> {
    let mut marks = records(file);
    marks.retain(|record| matches!(record.kind, SEGMENT | INDEX));
    // The tick follows the marker and the codec.
    let tick = |payload: usize| varint(&file[payload + 9..]).0 as u64;
    marks
        .windows(2)
        .map(|w| (tick(w[0].payload.start), w[0].bytes.start..w[1].bytes.start))
        .collect()
}

struct Watched(Cursor<Vec<u8>>, Arc<Mutex<Vec<usize>>>);

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (start, count) = (self.0.position() as usize, self.0.read(buffer)?);
        self.1.lock().unwrap().extend(start..start + count);
        Ok(count)
    }
}

impl Seek for Watched {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

/// The replay, and a way to take the offset of each byte read since the last call.
fn watch(file: &[u8]) -> (Replay, impl Fn() -> Vec<usize>) {
    let read = Arc::<Mutex<Vec<usize>>>::default();
    let replay = Replay::from_reader(Watched(Cursor::new(file.to_vec()), read.clone())).unwrap();
    (replay, move || std::mem::take(&mut *read.lock().unwrap()))
}

#[test]
fn seek_equals_linear_play() {
    let file = crowd(10_000, 20);
    let checkpoints: Vec<u64> = segments(&file).iter().map(|(tick, _)| *tick).collect();
    assert!(checkpoints.len() > 20);
    let replay = Replay::from_bytes(file).unwrap();
    let mut linear = Player::untyped(&replay);
    let step = || linear.step().unwrap().map(|frame| Mirror::of(frame.world()));
    let worlds: Vec<Mirror> = std::iter::from_fn(step).collect();
    assert_eq!(worlds.len(), 10_000);

    let (mut player, mut host, mut dice) = (Player::untyped(&replay), Mirror::default(), Dice(5));
    for _ in 0..1000 {
        let tick = match dice.one_in(3) {
            true => (dice.pick(&checkpoints) + dice.below(3) as u64).saturating_sub(1),
            false => dice.below(10_000) as u64,
        };
        let frame = player.seek_tick(tick).unwrap();
        host.follow(frame);
        assert_eq!(Mirror::of(frame.world()), worlds[tick as usize], "tick {tick}");
        assert_eq!(host, worlds[tick as usize], "tick {tick}");
    }
}

#[test]
fn seek_reads_one_segment() {
    let file = crowd(36_000, 10);
    let (replay, taken) = watch(&file);
    let (mut player, segments) = (Player::untyped(&replay), segments(&file));
    taken();
    for minute in [1, 59, 1] {
        let tick = player.seek(Duration::from_secs(60 * minute + 7)).unwrap().tick();
        assert_eq!(tick, 600 * minute + 70);
        let (_, segment) = segments.iter().rfind(|(first, _)| *first <= tick).unwrap();
        let read = taken();
        assert!(read.iter().all(|offset| segment.contains(offset)));
        assert!((1..=segment.len()).contains(&read.len()) && read.len() < file.len() / 100);
    }
}

#[test]
fn opening_reads_only_the_header_and_the_index() {
    let file = crowd(2000, 10);
    let (replay, taken) = watch(&file);
    let player = Player::untyped(&replay);
    assert_eq!((player.replay().frames(), replay.last_tick()), (2000, Some(1999)));
    assert_eq!(replay.duration(), Duration::from_millis(199_900));
    let read = taken();
    for (_, segment) in segments(&file) {
        assert!(!read.iter().any(|offset| segment.contains(offset)));
    }
}

//! Reverse play: its cost, its memory and damage.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use retake::{Playback, Replay};

use crate::game::*;
use crate::host::{Host, worlds};

struct Counting(Cursor<Vec<u8>>, Arc<AtomicU64>);

impl Read for Counting {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.fetch_add(count as u64, Relaxed))
    }
}

impl Seek for Counting {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

/// Plays from the end to the start, at a third of a tick a call. Returns the bytes that it read.
fn rewind(bytes: Vec<u8>, memory: usize) -> (Playback, u64) {
    let read = Arc::new(AtomicU64::new(0));
    let replay = Replay::from_reader(Counting(Cursor::new(bytes), read.clone())).unwrap();
    let mut expected = worlds(player(&replay));
    let mut playback = Playback::new(player(&replay));
    playback.set_memory_budget(memory);
    playback.seek_progress(1.0).unwrap();
    playback.set_speed(-1.0).unwrap();
    read.store(0, Relaxed);
    let (mut host, mut shown) = (Host::default(), None);
    while !playback.is_at_end() {
        let frame = advance(&mut playback, if shown.is_some() { 33 } else { 0 });
        host.apply(frame);
        if shown.replace(frame.tick()) != Some(frame.tick()) {
            assert_eq!(Some((frame.tick(), host.clone())), expected.pop_last());
        }
    }
    assert!(expected.is_empty());
    (playback, read.load(Relaxed))
}

#[test]
fn reverse_reads_each_segment_about_once() {
    let (builder, mut random) = (recorder(&schema(10)).max_segment_duration(ms(60_000)), Random(1));
    let bytes = record_bytes(&schema(10), builder, 1_000, |world, tick| {
        for entity in (1..=200).map(id) {
            if tick == 0 {
                world.spawn("spark");
            }
            match (entity.id() + tick) % 4 {
                0 => world.mark_stale(entity).unwrap(),
                _ => world.set(entity, &at(random.below(100_000) as f32)).unwrap(),
            }
        }
        true
    });
    let (playback, read) = rewind(bytes, 64 << 20);
    let replay = playback.player().replay();
    assert!(replay.segments() >= 5);
    // Each pass goes on to the next segment's checkpoint, and reads a little past it.
    assert!(read < replay.bytes() * 3 / 2, "read {read} of {} bytes", replay.bytes());
}

#[test]
fn reverse_works_in_a_tiny_budget_by_reading_more() {
    let [none, some, plenty] =
        [0, 20_000, 64 << 20].map(|bytes| rewind(brawl_bytes(2, 200), bytes).1);
    assert!(none > some && some > plenty, "read {none}, {some} and {plenty} bytes");
}

#[test]
fn work_budget_bounds_what_any_call_reads() {
    let builder = recorder(&schema(10)).max_segment_duration(ms(60_000)).block_duration(ms(100));
    let mut random = Random(1);
    let bytes = record_bytes(&schema(10), builder, 40, |world, tick| {
        if tick == 0 {
            (0..3_000).for_each(|_| _ = world.spawn("spark"));
        }
        for spark in (2..=3_000).map(id) {
            world.set(spark, &at(random.below(100_000) as f32)).unwrap();
        }
        match tick % 9 {
            0 => place(world, tick as f32),
            _ => world.mark_stale(hero()).unwrap(),
        }
        true
    });
    let read = Arc::new(AtomicU64::new(0));
    let replay = Replay::from_reader(Counting(Cursor::new(bytes), read.clone())).unwrap();
    // A call decodes a few frames, and reads ahead by 16 KiB.
    let most = 3 * replay.bytes() / 40 + (32 << 10);
    let mut playback = playback(&replay);
    playback.set_work_budget(Some(1));
    let settle = |playback: &mut Playback| {
        for call in 0.. {
            read.store(0, Relaxed);
            advance(playback, 0);
            assert!(read.load(Relaxed) <= most && call < 200, "{read:?} bytes in call {call}");
            if !playback.is_busy() {
                break;
            }
        }
        hero_x(playback)
    };
    for tick in [11, 20, 29] {
        playback.seek_tick(tick).unwrap();
        assert_near(settle(&mut playback), tick as f32);
    }
    playback.seek_tick(27).unwrap();
    settle(&mut playback);
    for tick in (0..27).rev() {
        playback.step_back();
        assert_near(settle(&mut playback), tick as f32);
    }
    for tick in 1..=36 {
        playback.step_forward();
        assert_near(settle(&mut playback), tick as f32);
    }
}

#[test]
fn reverse_crosses_damage_as_a_gap() {
    let whole = brawl_bytes(3, 300);
    for percent in (25..80).step_by(3) {
        let mut bytes = whole.clone();
        bytes[whole.len() * percent / 100] ^= 4;
        let (playback, _) = rewind(bytes, 64 << 20);
        assert_eq!(playback.damage().len(), 1, "at {percent}%: {:?}", playback.damage());
    }
}

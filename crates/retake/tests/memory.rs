//! Memory does not grow with a replay's length. One test, since the allocator counts every thread.

use std::path::Path;

use peak_alloc::PeakAlloc;
use retake::{Mode, Player, Recorder, Replay, Replicate, Result, Schema, Spawn, World};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

#[derive(Replicate, Default)]
struct Body {
    noise: u64,
    label: String,
}

#[derive(Replicate, Default)]
struct Shot {
    text: String,
}

/// Ids, templates, strings and events never repeat, so whatever remembers them all shows.
fn record(path: &Path, schema: &Schema, ticks: u64, mode: Mode) -> Result<()> {
    let mut recorder = Recorder::builder(schema).mode(mode).queue_bytes(16 << 10).create(path)?;
    let mut world = World::new(schema);
    let mut crowd: Vec<_> = (0..20).map(|_| world.spawn("first")).collect();
    for tick in 0..ticks {
        let oldest = crowd.remove(0);
        if tick % 2 == 0 { world.despawn(oldest) } else { world.leave(oldest) }?;
        crowd.push(world.spawn_with(Spawn::new(format!("kind {tick}")))?);
        for &entity in crowd.iter().step_by(4) {
            let noise = (tick ^ entity.id() << 20).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            world.set(entity, &Body { noise, label: entity.to_string() })?;
        }
        world.emit(&Shot { text: tick.to_string() })?;
        if tick % 100 == 0 {
            recorder.set_meta("tick", tick)?;
        }
        recorder.record(world.end_tick())?;
    }
    recorder.finish().map(drop)
}

fn play(path: &Path, schema: &Schema, ticks: u64) -> Result<()> {
    let replay = Replay::open(path)?;
    let (mut player, mut played) = (Player::new(&replay, schema), 0);
    while player.step()?.is_some() {
        played += 1;
    }
    assert_eq!((played, replay.events().flatten().count() as u64), (ticks, ticks));
    (0..10).try_for_each(|tenth| player.seek_tick(ticks * tenth / 10).map(drop))
}

fn peak(work: impl FnOnce() -> Result<()>) -> usize {
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    work().unwrap();
    HEAP.peak_usage() - before
}

#[test]
fn peak_memory_does_not_grow_with_length() {
    let schema = Schema::builder().component::<Body>().event::<Shot>().build().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("long.retake");
    let [short, long] = [4000, 40_000].map(|ticks| {
        [
            ("recording inline", peak(|| record(&path, &schema, ticks, Mode::Inline))),
            ("recording on a thread", peak(|| record(&path, &schema, ticks, Mode::Blocking))),
            ("playing", peak(|| play(&path, &schema, ticks))),
        ]
    });
    for ((what, short), (_, long)) in short.into_iter().zip(long) {
        println!("{what}: {short} bytes, and {long} at ten times the length");
        // Under 4 bytes for each added tick: room for the index and the queue, and no more.
        assert!(long < short + (128 << 10), "{what}: {short} bytes, then {long}");
    }
}

//! The last stretch of a game, in memory.

use std::sync::{Arc, Mutex};

use retake::{Filter, Mode, Playback, Recorder, Replay, Ring, RingSink, World};

use crate::game::*;
use crate::host::{Host, worlds};

const PATIENCE: std::time::Duration = std::time::Duration::from_secs(60);

#[test]
fn kill_cam_leaves_live_world_alone() {
    let schema = schema(10);
    let (mut live, mut unwatched) = (World::new(&schema), World::new(&schema));
    let (mut game, mut same_game) = (brawl(1), brawl(1));
    let ring = Ring::new(ms(30_000), 16 << 20);
    let mut recorder = Recorder::builder(&schema).ring(&ring).unwrap();
    let (mut history, mut cam, mut watched) = (Vec::new(), None::<Playback>, Vec::new());
    for tick in 0..200 {
        game(&mut live, tick);
        same_game(&mut unwatched, tick);
        recorder.record(live.end_tick()).unwrap();
        history.push(Host::of(unwatched.end_tick().world()));
        if tick == 123 {
            let replay = ring.snapshot().wait().unwrap();
            assert_eq!(replay.last_tick(), Some(123));
            let cam = cam.insert(Playback::new(player(&replay)));
            cam.seek(replay.duration() - ms(5_000)).unwrap();
        }
        cam.take_if(|_| watched.len() == 20);
        if let Some(cam) = &mut cam {
            let frame = advance(cam, 100);
            assert_eq!(Host::of(frame.world()), history[frame.tick() as usize]);
            watched.push(frame.tick());
        }
        assert_eq!(Some(&Host::of(&live)), history.last());
    }
    assert!(watched.into_iter().eq(74..94));
    recorder.flush(PATIENCE).unwrap();
    let mut player = player(&ring.replay_so_far().unwrap());
    for expected in history {
        let frame = player.step().unwrap().unwrap();
        assert_eq!((frame.follows_gap(), Host::of(frame.world())), (false, expected));
    }
}

/// Plays a brawl into a ring, and calls `check` after each tick.
fn fill(ring: &Ring, ticks: u64, mut check: impl FnMut(u64, &mut Recorder<RingSink>)) -> Vec<Host> {
    let (mut world, mut game) = (World::new(&schema(10)), brawl(2));
    let mut recorder = Recorder::builder(&schema(10)).mode(Mode::Inline).ring(ring).unwrap();
    let play = |tick| {
        game(&mut world, tick);
        recorder.record(world.end_tick()).unwrap();
        check(tick, &mut recorder);
        Host::of(&world)
    };
    (0..ticks).map(play).collect()
}

#[test]
fn ring_is_bounded_in_seconds() {
    let ring = Ring::new(ms(10_000), 16 << 20);
    fill(&ring, 900, |tick, recorder| {
        if tick >= 100 && tick % 7 == 0 {
            recorder.flush(PATIENCE).unwrap();
            let replay = ring.replay_so_far().unwrap();
            assert_eq!((replay.last_tick(), ring.last_tick()), (Some(tick), Some(tick)));
            assert!(
                (ms(10_000)..ms(14_000)).contains(&replay.duration()),
                "{:?}",
                replay.duration()
            );
        }
    });
}

#[test]
fn ring_is_bounded_in_bytes() {
    let ring = Ring::new(ms(3_600_000), 8_000);
    let history = fill(&ring, 1_500, |_, _| assert!(ring.bytes() <= 8_000));
    assert!(ring.bytes() > 4_000);
    let kept = worlds(player(&ring.replay_so_far().unwrap()));
    assert!(kept.contains_key(&1_499) && !kept.contains_key(&1_000));
    assert!(kept.iter().all(|(&tick, world)| *world == history[tick as usize]));
}

#[test]
fn last_seconds_are_saved_as_a_file() {
    let ring = Ring::new(ms(30_000), 16 << 20);
    let history = fill(&ring, 900, |tick, recorder| {
        if tick == 5 {
            recorder.set_meta("title", "long ago").unwrap();
        }
    });
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("last.retake");
    ring.replay_so_far().unwrap().clip().last(ms(30_000)).save(&path).unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    let saved = Replay::open(&path).unwrap();
    assert!(saved.is_complete());
    assert_eq!((saved.duration(), saved.meta().text("title")), (ms(30_000), Some("long ago")));
    assert!(worlds(player(&saved)).values().eq(&history[599..]));
}

/// A recorder whose writer stands still while `gate` is locked, with ticks 0 to 49 recorded.
fn gated(ring: &Ring, gate: &Arc<Mutex<()>>) -> (World, Recorder<RingSink>) {
    let (mut world, gate) = (World::new(&schema(10)), gate.clone());
    let filter = Filter::new().only_entities(move |_| gate.lock().is_ok());
    let mut recorder = Recorder::builder(&schema(10)).filter(filter).ring(ring).unwrap();
    for tick in 0..50 {
        place(&mut world, tick as f32);
        recorder.record(world.end_tick()).unwrap();
    }
    (world, recorder)
}

#[test]
fn snapshot_never_waits_and_ends_at_its_tick() {
    let (ring, gate) = (Ring::new(ms(30_000), 1 << 20), Arc::new(Mutex::new(())));
    assert!(ring.snapshot().poll().is_err());
    let shut = gate.lock().unwrap();
    let (mut world, mut recorder) = gated(&ring, &gate);
    let at_kill = ring.snapshot();
    (50..75).for_each(|_| recorder.record(world.end_tick()).unwrap());
    recorder.finish_within(ms(0)).unwrap_err();
    let at_end = ring.snapshot();
    assert!(at_kill.poll().unwrap().is_none() && at_end.poll().unwrap().is_none());
    drop(shut);
    assert_eq!(at_end.wait().unwrap().last_tick(), Some(74));
    assert_eq!(at_kill.poll().unwrap().unwrap().last_tick(), Some(49));
    recorder.finish().unwrap();
    assert_eq!(ring.snapshot().wait().unwrap().last_tick(), Some(74));
}

#[test]
fn earlier_recorder_cannot_touch_a_reused_ring() {
    let (ring, gate) = (Ring::new(ms(30_000), 1 << 20), Arc::new(Mutex::new(())));
    let shut = gate.lock().unwrap();
    let (_, earlier) = gated(&ring, &gate);
    let history = fill(&ring, 20, |_, _| {});
    drop(shut);
    earlier.finish().unwrap();
    assert!(worlds(player(&ring.replay_so_far().unwrap())).values().eq(&history));
}

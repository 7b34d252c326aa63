//! Replays cut from replays, and what their bytes go to.

use retake::{Change, Clip, ErrorKind, Filter, Meta, Replay, Ring, Spawn, World};

use crate::game::*;
use crate::host::worlds;

fn cut(clip: Clip) -> Replay {
    Replay::from_bytes(clip.write(Vec::new()).unwrap()).unwrap()
}

fn span(replay: &Replay) -> (u64, u64) {
    replay.first_tick().zip(replay.last_tick()).unwrap()
}

fn event_ticks(replay: &Replay) -> Vec<u64> {
    replay.events().map(|event| event.unwrap().tick()).collect()
}

#[test]
fn clip_has_the_worlds_and_events_of_its_span() {
    let replay = Replay::from_bytes(brawl_bytes(1, 300)).unwrap();
    let (all, events, mut random) = (worlds(player(&replay)), event_ticks(&replay), Random(1));
    for _ in 0..40 {
        let from = random.below(300);
        let to = from + random.below(300 - from);
        let first = *all.range(..=from).next_back().unwrap().0;
        let by_time = replay.clip().from(ms(from * 100)).to(ms(to * 100));
        for clip in [by_time, replay.clip().from_tick(from).to_tick(to)].map(cut) {
            assert!(worlds(player(&clip)).iter().eq(all.range(first..=to)), "{from} to {to}");
            let within = events.iter().filter(|tick| (first..=to).contains(tick));
            assert!(event_ticks(&clip).iter().eq(within), "{from} to {to}");
        }
    }
}

#[test]
fn clip_of_a_clip_counts_time_from_its_own_start() {
    let clip = cut(walk(200, &[]).clip().from_tick(50));
    assert_eq!(span(&cut(clip.clip().from(ms(1_000)).to(ms(2_000)))), (60, 70));
    assert_eq!(span(&cut(clip.clip().last(ms(99_000)))), (50, 199));
    assert_eq!(jump(&mut playback(&clip), 500).tick(), 55);
}

#[test]
fn bad_span_is_refused_and_keeps_the_old_file() {
    let (replay, folder) = (walk(100, &[]), tempfile::tempdir().unwrap());
    let path = folder.path().join("clip.retake");
    std::fs::write(&path, "old").unwrap();
    let refusal = |clip: Clip| clip.save(&path).unwrap_err().kind();
    assert_eq!(refusal(replay.clip().from_tick(50).to_tick(40)), ErrorKind::Invalid);
    assert_eq!(refusal(replay.clip().to_tick(100)), ErrorKind::OutOfRange);
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn highlights_merge_and_stay_inside_the_replay() {
    let replay = walk(300, &[5, 100, 120, 200, 295]);
    let clips = replay.highlights(ms(2_000), ms(1_000), |event| event.tick() != 200).unwrap();
    let spans: Vec<_> = clips.into_iter().map(|clip| span(&cut(clip))).collect();
    assert_eq!(spans, [(0, 15), (80, 130), (275, 299)]);
}

#[test]
fn ghost_has_one_entity_and_its_events() {
    let race = record(100, |world, tick| {
        place(world, tick as f32);
        if tick == 0 {
            world.spawn("rival");
        }
        world.set(id(2), &at(-(tick as f32))).unwrap();
        if tick % 25 == 0 {
            world.emit_about(id(1 + tick % 2), &Kill::default()).unwrap();
        }
    });
    let ghost = cut(race.clip().filter(Filter::new().only_entities(|info| info.id == hero())));
    assert_eq!(event_ticks(&ghost), [0, 50]);
    let mut playback = playback(&ghost);
    assert_eq!(advance(&mut playback, 4_250).world().len(), 1);
    assert_eq!(hero_x(&playback), 42.5);
}

#[test]
fn players_run_side_by_side() {
    let replay = walk(200, &[]);
    let mut playbacks = [1.0, 2.0, 0.5].map(|speed| {
        let mut playback = playback(&replay);
        playback.set_speed(speed).unwrap();
        playback
    });
    for _ in 0..50 {
        playbacks.iter_mut().for_each(|playback| _ = advance(playback, 100));
    }
    assert_eq!(playbacks.each_ref().map(hero_x), [50.0, 100.0, 25.0]);
    std::thread::scope(|scope| {
        for playback in &mut playbacks {
            scope.spawn(move || advance(playback, 4_000).tick());
        }
    });
    assert_eq!(playbacks.each_ref().map(hero_x), [90.0, 180.0, 45.0]);
}

#[test]
fn sizes_add_up_and_name_the_costly_field() {
    let mut random = Random(1);
    let builder = retake::Recorder::builder(&schema(60)).mode(retake::Mode::Inline);
    let replay = record_with(&schema(60), builder, 2_000, |world, _| {
        place(world, 0.0);
        world.set(hero(), &Body { health: random.below(1 << 24) as i32, ..at(1.0) }).unwrap();
        world.emit(&Kill { killer: Some(id(1 + random.below(16))) }).unwrap();
    });
    let sizes = replay.sizes().unwrap();
    assert_eq!(sizes.iter().map(|(_, bytes)| bytes).sum::<u64>(), replay.bytes());
    assert_eq!(sizes[0].0, "Body.health");
    assert!((6_000..7_500).contains(&sizes[0].1), "{sizes:?}");
    assert!(
        sizes.iter().any(|(name, bytes)| name == "event Kill.killer" && *bytes > 900),
        "{sizes:?}"
    );
}

#[test]
fn clip_has_the_metadata_of_its_own_time() {
    fn play<W>(mut recorder: retake::Recorder<W>) -> W {
        let mut world = World::new(&schema(10));
        for tick in 0..200 {
            match tick {
                5 => recorder.set_meta("map", "docks").unwrap(),
                _ if tick % 20 == 0 => recorder.set_meta("round", tick / 20).unwrap(),
                _ => {}
            }
            recorder.record(world.end_tick()).unwrap();
        }
        recorder.set_meta("winner", "red").unwrap();
        recorder.finish().unwrap()
    }
    let ring = Ring::new(ms(8_000), 1 << 20);
    play(recorder(&schema(10)).ring(&ring).unwrap());
    let file = Replay::from_bytes(play(recorder(&schema(10)).start(Vec::new()).unwrap())).unwrap();
    let text = |meta: &Meta| serde_json::to_string(meta).unwrap();
    for replay in [file, ring.replay_so_far().unwrap()] {
        let clip = cut(replay.clip().from_tick(135).to_tick(170));
        assert_eq!(text(clip.initial_meta()), r#"{"map":"docks","round":6}"#);
        assert_eq!(text(clip.meta()), r#"{"map":"docks","round":8}"#);
        assert_eq!(cut(replay.clip().from_tick(135)).meta(), replay.meta());
    }
}

#[test]
fn first_frame_keeps_entering_apart_from_spawning() {
    let replay = record(70, |world, _| {
        world.enter(Spawn::new("visitor")).unwrap();
        world.spawn("native");
    });
    for tick in 0..70 {
        let mut player = player(&cut(replay.clip().from_tick(tick).to_tick(tick)));
        let entered =
            player.step().unwrap().unwrap().changes().iter().filter_map(|change| match change {
                Change::Entered(info) => Some(info.id),
                _ => None,
            });
        assert_eq!(entered.collect::<Vec<_>>(), [id(2 * tick + 1)]);
    }
}

#[test]
fn a_clip_from_a_time_keeps_every_frame_that_has_it() {
    let times = [0, 0, 0, 50, 50, 100, 4_000, 4_000, 4_000];
    let mut world = World::new(&schema(10));
    let mut recorder = recorder(&schema(10)).start(Vec::new()).unwrap();
    for (tick, time) in (0..).zip(times) {
        world.emit(&Kill::default()).unwrap();
        recorder.record(world.end_tick_at(tick, Some(ms(time))).unwrap()).unwrap();
    }
    let replay = Replay::from_bytes(recorder.finish().unwrap()).unwrap();
    for (from, first) in [(0, 0), (20, 0), (50, 3), (100, 5), (4_000, 6)] {
        assert_eq!(event_ticks(&cut(replay.clip().from(ms(from)))), Vec::from_iter(first..9));
    }
    assert_eq!(event_ticks(&cut(replay.clip().from(ms(50)).to(ms(50)))), [3, 4]);
}

#[test]
fn clip_that_is_written_frame_by_frame_is_the_same() {
    let clip = walk(200, &[]).clip().from(ms(5_000)).to_tick(120);
    let mut writer = clip.writer(Vec::new()).unwrap();
    assert_eq!(writer.ticks(), Some(50..=120));
    assert_eq!((0..100).filter(|_| writer.write_frame().unwrap()).count(), 71);
    assert_eq!(writer.finish().unwrap(), clip.write(Vec::new()).unwrap());
}

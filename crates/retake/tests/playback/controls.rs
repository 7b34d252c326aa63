//! The clock's controls, one by one.

use std::time::Duration;

use retake::{ErrorKind, Playback, Player, Replay};

use crate::game::*;

#[test]
fn pause_play_and_speed_move_the_clock() {
    let mut playback = playback(&walk(101, &[]));
    assert_eq!(advance(&mut playback, 1_050).tick(), 10);
    playback.pause();
    assert!(advance(&mut playback, 1_000).changes().is_empty());
    assert_eq!((playback.is_playing(), playback.elapsed()), (false, ms(1_050)));
    playback.play();
    for (speed, tick) in [(4.0, 50), (0.25, 53), (0.0, 53), (-2.0, 33)] {
        playback.set_speed(speed).unwrap();
        assert_eq!((advance(&mut playback, 1_000).tick(), playback.speed()), (tick, speed));
    }
    assert!((playback.progress() - 0.33).abs() < 1e-9);
}

#[test]
fn clock_stops_at_either_end() {
    let mut playback = playback(&walk(101, &[100]));
    for (speed, tick, progress, events) in [(1e300, 100, 1.0, 1), (-1e300, 0, 0.0, 0)] {
        playback.set_speed(speed).unwrap();
        assert!(!playback.is_at_end());
        playback.advance(std::time::Duration::MAX).unwrap();
        let frame = playback.frame().unwrap();
        assert_eq!((frame.tick(), frame.events().len()), (tick, events));
        assert!(advance(&mut playback, 100).events().is_empty());
        assert_eq!((playback.is_at_end(), playback.progress()), (true, progress));
    }
}

#[test]
fn short_calls_do_not_drift() {
    let mut playback = playback(&walk(101, &[]));
    playback.set_speed(1.0 / 3000.0).unwrap();
    (0..30_000).for_each(|_| _ = advance(&mut playback, 1));
    assert_eq!(playback.elapsed(), ms(10));
}

#[test]
fn single_steps_go_both_ways_and_stop_at_the_ends() {
    let mut playback = playback(&walk(3, &[1]));
    let mut step = |control: fn(&mut Playback)| {
        control(&mut playback);
        let frame = advance(&mut playback, 500);
        (frame.tick(), fired(frame).len())
    };
    assert_eq!([Playback::step_forward; 3].map(|c| step(c)), [(1, 1), (2, 0), (2, 0)]);
    assert_eq!([Playback::step_back; 3].map(|c| step(c)), [(1, 0), (0, 0), (0, 0)]);
    playback.step_forward();
    playback.step_forward();
    assert_eq!(advance(&mut playback, 0).tick(), 2);
    assert!(!playback.is_playing());
}

#[test]
fn looping_wraps_as_a_jump_and_loses_no_event() {
    let mut playback = playback(&walk(101, &[0, 2, 100]));
    playback.set_looping(true);
    advance(&mut playback, 9_800);
    let frame = advance(&mut playback, 550);
    assert_eq!((frame.tick(), frame.jumped(), fired(frame)), (3, true, vec![100, 0, 2]));
    assert_eq!(playback.elapsed(), ms(350));
    playback.set_speed(-1.0).unwrap();
    let frame = advance(&mut playback, 500);
    assert_eq!((frame.tick(), frame.jumped(), fired(frame)), (98, true, vec![]));
    assert_eq!(playback.elapsed(), ms(9_850));
}

#[test]
fn seeks_go_by_time_tick_and_progress() {
    let mut playback = playback(&walk(101, &[]));
    assert_eq!(jump(&mut playback, 4_250).tick(), 42);
    assert_eq!(playback.elapsed(), ms(4_250));
    playback.seek_tick(7).unwrap();
    assert_eq!(advance(&mut playback, 1_000).tick(), 17);
    for (progress, tick) in [(0.5, 50), (7.0, 100), (-1.0, 0)] {
        playback.seek_progress(progress).unwrap();
        assert_eq!(advance(&mut playback, 0).tick(), tick);
    }
}

#[test]
fn bad_controls_are_refused_and_change_nothing() {
    let mut playback = playback(&walk(101, &[]));
    assert_eq!(playback.seek(ms(10_001)).unwrap_err().kind(), ErrorKind::OutOfRange);
    assert_eq!(playback.seek_tick(101).unwrap_err().kind(), ErrorKind::OutOfRange);
    assert_eq!(playback.seek_progress(f64::NAN).unwrap_err().kind(), ErrorKind::Invalid);
    assert_eq!(playback.set_speed(f64::INFINITY).unwrap_err().kind(), ErrorKind::Invalid);
    assert_eq!(advance(&mut playback, 100).tick(), 1);
}

#[test]
fn event_jumps_visit_each_wanted_event() {
    let mut playback = playback(&walk(200, &[5, 6, 77, 120, 190]));
    let mut visit = |forward: bool| {
        let wanted = |event: &retake::Event| event.tick() != 120;
        let found = match forward {
            true => playback.seek_next_event(wanted),
            false => playback.seek_previous_event(wanted),
        };
        let tick = found.unwrap()?.tick();
        let frame = advance(&mut playback, 0);
        assert_eq!((frame.tick(), frame.jumped(), fired(frame)), (tick, true, vec![]));
        Some(tick)
    };
    assert_eq!(std::iter::from_fn(|| visit(true)).collect::<Vec<_>>(), [5, 6, 77, 190]);
    assert_eq!(std::iter::from_fn(|| visit(false)).collect::<Vec<_>>(), [77, 6, 5]);
}

#[test]
fn gaps_hold_the_world_or_are_skipped() {
    let bytes = record_bytes(&schema(10), recorder(&schema(10)), 100, |world, tick| {
        place(world, tick as f32);
        !(11..60).contains(&tick)
    });
    let mut playback = playback(&Replay::from_bytes(bytes).unwrap());
    assert_eq!(advance(&mut playback, 3_000).tick(), 10);
    assert_eq!(hero_x(&playback), 10.0);
    assert!(advance(&mut playback, 3_000).follows_gap());
    playback.set_skip_gaps(true);
    jump(&mut playback, 900);
    assert_eq!(advance(&mut playback, 300).tick(), 62);
    playback.set_speed(-1.0).unwrap();
    assert_eq!(advance(&mut playback, 300).tick(), 9);
}

#[test]
fn empty_and_one_frame_replays_play() {
    let mut empty = Playback::new(player(&walk(0, &[])));
    empty.set_looping(true);
    empty.step_back();
    empty.advance(ms(100)).unwrap();
    assert!(empty.frame().is_none());
    assert!(empty.is_at_end() && empty.seek_next_event(|_| true).unwrap().is_none());

    let mut single = playback(&walk(1, &[]));
    single.set_looping(true);
    assert_eq!(advance(&mut single, 1_000).tick(), 0);
    assert_eq!((single.progress(), hero_x(&single)), (1.0, 0.0));
}

#[test]
fn playback_starts_where_its_player_was() {
    let mut player = player(&walk(100, &[40, 41]));
    player.seek_tick(40).unwrap();
    let mut playback = Playback::new(player);
    let frame = advance(&mut playback, 200);
    assert_eq!((frame.tick(), fired(frame)), (42, vec![41]));
}

#[test]
fn host_samples_while_it_applies_changes() {
    let mut playback = playback(&walk(10, &[]));
    playback.advance(ms(250)).unwrap();
    let changes = playback.frame().unwrap().changes().of::<Body>();
    let sampled = changes.map(|(entity, ..)| playback.sample::<Body>(entity).unwrap().x);
    assert!(sampled.eq([2.5]));
}

#[test]
fn first_call_and_end_of_a_seek_move_the_clock() {
    let mut playback = Playback::new(player(&walk(100, &[0, 1, 50, 51])));
    assert_eq!(fired(advance(&mut playback, 150)), [0, 1]);
    assert_eq!(playback.elapsed(), ms(150));
    playback.set_work_budget(Some(1));
    playback.seek_tick(50).unwrap();
    while playback.is_seeking() {
        assert_eq!(playback.elapsed(), ms(150));
        advance(&mut playback, 120);
    }
    assert_eq!((playback.elapsed(), fired(playback.frame().unwrap())), (ms(5_120), vec![51]));
}

#[test]
fn starting_over_fires_the_first_events_once() {
    let replay = walk(100, &[0, 1]);
    let mut playback = Playback::new(player(&replay));
    assert_eq!(fired(advance(&mut playback, 0)), [0]);
    assert_eq!(fired(advance(&mut playback, 500)), [1]);
    assert!(jump(&mut playback, 0).events().is_empty());
    assert_eq!(
        [30, 30, 50].map(|ms| fired(advance(&mut playback, ms))),
        [vec![0], vec![], vec![1]]
    );
    jump(&mut playback, 30);
    assert_eq!(fired(advance(&mut playback, 100)), [1]);
    playback.set_speed(-1.0).unwrap();
    assert!(advance(&mut playback, 1_000).events().is_empty());
    playback.step_forward();
    assert_eq!(fired(advance(&mut playback, 0)), [0, 1]);

    let mut player = player(&replay);
    player.seek_tick(50).unwrap();
    let frame = player.restart().unwrap();
    assert_eq!((frame.jumped(), fired(frame)), (true, vec![0]));
    assert_eq!(fired(player.step().unwrap().unwrap()), [1]);
}

#[test]
fn a_step_of_one_tick_shows_one_frame_from_any_start() {
    for rate in [30, 60, 144] {
        let schema = schema(rate);
        let replay =
            record_with(&schema, recorder(&schema), 4000, |world, tick| place(world, tick as f32));
        let one_tick = Duration::from_secs_f64(1.0 / f64::from(rate));
        for (start, speed) in (0..3).flat_map(|shift| [(150 + shift, 1), (3999 - shift, -1)]) {
            let mut playback = Playback::new(Player::new(&replay, &schema));
            playback.set_speed(speed as f64).unwrap();
            playback.seek_tick(start as u64).unwrap();
            playback.advance(Duration::ZERO).unwrap();
            for step in 1..3800_i64 {
                playback.advance(one_tick).unwrap();
                let shown = playback.frame().unwrap().tick() as i64;
                assert_eq!(shown, start + speed * step, "at {rate} Hz from {start}");
            }
        }
    }
}

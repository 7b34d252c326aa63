use std::time::Duration;

use retake::{Change, ErrorKind, Frame, Playback, Player, Replay};
use retake_lockstep::{Rng, Simulation, player, rerun};

use crate::game::*;

/// All that a host learns from a frame.
fn told(frame: Frame<'_>) -> String {
    let mut changes: Vec<_> = frame.changes().iter().map(|change| format!("{change:?}")).collect();
    changes.sort();
    let (world, events, teleported) = (frame.world(), frame.events(), frame.teleported());
    let (tick, jumped) = (frame.tick(), frame.jumped());
    let audiences: Vec<_> = events.iter().map(|event| event.subject_audience()).collect();
    format!("{tick} {jumped} {world:?} {changes:?} {events:?} {audiences:?} {teleported:?}")
}

fn state_player(ticks: u64) -> Player {
    Player::new(&record(builder::<SOUND>().state(true), ticks), &Game::schema().unwrap())
}

fn ticks_run(work: impl FnOnce()) -> u64 {
    let before = TICKS_RUN.get();
    work();
    TICKS_RUN.get() - before
}

#[test]
fn a_rerun_gives_the_frames_that_were_played() {
    let mut recording = builder::<SOUND>().start(Vec::new(), 7, 2000).unwrap();
    let play = |tick| {
        (0..2).for_each(|player| recording.input(player, order(player, tick)).unwrap());
        told(recording.end_tick().unwrap())
    };
    let live: Vec<_> = (0..2000).map(play).collect();
    for mut player in
        [player::<Game>(&open(recording.finish().unwrap())).unwrap(), state_player(2000)]
    {
        let mut seen = [false; 3];
        for expected in &live {
            let frame = player.step().unwrap().unwrap();
            assert_eq!(told(frame), *expected);
            seen[0] |= !frame.events().is_empty();
            seen[1] |= !frame.teleported().is_empty();
            seen[2] |= frame.changes().iter().any(|change| matches!(change, Change::Despawned(_)));
        }
        assert!(player.step().unwrap().is_none() && seen == [true; 3]);
    }
}

#[test]
fn every_control_works_as_it_does_on_state() {
    for save_every in [0, 250] {
        let inputs = record(builder::<SOUND>().save_every(save_every), 5000);
        let mut both = [rerun::<Game>(&inputs).unwrap(), state_player(5000)].map(Playback::new);
        let mut dice = Rng::new(save_every);
        for turn in 0..600 {
            let (control, amount) = (dice.below(24), dice.fraction());
            let [rerun, state] = both.each_mut().map(|playback| {
                match control {
                    0 => playback.seek_progress(amount.into()).unwrap(),
                    1 | 2 => playback.set_speed(f64::from(amount) * 32.0 - 16.0).unwrap(),
                    3 => playback.step_back(),
                    4 => playback.step_forward(),
                    5 => _ = playback.seek_next_event(|event| event.name() == "Hit").unwrap(),
                    6 => _ = playback.seek_previous_event(|event| event.name() == "Hit").unwrap(),
                    7 => playback.set_looping(amount < 0.5),
                    8 => playback.seek(Duration::ZERO).unwrap(),
                    _ => playback.play(),
                }
                playback.advance(Duration::from_millis(37)).unwrap();
                let sample = playback.sample::<Body>(fighter(0));
                (told(playback.frame().unwrap()), playback.elapsed(), sample)
            });
            assert_eq!(rerun, state, "turn {turn}, control {control}");
        }
    }
}

#[test]
fn events_are_listed_by_rerunning() {
    let events = |player: &Player| player.events().map(Result::unwrap).collect::<Vec<_>>();
    let rerun = events(&rerun::<Game>(&record(builder::<SOUND>(), 500)).unwrap());
    assert!(rerun.len() > 20);
    assert_eq!(rerun, events(&state_player(500)));
}

#[test]
fn saved_states_bound_the_cost_of_a_seek() {
    let cost = |save_every| {
        let mut player =
            rerun::<Game>(&record(builder::<SOUND>().save_every(save_every), 6000)).unwrap();
        [5950, 5900].map(|tick| ticks_run(|| _ = player.seek_tick(tick).unwrap()))
    };
    // The second seek starts from a state that the first one passed.
    assert_eq!(cost(0), [5951, 12]);
    assert_eq!(cost(100), [50, 100]);
}

#[test]
fn play_runs_each_tick_once_and_reverse_play_a_few_times() {
    let mut playback = Playback::new(rerun::<Game>(&record(builder::<SOUND>(), 12_000)).unwrap());
    let mut run = |speed| {
        playback.set_speed(speed).unwrap();
        let calls =
            (0..1300).map(|_| ticks_run(|| playback.advance(Duration::from_millis(16)).unwrap()));
        let calls: Vec<u64> = calls.collect();
        assert!(playback.is_at_end());
        (calls.iter().sum::<u64>(), calls.into_iter().max().unwrap())
    };
    assert_eq!(run(10.0).0, 12_000);
    let (total, worst) = run(-10.0);
    assert!(total < 4 * 12_000 && worst < 1500, "{total} in all, and {worst} in one call");
}

#[test]
fn a_work_budget_spreads_a_long_rerun() {
    let mut playback = Playback::new(rerun::<Game>(&record(builder::<SOUND>(), 3000)).unwrap());
    playback.set_work_budget(Some(200));
    playback.pause();
    playback.seek_tick(2900).unwrap();
    while playback.is_seeking() {
        assert!(ticks_run(|| playback.advance(Duration::ZERO).unwrap()) <= 202);
    }
    assert_eq!(playback.world(), state_player(3000).seek_tick(2900).unwrap().world());
}

#[test]
fn a_desync_is_an_error_and_what_came_before_still_plays() {
    let mut player = rerun::<Game>(&record(builder::<HEALS>(), 600)).unwrap();
    player.seek_tick(479).unwrap();
    for error in
        [player.step().unwrap_err(), player.step().unwrap_err(), player.seek_tick(599).unwrap_err()]
    {
        assert_eq!(error.kind(), ErrorKind::Rerun);
        assert!(error.to_string().contains("between ticks 421 and 480"), "{error}");
    }
    assert_eq!(player.frame().unwrap().tick(), 479);
    assert_eq!(
        player.seek_tick(100).unwrap().world(),
        state_player(600).seek_tick(100).unwrap().world()
    );
}

#[test]
fn what_comes_before_damage_still_plays() {
    let mut bytes = record_with(builder::<SOUND>(), 2000, |_, _| {});
    let middle = bytes.len() / 2;
    bytes[middle] ^= 4;
    let (mut rerun, mut state) = (rerun::<Game>(&open(bytes)).unwrap(), state_player(2000));
    while let Ok(frame) = rerun.step() {
        assert_eq!(told(frame.unwrap()), told(state.step().unwrap().unwrap()));
    }
    assert!(rerun.frame().unwrap().tick() > 500);
    assert!(!matches!(rerun.step(), Ok(Some(_))) && rerun.seek_tick(1999).is_err());
    assert_eq!(rerun.seek_tick(100).unwrap().world(), state.seek_tick(100).unwrap().world());
}

#[test]
fn a_match_plays_while_it_is_recorded() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("live.retake");
    let mut recording = builder::<SOUND>().create(&path, 7, 1000).unwrap();
    let mut play = |ticks: std::ops::Range<u64>| {
        for tick in ticks {
            (0..2).for_each(|player| recording.input(player, order(player, tick)).unwrap());
            recording.end_tick().unwrap();
        }
        recording.flush(Duration::from_secs(60)).unwrap();
    };
    play(0..100);
    let mut player = player::<Game>(&Replay::open(&path).unwrap()).unwrap();
    player.seek_tick(99).unwrap();
    play(100..200);
    assert!(player.refresh().unwrap());
    assert_eq!(
        player.seek_tick(199).unwrap().world(),
        state_player(1000).seek_tick(199).unwrap().world()
    );
}

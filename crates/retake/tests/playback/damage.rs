//! Seeks, loops and highlights in damaged replays.

use retake::{Playback, Replay};

use crate::game::*;

/// Walks with a kill every 10 ticks, damaged at each of many places. Each has its readable ticks.
fn damaged() -> impl Iterator<Item = (Replay, Vec<u64>)> {
    let whole = record_bytes(&schema(10), recorder(&schema(10)), 100, |world, tick| {
        place(world, tick as f32);
        if tick % 10 == 0 {
            world.emit(&Kill::default()).unwrap();
        }
        true
    });
    (0..whole.len()).step_by(7).filter_map(move |at| {
        let mut bytes = whole.clone();
        bytes[at] ^= 4;
        let replay = Replay::from_bytes(bytes).ok()?;
        let ticks = readable(&replay);
        (ticks.len() < 100).then_some((replay, ticks))
    })
}

fn readable(replay: &Replay) -> Vec<u64> {
    let mut player = player(replay);
    let steps = std::iter::from_fn(|| player.step().map(|step| Some(step?.tick())).transpose());
    steps.flatten().collect()
}

#[test]
fn seek_into_damage_goes_on_at_the_next_readable_frame() {
    assert!(damaged().any(|(_, ticks)| ticks[0] > 0));
    assert!(damaged().any(|(_, ticks)| ticks.last() < Some(&99)));
    for ((replay, ticks), budget) in damaged().zip([None, Some(1)].into_iter().cycle()) {
        for lost in (0..100).filter(|tick| !ticks.contains(tick)).step_by(5) {
            let mut playback = Playback::new(player(&replay));
            playback.set_work_budget(budget);
            playback.seek(ms(lost * 100)).unwrap();
            while playback.is_seeking() {
                playback.advance(ms(0)).unwrap();
            }
            let (frame, next) =
                (playback.frame().unwrap(), ticks.iter().find(|&&tick| tick > lost));
            assert_eq!(Some(&frame.tick()), next.or(ticks.last()), "to {lost}");
            assert!(frame.jumped() && frame.follows_gap() == next.is_some());
            let [damage] = playback.damage() else { panic!("{:?}", playback.damage()) };
            let named = damage.lost_ticks().unwrap();
            assert!((named.first..=named.last.unwrap()).contains(&lost));
        }
    }
}

#[test]
fn loops_pass_damage_both_ways() {
    for (replay, ticks) in damaged() {
        let kills = ticks.iter().copied().filter(|tick| tick % 10 == 0);
        let mut playback = Playback::new(player(&replay));
        playback.set_looping(true);
        let events = (0..250).flat_map(|_| fired(advance(&mut playback, 100)));
        let twice = Vec::from_iter(kills.clone().chain(kills));
        assert_eq!(events.take(twice.len()).collect::<Vec<_>>(), twice);

        playback.set_speed(-1.0).unwrap();
        let jumps = (0..250).filter(|_| advance(&mut playback, 100).jumped()).count();
        assert!(jumps >= 2, "{jumps} jumps");
        playback.set_looping(false);
        assert_eq!(advance(&mut playback, 99_000).tick(), ticks[0]);
        assert!(playback.is_at_end());
    }
}

#[test]
fn highlights_keep_what_is_readable() {
    for (replay, ticks) in damaged() {
        let clips = replay.highlights(ms(300), ms(300), |_| true).unwrap();
        let written = clips.iter().map(|clip| clip.write(Vec::new()).unwrap());
        let found: Vec<_> =
            written.flat_map(|bytes| readable(&Replay::from_bytes(bytes).unwrap())).collect();
        let near_a_kill =
            |tick: &&u64| ticks.iter().any(|at| at % 10 == 0 && at.abs_diff(**tick) <= 3);
        assert!(found.iter().eq(ticks.iter().filter(near_a_kill)), "{found:?} of {ticks:?}");
    }
}

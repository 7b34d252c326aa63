//! However a time is reached, it looks the same.

use retake::{Playback, Player, Replay, Replicate, Schema};

use crate::game::*;
use crate::host::{Host, worlds};

fn press_something(playback: &mut Playback, random: &mut Random) {
    match random.below(24) {
        0 => playback.pause(),
        1..5 => playback.play(),
        5..8 => {
            let speeds = [-16.0, -1.0, -0.3, 0.1, 1.0, 2.5, 16.0];
            playback.set_speed(speeds[random.below(7) as usize]).unwrap();
        }
        8 => playback.step_forward(),
        9 => playback.step_back(),
        10 => playback.seek_progress(random.below(1001) as f64 / 1000.0).unwrap(),
        11 => _ = playback.seek_next_event(|_| true).unwrap(),
        12 => _ = playback.seek_previous_event(|_| true).unwrap(),
        13 => playback.set_looping(random.below(2) == 0),
        14 => playback.set_skip_gaps(random.below(2) == 0),
        15 => playback.set_work_budget([None, Some(40)][random.below(2) as usize]),
        _ => {}
    }
}

fn wander(replay: &Replay, schema: &Schema, seed: u64, memory: Option<usize>) {
    let open = || Player::new(replay, schema);
    let (worlds, mut playback) = (worlds(open()), Playback::new(open()));
    let (mut random, mut host) = (Random(seed), Host::default());
    memory.into_iter().for_each(|bytes| playback.set_memory_budget(bytes));
    for turn in 0..800 {
        let frame = advance(&mut playback, random.below(200));
        let place = format!("seed {seed}, turn {turn}, tick {}", frame.tick());
        host.apply(frame);
        assert_eq!(host, worlds[&frame.tick()], "{place}");
        assert_eq!(host, Host::of(frame.world()), "{place}");

        // What the work budget left undone comes in later calls.
        while playback.is_busy() && !playback.is_seeking() {
            host.apply(advance(&mut playback, 0));
        }
        let tick = playback.frame().unwrap().tick();
        let mut fresh = Playback::new(open());
        fresh.seek(playback.elapsed()).unwrap();
        assert_eq!(advance(&mut fresh, 0).tick(), tick, "{place}");
        // Blending looks less far when memory is short.
        for &entity in host.entities.keys().filter(|_| memory.is_none()) {
            let sample = |playback: &Playback| playback.sample_value(entity, "Body");
            assert_eq!(sample(&playback), sample(&fresh), "{place}, entity {entity}");
        }
        press_something(&mut playback, &mut random);
    }
}

#[test]
fn any_controls_show_what_a_player_shows() {
    for seed in 0..4 {
        wander(&Replay::from_bytes(brawl_bytes(seed, 300)).unwrap(), &schema(10), seed, None);
    }
}

#[test]
fn any_controls_work_in_little_memory() {
    for (seed, bytes) in [(4, 0), (5, 4_000)] {
        wander(
            &Replay::from_bytes(brawl_bytes(seed, 300)).unwrap(),
            &schema(10),
            seed,
            Some(bytes),
        );
    }
}

#[test]
fn any_controls_work_at_a_reduced_rate() {
    let bytes = record_bytes(&schema(60), recorder(&schema(60)).rate(10), 600, brawl(6));
    wander(&Replay::from_bytes(bytes).unwrap(), &schema(60), 6, None);
}

#[test]
fn any_controls_work_through_another_schema() {
    #[derive(Replicate, Default)]
    struct Body {
        #[retake(precision = 250.0)]
        x: f64,
    }
    let coarse = Schema::builder().component::<Smoke>().component::<Body>().event::<Kill>();
    wander(&Replay::from_bytes(brawl_bytes(7, 300)).unwrap(), &coarse.build().unwrap(), 7, None);
}

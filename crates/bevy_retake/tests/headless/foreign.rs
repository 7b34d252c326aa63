//! Types that reflection cannot take apart, and timers.

use std::net::Ipv4Addr;
use std::num::NonZeroU32;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;
use std::time::Duration;

use bevy::prelude::*;
use bevy::time::Stopwatch;
use bevy_retake::prelude::*;

use crate::game::*;
use crate::values::round_trip;

#[test]
fn ranges_paths_and_nonzero_numbers_need_no_conversion() {
    #[derive(Component, Reflect, Clone, Debug, PartialEq)]
    struct Spawner {
        reach: Range<f32>,
        waves: Option<RangeInclusive<u32>>,
        size: NonZeroU32,
        map: PathBuf,
    }
    let first =
        Spawner { reach: 0.5..2.0, waves: None, size: NonZeroU32::MAX, map: "maps/é.ron".into() };
    let second = Spawner { reach: -1.0..0.0, waves: Some(2..=9), ..first.clone() };
    round_trip(|app| _ = app.record::<Spawner>(), &[first, second]);
}

#[test]
fn a_pair_of_conversions_records_a_component_or_a_field() {
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Address(Ipv4Addr);

    #[derive(Reflect, Clone, Debug, PartialEq)]
    #[reflect(opaque, PartialEq)]
    struct Opaque(Ipv4Addr);

    #[derive(Component, Reflect, Clone, Debug, PartialEq)]
    struct Peers {
        host: Opaque,
        others: Vec<Opaque>,
    }
    let [a, b] = [1, 2].map(Ipv4Addr::from_bits);
    let register = |app: &mut App| {
        let octets = Options::new().convert(|it: &Opaque| it.0.octets(), |it| Opaque(it.into()));
        app.record_with::<Peers>(octets).record_as(
            |it: &Address| it.0.to_bits(),
            |bits| Address(bits.into()),
            Options::new(),
        );
    };
    round_trip(register, &[Address(a), Address(b)]);
    let peers = [(a, vec![]), (b, vec![Opaque(a), Opaque(b)])];
    round_trip(register, &peers.map(|(host, others)| Peers { host: Opaque(host), others }));
    assert!(game_with(register).live().schema().component("Address").is_ok());
}

#[derive(Component, Reflect, Clone, Debug, PartialEq)]
struct Clocks {
    lap: Timer,
    fuse: Timer,
    age: Stopwatch,
}

/// The same in a list, which is captured by other code.
#[derive(Component, Reflect, Debug, PartialEq)]
struct Listed(Vec<Clocks>);

#[derive(Component)]
struct Frozen;

fn clocks(lap_millis: u64) -> Clocks {
    Clocks {
        lap: Timer::new(Duration::from_millis(lap_millis), TimerMode::Repeating),
        fuse: Timer::new(Duration::from_millis(510), TimerMode::Once),
        age: Stopwatch::new(),
    }
}

fn tick(time: Res<Time>, mut all: Query<&mut Clocks, (Without<Frozen>, Without<Replayed>)>) {
    for mut clocks in &mut all {
        clocks.lap.tick(time.delta());
        clocks.fuse.tick(time.delta());
        clocks.age.tick(time.delta());
    }
}

fn list(mut all: Query<(&Clocks, &mut Listed), Without<Replayed>>) {
    for (clocks, mut listed) in &mut all {
        listed.set_if_neq(Listed(vec![clocks.clone()]));
    }
}

#[test]
fn timers_play_back_through_laps_pauses_resets_and_stops() {
    let game = || {
        game_with(|app| {
            app.record::<Clocks>()
                .record::<Listed>()
                .add_systems(FixedUpdate, (tick, list).chain());
        })
    };
    let mut live = game();
    let ada = live.spawn((ship("Ada"), clocks(330), Listed(Vec::new())));
    let mut history = Vec::new();
    for tick in 0..120 {
        let mut entity = live.edit(ada);
        match tick {
            30 => entity.get_mut::<Clocks>().unwrap().lap.pause(),
            40 => entity.get_mut::<Clocks>().unwrap().lap.unpause(),
            55 => entity.get_mut::<Clocks>().unwrap().fuse.reset(),
            60 => entity.get_mut::<Clocks>().unwrap().age.reset(),
            70 => _ = entity.insert(Frozen),
            90 => _ = entity.remove::<Frozen>(),
            _ => {}
        }
        live.ticks(1);
        history.push(live.get::<Clocks>(ada).unwrap().clone());
    }
    let mut app = game();
    let player = app.play(ReplayPlayer::new(live.replay()));
    let ada = app.named(player, "Ada");
    for (tick, expected) in history.iter().enumerate() {
        assert_eq!(app.get(ada), Some(expected), "playing tick {tick}");
        assert_eq!(app.get(ada), Some(&Listed(vec![expected.clone()])), "playing tick {tick}");
        app.ticks(1);
    }
    for (tick, expected) in history.iter().enumerate().rev().step_by(7) {
        app.seek(player, tick as u64);
        assert_eq!(app.get(ada), Some(expected), "seeking tick {tick}");
    }
}

#[test]
fn running_timers_take_next_to_no_room() {
    #[derive(Component, Reflect)]
    struct Cooldown(Timer);

    fn tick(time: Res<Time>, mut all: Query<&mut Cooldown>) {
        all.iter_mut().for_each(|mut it| _ = it.0.tick(time.delta()));
    }
    let bytes = |add_system: fn(&mut App)| {
        let mut live = game_with(|app| add_system(app.record::<Cooldown>()));
        for index in 0..100 {
            let timer = Timer::new(Duration::from_millis(500 + 13 * index), TimerMode::Repeating);
            live.spawn((Recorded::new("gun"), Cooldown(timer)));
        }
        for frame in 0..1000 {
            live.frame_time(Duration::from_micros(18_000 + frame * 7919 % 4000));
            live.ticks(1);
        }
        live.replay().clip().write(Vec::new()).unwrap().len()
    };
    let still = bytes(|_| {});
    let in_steps = bytes(|app| _ = app.add_systems(FixedUpdate, tick));
    let in_frames = bytes(|app| _ = app.add_systems(Update, tick));
    println!("still {still}, in steps {in_steps}, in frames {in_frames}");
    assert!(in_steps.max(in_frames) < still + 1500, "{still}, {in_steps}, {in_frames}");
}

//! The arena, resumed from its replays.

use std::collections::BTreeSet;
use std::time::Duration;

use retake::{Change, Entity, ErrorKind, Filter, MissingState, Mode, Player, Replay};
use retake_abilities::{Abilities, Effects};
use retake_arena::{Arena, Bot, Controls, Demo, Host, Kill, TICK};
use retake_net::sim::{Conditions, Link};
use retake_net::{Client, Viewpoint};

const PLAYERS: [u64; 4] = [1, 2, 3, 4];

fn submit(host: &mut Host, inputs: &[Controls]) {
    for (owner, controls) in PLAYERS.into_iter().zip(inputs) {
        host.server().submit(owner, controls).unwrap();
    }
}

/// A match of bots on the server, and what they did at each tick.
fn bot_match(arena: &Arena, seed: u64, ticks: u32) -> (Replay, Vec<Vec<Controls>>) {
    let mut host = Host::new(arena).unwrap();
    let recorder = arena.recorder().mode(Mode::Inline).max_segment_duration(Duration::from_secs(4));
    let mut recorder = recorder.start(Vec::new()).unwrap();
    let mut bots = PLAYERS.map(|owner| Bot::new(owner, seed + owner));
    for owner in PLAYERS {
        host.join(owner).unwrap();
    }
    let mut inputs = Vec::new();
    for tick in 0..ticks {
        let controls: Vec<_> = bots.iter_mut().map(|bot| bot.think(host.world())).collect();
        submit(&mut host, &controls);
        inputs.push(controls);
        recorder.record(host.tick(TICK * tick).unwrap()).unwrap();
    }
    (Replay::from_bytes(recorder.finish().unwrap()).unwrap(), inputs)
}

#[test]
fn resumed_at_any_tick_with_the_same_inputs_it_equals_its_recording() {
    const TICKS: u32 = 1500;
    let arena = Arena::new().unwrap();
    let (replay, inputs) = bot_match(&arena, 7, TICKS);
    let mut dice = fastrand::Rng::with_seed(7);
    let mut player = Player::new(&replay, arena.schema());
    let mut seen = BTreeSet::new();
    // Every tick is a start. Most are followed briefly, and some for longer than most timers run.
    for start in 0..TICKS - 1 {
        player.seek_tick(start.into()).unwrap();
        let takeover = arena.rules().take_control(&player).unwrap();
        assert_eq!(takeover.changed_rules, []);
        seen.extend(takeover.world.gone_keys().next().map(|_| "a broken wall"));
        for (_, abilities) in takeover.world.iter::<Abilities>() {
            for (_, slot) in abilities.iter() {
                seen.extend(slot.running_since().map(|_| "a running ability"));
                seen.extend(slot.recharges_at().map(|_| "a cooldown"));
            }
        }
        let mut host = Host::resume(&arena, takeover.world, Duration::ZERO).unwrap();
        let span = if dice.u32(..150) == 0 { 600 } else { 1 };
        for tick in start + 1..TICKS.min(start + 1 + span) {
            submit(&mut host, &inputs[tick as usize]);
            let live = host.tick(TICK * (tick - start)).unwrap();
            let recorded = player.step().unwrap().unwrap();
            assert!(live.world() == recorded.world(), "from tick {start}, at tick {tick}");
            assert_eq!((live.tick(), live.time()), (recorded.tick(), recorded.time()));
            assert_eq!(live.events(), recorded.events(), "from tick {start}");
            assert_eq!(live.teleported(), recorded.teleported());
            seen.extend(live.events().iter().find_map(|it| it.get::<Kill>()).map(|_| "a kill"));
        }
    }
    assert_eq!(
        Vec::from_iter(seen),
        ["a broken wall", "a cooldown", "a kill", "a running ability"]
    );
}

/// The server's replay, and that of the first client.
fn demo(seconds: u32) -> [Replay; 2] {
    let mut demo = Demo::new(2, 1, Conditions::new()).unwrap();
    (0..seconds * 60).for_each(|_| demo.tick().unwrap());
    let (server, mut players) = demo.finish().unwrap();
    [server, players.remove(0).replay].map(|bytes| Replay::from_bytes(bytes).unwrap())
}

fn spawned(frame: retake::Frame<'_>) -> Vec<Entity> {
    let spawn = |change| match change {
        Change::Spawned(info) => Some(info.id),
        _ => None,
    };
    frame.changes().iter().filter_map(spawn).collect()
}

#[test]
fn a_client_plays_on_in_a_resumed_match_and_predicts_no_id_twice() {
    let arena = Arena::new().unwrap();
    let [replay, _] = demo(5);
    let mut player = Player::new(&replay, arena.schema());
    let mut used = BTreeSet::new();
    while let Some(frame) = player.step().unwrap() {
        used.extend(spawned(frame));
    }
    let fighter = Host::fighter_of(player.world(), 1).unwrap();
    let mut host = Host::resume(&arena, player.take_control().unwrap(), Duration::ZERO).unwrap();
    assert_eq!(host.server().next_tick(), 300);
    assert!(host.server().is_player(2), "one who has not come back is still a player");
    let again = host.server().resume(player.world(), Duration::ZERO).unwrap_err();
    assert!(again.reason().contains("sent no frame"), "{again}");

    let mut client = Client::new(arena.schema()).unwrap();
    let mut link = Link::new(1, Conditions::new().round_trip(Duration::from_millis(100)), 0);
    let mut controls = Controls { aim: [0.0, 1.0], ..Controls::default() };
    controls.hold("fireball");
    let mut predicted = BTreeSet::new();
    let mut confirmed = 0;
    for tick in 1..=300 {
        let now = TICK * tick;
        let frame = host.tick(now).unwrap();
        assert_eq!(frame.tick(), u64::from(299 + tick));
        assert!(frame.world().iter::<Viewpoint>().count() <= 1);
        for entity in spawned(frame) {
            assert!(used.insert(entity), "{entity} comes twice");
            confirmed += u32::from(predicted.contains(&entity));
        }
        link.exchange(host.server(), &mut client, now);
        client.update(now);
        while client.input_due().is_some() {
            client.submit(&controls).unwrap();
        }
        let frame = client.predict(|world, turn, controls| arena.step(world, turn, controls));
        predicted.extend(frame.unwrap().into_iter().flat_map(spawned));
        link.exchange(host.server(), &mut client, now);
    }
    assert!(confirmed > 0);
    assert_eq!(Host::fighter_of(client.predicted(), 1), Some(fighter));
}

fn missing(player: &Player) -> Vec<MissingState> {
    let mut missing = Vec::new();
    let accept = |each: &MissingState| {
        missing.push(each.clone());
        true
    };
    player.take_control_accepting(accept).unwrap();
    missing
}

#[test]
fn what_a_client_recorded_is_refused() {
    let arena = Arena::new().unwrap();
    let [_, received] = demo(2);
    let cut = |clip: retake::Clip| Replay::from_bytes(clip.write(Vec::new()).unwrap()).unwrap();
    let cases = [
        (cut(received.clip().from_tick(60)), vec![MissingState::Client]),
        (
            cut(received.clip().filter(Filter::new().public())),
            vec![MissingState::Client, MissingState::Filtered],
        ),
        (received, vec![MissingState::Client]),
    ];
    for (replay, expected) in cases {
        let mut player = Player::new(&replay, arena.schema());
        player.seek_tick(100).unwrap();
        let error = arena.rules().take_control(&player).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::MissingState);
        assert!(error.reason().contains("what a client was sent"), "{error}");
        assert_eq!(missing(&player), expected);
    }
}

fn first_release(name: &str) -> Replay {
    Replay::open(format!("{}/../../conformance/v1/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn rules_that_the_first_release_recorded_are_known_to_be_the_same() {
    let arena = Arena::new().unwrap();
    let replay = first_release("server/final.retake");
    let mut player = Player::new(&replay, arena.schema());
    let mut effects = 0;
    while player.step().unwrap().is_some() {
        // It holds only what is public, and says so in no other way.
        let error = player.take_control().unwrap_err();
        assert!(error.reason().contains("are withheld"), "{error}");
        let takeover = arena.rules().take_control_accepting(&player, |_| true).unwrap();
        assert_eq!(takeover.changed_rules, []);
        effects += takeover.world.iter::<Effects>().count();
    }
    assert!(effects > 0);
}

#[test]
fn a_file_of_the_first_release_is_judged_by_what_it_shows() {
    let shows = |name: &str, is_sign: fn(&MissingState) -> bool| {
        let mut player = Player::untyped(&first_release(&format!("read/{name}.retake")));
        let mut found = false;
        while player.step().unwrap().is_some() {
            found |= missing(&player).iter().any(is_sign);
        }
        found
    };
    assert!(shows("audiences", |it| matches!(it, MissingState::Withheld(_))));
    assert!(shows("entities", |it| matches!(it, MissingState::PartialView)));
    assert!(!shows("scalars", |_| true));
}

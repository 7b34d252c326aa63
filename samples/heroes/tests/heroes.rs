//! Bots play the heroes: over a poor link, and from a replay.

use std::collections::BTreeSet;
use std::time::Duration;

use retake::{Audience, Comparison, Event, Mode, Player, Recorder, Replay, World};
use retake_abilities::{Abilities, Activated, Hit, Team, Turn};
use retake_heroes::{Bot, Game, HEROES, Skirmish, TICK_RATE};
use retake_net::sim::Conditions;

const HOMES: [[f32; 2]; 4] = [[-6.0, -2.0], [-6.0, 2.0], [6.0, -2.0], [6.0, 2.0]];
const TEAMS: [Team; 4] = [Team(1), Team(1), Team(2), Team(2)];

fn poor_link() -> Conditions {
    Conditions::new().round_trip(Duration::from_millis(100)).loss(0.02)
}

fn play(skirmish: &mut Skirmish, seconds: u32) -> Vec<Event> {
    (0..seconds * TICK_RATE).flat_map(|_| skirmish.tick().unwrap().events().to_vec()).collect()
}

fn corrections(skirmish: &Skirmish) -> Vec<u64> {
    skirmish.seats.iter().map(|seat| seat.client.stats().corrections).collect()
}

#[test]
fn heroes_whom_nobody_disturbs_use_every_ability_and_get_no_correction() {
    for (seed, always_roll_back) in (1..=12).map(|seed| (seed, seed % 4 == 0)) {
        let mut skirmish = Skirmish::new(poor_link(), seed).unwrap();
        for (place, (hero, team)) in HEROES.iter().zip(TEAMS).enumerate() {
            skirmish.join(hero, team, [100.0 * place as f32, 0.0], always_roll_back).unwrap();
        }
        let events = play(&mut skirmish, 30);
        for (seat, corrections) in skirmish.seats.iter().zip(corrections(&skirmish)) {
            let outcome = (corrections, &seat.late_inputs[..]);
            assert_eq!(outcome, (0, &[][..]), "seed {seed}, {}", seat.hero.name);
        }
        let used = events.iter().filter_map(Event::get::<Activated>).map(|it| it.ability);
        let used: BTreeSet<_> = used.collect();
        assert!(used.contains("twist"));
        for seat in &skirmish.seats {
            let abilities = Abilities::of(seat.client.predicted(), seat.entity);
            for name in seat.hero.abilities {
                assert!(used.contains(name), "seed {seed}: {name}");
                assert_eq!(abilities.get(name).unwrap().level(), 3);
            }
        }
    }
}

#[test]
fn a_fight_has_crits_shields_stealth_and_kills_and_disturbs_only_those_in_it() {
    let mut skirmish = Skirmish::new(poor_link(), 4).unwrap();
    for ((hero, team), home) in HEROES.iter().zip(TEAMS).zip(HOMES) {
        skirmish.join(hero, team, home, false).unwrap();
    }
    skirmish.join(&HEROES[0], Team(1), [200.0, 0.0], false).unwrap();
    let rogue = skirmish.seats[2].entity;
    let (mut hits, mut unseen) = (Vec::new(), 0);
    play(&mut skirmish, 2);
    for _ in 0..45 * TICK_RATE {
        hits.extend(skirmish.tick().unwrap().events().iter().filter_map(Event::get::<Hit>));
        let sees = |seat: usize| skirmish.seats[seat].client.world().contains(rogue);
        assert!(sees(3), "the rogue's ally always sees them");
        let is_hidden = skirmish.world.info(rogue).unwrap().audience == Audience::Team;
        unseen += u32::from(is_hidden && !sees(0) && !sees(1));
    }
    assert!(unseen > 0);
    assert!(hits.iter().any(|hit| hit.killed));
    assert!(hits.iter().any(|hit| hit.absorbed > 0.0));
    assert!(hits.iter().any(|hit| hit.tags.iter().any(|tag| tag == "critical")));
    let team = |entity| skirmish.world.get::<Team>(entity);
    assert!(hits.iter().all(|hit| hit.source.and_then(team) != team(hit.target)));
    let corrections = corrections(&skirmish);
    assert!(
        corrections[..4].iter().all(|&count| count > 0) && corrections[4] == 0,
        "{corrections:?}"
    );
}

#[test]
fn a_match_goes_on_from_any_point_of_its_replay_as_it_did() {
    let game = Game::new().unwrap();
    let mut world = World::new(&game.schema);
    let heroes = [0, 1, 2, 3].map(|it| {
        game.spawn(&mut world, (it as u64 + 1, TEAMS[it]), &HEROES[it], HOMES[it], [5, 6]).unwrap()
    });
    let mut bots = [0, 1, 2, 3].map(|it| Bot::new(heroes[it], HOMES[it], it as u64));
    let step = |world: &mut World, tick: u64, inputs: [_; 4]| {
        for (hero, controls) in heroes.into_iter().zip(inputs) {
            game.step_hero(world, Turn::authority(tick), hero, controls).unwrap();
        }
    };
    let mut recorder =
        Recorder::builder(&game.schema).mode(Mode::Inline).start(Vec::new()).unwrap();
    let mut inputs = Vec::new();
    for tick in 0..900 {
        inputs.push(bots.each_mut().map(|bot| bot.think(&world)));
        step(&mut world, tick, inputs[tick as usize]);
        recorder.record(world.end_tick()).unwrap();
    }
    let replay = Replay::from_bytes(recorder.finish().unwrap()).unwrap();
    let mut player = Player::new(&replay, &game.schema);
    for start in [801, 95, 640, 333, 477] {
        player.seek_tick(start).unwrap();
        let mut live = game.rules.take_control(&player).unwrap().world;
        for tick in start + 1..start + 90 {
            step(&mut live, tick, inputs[tick as usize]);
            live.end_tick();
            let recorded = player.step().unwrap().unwrap().world();
            let difference = Comparison::new().worlds([&live, recorded]);
            assert!(difference.is_none(), "tick {tick}: {difference:?}");
        }
    }
}

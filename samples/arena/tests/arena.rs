//! The arena, played by bots and by scripts.

use std::collections::BTreeSet;
use std::time::Duration;

use retake::{Change, NoteKind, Player, Replay};
use retake_abilities::{Activated, CueTracker, Effects, attribute, has_tag};
use retake_arena::{
    ABILITIES, Arena, Body, Bot, Controls, Demo, Fighter, Host, Kill, PlayerSummary, TICK,
};
use retake_net::sim::{Conditions, Link};
use retake_net::{Client, ClientEvent, Viewpoint};

fn lag(millis: u64) -> Conditions {
    Conditions::new().round_trip(Duration::from_millis(millis))
}

fn demo(seed: u64, seconds: u32) -> (Vec<u8>, Vec<PlayerSummary>) {
    let mut demo = Demo::new(4, seed, lag(120).loss(0.05)).unwrap();
    (0..seconds * 60).for_each(|_| demo.tick().unwrap());
    demo.finish().unwrap()
}

#[test]
fn bots_use_everything() {
    let (server, mut summaries) = demo(1, 45);
    let arena = Arena::new().unwrap();
    let mut player = Player::new(&Replay::from_bytes(server).unwrap(), arena.schema());
    let (mut seen, mut kills) = (BTreeSet::new(), 0);
    while let Some(frame) = player.step().unwrap() {
        for event in frame.events() {
            seen.extend(event.get::<Activated>().map(|event| event.ability));
            kills += u32::from(event.get::<Kill>().is_some());
        }
        for (_, effects) in frame.world().iter::<Effects>() {
            seen.extend(effects.iter().map(|effect| format!("{} x{}", effect.name, effect.stacks)));
        }
        let broke = frame.changes().iter().any(|change| matches!(change, Change::KeyGone { .. }));
        seen.extend(broke.then(|| "a broken wall".to_owned()));
    }
    let others =
        ["second_wind", "fall", "haste x1", "freeze x1", "shield x1", "poison x2", "a broken wall"];
    for wanted in ABILITIES.into_iter().chain(others) {
        assert!(seen.contains(wanted), "no {wanted} in {seen:?}");
    }
    assert_eq!(summaries.iter().map(|each| each.kills).sum::<u32>(), kills);
    assert!(kills >= 4 && summaries.iter().any(|each| each.kill_cams > 0), "{kills} kills");

    let mut client =
        Player::new(&Replay::from_bytes(summaries.remove(0).replay).unwrap(), arena.schema());
    let world = client.seek(Duration::from_secs(20)).unwrap().world();
    let mana = |owner| attribute(world, Host::fighter_of(world, owner).unwrap(), "mana");
    assert!(mana(1).is_some() && mana(2).is_none(), "only its owner sees a fighter's mana");
}

#[test]
fn a_seed_gives_one_match() {
    let first = demo(1, 45);
    assert!(first.1.iter().any(|each| each.kill_cams > 0), "the kill cam's thread is part of it");
    assert!(first == demo(1, 45));
    let moves = |seed| demo(seed, 2).1.into_iter().map(|each| each.bytes).collect::<Vec<_>>();
    assert_ne!(moves(2), moves(3));
}

/// Player 1 on a client, and whoever else the test submits input for.
struct Duel {
    arena: Arena,
    host: Host,
    client: Client,
    link: Link,
    now: Duration,
}

impl Duel {
    fn new(round_trip: u64) -> Self {
        let arena = Arena::new().unwrap();
        let (host, client) = (Host::new(&arena).unwrap(), Client::new(arena.schema()).unwrap());
        let mut duel = Self {
            arena,
            host,
            client,
            link: Link::new(1, lag(round_trip), 0),
            now: Duration::ZERO,
        };
        (0..300).for_each(|_| duel.tick(Controls::default()));
        duel
    }

    fn tick(&mut self, controls: Controls) {
        self.host.tick(self.now).unwrap();
        self.link.exchange(self.host.server(), &mut self.client, self.now);
        self.client.update(self.now);
        while self.client.input_due().is_some() {
            self.client.submit(&controls).unwrap();
        }
        self.client
            .predict(|world, turn, controls| self.arena.step(world, turn, controls))
            .unwrap();
        self.link.exchange(self.host.server(), &mut self.client, self.now);
        self.now += TICK;
    }

    fn position(&self, owner: u64) -> [f32; 2] {
        let world = self.host.world();
        world.get::<Body>(Host::fighter_of(world, owner).unwrap()).unwrap().position
    }

    /// Walks both players to these points.
    fn meet(&mut self, points: [[f32; 2]; 2]) {
        for _ in 0..400 {
            let walk = |owner: u64| {
                [0, 1].map(|axis| {
                    (points[owner as usize - 1][axis] - self.position(owner)[axis]) / 3.0
                })
            };
            let [first, second] =
                [1, 2].map(|owner| Controls { walk: walk(owner), ..Controls::default() });
            self.host.server().submit(2, &second).unwrap();
            self.tick(first);
        }
    }
}

#[test]
fn a_player_alone_gets_no_corrections() {
    let (mut duel, mut dice) = (Duel::new(200), fastrand::Rng::with_seed(5));
    let before = duel.client.stats().corrections;
    // Into the nearest wall, and away from pickups and crates, which the server decides on.
    for _ in 0..60 {
        let mut controls = Controls {
            walk: [dice.f32() - 0.5, -1.0],
            aim: [dice.f32() - 0.5, -1.0],
            ..Controls::default()
        };
        controls.hold(dice.choice(["fireball", "dart", "beam", "freeze", "dash"]).unwrap());
        (0..10).for_each(|_| duel.tick(controls));
    }
    assert_eq!(duel.client.stats().corrections, before);
    assert!(duel.position(1)[1] > -10.0, "walls hold");
}

#[test]
fn a_beam_hits_what_the_shooter_saw_unless_it_is_shielded_by_now() {
    for shields in [false, true] {
        let mut duel = Duel::new(300);
        let target = duel.host.join(2).unwrap();
        duel.meet([[-1.0, -9.0], [-13.0, -9.0]]);
        // The target steps out of the line of fire just as the shooter presses, and is shielded just after.
        for tick in 0..90 {
            let mut theirs = Controls { walk: [0.0, f32::from(tick >= 24)], ..Controls::default() };
            let mut ours = Controls { aim: [-1.0, 0.0], ..Controls::default() };
            theirs.hold(if shields { "shield" } else { "" });
            ours.hold(if tick == 26 { "beam" } else { "" });
            duel.host.server().submit(2, &theirs).unwrap();
            duel.tick(ours);
            if tick == 26 {
                assert!(!has_tag(duel.host.world(), target, "state.shielded"));
            }
        }
        let health = attribute(duel.host.world(), target, "health").unwrap().current;
        assert_eq!(health, if shields { 100.0 } else { 78.0 });
    }
}

#[test]
fn a_victim_gets_a_kill_cam_and_respawns() {
    let (mut duel, mut bot) = (Duel::new(100), Bot::new(2, 0));
    let (victim, killer) = (duel.host.join(1).unwrap(), duel.host.join(2).unwrap());
    let cam = (0..3600).find_map(|_| {
        let controls = bot.think(duel.host.world());
        duel.host.server().submit(2, &controls).unwrap();
        duel.tick(Controls::default());
        std::iter::from_fn(|| duel.client.poll_event()).find_map(|event| match event {
            ClientEvent::KillCam { killer: 2, replay, .. } => Some(replay),
            _ => None,
        })
    });
    let (mut cam, mut kills) = (Player::new(&cam.unwrap(), duel.arena.schema()), Vec::new());
    while let Some(frame) = cam.step().unwrap() {
        assert_eq!(Viewpoint::of(frame, 2).unwrap().target, Some(killer));
        kills.extend(frame.events().iter().filter_map(|event| event.get::<Kill>()));
    }
    assert_eq!(kills, [Kill { killer: Some(killer), victim }]);
    assert!(has_tag(duel.client.predicted(), victim, "state.down"));

    (0..240).for_each(|_| duel.tick(Controls::default()));
    let world = duel.client.predicted();
    assert!(!has_tag(world, victim, "state.down"));
    assert_eq!(attribute(world, victim, "health").unwrap().current, 100.0);
    assert_eq!(world.get::<Fighter>(victim).unwrap().deaths, 1);
}

#[test]
fn a_match_that_the_first_release_stored_plays_whole() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../conformance/v1/server/final.retake");
    let (replay, arena) = (Replay::open(path).unwrap(), Arena::new().unwrap());
    let (mut player, mut stored) = (Player::new(&replay, arena.schema()), Player::untyped(&replay));
    let (mut tracker, mut notices) = (CueTracker::new(), 0);
    while let Some(expected) = stored.step().unwrap() {
        let frame = player.step().unwrap().unwrap();
        assert!(frame.world() == expected.world(), "tick {}", frame.tick());
        assert_eq!(frame.events(), expected.events());
        notices += tracker.update(frame).len();
    }
    assert!(notices > 0);
    let notes = player.compatibility().notes();
    assert!(notes.iter().all(|note| note.kind == NoteKind::Defaulted), "{notes:?}");
}

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use retake::{Audience, Entity, Player, Spawn};
use retake_net::{Client, Policy, Relevancy};

use crate::game::*;

fn near() -> Table {
    Table::with(|server| {
        server.policy("crate", Policy::new(Relevancy::Within(10.0))).cell_size(8.0)
    })
}

#[test]
fn late_packet_never_revives() {
    for seed in 0..40 {
        let mut table = near();
        table.seed = seed;
        table.join(1, rough(200, 0.3).reordering(0.5));
        table.seat(1).tape = Some(Tape::new(&schema()));
        table.pawn(1);
        let crate_ = table.spawn(Spawn::new("crate"), 0.0);
        table.run_until(300, |table| table.seen(1).contains(crate_));
        let mut dice = fastrand::Rng::with_seed(seed);
        for stays in [false, true] {
            for tick in 0..30 {
                table
                    .world
                    .set(crate_, &at(if dice.bool() { 50.0 } else { tick as f32 / 10.0 }))
                    .unwrap();
                table.run(dice.u32(1..4));
            }
            table.world.set(crate_, &at(if stays { 7.0 } else { 50.0 })).unwrap();
            table.run(150);
            assert_eq!(table.seen(1).get(crate_), stays.then_some(at(7.0)), "seed {seed}");
        }
        table.world.despawn(crate_).unwrap();
        table.run(150);

        let about = |(kind, entity): (&'static str, Entity)| (entity == crate_).then_some(kind);
        let live: Vec<_> = table.seat(1).passages.iter().copied().filter_map(about).collect();
        let (last, earlier) = live.split_last().unwrap();
        assert_eq!(*last, "despawned", "seed {seed}");
        assert!(
            earlier.iter().zip(["entered", "left"].iter().cycle()).all(|(a, b)| a == b),
            "{live:?}"
        );
        let (mut player, mut recorded) =
            (Player::new(&table.seat(1).tape.take().unwrap().finish(), &schema()), Vec::new());
        while let Some(frame) = player.step().unwrap() {
            recorded.extend(passage(frame).filter_map(about));
        }
        assert_eq!(recorded[1..], live[1..], "seed {seed}");
    }
}

#[test]
fn distance_is_from_the_view_target_and_children_follow() {
    let mut table = near();
    table.join(1, lag(0));
    let pawn = table.pawn(1);
    let crates: Vec<_> =
        (0..20).map(|n| table.spawn(Spawn::new("crate"), 5.0 * n as f32)).collect();
    let lid = table.spawn(Spawn::new("lid").parent(crates[10]), 0.0);
    let shown =
        |table: &Table| (0..20).filter(|&n| table.seen(1).contains(crates[n])).collect::<Vec<_>>();
    table.run(5);
    assert_eq!((shown(&table), table.seen(1).contains(lid)), (vec![0, 1, 2], false));
    table.world.set(pawn, &at(50.0)).unwrap();
    table.tick();
    assert_eq!((shown(&table), table.seen(1).contains(lid)), (vec![8, 9, 10, 11, 12], true));
    table.world.set(pawn, &at(50.9)).unwrap();
    table.tick();
    assert_eq!(shown(&table), [8, 9, 10, 11, 12], "it does not flicker at the edge");
    table.server.set_view_target(1, Some(crates[19]));
    table.tick();
    assert_eq!(shown(&table), [17, 18, 19]);
}

#[test]
fn owner_only_and_custom_rules() {
    let mut table = Table::with(|server| {
        let server = server
            .policy("diary", Policy::new(Relevancy::Owner))
            .policy("ghost", Policy::new(Relevancy::Custom));
        server.custom_rule(|client, ghost, world| world.get(ghost.id) == Some(at(client as f32)))
    });
    [1, 2].into_iter().for_each(|owner| table.join(owner, lag(0)));
    let diary = table.spawn(Spawn::new("diary").owner(1), 0.0);
    let ghost = table.spawn(Spawn::new("ghost"), 2.0);
    let who = |table: &Table, entity| [1, 2].map(|owner| table.seen(owner).contains(entity));
    table.run(5);
    assert_eq!([who(&table, diary), who(&table, ghost)], [[true, false], [false, true]]);
    table.world.set(ghost, &at(1.0)).unwrap();
    table.world.set_owner(diary, Some(2)).unwrap();
    table.tick();
    assert_eq!([who(&table, diary), who(&table, ghost)], [[false, true], [true, false]]);
}

#[test]
fn teams_see_team_fields_while_they_last() {
    let mut table = Table::new();
    [1, 2, 3].into_iter().for_each(|owner| table.join(owner, lag(0)));
    [1, 2].into_iter().for_each(|owner| table.server.set_team(owner, Some(7)));
    let pawn = table.pawn(1);
    table.world.set(pawn, &Kit { score: 1, plan: 2, ammo: 3, suspicion: 4 }).unwrap();
    let withheld = |table: &Table| {
        [1, 2, 3].map(|owner| table.seen(owner).row(pawn, "Kit").unwrap().withheld().unwrap())
    };
    table.run(5);
    assert_eq!(withheld(&table), [Audience::Server, Audience::Owner, Audience::Team]);
    assert_eq!(table.seen(2).get(pawn), Some(Kit { score: 1, plan: 2, ammo: 0, suspicion: 0 }));
    table.server.set_team(2, None);
    table.server.set_team(3, Some(7));
    table.tick();
    assert_eq!(withheld(&table), [Audience::Server, Audience::Team, Audience::Owner]);
}

/// Plays a match whose secrets come from `secret`, and returns all that the bystander is sent.
fn overheard(secret: u64) -> Vec<Vec<u8>> {
    let (mut table, mut dice) = (Table::new(), fastrand::Rng::with_seed(secret));
    [1, 2].into_iter().for_each(|owner| table.join(owner, lag(40)));
    let (mut bystander, mut heard) = (Client::new(&schema()).unwrap(), Vec::new());
    table.server.connect(3, table.now);
    let pawn = table.pawn(1);
    let mut kit = Kit::default();
    for tick in 0..200 {
        if dice.bool() {
            kit = Kit { plan: dice.i32(1..), ammo: dice.i32(1..), suspicion: dice.i32(1..), ..kit };
        }
        kit.score = tick / 10;
        table.world.set(pawn, &kit).unwrap();
        if dice.u8(..4) == 0 {
            let audience = [Audience::Team, Audience::Owner, Audience::Server][dice.usize(..3)];
            let trap = table.spawn(Spawn::new("trap").owner(1).audience(audience), dice.f32());
            table.world.emit_about(trap, &Ping(dice.u32(..))).unwrap();
            dice.bool().then(|| table.world.despawn(trap).unwrap());
        }
        if tick % 25 == 0 {
            table.spawn(Spawn::new("crate"), tick as f32);
        }
        if tick % 50 == 20 {
            let (turn, _) = table.server.turns::<Controls>().next().unwrap();
            for _ in 0..secret {
                turn.spawn(&mut table.world, Spawn::new("mine").audience(Audience::Owner)).unwrap();
            }
            turn.spawn(&mut table.world, Spawn::new("smoke")).unwrap();
        }
        if tick == 100 {
            assert!(table.seen(1).get::<Kit>(pawn).unwrap().ammo > 0);
            table.world.set_owner(pawn, Some(2)).unwrap();
        }
        table.tick();
        while let Some((channel, message)) = table.server.poll_message(3) {
            bystander.handle(channel, &message, table.now);
            heard.push(message);
        }
        bystander.update(table.now);
        while let Some((channel, message)) = bystander.poll_message() {
            table.server.handle(3, channel, &message, table.now);
        }
    }
    table.run(10);
    assert_eq!(table.seen(1).get(pawn), Some(Kit { score: 19, ..Kit::default() }));
    assert_eq!(table.seen(2).get(pawn), Some(Kit { suspicion: 0, ..kit }));
    assert_eq!(
        (bystander.world().len(), bystander.world().get(pawn)),
        (13, table.seen(1).get::<Kit>(pawn))
    );
    heard
}

#[test]
fn hidden_fields_never_leave_the_server() {
    assert!(overheard(1) == overheard(2));
}

#[test]
fn an_ancestor_is_not_judged_again_for_each_descendant() {
    let asked = Arc::new(AtomicU32::new(0));
    let count = asked.clone();
    let mut table = Table::with(|server| {
        let server = server.policy("link", Policy::new(Relevancy::Custom));
        server.custom_rule(move |_, _, _| count.fetch_add(1, Relaxed) < u32::MAX)
    });
    let first = table.spawn(Spawn::new("link"), 0.0);
    (1..100).fold(first, |parent, _| table.spawn(Spawn::new("link").parent(parent), 0.0));
    table.join(1, lag(0));
    table.run_until(20, |table| *table.seen(1) == table.world);
    asked.store(0, Relaxed);
    table.tick();
    assert!((100..200).contains(&asked.load(Relaxed)), "{asked:?}");
}

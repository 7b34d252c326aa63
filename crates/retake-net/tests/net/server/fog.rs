//! Distance as the default, sight that a team shares, and parts that go in the fog.

use std::collections::BTreeSet;

use retake::{Entity, Key, Spawn};
use retake_net::{Policy, Relevancy, Server};

use crate::game::*;

fn within(distance: f32) -> Policy {
    Policy::new(Relevancy::Within(distance))
}

/// Players 1 and 2 are a team, at 0 and 100. Player 3 is alone at 200.
fn teams(team_sight: bool) -> (Table, [Entity; 3]) {
    let mut table = Table::with(|server| {
        let server = server.default_policy(within(10.0)).team_sight(team_sight);
        server.policy("level", Policy::default()).policy("ward", within(10.0).gives_sight())
    });
    let pawns = [1, 2, 3].map(|owner| {
        table.join(owner, lag(0));
        table.server.set_team(owner, Some(owner / 3));
        let pawn = table.pawn(owner);
        table.place(pawn, 100.0 * (owner - 1) as f32);
        pawn
    });
    table.run(5);
    (table, pawns)
}

fn who_has(table: &mut Table, entity: Entity) -> [bool; 3] {
    table.run(2);
    [1, 2, 3].map(|owner| table.seen(owner).contains(entity))
}

#[test]
fn a_template_with_no_policy_gets_the_default() {
    let (mut table, _) = teams(false);
    let [novel, level] = ["novel", "level"].map(|name| table.spawn(Spawn::new(name), 105.0));
    assert_eq!(who_has(&mut table, novel), [false, true, false]);
    assert_eq!(who_has(&mut table, level), [true; 3]);

    let score = table.world.spawn("score");
    let error = table.server.update(table.world.end_tick(), table.now).unwrap_err();
    assert!(error.to_string().contains("a `score`"), "{error}");
    assert_eq!(who_has(&mut table, score), [false; 3]);
    let refused = Server::builder(&schema()).default_policy(Policy::new(Relevancy::Custom)).build();
    assert!(refused.unwrap_err().to_string().starts_with("the default policy has"));
}

#[test]
fn a_team_sees_what_any_member_or_ward_does() {
    let (mut table, [first, second, third]) = teams(true);
    let [near, far] = [105.0, 205.0].map(|x| table.spawn(Spawn::new("crate"), x));
    assert_eq!(who_has(&mut table, near), [true, true, false]);
    assert_eq!(who_has(&mut table, first), [true, true, false]);
    assert_eq!(who_has(&mut table, far), [false, false, true]);

    let ward = table.spawn(Spawn::new("ward").owner(1), 195.0);
    assert_eq!(who_has(&mut table, third), [true; 3]);
    table.server.set_team(2, Some(1));
    assert_eq!(who_has(&mut table, near), [false, true, true]);
    assert_eq!(who_has(&mut table, first), [true, false, false]);
    table.world.despawn(ward).unwrap();
    assert_eq!(who_has(&mut table, far), [false, true, true]);

    // The dead go on seeing from where they fell, but show their team nothing.
    table.world.despawn(second).unwrap();
    assert_eq!(who_has(&mut table, near), [false, true, false]);
}

#[test]
fn the_index_agrees_with_measuring_every_distance() {
    const DISTANCES: [f32; 4] = [3.0, 20.0, 300.0, f32::INFINITY];
    let mut table = Table::with(|server| {
        let with_policy = |server: retake_net::ServerBuilder, distance: f32| {
            server.policy(&distance.to_string(), within(distance))
        };
        DISTANCES.into_iter().fold(server.cell_size(4.0).team_sight(true), with_policy)
    });
    table.join(1, lag(0));
    [1, 2].into_iter().for_each(|owner| table.server.set_team(owner, Some(1)));
    let eyes = [1, 2].map(|owner| table.pawn(owner));
    let (mut dice, mut things) = (fastrand::Rng::with_seed(1), Vec::new());
    let mut expected = BTreeSet::new();
    table.run(5);
    for _ in 0..400 {
        let distance = DISTANCES[dice.usize(..4)];
        things.push((table.spawn(Spawn::new(distance.to_string()), 0.0), distance));
        if dice.u8(..3) == 0 {
            table.world.despawn(things.swap_remove(dice.usize(..things.len())).0).unwrap();
        }
        for entity in things.iter().map(|it| it.0).chain(eyes) {
            let side = [30, 400][dice.usize(..2)];
            let position = [0; 2].map(|_| dice.i32(-side..side) as f32 + 0.25 * dice.f32());
            (dice.u8(..20) == 0).then(|| table.world.set(entity, &Body { position }).unwrap());
        }
        table.tick();
        let place = |entity| table.world.get::<Body>(entity).unwrap().position;
        let is_seen = |&&(entity, distance): &&(Entity, f32)| {
            let limit = if expected.contains(&entity) { distance * 1.1 } else { distance };
            let [x, y] = place(entity);
            eyes.map(place).iter().any(|eye| (eye[0] - x).hypot(eye[1] - y) <= limit)
        };
        expected = things.iter().filter(is_seen).map(|it| it.0).chain(eyes).collect();
        assert_eq!(table.seen(1).entities().map(|it| it.id).collect::<BTreeSet<_>>(), expected);
    }
}

#[test]
fn a_part_that_goes_in_the_fog_is_known_gone_only_from_near() {
    for has_home in [true, false] {
        let (mut table, [first, ..]) = teams(false);
        let home = has_home.then(|| table.world.spawn("level"));
        let spawn = Spawn::new("wall").key("gate");
        let wall =
            table.spawn(if let Some(home) = home { spawn.parent(home) } else { spawn }, 105.0);
        let knows = |table: &mut Table| {
            table.run(3);
            [1, 2, 3].map(|owner| table.seen(owner).gone_key(&Key::new("gate", home)).is_some())
        };
        assert_eq!(knows(&mut table), [false; 3]);
        let sent = |table: &mut Table| {
            let before = table.server.stats(3).unwrap();
            table.run(3);
            table.bytes(3) - before.bytes
        };
        let idle = sent(&mut table);
        table.world.despawn(wall).unwrap();
        assert!(sent(&mut table) <= idle + 1, "not even the timing tells");
        assert_eq!(knows(&mut table), [false, true, false]);

        [2, 3].into_iter().for_each(|owner| table.join(owner, lag(0)));
        table.place(first, 100.0);
        assert_eq!(knows(&mut table), [true, true, false]);
        table.place(first, 0.0);
        assert_eq!(knows(&mut table), [true, true, false], "what was seen stays known");
        table.world.set_key_gone(Key::new("gate", home), None).unwrap();
        assert_eq!(knows(&mut table), [false; 3]);
    }
}

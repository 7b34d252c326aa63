//! Where `Within` takes entities to be, and what it says when it cannot tell.

use std::f32::consts::FRAC_1_SQRT_2;
use std::time::Duration;

use retake::{Replicate, Schema, Spawn, World};
use retake_net::sim::{Conditions, Link};
use retake_net::{Client, Policy, Relevancy, Server};

use crate::game::*;

#[derive(Default, Replicate)]
struct Flat {
    #[retake(role = "position")]
    position: [f32; 2],
    #[retake(role = "rotation")]
    heading: f32,
}

#[derive(Default, Replicate)]
struct Solid {
    #[retake(role = "position")]
    position: [f32; 3],
    #[retake(role = "rotation")]
    rotation: [f32; 4],
    #[retake(role = "scale")]
    scale: f32,
}

#[derive(Default, Replicate)]
struct Square {
    #[retake(role = "position")]
    at: [i32; 2],
}

#[derive(Default, Replicate)]
struct Piece {
    square: Option<Square>,
}

/// Whether a player whose view target has `eye` is sent a child with `local` of one with `parent`.
fn is_seen<T: Replicate>(eye: &T, parent: &T, local: &T) -> bool {
    let schema = Schema::builder().component::<T>().build().unwrap();
    let server = Server::builder(&schema).policy("lamp", Policy::new(Relevancy::Within(1.0)));
    let (mut world, mut server) = (World::new(&schema), server.build().unwrap());
    let (target, mast) = (world.spawn("eye"), world.spawn("mast"));
    let lamp = world.spawn_with(Spawn::new("lamp").parent(mast)).unwrap();
    for (entity, value) in [(target, eye), (mast, parent), (lamp, local)] {
        world.set(entity, value).unwrap();
    }
    server.set_view_target(1, Some(target));
    let (mut client, mut link) =
        (Client::new(&schema).unwrap(), Link::new(1, Conditions::new(), 0));
    for tick in 0..5 {
        server.update(world.end_tick(), TICK * tick).unwrap();
        link.exchange(&mut server, &mut client, TICK * tick);
        client.update(TICK * tick);
    }
    client.world().contains(lamp)
}

#[test]
fn a_child_is_where_its_ancestors_put_it() {
    let (mut table, [first, _]) = Table::foggy(|server| server);
    let ship = table.spawn(Spawn::new("ship"), 100.0);
    let deck = table.world.spawn_with(Spawn::new("deck").parent(ship)).unwrap();
    let sailor = table.spawn(Spawn::new("near").parent(deck), 1.0);
    let hat = table.world.spawn_with(Spawn::new("near").parent(sailor)).unwrap();
    let check = |table: &mut Table, expected| {
        table.run(2);
        assert_eq!([sailor, hat].map(|entity| table.who_has(entity)), [expected; 2]);
    };
    check(&mut table, [false, true]);
    table.place(ship, 0.0);
    check(&mut table, [true, false]);
    let dock = table.spawn(Spawn::new("dock"), 50.0);
    table.world.set_parent(ship, Some(dock)).unwrap();
    check(&mut table, [false, false]);
    // A view target is placed in the same way.
    table.world.set_parent(first, Some(deck)).unwrap();
    check(&mut table, [true, false]);
}

#[test]
fn a_parents_rotation_and_scale_move_its_children() {
    let flat = |position, heading| Flat { position, heading };
    let (mast, lamp) = (flat([100.0, 0.0], 90.0), flat([20.0, 0.0], 0.0));
    let eyes = [[100.0, 20.0], [120.0, 0.0], [20.0, 0.0]];
    assert_eq!(eyes.map(|eye| is_seen(&flat(eye, 0.0), &mast, &lamp)), [true, false, false]);

    let plain = |position| Solid { position, rotation: [0.0, 0.0, 0.0, 1.0], scale: 1.0 };
    let rotation = [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];
    let mast = Solid { position: [100.0, 0.0, 0.0], rotation, scale: 2.0 };
    let eyes = [[100.0, 6.0, -40.0], [100.0, 3.0, -20.0], [100.0, 6.0, 40.0]];
    let seen = eyes.map(|eye| is_seen(&plain(eye), &mast, &plain([20.0, 3.0, 0.0])));
    assert_eq!(seen, [true, false, false]);
}

#[test]
fn a_position_may_be_integers_within_a_struct() {
    let piece = |at| Piece { square: Some(Square { at }) };
    let seen = [[7, 3], [2, 3]].map(|eye| is_seen(&piece(eye), &piece([5, 0]), &piece([2, 3])));
    assert_eq!(seen, [true, false]);
}

#[test]
fn a_policy_that_cannot_work_is_refused() {
    let refusal = |schema: &Schema, relevancy| {
        let server = Server::builder(schema).policy("crate", Policy::new(relevancy));
        server.build().unwrap_err().to_string()
    };
    let unplaced = Schema::builder().component::<Kit>().build().unwrap();
    for (error, cause) in [
        (refusal(&unplaced, Relevancy::Within(5.0)), "role `position`"),
        (refusal(&schema(), Relevancy::Within(f32::NAN)), "distance"),
        (refusal(&schema(), Relevancy::Custom), "`custom_rule`"),
    ] {
        assert!(error.contains("`crate`") && error.contains(cause), "{error}");
    }
}

#[test]
fn an_entity_that_within_cannot_place_is_named_once() {
    let (mut table, _) = Table::foggy(|server| server);
    let fault = |table: &mut Table| {
        let mut update = || table.server.update(table.world.end_tick(), Duration::from_secs(1));
        let error = update().unwrap_err().to_string();
        update().unwrap();
        assert!(error.contains("role `position`"), "{error}");
        error
    };
    let bodiless = table.world.spawn("near");
    assert!(fault(&mut table).starts_with(&format!("entity {bodiless}, a `near`")));
    let flag = table.world.spawn("flag");
    table.server.set_policy(flag, Policy::new(Relevancy::Within(5.0))).unwrap();
    assert!(fault(&mut table).starts_with(&format!("entity {flag}, a `flag`")));
    table.server.set_view_target(2, Some(flag));
    assert!(fault(&mut table).contains("view target of owner 2"));
}

#[test]
fn an_entitys_own_policy_that_cannot_work_is_refused_and_changes_nothing() {
    let mut table = Table::new();
    table.join(1, lag(0));
    let crate_ = table.spawn(Spawn::new("crate"), 50.0);
    for (relevancy, cause) in [
        (Relevancy::Within(-1.0), "distance"),
        (Relevancy::Within(f32::NAN), "distance"),
        (Relevancy::Custom, "`custom_rule`"),
    ] {
        let error = table.server.set_policy(crate_, Policy::new(relevancy)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    table.run(10);
    assert!(table.seen(1).contains(crate_));
}

#[test]
fn all_the_faults_of_one_tick_are_reported() {
    let (mut table, _) = Table::foggy(|server| server);
    let unplaced = ["near", "near", "flag"].map(|template| table.world.spawn(template));
    table.server.set_view_target(2, Some(unplaced[2]));
    let now = Duration::from_secs(1);
    let error = table.server.update(table.world.end_tick(), now).unwrap_err().to_string();
    assert!(unplaced.iter().all(|it| error.contains(&format!("entity {it},"))), "{error}");
    (0..20).for_each(|_| _ = table.world.spawn("near"));
    let error = table.server.update(table.world.end_tick(), now).unwrap_err().to_string();
    assert!(error.ends_with("; and 4 more"), "{error}");
}

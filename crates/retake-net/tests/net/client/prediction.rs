use retake::{Entity, Spawn};
use retake_net::sim::Conditions;
use retake_net::{Client, Correction};

use crate::game::*;

fn playing(conditions: Conditions, always_roll_back: bool) -> (Table, Entity) {
    let mut table = Table::new();
    table.join_with(1, conditions, Client::builder(&schema()).always_roll_back(always_roll_back));
    let pawn = table.pawn(1);
    table.world.set(pawn, &Kit::default()).unwrap();
    table.run(200);
    (table, pawn)
}

fn drawn(table: &mut Table, pawn: Entity) -> f32 {
    let client = &table.seat(1).client;
    client.predicted().get::<Body>(pawn).unwrap().position[0] + client.smoothing_offset(pawn)[0]
}

/// Plays at random, and returns the predicted world after each tick.
fn wander(table: &mut Table, ticks: u32) -> Vec<String> {
    let mut dice = fastrand::Rng::with_seed(5);
    let tick = |_| {
        table.seat(1).controls = Controls { walk: dice.f32() - 0.5, fire: dice.u8(..8) == 0 };
        table.tick();
        let world = table.seat(1).client.predicted();
        let state = |info: &retake::EntityInfo| {
            (info.id, world.get::<Body>(info.id), world.get::<Kit>(info.id).map(|kit| kit.ammo))
        };
        format!("{:?}", world.entities().map(state).collect::<Vec<_>>())
    };
    (0..ticks).map(tick).collect()
}

#[test]
fn input_shows_at_once_and_a_steady_link_needs_no_correction() {
    let (mut table, pawn) = playing(lag(200), false);
    table.seat(1).controls.walk = 1.0;
    table.tick();
    assert_eq!((drawn(&mut table, pawn), table.seen(1).get(pawn)), (1.0, Some(at(0.0))));
    wander(&mut table, 500);
    assert_eq!(table.seat(1).client.stats().corrections, 0);
}

#[test]
fn rolling_back_on_every_tick_changes_nothing() {
    let [(usual, few), (forced, many)] = [false, true].map(|always| {
        let (mut table, _) = playing(lag(200), always);
        let worlds = wander(&mut table, 300);
        let seat = table.seats.remove(&1).unwrap();
        ((worlds, seat.predicted_events, seat.predicted_passages), seat.client.stats().rollbacks)
    });
    assert!(usual == forced);
    assert!(few < 100 && many > 450, "{few} and {many}");
}

#[test]
fn a_correction_reruns_inputs_and_only_the_drawing_glides() {
    let (mut table, pawn) = playing(lag(200), false);
    // The lead shrinks once the link has proved to lose nothing, and this counts an input a tick.
    table.run(100);
    table.seat(1).controls.walk = 1.0;
    table.run(20);
    let x = table.world.get::<Body>(pawn).unwrap().position[0];
    table.world.set(pawn, &at(x - 10.0)).unwrap();
    for _ in 0..60 {
        let before = drawn(&mut table, pawn);
        table.tick();
        assert!((drawn(&mut table, pawn) - before).abs() < 2.0);
    }
    let seat = table.seat(1);
    assert_eq!(seat.client.predicted().get(pawn), Some(at(70.0)));
    assert_eq!(
        (seat.client.stats().corrections, seat.client.smoothing_offset(pawn)),
        (1, [0.0; 3])
    );
    assert_eq!(
        seat.got::<Correction>().iter().map(|each| &each.components[..]).collect::<Vec<_>>(),
        [["Body"]]
    );
}

#[test]
fn a_teleport_by_the_server_does_not_glide() {
    let (mut table, pawn) = playing(lag(100), false);
    table.world.set(pawn, &at(50.0)).unwrap();
    table.world.teleport(pawn).unwrap();
    table.run_until(10, |table| table.seen(1).get(pawn) == Some(at(50.0)));
    assert_eq!(drawn(&mut table, pawn), 50.0);
}

#[test]
fn a_predicted_spawn_is_the_servers() {
    let (mut table, pawn) = playing(lag(200), false);
    table.seat(1).controls.fire = true;
    table.tick();
    table.seat(1).controls.fire = false;
    let shot = table.seat(1).client.predicted().entities().last().unwrap().id;
    assert!(!table.world.contains(shot));
    table.run_until(20, |table| table.seen(1).contains(shot));
    table.run(50);
    let seat = table.seat(1);
    assert_eq!(
        seat.predicted_passages,
        [("entered", pawn), ("spawned", shot), ("despawned", shot)]
    );
    assert_eq!((seat.predicted_events.len(), seat.client.stats().corrections), (1, 0));
}

#[test]
fn a_spawn_that_the_server_never_made_leaves() {
    let (mut table, pawn) = playing(lag(200), false);
    table.world.remove::<Body>(pawn).unwrap();
    table.seat(1).controls.fire = true;
    table.tick();
    table.seat(1).controls.fire = false;
    table.run(30);
    let kinds: Vec<_> = table.seat(1).predicted_passages.iter().map(|each| each.0).collect();
    assert_eq!(kinds, ["entered", "spawned", "left"]);
}

#[test]
fn prediction_ends_as_the_server_did_on_a_bad_link() {
    for seed in 0..10 {
        let mut table = Table { seed, ..Table::new() };
        // Owner numbers may be as large as a platform's account ids.
        [1, u64::MAX].into_iter().for_each(|owner| {
            table.join(owner, rough(300, 0.3));
            table.pawn(owner);
        });
        table.seat(u64::MAX).controls.fire = true;
        table.run(150);
        wander(&mut table, 200);
        table.seats.values_mut().for_each(|seat| seat.controls = Controls::default());
        table.run(200);
        table
            .seats
            .values()
            .for_each(|seat| assert_eq!(*seat.client.predicted(), table.world, "seed {seed}"));
    }
}

#[test]
fn a_listen_servers_player_and_a_bot_run_the_same_step() {
    let (mut table, host) = playing(Conditions::new(), false);
    let bot = table.spawn(Spawn::new("pawn").owner(2), 0.0);
    for _ in 0..10 {
        table.seat(1).controls.walk = 1.0;
        table.server.submit(2, &Controls { walk: 2.0, fire: false }).unwrap();
        table.tick();
    }
    table.seat(1).controls.walk = 0.0;
    assert_eq!(drawn(&mut table, host), 10.0);
    table.run(3);
    assert_eq!(
        [host, bot].map(|pawn| table.world.get::<Body>(pawn).unwrap()),
        [at(10.0), at(20.0)]
    );
    assert!(table.server.submit(1, &Controls::default()).is_err());
}

#[test]
fn a_spawn_that_the_server_made_otherwise_leaves_before_the_real_one_comes() {
    let (mut table, _) = playing(lag(200), false);
    table.seat(1).controls.fire = true;
    table.tick();
    table.seat(1).controls.fire = false;
    let id = table.seat(1).client.predicted().entities().last().unwrap().id;
    for _ in 0..30 {
        for (turn, _) in table.server.turns::<Controls>().filter(|(_, controls)| controls.fire) {
            assert_eq!(turn.spawn(&mut table.world, Spawn::new("rocket")).unwrap(), id);
        }
        table.tick();
    }
    let seat = table.seat(1);
    let kinds = seat.predicted_passages.iter().filter(|each| each.1 == id).map(|each| each.0);
    assert_eq!(kinds.collect::<Vec<_>>(), ["spawned", "left", "spawned"]);
    assert_eq!(&*seat.client.predicted().info(id).unwrap().template, "rocket");
}

#[test]
fn a_step_that_takes_another_input_is_an_error() {
    let (mut table, _) = playing(lag(100), false);
    let step =
        |_: &mut retake::World, _: &retake_net::Turn<'_>, _: Ping| Ok::<_, retake_net::Error>(());
    let error = table.seat(1).client.predict(step).unwrap_err().to_string();
    assert!(error.contains("`Controls`") && error.contains("Ping"), "{error}");
}

#[test]
fn an_error_within_the_tolerance_needs_no_correction() {
    let mut table = Table::new();
    table.join_with(1, lag(100), Client::builder(&schema()).tolerance("Body.position", 0.05));
    let pawn = table.pawn(1);
    table.run(100);
    let rollbacks = table.seat(1).client.stats().rollbacks;
    table.place(pawn, 0.05);
    table.run(50);
    let stats = table.seat(1).client.stats();
    assert_eq!((stats.corrections, stats.rollbacks), (0, rollbacks));
    table.place(pawn, 0.06);
    table.run(50);
    let client = &table.seat(1).client;
    assert_eq!((client.stats().corrections, client.predicted().get(pawn)), (1, Some(at(0.06))));
}

#[test]
fn a_tolerance_must_name_a_field_and_be_a_distance() {
    let refusal = |path, within| {
        Client::builder(&schema()).tolerance(path, within).build().unwrap_err().to_string()
    };
    assert!(refusal("Body.place", 1.0).contains("`Body.place`, which is no component or field"));
    assert!(refusal("Body", f32::NAN).contains("`Body` must be 0 or more"));
}

#[test]
fn what_a_step_does_to_others_is_undone_if_the_server_does_not_do_it() {
    let (mut table, _) = playing(lag(100), false);
    let door = table.spawn(Spawn::new("door"), 5.0);
    table.run(20);
    let now = table.now;
    let client = &mut table.seat(1).client;
    client.update(now);
    let tick = client.input_due().unwrap();
    client.submit(&Controls::default()).unwrap();
    let open = |world: &mut retake::World, turn: &retake_net::Turn<'_>, _: Controls| {
        if turn.tick() == tick { world.despawn(door) } else { Ok(()) }
    };
    assert!(!client.predict(open).unwrap().unwrap().world().contains(door));
    table.run(20);
    assert_eq!(table.seat(1).client.predicted().get(door), Some(at(5.0)));
}

#[test]
fn prediction_goes_on_after_a_step_that_failed_half_way() {
    let (mut table, pawn) = playing(lag(100), false);
    let door = table.spawn(Spawn::new("door"), 5.0);
    table.run(20);
    let now = table.now;
    let client = &mut table.seat(1).client;
    client.update(now);
    client.submit(&Controls::default()).unwrap();
    let fail = |world: &mut retake::World, _: &retake_net::Turn<'_>, _: Controls| {
        world.set(door, &at(9.0))?;
        Err(retake_net::Error::invalid("the door is stuck"))
    };
    assert!(client.predict(fail).is_err());
    table.place(pawn, 3.0);
    table.run(20);
    let predicted = table.seat(1).client.predicted();
    assert_eq!([door, pawn].map(|it| predicted.get::<Body>(it).unwrap()), [at(5.0), at(3.0)]);
}

#[test]
fn a_correction_glides_no_faster_than_the_smoothing_speed_unless_it_is_large() {
    let fastest = |distance: f32| {
        let mut table = Table::new();
        table.join_with(1, lag(100), Client::builder(&schema()).smoothing_speed(5.0));
        let pawn = table.pawn(1);
        table.run(100);
        table.place(pawn, distance);
        let steps = (0..150).map(|_| {
            let before = drawn(&mut table, pawn);
            table.tick();
            drawn(&mut table, pawn) - before
        });
        let fastest = steps.fold(0.0, f32::max) / TICK.as_secs_f32();
        assert_eq!(drawn(&mut table, pawn), distance);
        fastest.round()
    };
    assert_eq!([2.0, 50.0].map(fastest), [5.0, 100.0]);
    assert!(Client::builder(&schema()).smoothing_speed(0.0).build().is_err());
}

//! Drawing what is updated rarely.

use std::time::Duration;

use retake::{Entity, Spawn};
use retake_net::{Client, Policy};

use crate::game::*;

/// Player 1 extrapolates for up to `millis`, and player 2 not at all.
fn watching(template: &str, millis: u64) -> (Table, Entity) {
    let mut table = Table::with(|server| server.policy("cloud", Policy::default().interval(20)));
    let client = Client::builder(&schema()).extrapolation(Duration::from_millis(millis));
    table.join_with(1, lag(100), client);
    table.join(2, lag(100));
    let entity = table.spawn(Spawn::new(template), 0.0);
    drift(&mut table, entity, 100);
    (table, entity)
}

/// Moves it to x = the tick, and gives how far behind its view tick each player draws it at worst.
fn drift(table: &mut Table, entity: Entity, ticks: u32) -> [f32; 2] {
    let mut worst = [0.0_f32; 2];
    for _ in 0..ticks {
        table.place(entity, table.server.next_tick() as f32);
        table.tick();
        for (worst, seat) in worst.iter_mut().zip(table.seats.values()) {
            let Some(body) = seat.client.sample::<Body>(entity) else { continue };
            *worst = worst.max((seat.client.view_tick().unwrap() as f32 - body.position[0]).abs());
        }
    }
    worst
}

/// Where player 1 draws it at each of the next ticks.
fn drawn(table: &mut Table, entity: Entity) -> Vec<f32> {
    let each = (0..100).map(|_| {
        table.tick();
        table.seat(1).client.sample::<Body>(entity).unwrap().position[0]
    });
    each.collect()
}

#[test]
fn a_rare_entity_goes_on_between_its_updates() {
    let (mut table, cloud) = watching("cloud", 500);
    let [extrapolated, held] = drift(&mut table, cloud, 100);
    assert!(extrapolated < 0.05 && held > 15.0, "{extrapolated} and {held}");
}

#[test]
fn it_goes_no_further_than_the_bound() {
    let (mut table, cloud) = watching("cloud", 100);
    let [extrapolated, held] = drift(&mut table, cloud, 100);
    assert!((held - extrapolated - 5.0).abs() < 0.5, "{extrapolated} and {held}");
}

#[test]
fn one_that_stops_eases_back_to_where_it_is() {
    let (mut table, cloud) = watching("cloud", 100);
    let path = drawn(&mut table, cloud);
    assert!(path.iter().all(|&x| x <= 99.0 + 5.0), "{path:?}");
    assert_eq!(path.last(), Some(&99.0));
}

#[test]
fn one_that_is_updated_on_every_tick_never_overshoots() {
    let (mut table, bird) = watching("bird", 500);
    assert!(drawn(&mut table, bird).iter().all(|&x| x <= 99.0));
}

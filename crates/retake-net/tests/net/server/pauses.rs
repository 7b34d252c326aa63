//! A server whose game makes no ticks for far longer than the time-out.

use retake_net::DisconnectReason;

use crate::game::*;

const HALF_A_MINUTE: u32 = 1500;

fn pause(table: &mut Table, ticks: u32) {
    for _ in 0..ticks {
        table.server.idle(table.now);
        table.run_clients();
    }
}

#[test]
fn a_pause_drops_nobody_and_play_goes_on_after_it() {
    let mut table = Table::new();
    table.join(1, lag(100).loss(0.05));
    let pawn = table.pawn(1);
    table.seat(1).controls.walk = 1.0;
    table.run(50);
    pause(&mut table, HALF_A_MINUTE);
    table.join(2, lag(100));
    pause(&mut table, HALF_A_MINUTE);
    assert_eq!(comings_and_goings(&table.news), [(1, None), (2, None)]);

    table.seat(1).controls.walk = -1.0;
    table.run(100);
    let x = |table: &Table| table.seen(2).get::<Body>(pawn).unwrap().position[0];
    let before = x(&table);
    table.run(50);
    assert_eq!(x(&table), before - 50.0);
    assert!(table.seats.values().all(|seat| seat.client.disconnect_reason().is_none()));
}

#[test]
fn a_client_that_falls_silent_in_a_pause_still_times_out() {
    let mut table = Table::new();
    table.join(1, lag(100));
    table.run(20);
    table.cut(1, HALF_A_MINUTE);
    pause(&mut table, HALF_A_MINUTE);
    assert_eq!(
        comings_and_goings(&table.news),
        [(1, None), (1, Some(&DisconnectReason::TimedOut))]
    );
}

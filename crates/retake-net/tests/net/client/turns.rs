//! Who gets a turn, and with what type of input.

use retake::{Replicate, Spawn, World};
use retake_net::{Client, DisconnectReason, Error, Turn};

use crate::game::*;

#[derive(Default, Replicate)]
struct Unregistered {
    jump: bool,
}

#[test]
fn a_player_who_is_away_has_turns_while_they_own_anything() {
    let mut table = Table::new();
    [1, 2].into_iter().for_each(|owner| table.join(owner, lag(0)));
    let pawns = [1, 2].map(|owner| table.pawn(owner));
    table.spawn(Spawn::new("minion").owner(100), 0.0);
    table.seat(1).controls.walk = 1.0;
    table.run(20);
    let shot = table.spawn(Spawn::new("shot").owner(1), 0.0);
    let stood = table.world.get::<Body>(pawns[0]);
    table.seats.clear();
    [1, 2].into_iter().for_each(|owner| table.server.disconnect(owner, DisconnectReason::TimedOut));
    let turns = |table: &Table| -> Vec<_> {
        let turns = table.server.turns::<Controls>();
        turns.map(|(turn, _)| (turn.owner().unwrap(), turn.is_absent())).collect()
    };
    table.tick();
    table.world.despawn(pawns[1]).unwrap();
    assert_eq!(turns(&table), [], "a game that clears up on hearing of it sees no such turn");
    table.run(30);
    assert_eq!(turns(&table), [(1, true)]);
    assert_eq!((table.world.contains(shot), table.world.get(pawns[0])), (false, stood));
    assert_eq!([1, 2, 100].map(|owner| table.server.is_player(owner)), [true, true, false]);
    table.join(1, lag(0));
    table.run(3);
    assert_eq!(turns(&table), [(1, false)]);
}

#[test]
fn a_client_whose_input_the_turns_do_not_take_is_dropped_with_the_cause() {
    let mut table = Table::new();
    table.join(1, lag(0));
    for _ in 0..30 {
        table.server.turns::<Ping>().for_each(drop);
        table.server.update(table.world.end_tick(), table.now).unwrap();
        let seat = table.seats.get_mut(&1).unwrap();
        seat.link.exchange(&mut table.server, &mut seat.client, table.now);
        seat.turn(table.now);
        table.now += TICK;
    }
    let Some(DisconnectReason::Incompatible(reason)) = table.seat(1).client.disconnect_reason()
    else {
        panic!("it was not dropped");
    };
    assert!(reason.contains("is a `Controls`") && reason.ends_with("::Ping`"), "{reason}");
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "Unregistered` is not in the schema")]
fn turns_with_a_type_that_is_not_in_the_schema_panic() {
    Table::new().server.turns::<Unregistered>().for_each(drop);
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "owner 7: the input is a `Controls`")]
fn turns_with_another_type_than_a_bot_submitted_panic() {
    let mut table = Table::new();
    table.server.submit(7, &Controls::default()).unwrap();
    table.server.turns::<Ping>().for_each(drop);
}

#[test]
fn a_step_with_a_type_that_is_not_in_the_schema_is_an_error() {
    let step = |_: &mut World, _: &Turn<'_>, _: Unregistered| Ok::<(), Error>(());
    let error = Client::new(&schema()).unwrap().predict(step).unwrap_err().to_string();
    assert!(error.contains("Unregistered` is not in the schema"), "{error}");
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "Unregistered` is not in the schema")]
fn sampling_a_type_that_is_not_in_the_schema_panics() {
    let (table, [pawn, _]) = Table::foggy(|server| server);
    table.seats[&1].client.sample::<Unregistered>(pawn);
}

use retake::Spawn;
use retake_net::{Channel, Client, DisconnectReason, MAX_MESSAGE_BYTES, ServerEvent};

use crate::game::*;

/// Client 1 is honest, and 2 is about to misbehave.
fn two(table: Table) -> Table {
    let mut table = table;
    [1, 2].into_iter().for_each(|owner| {
        table.join(owner, lag(0));
        table.pawn(owner);
    });
    table.run(20);
    table.news.clear();
    table
}

fn reason_dropped(mut table: Table) -> DisconnectReason {
    table.run(30);
    assert!(table.server.is_connected(1) && *table.seen(1) == table.world);
    match table.news.pop() {
        Some(ServerEvent::Disconnected { owner: 2, reason, .. }) => reason,
        other => panic!("{other:?}"),
    }
}

fn mangle(dice: &mut fastrand::Rng, message: &mut Vec<u8>) {
    let place = dice.usize(..message.len());
    match dice.u8(..4) {
        0 => message.truncate(place),
        1 => message[place] ^= 1 << dice.u8(..8),
        2 => message[place..].fill(255),
        _ => *message = noise(dice.u64(..), dice.usize(..200)),
    }
}

#[test]
fn oversized_and_malformed_messages_drop_the_client() {
    let huge_length = vec![0, 255, 255, 255, 127, 3];
    for (channel, message) in [
        (Channel::Unreliable, vec![0; MAX_MESSAGE_BYTES + 1]),
        (Channel::Unreliable, vec![]),
        (Channel::Reliable, huge_length),
        (Channel::Reliable, vec![9]),
    ] {
        let mut table = two(Table::new());
        table.server.handle(2, channel, &message, table.now);
        assert!(matches!(reason_dropped(table), DisconnectReason::Malformed(_)), "{message:?}");
    }
}

#[test]
fn floods_of_messages_and_of_refused_calls_drop_the_client() {
    let mut table = two(Table::new());
    let now = table.now;
    table.seat(2).client.update(now);
    let (channel, report) = table.seat(2).client.poll_message().unwrap();
    (0..3000).for_each(|_| table.server.handle(2, channel, &report, now));
    assert_eq!(reason_dropped(table), DisconnectReason::Flooding);

    let mut table = two(Table::new());
    (0..500).for_each(|_| table.seat(2).client.call(Channel::Reliable, None, &Ping(0)).unwrap());
    assert_eq!(reason_dropped(table), DisconnectReason::Flooding);
}

#[test]
fn a_client_that_stops_acknowledging_is_dropped_at_its_backlog() {
    let mut table = two(Table::with(|server| server.backlog_bytes(50_000)));
    table.cut(2, 1000);
    for seed in 0..300 {
        let text = noise(seed, 1500).iter().map(|byte| char::from(b'0' + byte % 64)).collect();
        table.world.emit(&Chat(text)).unwrap();
        table.tick();
    }
    assert_eq!(reason_dropped(table), DisconnectReason::Backlogged);
}

#[test]
fn mangled_messages_never_panic_either_end_or_reach_others() {
    let mut table = two(Table::with(|server| server.accept::<Chat>(100.0)));
    table.seats.remove(&2);
    table.seat(1).controls.walk = 1.0;
    let (mut dice, mut rogue, mut dropped) =
        (fastrand::Rng::with_seed(3), Client::new(&schema()).unwrap(), 0);
    table.server.connect(2, table.now);
    let crate_ = table.spawn(Spawn::new("crate"), 0.0);
    for tick in 0..6000 {
        if !table.server.is_connected(2) || rogue.disconnect_reason().is_some() {
            (rogue, dropped) = (Client::new(&schema()).unwrap(), dropped + 1);
            table.server.connect(2, table.now);
        }
        table.world.set(crate_, &Extra { target: Some(crate_), bytes: noise(tick, 20) }).unwrap();
        table.world.emit(&Chat("hello".into())).unwrap();
        table.tick();
        while let Some((channel, mut message)) = table.server.poll_message(2) {
            (dice.u8(..12) == 0).then(|| mangle(&mut dice, &mut message));
            rogue.handle(channel, &message, table.now);
        }
        rogue.update(table.now);
        while rogue.input_due().is_some() {
            rogue.submit(&Controls::default()).unwrap();
        }
        _ = rogue.predict(step);
        _ = rogue.call(
            if dice.bool() { Channel::Reliable } else { Channel::Unreliable },
            None,
            &Chat("hi".into()),
        );
        while let Some((channel, mut message)) = rogue.poll_message() {
            (dice.u8(..12) == 0).then(|| mangle(&mut dice, &mut message));
            table.server.handle(2, channel, &message, table.now);
        }
    }
    assert!(dropped > 300, "{dropped}");
    assert_eq!((table.seen(1), table.seats[&1].client.stats().corrections), (&table.world, 0));
}

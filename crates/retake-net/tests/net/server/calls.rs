use retake::{Audience, Spawn};
use retake_net::{Channel, DisconnectReason, Policy, Refusal, Relevancy, ServerEvent};

use crate::game::*;

fn pings(news: &[ServerEvent]) -> Vec<Result<u32, Refusal>> {
    let ping = |event: &ServerEvent| match event {
        ServerEvent::Call { call, .. } => Some(Ok(call.get::<Ping>()?.0)),
        ServerEvent::Refused { reason, .. } => Some(Err(*reason)),
        _ => None,
    };
    news.iter().filter_map(ping).collect()
}

fn joined(mut table: Table, conditions: retake_net::sim::Conditions) -> Table {
    [1, 2].into_iter().for_each(|owner| table.join(owner, conditions));
    table.run_until(300, |table| table.seats.values().all(|seat| seat.frame.is_some()));
    table
}

#[test]
fn reliable_calls_arrive_once_and_in_order_both_ways() {
    let mut table = joined(Table::with(|server| server.accept::<Ping>(1000.0)), rough(200, 0.3));
    for number in 0..200 {
        table.seat(1).client.call(Channel::Reliable, None, &Ping(number)).unwrap();
        match number % 2 {
            0 => table.world.emit(&Ping(number)).unwrap(),
            _ => table.server.call(1, None, &Ping(number)).unwrap(),
        }
        table.tick();
    }
    table.run(200);
    assert_eq!(pings(&table.news), (0..200).map(Ok).collect::<Vec<_>>());
    assert_eq!(table.seat(1).got::<Ping>(), (0..200).map(Ping).collect::<Vec<_>>());
    assert_eq!(table.seat(2).got::<Ping>(), (0..200).step_by(2).map(Ping).collect::<Vec<_>>());
}

#[test]
fn unreliable_calls_may_be_lost_but_never_repeat() {
    let table = Table::with(|server| server.accept::<Ping>(1000.0).unreliable::<Ping>());
    let mut table = joined(table, rough(100, 0.3).duplication(0.5));
    for number in 0..300 {
        table.seat(1).client.call(Channel::Unreliable, None, &Ping(number)).unwrap();
        table.world.emit(&Ping(number)).unwrap();
        table.tick();
    }
    table.run(50);
    let up: Vec<_> = pings(&table.news).into_iter().map(Result::unwrap).collect();
    for mut got in [up, table.seat(2).got::<Ping>().iter().map(|ping| ping.0).collect()] {
        got.sort_unstable();
        assert!((170..250).contains(&got.len()) && got.is_sorted_by(|a, b| a < b), "{got:?}");
    }
}

#[test]
fn the_server_checks_kind_ownership_and_rate() {
    let mut table = joined(Table::with(|server| server.accept::<Ping>(2.0)), lag(0));
    let [mine, theirs] = [1, 2].map(|owner| table.pawn(owner));
    table.tick();
    let client = &mut table.seat(1).client;
    client.call(Channel::Reliable, None, &Chat("hi".into())).unwrap();
    for (number, subject) in [theirs, mine, mine, mine].into_iter().enumerate() {
        client.call(Channel::Reliable, Some(subject), &Ping(number as u32)).unwrap();
    }
    table.run(30);
    table.seat(1).client.call(Channel::Reliable, None, &Ping(9)).unwrap();
    table.tick();
    let refused = [Refusal::NotAccepted, Refusal::NotOwner, Refusal::TooOften].map(Err);
    assert_eq!(pings(&table.news), [refused[0], refused[1], Ok(1), Ok(2), refused[2], Ok(9)]);
}

#[test]
fn an_event_goes_to_those_who_see_its_subject() {
    let mut table = joined(
        Table::with(|server| server.policy("crate", Policy::new(Relevancy::Within(10.0)))),
        lag(40),
    );
    let far = table.pawn(2);
    table.pawn(1);
    table.world.set(far, &at(100.0)).unwrap();
    let crate_ = table.spawn(Spawn::new("crate"), 0.0);
    table.world.emit_about(crate_, &Ping(1)).unwrap();
    table.tick();
    table.world.emit_about(crate_, &Ping(2)).unwrap();
    table.world.despawn(crate_).unwrap();
    table.run(10);
    assert_eq!(
        [1, 2].map(|owner| table.seat(owner).got::<Ping>()),
        [vec![Ping(1), Ping(2)], vec![]]
    );
}

#[test]
fn a_call_that_is_too_large_is_an_error_and_the_connection_lives() {
    let mut table = joined(Table::with(|server| server.accept::<Chat>(10.0)), lag(0));
    let text =
        |length| Chat(noise(1, length).iter().map(|byte| char::from(b'0' + byte % 64)).collect());
    assert!(table.seat(1).client.call(Channel::Unreliable, None, &text(2000)).is_err());
    assert!(table.seat(1).client.call(Channel::Reliable, None, &text(20_000)).is_err());
    table.seat(1).client.call(Channel::Reliable, None, &text(10_000)).unwrap();
    table.run(3);
    assert!(
        matches!(&table.news[2..], [ServerEvent::Call { owner: 1, call, .. }] if call.get() == Some(text(10_000)))
    );
}

#[test]
fn calls_that_an_outage_held_up_are_not_too_often() {
    let mut table = joined(Table::with(|server| server.accept::<Ping>(50.0)), lag(60));
    for number in 0..400 {
        (number == 50).then(|| table.cut(1, 250));
        table.seat(1).client.call(Channel::Reliable, None, &Ping(number)).unwrap();
        table.tick();
    }
    table.run(100);
    assert_eq!(pings(&table.news), (0..400).map(Ok).collect::<Vec<_>>());
    table.news.clear();
    (0..100).for_each(|_| table.seat(1).client.call(Channel::Reliable, None, &Ping(0)).unwrap());
    table.run(10);
    assert!((50..55).contains(&pings(&table.news).iter().flatten().count()));
}

#[test]
fn an_event_about_what_is_gone_goes_to_those_who_saw_it_last() {
    let table = Table::with(|server| server.policy("diary", Policy::new(Relevancy::Owner)));
    let mut table = joined(table, lag(40));
    let [diary, spy] = ["diary", "spy"].map(|name| table.spawn(Spawn::new(name).owner(1), 0.0));
    table.run(10);
    table.world.set_audience(spy, Audience::Owner).unwrap();
    table.world.emit_about(spy, &Ping(1)).unwrap();
    [diary, spy].into_iter().for_each(|entity| table.world.despawn(entity).unwrap());
    table.run(10);
    table.world.emit_about(diary, &Ping(2)).unwrap();
    table.run(10);
    assert_eq!(
        [1, 2].map(|owner| table.seat(owner).got::<Ping>()),
        [vec![Ping(1), Ping(2)], vec![]]
    );
}

#[test]
fn last_calls_arrive_before_a_connection_closes() {
    for snapshots in [false, true] {
        let table = Table::with(|server| server.accept::<Ping>(5.0).snapshots(snapshots));
        let (mut table, bye) = (joined(table, lag(40)), DisconnectReason::Closed("bye".into()));
        table.seat(2).client.call(Channel::Reliable, None, &Ping(3)).unwrap();
        table.seat(2).client.disconnect(bye.clone());
        let trophy = table.spawn(Spawn::new("trophy"), 0.0);
        table.world.emit(&Ping(1)).unwrap();
        table.serve();
        table.server.call(1, None, &Ping(2)).unwrap();
        table.server.disconnect(1, bye.clone());
        table.run_until(10, |table| table.seats[&1].client.disconnect_reason() == Some(&bye));
        assert_eq!(table.seat(1).got::<Ping>(), [Ping(1), Ping(2)]);
        assert!(table.seen(1).contains(trophy));
        table.run(5);
        assert_eq!(pings(&table.news), [Ok(3)]);
    }
}

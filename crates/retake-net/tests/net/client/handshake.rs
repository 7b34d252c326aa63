use retake::{Replicate, Schema, SchemaBuilder};
use retake_net::{Channel, Client, DisconnectReason};

use crate::game::*;

fn refusal(schema: SchemaBuilder) -> String {
    let mut table = Table::new();
    table.join_with(1, lag(100), Client::builder(&schema.build().unwrap()));
    table.run(20);
    let reason = table.seat(1).client.disconnect_reason().unwrap().clone();
    assert_eq!(comings_and_goings(&table.news), [(1, Some(&reason))]);
    reason.to_string()
}

/// The test game's schema in another order, without `Body`.
fn all_but_body() -> SchemaBuilder {
    let events = Schema::builder()
        .event::<retake_net::Correction>()
        .event::<Ping>()
        .event::<Chat>()
        .event::<Controls>();
    events
        .component::<retake_net::Viewpoint>()
        .component::<Extra>()
        .component::<Kit>()
        .tick_rate(50)
}

#[test]
fn another_schema_is_refused_by_name() {
    #[derive(Default, Replicate)]
    #[retake(name = "Body")]
    struct Coarse {
        #[retake(precision = 0.1, role = "position")]
        position: [f32; 2],
    }

    assert_eq!(refusal(all_but_body()), "incompatible: only the server has `components.Body`");
    assert_eq!(
        refusal(all_but_body().component::<Coarse>()),
        "incompatible: `components.Body.fields.position.precision` is 0.01 on the server and 0.1 on the client"
    );
    assert!(refusal(describe().tick_rate(60)).contains("`tick_rate`"));
}

#[test]
fn order_of_registration_does_not_matter() {
    let mut table = Table::new();
    table.join_with(
        1,
        lag(40),
        Client::builder(&all_but_body().component::<Body>().build().unwrap()),
    );
    let pawn = table.pawn(1);
    table.seat(1).controls.walk = 1.0;
    table.run_until(50, |table| table.seen(1).get(pawn) == Some(at(5.0)));
}

#[test]
fn another_protocol_version_is_refused() {
    let mut table = Table::new();
    let (channel, mut hello) = Client::new(&schema()).unwrap().poll_message().unwrap();
    // After the piece's kind, the message's length and its kind.
    hello[6] = 9;
    let length = hello.len() as u32 - 5;
    hello[1..5].copy_from_slice(&length.to_le_bytes());
    table.server.connect(1, table.now);
    table.server.handle(1, channel, &hello, table.now);
    let reason = DisconnectReason::Incompatible(
        "the client has protocol version 9, and the server 2".into(),
    );
    assert_eq!(comings_and_goings(table.server.poll_event().as_slice()), [(1, Some(&reason))]);
    assert_eq!(table.server.poll_message(1).unwrap().0, Channel::Reliable);
}

#[test]
fn both_ends_time_out_but_outlast_a_short_outage() {
    let mut table = Table::new();
    table.join(1, lag(100));
    let crate_ = table.spawn(retake::Spawn::new("crate"), 0.0);
    table.run(50);
    table.cut(1, 400);
    table.world.set(crate_, &at(1.0)).unwrap();
    table.run(450);
    assert_eq!(*table.seen(1), table.world);
    table.cut(1, 600);
    table.run(520);
    assert_eq!(table.seat(1).client.disconnect_reason(), Some(&DisconnectReason::TimedOut));
    assert_eq!(comings_and_goings(&table.news[1..]), [(1, Some(&DisconnectReason::TimedOut))]);
}

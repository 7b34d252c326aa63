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
fn what_cannot_work_is_refused_by_name() {
    #[derive(Default, Replicate)]
    #[retake(name = "Body")]
    struct Worded {
        position: String,
    }

    assert_eq!(
        refusal(all_but_body().component::<Worded>()),
        "incompatible: the client cannot read `Body.position`: no conversion from vec2 at 0.01 to string"
    );
    assert_eq!(
        refusal(describe().tick_rate(60)),
        "incompatible: `tick_rate` is 50 on the server and 60 on the client"
    );
}

#[test]
fn either_end_may_ask_for_a_game_version() {
    let outcome = |client_version, least_server| {
        let mut table = Table::with(|server| server.game_version(7).min_client_version(5));
        let client = Client::builder(&schema()).game_version(client_version);
        table.join_with(1, lag(40), client.min_server_version(least_server));
        table.run(10);
        let reason = table.seat(1).client.disconnect_reason().cloned();
        assert_eq!(comings_and_goings(&table.news), [(1, reason.as_ref())]);
        reason.map(|reason| reason.to_string())
    };
    assert_eq!(outcome(5, 7), None);
    assert_eq!(
        outcome(4, 7).unwrap(),
        "incompatible: the client has game version 4, and the server needs 5 or later"
    );
    assert_eq!(
        outcome(9, 8).unwrap(),
        "incompatible: the server has game version 7, and the client needs 8 or later"
    );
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

/// A whole message as the pieces of the reliable stream.
fn pieces(message: &[u8]) -> Vec<Vec<u8>> {
    let framed = [&(message.len() as u32).to_le_bytes(), message].concat();
    framed.chunks(1000).map(|chunk| [&[0], chunk].concat()).collect()
}

/// Gives a server these messages of a handshake, and returns why it refused, if it did.
fn server_reply(messages: &[&[u8]]) -> Option<String> {
    let mut table = Table::new();
    table.server.connect(1, table.now);
    for piece in messages.iter().flat_map(|message| pieces(&[&[0], *message].concat())) {
        table.server.handle(1, Channel::Reliable, &piece, table.now);
    }
    let event = table.server.poll_event().expect("the handshake has not ended");
    comings_and_goings(&[event])[0].1.map(ToString::to_string)
}

fn hello(versions: [u8; 2], more: &str) -> Vec<u8> {
    let text = format!(r#"{{"digest":0,"game_version":0,"min_server_version":0{more}}}"#);
    [&versions, text.as_bytes()].concat()
}

#[test]
fn another_protocol_version_is_refused() {
    let refusal = |version| {
        Some(format!("incompatible: the client has protocol version {version}, and the server 3"))
    };
    assert_eq!(server_reply(&[&hello([9, 9], "")]), refusal(9));
    assert_eq!(server_reply(&[b"\x02{\"tick_rate\":50}"]), refusal(2));
}

#[test]
fn a_later_release_that_still_speaks_this_version_is_welcomed() {
    let answer = br#"{"events":{},"unreadable":[],"colour":"blue"}"#;
    assert_eq!(server_reply(&[&hello([3, 9], r#","region":"west""#), answer]), None);
}

#[test]
fn a_clients_schema_is_bounded_and_checked() {
    let refusal = |events: &str| {
        let answer = format!(r#"{{"events":{events}}}"#);
        server_reply(&[&hello([3, 3], ""), answer.as_bytes()]).unwrap()
    };
    let event = |field: &str| format!(r#"{{"Controls":{{"fields":{{"walk":{field}}}}}}}"#);
    let long = r#"{"type":"list","length":1000000,"of":{"type":"f32"}}"#;
    let deep = r#"{"type":"list","of":"#.repeat(50) + r#"{"type":"f32"}"# + &"}".repeat(50);
    let cases = [
        ("[".to_owned(), "is not JSON"),
        (event(r#"{"type":"float"}"#), "Controls.walk"),
        (event(long), "past the limit"),
        (event(&deep), "levels of nesting"),
        (" ".repeat(200_000), "where up to 122880 are allowed"),
    ];
    for (events, cause) in cases {
        let reason = refusal(&events);
        assert!(reason.starts_with("malformed") && reason.contains(cause), "{reason}");
    }
    assert!(server_reply(&[&hello([3, 3], ""), b"{}"]).unwrap().contains("out of turn"));
}

#[test]
fn a_servers_schema_is_bounded_and_checked() {
    let refusal = |messages: Vec<Vec<u8>>| {
        let mut client = Client::new(&schema()).unwrap();
        for piece in messages.iter().flat_map(|message| pieces(message)) {
            client.handle(Channel::Reliable, &piece, TICK);
        }
        client.disconnect_reason().unwrap().to_string()
    };
    let part = |is_last: u8, text: &str| [&[0, 3, is_last], text.as_bytes()].concat();
    let long = r#"{"type":"list","length":4000000000,"of":{"type":"f32"}}"#;
    let long = format!(r#"{{"components":{{"Body":{{"fields":{{"trail":{long}}}}}}}}}"#);
    let cases = [
        (vec![part(1, "{")], "the server's schema is not JSON"),
        (vec![part(1, &long)], "past the limit"),
        (vec![part(0, &" ".repeat(60_000)); 40], "the server's schema is over"),
        (vec![part(1, r#"{"tick_rate":50}"#); 2], "twice"),
        (vec![vec![1, 4]], "the client has protocol version 3, and the server 4"),
        (vec![vec![1, 3, 0]], "the welcome is cut short"),
    ];
    for (messages, cause) in cases {
        let reason = refusal(messages);
        assert!(reason.contains(cause), "{reason}");
    }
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

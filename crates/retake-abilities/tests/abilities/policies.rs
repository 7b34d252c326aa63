use retake_abilities::{Abilities, Activated, CueKind, CueTracker, Local, Origin, has_tag};

use crate::table::{Table, got, kinds, lag, owned_state, shots};

struct Shielding {
    /// Ticks from the press until the owner sees the shield.
    shown_after: u32,
    /// The ticks of the server's wind-up.
    wind_up: u64,
}

/// Raises a shield under a hit on every tick, and checks that none is learnt of once it shows.
fn shield_under_fire(round_trip: u64) -> Shielding {
    let mut table = Table::new(&[lag(round_trip)]);
    let pawn = table.seats[0].pawn;
    let (mut shown, mut raised) = (None, None);
    table.seats[0].hold(&["shield"]);
    for tick in 0..150 {
        table.inflict(0, "sting");
        table.run(1);
        if has_tag(&table.world, pawn, "state.shielded") {
            raised.get_or_insert(table.server.next_tick() - 1);
        }
        let seat = &table.seats[0];
        if !kinds(&seat.cues, "shield").is_empty() {
            let (_, health) = *shown.get_or_insert((tick, seat.shown("health")));
            assert_eq!(seat.shown("health"), health, "hurt behind the shield at {round_trip} ms");
            assert!(health < 1000.0 && has_tag(seat.client.world(), pawn, "state.shielded"));
        }
    }
    assert_eq!(kinds(&table.seats[0].cues, "brace"), [CueKind::Started, CueKind::Ended]);
    let started = table.events.iter().find(|event| event.get::<Activated>().is_some()).unwrap();
    Shielding { shown_after: shown.unwrap().0, wind_up: raised.unwrap() - started.tick() }
}

#[test]
fn shield_never_lies() {
    for round_trip in [0, 100, 300] {
        let Shielding { shown_after, wind_up } = shield_under_fire(round_trip);
        assert_eq!(shown_after, 25, "the owner plays the whole wind-up at {round_trip} ms");
        let hidden = 25 - round_trip / 20;
        assert!((hidden - 5..=hidden).contains(&wind_up), "{wind_up} ticks at {round_trip} ms");
    }
    let slow = shield_under_fire(700);
    assert!(slow.shown_after >= 35 + 5, "it shows only on confirmation");
    // To a server, faked lag is lag. The cap of 400 ms leaves 5 ticks.
    assert_eq!([slow.wind_up, shield_under_fire(1500).wind_up], [5, 5]);
}

#[test]
fn a_server_initiated_charge_hides_the_round_trip() {
    let mut table = Table::new(&[lag(200)]);
    let pawn = table.seats[0].pawn;
    let running = |table: &Table| {
        let abilities = table.seats[0].client.predicted().get::<Abilities>(pawn).unwrap();
        abilities.get("charged").unwrap().running_since().is_some()
    };
    table.seats[0].hold(&["charged"]);
    let waited = table.run_until(running);
    assert!(waited >= 10);
    table.run(50 - waited);
    table.seats[0].hold(&[]);
    table.run(1);
    let predicted = table.seats[0].client.predicted();
    let [bolt] = shots(predicted)[..] else { panic!("the release is predicted") };
    assert_eq!(predicted.get::<Origin>(bolt).unwrap().values["charge"], 0.5);
    table.run(20);
    assert_eq!(table.world.get::<Origin>(bolt).unwrap().values["charge"], 0.5);
}

#[test]
fn a_passive_starts_on_the_server() {
    let mut table = Table::new(&[lag(200)]);
    let pawn = table.seats[0].pawn;
    table.authority().set_base(pawn, "mana", 60.0).unwrap();
    table.run(20);
    table.tap("fireball");
    table.run(20);
    let names =
        |events| got::<Activated>(events).into_iter().map(|each| each.ability).collect::<Vec<_>>();
    assert_eq!(names(&table.seats[0].predicted_events), ["fireball"]);
    assert_eq!(names(&table.seats[0].events), ["fireball", "rally"]);
}

#[test]
fn nothing_of_a_server_only_ability_is_predicted() {
    let mut table = Table::new(&[lag(200)]);
    table.tap("secret");
    let waited = table.run_until(|table| !table.seats[0].cues.is_empty());
    assert!(waited >= 25 + 8, "{waited}");
    assert!(table.seats[0].predicted_events.is_empty());
}

#[test]
fn what_a_server_only_ability_knows_is_kept_from_its_owner() {
    let mut table = Table::new(&[lag(100)]);
    table.tap("secret");
    table.run(15);
    let seat = &table.seats[0];
    let abilities = seat.client.world().get::<Abilities>(seat.pawn).unwrap();
    assert!(abilities.get("secret").unwrap().running_since().is_some());
    let knows = |world| owned_state(world, 1).concat().contains("4321");
    assert!(knows(&table.world) && !knows(seat.client.world()));
    table.run(30);
    assert_eq!(table.seats[0].shown("health").round(), 996.0);
}

#[test]
fn a_local_ability_never_leaves_its_machine() {
    let mut table = Table::new(&[lag(100)]);
    let mut local = Local::new(&table.rules, table.world.schema());
    let (mut tracker, mut cues) = (CueTracker::new(), Vec::new());
    table.seats[0].hold(&["zoom"]);
    for tick in 0..30 {
        if tick == 10 {
            assert_eq!(kinds(&cues, "zoom"), [CueKind::Started]);
            table.inflict(0, "freeze");
        }
        table.run(1);
        let seat = &table.seats[0];
        cues.extend(
            tracker.update(local.tick(seat.client.predicted(), seat.pawn, &["zoom"]).unwrap()),
        );
    }
    assert_eq!(kinds(&cues, "zoom"), [CueKind::Started, CueKind::Cancelled]);
    assert!(table.events.is_empty() && table.seats[0].cues.is_empty());
}

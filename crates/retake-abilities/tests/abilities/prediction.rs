use retake_abilities::{Abilities, Activated, CueKind, Effects, Rejected, Rejection, has_tag};
use retake_net::Correction;

use crate::table::{Table, got, kinds, lag, shots, value};

fn rejections(table: &Table) -> Vec<(String, Rejection)> {
    let rejected = got::<Rejected>(&table.seats[0].events).into_iter();
    rejected.map(|each| (each.ability, each.reason)).collect()
}

fn cooling(table: &Table, ability: &str) -> bool {
    let seat = &table.seats[0];
    let abilities = seat.client.predicted().get::<Abilities>(seat.pawn).unwrap();
    abilities.get(ability).unwrap().recharges_at().is_some()
}

#[test]
fn frozen_caster_rolls_back() {
    let mut table = Table::new(&[lag(200), lag(50)]);
    let other = table.seats[1].pawn;
    table.inflict(0, "freeze");
    table.tap("fireball");
    let caster = &table.seats[0];
    assert_eq!((caster.shown("mana"), shots(caster.client.predicted()).len()), (80.0, 1));
    assert!(cooling(&table, "fireball"));
    for _ in 0..30 {
        assert_eq!(value(table.seats[0].client.predicted(), other, "health"), 1000.0);
        table.run(1);
    }

    let frozen = Rejection::Blocked { tag: "state.frozen".into() };
    assert_eq!(rejections(&table), [("fireball".into(), frozen)]);
    let [caster, observer] = &table.seats[..] else { unreachable!() };
    assert_eq!((caster.shown("mana"), shots(caster.client.predicted())), (100.0, vec![]));
    assert!(!cooling(&table, "fireball"));
    assert_eq!(kinds(&caster.cues, "cast"), [CueKind::Fired, CueKind::Cancelled]);
    assert!(!got::<Correction>(&caster.events).is_empty());
    assert!(observer.cues.is_empty() && observer.appeared.is_empty() && observer.events.is_empty());
    assert_eq!(value(&table.world, other, "health"), 1000.0);
    assert_eq!(got::<Rejected>(&table.events).len(), 1, "the server's replay has it too");
}

#[test]
fn rejection_undoes_dependants() {
    let mut table = Table::new(&[lag(300)]);
    let pawn = table.seats[0].pawn;
    table.authority().set_base(pawn, "stamina", 5.0).unwrap();
    table.tap("dash");
    table.tap("slash");
    assert_eq!(got::<Activated>(&table.seats[0].predicted_events).len(), 2);
    table.run(40);
    let expected = [
        ("dash".into(), Rejection::Cost { attribute: "stamina".into() }),
        ("slash".into(), Rejection::Missing { tag: "state.dashing".into() }),
    ];
    assert_eq!(rejections(&table), expected);
    assert_eq!(kinds(&table.seats[0].cues, "dash"), [CueKind::Started, CueKind::Cancelled]);
    assert_eq!(kinds(&table.seats[0].cues, "slash"), [CueKind::Fired, CueKind::Cancelled]);
    table.assert_agreed();
}

#[test]
fn fire_rate_ignores_ping() {
    for round_trip in [0, 100, 250] {
        let mut table = Table::new(&[lag(round_trip), lag(round_trip)]);
        for tick in 0..600 {
            table.seats[0].hold(&["rapid"]);
            // The second player asks as often as a message can.
            table.seats[1].hold(if tick % 2 == 0 { &["rapid"; 8] } else { &[] });
            table.run(1);
        }
        table.seats[0].hold(&[]);
        table.run(50);
        for seat in &table.seats {
            let own = table.events.iter().filter(|event| event.subject() == Some(seat.pawn));
            assert_eq!(
                own.filter_map(|event| event.get::<Activated>()).count(),
                100,
                "{round_trip} ms"
            );
        }
        assert_eq!(got::<Activated>(&table.seats[0].predicted_events).len(), 100);
    }
}

#[test]
fn predicted_spawn_merges() {
    // The prediction comes first for a predicted ability, and the server's for one that it starts.
    for (ability, at_once) in [("fireball", 1), ("charged", 0)] {
        let mut table = Table::new(&[lag(200)]);
        table.tap(ability);
        assert_eq!(table.seats[0].appeared.len(), at_once);
        table.run(30);
        let seat = &table.seats[0];
        assert_eq!(shots(&table.world).len(), 1);
        assert_eq!(seat.appeared, shots(&table.world));
        assert_eq!(shots(seat.client.predicted()), shots(&table.world));
        table.run(60);
        assert_eq!(table.seats[0].appeared.len(), 1);
        table.assert_agreed();
    }
}

#[test]
fn cooldowns_periods_and_removals_are_predicted() {
    let mut table = Table::new(&[lag(400)]);
    let pawn = table.seats[0].pawn;
    table.tap("dash");
    table.tap("rest");
    table.run(4);
    assert_eq!(table.seats[0].shown("stamina"), 21.0);
    table.tap("wake");
    assert_eq!(table.seats[0].client.predicted().get::<Effects>(pawn).unwrap().stacks("rest"), 0);
    assert!(cooling(&table, "rest"));
    assert_eq!(value(&table.world, pawn, "stamina"), 50.0, "the server has heard none of it");
    table.run(18);
    assert!(!cooling(&table, "rest"));
    assert!(!has_tag(table.seats[0].client.predicted(), pawn, "state.dashing"));
    assert!(has_tag(&table.world, pawn, "state.dashing"));
    table.run(400);
    assert_eq!(table.seats[0].client.stats().corrections, 0);
}

#[test]
fn an_effect_may_be_left_to_the_server() {
    let mut table = Table::new(&[lag(200)]);
    let pawn = table.seats[0].pawn;
    let blessed = |world: &retake::World| world.get::<Effects>(pawn).is_some();
    table.tap("pray");
    assert!(cooling(&table, "pray"));
    for _ in 0..100 {
        let client = &table.seats[0].client;
        assert_eq!(blessed(client.predicted()), blessed(client.world()));
        table.run(1);
    }
    assert_eq!(kinds(&table.seats[0].cues, "aura"), [CueKind::Started, CueKind::Ended]);
}

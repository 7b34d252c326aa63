use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use retake_abilities::{Activated, CueKind};

use crate::table::{OTHERS, PREDICTED, Table, got, lag, owned_state};

/// Every player now and then changes what they hold.
fn mash(table: &mut Table, dice: &mut Rng, abilities: &[&str]) {
    for seat in &mut table.seats {
        if dice.u8(..8) == 0 {
            let held = (0..dice.usize(..3)).map(|_| abilities[dice.usize(..abilities.len())]);
            seat.hold(&held.collect::<Vec<_>>());
        }
    }
    table.run(1);
}

/// Twelve seconds of random inputs and interference, and then quiet until every effect is over.
fn brawl(seed: u64, always_roll_back: bool) -> (Table, Vec<Vec<String>>) {
    let mut dice = Rng::with_seed(seed);
    let links = [(); 2].map(|()| {
        let jitter = Duration::from_millis(dice.u64(..60));
        lag(dice.u64(..=500))
            .loss(dice.f64() * 0.4)
            .jitter(jitter)
            .duplication(0.05)
            .reordering(0.05)
    });
    let (mut table, mut shown) = (Table::with(&links, seed, always_roll_back), Vec::new());
    for _ in 0..600 {
        if dice.u8(..60) == 0 {
            table.inflict(dice.usize(..2), dice.choice(["freeze", "sting", "rest"]).unwrap());
        }
        mash(&mut table, &mut dice, &[&PREDICTED[..], &OTHERS].concat());
        shown.push(owned_state(table.seats[0].client.predicted(), 1));
    }
    table.seats.iter_mut().for_each(|seat| seat.hold(&[]));
    table.run(600);
    (table, shown)
}

#[test]
fn each_owner_ends_with_the_servers_state() {
    for seed in 0..16 {
        let (table, _) = brawl(seed, false);
        assert!(got::<Activated>(&table.events).len() > 30);
        table.assert_agreed();
        for seat in &table.seats {
            let mut running = BTreeMap::new();
            for notice in seat.cues.iter().filter(|each| !["cast", "slash"].contains(&&*each.cue)) {
                let count = running.entry((notice.entity, &notice.cue)).or_insert(0);
                *count +=
                    if matches!(notice.kind, CueKind::Started | CueKind::Running) { 1 } else { -1 };
                assert!(*count >= 0, "seed {seed}: {notice:?} ends what never started");
            }
            assert!(running.values().all(|&count| count == 0), "seed {seed}: {running:?}");
        }
    }
}

#[test]
fn an_undisturbed_player_gets_no_corrections() {
    for round_trip in [0, 100, 400] {
        let (mut table, mut dice) = (Table::new(&[lag(round_trip)]), Rng::with_seed(round_trip));
        let pawn = table.seats[0].pawn;
        // The server starts a passive, which is a disturbance.
        table.authority().revoke(pawn, "rally").unwrap();
        table.run(50);
        let before = table.seats[0].client.stats().corrections;
        (0..1500).for_each(|_| mash(&mut table, &mut dice, &PREDICTED));
        assert!(got::<Activated>(&table.events).len() > 50);
        assert_eq!(table.seats[0].client.stats().corrections, before, "{round_trip} ms");
    }
}

#[test]
fn rolling_back_on_every_tick_changes_nothing() {
    for seed in 0..4 {
        let [(plain, plain_shown), (forced, forced_shown)] =
            [false, true].map(|always| brawl(seed, always));
        for (tick, (plain, forced)) in plain_shown.iter().zip(&forced_shown).enumerate() {
            assert_eq!(plain, forced, "seed {seed}, tick {tick}");
        }
        let (plain, forced) = (&plain.seats[0], &forced.seats[0]);
        assert_eq!((&plain.cues, &plain.appeared), (&forced.cues, &forced.appeared));
        assert!(forced.client.stats().rollbacks > plain.client.stats().rollbacks + 300);
    }
}

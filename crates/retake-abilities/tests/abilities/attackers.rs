//! What a player does to others costs them no correction.

use retake_abilities::{CueKind, Effects, Hit, Team};

use crate::fog::{ALLY, CASTER, ENEMY, Fog};
use crate::table::{got, kinds, value};

const RULES: &str = r#"
tags = ["melee", "crit", "lucky", "stealthed"]
cues = ["beam"]
stealth.hidden_by = ["stealthed"]
attributes = { armor = { base = 60 }, life = { base = 100, min = 0 } }
damage.stages = [
    { do = "multiply", by = 2, with = "lucky", if = { chance = 0.5, predictable = true }, adds_tag = "crit" },
    { do = "resist", armor = { target = "armor" } },
    { do = "shields" },
    { do = "deal", attribute = "life" },
    { do = "steal", attribute = "life", share = 0.5, with = "melee" },
]

[effects]
burn = { duration = 1, period = 0.1, hit = { amount = 1.6, tags = ["lucky"] } }
bite.hit = { amount = 4.8, tags = ["melee", "lucky"] }
curse = { predicted = false, hit = { amount = 1.6, tags = ["lucky"] } }
held = { duration = "endless" }
secret = { duration = "endless", audience = "server" }
barrier = { duration = 9, shield.amount = 10 }
veil = { duration = 60, grants_tags = ["stealthed"] }

[abilities]
burn.steps = [{ do = "targets", side = "enemies" }, { do = "apply", effect = "burn", to = "targets" }]
bite.steps = [{ do = "targets", side = "enemies" }, { do = "apply", effect = "bite", to = "targets" }]
curse.steps = [{ do = "targets", side = "enemies" }, { do = "apply", effect = "curse", to = "targets" }]
sweep.steps = [{ do = "targets", side = "enemies" }, { do = "hit", amount = 1.6, tags = ["lucky"] }]
slash.steps = [{ do = "targets", side = "enemies" }, { do = "hit", amount = 96, tags = ["melee"] }]
tether.steps = [
    { do = "targets", side = "enemies" },
    { do = "apply", effect = "held", to = "targets", while_running = true },
    { do = "cue", cue = "beam", on = "targets", while_running = true },
    { do = "apply", effect = "secret", while_running = true },
    { do = "wait", seconds = 1 },
]
"#;

/// Plays, and checks that the caster was not corrected.
fn undisturbed(prepare: impl FnOnce(&mut Fog), play: impl FnOnce(&mut Fog)) -> Fog {
    let mut fog = Fog::new(RULES, &["burn", "bite", "curse", "sweep", "slash", "tether"]);
    for (seat, team) in [(CASTER, 1), (ALLY, 1), (ENEMY, 2)] {
        let pawn = fog.pawn(seat);
        fog.world.set(pawn, &Team(team)).unwrap();
        fog.authority().seed(pawn, 1, 2).unwrap();
        fog.authority().add_attribute(pawn, "armor").unwrap();
        fog.authority().add_attribute(pawn, "life").unwrap();
    }
    prepare(&mut fog);
    fog.run(30);
    let before = fog.seats[CASTER].client.stats().corrections;
    play(&mut fog);
    fog.run(80);
    assert_eq!(fog.seats[CASTER].client.stats().corrections, before);
    fog
}

fn give_enemy(fog: &mut Fog, effect: &str) {
    let enemy = fog.pawn(ENEMY);
    assert!(fog.authority().apply(enemy, effect, None, &[]).unwrap());
}

fn life(fog: &Fog) -> [f64; 2] {
    [CASTER, ENEMY].map(|seat| value(&fog.world, fog.pawn(seat), "life"))
}

/// Of ten hits, some and not all.
fn crits(fog: &Fog) -> f64 {
    let hits = got::<Hit>(&fog.events);
    let crits = hits.iter().filter(|hit| hit.tags.iter().any(|tag| tag == "crit")).count();
    assert!(hits.len() == 10 && (1..10).contains(&crits), "{crits} of {}", hits.len());
    crits as f64
}

#[test]
fn crits_that_a_client_does_not_see_coming_leave_its_stream_alone() {
    let ten = |ability| move |fog: &mut Fog| (0..10).for_each(|_| fog.cast(ability));
    for fog in [
        undisturbed(|_| {}, |fog| fog.cast("burn")),
        undisturbed(|_| {}, ten("curse")),
        undisturbed(|fog| give_enemy(fog, "veil"), ten("sweep")),
    ] {
        // 1.6 is 1 after the armour.
        assert_eq!(life(&fog), [100.0, 90.0 - crits(&fog)]);
    }
}

#[test]
fn an_ability_holds_effects_and_cues_that_its_owner_does_not_predict() {
    let held = |fog: &Fog| {
        [(ENEMY, "held"), (CASTER, "secret")]
            .map(|(seat, effect)| Effects::of(&fog.world, fog.pawn(seat)).stacks(effect))
    };
    let play = |fog: &mut Fog| {
        fog.cast("tether");
        assert_eq!(held(fog), [1, 1]);
    };
    let fog = undisturbed(|_| {}, play);
    assert_eq!(held(&fog), [0, 0]);
    assert_eq!(kinds(&fog.cues, "beam"), [CueKind::Started, CueKind::Ended]);
}

#[test]
fn life_steal_is_predicted_through_armour_a_shield_and_overkill() {
    let play = |fog: &mut Fog| {
        // 96 is 60 after the armour. The shield takes 10 of the first, and 50 are left for the second.
        fog.cast("slash");
        assert_eq!(life(fog), [125.0, 50.0]);
        fog.cast("slash");
    };
    assert_eq!(life(&undisturbed(|fog| give_enemy(fog, "barrier"), play)), [150.0, 0.0]);
}

#[test]
fn life_steal_is_predicted_from_an_effect_and_its_predictable_crits() {
    let fog = undisturbed(|_| {}, |fog| (0..10).for_each(|_| fog.cast("bite")));
    // 4.8 is 3 after the armour.
    let dealt = 30.0 + 3.0 * crits(&fog);
    assert_eq!(life(&fog), [100.0 + dealt / 2.0, 100.0 - dealt]);
}

//! Hits, their stages, shields and chance.

use retake::Entity;
use retake_abilities::{Effects, Hit};

use crate::solo::{Solo, common};

const RULES: &str = r#"
tags = ["crit", "physical"]
events = ["killed"]

[attributes]
armor = { base = 60 }
crit = {}
life_steal = { base = 0.1 }

[damage]
stages = [
    { do = "multiply", by = 2, with = "physical", if = { chance = { source = "crit" } }, adds_tag = "crit" },
    { do = "resist", with = "physical", armor = { target = "armor" } },
    { do = "add", amount = -4, with = "harm.poison" },
    { do = "cap" },
    { do = "shields" },
    { do = "deal", attribute = "health" },
    { do = "steal", attribute = "health", share = { source = "life_steal" } },
    { do = "apply", effect = "mark", to = "target", with = "crit" },
    { do = "send", event = "killed", to = "source", if = { killed = true } },
]

[effects]
mark = { duration = 1, stacking = {} }
barrier = { duration = 3, shield.amount = 100, cues = ["glow"] }
buckler = { duration = 1, shield.amount = { source = "power", times = 0.2 } }
fireproof = { duration = 9, shield = { amount = 50, against = ["harm.fire"] } }
layers = { duration = 9, shield.amount = 10, stacking.limit = 2 }
bounty.modifiers = [{ attribute = "mana", add = { caller = "amount" } }]
venom = { duration = 0.6, period = 0.2, stacking.limit = 2, hit = { amount = 7, tags = ["harm.poison"] } }

[abilities]
collect = { trigger.event = "killed", steps = [{ do = "apply", effect = "bounty" }] }
smite.steps = [{ do = "targets" }, { do = "hit", amount = { target = "health", times = 0.8 }, tags = ["physical"] }]
"#;

fn game() -> Solo {
    let rules = common().toml("test.toml", RULES).stage("cap", |_, hit| {
        hit.amount = hit.amount.min(500.0);
        Ok(())
    });
    Solo::with(rules, &["collect", "smite"])
}

fn strike(game: &mut Solo, target: Entity, amount: f64, tags: &[&str]) -> Hit {
    let source = if target == game.hero { game.foe } else { game.hero };
    game.run().hit(target, Some(source), amount, tags).unwrap().unwrap()
}

/// What was absorbed of a hit on the hero, and what was dealt.
fn suffer(game: &mut Solo, amount: f64, tags: &[&str]) -> [f64; 2] {
    let hero = game.hero;
    let hit = strike(game, hero, amount, tags);
    [hit.absorbed, hit.dealt]
}

fn shield(game: &Solo) -> f64 {
    Effects::of(&game.world, game.hero).shield()
}

#[test]
fn a_hit_passes_crit_armour_shields_and_life_steal_in_order() {
    let mut game = game();
    let (hero, foe) = (game.hero, game.foe);
    for (name, base) in [("health", 50.0), ("crit", 1.0), ("life_steal", 0.1)] {
        game.set(name, base);
    }
    game.run().add_attribute(foe, "armor").unwrap();
    game.run().apply(foe, "buckler", Some(foe), &[]).unwrap();
    // 48 × 2 × 100 / 160 = 60, of which the shield takes 20. The hero gets a tenth of the 40.
    let hit = strike(&mut game, foe, 48.0, &["physical"]);
    assert_eq!([hit.absorbed, hit.dealt, hit.amount], [20.0, 40.0, 0.0]);
    assert_eq!((hit.source, hit.target, hit.killed), (Some(hero), foe, false));
    assert_eq!(hit.tags, ["physical", "crit"]);
    assert_eq!([game.of(foe, "health"), game.value("health")], [60.0, 54.0]);
    assert_eq!(Effects::of(&game.world, foe).stacks("mark"), 1);
    game.wait(1);
    assert_eq!(game.got::<Hit>(), [hit]);
}

#[test]
fn armour_is_for_its_type_and_below_zero_makes_a_hit_worse() {
    let mut game = game();
    game.set("armor", -100.0);
    assert_eq!(suffer(&mut game, 10.0, &["physical"]), [0.0, 15.0]);
    assert_eq!(suffer(&mut game, 10.0, &["harm.fire"]), [0.0, 10.0]);
    assert_eq!(suffer(&mut game, 3.0, &["harm.poison"]), [0.0, 0.0]);
}

#[test]
fn only_the_hit_that_kills_is_reported_as_a_kill() {
    let mut game = game();
    let foe = game.foe;
    game.tap("smite");
    // The game's own stage caps it at 500, and 20 were left.
    let hits = [(); 2].map(|()| strike(&mut game, foe, 900.0, &[]));
    let told = hits.map(|hit| (hit.dealt, hit.amount, hit.killed));
    assert_eq!(told, [(20.0, 480.0, true), (0.0, 500.0, false)]);
    assert_eq!(game.value("mana"), 70.0);
}

#[test]
fn a_shield_of_100_absorbs_100_and_the_next_is_whole() {
    let mut game = game();
    game.suffer("barrier");
    assert_eq!(suffer(&mut game, 80.0, &[]), [80.0, 0.0]);
    assert_eq!(shield(&game), 20.0);
    assert_eq!(suffer(&mut game, 80.0, &[]), [20.0, 60.0]);
    assert_eq!(game.stacks("barrier"), 0);
    game.suffer("barrier");
    suffer(&mut game, 80.0, &[]);
    game.wait(30);
    assert_eq!(shield(&game), 20.0);
    game.wait(1);
    assert_eq!((shield(&game), game.value("health")), (0.0, 40.0));
    game.suffer("barrier");
    assert_eq!(suffer(&mut game, 110.0, &[]), [100.0, 10.0]);
}

#[test]
fn the_shield_that_ends_first_is_used_first_if_it_is_for_that_hit() {
    let mut game = game();
    for effect in ["fireproof", "barrier", "buckler"] {
        game.suffer(effect);
    }
    suffer(&mut game, 30.0, &[]);
    let pools = |game: &Solo| -> Vec<_> {
        Effects::of(&game.world, game.hero).iter().map(|it| it.shield()).collect()
    };
    assert_eq!(pools(&game), [50.0, 90.0]);
    assert_eq!(suffer(&mut game, 95.0, &[]), [90.0, 5.0]);
    assert_eq!(suffer(&mut game, 20.0, &["harm.fire"]), [20.0, 0.0]);
    assert_eq!(pools(&game), [30.0]);
}

#[test]
fn a_stack_of_shields_fills_to_its_limit_and_periods_use_it_up() {
    let mut game = game();
    (0..3).for_each(|_| _ = game.suffer("layers"));
    assert_eq!(shield(&game), 20.0);
    (0..2).for_each(|_| _ = game.suffer("venom"));
    game.wait(10);
    // Three periods of 2 × 7 - 4.
    let hits: Vec<_> = game.got::<Hit>().iter().map(|hit| [hit.absorbed, hit.dealt]).collect();
    assert_eq!(hits, [[10.0, 0.0], [10.0, 0.0], [0.0, 10.0]]);
    assert_eq!((game.value("health"), game.stacks("venom")), (90.0, 0));
}

#[test]
fn chance_follows_its_seed_and_its_odds() {
    let crits = |seed: u64| -> Vec<bool> {
        let mut game = game();
        let (hero, foe) = (game.hero, game.foe);
        game.set("crit", 0.25);
        game.run().seed(hero, seed, 0).unwrap();
        (0..1000).map(|_| strike(&mut game, foe, 0.0, &["physical"]).tags.len() == 2).collect()
    };
    let first = crits(1);
    assert!(first == crits(1) && first != crits(2));
    // 250, within three standard deviations of 13.7.
    assert!((209..=291).contains(&first.iter().filter(|&&crit| crit).count()));
}

#[test]
fn chance_with_no_seed_and_a_hit_of_no_number_are_errors() {
    let mut game = game();
    let (hero, foe) = (game.hero, game.foe);
    game.set("crit", 0.25);
    let mut error = |amount| game.run().hit(foe, Some(hero), amount, &["physical"]).unwrap_err();
    assert!(error(1.0).to_string().contains("call `Run::seed`"));
    assert!(error(f64::NAN).to_string().contains("cannot be NaN"));
}

#[test]
fn the_stages_run_at_the_level_of_what_struck() {
    let rules = r#"
        damage.stages = [
            { do = "multiply", by = [1, 2, 3] },
            { do = "deal", attribute = "health" },
            { do = "apply", effect = "sap", to = "target" },
        ]
        [effects]
        sap.modifiers = [{ attribute = "mana", add = [-1, -2, -4] }]
        zap.hit.amount = 2
        rot = { duration = 0.2, period = 0.1, hit.amount = 4 }
        [abilities]
        a.steps = [
            { do = "hit", amount = 1, to = "self" },
            { do = "apply", effect = "zap" },
            { do = "apply", effect = "rot" },
        ]"#;
    let mut game = Solo::new(rules, &["a"]);
    let hero = game.hero;
    game.run().set_level(hero, "a", 3).unwrap();
    game.hold(&["a"], 3);
    game.run().hit_at(hero, None, 5.0, &[], 2).unwrap();
    game.run().hit(hero, None, 5.0, &[]).unwrap();
    game.wait(1);
    let hits: Vec<_> = game.got::<Hit>().iter().map(|hit| (hit.level, hit.dealt)).collect();
    assert_eq!(hits, [(3, 3.0), (3, 6.0), (3, 12.0), (3, 12.0), (2, 10.0), (1, 5.0)]);
    // 50 - 4 × 4 - 2 - 1
    assert_eq!(game.value("mana"), 31.0);
}

#[test]
fn thorns_answer_a_hit_and_not_their_own() {
    let rules = "effects.thorns.hit.amount = { caller = 'amount', times = 0.25 }
        damage.stages = [
            { do = 'deal', attribute = 'health' },
            { do = 'apply', effect = 'thorns', to = 'source' },
        ]";
    let mut game = Solo::new(rules, &[]);
    let foe = game.foe;
    (0..2).for_each(|_| _ = strike(&mut game, foe, 40.0, &[]));
    assert_eq!([game.of(foe, "health"), game.value("health")], [20.0, 80.0]);
}

#[test]
fn a_games_stage_that_keeps_dealing_hits_is_an_error() {
    let rules = common().toml("test.toml", "damage.stages = [{ do = 'echo' }]");
    let rules = rules.stage("echo", |run, hit| run.hit(hit.target, None, 1.0, &[]).map(drop));
    let mut game = Solo::with(rules, &[]);
    let hero = game.hero;
    let error = game.run().hit(hero, None, 1.0, &[]).unwrap_err();
    assert!(error.to_string().contains("keep dealing hits"), "{error}");
}

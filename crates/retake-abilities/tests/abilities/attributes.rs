use retake_abilities::attribute;

use crate::solo::Solo;

const BUFFS: &str = r#"
[effects]
percent = { duration = 1, modifiers = [{ attribute = "power", add_percent = 50 }] }
times = { duration = 1, modifiers = [{ attribute = "power", multiply = 1.5 }] }
plus = { duration = 1, modifiers = [{ attribute = "power", add = 20 }] }
seven = { duration = 2, modifiers = [{ attribute = "power", override = 7 }] }
nine = { duration = 0.5, modifiers = [{ attribute = "power", override = 9 }] }
frail = { duration = 1, modifiers = [{ attribute = "max_health", multiply = 0.6 }] }
mend = { modifiers = [{ attribute = "health", add = 500 }] }
smite = { modifiers = [{ attribute = "health", add = { source = "power", times = -0.1, plus = -1 } }] }
halve = { modifiers = [{ attribute = "health", add = { target = "health", times = -0.5 } }] }
given = { modifiers = [{ attribute = "health", add = { caller = "damage", times = -1 } }] }
"#;

fn power_with(effects: &[&str]) -> f64 {
    let mut game = Solo::new(BUFFS, &[]);
    effects.iter().for_each(|effect| assert!(game.suffer(effect)));
    game.value("power")
}

#[test]
fn modifiers_are_explicit() {
    assert_eq!(power_with(&["percent", "percent"]), 200.0);
    assert_eq!(power_with(&["times", "times"]), 225.0);
    let mut all = ["percent", "percent", "times", "times", "plus"];
    for seed in 0..40 {
        fastrand::Rng::with_seed(seed).shuffle(&mut all);
        assert_eq!(power_with(&all), 120.0 * 2.0 * 2.25, "{all:?}");
    }
}

#[test]
fn a_lasting_effect_leaves_the_base_alone() {
    let mut game = Solo::new(BUFFS, &[]);
    game.suffer("plus");
    let power = attribute(&game.world, game.hero, "power").unwrap();
    assert_eq!((power.base, power.current), (100.0, 120.0));
    game.wait(10);
    assert_eq!(game.value("power"), 120.0);
    game.wait(1);
    assert_eq!(game.value("power"), 100.0);
}

#[test]
fn the_latest_override_counts() {
    let mut game = Solo::new(BUFFS, &[]);
    ["seven", "nine", "plus"].into_iter().for_each(|effect| assert!(game.suffer(effect)));
    assert_eq!(game.value("power"), 9.0);
    game.wait(6);
    assert_eq!(game.value("power"), 7.0);
}

#[test]
fn limits_hold_and_may_follow_another_attribute() {
    let mut game = Solo::new(BUFFS, &[]);
    game.suffer("frail");
    assert_eq!(game.value("health"), 60.0);
    game.wait(11);
    assert_eq!((game.value("max_health"), game.value("health")), (100.0, 60.0));
    game.suffer("mend");
    assert_eq!(game.value("health"), 100.0);
    (0..15).for_each(|_| assert!(game.suffer("sting")));
    assert_eq!(attribute(&game.world, game.hero, "health").unwrap().base, 0.0);
}

#[test]
fn a_magnitude_comes_from_the_source_the_target_or_the_caller() {
    let mut game = Solo::new(BUFFS, &[]);
    let (hero, foe) = (game.hero, game.foe);
    game.run().set_base(foe, "power", 190.0).unwrap();
    game.suffer("smite");
    assert_eq!(game.value("health"), 80.0);
    game.suffer("halve");
    assert_eq!(game.value("health"), 40.0);
    game.run().apply(hero, "given", None, &[("damage", 15.0)]).unwrap();
    assert_eq!(game.value("health"), 25.0);
    for values in [&[][..], &[("damage", f64::NAN)]] {
        let error = game.run().apply(hero, "given", None, values).unwrap_err();
        assert_eq!(error.to_string(), "effect `given` needs a number for the value `damage`");
    }
    assert_eq!(game.value("health"), 25.0);
}

#[test]
fn rounding_never_passes_a_limit() {
    let mut game =
        Solo::new("attributes.armour = { precision = 1, min = -0.6, max = 'power' }", &[]);
    let hero = game.hero;
    game.run().set_base(hero, "power", 10.7).unwrap();
    for (base, kept) in [(50.0, 10.0), (-50.0, 0.0)] {
        game.run().set_base(hero, "armour", base).unwrap();
        assert_eq!(game.value("armour"), kept);
    }
}

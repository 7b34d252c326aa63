//! Effects of which only the strongest counts.

use crate::solo::Solo;

const RULES: &str = r#"
[effects]
mild = { duration = 2, strongest = "spell", modifiers = [{ attribute = "power", add_percent = -30 }] }
deep = { duration = 1, strongest = "spell", modifiers = [{ attribute = "power", multiply = 0.4 }] }
boots = { duration = 9, modifiers = [{ attribute = "power", add = 20 }] }
given = { duration = 1, strongest = "spell", stacking = {}, modifiers = [{ attribute = "power", add = { caller = "amount" } }] }
weak = { duration = 1, period = 0.2, strongest = "harm", modifiers = [{ attribute = "health", add = -1 }] }
strong = { duration = 0.4, period = 0.2, strongest = "harm", modifiers = [{ attribute = "health", add = -10 }] }
"#;

#[test]
fn slows_of_30_and_60_give_60_and_the_weaker_returns() {
    for order in [["mild", "deep", "mild"], ["deep", "mild", "mild"]] {
        let mut game = Solo::new(RULES, &[]);
        order.into_iter().for_each(|effect| _ = game.suffer(effect));
        assert_eq!(game.value("power"), 40.0);
        game.suffer("boots");
        assert_eq!(game.value("power"), 48.0);
        game.wait(11);
        assert_eq!(game.value("power"), 84.0);
        game.wait(10);
        assert_eq!(game.value("power"), 120.0);
    }
}

#[test]
fn strength_counts_what_other_effects_have_added() {
    let mut game = Solo::new(RULES, &[]);
    let hero = game.hero;
    game.set("power", 0.0);
    ["boots", "mild", "deep"].into_iter().for_each(|effect| _ = game.suffer(effect));
    assert_eq!(game.value("power"), 8.0);
    game.run().apply(hero, "given", None, &[("amount", -4.0)]).unwrap();
    assert_eq!(game.value("power"), 8.0);
}

#[test]
fn a_weaker_application_does_not_refresh_a_stronger_stack() {
    let mut game = Solo::new(RULES, &[]);
    let hero = game.hero;
    for amount in [-60.0, -30.0] {
        game.run().apply(hero, "given", None, &[("amount", amount)]).unwrap();
        game.wait(5);
        assert_eq!(game.value("power"), 40.0);
    }
    game.wait(1);
    assert_eq!(game.value("power"), 70.0);
}

#[test]
fn only_the_strongest_has_its_periods() {
    let mut game = Solo::new(RULES, &[]);
    game.suffer("weak");
    game.suffer("strong");
    game.wait(20);
    // Two periods of 10, and then three of 1.
    assert_eq!(game.value("health"), 77.0);
}

//! Hits on an attribute that has lasting modifiers.

use crate::solo::Solo;

const RULES: &str = r#"
attributes = { life = { base = 100, min = 0 }, ward = { min = 0 } }
damage.stages = [{ do = "deal", attribute = "ward" }, { do = "deal", attribute = "life" }]

[effects]
stout = { duration = 1, modifiers = [{ attribute = "life", add = 50 }] }
giant = { duration = 1, modifiers = [{ attribute = "life", add_percent = 100 }] }
frail = { duration = 1, modifiers = [{ attribute = "life", add = -30 }] }
stone = { duration = 1, modifiers = [{ attribute = "life", override = 7 }] }
warded = { duration = 1, modifiers = [{ attribute = "ward", add = 25 }] }
"#;

fn game(effects: &[&str]) -> Solo {
    let mut game = Solo::new(RULES, &[]);
    game.set("life", 100.0);
    game.set("ward", 0.0);
    effects.iter().for_each(|effect| assert!(game.suffer(effect)));
    game
}

/// What was dealt, the life that is left, and whether it killed.
fn hit(game: &mut Solo, amount: f64) -> (f64, f64, bool) {
    let hero = game.hero;
    let hit = game.run().hit(hero, None, amount, &[]).unwrap().unwrap();
    (hit.dealt, game.value("life"), hit.killed)
}

#[test]
fn it_takes_the_current_value_to_kill_and_the_dead_stay_dead() {
    for (effects, whole) in [
        (&["stout"][..], 150.0),
        (&["giant"], 200.0),
        (&["stout", "giant"], 300.0),
        (&["frail"], 70.0),
        (&["warded"], 125.0),
    ] {
        let mut game = game(effects);
        assert_eq!(hit(&mut game, whole - 10.0), (whole - 10.0, 10.0, false), "{effects:?}");
        assert_eq!(hit(&mut game, 999.0), (10.0, 0.0, true), "{effects:?}");
        assert_eq!(hit(&mut game, 999.0), (0.0, 0.0, false), "{effects:?}");
        game.wait(11);
        assert_eq!([game.value("life"), game.value("ward")], [0.0; 2], "{effects:?}");
    }
}

#[test]
fn the_end_of_a_modifier_takes_what_it_gave_and_leaves_the_kill_to_a_hit() {
    for (damage, left) in [(60.0, 40.0), (120.0, 0.001)] {
        let mut game = game(&["stout"]);
        hit(&mut game, damage);
        game.wait(11);
        assert_eq!(hit(&mut game, 0.0), (0.0, left, false));
        assert_eq!(hit(&mut game, 999.0), (left, 0.0, true));
    }
}

#[test]
fn the_start_of_a_modifier_does_not_kill_either() {
    let mut game = game(&[]);
    hit(&mut game, 80.0);
    game.suffer("frail");
    assert_eq!(game.value("life"), 0.001);
    game.wait(11);
    assert_eq!(game.value("life"), 20.0);
    game.suffer("frail");
    assert_eq!(hit(&mut game, 1.0), (0.001, 0.0, true));
}

#[test]
fn an_override_keeps_hits_off_while_it_lasts() {
    let mut game = game(&["stone"]);
    assert_eq!(hit(&mut game, 999.0), (0.0, 7.0, false));
    game.wait(11);
    assert_eq!(hit(&mut game, 999.0), (100.0, 0.0, true));
}

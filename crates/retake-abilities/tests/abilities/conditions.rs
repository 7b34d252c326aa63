//! Steps that run only if something holds.

use retake_abilities::Stopped;

use crate::solo::Solo;

/// Whether a step runs for a hero who is armed and has a `damage` of 5, with a frozen foe at 40 health.
fn holds(condition: &str) -> bool {
    let rules = format!(
        "abilities.a.steps = [
            {{ do = 'set', value = 'damage', to = 5 }},
            {{ do = 'targets' }},
            {{ do = 'apply', effect = 'sting', if = {{ {condition} }} }},
        ]"
    );
    let mut game = Solo::new(&rules, &["a"]);
    let (hero, foe) = (game.hero, game.foe);
    game.run().add_tag(hero, "state.armed").unwrap();
    game.run().add_tag(foe, "state.frozen").unwrap();
    game.run().set_base(foe, "health", 40.0).unwrap();
    game.tap("a");
    game.value("health") == 90.0
}

#[test]
fn a_condition_tests_tags_attributes_values_and_targets() {
    for (condition, expected) in [
        ("has = 'state'", true),
        ("has = 'state.frozen'", false),
        ("on = 'target', has = 'state.frozen'", true),
        ("lacks = 'state.armed'", false),
        ("attribute = 'mana', at_least = 50, at_most = 50", true),
        ("attribute = 'mana', above = 50", false),
        (
            "on = 'target', attribute = 'health', below = { target = 'max_health', times = 0.5 }",
            true,
        ),
        ("on = 'target', attribute = 'health', below = 40", false),
        ("value = 'damage', above = 4", true),
        ("value = 'charge', above = 0", false),
        ("targets = true", true),
        ("targets = false", false),
        ("any = [{ targets = false }, { has = 'state' }]", true),
        ("all = [{ targets = false }, { has = 'state' }]", false),
        ("on = 'target', none = [{ has = 'state.armed' }]", true),
        ("has = 'state', chance = 0", false),
    ] {
        assert_eq!(holds(condition), expected, "{condition}");
    }
}

#[test]
fn a_branch_is_chosen_once_and_may_wait_or_end_the_ability() {
    let rules = r#"
        effects.spend.modifiers = [{ attribute = "mana", add = -30 }]
        [[abilities.a.steps]]
        do = "branch"
        if = { attribute = "mana", at_least = 30 }
        then = [{ do = "apply", effect = "spend" }, { do = "wait", seconds = 0.1 }]
        else = [{ do = "finish", if = { has = "state.armed" } }, { do = "cancel" }]
        [[abilities.a.steps]]
        do = "apply"
        effect = "sting""#;
    let mut game = Solo::new(rules, &["a"]);
    let hero = game.hero;
    let mut outcome = |is_armed: bool| {
        if is_armed {
            game.run().add_tag(hero, "state.armed").unwrap();
        }
        game.tap("a");
        (game.value("mana"), game.value("health"), game.got::<Stopped>().len())
    };
    assert_eq!(outcome(false), (20.0, 90.0, 0));
    assert_eq!(outcome(false), (20.0, 90.0, 1));
    assert_eq!(outcome(true), (20.0, 90.0, 1));
}

#[test]
fn a_repeat_counts_steps_and_stops_when_its_condition_fails() {
    let rules = r#"
        effects.sip.modifiers = [{ attribute = "mana", add = -1 }]
        abilities.a.steps = [
            { do = "apply", effect = "sting", if = { lacks = "state" } },
            { do = "repeat", steps = 1, times = 9, if = { attribute = "health", above = 70 } },
            { do = "apply", effect = "sip" },
            { do = "repeat", steps = 1, times = 4 },
        ]"#;
    let mut game = Solo::new(rules, &["a"]);
    game.tap("a");
    assert_eq!([game.value("health"), game.value("mana")], [70.0, 45.0]);
}

#[test]
fn a_repeat_with_no_count_goes_round_once_a_tick_if_its_wait_takes_no_time() {
    for steps in [
        "{ do = 'apply', effect = 'sting' }, { do = 'wait', seconds = [0, 1] }",
        "{ do = 'wait', seconds = { source = 'mana', plus = -50 } }, { do = 'apply', effect = 'sting' }",
        "{ do = 'apply', effect = 'sting' }, { do = 'wait', seconds = 1, if = { has = 'state' } }",
        "{ do = 'apply', effect = 'sting' }, { do = 'wait', seconds = 0.1 }",
    ] {
        for repeat in ["do = 'repeat'", "do = 'repeat', if = { lacks = 'state' }"] {
            let mut game =
                Solo::new(&format!("abilities.a.steps = [{steps}, {{ {repeat} }}]"), &["a"]);
            let hero = game.hero;
            game.run().activate(hero, "a", &[]).unwrap();
            game.wait(3);
            assert_eq!(game.value("health"), 70.0, "{steps}, {repeat}");
        }
    }
}

//! Recasts, combos and early presses. A tick is 0.1 s, and the first is tick 1.

use retake_abilities::{Abilities, Outcome, Rejection, Stopped};

use crate::solo::Solo;

const RECAST: &str = r#"
effects.window = { duration = 1, grants_abilities = ["second"] }
effects.cut.modifiers = [{ attribute = "health", add = [-1, -3] }]
abilities.first = { cooldown = 5, steps = [{ do = "apply", effect = "window" }] }

[abilities.second]
recast_of = "first"
steps = [{ do = "remove", effect = "window" }, { do = "wait", seconds = 0.2 }, { do = "apply", effect = "cut" }]
"#;

#[test]
fn one_press_starts_one_stage_and_a_stage_outlives_its_grant() {
    for held in [&["first"][..], &["first", "second"]] {
        let mut game = Solo::new(RECAST, &["first"]);
        let hero = game.hero;
        game.run().set_level(hero, "first", 2).unwrap();
        game.hold(held, 4);
        game.wait(1);
        game.hold(held, 4);
        assert_eq!((game.starts("first"), game.starts("second")), (vec![1], vec![6]));
        assert_eq!((game.value("health"), game.stacks("window")), (97.0, 0));
        assert_eq!((game.got::<Stopped>(), game.rejections()), (vec![], vec![]));
    }
}

#[test]
fn when_the_window_has_closed_the_button_is_the_first_stage_again() {
    let mut game = Solo::new(RECAST, &["first"]);
    let shown =
        |game: &Solo| game.rules.on_button(&game.world, game.hero, "first").unwrap().to_owned();
    game.tap("first");
    game.wait(8);
    assert_eq!(shown(&game), "second");
    game.tap("first");
    assert_eq!(shown(&game), "first");
    assert_eq!((game.starts("second"), game.rejections()), (vec![], vec![Rejection::Cooldown]));
}

#[test]
fn a_chain_goes_by_the_tags_that_each_stage_requires() {
    let rules = r#"
        effects.one = { duration = 1, grants_tags = ["state.busy"] }
        effects.two = { duration = 1, grants_tags = ["state.armed"] }
        [abilities]
        jab.steps = [{ do = "apply", effect = "one" }]
        cross = { recast_of = "jab", requires = ["state.busy"], steps = [{ do = "apply", effect = "two" }] }
        hook = { recast_of = "cross", requires = ["state.armed"], steps = [{ do = "remove", effect = "one" }, { do = "remove", effect = "two" }] }"#;
    let mut game = Solo::new(rules, &["jab", "cross", "hook"]);
    (0..4).for_each(|_| game.tap("jab"));
    assert_eq!(["jab", "cross", "hook"].map(|it| game.starts(it)), [vec![1, 7], vec![3], vec![5]]);
}

const COMBO: &str = r#"
[abilities.combo]
cooldown = 2
cooldown_starts = "end"
buffer = 0.2
steps = [
    { do = "apply", effect = "sting" },
    { do = "wait", seconds = 0.4 },
    { do = "wait_press", timeout = 1 },
    { do = "apply", effect = "sting" },
]

[abilities.bomb]
steps = [{ do = "wait_press", timeout = 0.5, optional = true }, { do = "apply", effect = "sting" }]
"#;

fn ready_at(game: &Solo) -> Option<u64> {
    Abilities::of(&game.world, game.hero).get("combo").unwrap().recharges_at()
}

#[test]
fn a_combo_waits_for_a_new_press_and_ends_without_one() {
    let mut game = Solo::new(COMBO, &["combo"]);
    game.hold(&["combo"], 20);
    // It waits from tick 5 to 15.
    assert_eq!((game.value("health"), ready_at(&game)), (90.0, Some(35)));
    assert_eq!(game.got::<Stopped>(), []);
}

#[test]
fn a_combo_takes_a_press_that_came_a_little_early() {
    let mut game = Solo::new(COMBO, &["combo"]);
    game.tap("combo");
    game.tap("combo");
    assert_eq!(game.value("health"), 90.0);
    game.wait(1);
    assert_eq!((game.value("health"), ready_at(&game)), (80.0, Some(25)));
    assert_eq!(game.rejections(), []);
}

#[test]
fn an_optional_press_comes_by_button_by_call_or_by_time() {
    let mut game = Solo::new(COMBO, &["bomb"]);
    let hero = game.hero;
    game.hold(&["bomb"], 5);
    assert_eq!(game.value("health"), 100.0);
    game.wait(1);
    assert_eq!(game.value("health"), 90.0);
    (0..2).for_each(|_| game.tap("bomb"));
    assert_eq!(game.value("health"), 80.0);
    for health in [80.0, 70.0] {
        assert_eq!(game.run().activate(hero, "bomb", &[]).unwrap(), Outcome::Started);
        assert_eq!(game.value("health"), health);
    }
}

#[test]
fn a_press_within_the_buffer_casts_when_the_ability_is_ready() {
    // It is ready at tick 11.
    for (rules, pressed_at, starts) in [
        ("abilities.a = { cooldown = 1, buffer = 0.2 }", 9, &[1, 11][..]),
        ("abilities.a = { cooldown = 1, buffer = 0.2 }", 8, &[1]),
        ("abilities.a.cooldown = 1\ninput.buffer = 0.1", 10, &[1, 11]),
        ("abilities.a = { cooldown = 1, buffer = 0 }\ninput.buffer = 0.1", 10, &[1]),
        ("abilities.a = { buffer = 0.2, steps = [{ do = 'wait', seconds = 1 }] }", 9, &[1, 11]),
        ("abilities.a = { cooldown = 1, buffer = 0.2, channel = true }", 9, &[1]),
    ] {
        let mut game = Solo::new(rules, &["a"]);
        game.tap("a");
        game.wait(pressed_at - 3);
        game.tap("a");
        game.wait(20);
        assert_eq!(game.starts("a"), starts, "{rules}");
        let is_told = starts.len() == 1 && !rules.contains("channel");
        assert_eq!(game.rejections().len(), usize::from(is_told), "{rules}");
    }
}

#[test]
fn a_press_at_the_end_of_a_stun_casts_after_it() {
    let rules = "effects.stun = { duration = 0.5, grants_tags = ['state.frozen'] }
        abilities.a = { blocked_by = ['state.frozen'], buffer = 0.3 }";
    let mut game = Solo::new(rules, &["a"]);
    game.suffer("stun");
    game.wait(3);
    game.tap("a");
    game.wait(5);
    assert_eq!(game.starts("a"), [6]);
}

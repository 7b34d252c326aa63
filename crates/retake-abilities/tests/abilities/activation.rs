use retake_abilities::{Abilities, Activated, CueKind, Outcome, Rejection, Stopped};

use crate::solo::Solo;

const SPELLS: &str = r#"
[effects]
freeze = { duration = 1, grants_tags = ["state.frozen"] }
focus = { duration = "endless", modifiers = [{ attribute = "power", add = 5 }] }
blast = { modifiers = [{ attribute = "health", add = { caller = "charge", times = -40 } }] }

[abilities]
bolt = { cost = { mana = 20 }, cooldown = 0.5, blocked_by = ["state.frozen"] }
rapid = { cooldown = 0.3, repeat = true }
blink = { cooldown = 1, charges = 2, cancels = ["spell"] }
swing = { requires = ["state.armed"] }
curse = { steps = [{ do = "apply", effect = "sting", to = "targets" }] }

[abilities.ritual]
wind_up = 0.5
wind_up_cues = ["glow"]
tags = ["spell"]
grants_tags = ["state.busy"]
interrupted_by = ["state.frozen"]
steps = [{ do = "apply", effect = "sting" }]

[abilities.charged]
steps = [{ do = "wait_release", full = 1, timeout = 2 }, { do = "apply", effect = "blast" }]

[abilities.drain]
channel = true
steps = [
    { do = "apply", effect = "focus", while_running = true },
    { do = "wait", seconds = 0.2 },
    { do = "apply", effect = "sting" },
    { do = "repeat", steps = 2 },
]
"#;

fn game() -> Solo {
    Solo::new(SPELLS, &["bolt", "rapid", "blink", "swing", "curse", "ritual", "charged", "drain"])
}

fn starts(game: &Solo) -> Vec<u64> {
    let started = game.events.iter().filter(|event| event.get::<Activated>().is_some());
    started.map(|event| event.tick()).collect()
}

#[test]
fn each_refusal_has_its_reason_and_costs_nothing() {
    let mut game = game();
    game.tap("bolt");
    game.tap("bolt");
    game.suffer("freeze");
    game.wait(3);
    game.tap("bolt");
    game.tap("swing");
    assert_eq!(game.value("mana"), 30.0);
    game.wait(10);
    game.tap("bolt");
    game.wait(5);
    game.tap("bolt");
    game.tap("ritual");
    game.tap("ritual");
    let reasons: Vec<_> = game.rejections().iter().map(Rejection::to_string).collect();
    let expected = [
        "on cooldown",
        "blocked by state.frozen",
        "needs state.armed",
        "not enough mana",
        "already running",
    ];
    assert_eq!(reasons, expected);
    assert_eq!(game.value("mana"), 10.0);
}

#[test]
fn a_held_input_starts_once_unless_it_repeats() {
    let (mut once, mut again) = (game(), game());
    once.hold(&["bolt"], 10);
    again.hold(&["rapid"], 10);
    assert_eq!((starts(&once), starts(&again)), (vec![1], vec![1, 4, 7, 10]));
    assert_eq!(again.rejections(), []);
}

#[test]
fn charges_come_back_one_at_a_time() {
    let mut game = game();
    (0..12).for_each(|_| game.tap("blink"));
    assert_eq!(starts(&game), [1, 3, 11, 21]);
    let abilities = game.world.get::<Abilities>(game.hero).unwrap();
    let slot = abilities.get("blink").unwrap();
    assert_eq!((slot.spent_charges(), slot.recharges_at()), (2, Some(31)));
}

#[test]
fn a_wind_up_comes_before_the_steps() {
    let mut game = game();
    game.hold(&["ritual"], 5);
    assert!(game.has("state.busy") && game.value("health") == 100.0);
    game.wait(1);
    assert!(!game.has("state.busy") && game.value("health") == 90.0);
    assert_eq!(
        game.cues,
        [(1, CueKind::Started, "glow".into()), (6, CueKind::Ended, "glow".into())]
    );
    assert_eq!(game.got::<Stopped>(), []);
}

#[test]
fn a_tag_interrupts_and_an_ability_or_the_game_cancels() {
    type Way = fn(&mut Solo);
    let ways: [(Way, _); 4] = [
        (|game| _ = game.suffer("freeze"), Some("state.frozen")),
        (|game| game.tap("blink"), None),
        (
            |game| {
                let hero = game.hero;
                game.run().cancel(hero, "ritual").unwrap();
            },
            None,
        ),
        (
            |game| {
                let hero = game.hero;
                game.run().revoke(hero, "ritual").unwrap();
            },
            None,
        ),
    ];
    for (stop, tag) in ways {
        let mut game = game();
        game.tap("ritual");
        stop(&mut game);
        game.wait(10);
        let [stopped] = &game.got::<Stopped>()[..] else { panic!("{:?}", game.events) };
        assert_eq!((&*stopped.ability, stopped.interrupted_by.as_deref()), ("ritual", tag));
        assert!(!game.has("state.busy") && game.value("health") == 100.0);
        assert_eq!(game.cues[1].1, CueKind::Cancelled);
    }
}

#[test]
fn holding_charges_up_to_full() {
    for (ticks, health) in [(1, 96.0), (5, 80.0), (15, 60.0), (40, 60.0)] {
        let mut game = game();
        game.hold(&["charged"], ticks);
        assert_eq!(game.value("health") < 100.0, ticks > 20, "only the time-out fires it early");
        game.wait(1);
        assert_eq!(game.value("health"), health);
    }
}

#[test]
fn a_channel_runs_until_it_is_released() {
    let mut game = game();
    game.hold(&["drain"], 7);
    assert_eq!((game.value("health"), game.value("power")), (70.0, 105.0));
    game.wait(5);
    assert_eq!((game.value("health"), game.value("power")), (70.0, 100.0));
}

#[test]
fn a_game_may_activate_at_its_own_targets() {
    let mut game = game();
    let (hero, foe) = (game.hero, game.foe);
    assert_eq!(game.run().activate(hero, "curse", &[foe]).unwrap(), Outcome::Started);
    assert_eq!((game.value("health"), game.of(foe, "health")), (100.0, 90.0));
    let outcome = game.run().activate(foe, "curse", &[hero]).unwrap();
    assert_eq!(outcome, Outcome::Rejected(Rejection::NotGranted));
}

#[test]
fn a_wrong_argument_is_an_error() {
    let mut game = game();
    let (hero, foe) = (game.hero, game.foe);
    let error = game.run().tick(hero, &["blnk"]).unwrap_err();
    assert_eq!(error.to_string(), "unknown ability `blnk` (the nearest is `blink`)");
    game.world.despawn(foe).unwrap();
    let error = game.run().apply(foe, "sting", None, &[]).unwrap_err();
    assert_eq!(error.to_string(), format!("entity {foe} is not in the world"));
}

#[test]
fn a_cost_is_paid_in_full_from_above_the_least() {
    let toml = r#"
    attributes.blood = { base = 1.3, min = 1, precision = 0.1 }
    abilities.pact = { cost = { blood = 0.1 } }"#;
    let mut game = Solo::new(toml, &["pact"]);
    let hero = game.hero;
    game.run().add_attribute(hero, "blood").unwrap();
    (0..4).for_each(|_| game.tap("pact"));
    assert_eq!(starts(&game).len(), 3);
    assert_eq!(game.rejections(), [Rejection::Cost { attribute: "blood".into() }]);
}

#[test]
fn a_cooldown_is_over_whether_or_not_the_actor_has_been_ticked() {
    let mut game = game();
    let hero = game.hero;
    let started = [1, 3, 4, 6, 7].map(|tick| {
        game.tick = tick;
        game.run().activate(hero, "rapid", &[]).unwrap() == Outcome::Started
    });
    assert_eq!(started, [true, false, true, false, true]);
}

#[test]
fn an_unknown_input_does_not_stop_the_clock() {
    let mut game = game();
    let hero = game.hero;
    game.suffer("freeze");
    game.tick += 10;
    game.run().tick(hero, &["nonsense", "bolt"]).unwrap_err();
    assert!(!game.has("state.frozen") && game.value("mana") == 30.0);
}

#[test]
fn a_game_may_ask_without_starting() {
    let mut game = game();
    let ask = |game: &Solo| game.rules.rejection(&game.world, game.hero, "bolt").unwrap();
    assert_eq!(ask(&game), None);
    game.tap("bolt");
    assert_eq!(ask(&game), Some(Rejection::Cooldown));
    game.wait(4);
    assert_eq!(ask(&game), None);
}

//! Going on from a replay, under the same rules or others.

use retake::{Mode, Player, Recorder, Replay};
use retake_abilities::{ErrorKind, Rejection, RuleChange, Takeover};

use crate::solo::Solo;

const RULES: &str = r#"
effects.rage = { duration = 5, modifiers = [{ attribute = "power", add = 7 }] }
effects.scald = { modifiers = [{ attribute = "health", add = -3 }] }
abilities.roar = { cooldown = 2, steps = [{ do = "apply", effect = "rage" }] }
abilities.brew = { steps = [{ do = "wait", seconds = 4 }, { do = "apply", effect = "scald" }] }
"#;

/// The hero roars and starts to brew at tick 1. The replay ends at tick 10.
fn recording() -> Replay {
    let mut game = Solo::new(RULES, &["roar", "brew"]);
    let recorder = Recorder::builder(game.world.schema()).mode(Mode::Inline);
    let mut recorder = recorder.start(Vec::new()).unwrap();
    for tick in 1..=10 {
        game.hold(if tick == 1 { &["roar", "brew"] } else { &[] }, 1);
        recorder.record(game.world.frame().unwrap()).unwrap();
    }
    Replay::from_bytes(recorder.finish().unwrap()).unwrap()
}

fn resume(rules: &str) -> (Solo, Vec<RuleChange>) {
    let mut game = Solo::new(rules, &[]);
    let mut player = Player::new(&recording(), game.world.schema());
    player.seek_tick(10).unwrap();
    let Takeover { world, changed_rules, .. } = game.rules.take_control(&player).unwrap();
    game.tick = world.frame().unwrap().tick() + 1;
    game.world = world;
    (game, changed_rules)
}

fn changes(rules: &str) -> Vec<String> {
    resume(rules).1.iter().map(ToString::to_string).collect()
}

#[test]
fn cooldowns_waits_and_effects_run_out_when_they_would_have() {
    let (mut game, changed_rules) = resume(RULES);
    assert_eq!(changed_rules, []);
    for tick in 11..60 {
        game.wait(1);
        let rejection = game.rules.rejection(&game.world, game.hero, "roar").unwrap();
        assert_eq!(rejection, (tick < 21).then_some(Rejection::Cooldown), "tick {tick}");
        assert_eq!(game.value("health"), if tick < 41 { 100.0 } else { 97.0 }, "tick {tick}");
        assert_eq!(game.value("power"), if tick < 51 { 107.0 } else { 100.0 }, "tick {tick}");
    }
}

#[test]
fn rules_that_changed_under_something_that_runs_are_reported() {
    assert_eq!(
        changes(&RULES.replace("seconds = 4", "seconds = 3")),
        ["entity 1: the ability `brew`, which it is running, has changed"]
    );
    assert_eq!(
        changes(&RULES.replace("add = -3", "add = -4").replace("add = 7", "add = 8")),
        [
            "entity 1: the effect `scald`, which a running ability applies, has changed",
            "entity 1: the effect `rage`, which is on it, has changed"
        ]
    );
    let (mut game, removed) = resume(&RULES.replace("abilities.brew", "abilities.stew"));
    assert_eq!(removed.len(), 1);
    assert!(removed[0].removed && removed[0].name == "brew" && removed[0].entity == game.hero);
    game.wait(60);
    assert_eq!(game.value("health"), 100.0);
}

#[test]
fn rules_that_nothing_is_running_may_change() {
    let rules = RULES.replace("cooldown = 2", "cooldown = 9") + "abilities.wave = {}";
    assert_eq!(changes(&rules), [""; 0]);
}

#[test]
fn a_player_with_the_schema_of_other_rules_is_refused() {
    let mut player = Player::untyped(&recording());
    player.seek_tick(10).unwrap();
    let other = Solo::new(&RULES.replace("seconds = 4", "seconds = 3"), &[]);
    assert_eq!(other.rules.take_control(&player).unwrap_err().kind(), ErrorKind::Schema);
}

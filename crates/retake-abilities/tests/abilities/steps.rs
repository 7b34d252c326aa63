use retake_abilities::{Error, Origin, Outcome, Progress, Rejection, Stopped};

use crate::solo::{Place, Solo, common};

#[test]
fn targets_are_chosen_by_distance_and_tag() {
    let toml = r#"[abilities.chain]
    steps = [
        { do = "targets", radius = 5, without = "state.armed", limit = 2 },
        { do = "apply", effect = "sting", to = "targets" },
    ]"#;
    let mut game = Solo::new(toml, &["chain"]);
    game.world.set(game.hero, &Place([0.0, 0.0])).unwrap();
    let others = [4.0, 6.0, 1.0, 3.0, 2.0].map(|x| {
        let other = game.world.spawn("other");
        game.world.set(other, &Place([x, 0.0])).unwrap();
        game.equip(other);
        other
    });
    game.run().add_tag(others[2], "state.armed").unwrap();
    game.tap("chain");
    assert_eq!(others.map(|other| game.of(other, "health")), [100.0, 100.0, 100.0, 90.0, 90.0]);
}

#[test]
fn a_step_waits_for_an_event_or_gives_up() {
    let toml = r#"[abilities.parry]
    steps = [
        { do = "wait_event", event = "hit", timeout = 0.5 },
        { do = "targets", from = "instigator" },
        { do = "apply", effect = "sting", to = "targets" },
    ]"#;
    for (delay, health, stops) in [(1, 90.0, 0), (6, 100.0, 1)] {
        let mut game = Solo::new(toml, &["parry"]);
        let (hero, foe) = (game.hero, game.foe);
        game.tap("parry");
        game.wait(delay);
        game.run().send(hero, "hit", Some(foe), 1.0).unwrap();
        assert_eq!((game.of(foe, "health"), game.got::<Stopped>().len()), (health, stops));
    }
}

#[test]
fn a_spawn_knows_its_origin() {
    let toml = r#"[abilities.volley]
    steps = [
        { do = "set", value = "damage", to = 7 },
        { do = "spawn", template = "arrow" },
        { do = "repeat", steps = 1, times = 2 },
    ]"#;
    let mut game = Solo::new(toml, &["volley"]);
    game.tap("volley");
    let arrows: Vec<_> = game.world.iter::<Origin>().map(|each| each.1).collect();
    assert_eq!(arrows.len(), 3);
    assert!(arrows.iter().all(|arrow| arrow.source == game.hero && arrow.values["damage"] == 7.0));
}

#[test]
fn a_step_removes_an_effect() {
    let toml = r#"
    effects.slow = { duration = "endless" }
    abilities.shrug = { steps = [{ do = "remove", effect = "slow" }] }"#;
    let mut game = Solo::new(toml, &["shrug"]);
    game.suffer("slow");
    game.tap("shrug");
    assert_eq!(game.stacks("slow"), 0);
}

#[test]
fn a_custom_step_runs_each_tick_until_it_is_done() {
    let toml = r#"abilities.dash.steps = [{ do = "slide", speed = 2 }, { do = "apply", effect = "sting" }]"#;
    let parameters = [("speed", 1.0.into()), ("seconds", 0.3.into())];
    let rules = common().toml("test.toml", toml).step("slide", parameters, |action| {
        if action.elapsed() >= action.number("seconds")? {
            return Ok(Progress::Done);
        }
        let (actor, speed) = (action.actor(), action.number("speed")? as f32);
        let world = action.run().world_mut();
        let Place([x, y]) = world.get(actor).unwrap_or_default();
        world.set(actor, &Place([x + speed, y]))?;
        Ok(Progress::Waiting)
    });
    let mut game = Solo::with(rules, &["dash"]);
    game.hold(&["dash"], 10);
    assert_eq!(game.world.get::<Place>(game.hero).unwrap().0, [6.0, 0.0]);
    assert_eq!(game.value("health"), 90.0);
}

#[test]
fn a_step_that_fails_ends_its_ability() {
    let toml = r#"abilities.bad = { grants_tags = ["state.busy"], steps = [{ do = "fail" }] }"#;
    let rules =
        common().toml("test.toml", toml).step("fail", [], |_| Err(Error::invalid("no room")));
    let mut game = Solo::with(rules, &["bad"]);
    let hero = game.hero;
    let error = game.run().tick(hero, &["bad"]).unwrap_err();
    assert_eq!(error.to_string(), format!("entity {hero}, ability `bad`: no room"));
    game.wait(1);
    assert!(!game.has("state.busy"));
}

#[test]
fn a_step_may_despawn_its_actor() {
    let toml = r#"
    abilities.burst.steps = [{ do = "vanish" }, { do = "cue", cue = "flash" }]
    abilities.wave = {}"#;
    let rules = common().toml("test.toml", toml).step("vanish", [], |action| {
        let actor = action.actor();
        action.run().world_mut().despawn(actor)?;
        Ok(Progress::Done)
    });
    let mut game = Solo::with(rules, &["burst", "wave"]);
    game.hold(&["burst", "wave"], 1);
    assert!(!game.world.contains(game.hero) && game.cues.is_empty());
    assert_eq!(game.rejections(), []);
    let hero = game.hero;
    game.run().tick(hero, &[]).unwrap();
}

#[test]
fn a_custom_step_is_called_once_in_the_tick_that_it_begins_in() {
    let rules = common().toml("test.toml", "abilities.dash.steps = [{ do = 'slide' }]");
    let rules = rules.step("slide", [], |action| {
        let actor = action.actor();
        action.run().apply(actor, "sting", None, &[]).map(|_| Progress::Waiting)
    });
    let mut game = Solo::with(rules, &["dash"]);
    let hero = game.hero;
    game.run().activate(hero, "dash", &[]).unwrap();
    game.wait(3);
    assert_eq!(game.value("health"), 70.0);
}

#[test]
fn a_step_cannot_enter_its_own_ability_again() {
    let toml = "abilities.loop = { grants_tags = ['state.busy'], steps = [{ do = 'again' }] }";
    let rules = common().toml("test.toml", toml).step("again", [], |action| {
        assert!(action.set_value("damage", f64::NAN).is_err());
        let (actor, run) = (action.actor(), action.run());
        run.cancel(actor, "loop")?;
        assert_eq!(run.activate(actor, "loop", &[])?, Outcome::Rejected(Rejection::Running));
        Ok(Progress::Done)
    });
    let mut game = Solo::with(rules, &["loop"]);
    game.tap("loop");
    assert!(!game.has("state.busy") && game.got::<Stopped>().len() == 1);
}

#[test]
fn an_ability_that_cancels_what_granted_it_still_hears_events() {
    let toml = r#"
    effects.opening = { duration = "endless", grants_abilities = ["riposte"] }
    [abilities.stance]
    tags = ["spell"]
    steps = [{ do = "apply", effect = "opening", while_running = true }, { do = "wait", seconds = 9 }]
    [abilities.riposte]
    cancels = ["spell"]
    grants_tags = ["state.busy"]
    steps = [{ do = "wait_event", event = "hit" }]"#;
    let mut game = Solo::new(toml, &["stance"]);
    let hero = game.hero;
    game.tap("stance");
    game.tap("riposte");
    assert!(game.has("state.busy"));
    game.run().send(hero, "hit", None, 0.0).unwrap();
    assert!(!game.has("state.busy"));
}

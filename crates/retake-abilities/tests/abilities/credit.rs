//! Each change reaches a passive on its own, with its own source and amount.

use std::sync::{Arc, Mutex};

use retake::Entity;
use retake_abilities::{Progress, TriggerLoop};

use crate::solo::{Solo, common};

/// Harm goes to `wound`, which a passive turns into lost health and sets back.
const RULES: &str = r#"
attributes.wound = {}

[effects]
scratch = { duration = 1, period = 1, modifiers = [{ attribute = "wound", add = 1 }] }
venom = { duration = 1, period = 1, modifiers = [{ attribute = "wound", add = 99 }] }
drip = { duration = 3, period = 1, modifiers = [{ attribute = "wound", add = 2 }] }
jab = { modifiers = [{ attribute = "wound", add = 3 }] }
hook = { modifiers = [{ attribute = "wound", add = 7 }] }
ward = { duration = 9, dispels = ["harm"] }
rot = { tags = ["harm"], duration = 1, period = 1, modifiers = [{ attribute = "wound", add = 5 }] }

[effects.bleed]
modifiers = [
    { attribute = "health", add = { caller = "amount", times = -1 } },
    { attribute = "wound", override = 0 },
]

[abilities]
combo.steps = [
    { do = "targets" },
    { do = "apply", effect = "jab", to = "targets" },
    { do = "apply", effect = "hook", to = "targets" },
]
shout.steps = [{ do = "targets" }, { do = "send", event = "hit", to = "targets" }]
guard = { trigger = { attribute = "wound", above = 0 }, steps = [{ do = "apply", effect = "ward" }] }
perish = { trigger = { attribute = "health", below = 100 }, steps = [{ do = "vanish" }] }

[abilities.suffer]
trigger = { attribute = "wound", above = 0 }
steps = [{ do = "note" }, { do = "apply", effect = "bleed" }]

[abilities.retort]
trigger = { event = "hit" }
steps = [{ do = "targets", from = "instigator" }, { do = "apply", effect = "jab", to = "targets" }]

[abilities.feud]
trigger = { attribute = "wound", above = 0 }
steps = [
    { do = "apply", effect = "bleed" },
    { do = "targets", from = "instigator" },
    { do = "apply", effect = "jab", to = "targets" },
    { do = "apply", effect = "hook", to = "targets" },
]
"#;

type Hits = Arc<Mutex<Vec<(Option<Entity>, f64)>>>;

fn game(abilities: &[&str]) -> (Solo, Entity, Hits) {
    let hits = Hits::default();
    let noted = hits.clone();
    let rules = common().toml("test.toml", RULES).step("note", [], move |action| {
        noted.lock().unwrap().push((action.instigator(), action.value("amount").unwrap()));
        Ok(Progress::Done)
    });
    let rules = rules.step("vanish", [], |action| {
        let actor = action.actor();
        action.run().world_mut().despawn(actor)?;
        Ok(Progress::Done)
    });
    let mut game = Solo::with(rules, abilities);
    let (hero, other) = (game.hero, game.world.spawn("other"));
    game.equip(other);
    game.run().add_attribute(hero, "wound").unwrap();
    (game, other, hits)
}

#[test]
fn periods_of_one_tick_each_trigger_with_their_own_source() {
    let (mut game, other, hits) = game(&["suffer"]);
    let (hero, foe) = (game.hero, game.foe);
    game.suffer("scratch");
    game.run().apply(hero, "venom", Some(other), &[]).unwrap();
    game.wait(20);
    assert_eq!(*hits.lock().unwrap(), [(Some(foe), 1.0), (Some(other), 99.0)]);
    assert_eq!((game.value("health"), game.value("wound")), (0.0, 0.0));
}

#[test]
fn periods_that_catch_up_each_trigger() {
    let (mut game, _, hits) = game(&["suffer"]);
    game.suffer("drip");
    game.tick += 100;
    game.wait(1);
    assert_eq!(*hits.lock().unwrap(), [(Some(game.foe), 2.0); 3]);
    assert_eq!(game.stacks("drip"), 0);
}

#[test]
fn steps_of_one_ability_each_trigger() {
    let (mut game, _, hits) = game(&["suffer"]);
    let foe = game.foe;
    game.run().grant(foe, "combo").unwrap();
    game.run().activate(foe, "combo", &[]).unwrap();
    assert_eq!(*hits.lock().unwrap(), [(Some(foe), 3.0), (Some(foe), 7.0)]);
}

#[test]
fn passives_that_answer_one_call_each_trigger() {
    let (mut game, other, hits) = game(&["suffer", "shout"]);
    let foe = game.foe;
    [foe, other].into_iter().for_each(|each| game.run().grant(each, "retort").unwrap());
    game.tap("shout");
    assert_eq!(*hits.lock().unwrap(), [(Some(foe), 3.0), (Some(other), 3.0)]);
}

#[test]
fn a_passive_may_end_the_periods_that_were_to_follow() {
    let (mut warded, _, hits) = game(&["guard", "suffer"]);
    assert!(warded.suffer("scratch") && warded.suffer("rot"));
    warded.wait(20);
    assert_eq!((hits.lock().unwrap().len(), warded.stacks("ward")), (1, 1));

    let (mut doomed, _, hits) = game(&["perish", "suffer"]);
    assert!(doomed.suffer("scratch") && doomed.suffer("venom"));
    doomed.wait(20);
    assert_eq!((hits.lock().unwrap().len(), doomed.world.contains(doomed.hero)), (1, false));
}

#[test]
fn passives_that_wound_each_other_are_cut_off() {
    let (mut game, ..) = game(&["feud"]);
    let foe = game.foe;
    game.run().add_attribute(foe, "wound").unwrap();
    game.run().grant(foe, "feud").unwrap();
    game.suffer("jab");
    game.wait(1);
    assert_eq!(game.got::<TriggerLoop>().len(), 1);
}

use retake_abilities::{Activated, TriggerLoop};

use crate::solo::Solo;

const PASSIVES: &str = r#"
[effects]
freeze = { duration = 0.5, grants_tags = ["state.frozen"] }
mend = { modifiers = [{ attribute = "health", add = 25 }] }
prick = { modifiers = [{ attribute = "health", add = { caller = "amount", times = -0.5 } }] }

[abilities]
shiver = { trigger = { tag_added = "state" } }
thaw = { trigger = { tag_removed = "state.frozen" } }
rally = { trigger = { attribute = "health", below = 75 } }
relax = { trigger = { attribute = "health", above = 75 } }
echo = { trigger = { event = "echo" }, steps = [{ do = "send", event = "echo" }] }

[abilities.thorns]
trigger = { event = "hit" }
cooldown = 1
steps = [{ do = "targets", from = "instigator" }, { do = "apply", effect = "prick", to = "targets" }]

[abilities.retort]
trigger = { event = "hit" }
steps = [{ do = "targets", from = "instigator" }, { do = "send", event = "hit", to = "targets" }]
"#;

fn started(game: &mut Solo) -> Vec<String> {
    game.wait(1);
    let names = game.got::<Activated>().into_iter().map(|each| each.ability).collect();
    game.events.clear();
    names
}

#[test]
fn a_tag_triggers_when_it_comes_and_when_the_last_goes() {
    let mut game = Solo::new(PASSIVES, &["shiver", "thaw"]);
    game.suffer("freeze");
    assert_eq!(started(&mut game), ["shiver"]);
    game.suffer("freeze");
    game.wait(4);
    assert_eq!(started(&mut game), [""; 0]);
    assert_eq!(started(&mut game), ["thaw"]);
}

#[test]
fn an_attribute_triggers_only_as_it_crosses() {
    let mut game = Solo::new(PASSIVES, &["rally", "relax"]);
    (0..4).for_each(|_| assert!(game.suffer("sting")));
    assert_eq!(started(&mut game), ["rally"]);
    (0..2).for_each(|_| assert!(game.suffer("mend")));
    assert_eq!(started(&mut game), ["relax"]);
}

#[test]
fn an_event_brings_its_instigator_and_amount() {
    let mut game = Solo::new(PASSIVES, &["thorns"]);
    let (hero, foe) = (game.hero, game.foe);
    (0..3).for_each(|_| game.run().send(hero, "hit", Some(foe), 30.0).unwrap());
    assert_eq!(game.of(foe, "health"), 85.0, "the cooldown holds for a passive too");
    game.wait(20);
    game.events.clear();
    game.hold(&["thorns"], 1);
    assert_eq!(started(&mut game), [""; 0], "input does not start it");
}

#[test]
fn triggers_that_loop_are_cut_off_and_reported() {
    for (ability, event) in [("echo", "echo"), ("retort", "hit")] {
        let mut game = Solo::new(PASSIVES, &[ability]);
        let (hero, foe) = (game.hero, game.foe);
        game.run().grant(foe, ability).unwrap();
        game.run().send(hero, event, Some(foe), 1.0).unwrap();
        game.wait(5);
        let loops: Vec<_> =
            game.got::<TriggerLoop>().into_iter().map(|each| each.ability).collect();
        assert_eq!((loops, game.got::<Activated>().len()), (vec![ability.to_owned()], 16));
    }
}

//! Effects and cues that last `while_running`.

use retake_abilities::CueKind::{Cancelled, Started};
use retake_abilities::Effects;

use crate::solo::Solo;

const BEAMS: &str = r#"
[effects]
slow = { duration = "endless", grants_tags = ["state.frozen"] }
chill = { duration = "endless", stacking = { limit = 2 }, modifiers = [{ attribute = "power", add = -10 }] }

[abilities.tether]
steps = [
    { do = "apply", effect = "slow", to = "targets", while_running = true },
    { do = "apply", effect = "chill", to = "targets", while_running = true },
    { do = "cue", cue = "glow", on = "targets", while_running = true },
    { do = "wait", seconds = 60 },
]

[abilities.hum]
channel = true
steps = [{ do = "cue", cue = "glow", while_running = true }, { do = "wait", seconds = 0.1 }, { do = "repeat" }]
"#;

/// The hero, tethered by three others.
fn tethered() -> (Solo, [retake::Entity; 3]) {
    let mut game = Solo::new(BEAMS, &[]);
    let (hero, casters) = (game.hero, [(); 3].map(|()| game.world.spawn("caster")));
    for caster in casters {
        game.run().grant(caster, "tether").unwrap();
        game.run().activate(caster, "tether", &[hero]).unwrap();
    }
    game.wait(1);
    (game, casters)
}

#[test]
fn they_end_when_their_actor_is_despawned() {
    let (mut game, casters) = tethered();
    casters.into_iter().for_each(|caster| game.world.despawn(caster).unwrap());
    game.wait(1);
    assert_eq!(game.world.get::<Effects>(game.hero), None);
    assert!(!game.has("state") && game.value("power") == 100.0);
    let kinds: Vec<_> = game.cues.iter().map(|cue| cue.1).collect();
    assert_eq!(kinds, [[Started; 3], [Cancelled; 3]].concat());
}

#[test]
fn a_shared_stack_keeps_what_others_still_hold() {
    for order in [[0, 1, 2], [2, 1, 0]] {
        let (mut game, casters) = tethered();
        let left = order.map(|index| {
            game.run().cancel(casters[index], "tether").unwrap();
            (game.stacks("chill"), game.value("power"))
        });
        assert_eq!(left, [(2, 80.0), (1, 90.0), (0, 100.0)]);
    }
}

#[test]
fn an_ability_takes_back_only_what_it_applied() {
    let mut game = Solo::new(BEAMS, &[]);
    let (hero, foe) = (game.hero, game.foe);
    assert!(game.suffer("slow") && game.suffer("chill"));
    game.run().grant(foe, "tether").unwrap();
    game.run().activate(foe, "tether", &[hero]).unwrap();
    assert_eq!([game.stacks("slow"), game.stacks("chill")], [2, 2]);
    game.run().cancel(foe, "tether").unwrap();
    assert_eq!([game.stacks("slow"), game.stacks("chill")], [1, 1]);
}

#[test]
fn a_repeat_does_not_start_a_cue_that_it_holds_again() {
    let mut game = Solo::new(BEAMS, &["hum"]);
    game.hold(&["hum"], 20);
    game.wait(1);
    assert_eq!(game.cues, [(1, Started, "glow".into()), (21, Cancelled, "glow".into())]);
}

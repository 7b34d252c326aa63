//! Haste, reductions, groups and late starts. A tick is 0.1 s, and the first is tick 1.

use retake_abilities::CooldownChange::{Reduce, ReducePercent, Refund, Reset};
use retake_abilities::{Abilities, CooldownChange, Rejection};

use crate::solo::Solo;

const RULES: &str = r#"
attributes.haste = {}

[abilities]
bolt = { cooldown = 4, haste = { source = "haste" }, repeat = true, tags = ["spell"] }
darts = { cooldown = 2, charges = 3, tags = ["spell"] }
heal = { cooldown = 3, cooldown_group = "state.armed", tags = ["spell"] }
cure = { cooldown = 1, cooldown_group = "state.armed", tags = ["spell"] }
beam = { cooldown = 1, cooldown_starts = "end", repeat = true, steps = [{ do = "wait", seconds = 0.5 }] }
miss = { cooldown = 1, cooldown_starts = "end", steps = [{ do = "cooldown", refund = true }] }
warp.steps = [{ do = "cooldown", tagged = "spell", reduce = 0.5 }]
"#;

fn game() -> Solo {
    Solo::new(RULES, &["bolt", "darts", "heal", "beam", "miss", "warp"])
}

/// The charges that are spent, and when the next is back.
fn state(game: &Solo, ability: &str) -> (u32, Option<u64>) {
    let abilities = Abilities::of(&game.world, game.hero);
    let slot = abilities.get(ability).unwrap();
    (slot.spent_charges(), slot.recharges_at())
}

#[test]
fn haste_shortens_a_cooldown_and_what_is_left_of_one() {
    let mut game = game();
    game.hold(&["bolt"], 10);
    // At tick 11, 30 of 40 ticks are left. At twice the speed they are 15, and a whole one is 20.
    game.set("haste", 100.0);
    game.hold(&["bolt"], 40);
    assert_eq!(game.starts("bolt"), [1, 26, 46]);
}

#[test]
fn a_call_reduces_refunds_or_resets() {
    let after = |change: CooldownChange| {
        let mut game = game();
        (0..3).for_each(|_| game.tap("darts"));
        // It is tick 7, and they are back at 21, 41 and 61.
        let hero = game.hero;
        game.run().change_cooldown(hero, "darts", change).unwrap();
        state(&game, "darts")
    };
    assert_eq!(after(Reduce(1.0)), (3, Some(11)));
    assert_eq!(after(Reduce(2.5)), (2, Some(16)));
    assert_eq!(after(Reduce(60.0)), (0, None));
    assert_eq!(after(Reduce(-1.0)), (3, Some(31)));
    assert_eq!(after(ReducePercent(50.0)), (3, Some(14)));
    assert_eq!(after(Refund), (2, Some(21)));
    assert_eq!(after(Reset), (0, None));
}

#[test]
fn a_group_shares_the_cooldown_of_whichever_was_used() {
    let mut game = game();
    let hero = game.hero;
    game.tap("heal");
    game.run().grant(hero, "cure").unwrap();
    game.tap("cure");
    assert_eq!(game.rejections(), [Rejection::Cooldown]);
    // A step takes 5 ticks off each spell, and off the group once.
    game.tap("darts");
    game.tap("warp");
    assert_eq!(["heal", "cure", "darts"].map(|it| state(&game, it).1), [26, 26, 20].map(Some));
    game.wait(17);
    game.tap("cure");
    assert_eq!(["heal", "cure"].map(|it| state(&game, it)), [(1, Some(36)); 2]);
}

#[test]
fn a_cooldown_may_start_when_its_ability_ends() {
    let mut game = game();
    let hero = game.hero;
    game.hold(&["beam"], 17);
    assert_eq!((game.starts("beam"), state(&game, "beam")), (vec![1, 16], (0, None)));
    game.run().cancel(hero, "beam").unwrap();
    assert_eq!(state(&game, "beam"), (1, Some(28)));
    game.tap("miss");
    assert_eq!((game.starts("miss"), state(&game, "miss")), (vec![18], (0, None)));
}

#[test]
fn an_ability_reduces_the_cooldown_that_its_end_will_start() {
    // It ends at tick 3, and its cooldown is 40 ticks.
    for (changes, ready) in [
        (&["reduce_percent = 25"][..], Some(33)),
        (&["reduce_percent = 50", "reduce_percent = 50"], Some(13)),
        (&["reduce = 1", "reduce_percent = 50"], Some(18)),
        (&["reduce_percent = 50", "reduce = 1"], Some(13)),
        (&["reduce = -1"], Some(53)),
        (&["reduce = 9"], None),
    ] {
        let steps = changes.iter().map(|change| format!("{{ do = 'cooldown', {change} }},"));
        let rules = format!(
            "[abilities.a]
            cooldown = 4
            cooldown_starts = 'end'
            steps = [{} {{ do = 'wait', seconds = 0.2 }}]",
            steps.collect::<Vec<_>>().join(" ")
        );
        let mut game = Solo::new(&rules, &["a"]);
        game.hold(&["a"], 3);
        assert_eq!(state(&game, "a").1, ready, "{changes:?}");
    }
}

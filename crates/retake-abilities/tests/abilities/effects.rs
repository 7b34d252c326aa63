use retake_abilities::{Effects, Rejection, Tags};

use crate::solo::Solo;

fn poison(stacking: &str) -> Solo {
    let toml = format!(
        r#"[effects.poison]
        duration = 1
        stacking = {stacking}
        modifiers = [{{ attribute = "power", add = -10 }}]"#
    );
    Solo::new(&toml, &[])
}

/// The stacks after each tick, from a second application half a second after the first.
fn course(stacking: &str) -> Vec<u32> {
    let mut game = poison(stacking);
    game.suffer("poison");
    game.wait(5);
    game.suffer("poison");
    let stacks = std::iter::repeat_with(|| {
        game.wait(1);
        game.stacks("poison")
    });
    stacks.take_while(|&stacks| stacks > 0).collect()
}

#[test]
fn stacks_refresh_and_expire_by_their_rules() {
    assert_eq!(course("{ limit = 3 }"), [2; 10]);
    assert_eq!(course("{}"), [1; 10]);
    assert_eq!(course("{ limit = 3, refresh = 'keep' }"), [2; 5]);
    assert_eq!(course("{ limit = 3, refresh = 'extend' }"), [2; 15]);
    assert_eq!(course("{ limit = 3, expiry = 'one' }"), [[2; 10], [1; 10]].concat());
}

#[test]
fn stacks_are_limited_by_target_or_by_source() {
    for (by, stacks) in [("target", 2), ("source", 4)] {
        let mut game = poison(&format!("{{ by = '{by}', limit = 2 }}"));
        let hero = game.hero;
        for source in [game.hero, game.foe].repeat(3) {
            game.run().apply(hero, "poison", Some(source), &[]).unwrap();
        }
        assert_eq!(game.stacks("poison"), stacks);
        assert_eq!(game.value("power"), 100.0 - 10.0 * f64::from(stacks));
    }
}

const EFFECTS: &str = r#"
[effects]
burn = { duration = 1, period = 0.2, tags = ["harm.fire"], modifiers = [{ attribute = "health", add = -3 }] }
venom = { duration = "endless", tags = ["harm.poison"] }
freeze = { duration = 1, grants_tags = ["state.frozen"] }
ward = { duration = 0.5, immunity = ["harm"] }
douse = { dispels = ["harm.fire"] }
shatter = { requires = ["state.frozen"] }
calm = { blocked_by = ["state"] }
frost = { duration = "endless", lasts_while = ["state.frozen"] }
wand = { duration = 1, grants_abilities = ["zap"] }

[abilities.zap]
cooldown = 3
"#;

#[test]
fn a_periodic_effect_changes_the_base_once_a_period() {
    let mut game = Solo::new(EFFECTS, &[]);
    game.suffer("burn");
    game.wait(2);
    assert_eq!(game.value("health"), 100.0);
    game.wait(1);
    assert_eq!(game.value("health"), 97.0);
    game.wait(20);
    assert_eq!(game.value("health"), 85.0);
    assert_eq!(game.world.get::<Effects>(game.hero), None);
}

#[test]
fn skipped_ticks_lose_no_period() {
    let mut game = Solo::new(EFFECTS, &[]);
    game.suffer("burn");
    game.tick += 500;
    game.wait(1);
    assert_eq!(game.value("health"), 85.0);
}

#[test]
fn immunity_refuses_effects_and_stills_their_periods() {
    let mut game = Solo::new(EFFECTS, &[]);
    assert!(game.suffer("burn") && game.suffer("ward"));
    assert!(!game.suffer("sting") && !game.suffer("venom"));
    game.wait(20);
    assert_eq!(game.value("health"), 91.0);
    assert!(game.suffer("sting"));
}

#[test]
fn a_dispel_takes_a_tag_and_those_under_it() {
    let mut game = Solo::new(EFFECTS, &[]);
    let hero = game.hero;
    ["burn", "venom", "freeze", "douse"]
        .into_iter()
        .for_each(|effect| assert!(game.suffer(effect)));
    assert_eq!([game.stacks("burn"), game.stacks("venom")], [0, 1]);
    game.run().dispel(hero, "harm").unwrap();
    assert_eq!([game.stacks("venom"), game.stacks("freeze")], [0, 1]);
    game.run().remove(hero, "freeze").unwrap();
    assert!(!game.has("state"));
}

#[test]
fn tags_are_hierarchical_and_counted() {
    let mut game = Solo::new(EFFECTS, &[]);
    game.suffer("freeze");
    game.wait(5);
    game.suffer("freeze");
    let tags = game.world.get::<Tags>(game.hero).unwrap();
    assert_eq!([tags.count("state"), tags.count("state.frozen"), tags.count("sta")], [2, 2, 0]);
    game.wait(6);
    assert!(game.has("state.frozen"));
    game.wait(5);
    assert!(!game.has("state"));
}

#[test]
fn an_effect_may_need_or_shun_tags() {
    let mut game = Solo::new(EFFECTS, &[]);
    let takes = |game: &mut Solo| ["shatter", "calm", "frost"].map(|effect| game.suffer(effect));
    assert_eq!(takes(&mut game), [false, true, false]);
    game.suffer("freeze");
    assert_eq!(takes(&mut game), [true, false, true]);
    game.wait(11);
    assert_eq!(game.stacks("frost"), 0);
}

#[test]
fn a_granted_ability_goes_with_its_effect_and_keeps_its_cooldown() {
    let mut game = Solo::new(EFFECTS, &[]);
    game.suffer("wand");
    game.tap("zap");
    game.wait(10);
    game.tap("zap");
    game.suffer("wand");
    game.tap("zap");
    assert_eq!(game.rejections(), [Rejection::NotGranted, Rejection::Cooldown]);
}

#[test]
fn effects_that_pile_up_are_refused_at_a_limit() {
    let mut game = Solo::new(EFFECTS, &[]);
    let hero = game.hero;
    let error = (0..2000).find_map(|_| game.run().apply(hero, "venom", None, &[]).err());
    assert!(error.unwrap().to_string().contains("give `venom` a `stacking`"));
}

#[test]
fn an_effect_that_keeps_its_like_off_still_has_its_periods() {
    let toml = r#"[effects.plague]
    duration = 1
    period = 0.5
    tags = ["harm.poison"]
    immunity = ["harm.poison"]
    modifiers = [{ attribute = "health", add = -1 }]"#;
    let mut game = Solo::new(toml, &[]);
    assert!(game.suffer("plague") && !game.suffer("plague"));
    game.wait(20);
    assert_eq!(game.value("health"), 98.0);
}

#[test]
fn a_leap_in_time_is_caught_up_with_a_part_at_a_time() {
    let toml = r#"[effects.growth]
    duration = 1100
    period = 0.1
    modifiers = [{ attribute = "mana", add = 1 }]"#;
    let mut game = Solo::new(toml, &[]);
    game.suffer("growth");
    game.tick += 1 << 40;
    game.wait(1);
    assert_eq!(game.value("mana"), 10_050.0);
    game.wait(1);
    assert_eq!((game.value("mana"), game.stacks("growth")), (11_050.0, 0));
}

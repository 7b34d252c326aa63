//! Any number may be a formula or a list by level. A tick is 0.1 s, and the first is tick 1.

use retake_abilities::{
    Abilities, Ability, Attribute, Condition, Effect, Effects, Magnitude, Modifier, Origin,
    Progress, Rejection, Rulebook, Step,
};

use crate::solo::{Place, Solo, common};

#[test]
fn a_cooldown_comes_from_an_attribute() {
    let mut game = Solo::new(
        "abilities.jab = { repeat = true, cooldown = { source = 'power', times = -0.01, plus = 2 } }",
        &["jab"],
    );
    game.hold(&["jab"], 15);
    // The cooldown of 2 - 1 s that began at tick 11 stands. The next is 2 - 1.5 s.
    game.set("power", 150.0);
    game.hold(&["jab"], 15);
    assert_eq!(game.starts("jab"), [1, 11, 21, 26]);
}

#[test]
fn a_formula_combines_attributes_and_values() {
    let rules = r#"effects.blast.modifiers = [{ attribute = "health", add = { sum = [
        { source = "power", times = 0.2 },
        { product = [{ target = "mana" }, { caller = "damage" }] },
        { max = [1, { min = [3, 9] }] },
    ], times = -3, over = { source = "mana", plus = -48 }, plus = 2 } }]"#;
    let mut game = Solo::new(rules, &[]);
    let (hero, foe) = (game.hero, game.foe);
    game.run().apply(hero, "blast", Some(foe), &[("damage", 0.1)]).unwrap();
    // (20 + 5 + 3) × -3 / 2 + 2 = -40
    assert_eq!(game.value("health"), 60.0);
}

#[test]
fn cost_charges_wind_up_wait_radius_duration_and_period_are_magnitudes() {
    let rules = r#"
        [abilities.hex]
        cost.mana = { source = "power", times = 0.15 }
        cooldown = 9
        charges = { source = "power", over = 50 }
        wind_up = { source = "power", times = 0.003 }
        steps = [
            { do = "wait", seconds = { source = "power", times = 0.002 } },
            { do = "targets", radius = { source = "power", times = 0.05 } },
            { do = "apply", effect = "rot", to = "targets" },
        ]
        [effects.rot]
        duration = { source = "power", times = 0.012 }
        period = { target = "mana", times = 0.008 }
        modifiers = [{ attribute = "health", add = -1 }]"#;
    let mut game = Solo::new(rules, &["hex"]);
    game.world.set(game.hero, &Place([0.0, 0.0])).unwrap();
    let [near, far] = [[3.0, 4.0], [5.1, 0.0]].map(|place| game.add(place));
    game.tap("hex");
    game.wait(30);
    assert_eq!(game.value("mana"), 35.0);
    // Applied at tick 1 + 3 + 2, it has periods at 10, 14 and 18, where it ends.
    assert_eq!([near, far].map(|it| game.of(it, "health")), [97.0, 100.0]);
    game.tap("hex");
    game.wait(4);
    let rot = Effects::of(&game.world, near).iter().next().map(|it| (it.started, it.ends));
    assert_eq!(rot, Some((38, Some(50))));
    game.tap("hex");
    assert_eq!((game.starts("hex"), game.rejections()), (vec![1, 33], vec![Rejection::Cooldown]));
}

#[test]
fn a_wait_is_taken_at_its_start_unless_it_follows() {
    for (follow, ticks) in [(false, 10), (true, 5)] {
        let rules = format!(
            "abilities.nap.steps = [
                {{ do = 'wait', seconds = {{ source = 'power', times = 0.01, follow = {follow} }} }},
                {{ do = 'apply', effect = 'sting' }},
            ]"
        );
        let mut game = Solo::new(&rules, &["nap"]);
        game.tap("nap");
        game.set("power", 50.0);
        game.wait(ticks - 2);
        assert_eq!(game.value("health"), 100.0);
        game.wait(1);
        assert_eq!(game.value("health"), 90.0);
    }
}

const BONDS: &str = r#"
attributes.armor = {}
effects.taken = { duration = "endless", modifiers = [{ attribute = "armor", add = { target = "power", times = 0.1 } }] }
effects.stout = { duration = "endless", modifiers = [{ attribute = "armor", add = { target = "power", times = 0.1, follow = true } }] }
effects.lent = { duration = "endless", modifiers = [{ attribute = "power", add = { source = "mana", follow = true } }] }
effects.drip = { duration = 9, period = { source = "mana", times = 0.02, follow = true }, modifiers = [{ attribute = "health", add = { source = "mana", times = -0.1, follow = true } }] }
"#;

#[test]
fn a_modifier_follows_its_target_at_once_and_its_source_at_the_next_tick() {
    let mut game = Solo::new(BONDS, &[]);
    let foe = game.foe;
    game.set("armor", 0.0);
    game.suffer("taken");
    game.suffer("stout");
    game.suffer("lent");
    assert_eq!([game.value("power"), game.value("armor")], [150.0, 10.0 + 15.0]);
    game.run().set_base(foe, "mana", 20.0).unwrap();
    game.wait(1);
    assert_eq!([game.value("power"), game.value("armor")], [120.0, 10.0 + 12.0]);
    // What a source that has gone last gave stands.
    game.world.despawn(foe).unwrap();
    game.set("power", 30.0);
    game.wait(1);
    assert_eq!([game.value("power"), game.value("armor")], [50.0, 10.0 + 5.0]);
}

#[test]
fn a_period_that_follows_keeps_the_share_that_is_left() {
    let mut game = Solo::new(BONDS, &[]);
    let foe = game.foe;
    game.suffer("drip");
    game.wait(5);
    // At tick 6, half of ten ticks is left. Half of four is two, so they fall at 8 and 12.
    game.run().set_base(foe, "mana", 20.0).unwrap();
    let health = [(); 7].map(|()| {
        game.wait(1);
        game.value("health")
    });
    assert_eq!(health, [100.0, 100.0, 98.0, 98.0, 98.0, 98.0, 96.0]);
}

#[test]
fn a_circle_of_attributes_is_refused() {
    let rules = format!(
        "{BONDS}effects.vain = {{ duration = 1, modifiers = [{{ attribute = 'mana', add = {{ target = 'armor', follow = true }} }}] }}"
    );
    let error = common().toml("bonds.toml", rules).build().unwrap_err().to_string();
    let circle =
        "attributes depend on each other in a circle: `armor` on `power` on `mana` on `armor`";
    assert_eq!(error, format!("bonds.toml:4: effects.stout.modifiers[0].add: {circle}"));
}

#[test]
fn a_trigger_and_a_games_own_step_take_magnitudes() {
    let rules = common().toml(
        "test.toml",
        "[abilities.panic]
        trigger = { attribute = 'health', below = { source = 'max_health', times = 0.85 } }
        steps = [{ do = 'hit', amount = { source = 'health', over = 4 } }]",
    );
    // It takes the place of the built-in step of its name.
    let rules = rules.step("hit", [("amount", 0.0.into())], |action| {
        let (actor, amount) = (action.actor(), action.number("amount")?);
        action.run().set_base(actor, "mana", amount).map(|()| Progress::Done)
    });
    let mut game = Solo::with(rules, &["panic"]);
    game.suffer("sting");
    assert_eq!(game.value("mana"), 50.0);
    game.suffer("sting");
    assert_eq!(game.value("mana"), 20.0);
}

const LEVELS: &str = r#"
effects.scorch.modifiers = [{ attribute = "health", add = [-5, -8, -20] }]
effects.lend = { duration = 9, grants_abilities = ["study"] }
abilities.study.steps = [{ do = "raise", ability = "bolt" }]

[abilities.bolt]
max_level = 4
cost.mana = [1, 2]
steps = [{ do = "wait", seconds = 0.1 }, { do = "apply", effect = "scorch" }, { do = "spawn", template = "spark" }]
"#;

#[test]
fn a_level_that_an_effect_grants_ends_with_it() {
    let rules = r#"
        effects.inspired = { duration = 1, grants_abilities = ["jab"] }
        abilities.inspire.steps = [{ do = "apply", effect = "inspired" }]
        abilities.jab.steps = [{ do = "wait", seconds = 0.1 }]
    "#;
    let mut game = Solo::new(rules, &["inspire", "jab"]);
    let hero = game.hero;
    let level = |game: &Solo| Abilities::of(&game.world, hero).get("jab").unwrap().level();
    game.run().set_level(hero, "inspire", 3).unwrap();
    game.tap("inspire");
    game.run().set_level(hero, "jab", 2).unwrap();
    assert_eq!(level(&game), 3);
    game.wait(20);
    assert_eq!(level(&game), 2);
}

#[test]
fn an_ability_is_granted_at_a_level_and_raised_and_its_effects_take_it() {
    let mut game = Solo::new(LEVELS, &["study"]);
    let hero = game.hero;
    let level = |game: &Solo| Abilities::of(&game.world, hero).get("bolt").unwrap().level();
    game.run().grant_at(hero, "bolt", 2).unwrap();
    game.hold(&["bolt"], 1);
    // What has begun keeps its level.
    game.run().set_level(hero, "bolt", 1).unwrap();
    game.wait(1);
    assert_eq!([game.value("health"), game.value("mana")], [92.0, 48.0]);
    assert_eq!(game.world.iter::<Origin>().next().unwrap().1.level(), 2);
    game.tap("bolt");
    assert_eq!([game.value("health"), game.value("mana")], [87.0, 47.0]);
    (0..5).for_each(|_| game.tap("study"));
    assert_eq!(level(&game), 4);
    // Past the end of a list, its last number serves.
    game.tap("bolt");
    assert_eq!([game.value("health"), game.value("mana")], [67.0, 45.0]);
    let error = game.run().set_level(hero, "bolt", 5).unwrap_err();
    assert_eq!(error.to_string(), "`bolt` has no level 5: they go from 1 to 4");
}

#[test]
fn a_caller_gives_an_effect_its_level_and_a_grant_takes_it() {
    let mut game = Solo::new(LEVELS, &[]);
    let hero = game.hero;
    for effect in ["scorch", "lend"] {
        game.run().apply(hero, effect, None, &[("ability_level", 3.0)]).unwrap();
    }
    assert_eq!(game.value("health"), 80.0);
    assert_eq!(Abilities::of(&game.world, hero).get("study").unwrap().level(), 3);
}

#[test]
fn rust_builds_the_same_formulas_and_conditions() {
    let toml = r#"
        attributes.power = {}
        effects.e.modifiers = [{ attribute = "power", add = { sum = [[1, 2], { source = "power", times = 1 }], over = 2 } }]
        [abilities.a]
        cooldown = [3, 2]
        steps = [{ do = "branch", if = { attribute = "power", above = 1 }, then = [{ do = "wait", seconds = { source = "power" } }] }]"#;
    let sum = Magnitude::sum([Magnitude::by_level([1, 2]), Magnitude::source("power")]).over(2);
    let wait = Step::new("wait").with("seconds", Magnitude::source("power"));
    let branch = Step::new("branch").with("if", Condition::new().attribute("power").above(1));
    let ability = Ability::new().cooldown(Magnitude::by_level([3, 2]));
    let rust = Rulebook::builder()
        .attribute("power", Attribute::new())
        .effect("e", Effect::new().modifiers([Modifier::add("power", sum)]))
        .ability("a", ability.steps([branch.with("then", vec![wait])]));
    let [rust, toml] = [rust, Rulebook::builder().toml("a.toml", toml)].map(|rules| {
        let schema = rules.build().unwrap().describe(retake::Schema::builder()).build().unwrap();
        format!("{:?}", schema.component("abilities:Rulebook").unwrap())
    });
    assert_eq!(rust, toml);
}

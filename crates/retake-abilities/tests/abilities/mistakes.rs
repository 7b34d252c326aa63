//! A wrong name or a missing part fails at once, and says what is wrong.

use retake::Spawn;

use crate::solo::{Place, Solo};

const NOVA: &str = r#"abilities.nova.steps = [
    { do = "targets", radius = 5 },
    { do = "apply", effect = "sting", to = "targets" },
]"#;

#[test]
fn a_radius_needs_a_position() {
    let mut game = Solo::new(NOVA, &["nova"]);
    let hero = game.hero;
    let error = game.run().tick(hero, &["nova"]).unwrap_err().to_string();
    assert!(error.contains("ability `nova`") && error.contains("role `position`"), "{error}");
}

#[test]
fn a_child_is_a_target_where_its_parent_puts_it() {
    let mut game = Solo::new(NOVA, &["nova"]);
    game.world.set(game.hero, &Place([100.0, 0.0])).unwrap();
    let riders = [(98.0, 3.0), (500.0, 100.0)].map(|(mount_at, rider_at)| {
        let mount = game.world.spawn("mount");
        let rider = game.world.spawn_with(Spawn::new("rider").parent(mount)).unwrap();
        game.world.set(mount, &Place([mount_at, 0.0])).unwrap();
        game.world.set(rider, &Place([rider_at, 0.0])).unwrap();
        game.equip(rider);
        rider
    });
    game.tap("nova");
    assert_eq!(riders.map(|rider| game.of(rider, "health")), [90.0, 100.0]);
}

#[cfg(debug_assertions)]
mod in_a_debug_build {
    use retake::{Schema, World};
    use retake_abilities::{Abilities, CueTracker, Effects, Progress, Tags, attribute};

    use crate::solo::{Solo, common};

    #[test]
    #[should_panic = "unknown tag `state.forzen` (the nearest is `state.frozen`)"]
    fn an_unknown_tag_panics() {
        Solo::new("", &[]).has("state.forzen");
    }

    #[test]
    #[should_panic = "unknown tag `harm.fier` (the nearest is `harm.fire`)"]
    fn counting_an_unknown_tag_panics() {
        let game = Solo::new("", &[]);
        Tags::of(&game.world, game.hero).count("harm.fier");
    }

    #[test]
    #[should_panic = "unknown effect `stign` (the nearest is `sting`)"]
    fn an_unknown_effect_panics() {
        let game = Solo::new("", &[]);
        Effects::of(&game.world, game.hero).stacks("stign");
    }

    #[test]
    #[should_panic = "unknown ability `wav` (the nearest is `wave`)"]
    fn an_unknown_ability_panics() {
        let game = Solo::new("abilities.wave = {}", &["wave"]);
        let abilities = Abilities::of(&game.world, game.hero);
        assert_eq!(Some(&abilities), game.world.get(game.hero).as_ref());
        abilities.get("wav");
    }

    #[test]
    #[should_panic = "unknown attribute `helth` (the nearest is `health`)"]
    fn an_unknown_attribute_panics() {
        let game = Solo::new("", &[]);
        attribute(&game.world, game.hero, "helth");
    }

    #[test]
    #[should_panic = "unknown value `charg` (the nearest is `charge`)"]
    fn an_unknown_value_panics() {
        let rules = common().toml("test.toml", "abilities.peek.steps = [{ do = 'peek' }]");
        let rules = rules.step("peek", [], |action| {
            Ok(action.value("charg").map_or(Progress::Done, |_| Progress::Cancel))
        });
        Solo::with(rules, &["peek"]).tap("peek");
    }

    #[test]
    #[should_panic = "build it with `Rulebook::describe`"]
    fn a_tracker_panics_on_a_schema_with_no_cues() {
        CueTracker::new().update(World::new(&Schema::builder().build().unwrap()).end_tick());
    }
}

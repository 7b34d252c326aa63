//! Sides, shapes and auras.

use retake::{Entity, Spawn};
use retake_abilities::{Effects, Origin, Team, are_allies};

use crate::fog::{ALLY, CASTER, ENEMY, Fog};
use crate::solo::{Facing, Place, Solo};

/// The hero is at the origin and faces along y. The first two are allies.
const PLACES: [[f32; 2]; 7] =
    [[0.0, 1.0], [0.0, -4.0], [0.0, 2.0], [3.0, 3.0], [3.1, 3.0], [-1.0, 8.0], [0.5, -0.5]];

fn field(rules: &str) -> (Solo, [Entity; 7]) {
    let mut game = Solo::new(rules, &["a"]);
    game.world.despawn(game.foe).unwrap();
    game.world.set(game.hero, &Place([0.0, 0.0])).unwrap();
    game.world.set(game.hero, &Facing(90.0)).unwrap();
    let others = PLACES.map(|place| game.add(place));
    for (entity, team) in [(game.hero, 1), (others[0], 1), (others[1], 1), (others[2], 2)] {
        game.world.set(entity, &Team(team)).unwrap();
    }
    (game, others)
}

#[test]
fn targets_are_chosen_by_side_and_shape() {
    for (keys, expected) in [
        ("side = 'allies'", &[0, 1][..]),
        ("side = 'enemies', radius = 3", &[2, 6]),
        ("angle = 90, radius = 5", &[0, 2, 3]),
        ("angle = 270, side = 'enemies', radius = 2", &[2, 6]),
        ("angle = 10, forward = '-x'", &[1]),
        ("length = 8, width = 2", &[0, 2, 5]),
        ("length = 7.9, width = 2, side = 'enemies'", &[2]),
        ("where = { attribute = 'health', below = 1 }", &[]),
        ("limit = 1, side = 'allies' }, { do = 'targets', around = 'target', radius = 1", &[0, 2]),
    ] {
        let (mut game, others) = field(&format!(
            "abilities.a.steps = [{{ do = 'targets', {keys} }}, {{ do = 'apply', effect = 'sting', to = 'targets' }}]"
        ));
        game.tap("a");
        let stung: Vec<_> = (0..7).filter(|&it| game.of(others[it], "health") == 90.0).collect();
        assert_eq!((&stung[..], game.value("health")), (expected, 100.0), "{keys}");
    }
}

#[test]
fn a_spawn_is_on_its_actors_team_and_with_no_team_an_owner_makes_allies() {
    let (mut game, others) = field("abilities.a.steps = [{ do = 'spawn', template = 'pet' }]");
    game.tap("a");
    let pet = game.world.iter::<Origin>().next().unwrap().0;
    assert!(are_allies(&game.world, pet, others[0]) && !are_allies(&game.world, pet, others[2]));
    let [a, b, c] =
        [1, 1, 2].map(|it| game.world.spawn_with(Spawn::new("unit").owner(it)).unwrap());
    assert!(are_allies(&game.world, a, b) && !are_allies(&game.world, a, c));
    assert!(!are_allies(&game.world, others[3], others[4]));
}

const AURA: &str = r#"
abilities.a.steps = [{ do = "apply", effect = "banner" }]
effects.banner = { duration = 20, aura = { effect = "rallied", radius = [3, 5], side = "allies", include_self = true } }
effects.rallied = { duration = "endless", modifiers = [{ attribute = "health", add = [-10, -20] }] }
"#;

#[test]
fn an_aura_gives_its_effect_to_those_in_it_and_takes_it_when_they_leave_or_it_ends() {
    let (mut game, [near, far, enemy, ..]) = field(AURA);
    let hero = game.hero;
    let health = |game: &Solo| [hero, near, far, enemy].map(|it| game.of(it, "health"));
    game.hold(&["a"], 1);
    assert_eq!(health(&game), [90.0, 90.0, 100.0, 100.0]);
    game.world.set(hero, &Place([0.0, -2.5])).unwrap();
    game.wait(1);
    assert_eq!(health(&game), [90.0, 100.0, 90.0, 100.0]);
    game.run().set_level(hero, "a", 2).unwrap();
    game.tap("a");
    assert_eq!(health(&game), [80.0, 80.0, 80.0, 100.0]);
    game.wait(199);
    assert_eq!(health(&game), [100.0; 4]);
}

#[test]
fn a_smaller_aura_leaves_a_larger_one_of_the_same_effect_on() {
    let (mut game, [near, far, ..]) = field(
        r#"
        abilities.a.steps = [{ do = "apply", effect = "wide" }, { do = "apply", effect = "close" }]
        [effects]
        wide = { duration = 9, aura = { effect = "marked", radius = 6 } }
        close = { duration = 9, aura = { effect = "marked", radius = 1.5 } }
        marked = { duration = "endless", modifiers = [{ attribute = "health", add = -10 }] }
        "#,
    );
    game.tap("a");
    game.wait(5);
    assert_eq!([near, far].map(|it| game.of(it, "health")), [90.0; 2]);
}

#[test]
fn an_effect_with_a_duration_lingers_also_when_the_carrier_has_gone() {
    let (mut game, [near, ..]) = field(&AURA.replace("\"endless\"", "0.5"));
    game.tap("a");
    game.wait(20);
    game.world.despawn(game.hero).unwrap();
    game.wait(5);
    assert_eq!(game.of(near, "health"), 90.0);
    game.wait(1);
    assert_eq!(game.of(near, "health"), 100.0);
}

#[test]
fn those_who_walk_through_an_aura_cost_its_owner_no_correction() {
    let mut fog = Fog::new(AURA, &["a"]);
    for (seat, team) in [(CASTER, 1), (ALLY, 1), (ENEMY, 2)] {
        fog.world.set(fog.pawn(seat), &Team(team)).unwrap();
    }
    fog.run(20);
    let before = fog.seats[CASTER].client.stats().corrections;
    fog.cast("a");
    let stacks = |fog: &Fog, seat: usize| {
        Effects::of(fog.seats[seat].client.predicted(), fog.pawn(seat)).stacks("rallied")
    };
    for is_near in [true, false].repeat(10) {
        for seat in [ALLY, ENEMY] {
            fog.world
                .set(fog.pawn(seat), &Place([if is_near { 102.0 } else { 110.0 }, 0.0]))
                .unwrap();
        }
        fog.run(25);
        assert_eq!(
            [CASTER, ALLY, ENEMY].map(|seat| stacks(&fog, seat)),
            [1, u32::from(is_near), 0]
        );
    }
    assert_eq!(fog.seats[CASTER].client.stats().corrections, before);
}

//! Sides, shapes and auras.

use retake::{Entity, Spawn};
use retake_abilities::{Effects, Origin, Run, Team, are_allies};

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

#[test]
fn auras_in_a_crowd_reach_exactly_those_within_their_radius() {
    let rules = "effects.banner = { duration = 9, aura = { effect = 'near', radius = [1, 2, 9] } }
        effects.near.duration = 'endless'";
    let mut game = Solo::new(rules, &[]);
    // A square of 9 by 9, a metre apart, whose middle is the origin.
    let crowd = (0..81).map(|it| game.add([it % 9 - 4, it / 9 - 4].map(|part| part as f32)));
    let crowd: Vec<_> = crowd.collect();
    for (carrier, level) in [(0, 1.0), (40, 2.0), (80, 3.0)] {
        game.run().apply(crowd[carrier], "banner", None, &[("ability_level", level)]).unwrap();
    }
    game.wait(1);
    let reached = [0, 40, 80].map(|carrier| {
        let has_it = |entity: &&Entity| {
            Effects::of(&game.world, **entity).iter().any(|it| it.source == Some(crowd[carrier]))
        };
        crowd.iter().filter(has_it).count()
    });
    // From a corner, the rows within 9 m have 9, 9, 9, 9, 9, 8, 7, 6 and 5, with the carrier.
    assert_eq!(reached, [2, 12, 70]);
}

#[test]
fn an_aura_finds_those_who_moved_or_came_earlier_in_the_same_run() {
    let (mut game, [_, far, ..]) = field(AURA);
    let (hero, newcomer) = (game.hero, game.world.spawn("other"));
    game.world.set(newcomer, &Place([1.0, 0.0])).unwrap();
    game.world.set(newcomer, &Team(1)).unwrap();
    let mut run = game.run();
    let has_it =
        |run: &Run<'_>| [far, newcomer].map(|it| Effects::of(run.world(), it).stacks("rallied"));
    run.tick(hero, &["a"]).unwrap();
    assert_eq!(has_it(&run), [0, 0]);
    run.add_attribute(newcomer, "health").unwrap();
    run.tick(hero, &[]).unwrap();
    assert_eq!(has_it(&run), [0, 1]);
    for (place, stacks) in [(50.0, 0), (1.0, 1)] {
        run.world_mut().set(far, &Place([place, 0.0])).unwrap();
        run.tick(hero, &[]).unwrap();
        assert_eq!(has_it(&run), [stacks, 1]);
    }
}

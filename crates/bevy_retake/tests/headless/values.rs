use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use bevy::prelude::*;
use bevy_camera::visibility::Visibility;
use bevy_retake::prelude::*;
use bevy_retake::retake::{Audience, Filter};

use crate::game::*;

#[derive(Reflect, Clone, Debug, PartialEq)]
enum Order {
    Wait,
    Go(Vec2, bool),
    Carry { load: Vec<String> },
}

#[derive(Reflect, Clone, Debug, PartialEq, Eq, Hash)]
struct Cell(i8, i8);

#[derive(Component, Reflect, Clone, Debug, PartialEq)]
struct Everything {
    small: (u8, i64, char),
    bytes: Vec<u8>,
    orders: Vec<Order>,
    slots: [Option<u16>; 2],
    twice: Option<Option<bool>>,
    grid: HashMap<Cell, BTreeMap<String, Vec<u32>>>,
    flags: HashSet<u64>,
    turn: Quat,
    wait: Duration,
    timer: Timer,
}

/// Plays back each value after each other one.
pub fn round_trip<C>(register: impl Fn(&mut App), values: &[C])
where
    C: Component + Clone + PartialEq + std::fmt::Debug,
{
    let mut live = game_with(&register);
    let ada = live.spawn(ship("Ada"));
    for value in values {
        live.edit(ada).insert(value.clone());
        live.ticks(1);
    }
    let replay = live.replay();
    let mut app = game_with(&register);
    for (first, expected) in values.iter().enumerate() {
        let back = TICK * (values.len() - 1 - first) as u32;
        let player = app.play(ReplayPlayer::new(replay.clone()).last(back));
        let ada = app.named(player, "Ada");
        assert_eq!(app.get(ada), Some(expected));
        for (tick, expected) in values.iter().enumerate() {
            app.seek(player, first as u64);
            app.seek(player, tick as u64);
            assert_eq!(app.get(ada), Some(expected));
        }
    }
}

#[test]
fn every_kind_of_reflected_value_comes_back() {
    let full = Everything {
        small: (255, i64::MIN, 'é'),
        bytes: vec![0, 255],
        orders: vec![Order::Carry { load: vec!["a".into(), "b".into()] }, Order::Go(Vec2::X, true)],
        slots: [Some(7), None],
        twice: Some(None),
        grid: [(Cell(1, -1), [("k".into(), vec![1, 2])].into()), (Cell(0, 0), [].into())].into(),
        flags: [3, u64::MAX].into(),
        turn: Quat::from_rotation_y(1.0),
        wait: Duration::new(3, 5),
        timer: Timer::from_seconds(2.0, TimerMode::Repeating),
    };
    let shorter = Everything {
        orders: vec![Order::Carry { load: vec!["c".into()] }],
        slots: [None, Some(1)],
        twice: Some(Some(true)),
        grid: [(Cell(1, -1), [("m".into(), vec![])].into())].into(),
        flags: [4].into(),
        ..full.clone()
    };
    let other =
        Everything { orders: vec![Order::Wait], twice: None, grid: [].into(), ..full.clone() };
    round_trip(|app| _ = app.record::<Everything>(), &[full, shorter, other]);
}

#[test]
fn markers_enums_and_immutable_components_come_back() {
    #[derive(Component, Reflect, Clone, Debug, PartialEq)]
    struct Boss;

    #[derive(Component, Reflect, Clone, Debug, PartialEq)]
    #[component(immutable)]
    enum Team {
        Red,
        Numbered(u8),
    }
    round_trip(|app| _ = app.record::<Boss>(), &[Boss]);
    round_trip(|app| _ = app.record::<Team>(), &[Team::Red, Team::Numbered(1), Team::Numbered(2)]);
    round_trip(|_| {}, &[Visibility::Hidden, Visibility::Visible]);
}

/// Stands for a type from another crate.
#[derive(Component, Reflect, Default, Debug)]
#[reflect(Default)]
struct Lamp {
    beam: Beam,
    image: Handle<ReplayAsset>,
    cached: u32,
    battery: u8,
}

#[derive(Reflect, Default, Debug)]
struct Beam {
    reach: f32,
    offset: Vec3,
}

#[test]
fn a_foreign_type_takes_its_options_at_registration() {
    let register = |app: &mut App| {
        let options = Options::new()
            .name("Light")
            .precision(0.5)
            .field("beam.reach", |field| field.precision(0.1).role("radius"))
            .field("battery", |field| field.audience(Audience::Server).default(9_u8))
            .skip("image")
            .skip("cached");
        app.record_with::<Lamp>(options);
    };
    let mut live = game_with(register);
    let beam = Beam { reach: 1.234, offset: Vec3::splat(1.3) };
    let ada = live.spawn((ship("Ada"), Lamp { beam, cached: 5, battery: 1, ..default() }));
    live.ticks(2);
    live.edit(ada).get_mut::<Lamp>().unwrap().beam.reach = 3.0;
    live.ticks(2);
    let public = live.replay().clip().filter(Filter::new().public()).write(Vec::new()).unwrap();
    let public = Replay::from_bytes(public).unwrap();
    assert!(format!("{:?}", public.schema().component("Light").unwrap()).contains("radius"));

    let mut app = game_with(register);
    let player = app.play(ReplayPlayer::new(public));
    let ada = app.named(player, "Ada");
    let lamp = app.get::<Lamp>(ada).unwrap();
    assert_eq!((lamp.beam.reach, lamp.beam.offset.x, lamp.cached, lamp.battery), (1.2, 1.5, 0, 9));
    app.edit(ada).get_mut::<Lamp>().unwrap().cached = 77;
    app.seek(player, 3);
    let lamp = app.get::<Lamp>(ada).unwrap();
    assert_eq!((lamp.beam.reach, lamp.cached), (3.0, 77));
}

#[test]
fn old_replay_plays_in_new_build() {
    #[derive(Component, Reflect, Debug, PartialEq)]
    #[reflect(Default)]
    struct Hull {
        points: i64,
        armour: f32,
    }
    impl Default for Hull {
        fn default() -> Self {
            Self { points: 0, armour: 2.5 }
        }
    }
    #[derive(Component, Reflect)]
    struct Body {
        hp: u8,
        rust: bool,
    }
    let mut old = game_with(|app| _ = app.record::<Body>());
    old.spawn((ship("Ada"), Body { hp: 40, rust: true }));
    old.ticks(2);

    let mut new = game_with(|app| {
        app.record_with::<Hull>(Options::new().was("Body").field("points", |it| it.was("hp")));
        app.describe(|schema| schema.template_was("vessel", "ship")).listen::<TemplateSpawned>();
    });
    let player = new.play(ReplayPlayer::new(old.replay()));
    let ada = new.named(player, "Ada");
    assert_eq!(new.get(ada), Some(&Hull { points: 40, armour: 2.5 }));
    assert_eq!(&*new.seen::<TemplateSpawned>()[0].template, "vessel");
}

#[test]
#[should_panic(expected = "in `beam.wide` cannot be recorded: leave its field out")]
fn a_field_that_cannot_be_recorded_is_named() {
    #[derive(Reflect)]
    struct Beam {
        wide: u128,
    }
    #[derive(Component, Reflect)]
    struct Torch {
        beam: Beam,
    }
    App::new().record::<Torch>();
}

#[test]
#[should_panic(expected = "cannot record `Health`: there is no field `hp` among [value]")]
fn a_misspelt_field_is_named() {
    App::new().record_with::<Health>(Options::new().field("hp", |field| field));
}

#[test]
#[should_panic(expected = "which contains itself")]
fn a_recursive_type_is_refused() {
    #[derive(Component, Reflect)]
    #[reflect(no_field_bounds)]
    struct Tree {
        branches: Vec<Tree>,
    }
    App::new().record::<Tree>();
}

#[test]
fn every_kind_of_plain_field_comes_back() {
    #[derive(Reflect, Clone, Debug, PartialEq)]
    struct Nothing;

    #[derive(Reflect, Clone, Debug, PartialEq)]
    struct Metres(f64);

    #[derive(Component, Reflect, Clone, Debug, PartialEq)]
    struct Plain {
        integers: (i8, u16, i32, u64, isize),
        nothing: Nothing,
        length: Metres,
        vectors: (Vec2, Vec3A, Vec4),
        visibility: Visibility,
        wait: Duration,
        is_on: bool,
    }
    let low = Plain {
        integers: (i8::MIN, 0, i32::MIN, 0, isize::MIN),
        nothing: Nothing,
        length: Metres(-0.1),
        vectors: (Vec2::X, Vec3A::Y, Vec4::W),
        visibility: Visibility::Hidden,
        wait: Duration::ZERO,
        is_on: false,
    };
    let high = Plain {
        integers: (i8::MAX, u16::MAX, i32::MAX, u64::MAX, isize::MAX),
        nothing: Nothing,
        length: Metres(1e300),
        vectors: (Vec2::NEG_Y, Vec3A::splat(0.3), Vec4::ONE),
        visibility: Visibility::Visible,
        wait: Duration::MAX,
        is_on: true,
    };
    round_trip(|app| _ = app.record::<Plain>(), &[low, high]);
}

#[test]
fn a_refused_value_among_many_costs_only_its_row_and_names_its_entity() {
    let mut live = game();
    let ships: Vec<_> = (0..300).map(|n| live.spawn((ship("Ada"), Speed(n as f32)))).collect();
    live.ticks(1);
    // In the same tick the game replaces one ship, and the rules take another away.
    live.edit(ships[3]).despawn();
    let successor = live.spawn((ship("Bob"), Speed(7.0)));
    let removed = live.live().id(ships[4]).unwrap();
    live.world_mut().resource_mut::<LiveWorld>().world_mut().despawn(removed).unwrap();
    live.edit(ships[200]).get_mut::<Transform>().unwrap().translation.y = f32::NAN;
    live.ticks(1);

    let blamed: Vec<_> = live.seen::<RetakeError>().iter().map(|error| error.entity).collect();
    assert_eq!(blamed, [Some(ships[200])]);
    let live = live.live();
    let field = live.schema().component_handle("Transform").unwrap().field("translation").unwrap();
    let x = |entity| {
        let mut translation = [0.0_f32; 3];
        live.world().read(&field, &[live.id(entity)?], &mut translation).unwrap();
        Some(translation[0])
    };
    assert_eq!(x(successor), Some(7.0));
    for (n, &ship) in ships.iter().enumerate() {
        let expected = match n {
            3 | 4 => None,
            200 => Some(200.0),
            _ => Some(2.0 * n as f32),
        };
        assert_eq!(x(ship), expected, "ship {n}");
    }
}

#[test]
fn every_float_of_many_rows_is_captured_wherever_it_lies() {
    #[derive(Component, Reflect, Clone, Debug, PartialEq)]
    #[component(storage = "SparseSet")]
    struct Wide(f32, Vec2, u8, Vec3, f64, Vec3A, Vec4, Quat, Vec3, (f32, Vec2));

    let wide = |n: usize, tick: usize| {
        let at = |place: usize| (1000 * n + 100 * tick + place) as f32;
        Wide(
            at(0),
            Vec2::new(at(1), at(2)),
            (n + tick) as u8,
            Vec3::new(at(3), at(4), at(5)),
            at(6).into(),
            Vec3A::new(at(7), at(8), at(9)),
            Vec4::new(at(10), at(11), at(12), at(13)),
            Quat::from_array(Vec4::AXES[(n + tick) % 4].to_array()),
            Vec3::new(at(14), at(15), at(16)),
            (at(17), Vec2::new(at(18), at(19))),
        )
    };
    // Capture goes in blocks of 64 rows, which here also span two archetypes.
    for count in [1, 63, 64, 65, 128, 130] {
        let mut live = game_with(|app| _ = app.record::<Wide>());
        let mut entities = Vec::new();
        for n in 0..count {
            entities.push(live.spawn((Recorded::default(), wide(n, 0))));
            if n % 3 == 0 {
                live.edit(entities[n]).insert(Health(1));
            }
        }
        live.ticks(1);
        for (n, &entity) in entities.iter().enumerate() {
            live.edit(entity).insert(wide(n, 1));
        }
        live.ticks(1);
        let replay = live.replay();
        let player = live.play(ReplayPlayer::new(replay));
        for tick in [0, 1] {
            live.seek(player, tick as u64);
            for (n, &entity) in entities.iter().enumerate() {
                let id = live.live().id(entity).unwrap();
                let shown = live.get::<ReplayPlayer>(player).unwrap().entity(id).unwrap();
                assert_eq!(live.get(shown), Some(&wide(n, tick)), "row {n} of {count}");
            }
        }
    }
}

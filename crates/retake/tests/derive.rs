//! Derived types describe themselves, and come back from a world and a replay as they went in.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::fmt::Debug;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use retake::{
    Audience, Blend, Definition, Entity, ErrorKind, Field, Limits, Player, Recorder, Replay,
    Replicate, Schema, Type, Value, Variant, World,
};

fn world_of<T: Replicate>() -> (World, Entity) {
    let mut world = World::new(&Schema::builder().component::<T>().build().unwrap());
    let entity = world.spawn("thing");
    (world, entity)
}

fn stored<T: Replicate>(value: &T) -> T {
    let (mut world, entity) = world_of::<T>();
    world.set(entity, value).unwrap();
    world.get(entity).unwrap()
}

/// What a component holds when none of its fields is given.
fn unset<T: Replicate>() -> T {
    let (mut world, entity) = world_of::<T>();
    world.set_value(entity, &T::definition().name, &Value::Struct(Vec::new())).unwrap();
    world.get(entity).unwrap()
}

/// Holds each value against the world, the untyped API and a replay.
fn round_trip<T: Replicate + PartialEq + Debug>(values: &[T]) {
    let name = T::definition().name;
    let schema = Schema::builder().component::<T>().event::<T>().build().unwrap();
    let mut world = World::new(&schema);
    let (entity, copy) = (world.spawn("thing"), world.spawn("copy"));
    let mut recorder = Recorder::new(Vec::new(), &schema).unwrap();
    for value in values {
        world.set(entity, value).unwrap();
        assert_eq!(world.get::<T>(entity).as_ref(), Some(value));
        let untyped = world.row(entity, &name).unwrap().to_value();
        world.set_value(copy, &name, &untyped).unwrap();
        let (row, copied) = (world.row(entity, &name).unwrap(), world.row(copy, &name).unwrap());
        assert_eq!(copied.changed_since(row), Value::Struct(Vec::new()));
        world.emit(value).unwrap();
        recorder.record(world.end_tick()).unwrap();
    }
    let replay = Replay::from_bytes(recorder.finish().unwrap()).unwrap();
    let mut player = Player::new(&replay, &schema);
    for value in values {
        let frame = player.step().unwrap().unwrap();
        assert_eq!(frame.world().get::<T>(entity).as_ref(), Some(value));
        assert_eq!(frame.events()[0].get::<T>().as_ref(), Some(value));
    }
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
enum Stance {
    Prone,
    #[default]
    #[retake(name = "standing", was = "Idle")]
    Standing,
    Aiming(#[retake(precision = 0.5)] f32, Option<Entity>),
    Casting {
        spell: String,
    },
}

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Score(i16);

#[derive(Replicate, Debug, Default, PartialEq)]
struct Marker;

#[test]
fn numbers_and_text_round_trip() {
    #[derive(Replicate, Debug, Default, PartialEq)]
    struct Scalars {
        signed: (i8, i16, i32, i64, isize),
        unsigned: (u8, u16, u32, u64, usize),
        rest: (bool, f32, f64, Duration),
        text: (String, Box<str>, Arc<str>, Vec<u8>),
    }
    let extremes = Scalars {
        signed: (i8::MIN, i16::MIN, i32::MIN, i64::MIN, isize::MIN),
        unsigned: (u8::MAX, u16::MAX, u32::MAX, u64::MAX, usize::MAX),
        rest: (true, f32::NEG_INFINITY, 0.1, Duration::MAX),
        text: ("naïve café".into(), "8 bytes!".into(), "".into(), (0..=255).collect()),
    };
    round_trip(&[Scalars::default(), extremes, Scalars::default()]);
}

#[test]
fn collections_round_trip() {
    #[derive(Replicate, Debug, Default, PartialEq)]
    struct Bag {
        floats: ([f32; 1], [f32; 3], [f32; 5]),
        arrays: ([[u8; 2]; 2], [String; 0]),
        lists: (Vec<Option<Stance>>, VecDeque<u8>, Box<[Marker]>),
        maps: (HashMap<String, Vec<Score>>, BTreeMap<Option<u64>, bool>),
        sets: (HashSet<Score>, BTreeSet<(String, i8)>),
        boxed: Option<Box<Stance>>,
    }
    let full = Bag {
        floats: ([1.0], [1.0, 2.0, 3.0], [0.5; 5]),
        arrays: ([[1, 2], [3, 4]], []),
        lists: (
            vec![None, Some(Stance::Aiming(1.5, None))],
            [7, 8].into(),
            [Marker, Marker].into(),
        ),
        maps: (
            (0..20).map(|i| (format!("key {i}"), vec![Score(i); i as usize])).collect(),
            [(None, true), (Some(u64::MAX), false), (Some(1), true)].into(),
        ),
        sets: ((-9..9).map(Score).collect(), [("b".into(), -1), ("a".into(), 2)].into()),
        boxed: Some(Box::new(Stance::Casting { spell: "frost".into() })),
    };
    round_trip(&[Bag::default(), full, Bag::default()]);
}

#[test]
fn every_kind_of_type_round_trips() {
    #[derive(Replicate, Debug, PartialEq)]
    struct Pair(u8, #[retake(skip)] (), String);
    #[derive(Replicate, Debug, PartialEq)]
    struct Generic<T, M, const N: usize> {
        items: [T; N],
        #[retake(skip)]
        marker: PhantomData<M>,
    }
    round_trip(&[Marker]);
    round_trip(&[Score(-3), Score(4)]);
    round_trip(&[Pair(1, (), "one".into())]);
    round_trip(&[Stance::Prone, Stance::Aiming(2.5, Entity::from_id(9)), Stance::Standing]);
    round_trip(&[Generic::<f32, std::fs::Permissions, 2> {
        items: [1.0, 2.0],
        marker: PhantomData,
    }]);

    let names = |definition: Definition| {
        Vec::from_iter(definition.fields.into_iter().map(|field| field.name))
    };
    assert_eq!(names(Pair::definition()), ["0", "2"]);
    assert_eq!(names(Score::definition()), ["value"]);
    assert_eq!(names(Stance::definition()), ["value"]);
}

#[test]
fn references_are_null_when_empty() {
    #[derive(Replicate, Debug, Default, PartialEq)]
    struct Links(Entity, Option<Entity>, u8);
    let other = Entity::from_id(77);
    round_trip(&[Links(Entity::PLACEHOLDER, None, 1), Links(other.unwrap(), other, 2)]);
    assert_eq!(Links::definition().fields[1], Field::new("1", Type::Entity));

    let (mut world, entity) = world_of::<Links>();
    world.set(entity, &Links::default()).unwrap();
    assert_eq!(world.row(entity, "Links").unwrap().to_value().get("0"), Some(&Value::Null));
}

#[test]
fn foreign_types_go_through_mint_or_via() {
    #[derive(Replicate, Debug, PartialEq)]
    struct Foreign {
        point: mint::Point3<f32>,
        cell: mint::Vector2<i32>,
        turn: mint::Quaternion<f32>,
        #[retake(via = "u32", default = std::net::Ipv4Addr::BROADCAST)]
        address: std::net::Ipv4Addr,
    }
    let types = Vec::from_iter(Foreign::definition().fields.iter().map(|field| field.ty.name()));
    assert_eq!(types, ["vec3", "list", "quat", "u64"]);
    assert!(unset::<Foreign>().address.is_broadcast());
    round_trip(&[Foreign {
        point: [1.0, 2.0, 3.0].into(),
        cell: [-1, 1].into(),
        turn: [0.6, 0.0, 0.0, 0.8].into(),
        address: [1, 2, 3, 4].into(),
    }]);
}

#[test]
fn attributes_reach_the_definition() {
    #[derive(Replicate, Default)]
    #[retake(name = "Body", was = "Pawn", was = "Actor", audience = "team", version = 3)]
    struct Renamed {
        #[retake(name = "at", precision = 0.01, role = "position")]
        position: [f32; 3],
        #[retake(rate_of = "at", blend = "step", audience = "owner")]
        velocity: [f32; 3],
        #[retake(role = "rotation", precision = 0.001)]
        rotation: [f32; 4],
        #[retake(quat)]
        bones: Vec<Option<[f32; 4]>>,
        #[retake(was = "kind")]
        r#type: Score,
        stance: Stance,
    }
    let aiming = [Field::new("0", Type::F32).precision(0.5), Field::new("1", Type::Entity)];
    let stances = vec![
        Variant::new("Prone", []),
        Variant::new("standing", []).was("Idle"),
        Variant::new("Aiming", aiming),
        Variant::new("Casting", [Field::new("spell", Type::String)]),
    ];
    let fields = [
        Field::new("at", Type::Vec3).precision(0.01).role("position"),
        Field::new("velocity", Type::Vec3)
            .rate_of("at")
            .blend(Blend::Step)
            .audience(Audience::Owner),
        Field::new("rotation", Type::Quat).precision(0.001).role("rotation"),
        Field::new("bones", Type::list(Field::from(Type::Quat).optional())),
        Field::new("type", Type::I64).range(-32768..=32767).was("kind"),
        Field::new("stance", Type::Enum(stances))
            .default(Value::Enum("standing".into(), Vec::new())),
    ];
    let expected = Definition::new("Body", fields)
        .was("Pawn")
        .was("Actor")
        .audience(Audience::Team)
        .version(3);
    assert_eq!(Renamed::definition(), expected);
    assert_eq!(unset::<Renamed>().rotation, [0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn defaults_come_from_the_attribute_then_the_type() {
    #[derive(Replicate, Debug, PartialEq)]
    struct Unit {
        health: u8,
        #[retake(default = "nobody")]
        name: String,
        stance: Stance,
        #[retake(skip, default = 7)]
        cache: u128,
    }
    impl Default for Unit {
        fn default() -> Self {
            Self { health: 100, name: "unused".into(), stance: Stance::Prone, cache: 0 }
        }
    }
    #[derive(Replicate, Debug, Default, PartialEq)]
    enum Slot<T> {
        Full(T),
        #[default]
        Empty,
    }
    #[derive(Replicate, Debug, PartialEq)]
    struct Squad(Unit, Stance, Option<Stance>, [Slot<u8>; 1]);

    let unit = Unit { health: 100, name: "nobody".into(), stance: Stance::Prone, cache: 7 };
    assert_eq!(unset::<Squad>(), Squad(unit, Stance::Standing, None, [Slot::Empty]));
}

#[test]
fn a_type_keeps_its_audience_inside_another() {
    #[derive(Replicate, Debug, PartialEq)]
    #[retake(audience = "owner")]
    struct Card(u8);
    #[derive(Replicate, Debug, PartialEq)]
    struct Hand(Vec<Card>, #[retake(audience = "team")] Card, u8);
    let audiences = Vec::from_iter(Hand::definition().fields.iter().map(|field| field.audience));
    assert_eq!(audiences, [Audience::Owner, Audience::Owner, Audience::All]);
    round_trip(&[Hand(vec![Card(1)], Card(2), 3)]);
}

#[test]
fn precision_rounds_and_exact_floats_keep_their_bits() {
    #[derive(Replicate, Debug, PartialEq)]
    struct Rounded {
        #[retake(precision = 0.25)]
        path: Vec<(f64, [f32; 2])>,
        #[retake(precision = 10)]
        levels: Option<u8>,
        #[retake(quat, precision = 0.01)]
        turn: [f32; 4],
    }
    #[derive(Replicate)]
    struct Exact(f32);
    assert_eq!(
        stored(&Rounded {
            path: vec![(1.1, [0.3, -0.7])],
            levels: Some(47),
            turn: [0.0, 3.0, 0.0, 4.0]
        }),
        Rounded { path: vec![(1.0, [0.25, -0.75])], levels: Some(50), turn: [0.0, 0.6, 0.0, 0.8] }
    );
    for bits in [0x7f80_0001, 0x8000_0000, 1] {
        assert_eq!(stored(&Exact(f32::from_bits(bits))).0.to_bits(), bits);
    }
}

#[test]
fn a_refused_value_names_its_path_and_changes_nothing() {
    #[derive(Replicate, Debug, PartialEq)]
    struct Squad {
        stances: Vec<Stance>,
    }
    let mut limits = Limits::default();
    limits.value_bytes = 1024;
    let mut world =
        World::new(&Schema::builder().limits(limits).component::<Squad>().build().unwrap());
    let (entity, good) = (world.spawn("squad"), Squad { stances: vec![Stance::Prone] });
    world.set(entity, &good).unwrap();

    let error = world
        .set(entity, &Squad { stances: vec![Stance::Prone, Stance::Aiming(f32::NAN, None)] })
        .unwrap_err();
    assert!(error.to_string().contains("Squad.stances[1].Aiming.0: NaN"), "{error}");
    let error = world.set(entity, &Squad { stances: vec![Stance::Prone; 128] }).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert_eq!(world.get(entity), Some(good));
}

//! What a filter hides by a field's role, and by an event's own audience.

use retake::{
    Audience, Definition, Entity, Field, Filter, Mode, Player, Recorder, Replay, Replicate, Schema,
    Spawn, Type, World,
};

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
struct Radar {
    #[retake(role = "in_view")]
    nearest: Option<Entity>,
    #[retake(role = "in_view")]
    contacts: Vec<(Entity, u8)>,
    sweep: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
struct Noises(Vec<Noise>);

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
struct Noise {
    #[retake(role = "over_at")]
    ends: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
struct Spell {
    #[retake(role = "audience_in:Spells")]
    name: String,
    power: u8,
}

fn schema() -> Schema {
    let spells = [Field::new("curse", Type::Bool).audience(Audience::Owner)];
    let schema = Schema::builder().define_component(Definition::new("Spells", spells));
    let schema = schema.component::<Radar>().component::<Noises>().component::<Spell>();
    schema.event::<Spell>().event::<Noises>().emit_on_despawn(Some::<Noises>).build().unwrap()
}

/// Records ticks 0 to 9, with entities 1 and 2 of the players of those numbers.
fn record(mut step: impl FnMut(&mut World, u64, [Entity; 2])) -> Replay {
    let mut world = World::new(&schema());
    let pawns = [1, 2].map(|owner| world.spawn_with(Spawn::new("pawn").owner(owner)).unwrap());
    let mut recorder = Recorder::builder(&schema()).mode(Mode::Inline).start(Vec::new()).unwrap();
    for tick in 0..10 {
        step(&mut world, tick, pawns);
        recorder.record(world.end_tick()).unwrap();
    }
    Replay::from_bytes(recorder.finish().unwrap()).unwrap()
}

/// The values of a type in a clip of the file, as components in its last frame, and as events.
fn seen<T: Replicate>(replay: &Replay, filter: Filter) -> (Vec<T>, Vec<T>) {
    let clip = Replay::from_bytes(replay.clip().filter(filter).write(Vec::new()).unwrap()).unwrap();
    let (mut player, mut events) = (Player::new(&clip, &schema()), Vec::new());
    while let Some(frame) = player.step().unwrap() {
        events.extend(frame.events().iter().filter_map(|event| event.get::<T>()));
    }
    let world = player.world();
    (world.entities().filter_map(|info| world.get(info.id)).collect(), events)
}

fn player(owner: u64) -> Filter {
    Filter::new().seen_by(owner, [])
}

#[test]
fn a_reference_in_view_names_nothing_hidden() {
    let radar = |[own, other]: [Entity; 2]| Radar {
        nearest: Some(other),
        contacts: vec![(other, 1), (own, 2)],
        sweep: 5,
    };
    let mut ids = [Entity::PLACEHOLDER; 2];
    let replay = record(|world, _, pawns| {
        ids = pawns;
        world.set_audience(pawns[1], Audience::Owner).unwrap();
        world.set(pawns[0], &radar(pawns)).unwrap();
    });
    let veiled = Radar { nearest: None, contacts: vec![(ids[0], 2)], sweep: 5 };
    assert_eq!(seen::<Radar>(&replay, player(1)).0, [veiled]);
    assert_eq!(seen::<Radar>(&replay, player(2)).0, [radar(ids)]);
    let chosen = Filter::new().only_entities(|info| info.owner == Some(1));
    assert_eq!(seen::<Radar>(&replay, chosen).0, [radar(ids)]);
}

#[test]
fn what_was_over_out_of_view_is_not_brought_into_it() {
    let noises = |ends: &[Option<u64>]| Noises(ends.iter().map(|&ends| Noise { ends }).collect());
    let all = [Some(2), None, Some(5), Some(7)];
    for despawned_at in [5, 8, 99] {
        let replay = record(|world, tick, [pawn, _]| {
            match tick {
                0 => world.set_audience(pawn, Audience::Owner).unwrap(),
                2 => world.set(pawn, &noises(&all)).unwrap(),
                5 => world.set_audience(pawn, Audience::All).unwrap(),
                _ => {}
            }
            if tick == despawned_at {
                world.despawn(pawn).unwrap();
            }
        });
        for (filter, expected) in [(player(1), &all[..]), (player(2), &all[1..])] {
            let (components, events) = seen::<Noises>(&replay, filter);
            assert_eq!([components, events].concat(), [noises(expected)], "{despawned_at}");
        }
    }
}

#[test]
fn a_row_with_nothing_left_is_not_there() {
    let replay = record(|world, _, [pawn, _]| {
        world.set(pawn, &Noises(vec![Noise { ends: Some(2) }])).unwrap();
    });
    let in_view = Filter::new().only_during(|_| std::iter::once(5..10).collect());
    assert_eq!(seen::<Noises>(&replay, in_view).0, []);
}

#[test]
fn a_name_has_the_audience_that_the_schema_lists_for_it() {
    let spell = |name: &str| Spell { name: name.into(), power: 3 };
    let replay = record(|world, _, [first, second]| {
        world.set(first, &spell("curse")).unwrap();
        world.set(second, &spell("spark")).unwrap();
    });
    assert_eq!(seen::<Spell>(&replay, player(1)).0, [spell("curse"), spell("spark")]);
    assert_eq!(seen::<Spell>(&replay, player(2)).0, [spell(""), spell("spark")]);
}

#[test]
fn one_event_can_have_a_narrower_audience_than_its_type() {
    let replay = record(|world, tick, [pawn, _]| {
        let audiences = [Audience::All, Audience::Team, Audience::Owner, Audience::Server];
        if tick == 6 {
            world.despawn(pawn).unwrap();
        }
        for (power, audience) in (0..).zip(audiences).filter(|_| tick == 3 || tick == 6) {
            world.emit_for(pawn, audience, &Spell { power, ..Spell::default() }).unwrap();
        }
    });
    let teammate = Filter::new().seen_by(2, [1]);
    for (filter, count) in [(player(2), 1), (teammate, 2), (player(1), 3), (Filter::new(), 4)] {
        let powers: Vec<_> = seen::<Spell>(&replay, filter).1.iter().map(|it| it.power).collect();
        assert_eq!(powers, [0, 1, 2, 3][..count].repeat(2));
    }
}

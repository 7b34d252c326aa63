use retake::{Change, CopyMode, Entity, Replicate, Schema, Spawn, World};

#[derive(Replicate, Debug, PartialEq)]
struct Health(i32);

#[derive(Replicate)]
struct Hit(i32);

fn world(schema: &Schema, entities: &[(u64, &str, i32)]) -> World {
    let mut world = World::new(schema);
    for &(id, template, health) in entities {
        let id = world.spawn_with(Spawn::new(template).id(Entity::from_id(id).unwrap())).unwrap();
        world.set(id, &Health(health)).unwrap();
    }
    world
}

#[test]
fn a_copy_changes_only_what_differs_and_takes_the_open_events() {
    let schema = Schema::builder().component::<Health>().event::<Hit>().build().unwrap();
    let mut shown = world(&schema, &[(1, "elf", 10), (2, "orc", 10), (3, "rat", 1)]);
    shown.end_tick();
    let mut next = world(&schema, &[(1, "elf", 10), (2, "orc", 4), (9, "bat", 1)]);
    next.emit(&Hit(6)).unwrap();
    shown.copy_from(&next).unwrap();

    let frame = shown.end_tick();
    assert_eq!((frame.world(), frame.events().len()), (&next, 1));
    let mut changed: Vec<_> = frame.changes().of::<Health>().map(|(id, ..)| id.id()).collect();
    changed.sort_unstable();
    assert_eq!(changed, [2, 3, 9]);
    assert!(
        matches!(frame.changes().iter().last(), Some(Change::Despawned(rat)) if rat.id.id() == 3)
    );
    assert_eq!(shown.spawn("imp").id(), 10);
}

#[test]
fn a_copy_refuses_a_reused_id_and_another_schema() {
    let schema = Schema::builder().component::<Health>().build().unwrap();
    let mut shown = world(&schema, &[(1, "elf", 10)]);
    let reused = shown.copy_from(&world(&schema, &[(1, "orc", 5)])).unwrap_err();
    assert!(reused.to_string().starts_with("entity 1: "), "{reused}");
    assert!(shown.copy_from(&World::new(&Schema::builder().build().unwrap())).is_err());
    assert_eq!(shown, world(&schema, &[(1, "elf", 10)]));
}

#[test]
fn only_a_correction_brings_an_entity_back() {
    let schema = Schema::builder().component::<Health>().build().unwrap();
    let (mut shown, alive) = (World::new(&schema), world(&schema, &[(1, "elf", 10)]));
    for next in [&alive, &World::new(&schema)] {
        shown.copy_from(next).unwrap();
        shown.end_tick();
    }
    assert!(shown.copy_from(&alive).is_err());
    shown.copy_with(&alive, CopyMode::Correction).unwrap();
    assert_eq!(shown, alive);
}

#[test]
fn no_mode_gives_an_id_to_another_thing() {
    let schema = Schema::builder().component::<Health>().build().unwrap();
    let rollback = CopyMode::Rollback { by_view: &|_| true };
    for mode in [CopyMode::Capture, CopyMode::Correction, rollback] {
        let mut shown = world(&schema, &[(1, "elf", 10)]);
        assert!(shown.copy_with(&world(&schema, &[(1, "orc", 5)]), mode).is_err(), "{mode:?}");
        shown.copy_with(&world(&schema, &[(7, "bat", 1)]), mode).unwrap();
        assert_eq!(shown.spawn("imp").id(), 8, "{mode:?}");
    }
}

#[test]
fn a_copy_follows_by_changes_and_can_tell_when_it_missed_some() {
    let schema = Schema::builder().component::<Health>().build().unwrap();
    let (mut game, mut copy) = (world(&schema, &[(1, "elf", 10)]), World::new(&schema));
    let first = game.end_tick();
    copy.apply_changes(first.changes()).unwrap();
    let mark = first.mark();
    game.copy_from(&world(&schema, &[(4, "orc", 3)])).unwrap();
    let second = game.end_tick();
    assert_eq!(second.frames_since(&mark), Some(1));
    copy.apply_changes(second.changes()).unwrap();
    assert_eq!(copy, game);
    assert_eq!(copy.spawn("imp").id(), 5);
    assert_eq!(game.end_tick().frames_since(&mark), Some(2));
    assert_eq!(copy.end_tick().frames_since(&mark), None);
}

use retake::{Change, Entity, Replicate, Schema, Spawn, World};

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
    shown.correct_from(&alive).unwrap();
    assert_eq!(shown, alive);
}

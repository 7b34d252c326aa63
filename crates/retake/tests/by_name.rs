//! Reading a world with no Rust types, as the bindings to other languages do.

use retake::{Definition, Field, Row, Schema, Type, Value, World};

fn world() -> World {
    let fields = [Field::new("health", Type::I64).default(100), Field::new("name", Type::String)];
    let schema = Schema::builder().define_component(Definition::new("Body", fields));
    World::new(&schema.build().unwrap())
}

fn values(row: Option<Row<'_>>) -> Option<Vec<Value>> {
    row.map(|row| row.values().collect())
}

#[test]
fn a_frame_lasts_until_the_world_changes() {
    let mut world = world();
    assert!(world.frame().is_none());
    let hero = world.spawn("hero");
    world.end_tick();
    assert_eq!(world.frame().unwrap().changes().iter().count(), 1);
    world.set_value(hero, "Body", &Value::fields([("health", 1)])).unwrap();
    assert!(world.frame().is_none());
    world.end_tick();
    assert_eq!(world.frame().unwrap().tick(), 1);
    world.despawn(hero).unwrap();
    assert!(world.frame().is_none());
}

#[test]
fn rows_and_their_changes_are_found_by_name() {
    let mut world = world();
    let hero = world.spawn("hero");
    world.set_value(hero, "Body", &Value::fields([("name", "Ada")])).unwrap();
    world.end_tick();
    world.set_value(hero, "Body", &Value::fields([("health", 40)])).unwrap();
    let changes = world.end_tick().changes();
    let body = |health: i64| Some(vec![health.into(), "Ada".into()]);
    let seen = changes.of_named("Body").map(|(id, old, new)| (id, values(old), values(new)));
    assert_eq!(seen.collect::<Vec<_>>(), [(hero, body(100), body(40))]);
    assert_eq!(changes.of_named("Mind").count(), 0);
    let rows = world.iter_named("Body").map(|(id, row)| (id, values(Some(row))));
    assert_eq!(rows.collect::<Vec<_>>(), [(hero, body(40))]);
}

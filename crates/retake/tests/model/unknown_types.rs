//! A type that is not in the schema is a mistake, and not an absent component.

use retake::{Replicate, Schema, World};

#[derive(Replicate, Default)]
struct Stray(u8);

fn world() -> World {
    World::new(&Schema::builder().build().unwrap())
}

#[test]
#[should_panic(expected = "Stray")]
fn get_names_it() {
    let mut world = world();
    let entity = world.spawn("a");
    world.get::<Stray>(entity);
}

#[test]
#[should_panic(expected = "Stray")]
fn iter_names_it() {
    _ = world().iter::<Stray>();
}

#[test]
#[should_panic(expected = "Stray")]
fn changes_name_it() {
    _ = world().end_tick().changes().of::<Stray>();
}

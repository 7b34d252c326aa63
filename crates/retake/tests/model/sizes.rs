//! A file pays for what changed, and not for what could be foreseen.

use retake::{Definition, Field, Mode, Player, Recorder, Replay, Schema, Type, Value, World};

use crate::dice::Dice;

/// The bytes that 600 ticks take after the first. `capture` gives an entity's fields at a tick.
fn cost(
    fields: &[Field],
    entities: usize,
    mut capture: impl FnMut(usize, usize) -> Value,
) -> usize {
    let part = Definition::new("Part", fields.to_vec());
    let schema = Schema::builder().define_component(part).build().unwrap();
    let start = || Recorder::builder(&schema).mode(Mode::Inline).start(Vec::new()).unwrap();
    let (mut world, mut first, mut all) = (World::new(&schema), start(), start());
    let entities: Vec<_> = (0..entities).map(|_| world.spawn("thing")).collect();
    for tick in 0..=600 {
        for (number, &entity) in entities.iter().enumerate() {
            world.set_value(entity, "Part", &capture(tick, number)).unwrap();
        }
        let frame = world.end_tick();
        all.record(frame).unwrap();
        if tick == 0 {
            first.record(frame).unwrap();
        }
    }
    let all = all.finish().unwrap();
    let cost = all.len() - first.finish().unwrap().len();
    let mut player = Player::untyped(&Replay::from_bytes(all).unwrap());
    assert!(*player.seek_tick(600).unwrap().world() == world);
    cost
}

#[test]
fn a_still_world_is_not_rewritten() {
    let still = |_, number| Value::fields([("x", Dice(number as u64).bits())]);
    let cost = cost(&[Field::new("x", Type::U64)], 1000, still);
    assert!(cost < 600, "{cost} bytes");
}

#[test]
fn lists_are_stored_by_what_changed() {
    let mut dice = Dice(1);
    let mut items: Vec<u64> = (0..1000).map(|_| dice.bits()).collect();
    let cost = cost(&[Field::new("bag", Type::list(Type::U64))], 1, |tick, _| {
        let (at, other) = (dice.below(items.len()), dice.below(items.len()));
        match tick % 5 {
            0 => items.insert(at, dice.bits()),
            1 => _ = items.remove(at),
            2 => (items[at], items[other]) = (dice.bits(), dice.bits()),
            3 => items[at] = dice.bits(),
            _ => {
                items.remove(0);
                items.push(dice.bits());
            }
        }
        Value::fields([("bag", items.iter().copied().collect::<Value>())])
    });
    assert!(cost < 600 * 24, "{cost} bytes");
}

#[test]
fn maps_are_stored_by_what_changed() {
    let mut dice = Dice(2);
    let mut pairs: Vec<_> = (0..500).map(|_| (dice.bits(), dice.bits())).collect();
    let cost = cost(&[Field::new("stock", Type::map(Type::U64, Type::U64))], 1, |_, _| {
        pairs[dice.below(500)] = (dice.bits(), dice.bits());
        pairs[dice.below(500)].1 ^= 1;
        let pairs = pairs.iter().map(|&(key, value)| (key.into(), value.into()));
        Value::fields([("stock", Value::Map(pairs.collect()))])
    });
    assert!(cost < 600 * 40, "{cost} bytes");
}

#[test]
fn a_rate_field_makes_the_file_smaller() {
    let measure = |velocity: Field| {
        let (mut bodies, mut dice) = ([[[0.0_f32; 3]; 2]; 10], Dice(4));
        let position = Field::new("position", Type::Vec3).precision(0.01);
        cost(&[position, velocity], bodies.len(), |_, number| {
            let [position, velocity] = &mut bodies[number];
            for axis in 0..3 {
                velocity[axis] += 100.0 * dice.signed() as f32;
                position[axis] += velocity[axis] / 60.0;
            }
            Value::fields([("position", *position), ("velocity", *velocity)])
        })
    };
    let velocity = Field::new("velocity", Type::Vec3).precision(0.1);
    let (plain, rated) = (measure(velocity.clone()), measure(velocity.rate_of("position")));
    assert!(rated * 10 < plain * 8, "{rated} bytes with the rate, {plain} without");
}

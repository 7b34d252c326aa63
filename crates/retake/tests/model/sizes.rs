//! A file pays for what changed, and not for what could be foreseen.

use std::collections::BTreeMap;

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
    let mut rows = Vec::new();
    for tick in 0..=600 {
        for (number, &entity) in entities.iter().enumerate() {
            world.set_value(entity, "Part", &capture(tick, number)).unwrap();
        }
        rows.push(world.row(entities[0], "Part").unwrap().to_value());
        let frame = world.end_tick();
        all.record(frame).unwrap();
        if tick == 0 {
            first.record(frame).unwrap();
        }
    }
    let all = all.finish().unwrap();
    let cost = all.len() - first.finish().unwrap().len();
    let mut player = Player::untyped(&Replay::from_bytes(all).unwrap());
    for expected in rows {
        assert_eq!(
            player.step().unwrap().unwrap().world().row(entities[0], "Part").unwrap().to_value(),
            expected
        );
    }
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
    let measure = |velocity: Field, optional| {
        let (mut bodies, mut dice) = ([[[0.0_f32; 3]; 2]; 10], Dice(4));
        let mut position = Field::new("position", Type::Vec3).precision(0.01);
        position.optional = optional;
        cost(&[position, velocity], bodies.len(), |_, number| {
            let [position, velocity] = &mut bodies[number];
            for axis in 0..3 {
                velocity[axis] += 100.0 * dice.signed() as f32;
                position[axis] += velocity[axis] / 60.0;
            }
            Value::fields([("position", *position), ("velocity", *velocity)])
        })
    };
    for optional in [[false, false], [true, false], [false, true], [true, true]] {
        let mut velocity = Field::new("velocity", Type::Vec3).precision(0.1);
        velocity.optional = optional[0];
        let plain = measure(velocity.clone(), optional[1]);
        let rated = measure(velocity.rate_of("position"), optional[1]);
        assert!(rated * 10 < plain * 8, "{rated} bytes with the rate, {plain} without");
    }
}

#[test]
fn a_few_changes_to_a_large_map_cost_only_themselves() {
    let mut dice = Dice(5);
    let mut stock: BTreeMap<u64, u64> = (0..300).map(|key| (key * 4, dice.bits())).collect();
    let cost = cost(&[Field::new("stock", Type::map(Type::U64, Type::U64))], 1, |tick, _| {
        // With no three entries in a row the same, only the keys can keep the two maps in step.
        stock.values_mut().step_by(3).for_each(|value| *value ^= 1);
        if tick % 2 == 0 {
            _ = stock.insert(1, 0)
        } else {
            _ = stock.remove(&1)
        }
        Value::fields([(
            "stock",
            Value::Map(stock.iter().map(|(&k, &v)| (k.into(), v.into())).collect()),
        )])
    });
    assert!(cost < 600 * 120, "{cost} bytes");
}

#[test]
fn bytes_are_stored_by_the_runs_that_changed() {
    for (values, shifts) in [(256, false), (256, true), (2, false), (16, true)] {
        let mut dice = Dice(6);
        let mut bytes: Vec<u8> = (0..4000).map(|_| dice.below(values) as u8).collect();
        let cost = cost(&[Field::new("tiles", Type::Bytes)], 1, |_, _| {
            for _ in 0..4 {
                let (at, byte) = (dice.below(bytes.len()), dice.below(values) as u8);
                match dice.below(if shifts { 3 } else { 1 }) {
                    0 => bytes[at] = byte,
                    1 => bytes.insert(at, byte),
                    _ => _ = bytes.remove(at),
                }
            }
            Value::fields([("tiles", Value::Bytes(bytes.clone()))])
        });
        assert!(cost < 600 * 4 * 6, "{cost} bytes with {values} values");
    }
}

#[test]
fn any_edit_of_a_string_comes_back() {
    let (mut dice, mut text) = (Dice(7), Vec::new());
    cost(&[Field::new("log", Type::String)], 1, |_, _| {
        for _ in 0..dice.below(6) {
            let [start, from] = [(); 2].map(|()| dice.below(text.len() + 1));
            let end = text.len().min(start + dice.below(30));
            let fresh: Vec<char> = match dice.one_in(2) {
                true => text[from..].iter().take(dice.below(40)).copied().collect(),
                false => (0..dice.below(40)).map(|_| dice.pick(&['a', 'b', 'é', '😀'])).collect(),
            };
            text.splice(start..end, fresh);
        }
        Value::fields([("log", text.iter().collect::<String>())])
    });
}

#[test]
fn optional_numbers_and_fixed_lists_are_foreseen_like_plain_ones() {
    let measure = |field: Field, wrap: fn([f32; 3]) -> Value| {
        cost(&[field.precision(0.01)], 10, |tick, number| {
            let at = [1.0, 2.0, 3.0]
                .map(|speed| (tick as f32 * speed / 90.0 + number as f32).sin() * 500.0);
            Value::fields([("at", wrap(at))])
        })
    };
    let point = || Type::Struct(vec![Field::new("on", Type::Bool), Field::new("at", Type::Vec3)]);
    let plain = measure(Field::new("at", Type::Vec3), Value::from);
    for cost in [
        measure(Field::new("at", Type::Vec3).optional(), Value::from),
        measure(Field::new("at", Type::list(Type::F32)).length(3), Value::from_iter),
        measure(Field::new("at", point()).optional(), |at| Value::fields([("at", at)])),
        measure(Field::new("at", Type::list(Type::Vec3)).length(1).optional(), |at| {
            Value::from_iter([at])
        }),
    ] {
        assert!(cost * 10 < plain * 12, "{cost} bytes, and {plain} for a vector");
    }
}

#[test]
fn a_queue_of_fixed_length_pays_only_for_its_new_item() {
    let cost = cost(&[Field::new("trail", Type::list(Type::U64)).length(50)], 1, |tick, _| {
        Value::fields([(
            "trail",
            (tick..tick + 50).map(|at| Dice(at as u64).bits()).collect::<Value>(),
        )])
    });
    assert!(cost < 600 * 12, "{cost} bytes");
}

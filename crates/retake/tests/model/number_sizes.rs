//! Numbers code well when a game declares nothing about them, in few rows and in many.

use retake::{Definition, Field, Mode, Player, Recorder, Replay, Schema, Type, Value, World};

use crate::crowd::ENOUGH_FOR_COLUMNS;
use crate::dice::Dice;

/// Entities and ticks.
const WORLDS: [(usize, usize); 2] = [(4, 600), (ENOUGH_FOR_COLUMNS, 60)];

/// The bits that each row takes in each tick after the first, in each of the worlds.
///
/// `capture` gives an entity's fields at a tick.
fn bits<const N: usize>(
    fields: [Field; N],
    capture: impl Fn(usize, usize) -> [Value; N],
) -> [f64; 2] {
    let names = fields.each_ref().map(|field| field.name.clone());
    let schema = Schema::builder().define_component(Definition::new("Part", fields));
    let schema = schema.build().unwrap();
    WORLDS.map(|(count, ticks)| {
        let start = || Recorder::builder(&schema).mode(Mode::Inline).start(Vec::new()).unwrap();
        let (mut world, mut first, mut all) = (World::new(&schema), start(), start());
        let entities: Vec<_> = (0..count).map(|_| world.spawn("thing")).collect();
        for tick in 0..=ticks {
            for (number, &entity) in entities.iter().enumerate() {
                let fields = names.iter().cloned().zip(capture(tick, number));
                world.set_value(entity, "Part", &Value::Struct(fields.collect())).unwrap();
            }
            let frame = world.end_tick();
            all.record(frame).unwrap();
            if tick == 0 {
                first.record(frame).unwrap();
            }
        }
        let all = all.finish().unwrap();
        let bytes = all.len() - first.finish().unwrap().len();
        let mut player = Player::untyped(&Replay::from_bytes(all).unwrap());
        assert!(*player.seek_tick(ticks as u64).unwrap().world() == world);
        8.0 * bytes as f64 / (count * ticks) as f64
    })
}

/// The same for a single field.
fn bits_of<T: Into<Value>>(ty: Type, capture: impl Fn(usize, usize) -> T) -> [f64; 2] {
    bits([Field::new("x", ty)], |tick, number| [capture(tick, number).into()])
}

#[track_caller]
fn assert_within(bits: [f64; 2], most: [f64; 2]) {
    assert!(bits[0] <= most[0] && bits[1] <= most[1], "{bits:.2?} bits, not {most:.2?}");
}

/// It swings by 100 to each side, at a pace of its own.
fn swing(tick: usize, number: usize) -> f64 {
    let pace = (5 + number % 7) as f64 / 250.0;
    200.0 + 100.0 * (tick as f64 * pace + number as f64).sin()
}

/// From 1 to 2, so that an `f32` has 23 random bits.
fn noise(tick: usize, number: usize) -> f32 {
    (1.5 + Dice((tick as u64) << 32 | number as u64).signed() / 2.0) as f32
}

#[test]
fn floats_with_no_precision_pay_only_for_their_low_bits() {
    assert_within(bits_of(Type::F32, |tick, number| swing(tick, number) as f32), [9.0, 12.0]);
    assert_within(bits_of(Type::F64, swing), [39.0, 45.0]);
    assert_within(bits_of(Type::F32, noise), [26.0, 25.0]);
}

#[test]
fn a_double_that_holds_singles_costs_what_a_single_does() {
    let widened = |tick, number| f64::from(swing(tick, number) as f32);
    assert_within(bits_of(Type::F64, widened), [10.0, 11.0]);
}

#[test]
fn decimals_cost_about_what_a_declared_precision_does() {
    for scale in [1.0, 100.0] {
        let decimal = |tick, number| (swing(tick, number) * scale).round() / scale;
        let declared = Field::new("x", Type::F64).precision(1.0 / scale);
        let most = bits([declared], |tick, number| [decimal(tick, number).into()]);
        let most = most.map(|bits| bits + 1.5);
        assert_within(bits_of(Type::F64, decimal), most);
        assert_within(bits_of(Type::F32, |tick, number| decimal(tick, number) as f32), most);
    }
}

#[test]
fn one_odd_number_does_not_cost_the_other_decimals_anything() {
    let decimal = |tick, number| (swing(tick, number) * 1e4).round() / 1e4;
    let with_odd = |tick, number| match (tick, number) {
        (20, 0) => -7.01671e-15,
        _ => decimal(tick, number),
    };
    assert_within(bits_of(Type::F64, with_odd), bits_of(Type::F64, decimal).map(|bits| bits + 0.3));
}

#[test]
fn values_that_recur_cost_only_the_choice_among_them() {
    let pick = |tick, number| Dice((tick as u64) << 32 | number as u64).below(12);
    assert_within(bits_of(Type::F32, |tick, number| noise(pick(tick, number), 0)), [5.5, 5.0]);
    assert_within(
        bits_of(Type::F32, |tick, number| noise((tick + number * number) % 12, 0)),
        [1.0; 2],
    );
}

#[test]
fn a_field_that_equals_or_follows_another_is_nearly_free() {
    let most = bits_of(Type::F32, noise).map(|bits| bits + 0.5);
    for delay in [0, 1] {
        let fields = ["x", "y"].map(|name| Field::new(name, Type::F32));
        let both =
            |tick: usize, number| [tick + delay, tick].map(|tick| noise(tick, number).into());
        assert_within(bits(fields, both), most);
    }
}

#[test]
fn entities_that_equal_or_follow_another_pay_once() {
    let [few, many] = bits_of(Type::F32, noise);
    let once = [few / WORLDS[0].0 as f64 + 1.0, many / WORLDS[1].0 as f64 + 0.5];
    assert_within(bits_of(Type::F32, |tick, _| noise(tick, 0)), once);
    let carried = |tick, number| (Dice(tick as u64).below(1 << 23) + 77 * number * number) as u64;
    assert_within(bits_of(Type::U64, carried), once);
    let pairs = bits_of(Type::F32, |tick, number| noise(tick, number / 2));
    assert_within(pairs, [few, many].map(|bits| bits / 2.0 + 1.0));
}

#[test]
fn counters_are_nearly_free() {
    let counter = |tick, number| (tick * (1 + number % 5) + number * number) as u64;
    assert_within(bits_of(Type::U64, counter), [1.0, 0.5]);
    let micros = |tick, number| 1_700_000_000_000_000 + 16_667 * tick as u64 + number as u64;
    assert_within(bits_of(Type::U64, micros), [1.0, 0.5]);
    let animation = |tick, number| ((tick + number * number) % (20 + number % 9)) as u64;
    assert_within(bits_of(Type::U64, animation), [1.5, 1.5]);
}

#[test]
fn running_timers_are_nearly_free() {
    let start = |number| 20.0 * noise(0, number);
    let single = |tick, number| (0..tick).fold(start(number), |time, _| time + 1.0 / 60.0);
    assert_within(bits_of(Type::F32, single), [1.0, 1.0]);
    let double =
        |tick, number| (0..tick).fold(start(number).into(), |time: f64, _| time + 1.0 / 60.0);
    assert_within(bits_of(Type::F64, double), [1.0, 2.5]);
    let cooldown = |tick, number| 1.0 - ((tick + number * number) % 45) as f32 / 45.0;
    assert_within(bits_of(Type::F32, cooldown), [1.5, 1.5]);
}

#[test]
fn paths_that_bend_are_foreseen_with_no_rate() {
    let path =
        |tick, number| [Value::Vec3([0, 1, 2].map(|axis| swing(tick, 3 * number + axis) as f32))];
    assert_within(bits([Field::new("at", Type::Vec3).precision(0.01)], path), [9.5, 9.5]);
}

#[test]
fn timers_that_run_by_an_uneven_frame_time_and_are_set_back_cost_little() {
    let frame_time = |tick| f64::from(noise(tick, 0)) / 90.0;
    let timer = |tick: usize, number: usize| {
        let started = tick.checked_sub((tick + number * number) % 50);
        let first = started.map_or(noise(0, number).into(), |_| 2.0);
        (started.unwrap_or(0)..tick).fold(first, |left, tick| left - frame_time(tick))
    };
    assert_within(bits_of(Type::F64, timer), [15.0, 1.5]);
}

#[test]
fn a_column_of_doubles_that_copies_one_of_singles_is_nearly_free() {
    let fields = [Field::new("x", Type::F32), Field::new("y", Type::F64)];
    let both = |tick, number| [noise(tick, number).into(), f64::from(noise(tick, number)).into()];
    let ([_, both], [_, one]) = (bits(fields, both), bits_of(Type::F32, noise));
    assert!(both <= one + 0.5, "{both:.2} bits, and {one:.2} for one field");
}

#[test]
fn ids_that_recur_cost_only_the_choice_among_them() {
    let id = |tick, number| Dice(Dice((tick as u64) << 32 | number as u64).below(12) as u64).bits();
    assert_within(bits_of(Type::U64, id), [5.5, 5.0]);
}

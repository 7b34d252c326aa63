//! Setting rows in bulk gives what setting them one at a time does.

use std::collections::BTreeMap;

use retake::{
    CopyMode, Definition, Entity, Field, Mode, Player, Recorder, Replay, Replicate, RowBatch,
    Schema, Type, Value, World,
};

use crate::dice::Dice;

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
struct Limb {
    #[retake(precision = 0.5)]
    angle: f32,
    #[retake(quat, precision = 0.001, default = [0.0, 0.0, 0.0, 1.0])]
    turn: [f32; 4],
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
struct Body {
    #[retake(precision = 0.25)]
    position: [f32; 3],
    exact: [f32; 2],
    limb: Limb,
    #[retake(audience = "owner")]
    score: u64,
    pair: (bool, Option<i8>),
    #[retake(via = "f64")]
    name: Letters,
    label: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Letters(u8);

impl From<f64> for Letters {
    fn from(count: f64) -> Self {
        Self(count as u8)
    }
}

impl From<Letters> for f64 {
    fn from(letters: Letters) -> Self {
        letters.0.into()
    }
}

/// There are few bodies, so that rows often come back to what they were. Some need 64 bits.
fn body(number: usize) -> Body {
    let far = if number == 5 { 1e12 } else { 0.0 };
    Body {
        position: [number as f32 / 4.0, far, -1.0],
        exact: [0.1, (number / 2) as f32],
        limb: Limb { angle: (number % 2) as f32, turn: [0.0, 0.0, 0.0, 1.0] },
        score: if number == 4 { u64::MAX } else { 7 },
        pair: (number == 1, (number == 2).then_some(-3)),
        name: Letters(number as u8 / 3),
        label: "long ".repeat(number % 3 * 4),
    }
}

type Model = BTreeMap<Entity, Body>;

fn differences(old: &Model, new: &Model) -> Vec<(Entity, Option<Body>, Option<Body>)> {
    let all: BTreeMap<_, _> = old.keys().chain(new.keys()).map(|&id| (id, ())).collect();
    let pairs = all.keys().map(|id| (*id, old.get(id).cloned(), new.get(id).cloned()));
    pairs.filter(|(_, old, new)| old != new).collect()
}

fn play_tick(world: &mut World, model: &mut Model, live: &mut Vec<Entity>, dice: &mut Dice) {
    for _ in 0..dice.below(6) {
        let (index, variety) = (dice.below(live.len()), 1 + dice.below(6));
        match dice.below(8) {
            0 => {
                let entity = live.swap_remove(index);
                world.despawn(entity).unwrap();
                model.remove(&entity);
                live.push(world.spawn("late"));
            }
            1 => {
                world.remove::<Body>(live[index]).unwrap();
                model.remove(&live[index]);
            }
            2 => {
                model.insert(live[index], body(variety - 1));
                world.set(live[index], &model[&live[index]]).unwrap();
            }
            kind => {
                let count = dice.below(300);
                let chosen: Vec<_> = match kind {
                    3 => (0..count).map(|_| live[dice.below(20)]).collect(),
                    4 => live.iter().rev().step_by(index + 1).take(count).copied().collect(),
                    _ => live.iter().skip(index % 3 * 100).take(count).copied().collect(),
                };
                let values: Vec<_> =
                    chosen.into_iter().map(|id| (id, body(dice.below(variety)))).collect();
                world.set_many::<Body, _>(values.iter().map(|(id, body)| (*id, body))).unwrap();
                model.extend(values);
            }
        }
    }
}

#[test]
fn changes_and_replays_follow_the_model_in_small_and_large_tables() {
    for (seed, count) in [(1, 30), (2, 400), (3, 4_090), (4, 4_500)] {
        let schema = Schema::builder().component::<Body>().tick_rate(5).build().unwrap();
        let (mut world, mut dice) = (World::new(&schema), Dice(seed));
        let mut live: Vec<_> = (0..count).map(|_| world.spawn("first")).collect();
        let mut model: Model = live.iter().map(|&id| (id, body(0))).collect();
        world.set_many::<Body, _>(model.clone()).unwrap();
        let builder = Recorder::builder(&schema).mode(Mode::Blocking);
        let builder = builder.max_segment_duration(std::time::Duration::from_secs(4));
        let mut recorder = builder.start(Vec::new()).unwrap();
        let (mut before, mut expected) = (Model::new(), Vec::new());
        for tick in 0..45 {
            play_tick(&mut world, &mut model, &mut live, &mut dice);
            expected.push(differences(&before, &model));
            let frame = world.end_tick();
            assert!(frame.changes().of::<Body>().eq(expected[tick].clone()), "{seed}, {tick}");
            recorder.record(frame).unwrap();
            before.clone_from(&model);
        }
        assert!(world.iter::<Body>().collect::<Model>() == model);
        let replay = Replay::from_bytes(recorder.finish().unwrap()).unwrap();
        let mut player = Player::new(&replay, &schema);
        for changes in expected {
            assert!(player.step().unwrap().unwrap().changes().of::<Body>().eq(changes));
        }
        assert!(replay.segments() > 1 && *player.world() == world);
    }
}

/// A copy trades values with the tables, which the tick's other changes must not notice.
#[test]
fn copies_and_other_changes_in_one_tick_net_out() {
    for (seed, count) in [(5, 30), (6, 400), (7, 4_500)] {
        let schema = Schema::builder().component::<Body>().build().unwrap();
        let (mut source, mut world) = (World::new(&schema), World::new(&schema));
        let mut live: Vec<_> = (0..count).map(|_| source.spawn("first")).collect();
        let mut truth: Model = live.iter().map(|&id| (id, body(0))).collect();
        source.set_many::<Body, _>(truth.clone()).unwrap();
        let mut recorder = Recorder::builder(&schema).mode(Mode::Inline).start(Vec::new()).unwrap();
        let (mut dice, mut model, mut expected) = (Dice(seed), Model::new(), Vec::new());
        for tick in 0..40 {
            let before = model.clone();
            for _ in 0..=dice.below(3) {
                play_tick(&mut source, &mut truth, &mut live, &mut dice);
                world.copy_with(&source, CopyMode::Correction).unwrap();
                model.clone_from(&truth);
                for _ in 0..dice.below(3) * 10 {
                    let entity = live[dice.below(20)];
                    if dice.below(3) == 0 {
                        world.remove::<Body>(entity).unwrap();
                        model.remove(&entity);
                    } else {
                        model.insert(entity, body(dice.below(6)));
                        world.set(entity, &model[&entity]).unwrap();
                    }
                }
            }
            source.end_tick();
            expected.push(differences(&before, &model));
            let frame = world.end_tick();
            assert!(frame.changes().of::<Body>().eq(expected[tick].clone()), "{seed}, {tick}");
            recorder.record(frame).unwrap();
        }
        let replay = Replay::from_bytes(recorder.finish().unwrap()).unwrap();
        let (mut player, mut follower) = (Player::new(&replay, &schema), World::new(&schema));
        for changes in expected {
            follower.apply_changes(player.step().unwrap().unwrap().changes()).unwrap();
            assert!(follower.end_tick().changes().of::<Body>().eq(changes));
        }
        assert!(follower == world);
    }
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
struct Count(usize);

#[test]
fn rows_that_keep_being_set_come_to_lie_together_even_after_all_were_set() {
    let schema = Schema::builder().component::<Count>().build().unwrap();
    let (mut world, handle) = (World::new(&schema), schema.component_handle("Count").unwrap());
    let all: Vec<_> = (0..5_000).map(|_| world.spawn("prop")).collect();
    for _ in 0..2 {
        world.set_many::<Count, _>(all.iter().map(|&id| (id, Count(0)))).unwrap();
    }
    let movers: Vec<_> = all.iter().copied().rev().step_by(10).collect();
    for tick in 1..=100 {
        world.end_tick();
        world.set_many::<Count, _>(movers.iter().map(|&id| (id, Count(tick)))).unwrap();
    }
    assert!(world.entities_with(&handle).unwrap()[..500].iter().all(|id| movers.contains(id)));
    for (index, &id) in all.iter().enumerate() {
        assert_eq!(world.get(id), Some(Count(if index % 10 == 9 { 100 } else { 0 })));
    }
}

/// Batches work in single precision where they can, and single values never do.
#[test]
fn ties_and_nearly_unit_quaternions_become_the_same_words_in_a_batch() {
    let mut dice = Dice(8);
    for precision in [1e-6, 5e-6, 0.001, 0.01, 0.03, 0.125] {
        let fields = [("place", Type::Vec4), ("turn", Type::Quat)];
        let fields = fields.map(|(name, ty)| Field::new(name, ty).precision(precision));
        let schema = Schema::builder().define_component(Definition::new("Pose", fields));
        let schema = schema.build().unwrap();
        let (mut bulk, mut single) = (World::new(&schema), World::new(&schema));
        let pose = schema.component_handle("Pose").unwrap();
        let mut batch = RowBatch::new(&schema, &pose).unwrap();
        for _ in 0..1_500 {
            let base = [0, 1 << 10, 1 << 18, (1 << 22) - 20][dice.below(4)];
            let sign = [1.0, -1.0][dice.below(2)];
            let place: [f32; 4] = std::array::from_fn(|_| {
                let tie = (sign * ((base + dice.below(24)) as f64 + 0.5) * precision) as f32;
                [tie.next_down(), tie, tie.next_up()][dice.below(3)]
            });
            let parts: [f64; 4] = std::array::from_fn(|_| dice.below(2_000) as f64 - 999.5);
            let length = parts.iter().map(|part| part * part).sum::<f64>().sqrt();
            let stretch = 1.0 + (dice.below(400) as f64 / 100.0 - 2.0) * precision;
            let turn = parts.map(|part| (part / length * stretch) as f32);
            // Enough rows that the loops' vectorised parts run too.
            let entities = [(); 9].map(|()| bulk.spawn("pose"));
            batch.start(entities);
            batch.set(&pose.field("place").unwrap(), [place; 9].as_flattened()).unwrap();
            batch.set(&pose.field("turn").unwrap(), [turn; 9].as_flattened()).unwrap();
            bulk.set_rows(&batch).unwrap();
            let value = Value::fields([("place", Value::Vec4(place)), ("turn", Value::Quat(turn))]);
            let entity = single.spawn("pose");
            single.set_value(entity, "Pose", &value).unwrap();
            for id in entities {
                assert_eq!(bulk.row(id, "Pose"), single.row(entity, "Pose"), "{value}");
            }
        }
    }
}

#[derive(Replicate, Clone, Debug, Default)]
struct Floats {
    #[retake(precision = 0.01)]
    stepped: [f32; 3],
    #[retake(quat, precision = 0.001)]
    turn: [f32; 4],
    exact: f32,
}

#[test]
fn awkward_floats_are_quantised_or_refused_as_they_are_one_at_a_time() {
    let schema = Schema::builder().component::<Floats>().build().unwrap();
    let edge = i32::MAX as f32 / 100.0;
    let awkward = [0.005, 0.015, -0.0, 0.125, edge, -edge, edge.next_up(), 1e12, 1e30, f32::NAN];
    for (number, scale) in awkward.into_iter().flat_map(|it| [(it, 1.0), (it, 3.0), (it, 0.0)]) {
        let (mut bulk, mut single) = (World::new(&schema), World::new(&schema));
        let mut values = Vec::new();
        for index in 0..200 {
            let (number, scale) = if index % 150 == 7 { (number, scale) } else { (0.5, 1.0) };
            let turn = [0.6 * scale, 0.0, 0.0, 0.8 * scale];
            values.push((
                bulk.spawn("a"),
                Floats { stepped: [1.0, number, 2.0], turn, exact: number },
            ));
            single.spawn("a");
        }
        let results: Vec<_> = values.iter().map(|(id, value)| single.set(*id, value)).collect();
        let first_error = results.into_iter().find_map(|it| Some(it.err()?.to_string()));
        assert_eq!(bulk.set_many::<Floats, _>(values).err().map(|it| it.to_string()), first_error);
        assert!(bulk == single, "{number} and {scale}");
    }
}

//! Rows that are coded as bodies come back as they were, whatever they hold.

use retake::{Definition, Entity, Field, Player, Replay, Schema, Type, Value, World};

use crate::crowd::Recording;
use crate::dice::Dice;
use crate::files::seal;
use crate::openings::openings;

const FRAMES: usize = 240;

fn vector(name: &str, precision: f64) -> Field {
    Field::new(name, Type::Vec3).precision(precision)
}

/// A body in each form that the coder takes, with its vectors in any order among other fields.
fn forms() -> [Vec<Field>; 4] {
    let (at, v) = (vector("at", 0.01), vector("v", 0.1).rate_of("at"));
    let turn = Field::new("turn", Type::Quat).precision(1e-5);
    let (spin, health) = (vector("spin", 0.001).rate_of("turn"), Field::new("health", Type::I64));
    let fine = [vector("at", 1e-5), vector("v", 1e-5).rate_of("at")];
    [
        vec![at.clone(), v.clone()],
        vec![health.clone(), turn.clone(), v.clone(), at.clone()],
        vec![spin.clone(), at, health.clone(), turn.clone(), v],
        [&fine[..], &[turn, spin, health]].concat(),
    ]
}

fn schema(fields: &[Field]) -> Schema {
    let target = Definition::new("Target", [vector("at", 0.01)]);
    let builder = Schema::builder().define_component(Definition::new("Body", fields.to_vec()));
    builder.define_component(target).tick_rate(30).build().unwrap()
}

/// Where a body is, with every field that any form has.
fn state(dice: &mut Dice, body: Entity, frame: usize) -> Vec<(&'static str, Value)> {
    let turn = frame as f32 / 9.0 + body.id() as f32 + dice.signed() as f32 / 20.0;
    let mut near = |parts: [f32; 3]| Value::Vec3(parts.map(|it| it + dice.signed() as f32));
    vec![
        ("at", near([90.0 * turn.sin(), 90.0 * turn.cos(), 7.0])),
        ("v", near([300.0 * turn.cos(), -300.0 * turn.sin(), 0.0])),
        ("spin", near([0.0, 1.0, -3.3])),
        (
            "turn",
            Value::Quat([
                0.3 * turn.cos(),
                body.id() as f32 / 300.0,
                (turn / 2.0).sin(),
                (turn / 2.0).cos(),
            ]),
        ),
    ]
}

fn set(world: &mut World, form: &[Field], body: Entity, mut fields: Vec<(&str, Value)>) {
    fields.retain(|(name, _)| form.iter().any(|field| field.name == *name));
    world.set_value(body, "Body", &Value::fields(fields)).unwrap();
}

/// Segments last a second. One body has a field do something odd in most frames.
fn odd_game(form: &[Field], seed: u64) -> Recording {
    let (mut dice, mut bodies) = (Dice(seed), Vec::new());
    Recording::new(&schema(form), (FRAMES, 1.0), |world, frame| {
        bodies.resize_with(60, || world.spawn("body"));
        let odd_one = dice.pick(&bodies);
        for &body in &bodies {
            let mut fields = state(&mut dice, body, frame);
            if dice.one_in(5) {
                fields.remove(dice.below(4));
            }
            if body == odd_one {
                let far = dice.pick(&[1_342.177_2, 1_342.177_4, 1_342_177.4, -3e9, 1e10]);
                let flipped = [-0.3, dice.signed() as f32, -0.5, -0.5];
                let odd = [
                    ("health", Value::from(dice.bits() as i64)),
                    ("at", Value::Vec3([far, -far, 0.0])),
                    ("v", Value::Vec3([0.0, 0.0, far])),
                    ("spin", Value::Vec3([far, far, far])),
                    ("turn", Value::Quat(flipped)),
                ];
                let odd = dice.pick(&odd);
                fields.retain(|(name, _)| *name != odd.0 && frame % 3 > 0);
                fields.push(odd);
            }
            set(world, form, body, fields);
        }
        world.end_tick();
    })
}

fn segments_with_bodies(file: &[u8]) -> usize {
    openings(file).iter().filter(|opening| opening.bodies > 0).count()
}

#[test]
fn every_form_plays_and_seeks_to_what_was_recorded() {
    for (seed, form) in (0..).zip(forms()) {
        let game = odd_game(&form, seed);
        assert!(segments_with_bodies(&game.bytes) >= 6, "form {seed}");
        let mut player = Player::untyped(&Replay::from_bytes(game.bytes.clone()).unwrap());
        for tick in 0..FRAMES as u64 {
            game.assert_has(tick, player.step().unwrap().unwrap().world());
        }
        for tick in (0..FRAMES as u64).rev().step_by(7) {
            game.assert_has(tick, player.seek_tick(tick).unwrap().world());
        }
    }
}

#[test]
fn a_body_s_exact_fields_keep_every_bit() {
    let form = [&forms()[2][..], &[Field::new("heat", Type::F32)]].concat();
    let odd = [f32::NAN, f32::from_bits(0xffc0_0123), f32::INFINITY, -0.0, 0.0, 1e-42, f32::MIN];
    let (mut dice, mut bodies) = (Dice(3), Vec::new());
    let game = Recording::new(&schema(&form), (FRAMES, 1.0), |world, frame| {
        bodies.resize_with(40, || world.spawn("body"));
        for &body in &bodies {
            let mut fields = state(&mut dice, body, frame);
            fields.extend((body == bodies[0]).then(|| ("heat", odd[frame % odd.len()].into())));
            set(world, &form, body, fields);
        }
        world.end_tick();
    });
    assert!(segments_with_bodies(&game.bytes) >= 6);
    let mut player = Player::untyped(&Replay::from_bytes(game.bytes.clone()).unwrap());
    for tick in 0..FRAMES as u64 {
        game.assert_has(tick, player.step().unwrap().unwrap().world());
    }
}

/// Only a general row can name another's value, so such a body is not worth its speed.
#[test]
fn a_body_whose_vectors_recur_is_coded_as_any_row() {
    let form = &forms()[2];
    let record = |copies_from: usize| {
        let (mut dice, mut bodies) = (Dice(1), Vec::new());
        let game = Recording::new(&schema(form), (FRAMES, 1.0), |world, frame| {
            bodies.resize_with(6, || world.spawn("body"));
            for &body in &bodies {
                let fields = state(&mut dice, body, frame);
                if frame >= copies_from {
                    world.set_value(body, "Target", &Value::fields([fields[0].clone()])).unwrap();
                }
                set(world, form, body, fields);
            }
            world.end_tick();
        });
        game.bytes
    };
    let [always, from_halfway, never] = [0, FRAMES / 2, FRAMES].map(record);
    assert!(segments_with_bodies(&always) <= 1 && segments_with_bodies(&never) >= 7);
    assert!((3..=5).contains(&segments_with_bodies(&from_halfway)));
    assert!(always.len() < never.len() + never.len() / 8, "{} {}", always.len(), never.len());
}

#[test]
fn altered_bodies_with_a_sound_checksum_spoil_only_their_segment() {
    let (game, mut dice, mut reasons) = (odd_game(&forms()[1], 9), Dice(2), Vec::new());
    let blocks = openings(&game.bytes);
    for _ in 0..150 {
        let block = &blocks[4 + dice.below(blocks.len() - 8)];
        let mut file = game.bytes.clone();
        let at = block.bytes.start + 12 + dice.below(block.bytes.len() - 16) / dice.pick(&[1, 50]);
        file[at] ^= 1 << dice.below(8);
        seal(&mut file);
        let next = blocks.iter().find(|it| it.segment > block.segment).unwrap().frame;
        let mut player = Player::untyped(&Replay::from_bytes(file).unwrap());
        reasons.extend(player.seek_tick(next - 1).err().map(|error| error.to_string()));
        game.assert_has(next + 2, player.seek_tick(next + 2).unwrap().world());
    }
    for reason in ["a vector that it lacks", "ends too soon"] {
        assert!(reasons.iter().any(|found| found.contains(reason)), "none said: {reason}");
    }
}

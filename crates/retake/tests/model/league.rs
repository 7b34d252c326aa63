//! A random match of a few bodies among much furniture, whose replay has bridges and waypoints.

use std::io::Write;
use std::time::Duration;

use retake::{
    Audience, Definition, Entity, Field, Mode, Recorder, RecorderBuilder, Schema, Spawn, Type,
    Value, World,
};

use crate::dice::Dice;

const CARS: usize = 8;

pub fn schema() -> Schema {
    let body = [
        Field::new("position", Type::Vec3).precision(0.01),
        Field::new("velocity", Type::Vec3).precision(0.01).rate_of("position"),
        Field::new("rotation", Type::Quat).precision(0.0001),
        Field::new("spin", Type::Vec3).precision(0.001).rate_of("rotation"),
        Field::new("asleep", Type::Bool),
    ];
    let sign = [Field::new("text", Type::String), Field::new("worth", Type::I64)];
    Schema::builder()
        .define_component(Definition::new("Body", body))
        .define_component(Definition::new("Sign", sign))
        .define_component(Definition::new("Fuel", [Field::new("left", Type::U64)]))
        .define_event(Definition::new("Crash", [Field::new("force", Type::U64)]))
        .tick_rate(20)
        .step_rate(120)
        .build()
        .unwrap()
}

pub fn record(seed: u64, frames: u64) -> Vec<u8> {
    record_with(seed, frames, |builder| builder, |_| {})
}

/// `watch` sees the game's world after each tick.
pub fn record_with(
    seed: u64,
    frames: u64,
    options: impl FnOnce(RecorderBuilder) -> RecorderBuilder,
    mut watch: impl FnMut(&World),
) -> Vec<u8> {
    record_into(Vec::new(), (seed, frames), options, |world| watch(world))
}

/// What `between` does to the world is part of the next tick.
pub fn record_into<W: Write + Send + 'static>(
    sink: W,
    (seed, frames): (u64, u64),
    options: impl FnOnce(RecorderBuilder) -> RecorderBuilder,
    mut between: impl FnMut(&mut World),
) -> W {
    let builder = options(Recorder::builder(&schema()).mode(Mode::Inline));
    let (mut recorder, mut league) = (builder.start(sink).unwrap(), League::new(seed));
    for frame in 0..frames {
        league.play(frame);
        if frame % 150 == 75 {
            recorder.set_meta("round", frame / 150).unwrap();
        }
        let time = Duration::from_micros(frame * 50_000 + league.dice.below(9_000) as u64);
        recorder.record(league.world.end_tick_at(frame, Some(time)).unwrap()).unwrap();
        between(&mut league.world);
    }
    recorder.finish().unwrap()
}

struct League {
    world: World,
    dice: Dice,
    cars: Vec<Entity>,
    signs: Vec<Entity>,
    away: Vec<Entity>,
}

impl League {
    fn new(seed: u64) -> Self {
        let (world, dice) = (World::new(&schema()), Dice(seed));
        let mut league =
            Self { world, dice, cars: Vec::new(), signs: Vec::new(), away: Vec::new() };
        for number in 0..150 {
            let spawn = Spawn::new("sign").key(&format!("sign {number}"));
            let sign = league.world.spawn_with(spawn).unwrap();
            league.paint(sign);
            league.signs.push(sign);
        }
        league
    }

    fn paint(&mut self, sign: Entity) {
        let fields = [
            ("text", Value::from(format!("{:x}", self.dice.bits()))),
            ("worth", (self.dice.bits() as i64 >> 40).into()),
        ];
        self.world.set_value(sign, "Sign", &Value::fields(fields)).unwrap();
    }

    fn play(&mut self, frame: u64) {
        if frame > 0 && self.dice.one_in(6) {
            self.stir();
        }
        while self.cars.len() < CARS {
            self.cars.push(self.world.spawn("car"));
        }
        for car in self.cars.clone() {
            match self.dice.below(12) {
                0 => self.world.mark_stale(car).unwrap(),
                _ => self.drive(car, frame as f32 / 20.0),
            }
        }
    }

    fn drive(&mut self, car: Entity, seconds: f32) {
        let turn = seconds * 0.7 + car.id() as f32;
        let mut near =
            |parts: [f32; 3]| Value::Vec3(parts.map(|it| it + self.dice.signed() as f32));
        let fields = [
            ("position", near([50.0 * turn.sin(), 50.0 * turn.cos(), 0.0])),
            ("velocity", near([35.0 * turn.cos(), -35.0 * turn.sin(), 0.0])),
            ("spin", near([0.0, 0.0, -0.7])),
            ("rotation", Value::Quat([0.1, 0.0, (turn / 2.0).sin(), (turn / 2.0).cos()])),
        ];
        self.world.set_value(car, "Body", &Value::fields(fields)).unwrap();
    }

    /// Does one of all the other things that a frame can hold.
    fn stir(&mut self) {
        let (car, sign) = (self.dice.pick(&self.cars), self.dice.pick(&self.signs));
        let (world, number) = (&mut self.world, self.dice.bits() % 100);
        match self.dice.below(11) {
            0 => {
                world.emit_value("Crash", Some(car), &Value::fields([("force", number)])).unwrap();
                world.despawn(car).unwrap();
            }
            1 => world.emit_value("Crash", Some(car), &Value::fields([("force", number)])).unwrap(),
            2 => world.despawn(sign).unwrap(),
            3 => {
                world.leave(car).unwrap();
                self.away.push(car);
            }
            4 => {
                let back = self.away.pop().map(|id| world.enter(Spawn::new("car").id(id)).unwrap());
                self.cars.extend(back);
            }
            5 => world.set_owner(sign, Some(number)).unwrap(),
            6 => world.set_value(car, "Fuel", &Value::fields([("left", number)])).unwrap(),
            7 => world.remove_named(sign, "Sign").unwrap(),
            8 => world.teleport(car).unwrap(),
            9 => _ = world.spawn_with(Spawn::new("mine").audience(Audience::Server)).unwrap(),
            _ => self.paint(sign),
        }
        self.cars.retain(|&car| self.world.contains(car));
        self.signs.retain(|&sign| self.world.contains(sign));
    }
}

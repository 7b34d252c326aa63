//! A game that is the same on every platform.

use std::time::Duration;

use retake::{
    Definition, Field, Frame, Mode, Player, Recorder, Replay, Schema, Type, Value, World,
};

/// Enough that their rows are coded in columns.
const EXTRAS: u32 = 600;

/// Covers the predictors that use floats, in rows and in columns: rates, rotations, decimals, links,
/// bodies, and numbers with no precision.
fn schema() -> Schema {
    let fields = [
        Field::new("position", Type::Vec3).precision(0.01),
        Field::new("velocity", Type::Vec3).precision(0.1).rate_of("position"),
        Field::new("rotation", Type::Quat).precision(0.0001),
        Field::new("spin", Type::Vec3).precision(0.001).rate_of("rotation"),
        Field::new("heat", Type::F64),
        Field::new("cooling", Type::F32).rate_of("heat"),
        Field::new("name", Type::String),
    ];
    let gauge = [
        Field::new("decimal", Type::F64),
        Field::new("digits", Type::F32),
        Field::new("widened", Type::F64),
        Field::new("timer", Type::F32),
        Field::new("link", Type::F32),
        Field::new("level", Type::F32),
        Field::new("target", Type::Vec3).precision(0.01),
    ];
    let extra = [
        Field::new("position", Type::Vec2).precision(0.01),
        Field::new("velocity", Type::Vec2).precision(0.1).rate_of("position"),
        Field::new("fuel", Type::F32),
        Field::new("burn", Type::F32).rate_of("fuel"),
        Field::new("height", Type::F32).precision(0.001),
        Field::new("score", Type::U64),
        Field::new("heat", Type::F64),
    ];
    let car = Definition::new("Car", fields[..4].to_vec());
    let hit = Definition::new("Hit", [Field::new("force", Type::F32)]);
    let builder = Schema::builder().define_component(Definition::new("Body", fields));
    let builder = builder.define_component(Definition::new("Gauge", gauge));
    let builder = builder.define_component(Definition::new("Extra", extra));
    builder.define_component(car).define_event(hit).step_rate(120).build().unwrap()
}

/// Uses only arithmetic that IEEE 754 fixes, so that the game itself is the same everywhere.
fn play(mut each: impl FnMut(Frame<'_>)) {
    let mut world = World::new(&schema());
    let bodies: Vec<_> = (0..12).map(|_| world.spawn("body")).collect();
    let extras: Vec<_> = (0..EXTRAS).map(|_| world.spawn("extra")).collect();
    for tick in 0..900_u32 {
        let micros = tick * 16_667 + tick * tick % 5_000;
        for (n, &body) in (1_u8..).zip(&bodies) {
            let (t, k) = ((tick % (100 + u32::from(n) * 17)) as f32 / 60.0, f32::from(n));
            let odd = [f64::NAN, f64::INFINITY, -0.0, 5e-324].get((tick % 97) as usize);
            let fields = [
                ("position", Value::Vec3([k * t, 9.0 * t - 4.9 * t * t, k / (1.0 + t)])),
                ("velocity", Value::Vec3([k, 9.0 - 9.8 * t, -k / (1.0 + t) / (1.0 + t)])),
                ("rotation", Value::Quat([t, k * t / 7.0, 0.3, 1.0 - t])),
                ("spin", Value::Vec3([2.0 / (1.0 + t), k / 3.0, -t])),
                ("heat", odd.copied().unwrap_or(f64::from(k) / f64::from(1 + tick)).into()),
                ("cooling", (-k * t).into()),
                ("name", format!("Zoë {}", tick / u32::from(n)).into()),
            ];
            let start = Value::Vec3([k * t, k * k - t, tick as f32]);
            let car =
                [("position", start)].into_iter().chain(fields[1..4].iter().map(unique(tick)));
            world.set_value(body, "Car", &Value::fields(car)).unwrap();
            world.set_value(body, "Body", &Value::fields(fields)).unwrap();
            world.set_value(body, "Gauge", &gauge(tick, n.into())).unwrap();
        }
        // They all move at first, and then in turns.
        let moves = |n: &u32| tick < 20 || tick < 40 && (n + tick).is_multiple_of(3);
        for n in (0..EXTRAS).filter(moves) {
            world.set_value(extras[n as usize], "Extra", &extra(micros, n)).unwrap();
        }
        if tick % 40 == 0 {
            let hit = Value::fields([("force", tick as f32 / 7.0)]);
            world.emit_value("Hit", Some(bodies[0]), &hit).unwrap();
        }
        each(world.end_tick_at(tick.into(), Some(Duration::from_micros(micros.into()))).unwrap());
    }
}

/// Stretches a vector so that no other has its value, as the coder of bodies wants.
fn unique(tick: u32) -> impl Fn(&(&'static str, Value)) -> (&'static str, Value) {
    move |(name, value)| {
        let more = tick as f32 / 3.0;
        match *value {
            Value::Vec3([x, y, z]) => (*name, Value::Vec3([x + 1.0, y + x * x, z + more])),
            Value::Quat([x, y, z, w]) => (*name, Value::Quat([x, y + 0.1, z + more / 99.0, w])),
            _ => (*name, value.clone()),
        }
    }
}

fn gauge(tick: u32, n: u32) -> Value {
    let (swing, shared) = ((tick + 40 * n) % 300, (tick * 7_919 % 1_009) as f32 / 7.0);
    let digits = format!("{}e-{}", 10_000 + swing * swing, 4 + tick / 10 % 36);
    Value::fields([
        ("decimal", (f64::from(swing * swing) / 1_000.0).into()),
        ("digits", digits.parse::<f32>().unwrap().into()),
        ("widened", f64::from((swing * swing) as f32 / 7.0).into()),
        ("timer", ((tick + n) as f32 / 64.0).into()),
        ("link", shared.into()),
        ("level", (1.0 / (1 + (tick * tick + n) % 7) as f32).into()),
        ("target", Value::Vec3([shared, 2.0 * shared, 1.0])),
    ])
}

fn extra(micros: u32, n: u32) -> Value {
    let (t, k) = (micros as f32 / 1e6, n as f32 / 7.0);
    let odd = [f32::NAN, f32::INFINITY, -0.0, 1e-42, 1e30].get(((n + micros) % 200) as usize);
    Value::fields([
        ("position", Value::Vec2([k * t, 90.0 * t - 490.0 * t * t])),
        ("velocity", Value::Vec2([k, 90.0 - 980.0 * t])),
        ("fuel", odd.copied().unwrap_or(100.0 / 3.0 + k * t).into()),
        ("burn", odd.copied().unwrap_or(k).into()),
        ("height", (k * t * t).into()),
        ("score", (u64::from(micros) * u64::from(n * n)).into()),
        ("heat", (f64::from(n) / f64::from(1 + micros)).into()),
    ])
}

pub fn record() -> Vec<u8> {
    let mut recorder = Recorder::builder(&schema()).mode(Mode::Inline).start(Vec::new()).unwrap();
    play(|frame| recorder.record(frame).unwrap());
    recorder.finish().unwrap()
}

/// The first tick at which a file does not hold the game.
pub fn first_difference(file: &[u8]) -> Option<u64> {
    let replay = Replay::from_bytes(file.to_vec()).unwrap();
    // A player that checks reads every bridge, checkpoint and waypoint.
    let (mut player, mut first) = (Player::untyped(&replay).checking(), None);
    play(|expected| {
        let tick = expected.tick();
        let is_same = |found: Frame<'_>| {
            (found.time(), found.world(), found.events())
                == (expected.time(), expected.world(), expected.events())
        };
        let plays = player.step().ok().flatten().is_some_and(is_same);
        let seeks = tick % 100 != 99
            || Player::untyped(&replay)
                .seek_tick(tick)
                .is_ok_and(|it| it.world() == expected.world());
        first = first.or((!(plays && seeks)).then_some(tick));
    });
    first
}

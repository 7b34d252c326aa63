//! A replay is the same bytes and the same values on every platform.
//!
//! Each run leaves a file in `RETAKE_EXCHANGE`, if that is set, and reads all that it finds there.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use retake::{
    Definition, Field, Frame, Mode, Player, Recorder, Replay, Schema, Type, Value, World,
};

/// Covers the predictors that use floats: rates, rotations, and numbers with no precision.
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
    let hit = Definition::new("Hit", [Field::new("force", Type::F32)]);
    let builder = Schema::builder().define_component(Definition::new("Body", fields));
    builder.define_event(hit).step_rate(120).build().unwrap()
}

/// Uses only arithmetic that IEEE 754 fixes, so that the game itself is the same everywhere.
fn play(mut each: impl FnMut(Frame<'_>)) {
    let mut world = World::new(&schema());
    let bodies: Vec<_> = (0..12).map(|_| world.spawn("body")).collect();
    for tick in 0..900_u32 {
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
            world.set_value(body, "Body", &Value::fields(fields)).unwrap();
        }
        if tick % 40 == 0 {
            let hit = Value::fields([("force", tick as f32 / 7.0)]);
            world.emit_value("Hit", Some(bodies[0]), &hit).unwrap();
        }
        let time = Duration::from_micros(u64::from(tick * 16_667 + tick * tick % 5_000));
        each(world.end_tick_at(tick.into(), Some(time)).unwrap());
    }
}

#[test]
fn files_from_every_platform_are_alike() {
    let scratch = tempfile::tempdir().unwrap();
    let shared = env::var_os("RETAKE_EXCHANGE").map(PathBuf::from);
    let folder = shared.unwrap_or_else(|| scratch.path().to_owned());
    let mut recorder = Recorder::builder(&schema()).mode(Mode::Inline).start(Vec::new()).unwrap();
    play(|frame| recorder.record(frame).unwrap());
    let own = recorder.finish().unwrap();
    fs::write(folder.join(format!("{}.retake", env::consts::ARCH)), &own).unwrap();

    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let mut player = Player::untyped(&Replay::open(&path).unwrap());
        play(|expected| {
            let found = player.step().unwrap().unwrap();
            assert_eq!((found.time(), found.world()), (expected.time(), expected.world()));
            assert_eq!(found.events(), expected.events());
        });
        assert!(fs::read(&path).unwrap() == own, "{} has other bytes", path.display());
    }
}

//! Records bodies with the release that wrote codec 1. The benchmarks build it against that release.
//!
//! The arguments are the file, the count of bodies and the tick rate. Standard input has the bodies
//! of each tick, as little-endian floats.

use std::io::{BufRead, Read};

use retake::{Mode, Recorder, Replicate, Schema, World};

#[derive(Default, Replicate)]
struct Body {
    #[retake(precision = 0.01, role = "position")]
    position: [f32; 3],
    #[retake(precision = 0.001, role = "rotation", quat)]
    rotation: [f32; 4],
    #[retake(precision = 0.01, rate_of = "position")]
    velocity: [f32; 3],
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, count, rate] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("expected a file, a count and a rate".into());
    };
    let schema = Schema::builder().component::<Body>().tick_rate(rate.parse::<u32>()?).build()?;
    // By default, that release drops ticks when they come faster than it writes.
    let mut recorder = Recorder::builder(&schema).mode(Mode::Blocking).create(path)?;
    let mut world = World::new(&schema);
    let entities: Vec<_> = (0..count.parse()?).map(|_: usize| world.spawn("car")).collect();
    let mut input = std::io::stdin().lock();
    while !input.fill_buf()?.is_empty() {
        for &entity in &entities {
            let mut bytes = [[0; 4]; 10];
            input.read_exact(bytes.as_flattened_mut())?;
            let [x, y, z, rotation @ .., vx, vy, vz] = bytes.map(f32::from_le_bytes);
            world.set(entity, &Body { position: [x, y, z], rotation, velocity: [vx, vy, vz] })?;
        }
        recorder.record(world.end_tick())?;
    }
    recorder.finish()?;
    Ok(())
}

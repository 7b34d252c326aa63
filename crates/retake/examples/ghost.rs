//! Cuts the winner out of a race into `ghost.retake`, and races against that ghost.

use std::time::Duration;

use retake::{Filter, Playback, Player, Recorder, Replay, Replicate, Result, Schema, World};

#[derive(Replicate, Default)]
struct Car {
    #[retake(precision = 0.01)]
    metres: f32,
}

fn main() -> Result<()> {
    let schema = Schema::builder().component::<Car>().tick_rate(60).build()?;
    let mut world = World::new(&schema);
    let mut recorder = Recorder::builder(&schema).rate(10).start(Vec::new())?;
    let cars = [(world.spawn("red car"), 3.0), (world.spawn("blue car"), 4.0)];
    for tick in 0..=600 {
        let seconds = tick as f32 / 60.0;
        for (car, acceleration) in cars {
            world.set(car, &Car { metres: acceleration * seconds * seconds / 2.0 })?;
        }
        recorder.record(world.end_tick())?;
    }
    let race = Replay::from_bytes(recorder.finish()?)?;

    let (winner, _) = cars[1];
    let only_winner = Filter::new().only_entities(move |info| info.id == winner);
    race.clip().filter(only_winner).save("ghost.retake")?;

    let mut ghost = Playback::new(Player::open("ghost.retake", &schema)?);
    println!("ghost.retake takes {} bytes", ghost.player().replay().bytes());
    for frame in 1..=1440 {
        ghost.advance(Duration::from_secs(1) / 144)?;
        let seconds = frame as f32 / 144.0;
        if let Some(car) = ghost.sample::<Car>(winner).filter(|_| frame % 180 == 0) {
            let lead = 16.0 * seconds - car.metres;
            println!(
                "{seconds:5.2} s: the ghost is at {:6.2} m, you lead by {lead:+.2} m",
                car.metres
            );
        }
    }
    Ok(())
}

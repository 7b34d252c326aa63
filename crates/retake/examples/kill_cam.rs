//! Shows the second before a kill in slow motion, in a second world, while the game goes on.

use std::time::Duration;

use retake::{
    Playback, Player, Recorder, Replay, Replicate, Result, Ring, Schema, Snapshot, World,
};

const TICK: Duration = Duration::from_millis(50);

#[derive(Replicate, Default)]
struct Body {
    #[retake(precision = 0.01)]
    x: f32,
}

#[derive(Replicate, Default)]
struct Kill;

fn main() -> Result<()> {
    let schema = Schema::builder().component::<Body>().event::<Kill>().tick_rate(20).build()?;
    let mut world = World::new(&schema);
    let ring = Ring::new(Duration::from_secs(10), 16 << 20);
    let mut recorder = Recorder::builder(&schema).ring(&ring)?;
    let runner = world.spawn("runner");
    let mut snapshot: Option<Snapshot> = None;
    let mut cam: Option<Playback> = None;

    for tick in 0..400 {
        let live_x = tick as f32 * 0.25;
        world.set(runner, &Body { x: live_x })?;
        let killed = tick == 300;
        if killed {
            world.emit_about(runner, &Kill)?;
        }
        recorder.record(world.end_tick())?;

        if killed {
            println!("tick {tick}: the runner is killed at x = {live_x}");
            snapshot = Some(ring.snapshot());
        }
        if let Some(pending) = &snapshot {
            // Stands for the rest of a real tick. The game itself never waits for the writer.
            std::thread::sleep(TICK);
            if let Some(replay) = pending.poll()? {
                (snapshot, cam) = (None, Some(last_second(&replay, &schema)?));
            }
        }
        if let Some(cam) = &mut cam {
            cam.advance(TICK)?;
            let events = cam.frame().map_or(&[][..], |frame| frame.events());
            if events.iter().any(|event| event.get::<Kill>().is_some()) {
                println!("tick {tick}: the cam shows the kill, and ends");
            } else if let Some(body) = cam.sample::<Body>(runner).filter(|_| tick % 5 == 0) {
                println!("tick {tick}: live x = {live_x:.2}, cam x = {:.3}", body.x);
            }
        }
        cam.take_if(|cam| cam.is_at_end());
    }
    Ok(())
}

fn last_second(replay: &Replay, schema: &Schema) -> Result<Playback> {
    let mut cam = Playback::new(Player::new(replay, schema));
    cam.seek(replay.duration().saturating_sub(Duration::from_secs(1)))?;
    cam.set_speed(0.5)?;
    Ok(cam)
}

//! Shows the second before a kill in slow motion, in a second world, while the game goes on.

use std::time::Duration;

use retake::{Playback, Player, Recorder, Replicate, Result, Ring, Schema, World};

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
            // Brings the ring up to the tick that just ended.
            recorder.flush(Duration::from_secs(1))?;
            cam = Some(last_second(&ring, &schema)?);
        }
        if let Some(cam) = &mut cam {
            let events = cam.advance(TICK)?.map_or(&[][..], |frame| frame.events());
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

fn last_second(ring: &Ring, schema: &Schema) -> Result<Playback> {
    let replay = ring.replay()?;
    let mut cam = Playback::new(Player::with_schema(&replay, schema)?);
    cam.seek(replay.duration().saturating_sub(Duration::from_secs(1)))?;
    cam.set_speed(0.5)?;
    Ok(cam)
}

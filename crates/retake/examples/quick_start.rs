//! Records ten seconds of a tiny game to `match.retake`, and plays a moment of it back.

use std::time::Duration;

use retake::{Player, Recorder, Replicate, Schema, World};

#[derive(Replicate, Default)]
struct Body {
    #[retake(precision = 0.01, role = "position")]
    position: [f32; 3],
    #[retake(was = "hp")]
    health: i32,
}

fn main() -> retake::Result<()> {
    let schema = Schema::builder().component::<Body>().tick_rate(60).build()?;
    let mut world = World::new(&schema);
    let mut recorder = Recorder::create("match.retake", &schema)?;
    let hero = world.spawn("hero");
    for tick in 0..600 {
        world.set(hero, &Body { position: [tick as f32, 0.0, 0.0], health: 100 })?;
        recorder.record(world.end_tick())?;
    }
    recorder.finish()?;

    let mut player = Player::open("match.retake", &schema)?;
    println!(
        "match.retake holds {} frames in {} bytes",
        player.replay().frames(),
        player.replay().bytes()
    );
    player.seek(Duration::from_secs(5))?;
    for (entity, body) in player.world().iter::<Body>() {
        println!("at 5 s, entity {entity} is at {:?} with {} health", body.position, body.health);
    }
    Ok(())
}

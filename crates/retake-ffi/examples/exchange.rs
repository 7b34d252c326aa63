//! The Rust half of the test that C# and Rust read each other's files.
//!
//! `exchange write PATH` records a match, and `exchange check PATH` checks that a file holds it.
//! `ExchangeTests.cs` in `bindings/unity` plays the same match.

use retake::{Entity, Frame, Meta, Player, Recorder, Replicate, Result, Schema, Spawn, World};

const TICKS: u64 = 300;
const TITLE: &str = "Zoë's \"final\"";

#[derive(Replicate, Default)]
enum Stance {
    #[default]
    Stand,
    Crouch,
}

#[derive(Replicate)]
struct Soldier {
    #[retake(precision = 0.01, role = "position")]
    position: [f32; 3],
    alive: bool,
    health: i16,
    score: u64,
    heat: f64,
    stance: Stance,
    name: String,
    target: Option<Entity>,
}

#[derive(Replicate)]
struct Shot {
    damage: u8,
}

fn play(schema: &Schema, mut each: impl FnMut(Frame<'_>) -> Result<()>) -> Result<()> {
    let mut world = World::new(schema);
    let hero = world.spawn_with(Spawn::new("hero").owner(7))?;
    let hat = world.spawn_with(Spawn::new("").parent(hero).key("hat"))?;
    for tick in 0..TICKS {
        let soldier = Soldier {
            position: [tick as f32 / 3.0, -1.5, 0.0],
            alive: tick < 250,
            health: 100 - tick as i16,
            score: u64::MAX - tick,
            heat: tick as f64 / 7.0,
            stance: if tick % 50 < 25 { Stance::Stand } else { Stance::Crouch },
            name: format!("Zoë {}", tick / 100),
            target: (tick >= 10).then_some(hat),
        };
        world.set(hero, &soldier)?;
        if tick % 60 == 0 {
            world.emit_about(hero, &Shot { damage: (tick / 60) as u8 })?;
        }
        if tick == 200 {
            world.despawn(hat)?;
        }
        each(world.end_tick())?;
    }
    Ok(())
}

fn main() -> Result<()> {
    let schema = Schema::builder().component::<Soldier>().event::<Shot>().tick_rate(30).build()?;
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [verb, path] if verb == "write" => {
            let mut recorder = Recorder::builder(&schema).meta(Meta::TITLE, TITLE).create(path)?;
            play(&schema, |frame| recorder.record(frame))?;
            recorder.finish().map(drop)
        }
        [verb, path] if verb == "check" => {
            let mut player = Player::open(path, &schema)?;
            assert_eq!(player.compatibility().notes(), []);
            assert_eq!(player.replay().meta().text(Meta::TITLE), Some(TITLE));
            assert_eq!(player.replay().frames(), TICKS);
            play(&schema, |expected| {
                let found = player.step()?.expect("a frame");
                assert_eq!((found.time(), found.world()), (expected.time(), expected.world()));
                assert_eq!(found.events(), expected.events());
                Ok(())
            })
        }
        _ => panic!("usage: exchange write|check PATH"),
    }
}

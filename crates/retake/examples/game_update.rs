//! Records with one build of a game, and plays with the next, in which much has changed.

use retake::{Player, Recorder, Replay, Result, Schema, World};

mod old {
    #[derive(retake::Replicate, Default)]
    pub struct Pawn {
        pub hp: u8,
        pub mana: u8,
    }

    /// In centimetres.
    #[derive(retake::Replicate, Default)]
    pub struct Height(pub f32);
}

#[derive(retake::Replicate, Default)]
#[retake(was = "Pawn")]
struct Body {
    #[retake(default = 25)]
    armour: u8,
    #[retake(was = "hp")]
    health: i32,
}

/// In metres.
#[derive(retake::Replicate, Default)]
#[retake(version = 2)]
struct Height(f32);

fn record_with_old_build() -> Result<Replay> {
    let schema = Schema::builder().component::<old::Pawn>().component::<old::Height>().build()?;
    let mut world = World::new(&schema);
    let mut recorder = Recorder::new(Vec::new(), &schema)?;
    let soldier = world.spawn("soldier");
    world.set(soldier, &old::Pawn { hp: 80, mana: 10 })?;
    world.set(soldier, &old::Height(175.0))?;
    recorder.record(world.end_tick())?;
    Replay::from_bytes(recorder.finish()?)
}

fn main() -> Result<()> {
    let schema = Schema::builder()
        .component::<Body>()
        .component::<Height>()
        .convert(|old: old::Height| Height(old.0 / 100.0))
        .template_was("knight", "soldier")
        .build()?;
    let mut player = Player::new(&record_with_old_build()?, &schema);
    for note in player.compatibility().notes() {
        println!("{note}");
    }

    player.step()?;
    let world = player.world();
    for info in world.entities() {
        if let Some((Body { health, armour }, Height(height))) =
            world.get(info.id).zip(world.get(info.id))
        {
            println!(
                "the {} has {health} health and {armour} armour, and is {height} m tall",
                info.template
            );
        }
    }
    Ok(())
}

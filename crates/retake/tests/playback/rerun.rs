//! A source of frames of the game's own.

use std::error::Error;
use std::fmt;

use retake::{ErrorKind, Player, Recorder, Replay, Replicate, Rerun, Result, Schema, World};

#[derive(Replicate, Default)]
struct Stone {
    depth: u64,
}

#[derive(Replicate, Default)]
struct Splash;

struct Fall {
    schema: Schema,
    fails_at: u64,
}

impl Rerun for Fall {
    fn world_at(
        &mut self,
        _: &Replay,
        tick: u64,
        _: &mut u64,
    ) -> Result<Option<World>, Box<dyn Error + Send + Sync>> {
        if tick == self.fails_at {
            return Err(fmt::Error.into());
        }
        let mut world = World::new(&self.schema);
        let stone = world.spawn("stone");
        world.set(stone, &Stone { depth: tick * tick })?;
        if tick % 70 == 69 {
            world.emit(&Splash)?;
        }
        Ok(Some(world))
    }
}

fn player(fails_at: u64) -> Result<Player> {
    let mut empty = World::new(&Schema::builder().build()?);
    let mut recorder = Recorder::new(Vec::new(), empty.schema())?;
    (0..200).try_for_each(|_| recorder.record(empty.end_tick()))?;
    let schema = Schema::builder().component::<Stone>().event::<Splash>().build()?;
    let rules = Fall { schema: schema.clone(), fails_at };
    Ok(Player::rerun(&Replay::from_bytes(recorder.finish()?)?, &schema, rules))
}

fn depth(player: &Player) -> u64 {
    player.world().iter::<Stone>().next().unwrap().1.depth
}

#[test]
fn rules_give_the_worlds_and_events_of_an_empty_replay() -> Result<()> {
    let mut player = player(u64::MAX)?;
    for tick in [150, 3, 68] {
        player.seek_tick(tick)?;
        assert_eq!(depth(&player), tick * tick);
    }
    let frame = player.step()?.unwrap();
    assert_eq!((frame.changes().iter().count(), frame.events().len()), (1, 1));
    let ticks = player.events().map(|event| event.map(|event| event.tick()));
    assert_eq!(ticks.collect::<Result<Vec<_>>>()?, [69, 139]);
    Ok(())
}

#[test]
fn an_error_of_the_rules_is_the_source_and_moves_nothing() -> Result<()> {
    let mut player = player(10)?;
    player.seek_tick(9)?;
    let error = player.step().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Rerun);
    assert!(error.source().unwrap().is::<fmt::Error>());
    assert_eq!(depth(&player), 81);
    Ok(())
}

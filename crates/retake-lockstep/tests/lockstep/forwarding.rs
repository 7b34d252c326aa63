//! Rules that keep their state in a world, and forward its events.

use retake::{Audience, Entity, Player, Replicate, Schema, Spawn, World};
use retake_lockstep::{Fallible, InputRecorder, Simulation, Tick, rerun, verify};

use crate::game::open;

#[derive(Replicate, Default)]
struct Whisper;

struct Board {
    world: World,
    spy: Entity,
}

impl Simulation for Board {
    const RULES: &str = "board 1";
    const HAS_END: bool = false;
    type Setup = ();
    type Input = u8;
    type Outcome = ();
    type Saved = ();

    fn schema() -> retake::Result<Schema> {
        Schema::builder().event::<Whisper>().build()
    }
    fn start(_: u64, (): &()) -> Fallible<Self> {
        let mut world = World::new(&Self::schema()?);
        let spy = world.spawn_with(Spawn::new("spy").owner(3))?;
        Ok(Self { world, spy })
    }
    fn check(&self, _: u64, _: &u8) -> Fallible {
        Ok(())
    }
    fn apply(&mut self, _: u64, _: &u8, _: &mut Tick) -> Fallible {
        self.world.emit_for(self.spy, Audience::Owner, &Whisper)?;
        Ok(self.world.emit_about(self.spy, &Whisper)?)
    }
    fn advance(&mut self, tick: &mut Tick) -> Fallible {
        Ok(self.world.end_tick().events().iter().try_for_each(|event| tick.forward(event))?)
    }
    fn outcome(&self) -> Option<()> {
        None
    }
    fn capture(&self, world: &mut World) -> Fallible {
        Ok(world.copy_from(&self.world)?)
    }
    fn save(&self) {}
    fn load((): &()) -> Fallible<Self> {
        Self::start(0, &())
    }
}

#[test]
fn a_forwarded_event_keeps_an_audience_of_its_own() -> Fallible {
    let mut recording = InputRecorder::<Board>::builder().state(true).start(Vec::new(), 7, ())?;
    recording.input(0, 1)?;
    let replay = open(recording.finish()?);
    assert!(verify::<Board>(&replay).is_valid());
    for player in [Player::new(&replay, &Board::schema()?), rerun::<Board>(&replay)?] {
        let events = player.events().collect::<retake::Result<Vec<_>>>()?;
        let seen_by = events.iter().map(|event| (event.subject_audience(), event.subject_owner()));
        assert_eq!(
            seen_by.collect::<Vec<_>>(),
            [(Audience::Owner, Some(3)), (Audience::All, None)]
        );
    }
    Ok(())
}

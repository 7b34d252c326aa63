//! Rules that keep their state in a world, and forward its events.

use retake::{Audience, Entity, Filter, Player, Replay, Replicate, Schema, Spawn, World};
use retake_lockstep::{Fallible, InputRecorder, Simulation, Tick, rerun, verify};

use crate::game::{json, open};

#[derive(Replicate, Default)]
struct Note(u8);

/// With `BARE`, it passes on no audience, and so writes what version 0.1 wrote.
struct Board<const BARE: bool = false> {
    world: World,
    spy: Entity,
}

impl<const BARE: bool> Simulation for Board<BARE> {
    const RULES: &str = "board 1";
    const HAS_END: bool = false;
    type Setup = ();
    type Input = u8;
    type Outcome = ();
    type Saved = ();

    fn schema() -> retake::Result<Schema> {
        Schema::builder().event::<Note>().build()
    }
    fn start(_: u64, (): &()) -> Fallible<Self> {
        let mut world = World::new(&Self::schema()?);
        let spy = world.spawn_with(Spawn::new("spy").owner(3))?;
        Ok(Self { world, spy })
    }
    fn check(&self, _: u64, _: &u8) -> Fallible {
        Ok(())
    }
    fn apply(&mut self, _: u64, _: &u8, tick: &mut Tick) -> Fallible {
        tick.emit_for(self.spy, Audience::Team, &Note(0))?;
        let world = &mut self.world;
        world.emit_for(self.spy, Audience::Owner, &Note(1))?;
        world.emit_about(self.spy, &Note(2))?;
        for (note, audience) in [(3, Audience::All), (4, Audience::Server)] {
            let holder = world.spawn_with(Spawn::new("holder").audience(audience))?;
            let spark = world.spawn_with(Spawn::new("spark").parent(holder))?;
            world.emit_about(spark, &Note(note))?;
            world.despawn(holder)?;
        }
        Ok(())
    }
    fn advance(&mut self, tick: &mut Tick) -> Fallible {
        for event in self.world.end_tick().events() {
            match (BARE, event.subject().zip(event.get::<Note>())) {
                (true, Some((subject, note))) => tick.emit_about(subject, &note)?,
                _ => tick.forward(event)?,
            }
        }
        Ok(())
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

fn recorded<const BARE: bool>() -> Fallible<Replay> {
    let builder = InputRecorder::<Board<BARE>>::builder().state(true);
    let mut recording = builder.start(Vec::new(), 7, ())?;
    recording.input(0, 1)?;
    Ok(open(recording.finish()?))
}

#[test]
fn events_keep_their_audiences_and_gone_subjects() -> Fallible {
    use Audience::{All, Owner, Server, Team};
    let replay = recorded::<false>()?;
    assert!(verify::<Board>(&replay).is_valid());
    for mut player in [Player::new(&replay, &<Board>::schema()?), rerun::<Board>(&replay)?] {
        let frame = player.step()?.unwrap();
        let events = frame.events();
        let seen_by = events.iter().map(|event| (event.subject_audience(), event.subject_owner()));
        let expected =
            [(Team, Some(3)), (Owner, Some(3)), (All, None), (All, None), (Server, None)];
        assert_eq!(seen_by.collect::<Vec<_>>(), expected);
        let spark = frame.gone_info(events[3].subject().unwrap()).unwrap();
        assert_eq!(&*frame.gone_info(spark.parent.unwrap()).unwrap().template, "holder");
    }
    Ok(())
}

#[test]
fn a_public_clip_has_just_the_public_events() -> Fallible {
    let clip = recorded::<false>()?.clip().filter(Filter::new().public()).write(Vec::new())?;
    let events = Player::new(&open(clip), &<Board>::schema()?).events();
    let notes = events.map(|event| event.unwrap().get::<Note>().unwrap().0);
    assert_eq!(notes.collect::<Vec<_>>(), [2, 3]);
    Ok(())
}

#[test]
fn a_state_track_without_forwarded_audiences_still_verifies() -> Fallible {
    assert!(verify::<Board>(&recorded::<true>()?).is_valid());
    let verdict = json(&verify::<Board<true>>(&recorded::<false>()?));
    assert_eq!(verdict["difference"]["field"], "events[1].subject_audience");
    Ok(())
}

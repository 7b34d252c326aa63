//! Records, plays and verifies a game of rolling dice until they add up to a goal.

use retake::{Replay, Replicate, Schema, World};
use retake_lockstep::{Fallible, InputRecorder, Rng, Simulation, Tick};

#[derive(Replicate, Clone)]
struct Dice {
    rng: Rng,
    goal: u32,
    total: u32,
}

#[derive(Replicate)]
struct Total(u32);

impl Simulation for Dice {
    const RULES: &str = "dice 1";
    type Setup = u32;
    type Input = u8;
    type Outcome = u32;
    type Saved = Self;

    fn schema() -> retake::Result<Schema> {
        Schema::builder().component::<Total>().tick_rate(1).build()
    }
    fn start(seed: u64, &goal: &u32) -> Fallible<Self> {
        Ok(Self { rng: Rng::new(seed), goal, total: 0 })
    }
    fn check(&self, _player: u64, &dice: &u8) -> Fallible {
        if dice > 3 { Err("there are only three dice".into()) } else { Ok(()) }
    }
    fn apply(&mut self, _player: u64, &dice: &u8, _: &mut Tick) -> Fallible {
        (0..dice).for_each(|_| self.total += 1 + self.rng.below(6));
        Ok(())
    }
    fn outcome(&self) -> Option<u32> {
        (self.total >= self.goal).then_some(self.total)
    }
    fn capture(&self, world: &mut World) -> Fallible {
        let table = world.spawn("table");
        Ok(world.set(table, &Total(self.total))?)
    }
    fn save(&self) -> Self {
        self.clone()
    }
    fn load(saved: &Self) -> Fallible<Self> {
        Ok(saved.clone())
    }
}

fn main() -> Fallible {
    let (seed, goal) = (7, 100);
    let mut recorder = InputRecorder::<Dice>::builder().start(Vec::new(), seed, goal)?;
    while !recorder.is_over() {
        recorder.input(1, 3)?;
        recorder.end_tick()?;
    }
    let replay = Replay::from_bytes(recorder.finish()?)?;

    let mut player = retake_lockstep::player::<Dice>(&replay)?;
    for (_, Total(total)) in player.seek_tick(4)?.world().iter() {
        println!("after tick 4, the total is {total}");
    }
    println!("{}", retake_lockstep::verify::<Dice>(&replay));
    Ok(())
}

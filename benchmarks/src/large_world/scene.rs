//! The bodies that every row about a large world uses.

use std::ops::Range;
use std::time::Duration;

use anyhow::{Result, ensure};
use retake::{Entity, Frame, Mode, Player, Recorder, Replay, Schema, World};

use crate::corpus::Corpus;
use crate::crowd::{self, Body, Crowd};
use crate::timing::{Effort, Times};

pub const RATE: u32 = 60;
pub const MOVING: usize = 10_000;

pub struct Scene {
    crowd: Crowd,
    pub schema: Schema,
    entities: Vec<Entity>,
    frames: u64,
}

impl Scene {
    pub fn new(corpus: &Corpus, effort: Effort) -> Result<Self> {
        let crowd = Crowd::new(corpus, RATE)?;
        let schema = crowd.schema()?;
        let entities = crowd::spawn(&mut World::new(&schema), MOVING);
        Ok(Self { crowd, schema, entities, frames: effort.choose(15, 5) * u64::from(RATE) })
    }

    pub fn ticks(&self) -> Range<u64> {
        0..self.frames
    }

    pub fn bodies(&self, tick: u64) -> Vec<Body> {
        let mut bodies = vec![Body::default(); MOVING];
        self.crowd.place(&mut bodies, tick);
        bodies
    }

    /// Gives the file, and the mean time of a frame for the writer, which here has no thread.
    pub fn record(&self) -> Result<(Vec<u8>, Duration)> {
        let mut recorder = Recorder::builder(&self.schema).mode(Mode::Inline).start(Vec::new())?;
        let (mut world, mut times) = (World::new(&self.schema), Times::default());
        let entities = crowd::spawn(&mut world, MOVING);
        for tick in self.ticks() {
            world.set_many::<Body, _>(entities.iter().copied().zip(&self.bodies(tick)))?;
            let frame = world.end_tick();
            times.time(|| recorder.record(frame))?;
        }
        let file = times.time(|| recorder.finish())?;
        Ok((file, times.total() / self.frames as u32))
    }

    /// The mean time to play a frame, checkpoints included.
    pub fn play(&self, replay: &Replay) -> Result<Duration> {
        let (mut player, mut times) = (Player::new(replay, &self.schema), Times::default());
        for _ in self.ticks() {
            times.time(|| player.step().map(drop))?;
        }
        self.check(player.frame(), self.frames - 1)?;
        Ok(times.mean())
    }

    /// Checks that a frame is at `tick`, and has the bodies of that tick.
    pub fn check(&self, frame: Option<Frame<'_>>, tick: u64) -> Result<()> {
        let found = frame.map(Frame::tick);
        ensure!(found == Some(tick), "expected tick {tick}, found {found:?}");
        frame.map_or(Ok(()), |it| crowd::check(it.world(), &self.entities, &self.bodies(tick)))
    }

    /// Checks every frame of a recording.
    pub fn check_all(&self, replay: &Replay) -> Result<()> {
        let mut player = Player::new(replay, &self.schema);
        self.ticks().try_for_each(|tick| self.check(player.step()?, tick))?;
        ensure!(player.step()?.is_none(), "there are too many frames");
        Ok(())
    }
}

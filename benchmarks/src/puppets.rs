//! The size of a puppet show: three puppets with hats, dragged about for three minutes.

use std::fmt::Write;

use anyhow::{Result, ensure};
use retake::{Entity, Mode, Player, Recorder, Replay, Replicate, Schema, Spawn, World};

use crate::corpus::Corpus;
use crate::crowd::Crowd;
use crate::report::Measurement;

const RATE: u32 = 30;
const TICKS: u64 = 180 * RATE as u64;
const PUPPETS: usize = 3;
const PIXELS_A_METRE: f32 = 12.0;
const CLIPS: [&str; 4] = ["idle", "wave", "dance", "bow"];

#[derive(Clone, Default, PartialEq, Replicate)]
struct Pose {
    #[retake(precision = 0.1, role = "position")]
    pixels: [f32; 2],
    #[retake(precision = 0.1)]
    degrees: f32,
    #[retake(precision = 0.01)]
    scale: f32,
}

#[derive(Clone, Default, PartialEq, Replicate)]
struct Look {
    tint: u32,
    clip: String,
    clip_start: u64,
}

struct Puppet {
    body: Entity,
    hat: Entity,
    pose: Pose,
    look: Look,
    /// The ticks that it has been dragged for, and the tick at which it is next dropped or taken.
    dragged: u64,
    held: bool,
    until: u64,
}

pub fn run(corpus: &Corpus) -> Result<Vec<Measurement>> {
    let (crowd, mut dice) = (Crowd::new(corpus, RATE)?, fastrand::Rng::with_seed(1));
    let schema =
        Schema::builder().component::<Pose>().component::<Look>().tick_rate(RATE).build()?;
    let mut recorder = Recorder::builder(&schema).mode(Mode::Blocking).start(Vec::new())?;
    let (mut world, mut log) = (World::new(&schema), Log::default());
    let puppets = (0..PUPPETS).map(|_| Puppet::spawn(&mut world));
    let mut puppets = puppets.collect::<Result<Vec<_>>>()?;
    for tick in 0..TICKS {
        for (index, puppet) in puppets.iter_mut().enumerate() {
            let [x, y, _] = crowd.on_pitch(index, PUPPETS, puppet.dragged).position;
            puppet.tick(&mut world, tick, [y, x].map(|it| it * PIXELS_A_METRE), &mut dice)?;
        }
        log.note(tick, &world)?;
        recorder.record(world.end_tick())?;
    }
    let file = recorder.finish()?;
    let (bytes, mut replayed) = (file.len(), Log::default());
    let mut player = Player::new(&Replay::from_bytes(file)?, &schema);
    while let Some(frame) = player.step()? {
        replayed.note(frame.tick(), frame.world())?;
    }
    ensure!(replayed.text == log.text, "the replay does not give the same text");
    Ok(vec![
        Measurement::new("Size of a puppet show", bytes)
            .less_than("a line of text per change", log.text.len())
            .target(10.0, 20.0),
    ])
}

impl Puppet {
    fn spawn(world: &mut World) -> Result<Self> {
        let body = world.spawn("puppet");
        let hat = world.spawn_with(Spawn::new("hat").parent(body).key("hat"))?;
        let pose = Pose { scale: 1.0, ..Pose::default() };
        let look = Look { tint: 0xff_ff_ff, clip: CLIPS[0].into(), clip_start: 0 };
        world.set(hat, &look)?;
        Ok(Self { body, hat, pose, look, dragged: 0, held: false, until: 0 })
    }

    /// It is dragged for up to 8 s, and left for up to 3 s. Now and then it is changed when taken.
    fn tick(
        &mut self,
        world: &mut World,
        tick: u64,
        cursor: [f32; 2],
        dice: &mut fastrand::Rng,
    ) -> Result<()> {
        if tick >= self.until {
            self.held = !self.held;
            self.until = tick + u64::from(RATE) * dice.u64(1..=if self.held { 8 } else { 3 });
            match dice.u8(..8) {
                0 => self.look.tint = dice.u32(..1 << 24),
                1 => self.pose.scale = 0.5 + dice.f32(),
                2 => self.pose.degrees = 90.0 * dice.f32() - 45.0,
                3 => (self.look.clip, self.look.clip_start) = (CLIPS[dice.usize(..4)].into(), tick),
                _ => {}
            }
        }
        let before = self.pose.pixels[0];
        if self.held {
            (self.pose.pixels, self.dragged) = (cursor, self.dragged + 1);
        }
        // The hat leans against the drag.
        let degrees = (2.0 * (self.pose.pixels[0] - before)).clamp(-30.0, 30.0);
        world.set(self.hat, &Pose { pixels: [0.0, 90.0], degrees, scale: 1.0 })?;
        world.set(self.body, &self.pose)?;
        Ok(world.set(self.body, &self.look)?)
    }
}

/// A line for each object in each tick that changed it, at the same precisions.
#[derive(Default)]
struct Log {
    text: String,
    last: [String; 2 * PUPPETS],
}

impl Log {
    fn note(&mut self, tick: u64, world: &World) -> Result<()> {
        for (info, last) in world.entities().zip(&mut self.last) {
            let Pose { pixels: [x, y], degrees, scale } = world.get(info.id).unwrap_or_default();
            let Look { tint, clip, clip_start } = world.get(info.id).unwrap_or_default();
            let line =
                format!("{} {x} {y} {degrees} {scale} {tint:06x} {clip} {clip_start}", info.id);
            if line != *last {
                writeln!(self.text, "{tick} {line}")?;
                *last = line;
            }
        }
        Ok(())
    }
}

use std::io::Write;
use std::time::Duration;

use retake::stream::read_part;
use retake::{
    Audience, Entity, Filter, Meta, Mode, Participant, Recorder, Replicate, Schema, Spawn, World,
};
use retake_http::{Monitor, Upload, UploadBuilder};

use super::{PATIENCE, eventually};

#[derive(Replicate, Default, Debug, PartialEq)]
pub struct Body {
    /// The tick, by which a test knows the world that it is shown.
    pub steps: u64,
    pub noise: u64,
    #[retake(audience = "owner")]
    pub ammo: u32,
}

#[derive(Replicate, Default)]
struct Goal {
    scorer: String,
}

pub fn schema() -> Schema {
    Schema::builder().component::<Body>().event::<Goal>().tick_rate(10).build().unwrap()
}

/// A match at ten ticks a second, with a checkpoint every five.
pub struct Game<W> {
    pub recorder: Recorder<W>,
    world: World,
    crowd: Vec<Entity>,
    tick: u64,
    noise: fastrand::Rng,
}

impl<W: Write + Send + 'static> Game<W> {
    pub fn new(sink: W, filter: Filter, crowd: usize) -> Self {
        let schema = schema();
        let recorder = Recorder::builder(&schema)
            .mode(Mode::Inline)
            .filter(filter)
            .max_segment_duration(Duration::from_secs(5))
            .meta(Meta::TITLE, "Harbour Cup")
            .meta(Meta::PLAYERS, [Participant::new(1, "Red", None)]);
        let mut world = World::new(&schema);
        let crowd = (0..crowd).map(|_| world.spawn("runner")).collect();
        let noise = fastrand::Rng::with_seed(1);
        Self { recorder: recorder.start(sink).unwrap(), world, crowd, tick: 0, noise }
    }

    pub fn play(&mut self, seconds: u64) {
        for _ in 0..seconds * 10 {
            for &runner in &self.crowd {
                let body = Body { steps: self.tick, noise: self.noise.u64(..), ammo: 7 };
                self.world.set(runner, &body).unwrap();
            }
            self.recorder.record(self.world.end_tick()).unwrap();
            self.tick += 1;
        }
        self.recorder.flush(PATIENCE).unwrap();
    }

    /// An entity that only the server may see, in the next tick.
    pub fn lay_trap(&mut self) {
        self.world.spawn_with(Spawn::new("trap").audience(Audience::Server)).unwrap();
    }

    /// An event, and metadata, in the next tick.
    pub fn score(&mut self, scorer: &str) {
        self.world.emit(&Goal { scorer: scorer.into() }).unwrap();
        self.recorder.set_meta("leader", scorer).unwrap();
    }
}

impl Game<Upload> {
    /// Broadcasts what anyone may see.
    pub fn start(upload: UploadBuilder) -> (Self, Monitor) {
        let upload = upload.start().unwrap();
        let monitor = upload.monitor();
        (Self::new(upload, Filter::new().public(), 1), monitor)
    }

    /// Plays, and waits until the server has that.
    pub fn send(&mut self, seconds: u64, monitor: &Monitor) {
        for _ in 0..seconds {
            self.play(1);
            eventually(|| monitor.pending_bytes() == 0);
        }
    }

    pub fn finish(self) {
        self.recorder.finish().unwrap().wait(PATIENCE).unwrap();
    }
}

/// The file of a finished match, with no hidden data.
pub fn recorded(seconds: u64, crowd: usize) -> Vec<u8> {
    recorded_with(Filter::new().public(), seconds, crowd)
}

pub fn recorded_with(filter: Filter, seconds: u64, crowd: usize) -> Vec<u8> {
    let mut game = Game::new(Vec::new(), filter, crowd);
    game.score("Red");
    game.play(seconds);
    game.recorder.finish().unwrap()
}

/// A file as an uploader would cut it.
pub fn parts(mut file: &[u8]) -> Vec<&[u8]> {
    let next = || file.split_off(..read_part(file, usize::MAX, 1).unwrap().len());
    std::iter::from_fn(next).take_while(|part| !part.is_empty()).collect()
}

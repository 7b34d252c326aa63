//! A recorder, whatever its sink, and how far it is with finishing.

use std::time::Duration;

use bevy_ecs::entity::Entity;
use retake::{Audience, Frame, Recorder, Result, World};

pub(super) struct Writer {
    /// There until the drop, which takes the sink out of it.
    recorder: Option<Box<dyn AnyRecorder>>,
    /// The client whose frames it takes in place of the live game's.
    pub source: Option<Entity>,
    pub stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Recording,
    /// It is to finish, once it has the open tick.
    LastTick,
    /// It has every frame, and its thread is writing them.
    Closing,
    /// How it ended has been reported.
    Ended,
}

impl Writer {
    pub fn new(recorder: impl AnyRecorder + 'static) -> Self {
        Self { recorder: Some(Box::new(recorder)), source: None, stage: Stage::Recording }
    }

    pub fn recorder(&mut self) -> &mut dyn AnyRecorder {
        self.recorder.as_deref_mut().expect("only the drop takes the recorder")
    }
}

/// A recorder that has begun to finish would leave its last writes, and the drop of its sink, to a
/// thread that the program's exit cuts off.
impl Drop for Writer {
    fn drop(&mut self) {
        let Some(mut recorder) = self.recorder.take() else { return };
        if self.stage == Stage::Ended {
            // This only keeps the recorder's own drop from logging a failure a second time.
            _ = recorder.finish_within(Duration::ZERO);
        } else if let Err(error) = recorder.finish_unless_stalled() {
            log::error!("{error}");
        }
        recorder.drop_sink();
    }
}

pub(super) trait AnyRecorder: Send + Sync {
    fn record(&mut self, frame: Frame) -> Result<()>;
    fn record_open_tick(&mut self, world: &World, tick: u64, time: Option<Duration>) -> Result<()>;
    fn set_paused(&mut self, paused: bool);
    fn set_meta(&mut self, key: &str, value: serde_json::Value) -> Result<()>;
    fn attach_for(
        &mut self,
        name: &str,
        bytes: Vec<u8>,
        audience: Audience,
        owner: Option<u64>,
    ) -> Result<()>;
    fn skipped_ticks(&self) -> u64;
    fn flush(&self, timeout: Duration) -> Result<()>;
    fn request_flush(&self);
    fn finish_within(&mut self, timeout: Duration) -> Result<()>;
    fn finish_unless_stalled(&mut self) -> Result<()>;
    fn drop_sink(self: Box<Self>);
}

impl<W: Send + Sync> AnyRecorder for Recorder<W> {
    fn record(&mut self, frame: Frame) -> Result<()> {
        self.record(frame)
    }

    fn record_open_tick(&mut self, world: &World, tick: u64, time: Option<Duration>) -> Result<()> {
        self.record_open_tick(world, tick, time)
    }

    fn set_paused(&mut self, paused: bool) {
        if paused { self.pause() } else { self.resume() }
    }

    fn set_meta(&mut self, key: &str, value: serde_json::Value) -> Result<()> {
        self.set_meta(key, value)
    }

    fn attach_for(
        &mut self,
        name: &str,
        bytes: Vec<u8>,
        audience: Audience,
        owner: Option<u64>,
    ) -> Result<()> {
        self.attach_for(name, bytes, audience, owner)
    }

    fn skipped_ticks(&self) -> u64 {
        self.skipped_ticks()
    }

    fn flush(&self, timeout: Duration) -> Result<()> {
        self.flush(timeout)
    }

    fn request_flush(&self) {
        self.request_flush();
    }

    fn finish_within(&mut self, timeout: Duration) -> Result<()> {
        self.finish_within(timeout)
    }

    fn finish_unless_stalled(&mut self) -> Result<()> {
        self.finish_unless_stalled()
    }

    fn drop_sink(self: Box<Self>) {
        drop(self.into_sink());
    }
}

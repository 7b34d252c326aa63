use std::time::Duration;

use bevy_app::{App, AppExit, Last, MainScheduleOrder};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use retake::{ErrorKind, Frame, Recorder};
use serde::Serialize;

use crate::events::report;

/// How long quitting waits for each recording to reach its sink.
const EXIT_PATIENCE: Duration = Duration::from_secs(5);

/// Closing the window asks to quit in `Last`, and no frame follows.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct AfterLast;

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(AfterLast, finish);
    app.world_mut().resource_mut::<MainScheduleOrder>().insert_after(Last, AfterLast);
}

/// Gives each tick of the live game to a [`Recorder`]: to a file, a ring or an upload.
///
/// Any number may run at once. Despawning one finishes its replay too, but reports no errors. If
/// the sink fails, a [`RetakeError`](crate::RetakeError) is triggered and the component is removed.
#[derive(Component)]
pub struct Recording {
    recorder: Box<dyn AnyRecorder>,
    source: Option<Entity>,
    is_finishing: bool,
}

retake::debug_as_name!(Recording);

/// A [`Recording`] is whole in its sink, and has been removed from its entity.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RecordingFinished {
    /// The entity that had the recording.
    pub entity: Entity,
}

impl Recording {
    /// Takes a recorder that was made with [`LiveWorld::schema`](crate::LiveWorld::schema).
    pub fn new<W: Send + Sync + 'static>(recorder: Recorder<W>) -> Self {
        Self { recorder: Box::new(recorder), source: None, is_finishing: false }
    }

    /// Records what the [`NetClient`](crate::net::NetClient) on this entity receives instead.
    #[cfg(feature = "net")]
    #[must_use]
    pub fn of_client(self, client: Entity) -> Self {
        Self { source: Some(client), ..self }
    }

    /// Leaves a gap until [`resume`](Self::resume). A paused game clock needs none: it has no ticks.
    pub fn pause(&mut self) {
        self.recorder.set_paused(true);
    }

    /// Records again.
    pub fn resume(&mut self) {
        self.recorder.set_paused(false);
    }

    /// Sets a metadata key, as of the next tick.
    pub fn set_meta(&mut self, key: &str, value: impl Serialize) -> retake::Result<()> {
        let value = serde_json::to_value(value).map_err(std::io::Error::from)?;
        self.recorder.set_meta(key, value)
    }

    /// Stores a named file, such as a thumbnail.
    pub fn attach(&mut self, name: &str, bytes: impl Into<Vec<u8>>) -> retake::Result<()> {
        self.recorder.attach(name, bytes.into())
    }

    /// Starts making all that is recorded durable. Call it when a phone suspends the game.
    pub fn request_flush(&self) {
        self.recorder.request_flush();
    }

    /// Ends the recording without waiting for it. [`RecordingFinished`] follows.
    pub fn finish(&mut self) {
        self.is_finishing = true;
    }

    pub(crate) fn feed(world: &mut World, source: Option<Entity>, frame: Frame) {
        let mut failures = Vec::new();
        for (entity, mut recording) in world.query::<(Entity, &mut Self)>().iter_mut(world) {
            if recording.source == source && !recording.is_finishing {
                failures.extend(recording.recorder.record(frame).err().map(|it| (entity, it)));
            }
        }
        for (entity, error) in failures {
            // A frame that is past the limits fails only itself.
            if error.kind() != ErrorKind::Limit {
                world.commands().entity(entity).try_remove::<Self>();
            }
            report(&mut world.commands(), Some(entity), error);
        }
    }
}

fn finish(
    mut recordings: Query<(Entity, &mut Recording)>,
    exits: MessageReader<AppExit>,
    mut commands: Commands,
) {
    let is_exiting = !exits.is_empty();
    let patience = if is_exiting { EXIT_PATIENCE } else { Duration::ZERO };
    for (entity, mut recording) in &mut recordings {
        if !(is_exiting || recording.is_finishing) {
            continue;
        }
        let finished = recording.recorder.finish_within(patience);
        if !is_exiting && finished.as_ref().is_err_and(|it| it.kind() == ErrorKind::TimedOut) {
            continue;
        }
        commands.entity(entity).try_remove::<Recording>();
        match finished {
            Ok(()) => commands.trigger(RecordingFinished { entity }),
            Err(error) => report(&mut commands, Some(entity), error),
        }
    }
}

/// A recorder, whatever its sink.
trait AnyRecorder: Send + Sync {
    fn record(&mut self, frame: Frame) -> retake::Result<()>;
    fn set_paused(&mut self, paused: bool);
    fn set_meta(&mut self, key: &str, value: serde_json::Value) -> retake::Result<()>;
    fn attach(&mut self, name: &str, bytes: Vec<u8>) -> retake::Result<()>;
    fn request_flush(&self);
    fn finish_within(&mut self, timeout: Duration) -> retake::Result<()>;
}

impl<W: Send + Sync> AnyRecorder for Recorder<W> {
    fn record(&mut self, frame: Frame) -> retake::Result<()> {
        self.record(frame)
    }

    fn set_paused(&mut self, paused: bool) {
        if paused { self.pause() } else { self.resume() }
    }

    fn set_meta(&mut self, key: &str, value: serde_json::Value) -> retake::Result<()> {
        self.set_meta(key, value)
    }

    fn attach(&mut self, name: &str, bytes: Vec<u8>) -> retake::Result<()> {
        self.attach(name, bytes)
    }

    fn request_flush(&self) {
        self.request_flush();
    }

    fn finish_within(&mut self, timeout: Duration) -> retake::Result<()> {
        self.finish_within(timeout)
    }
}

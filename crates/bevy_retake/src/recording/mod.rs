//! Gives the ticks of the live game, or of a client, to recorders.

mod finish;
mod writer;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bevy_ecs::prelude::*;
use retake::{Audience, ErrorKind, Frame, Recorder};
use serde::Serialize;

use crate::events::report;
pub(crate) use finish::plugin;
use writer::{Stage, Writer};

const FLUSH_TIMEOUT: Duration = Duration::from_secs(5);

/// Gives each tick of the live game to a [`Recorder`]: to a file, a ring or an upload.
///
/// Any number may run at once. Despawning one, or quitting, finishes its replay too, and waits for
/// as long as the sink makes progress. If the sink fails, a [`RetakeError`](crate::RetakeError) is
/// triggered and the component is removed.
#[derive(Component)]
pub struct Recording(Arc<Mutex<Writer>>);

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let writer = self.writer();
        f.debug_struct("Recording")
            .field("stage", &writer.stage)
            .field("of_client", &writer.source)
            .finish_non_exhaustive()
    }
}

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
        Self(Arc::new(Mutex::new(Writer::new(recorder))))
    }

    /// Records what the [`NetClient`](crate::net::NetClient) on this entity receives instead.
    #[cfg(feature = "net")]
    #[must_use]
    pub fn of_client(self, client: Entity) -> Self {
        self.writer().source = Some(client);
        self
    }

    /// Leaves a gap until [`resume`](Self::resume). A paused game clock needs none: it has no ticks.
    pub fn pause(&mut self) {
        self.writer().recorder().set_paused(true);
    }

    /// Records again.
    pub fn resume(&mut self) {
        self.writer().recorder().set_paused(false);
    }

    /// Sets a metadata key, as of the next tick.
    pub fn set_meta(&mut self, key: &str, value: impl Serialize) -> retake::Result<()> {
        let value = serde_json::to_value(value).map_err(std::io::Error::from)?;
        self.writer().recorder().set_meta(key, value)
    }

    /// Stores a named file with no audience, which keeps it out of whatever is filtered by one.
    pub fn attach(&mut self, name: &str, bytes: impl Into<Vec<u8>>) -> retake::Result<()> {
        self.attach_for(name, bytes, Audience::Server, None)
    }

    /// Stores a named file, such as a thumbnail. The audiences `Team` and `Owner` need an `owner`.
    pub fn attach_for(
        &mut self,
        name: &str,
        bytes: impl Into<Vec<u8>>,
        audience: Audience,
        owner: Option<u64>,
    ) -> retake::Result<()> {
        self.writer().recorder().attach_for(name, bytes.into(), audience, owner)
    }

    /// How many ticks a recorder in [`Mode::Dropping`](retake::Mode::Dropping) has left out.
    pub fn skipped_ticks(&self) -> u64 {
        self.writer().recorder().skipped_ticks()
    }

    /// Starts making all that is recorded durable. Call it when a phone suspends the game.
    pub fn request_flush(&self) {
        self.writer().recorder().request_flush();
    }

    /// Ends the recording without waiting for it. [`RecordingFinished`] follows.
    ///
    /// It takes in all that happens until this frame ends or the next fixed step starts.
    pub fn finish(&mut self) {
        let mut writer = self.writer();
        writer.stage = writer.stage.max(Stage::LastTick);
    }

    /// Waits until all that is recorded is in the sink.
    pub(crate) fn flush(&self) -> retake::Result<()> {
        let mut writer = self.writer();
        if writer.stage < Stage::Closing { writer.recorder().flush(FLUSH_TIMEOUT) } else { Ok(()) }
    }

    pub(crate) fn any_of_live_game(world: &mut World) -> bool {
        world.query::<&Self>().iter(world).any(|recording| recording.writer().source.is_none())
    }

    pub(crate) fn feed(world: &mut World, source: Option<Entity>, frame: Frame) {
        let mut failures = Vec::new();
        for (entity, recording) in world.query::<(Entity, &Self)>().iter(world) {
            let mut writer = recording.writer();
            if writer.source == source
                && writer.stage < Stage::Closing
                && let Err(error) = writer.recorder().record(frame)
            {
                // A frame that is past the limits fails only itself.
                let is_fatal = error.kind() != ErrorKind::Limit;
                if is_fatal {
                    writer.stage = Stage::Ended;
                }
                failures.push((entity, error, is_fatal));
            }
        }
        for (entity, error, is_fatal) in failures {
            if is_fatal {
                world.commands().entity(entity).try_remove::<Self>();
            }
            report(&mut world.commands(), Some(entity), error);
        }
    }

    /// The same recording, which outlasts the component for as long as finishing takes.
    fn share(&self) -> Self {
        Self(self.0.clone())
    }

    fn writer(&self) -> MutexGuard<'_, Writer> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

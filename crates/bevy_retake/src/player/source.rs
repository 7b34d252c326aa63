//! Where a player's replay comes from, and how it is opened without waiting.

use std::fmt;
use std::time::Duration;

use bevy_asset::{AssetServer, Assets, Handle, LoadState};
use bevy_ecs::prelude::*;
use bevy_tasks::Task;
use bevy_tasks::futures::check_ready;
use retake::{Error, Frame, Playback, Player, Replay, Ring, Schema, Snapshot};

use crate::asset::{load_failure, read_again};
use crate::{ReplayAsset, SnapshotRequest};

/// What a [`ReplayPlayer`](crate::ReplayPlayer) plays. Make one with `into`.
pub struct ReplaySource(Source);

impl fmt::Debug for ReplaySource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Source::Replay(replay) => replay.fmt(f),
            Source::Asset { handle, .. } => handle.fmt(f),
            Source::Reading(_) => f.write_str("Reading"),
            Source::Ring(request) => request.fmt(f),
            Source::Snapshot(snapshot) => snapshot.fmt(f),
            Source::Open(playback) => playback.fmt(f),
            #[cfg(feature = "http")]
            Source::Url(spectator) => spectator.fmt(f),
        }
    }
}

enum Source {
    Replay(Replay),
    Asset {
        handle: Handle<ReplayAsset>,
        was_polled: bool,
    },
    Reading(Task<retake::Result<Replay>>),
    Ring(SnapshotRequest),
    Snapshot(Snapshot),
    Open(Box<Playback>),
    #[cfg(feature = "http")]
    Url(Box<retake_http::Spectator>),
}

impl From<Replay> for ReplaySource {
    fn from(replay: Replay) -> Self {
        Self(Source::Replay(replay))
    }
}

impl From<Handle<ReplayAsset>> for ReplaySource {
    fn from(handle: Handle<ReplayAsset>) -> Self {
        Self(Source::Asset { handle, was_polled: false })
    }
}

/// Takes a snapshot with all that has happened so far, as a [`SnapshotRequest`] does.
impl From<&Ring> for ReplaySource {
    fn from(ring: &Ring) -> Self {
        Self(Source::Ring(SnapshotRequest::new(ring)))
    }
}

impl From<Snapshot> for ReplaySource {
    fn from(snapshot: Snapshot) -> Self {
        Self(Source::Snapshot(snapshot))
    }
}

#[cfg(feature = "http")]
impl From<retake_http::Spectator> for ReplaySource {
    fn from(spectator: retake_http::Spectator) -> Self {
        Self(Source::Url(Box::new(spectator)))
    }
}

impl ReplaySource {
    #[cfg(feature = "http")]
    pub(super) fn spectator(&self) -> Option<&retake_http::Spectator> {
        if let Source::Url(spectator) = &self.0 { Some(spectator) } else { None }
    }

    #[cfg(feature = "http")]
    pub(super) fn spectator_mut(&mut self) -> Option<&mut retake_http::Spectator> {
        if let Source::Url(spectator) = &mut self.0 { Some(spectator) } else { None }
    }

    pub(super) fn snapshot_request(&mut self) -> Option<&mut SnapshotRequest> {
        if let Source::Ring(request) = &mut self.0 { Some(request) } else { None }
    }

    pub(super) fn playback(&self) -> Option<&Playback> {
        match &self.0 {
            Source::Open(playback) => Some(playback),
            #[cfg(feature = "http")]
            Source::Url(spectator) => spectator.playback(),
            _ => None,
        }
    }

    pub(super) fn playback_mut(&mut self) -> Option<&mut Playback> {
        match &mut self.0 {
            Source::Open(playback) => Some(playback),
            #[cfg(feature = "http")]
            Source::Url(spectator) => spectator.playback_mut(),
            _ => None,
        }
    }

    pub(super) fn frame(&self) -> Option<Frame<'_>> {
        match &self.0 {
            #[cfg(feature = "http")]
            Source::Url(spectator) => spectator.frame(),
            _ => self.playback()?.frame(),
        }
    }

    /// Only a URL brings more by itself. A file that a crash left unfinished ends where it stops.
    pub(super) fn is_at_end(&self) -> bool {
        match &self.0 {
            #[cfg(feature = "http")]
            Source::Url(spectator) => spectator.is_at_end(),
            _ => self.playback().is_some_and(Playback::is_at_end),
        }
    }

    /// Opens it if it has arrived.
    pub(super) fn open(&mut self, world: &mut World, schema: &Schema) -> retake::Result<()> {
        let replay = match &mut self.0 {
            Source::Ring(request) => request.poll(world)?,
            Source::Replay(replay) => Some(replay.clone()),
            Source::Snapshot(snapshot) => snapshot.poll()?,
            Source::Reading(task) => check_ready(task).transpose()?,
            Source::Asset { handle, was_polled } => {
                let server = world
                    .get_resource::<AssetServer>()
                    .ok_or_else(|| Error::invalid("there is no `AssetPlugin`"))?;
                if let LoadState::Failed(error) = server.load_state(&*handle) {
                    return Err(load_failure(error));
                }
                let asset = world.resource::<Assets<ReplayAsset>>().get(&*handle);
                // The file may have been written again since the server cached it.
                if !std::mem::replace(was_polled, true)
                    && asset.is_some()
                    && let Some(path) = handle.path().filter(|path| path.label().is_none())
                {
                    let task = read_again(server.clone(), path.clone(), *schema.limits());
                    self.0 = Source::Reading(task);
                    return Ok(());
                }
                asset.map(|asset| asset.0.clone())
            }
            _ => None,
        };
        if let Some(replay) = replay {
            self.0 = Source::Open(Box::new(Playback::new(Player::new(&replay, schema))));
        }
        Ok(())
    }

    pub(super) fn advance(&mut self, elapsed: Duration) -> retake::Result<()> {
        match &mut self.0 {
            Source::Open(playback) => playback.advance(elapsed),
            #[cfg(feature = "http")]
            Source::Url(spectator) => spectator.advance(elapsed),
            _ => Ok(()),
        }
    }
}

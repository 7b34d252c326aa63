//! Replays, kill cams and multiplayer for Bevy.
//!
//! Add the [`RetakePlugin`], [register](RetakeAppExt) each component type, and mark entities as
//! [`Recorded`]. A [`Recording`] then writes them down, and a [`ReplayPlayer`] brings them back.
//! Recording needs no networking, and works beside any. `docs/bevy.md` is the guide.
//!
//! | Cargo feature | Adds |
//! |---|---|
//! | `visibility` (default) | Recording of `Visibility` and of atlas layouts, which needs `bevy_camera` |
//! | `animation` (default) | `record_animations`, which needs `bevy_animation` |
//! | `sprite` (default) | Recording of a sprite's `Anchor` along with it, which needs `bevy_sprite` |
//! | `net` | The module `net`: replication with prediction, over UDP or your own transport |
//! | `abilities` | The module `abilities`: attributes, effects and cues |
//! | `http` | Uploading a recording as it is made, and playing a URL |

#![allow(unexpected_cfgs, reason = "deriving `Reflect` names targets that Rust 1.95 lacks")]

#[cfg(feature = "abilities")]
pub mod abilities;
#[cfg(feature = "animation")]
mod animation;
mod asset;
mod events;
mod handles;
mod live;
mod markers;
mod mirror;
#[cfg(feature = "net")]
pub mod net;
mod player;
mod plugin;
mod recording;
mod reflect;
mod register;
mod registry;
mod session;
mod sets;
mod snapshot;
mod startup;
mod states;
mod synced;
mod tick;
mod unrecorded;

pub use asset::ReplayAsset;
pub use events::{ControlTaken, Played, ReplayEnded, ReplayJumped, RetakeError, TemplateSpawned};
pub use live::LiveWorld;
pub use markers::{Recorded, Replayed, SpawnParts};
pub use player::{ReplayClock, ReplayPlayer, ReplaySource, ReplayUpdate, replaying};
pub use plugin::RetakePlugin;
pub use recording::{Recording, RecordingFinished};
pub use reflect::{Options, RecordableTrigger};
pub use register::RetakeAppExt;
pub use retake;
#[cfg(feature = "http")]
pub use retake_http;
pub use session::toggle_replay;
pub use sets::RetakeSystems;
pub use snapshot::{SnapshotRequest, SnapshotTaken};
pub use synced::Synced;
pub use unrecorded::unrecorded_components;

/// What names an entity in a recording, as opposed to Bevy's `Entity`.
pub type Id = retake::Entity;

/// What most games use.
pub mod prelude {
    // Not `Ring`, which is a shape in the prelude of Bevy.
    pub use retake::{Recorder, Replay};

    pub use crate::{
        ControlTaken, LiveWorld, Options, Played, Recorded, Recording, RecordingFinished,
        ReplayAsset, ReplayClock, ReplayEnded, ReplayJumped, ReplayPlayer, ReplayUpdate, Replayed,
        RetakeAppExt, RetakeError, RetakePlugin, RetakeSystems, SnapshotRequest, SnapshotTaken,
        SpawnParts, Synced, TemplateSpawned, replaying, toggle_replay, unrecorded_components,
    };
}

/// Has the guide's examples compiled as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
struct Guide;

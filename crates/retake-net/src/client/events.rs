//! What a client tells its game.

use retake::{Entity, Replay};

use crate::DisconnectReason;

/// Something that the game should know of. Calls from the server are events in the frames.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ClientEvent {
    /// The server accepted the handshake.
    #[non_exhaustive]
    Connected {
        /// This player's owner number.
        owner: u64,
    },
    /// The connection ended.
    Disconnected(DisconnectReason),
    /// An entity that another already referred to has arrived, or come back into view.
    #[non_exhaustive]
    Resolved {
        /// The entity with the reference.
        holder: Entity,
        /// The one that it refers to.
        target: Entity,
    },
    /// The server sent a kill cam.
    #[non_exhaustive]
    KillCam {
        /// The player whose [`Viewpoint`](crate::Viewpoint) to watch it from.
        killer: u64,
        /// The clip.
        replay: Replay,
    },
}

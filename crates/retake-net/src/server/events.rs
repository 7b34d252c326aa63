//! What a server tells its game.

use retake::Event;

use crate::{DisconnectReason, Refusal};

/// Something that the game should know of.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ServerEvent {
    /// A client passed the handshake.
    #[non_exhaustive]
    Connected {
        /// Its owner number.
        owner: u64,
    },
    /// A connection ended, before or after its handshake.
    #[non_exhaustive]
    Disconnected {
        /// Its owner number.
        owner: u64,
        /// Why.
        reason: DisconnectReason,
    },
    /// A client made a call. It owns the subject, if there is one.
    #[non_exhaustive]
    Call {
        /// The caller.
        owner: u64,
        /// The call.
        call: Event,
    },
    /// A client made a call that it may not.
    #[non_exhaustive]
    Refused {
        /// The caller.
        owner: u64,
        /// The call.
        call: Event,
        /// Why.
        reason: Refusal,
    },
    /// A clip that [`send_kill_cam`](crate::Server::send_kill_cam) took could not be sent.
    #[non_exhaustive]
    KillCamFailed {
        /// Whom it was for.
        victim: u64,
        /// Why.
        reason: String,
    },
}

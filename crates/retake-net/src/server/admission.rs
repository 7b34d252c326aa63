//! Judges a client's hello.

use crate::DisconnectReason;
use crate::predict::turn::Seat;
use crate::wire::handshake::{self, Welcome};
use crate::wire::numbering::Wire;

pub(super) const MAX_HELLO_BYTES: usize = 1 << 20;

/// What the game asks of its clients.
#[derive(Debug, Default)]
pub(super) struct AdmissionSettings {}

/// What the server gives a client that it admits.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub owner: u64,
    pub seat: Seat,
    pub snapshots: bool,
}

impl AdmissionSettings {
    /// Takes a whole hello without its kind, and gives the welcome to send on the reliable stream.
    pub fn admit(
        &self,
        hello: &[u8],
        wire: &Wire,
        Offer { owner, seat, snapshots }: Offer,
    ) -> Result<Vec<u8>, DisconnectReason> {
        handshake::check(hello, wire.schema())?;
        Ok(Welcome { owner, seat, snapshots }.write())
    }
}

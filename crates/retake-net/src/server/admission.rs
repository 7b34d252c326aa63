//! Judges a client's hello.

use retake::Event;

use crate::predict::turn::Seat;
use crate::wire::handshake::{self, Welcome};
use crate::wire::numbering::Wire;
use crate::wire::up::{self, Report};
use crate::{DisconnectReason, Result};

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

/// One client's handshake, and then the reader of what it sends.
#[derive(Default)]
pub(super) struct Admission {
    is_complete: bool,
}

impl Admission {
    /// Takes a message of the handshake without its kind, and gives the reply.
    pub fn take(
        &mut self,
        message: &[u8],
        settings: &AdmissionSettings,
        wire: &Wire,
        offer: Offer,
    ) -> Result<Vec<u8>, DisconnectReason> {
        let welcome = settings.admit(message, wire, offer)?;
        self.is_complete = true;
        Ok(welcome)
    }

    /// Whether the last reply was the welcome.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Reads a report, with its inputs and calls in the server's schema.
    pub fn read_report(&mut self, wire: &Wire, bytes: &[u8]) -> Result<Report, DisconnectReason> {
        Ok(Report::read(wire, bytes)?)
    }

    /// Reads a reliable call, in the server's schema.
    pub fn read_call(
        &mut self,
        wire: &Wire,
        tick: u64,
        bytes: &[u8],
    ) -> Result<Vec<Event>, DisconnectReason> {
        Ok(up::read_call(wire, tick, bytes)?)
    }
}

//! The server's side of the handshake, and the reading of a client of another build.

mod builder;

use std::fmt;
use std::sync::OnceLock;

use retake::{Event, Migration, Schema, Value};

use crate::predict::turn::Seat;
pub(super) use crate::wire::handshake::MAX_HELLO_BYTES;
use crate::wire::handshake::agreement::{refusal, unreadable};
use crate::wire::handshake::description::{self, Description, MAX_SCHEMA_BYTES};
use crate::wire::handshake::{Answer, Hello, SCHEMA_PART_BYTES, SchemaPart, Welcome};
use crate::wire::numbering::Wire;
use crate::wire::up::{self, MAX_VALUE_BYTES, Report};
use crate::{DisconnectReason, Error, Result};

/// What the game asks of its clients.
#[derive(Default)]
pub(super) struct AdmissionSettings {
    game_version: u64,
    min_client_version: u64,
    /// Made for the first client.
    described: OnceLock<Described>,
}

struct Described {
    text: String,
    digest: u64,
}

/// What the server gives a client that it admits.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub owner: u64,
    pub seat: Seat,
    pub snapshots: bool,
}

/// One client's handshake, and then the reader of what it sends.
#[derive(Default)]
pub(super) enum Admission {
    #[default]
    AwaitingHello,
    /// With the bytes of the schema that have been sent.
    SendingSchema(usize),
    SameBuild,
    OtherBuild(Box<OtherBuild>),
}

/// The events of a client whose schema differs.
pub(super) struct OtherBuild {
    wire: Wire,
    migration: Migration,
}

impl AdmissionSettings {
    fn check_versions(&self, hello: &Hello) -> Result<(), DisconnectReason> {
        let ends = [
            ("client", hello.game_version, "server", self.min_client_version),
            ("server", self.game_version, "client", hello.min_server_version),
        ];
        match ends.into_iter().find(|(_, version, _, least)| version < least) {
            None => Ok(()),
            Some((end, version, other, least)) => Err(refusal(format!(
                "the {end} has game version {version}, and the {other} needs {least} or later"
            ))),
        }
    }

    fn described(&self, schema: &Schema) -> &Described {
        self.described.get_or_init(|| {
            let description = Description::of(schema);
            Described { digest: description.digest(), text: description.public }
        })
    }
}

impl fmt::Debug for AdmissionSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AdmissionSettings")
            .field("game_version", &self.game_version)
            .field("min_client_version", &self.min_client_version)
            .finish_non_exhaustive()
    }
}

impl Admission {
    /// Takes a message of the handshake without its kind, and gives the reply.
    pub fn take(
        &mut self,
        message: &[u8],
        settings: &AdmissionSettings,
        wire: &Wire,
        Offer { owner, seat, snapshots }: Offer,
    ) -> Result<Vec<u8>, DisconnectReason> {
        let Described { text, digest } = settings.described(wire.schema());
        *self = match *self {
            Self::AwaitingHello => {
                let hello = Hello::read(message)?;
                settings.check_versions(&hello)?;
                if hello.digest != *digest {
                    return self.send_schema(text, 0);
                }
                Self::SameBuild
            }
            Self::SendingSchema(sent) => match (Answer::read(message)?, sent == text.len()) {
                (Answer::More, false) => return self.send_schema(text, sent),
                (Answer::Events { events, unreadable }, true) => {
                    Self::OtherBuild(OtherBuild::new(events, &unreadable, wire.schema())?.into())
                }
                _ => return Err(Error::invalid("an answer to the schema is out of turn").into()),
            },
            _ => return Err(Error::invalid("a hello after the welcome").into()),
        };
        Ok(Welcome { owner, seat, snapshots }.write())
    }

    /// Whether the last reply was the welcome.
    pub fn is_complete(&self) -> bool {
        matches!(self, Self::SameBuild | Self::OtherBuild(_))
    }

    /// Reads a report, with its inputs and calls in the server's schema.
    pub fn read_report(&mut self, wire: &Wire, bytes: &[u8]) -> Result<Report, DisconnectReason> {
        let Self::OtherBuild(client) = self else { return Ok(Report::read(wire, bytes)?) };
        let mut report = Report::read(&client.wire, bytes)?;
        for command in &mut report.commands {
            command.input = client.event(&command.input)?.ok_or_else(|| {
                let name = command.input.name();
                refusal(format!("the client's input is a `{name:.200}`, which the server lacks"))
            })?;
        }
        report.calls = client.calls(&report.calls)?;
        Ok(report)
    }

    /// Reads a reliable call, in the server's schema.
    pub fn read_call(
        &mut self,
        wire: &Wire,
        tick: u64,
        bytes: &[u8],
    ) -> Result<Vec<Event>, DisconnectReason> {
        let Self::OtherBuild(client) = self else { return Ok(up::read_call(wire, tick, bytes)?) };
        client.calls(&up::read_call(&client.wire, tick, bytes)?)
    }

    fn send_schema(&mut self, text: &str, sent: usize) -> Result<Vec<u8>, DisconnectReason> {
        if text.len() > MAX_SCHEMA_BYTES {
            return Err(refusal(format!(
                "the schemas differ, and the server's takes {} bytes to describe, where up to \
                 {MAX_SCHEMA_BYTES} are allowed",
                text.len()
            )));
        }
        let end = text.len().min(sent + SCHEMA_PART_BYTES);
        *self = Self::SendingSchema(end);
        Ok(SchemaPart { text: &text.as_bytes()[sent..end], is_last: end == text.len() }.write())
    }
}

impl OtherBuild {
    /// Refuses an event that neither end can read from the other.
    fn new(
        events: Value,
        unreadable_to_client: &[String],
        ours: &Schema,
    ) -> Result<Self, DisconnectReason> {
        let theirs = description::read_clients(events, ours)?;
        let migration = Migration::new(&theirs, ours);
        let mut faults =
            (0..theirs.events().len()).filter_map(|index| migration.event_fault(index));
        let is_mutual = |path: &str| {
            let mut rests = unreadable_to_client
                .iter()
                .filter_map(|name| path.strip_prefix("event ")?.strip_prefix(name.as_str()));
            rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        match faults.find(|fault| is_mutual(&fault.path)) {
            Some(fault) => Err(unreadable("server", fault)),
            None => Ok(Self { wire: Wire::new(&theirs), migration }),
        }
    }

    /// An event, unless the server's build has none such. It fails if it cannot be converted.
    fn event(&mut self, event: &Event) -> Result<Option<Event>, DisconnectReason> {
        if let Some(fault) = self.migration.event_fault(event.row().index()) {
            return Err(unreadable("server", fault));
        }
        let Some(event) = self.migration.read_event(event) else { return Ok(None) };
        // The fields that the client lacks are filled in, in every item of a list.
        let bytes = size_of_val(event.row().to_owned_row().root().words());
        if bytes > MAX_VALUE_BYTES {
            return Err(refusal(format!(
                "`{}` takes {bytes} bytes on the server, where up to {MAX_VALUE_BYTES} are allowed",
                event.name()
            )));
        }
        Ok(Some(event))
    }

    fn calls(&mut self, calls: &[Event]) -> Result<Vec<Event>, DisconnectReason> {
        calls.iter().filter_map(|call| self.event(call).transpose()).collect()
    }
}

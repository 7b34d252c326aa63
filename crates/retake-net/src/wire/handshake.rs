//! The messages before the first packet. Every later release must be able to read and write these.
//!
//! A client opens with a [`Hello`]. If both schemas are the same, the server sends its [`Welcome`].
//! If not, it first sends its schema in [parts](SchemaPart), and the client [answers](Answer) each.
//! Either end refuses with a farewell. A reader passes over keys and trailing bytes that it does
//! not know.

pub(crate) mod agreement;
pub(crate) mod description;

use retake::Value;

use super::kind;
use crate::predict::turn::Seat;
use crate::{DisconnectReason, Error, Result};
use description::json;

/// The version of all that follows the hello. Versions 1 and 2 had another hello.
pub(crate) const VERSION: u8 = 3;

/// The most in one message of a client's handshake. It fits in the stream's window.
pub(crate) const MAX_HELLO_BYTES: usize = 120 << 10;
/// The most of the server's schema in one message.
pub(crate) const SCHEMA_PART_BYTES: usize = 64 << 10;

/// The oldest and the newest protocol version that the client speaks, and then a JSON object.
pub(crate) struct Hello {
    /// Of the client's [description](description::Description).
    pub digest: u64,
    pub game_version: u64,
    pub min_server_version: u64,
}

impl Hello {
    pub fn write(&self) -> Vec<u8> {
        let fields = Value::fields([
            ("digest", self.digest),
            ("game_version", self.game_version),
            ("min_server_version", self.min_server_version),
        ]);
        [&[kind::HELLO, VERSION, VERSION], fields.to_string().as_bytes()].concat()
    }

    pub fn read(body: &[u8]) -> Result<Self, DisconnectReason> {
        let fields = match *body {
            [VERSION, newest, ref text @ ..] if newest >= VERSION => json(text, "the hello")?,
            [oldest, ..] if oldest != VERSION => return Err(other_version(oldest, VERSION)),
            _ => return Err(Error::invalid("the hello has no protocol versions").into()),
        };
        let number = |name| {
            let value = fields.get(name).unwrap_or(&Value::Null);
            value
                .to_integer()
                .map_err(|e| Error::invalid(format_args!("the hello's `{name}`: {e}")))
        };
        Ok(Self {
            digest: number("digest")?,
            game_version: number("game_version")?,
            min_server_version: number("min_server_version")?,
        })
    }
}

/// The protocol version, whether it is the last part, and then some of the schema's JSON.
pub(crate) struct SchemaPart<'a> {
    pub text: &'a [u8],
    pub is_last: bool,
}

impl<'a> SchemaPart<'a> {
    pub fn write(&self) -> Vec<u8> {
        [&[kind::HELLO, VERSION, self.is_last.into()], self.text].concat()
    }

    pub fn read(body: &'a [u8]) -> Result<Self, DisconnectReason> {
        match after_version(body)? {
            [is_last, text @ ..] if !text.is_empty() => Ok(Self { text, is_last: *is_last != 0 }),
            _ => Err(Error::invalid("a part of the server's schema is empty").into()),
        }
    }
}

/// A JSON object, which has no `events` until the whole schema has come.
pub(crate) enum Answer {
    More,
    Events {
        /// The client's events, as a schema describes them. Its inputs and calls are coded by these.
        events: Value,
        /// The server's events that the client cannot convert.
        unreadable: Vec<String>,
    },
}

impl Answer {
    pub fn write(self) -> Vec<u8> {
        let fields = match self {
            Self::More => Value::Struct(Vec::new()),
            Self::Events { events, unreadable } => Value::fields([
                ("events", events),
                ("unreadable", unreadable.into_iter().collect()),
            ]),
        };
        [&[kind::HELLO], fields.to_string().as_bytes()].concat()
    }

    pub fn read(body: &[u8]) -> Result<Self> {
        let fields = json(body, "the answer to the schema")?;
        let Some(events) = fields.get("events").cloned() else { return Ok(Self::More) };
        let names = fields.get("unreadable").map_or(Ok(&[][..]), Value::to_list)?.iter();
        let unreadable =
            names.map(|name| name.to_str().map(str::to_owned)).collect::<Result<_>>()?;
        Ok(Self::Events { events, unreadable })
    }
}

/// The server's last word in a handshake that succeeds.
#[derive(Clone, Copy)]
pub(crate) struct Welcome {
    pub owner: u64,
    pub seat: Seat,
    pub snapshots: bool,
}

impl Welcome {
    pub fn write(self) -> Vec<u8> {
        let head = [kind::WELCOME, VERSION, self.snapshots.into()];
        [&head[..], &self.seat.number().to_le_bytes(), &self.owner.to_le_bytes()].concat()
    }

    pub fn read(body: &[u8]) -> Result<Self, DisconnectReason> {
        let read = |body: &[u8]| {
            let (&[snapshots, low, high], rest) = body.split_first_chunk()?;
            Some(Self {
                owner: u64::from_le_bytes(*rest.first_chunk()?),
                seat: Seat::new(u16::from_le_bytes([low, high]))?,
                snapshots: snapshots != 0,
            })
        };
        let refusal = || Error::invalid("the welcome is cut short, or its seat is out of range");
        Ok(read(after_version(body)?).ok_or_else(refusal)?)
    }
}

/// The rest of a message from a server, which starts with the version that it chose.
fn after_version(body: &[u8]) -> Result<&[u8], DisconnectReason> {
    match body {
        [VERSION, rest @ ..] => Ok(rest),
        [other, ..] => Err(other_version(VERSION, *other)),
        [] => Err(Error::invalid("the server's reply has no protocol version").into()),
    }
}

fn other_version(client: u8, server: u8) -> DisconnectReason {
    DisconnectReason::Incompatible(format!(
        "the client has protocol version {client}, and the server {server}"
    ))
}

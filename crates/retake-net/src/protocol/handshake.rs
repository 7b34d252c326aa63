//! A client opens with its protocol version and its schema.

use retake::{Schema, Value};

use super::kind;
use crate::turn::Seat;
use crate::{DisconnectReason, Error};

const VERSION: u8 = 2;

/// The server's answer to a hello that it accepts.
#[derive(Clone, Copy)]
pub(crate) struct Welcome {
    pub owner: u64,
    pub seat: Seat,
    pub snapshots: bool,
}

impl Welcome {
    pub fn write(self) -> Vec<u8> {
        let head = [kind::WELCOME, self.snapshots.into()];
        [&head[..], &self.seat.number().to_le_bytes(), &self.owner.to_le_bytes()].concat()
    }

    pub fn read(body: &[u8]) -> Option<Self> {
        let (&[snapshots, low, high], owner) = body.split_first_chunk()?;
        Some(Self {
            owner: u64::from_le_bytes(owner.try_into().ok()?),
            seat: Seat::new(u16::from_le_bytes([low, high]))?,
            snapshots: snapshots != 0,
        })
    }
}

/// What must agree. Former names and the order of registration need not.
fn contract(schema: &Schema) -> Value {
    let description = schema.to_value();
    let part = |name| {
        let mut part = description.get(name).cloned().unwrap_or_default();
        if let Value::Struct(definitions) = &mut part {
            definitions.sort_by(|a, b| a.0.cmp(&b.0));
        }
        (name, part)
    };
    Value::fields(["tick_rate", "components", "events"].map(part))
}

pub(crate) fn hello(schema: &Schema) -> Vec<u8> {
    [&[kind::HELLO, VERSION], contract(schema).to_string().as_bytes()].concat()
}

pub(crate) fn check(hello: &[u8], schema: &Schema) -> Result<(), DisconnectReason> {
    let theirs = match hello {
        [VERSION, text @ ..] => serde_json::from_slice(text).map_err(Error::invalid)?,
        [other, ..] => {
            let reason =
                format!("the client has protocol version {other}, and the server {VERSION}");
            return Err(DisconnectReason::Incompatible(reason));
        }
        [] => return Err(Error::invalid("an empty hello").into()),
    };
    difference("", &contract(schema), &theirs)
        .map_or(Ok(()), |reason| Err(DisconnectReason::Incompatible(reason)))
}

fn difference(path: &str, server: &Value, client: &Value) -> Option<String> {
    let brief = |value: &Value| value.to_string().chars().take(200).collect::<String>();
    let (Value::Struct(ours), Value::Struct(theirs)) = (server, client) else {
        let differs = server.to_string() != client.to_string();
        return differs.then(|| {
            format!(
                "`{path}` is {} on the server and {} on the client",
                brief(server),
                brief(client)
            )
        });
    };
    let in_fields = path.ends_with(".fields");
    let counts = |name: &&String| in_fields || *name != "was" || !path.contains('.');
    let names = |side: &'_ [(String, Value)]| {
        side.iter().map(|(name, _)| name).filter(counts).cloned().collect::<Vec<_>>()
    };
    let (ours, theirs) = (names(ours), names(theirs));
    let extra = theirs.iter().take(ours.len() + 1).filter(|name| !ours.contains(name));
    let inner = ours.iter().chain(extra).find_map(|name| {
        let path = if path.is_empty() { name.clone() } else { format!("{path}.{name:.80}") };
        match (server.get(name), client.get(name)) {
            (Some(server), Some(client)) => difference(&path, server, client),
            (Some(_), None) => Some(format!("only the server has `{path}`")),
            (None, _) => Some(format!("only the client has `{}`", path.escape_debug())),
        }
    });
    inner.or_else(|| (ours != theirs).then(|| format!("`{path}` are in another order")))
}

//! Which differences between two builds' schemas cannot work.

use std::collections::BTreeMap;

use retake::{Audience, Field, Migration, Note, NoteKind, Schema};

use crate::DisconnectReason;

/// The role of a field whose default must be the same at both ends, if both have it.
const AGREED: &str = "agreed";
/// The same, for a field that both ends must have.
const REQUIRED: &str = "required";

/// Checks all but the conversion of events, which depends on the way that they are sent.
pub(crate) fn check_schemas(
    server: &Schema,
    client: &Schema,
    down: &Migration,
) -> Result<(), DisconnectReason> {
    let rates = [server, client].map(Schema::tick_rate);
    if rates[0] != rates[1] {
        let [server, client] = rates;
        return Err(refusal(format!(
            "`tick_rate` is {server} on the server and {client} on the client"
        )));
    }
    let is_fault =
        |note: &&Note| note.kind == NoteKind::Incompatible && !note.path.starts_with("event ");
    if let Some(fault) = down.compatibility().notes().iter().find(is_fault) {
        return Err(unreadable("client", fault));
    }
    let [servers, clients] = [server, client].map(public_fields);
    let disagreement = servers.keys().chain(clients.keys()).find_map(|path| {
        let fields = [servers.get(path), clients.get(path)];
        let has_role = |role| fields.iter().flatten().any(|it| it.role.as_deref() == Some(role));
        let (name, field) = (path.1, path.2);
        match fields {
            [Some(_), None] if has_role(REQUIRED) => {
                Some(format!("only the server has `{name}.{field}`"))
            }
            [None, Some(_)] if has_role(REQUIRED) => {
                Some(format!("only the client has `{name}.{field}`"))
            }
            [Some(a), Some(b)] if has_role(AGREED) || has_role(REQUIRED) => (default_of(a)
                != default_of(b))
            .then(|| format!("`{name}.{field}` differs between the server and the client")),
            _ => None,
        }
    });
    disagreement.map_or(Ok(()), |reason| Err(refusal(reason)))
}

/// The refusal for something that the `reader`, "client" or "server", cannot convert.
pub(crate) fn unreadable(reader: &str, fault: &Note) -> DisconnectReason {
    refusal(format!("the {reader} cannot read `{:.200}`: {}", fault.path, fault.reason))
}

/// A reason may hold a peer's names, so it is made one short line.
pub(crate) fn refusal(reason: String) -> DisconnectReason {
    DisconnectReason::Incompatible(format!("{reason:.600}").replace(char::is_control, " "))
}

/// As text, since the server's has been through JSON.
fn default_of(field: &Field) -> Option<String> {
    field.default.as_ref().map(ToString::to_string)
}

/// By whether it is an event's, the name of its definition, and its own.
fn public_fields(schema: &Schema) -> BTreeMap<(bool, &str, &str), &Field> {
    let definitions = schema.components().map(|each| (false, each));
    let definitions = definitions.chain(schema.events().map(|each| (true, each)));
    let fields = definitions.flat_map(|(is_event, definition)| {
        let is_public =
            |field: &&Field| definition.audience.max(field.audience) != Audience::Server;
        let fields = definition.fields.iter().filter(is_public);
        fields.map(move |field| ((is_event, &*definition.name, &*field.name), field))
    });
    fields.collect()
}

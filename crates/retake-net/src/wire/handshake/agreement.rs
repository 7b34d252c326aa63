//! Which differences between two builds' schemas cannot work.

use retake::{Audience, Definition, Field, Migration, Note, NoteKind, Schema};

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
    let disagreement = find_disagreement("server", &servers, &clients)
        .or_else(|| find_disagreement("client", &clients, &servers));
    disagreement.map_or(Ok(()), |reason| Err(refusal(reason)))
}

/// The first field with a role, of those at the end `holder`, that the other end does not match.
fn find_disagreement(holder: &str, fields: &[Placed<'_>], others: &[Placed<'_>]) -> Option<String> {
    fields.iter().find_map(|own| {
        let role = own.field.role.as_deref().filter(|role| [AGREED, REQUIRED].contains(role))?;
        let kin = others.iter().filter_map(|other| Some((own.renames_to(other)?, other.field)));
        let (name, field) = (&own.definition.name, &own.field.name);
        match kin.min_by_key(|(renames, _)| *renames) {
            Some((_, other)) => (default_of(own.field) != default_of(other))
                .then(|| format!("`{name}.{field}` differs between the server and the client")),
            None => (role == REQUIRED).then(|| format!("only the {holder} has `{name}.{field}`")),
        }
    })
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

struct Placed<'a> {
    is_event: bool,
    definition: &'a Definition,
    field: &'a Field,
}

impl Placed<'_> {
    /// How many of its two names differ from another build's field, if that is the same field.
    fn renames_to(&self, other: &Self) -> Option<usize> {
        let [ours, theirs] = [self, other].map(|it| (&it.definition.name, &it.definition.was[..]));
        let of_definition = is_renamed(ours, theirs).filter(|_| self.is_event == other.is_event)?;
        let [ours, theirs] = [self, other].map(|it| (&it.field.name, &it.field.was[..]));
        Some(usize::from(of_definition) + usize::from(is_renamed(ours, theirs)?))
    }
}

/// Whether two names differ, if they or their former names show them to be of one thing.
fn is_renamed(
    (name, was): (&String, &[String]),
    (their_name, their_was): (&String, &[String]),
) -> Option<bool> {
    let has_been = |old: &String| old == their_name || their_was.contains(old);
    (has_been(name) || was.iter().any(has_been)).then_some(name != their_name)
}

fn public_fields(schema: &Schema) -> Vec<Placed<'_>> {
    let definitions = schema.components().map(|each| (false, each));
    let definitions = definitions.chain(schema.events().map(|each| (true, each)));
    let fields = definitions.flat_map(|(is_event, definition)| {
        let is_public =
            |field: &&Field| definition.audience.max(field.audience) != Audience::Server;
        let fields = definition.fields.iter().filter(is_public);
        fields.map(move |field| Placed { is_event, definition, field })
    });
    fields.collect()
}

//! What each end tells the other of its schema.

use retake::{Audience, Definition, Field, Limits, Schema, Type, Value};

use crate::{Error, Result};

/// The most text that a server's schema may take.
pub(crate) const MAX_SCHEMA_BYTES: usize = 2 << 20;

/// A schema as JSON, with its definitions in order of name.
pub(crate) struct Description {
    /// What a server tells: the schema without what only a server may see.
    pub public: String,
    /// What a client tells: all its events, as any may be an input or a call.
    pub events: Value,
}

impl Description {
    pub fn of(schema: &Schema) -> Self {
        let whole = schema.to_value();
        let part = |name| whole.get(name).cloned().unwrap_or(Value::Struct(Vec::new()));
        let public = Value::fields([
            ("tick_rate", part("tick_rate")),
            ("components", public_definitions(schema.components(), part("components"))),
            ("events", public_definitions(schema.events(), part("events"))),
            ("templates", part("templates")),
        ]);
        let events = match part("events") {
            Value::Struct(events) => sorted(events),
            other => other,
        };
        Self { public: public.to_string(), events }
    }

    /// Ends whose digests are equal need no migration. It is 64-bit FNV-1a, of both texts.
    pub fn digest(&self) -> u64 {
        let events = self.events.to_string();
        self.public.bytes().chain(events.bytes()).fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        })
    }
}

/// Reads a server's schema, which is held to the limits of the client's own.
pub(crate) fn read_servers(text: &[u8], ours: &Schema) -> Result<Schema> {
    const WHAT: &str = "the server's schema";
    build(&json(text, WHAT)?, with_few_defaults(*ours.limits(), 256 << 20), WHAT)
}

/// Reads a client's events. Any client may send these, so their limits are tight.
pub(crate) fn read_clients(events: Value, ours: &Schema) -> Result<Schema> {
    let mut limits = with_few_defaults(*ours.limits(), 2 << 20);
    limits.fields = limits.fields.min(1 << 14);
    let description = Value::fields([("tick_rate", ours.tick_rate().into()), ("events", events)]);
    build(&description, limits, "the client's events")
}

pub(super) fn json(text: &[u8], what: &str) -> Result<Value> {
    serde_json::from_slice(text)
        .map_err(|e| Error::invalid(format_args!("{what} is not JSON: {e}")))
}

/// A short text may ask for long defaults. All of them together are held to the limit of a world.
fn with_few_defaults(mut limits: Limits, bytes: usize) -> Limits {
    limits.world_bytes = limits.world_bytes.min(bytes);
    limits
}

fn build(description: &Value, limits: Limits, what: &str) -> Result<Schema> {
    let built = Schema::builder().limits(limits).define(description).build();
    built.map_err(|error| Error::invalid(format_args!("{what}: {:.400}", error.to_string())))
}

fn sorted(mut entries: Vec<(String, Value)>) -> Value {
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    Value::Struct(entries)
}

/// Takes the definitions together with their descriptions, which are in the same order.
fn public_definitions<'a>(definitions: impl Iterator<Item = &'a Definition>, all: Value) -> Value {
    let Value::Struct(described) = all else { return all };
    let public = definitions.zip(described).filter(|(each, _)| each.audience != Audience::Server);
    let concealed = public.map(|(definition, (name, mut description))| {
        conceal_fields(&definition.fields, &mut description);
        (name, description)
    });
    sorted(concealed.collect())
}

/// Puts a nameless flag in the place of each field that only the server may see.
///
/// Such a field is always sent as its default, which is coded alike whatever its type.
fn conceal_fields(fields: &[Field], holder: &mut Value) {
    let Some(Value::Struct(described)) = entry(holder, "fields") else { return };
    for (index, (field, (name, description))) in fields.iter().zip(described).enumerate() {
        if field.audience == Audience::Server {
            *name = format!("retake:withheld {index}");
            *description = Value::fields([("type", "bool"), ("audience", "server")]);
            continue;
        }
        let is_target = |other: &Field| field.rate_of.as_ref() == Some(&other.name);
        if let Value::Struct(options) = description
            && fields.iter().any(|other| is_target(other) && other.audience == Audience::Server)
        {
            options.retain(|(option, _)| option != "rate_of");
        }
        conceal_inside(field, description);
    }
}

fn conceal_inside(field: &Field, description: &mut Value) {
    // Rows are coded against this default, which may give the fields inside it other values.
    if field.default.is_some() {
        return;
    }
    match &field.ty {
        Type::Struct(fields) => conceal_fields(fields, description),
        Type::List(item) | Type::Map(_, item) => {
            entry(description, "of").into_iter().for_each(|inner| conceal_inside(item, inner));
        }
        Type::Enum(variants) => {
            if let Some(Value::List(described)) = entry(description, "variants") {
                for (variant, description) in variants.iter().zip(described) {
                    conceal_fields(&variant.fields, description);
                }
            }
        }
        _ => {}
    }
}

fn entry<'a>(object: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    let Value::Struct(entries) = object else { return None };
    entries.iter_mut().find(|(name, _)| name == key).map(|(_, value)| value)
}

//! Reads the parts of a line, naming the key at which one is wrong.

use std::time::Duration;

use retake::{Audience, Entity, Key, Value};

use super::bare;
use super::structure::{Arrival, LifecycleChange, Relink, blame};
use crate::{Error, Result};

/// Refuses an object with a key that is not `known`, unless that is null.
pub(super) fn expect_keys(object: &Value, known: &[&str]) -> Result<()> {
    let is_unknown =
        |(key, value): &&(String, Value)| !known.contains(&&**key) && *value != Value::Null;
    match object.to_fields()?.iter().find(is_unknown) {
        Some((key, _)) => Err(Error::unknown("key", key, known.iter().copied())),
        None => Ok(()),
    }
}

/// Reads a key that may be absent, and tells that from `null`.
fn nullable<'a, T>(
    object: &'a Value,
    key: &str,
    read: impl FnOnce(&'a Value) -> Result<T>,
) -> Result<Option<Option<T>>> {
    match object.get(key) {
        None => Ok(None),
        Some(Value::Null) => Ok(Some(None)),
        Some(value) => read(value).map(|value| Some(Some(value))).map_err(|e| e.at(key)),
    }
}

/// Reads a key that may be absent or `null`.
pub(super) fn optional<'a, T>(
    object: &'a Value,
    key: &str,
    read: impl FnOnce(&'a Value) -> Result<T>,
) -> Result<Option<T>> {
    nullable(object, key, read).map(Option::flatten)
}

pub(super) fn required<'a, T>(
    object: &'a Value,
    key: &str,
    read: impl FnOnce(&'a Value) -> Result<T>,
) -> Result<T> {
    optional(object, key, read)?.ok_or_else(|| Error::invalid(format_args!("`{key}` is missing")))
}

/// Reads each item of the list under a key.
pub(super) fn each<'a, T>(
    object: &'a Value,
    key: &str,
    read: impl FnMut(&'a Value) -> Result<T>,
) -> Result<Vec<T>> {
    let items = optional(object, key, Value::to_list)?.unwrap_or_default();
    items.iter().map(read).collect::<Result<_, _>>().map_err(|e| e.at(key))
}

/// The entries of the object under a key.
fn entries<'a>(object: &'a Value, key: &str) -> Result<&'a [(String, Value)]> {
    Ok(optional(object, key, Value::to_fields)?.unwrap_or_default())
}

/// The keys under `meta`.
pub(super) fn meta(object: &Value) -> Result<&[(String, Value)]> {
    let entries = entries(object, "meta")?;
    match entries.iter().find(|(_, value)| !bare::is_finite(value)) {
        Some((key, _)) => Err(Error::invalid("JSON cannot hold NaN or an infinity")
            .at(format_args!("metadata key `{key}`"))),
        None => Ok(entries),
    }
}

/// Reads an entry that has an `id` and none but the `known` keys. Errors name the entity.
pub(super) fn about<T>(
    entry: &Value,
    known: &[&str],
    read: impl FnOnce(Entity) -> Result<T>,
) -> Result<T> {
    let keys = expect_keys(entry, known);
    match required(entry, "id", Value::to_entity) {
        Ok(id) => keys.and_then(|()| read(id)).map_err(|e| blame(id, e)),
        // A misspelt key says more than a missing one.
        Err(error) => keys.and(Err(error)),
    }
}

pub(super) fn time(value: &Value) -> Result<Duration> {
    Duration::try_from_secs_f64(value.to_f64()?)
        .map_err(|_| Error::invalid(format_args!("{value} s is negative or out of range")))
}

/// pandas turns a column of flags that has nulls into floats.
pub(super) fn flag(value: &Value) -> Result<bool> {
    match value {
        Value::F64(x) if *x == 0.0 || *x == 1.0 => Ok(*x == 1.0),
        _ => value.to_bool(),
    }
}

/// A string under a key. Serialisers that have no null write an empty one for none.
fn name<'a>(entry: &'a Value, key: &str) -> Result<Option<&'a str>> {
    Ok(optional(entry, key, Value::to_str)?.filter(|name| !name.is_empty()))
}

/// An entity under a key that may be absent. `null` and 0 stand for none.
fn reference(entry: &Value, key: &str) -> Result<Option<Option<Entity>>> {
    Ok(nullable(entry, key, Value::to_reference)?.map(Option::flatten))
}

fn audience(entry: &Value) -> Result<Option<Audience>> {
    name(entry, "audience")?.map(str::parse).transpose().map_err(|e: Error| e.at("audience"))
}

pub(super) fn arrival(entry: &Value, lifecycle: LifecycleChange) -> Result<Arrival> {
    about(entry, &["id", "template", "parent", "owner", "key", "key_parent", "audience"], |id| {
        let parent = reference(entry, "parent")?.flatten();
        let home = reference(entry, "key_parent")?;
        let name = name(entry, "key")?;
        if name.is_none() && home.flatten().is_some() {
            return Err(Error::invalid("`key_parent` needs a `key`"));
        }
        Ok(Arrival {
            lifecycle,
            id,
            template: required(entry, "template", Value::to_str)?.into(),
            parent,
            owner: optional(entry, "owner", Value::to_integer)?,
            key: name.map(|name| Key::new(name, home.unwrap_or(parent))),
            audience: audience(entry)?.unwrap_or_default(),
        })
    })
}

/// An entry of `set`, with its components.
pub(super) fn set(entry: &Value) -> Result<(Relink, &[(String, Value)])> {
    about(entry, &["id", "components", "parent", "owner", "audience"], |id| {
        let parent = reference(entry, "parent")?;
        let owner = nullable(entry, "owner", Value::to_integer)?;
        Ok((
            Relink { id, parent, owner, audience: audience(entry)? },
            entries(entry, "components")?,
        ))
    })
}

/// An entry of `gone_keys`.
pub(super) fn gone_key(entry: &Value) -> Result<(Key, Audience)> {
    expect_keys(entry, &["key", "key_parent", "audience"])?;
    Ok((key(entry)?, audience(entry)?.unwrap_or_default()))
}

/// An entry of `restored_keys`.
pub(super) fn restored_key(entry: &Value) -> Result<Key> {
    expect_keys(entry, &["key", "key_parent"])?;
    key(entry)
}

fn key(entry: &Value) -> Result<Key> {
    Ok(Key::new(required(entry, "key", Value::to_str)?, reference(entry, "key_parent")?.flatten()))
}

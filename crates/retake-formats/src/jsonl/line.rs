//! Takes a line apart without parsing it whole, as one line may hold a million entities.

use std::borrow::Cow;
use std::fmt;

use retake::{ErrorKind, Limits, Value};
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::bare;
use crate::{Error, Result};

/// A line, with its bare `NaN`s and infinities made readable.
pub(super) struct Line<'a> {
    text: Cow<'a, str>,
    limits: &'a Limits,
}

/// A JSON value in a line, not yet parsed.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    line: &'a Line<'a>,
    text: &'a str,
}

/// An object whose values are not yet parsed.
pub(super) struct Object<'a>(Vec<(String, Part<'a>)>);

impl<'a> Line<'a> {
    pub fn new(text: &'a str, limits: &'a Limits) -> Self {
        Self { text: bare::quote(text), limits }
    }

    pub fn whole(&self) -> Part<'_> {
        Part { line: self, text: self.text.trim_start_matches([' ', '\t']) }
    }

    fn has_bare_numbers(&self) -> bool {
        matches!(self.text, Cow::Owned(_))
    }
}

impl<'a> Part<'a> {
    /// Parses all of it. That takes many times its size, so its values are counted first.
    pub fn value(self) -> Result<Value> {
        let Limits { value_bytes, fields, .. } = *self.line.limits;
        let most = (value_bytes / 4).saturating_add(fields);
        if self.text.len() / 2 > most && bare::count_values(self.text) > most {
            let reason = format_args!(
                "one entry has over {most} values, past the limit of {value_bytes} bytes (`value_bytes`)"
            );
            return Err(Error::new(ErrorKind::Limit, reason));
        }
        let mut value = serde_json::from_str(self.text).map_err(|e| self.invalid(&e))?;
        if self.line.has_bare_numbers() {
            bare::restore(&mut value);
        }
        Ok(value)
    }

    /// Splits an object. `check` sees each key that is not null first, and so bounds their number.
    pub fn object(self, mut check: impl FnMut(&str) -> Result<()>) -> Result<Object<'a>> {
        let mut members: Vec<(String, Self)> = Vec::new();
        if !self.text.starts_with('{') {
            self.value()?.to_fields()?;
        }
        self.visit(&mut |key, part| {
            if part.text == "null" {
                return Ok(());
            }
            check(&key)?;
            if members.iter().any(|(earlier, _)| *earlier == key) {
                return Err(Error::invalid(format_args!("the key `{key}` is given twice")));
            }
            members.push((key, part));
            Ok(())
        })?;
        Ok(Object(members))
    }

    fn visit(self, each: &mut dyn FnMut(String, Self) -> Result<()>) -> Result<()> {
        let mut input = serde_json::Deserializer::from_str(self.text);
        let mut failure = None;
        let visited = input.deserialize_any(Parts { whole: self, each, failure: &mut failure });
        visited.and_then(|()| input.end()).map_err(|e| failure.unwrap_or_else(|| self.invalid(&e)))
    }

    fn invalid(self, error: &serde_json::Error) -> Error {
        // serde_json was given part of one line, so its own place would mislead.
        let full = error.to_string();
        let reason = full.rsplit_once(" at line ").map_or(&*full, |(reason, _)| reason);
        let line = &*self.line.text;
        let end = self.text.as_ptr().addr() - line.as_ptr().addr() + error.column();
        let before = &line[..line.ceil_char_boundary(end)];
        let added = if self.line.has_bare_numbers() { bare::added(before) } else { 0 };
        let column = before.chars().count().saturating_sub(added);
        let hint = match error.is_eof() {
            true => "; the header and each frame must be whole, on one line",
            false => "",
        };
        Error::invalid(format_args!("column {column}: invalid JSON: {reason}{hint}"))
    }
}

impl<'a> Object<'a> {
    /// The value under a key, unless it is absent or `null`.
    fn get(&self, key: &str) -> Option<Part<'a>> {
        let found = self.0.iter().find(|(name, _)| name == key);
        found.map(|(_, part)| *part)
    }

    /// Parses the values under some keys, as an object of their own.
    pub fn pick(&self, keys: &[&str]) -> Result<Value> {
        let present = keys.iter().filter_map(|&key| Some((key, self.get(key)?)));
        let parsed =
            present.map(|(key, part)| Ok((key.to_owned(), part.value().map_err(|e| e.at(key))?)));
        parsed.collect::<Result<_>>().map(Value::Struct)
    }

    /// Parses the list under a key, one item at a time. Errors name the key.
    pub fn each(&self, key: &str, mut read: impl FnMut(&Value) -> Result<()>) -> Result<()> {
        self.each_unnamed(key, |item| read(item).map_err(|e| e.at(key)))
    }

    /// Like `each`, but leaves the errors of `read` as they are.
    pub fn each_unnamed(
        &self,
        key: &str,
        mut read: impl FnMut(&Value) -> Result<()>,
    ) -> Result<()> {
        let Some(list) = self.get(key) else { return Ok(()) };
        if !list.text.starts_with('[') {
            list.value().and_then(|value| value.to_list().map(drop)).map_err(|e| e.at(key))?;
        }
        list.visit(&mut |_, item| read(&item.value().map_err(|e| e.at(key))?))
    }

    /// Like `each`, for a list that is held whole, and may name each entity once.
    pub fn collect<T>(
        &self,
        key: &str,
        limits: &Limits,
        mut read: impl FnMut(&Value) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.each(key, |item| {
            check_count(items.len() + 1, limits)?;
            read(item).map(|item| items.push(item))
        })?;
        Ok(items)
    }
}

pub(super) fn check_count(count: usize, limits: &Limits) -> Result<()> {
    if count <= limits.entities {
        return Ok(());
    }
    let reason = format_args!("more entries than the limit of {} (`entities`)", limits.entities);
    Err(Error::new(ErrorKind::Limit, reason))
}

/// Hands over each member of an object, or each item of a list with an empty key.
struct Parts<'a, 'v> {
    whole: Part<'a>,
    each: &'v mut dyn FnMut(String, Part<'a>) -> Result<()>,
    /// Keeps the error of `each`, which serde would flatten to text.
    failure: &'v mut Option<Error>,
}

impl<'a> Parts<'a, '_> {
    fn take<E: de::Error>(&mut self, key: String, raw: &'a RawValue) -> Result<(), E> {
        (self.each)(key, Part { text: raw.get(), ..self.whole }).map_err(|error| {
            *self.failure = Some(error);
            E::custom("stopped")
        })
    }
}

impl<'a> Visitor<'a> for Parts<'a, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or a list")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(raw) = items.next_element()? {
            self.take(String::new(), raw)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut members: A) -> Result<(), A::Error> {
        while let Some((key, raw)) = members.next_entry()? {
            self.take(key, raw)?;
        }
        Ok(())
    }
}

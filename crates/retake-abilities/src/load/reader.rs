//! Hands a tree of values to `serde`, so that a mistake has its keys and the nearest name.
//!
//! The errors of `toml`'s own deserializer have neither, and it cannot read steps that Rust built.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Expected, Unexpected, Visitor};

use crate::Parameter;
use crate::error::{shorten, unknown};

pub(crate) fn read<T: DeserializeOwned>(value: &Parameter) -> Result<T, Misread> {
    T::deserialize(Reader(value))
}

#[derive(Debug)]
pub(crate) struct Misread {
    /// From the value that was read, such as `.steps[0].effect`.
    pub path: String,
    pub reason: String,
}

impl Misread {
    fn within(mut self, segment: fmt::Arguments<'_>) -> Self {
        self.path.insert_str(0, &segment.to_string());
        self
    }
}

impl fmt::Display for Misread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

impl std::error::Error for Misread {}

impl de::Error for Misread {
    fn custom<T: fmt::Display>(reason: T) -> Self {
        Self { path: String::new(), reason: reason.to_string() }
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Bool(_) => "true or false",
            Unexpected::Str(_) => "text",
            Unexpected::Seq => "a list",
            Unexpected::Map => "a table",
            _ => "a number",
        };
        Self::custom(format_args!("expected {expected}, found {found}"))
    }

    fn unknown_variant(word: &str, known: &'static [&'static str]) -> Self {
        Self::custom(unknown("choice", word, known))
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::custom(unknown("key", key, known)).within(format_args!(".{}", shorten(key)))
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format_args!("it needs `{key}`"))
    }
}

struct Reader<'a>(&'a Parameter);

impl Reader<'_> {
    fn mismatch(&self, expected: &str) -> Misread {
        let found = match self.0 {
            Parameter::Number(number) => Unexpected::Float(*number),
            Parameter::Text(text) => Unexpected::Str(text),
            Parameter::Flag(flag) => Unexpected::Bool(*flag),
            Parameter::List(_) => Unexpected::Seq,
            Parameter::Table(_) => Unexpected::Map,
        };
        de::Error::invalid_type(found, &expected)
    }
}

/// Says what was expected in a designer's words, and not in Rust's.
macro_rules! expect {
    ($($method:ident: $variant:ident, $words:literal;)*) => {
        $(fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misread> {
            match self.0 {
                Parameter::$variant(_) => self.deserialize_any(visitor),
                _ => Err(self.mismatch($words)),
            }
        })*
    };
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Misread;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misread> {
        match self.0 {
            Parameter::Number(number) => visitor.visit_f64(*number),
            Parameter::Text(text) => visitor.visit_str(text),
            Parameter::Flag(flag) => visitor.visit_bool(*flag),
            Parameter::List(items) => visitor.visit_seq(Items(items.iter().enumerate())),
            Parameter::Table(entries) => {
                visitor.visit_map(Entries { rest: entries.iter(), entry: None })
            }
        }
    }

    expect! {
        deserialize_f64: Number, "a number";
        deserialize_bool: Flag, "true or false";
        deserialize_string: Text, "a name in quotes";
        deserialize_seq: List, "a list";
        deserialize_map: Table, "a table";
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misread> {
        match *self.0 {
            Parameter::Number(it) if f64::from(it as u32) == it => visitor.visit_u32(it as u32),
            Parameter::Number(it) => {
                Err(de::Error::custom(format!("expected a count, found {it}")))
            }
            _ => Err(self.mismatch("a number")),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misread> {
        visitor.visit_some(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misread> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misread> {
        match self.0 {
            Parameter::Text(word) => visitor.visit_enum(StrDeserializer::new(word)),
            _ => Err(self.mismatch("a name in quotes")),
        }
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u64 f32 char str bytes byte_buf unit unit_struct newtype_struct tuple
        tuple_struct identifier ignored_any
    }
}

/// Reads the variant of an enum that `verb` names, from these keys.
pub(super) fn read_variant<T: DeserializeOwned>(
    verb: &str,
    keys: &Parameter,
) -> Result<T, Misread> {
    let name = verb.to_owned();
    let entries = Entries { rest: std::iter::once((&name, keys)), entry: None };
    T::deserialize(MapAccessDeserializer::new(entries)).map_err(|mut error| {
        error.path = error.path.strip_prefix(&format!(".{verb}")).unwrap_or_default().to_owned();
        error
    })
}

struct Items<I>(I);

impl<'de, 'a, I: Iterator<Item = (usize, &'a Parameter)>> de::SeqAccess<'de> for Items<I> {
    type Error = Misread;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Misread> {
        let Some((index, item)) = self.0.next() else { return Ok(None) };
        let item = seed.deserialize(Reader(item));
        item.map(Some).map_err(|error| error.within(format_args!("[{index}]")))
    }
}

struct Entries<'a, I> {
    rest: I,
    entry: Option<(&'a String, &'a Parameter)>,
}

impl<'de, 'a, I> de::MapAccess<'de> for Entries<'a, I>
where
    I: Iterator<Item = (&'a String, &'a Parameter)>,
{
    type Error = Misread;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Misread> {
        self.entry = self.rest.next();
        self.entry.map(|(key, _)| seed.deserialize(StrDeserializer::new(key))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Misread> {
        let (key, value) = self.entry.expect("serde asks for a key before its value");
        let value = seed.deserialize(Reader(value));
        value.map_err(|error| error.within(format_args!(".{}", shorten(key))))
    }
}

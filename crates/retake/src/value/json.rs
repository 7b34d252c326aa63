//! Values as JSON. Objects keep their order, and floats keep every bit.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Serialize, Serializer};

use crate::Value;

const NAN_32: u32 = 0x7fc0_0000;
const NAN_64: u64 = 0x7ff8_0000_0000_0000;

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let floats = |out: S, parts: &[f32]| out.collect_seq(parts.iter().map(|&x| Self::F32(x)));
        match self {
            Self::Null => out.serialize_none(),
            Self::Bool(x) => out.serialize_bool(*x),
            Self::I64(x) => out.serialize_i64(*x),
            Self::U64(x) => out.serialize_u64(*x),
            Self::F32(x) if x.is_nan() && x.to_bits() != NAN_32 => {
                out.collect_str(&format_args!("NaN:{:08x}", x.to_bits()))
            }
            // The one f32 whose shortest digits, read as an f64 first, round to its neighbour.
            Self::F32(x) if x.abs() == 7.038_531e-26 => out.serialize_f64((*x).into()),
            Self::F32(x) if x.is_finite() => out.serialize_f32(*x),
            Self::F32(x) => out.serialize_str(not_finite((*x).into())),
            Self::F64(x) if x.is_nan() && x.to_bits() != NAN_64 => {
                out.collect_str(&format_args!("NaN:{:016x}", x.to_bits()))
            }
            Self::F64(x) if x.is_finite() => out.serialize_f64(*x),
            Self::F64(x) => out.serialize_str(not_finite(*x)),
            Self::Vec2(parts) => floats(out, parts),
            Self::Vec3(parts) => floats(out, parts),
            Self::Vec4(parts) | Self::Quat(parts) => floats(out, parts),
            Self::String(text) => out.serialize_str(text),
            Self::Bytes(bytes) => out.serialize_str(&BASE64_STANDARD.encode(bytes)),
            Self::Entity(entity) => out.serialize_u64(entity.id()),
            Self::Enum(name, fields) if fields.is_empty() => out.serialize_str(name),
            Self::Enum(name, fields) => out.collect_map([(name, Object(fields))]),
            Self::List(items) => out.collect_seq(items),
            Self::Map(entries) => out.collect_seq(entries),
            Self::Struct(fields) => Object(fields).serialize(out),
        }
    }
}

fn not_finite(x: f64) -> &'static str {
    match x {
        f64::INFINITY => "Infinity",
        f64::NEG_INFINITY => "-Infinity",
        _ => "NaN",
    }
}

/// Reads the strings that stand for numbers that JSON lacks.
pub(super) fn parse_not_finite(text: &str, wide: bool) -> Option<Value> {
    match (text, text.strip_prefix("NaN:")) {
        ("Infinity", _) => Some(Value::F32(f32::INFINITY)),
        ("-Infinity", _) => Some(Value::F32(f32::NEG_INFINITY)),
        ("NaN", _) if wide => Some(Value::F64(f64::from_bits(NAN_64))),
        ("NaN", _) => Some(Value::F32(f32::from_bits(NAN_32))),
        (_, Some(bits)) if bits.starts_with('+') => None,
        (_, Some(bits)) if wide => {
            let x = f64::from_bits(u64::from_str_radix(bits, 16).ok()?);
            x.is_nan().then_some(x.into())
        }
        (_, Some(bits)) => {
            let x = f32::from_bits(u32::from_str_radix(bits, 16).ok()?);
            x.is_nan().then_some(x.into())
        }
        _ => None,
    }
}

struct Object<'a>(&'a [(String, Value)]);

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

/// Reads any JSON. An object that has a key twice is refused, since one value would be lost.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(AnyValue)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, x: bool) -> Result<Value, E> {
        Ok(x.into())
    }

    fn visit_i64<E>(self, x: i64) -> Result<Value, E> {
        Ok(x.into())
    }

    fn visit_u64<E>(self, x: u64) -> Result<Value, E> {
        Ok(Value::integer(x.into()))
    }

    fn visit_f64<E>(self, x: f64) -> Result<Value, E> {
        Ok(x.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element::<Value>().transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let fields: Vec<(String, Value)> =
            std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>()?;
        let mut keys: smallvec::SmallVec<[&str; 8]> =
            fields.iter().map(|(key, _)| &**key).collect();
        keys.sort_unstable();
        if let Some(pair) = keys.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(de::Error::custom(format_args!("the key `{}` is given twice", pair[0])));
        }
        drop(keys);
        Ok(Value::Struct(fields))
    }
}

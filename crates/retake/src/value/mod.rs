//! Values with no Rust type, for hosts and tools.

mod json;
pub(crate) mod words;

use std::fmt;

use crate::error::{shorten, unknown};
use crate::{Entity, Error, Result};

/// Any value that a field can hold.
///
/// It serialises as the text format writes it. What is read from JSON can be set as it is: a
/// field also takes a list of numbers or an object of `x`, `y`, `z` and `w` for a vector, a name for
/// a variant, base64 for bytes, a number for an entity (0 for none), pairs or an object for a map,
/// and a whole float or a string of digits for an integer.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// An optional field or a reference with nothing in it.
    #[default]
    Null,
    /// A `bool`.
    Bool(bool),
    /// An `i64`.
    I64(i64),
    /// A `u64`.
    U64(u64),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A `vec2`.
    Vec2([f32; 2]),
    /// A `vec3`.
    Vec3([f32; 3]),
    /// A `vec4`.
    Vec4([f32; 4]),
    /// A `quat`: x, y, z and w.
    Quat([f32; 4]),
    /// A `string`.
    String(String),
    /// `bytes`.
    Bytes(Vec<u8>),
    /// An `entity`.
    Entity(Entity),
    /// An `enum`: the variant's name and its fields.
    Enum(String, Vec<(String, Value)>),
    /// A `list`.
    List(Vec<Value>),
    /// A `map`, in order of key.
    Map(Vec<(Value, Value)>),
    /// A `struct`, or the fields of a component or event.
    Struct(Vec<(String, Value)>),
}

impl Value {
    /// The key that, among the fields of a component or event, names the widest audience whose
    /// fields are withheld from it. See [`Row::withheld`](crate::Row::withheld).
    pub const WITHHELD: &str = "$withheld";

    /// Makes a [`Value::Struct`].
    pub fn fields<K: Into<String>, V: Into<Value>>(
        fields: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        Self::Struct(fields.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }

    /// The field of a struct or variant with this name.
    pub fn get(&self, name: &str) -> Option<&Value> {
        let (Self::Struct(fields) | Self::Enum(_, fields)) = self else { return None };
        fields.iter().find(|(field, _)| field == name).map(|(_, value)| value)
    }

    /// The flag that it is.
    pub fn to_bool(&self) -> Result<bool> {
        match self {
            Self::Bool(flag) => Ok(*flag),
            _ => Err(self.mismatch("true or false")),
        }
    }

    /// The whole number that it is, if `T` can hold it.
    ///
    /// That may be a string of digits, which is how JSON keeps all 64 bits from being rounded.
    pub fn to_integer<T: TryFrom<i128>>(&self) -> Result<T> {
        let whole = match *self {
            Self::I64(x) => x.into(),
            Self::U64(x) => x.into(),
            Self::String(ref digits) => digits.parse().map_err(|_| self.mismatch("an integer"))?,
            _ => match self.to_f64() {
                Ok(x) if x.fract() == 0.0 && x.abs() < crate::time::EXACT as f64 => x as i128,
                Ok(x) if x.fract() == 0.0 => {
                    let reason = format_args!("{x:e} is out of range, or too large to be exact");
                    return Err(Error::invalid(reason));
                }
                _ => return Err(self.mismatch("an integer")),
            },
        };
        T::try_from(whole).map_err(|_| Error::invalid(format_args!("{whole} is out of range")))
    }

    /// The number that it is.
    pub fn to_f64(&self) -> Result<f64> {
        match *self {
            Self::I64(x) => Ok(x as f64),
            Self::U64(x) => Ok(x as f64),
            Self::F32(x) => Ok(x.into()),
            Self::F64(x) => Ok(x),
            _ => Err(self.mismatch("a number")),
        }
    }

    /// The text that it is.
    pub fn to_str(&self) -> Result<&str> {
        match self {
            Self::String(text) => Ok(text),
            _ => Err(self.mismatch("a string")),
        }
    }

    /// The entity that it is, or whose id it is.
    pub fn to_entity(&self) -> Result<Entity> {
        match self {
            Self::Entity(entity) => Ok(*entity),
            _ => (self.to_integer().ok().and_then(Entity::from_id))
                .ok_or_else(|| self.mismatch("an entity id from 1 to 2^53 - 1")),
        }
    }

    /// The entity that it refers to. Null and 0 stand for none.
    pub fn to_reference(&self) -> Result<Option<Entity>> {
        match self {
            Self::Null => Ok(None),
            Self::Entity(entity) => Ok(Some(*entity)),
            _ if self.to_integer::<u64>().is_ok_and(|id| id == 0) => Ok(None),
            _ => self.to_entity().map(Some),
        }
    }

    /// The items of the list that it is. `{}` counts as empty, since Lua writes both alike.
    pub fn to_list(&self) -> Result<&[Value]> {
        match self {
            Self::List(items) => Ok(items),
            Self::Struct(fields) if fields.is_empty() => Ok(&[]),
            _ => Err(self.mismatch("a list")),
        }
    }

    /// The fields of the struct that it is. `[]` counts as empty, since Lua writes both alike.
    pub fn to_fields(&self) -> Result<&[(String, Value)]> {
        match self {
            Self::Struct(fields) => Ok(fields),
            Self::List(items) if items.is_empty() => Ok(&[]),
            _ => Err(self.mismatch("an object")),
        }
    }

    /// Checks that it is a struct with no names but these. The error names the nearest.
    pub fn expect_keys(&self, known: &[&str]) -> Result<()> {
        match self.to_fields()?.iter().find(|(key, _)| !known.contains(&key.as_str())) {
            Some((key, _)) => Err(unknown("key", key, known.iter().copied())),
            None => Ok(()),
        }
    }

    pub(crate) fn integer(x: i128) -> Self {
        i64::try_from(x).map_or(Self::U64(x as u64), Self::I64)
    }

    pub(crate) fn mismatch(&self, expected: &str) -> Error {
        Error::invalid(format_args!("expected {expected}, found {}", shorten(&self.to_string())))
    }
}

/// Shows it as JSON.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

macro_rules! values_from {
    ($($variant:ident: $($source:ty),+;)+) => {$($(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )+)+};
}

values_from! {
    Bool: bool;
    I64: i8, i16, i32, i64;
    U64: u8, u16, u32, u64;
    F32: f32;
    F64: f64;
    Vec2: [f32; 2];
    Vec3: [f32; 3];
    Vec4: [f32; 4];
    String: &str, String;
    Entity: Entity;
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// Collects a [`Value::List`].
impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

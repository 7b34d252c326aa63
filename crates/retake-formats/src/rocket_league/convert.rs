//! How a type from boxcars becomes a field. One declaration gives both its schema and its values,
//! so the two cannot disagree.

use boxcars::{ActorId, ObjectId, Vector3f, Vector3i};
use retake::{Field, Type, Value, Variant};

use super::actors::Actors;
use super::version::Version;

/// The values of a struct's fields.
pub(super) type Values = Vec<(String, Value)>;

/// A type that can be recorded.
pub(super) trait Convert {
    /// Its description, with no name.
    fn field(version: Version) -> Field;

    fn value(&self, actors: &Actors) -> Value;

    /// The fields of a component or variant that holds just this: `value`, unless it is a struct.
    fn fields(version: Version) -> Vec<Field> {
        vec![Self::field(version).named("value")]
    }

    /// The values of [`fields`](Self::fields).
    fn values(&self, actors: &Actors) -> Values {
        vec![("value".into(), self.value(actors))]
    }
}

/// An enum that can be recorded.
pub(super) trait Choice {
    fn variants(version: Version) -> Vec<Variant>;

    /// The name of its variant.
    fn variant(&self) -> &'static str;

    /// The values of its variant's fields.
    fn payload(&self, actors: &Actors) -> Values;
}

/// Records a struct. A field is `name: Type`, or `name: Type = expression` to compute it.
macro_rules! record {
    ($source:ty { $($fields:tt)* }) => { record!($source as it { $($fields)* }); };
    ($source:ty as $it:ident { $($name:ident: $ty:ty $(= $get:expr)?),* $(,)? }) => {
        impl Convert for $source {
            fn field(version: Version) -> retake::Field {
                retake::Type::Struct(Self::fields(version)).into()
            }

            fn value(&self, actors: &Actors) -> retake::Value {
                retake::Value::Struct(self.values(actors))
            }

            fn fields(version: Version) -> Vec<retake::Field> {
                vec![$(<$ty>::field(version).named(stringify!($name))),*]
            }

            fn values(&self, actors: &Actors) -> $crate::rocket_league::convert::Values {
                let $it = self;
                vec![$((
                    stringify!($name).into(),
                    <$ty as Convert>::value(&record!(@get $it.$name $(, $get)?), actors),
                )),*]
            }
        }
    };
    (@get $it:ident.$name:ident) => { $it.$name };
    (@get $it:ident.$name:ident, $get:expr) => { $get };
}
pub(super) use record;

/// Records an enum. A case is `Variant(pattern): Type = reference to its data`.
///
/// A variant that a later boxcars adds is kept as `Other`, which holds its JSON text.
macro_rules! choice {
    ($source:ty { $($name:ident $(($($item:tt)*))? $({$($named:tt)*})?: $ty:ty = $data:expr,)* }) => {
        impl Choice for $source {
            fn variants(version: Version) -> Vec<retake::Variant> {
                vec![
                    $(retake::Variant::new(stringify!($name), <$ty>::fields(version)),)*
                    retake::Variant::new("Other", String::fields(version)),
                ]
            }

            fn variant(&self) -> &'static str {
                match self {
                    $(Self::$name { .. } => stringify!($name),)*
                    _ => "Other",
                }
            }

            fn payload(&self, actors: &Actors) -> $crate::rocket_league::convert::Values {
                match self {
                    $(Self::$name $(($($item)*))? $({$($named)*})? => {
                        <$ty as Convert>::values($data, actors)
                    })*
                    other => serde_json::json!(other).to_string().values(actors),
                }
            }
        }

        impl Convert for $source {
            fn field(version: Version) -> retake::Field {
                retake::Type::Enum(Self::variants(version)).into()
            }

            fn value(&self, actors: &Actors) -> retake::Value {
                retake::Value::Enum(self.variant().into(), self.payload(actors))
            }
        }
    };
}
pub(super) use choice;

macro_rules! plain {
    ($($ty:ident: $($source:ty),+;)+) => {$($(
        impl Convert for $source {
            fn field(_: Version) -> Field {
                Type::$ty.into()
            }

            fn value(&self, _: &Actors) -> Value {
                self.to_owned().into()
            }
        }
    )+)+};
}

plain! {
    Bool: bool;
    I64: i8, i32, i64;
    U64: u8, u16, u32, u64;
    F32: f32;
    String: String;
}

/// The data of a variant that has none.
impl Convert for () {
    fn field(_: Version) -> Field {
        Type::Struct(Vec::new()).into()
    }

    fn value(&self, _: &Actors) -> Value {
        Value::Struct(Vec::new())
    }

    fn fields(_: Version) -> Vec<Field> {
        Vec::new()
    }

    fn values(&self, _: &Actors) -> Values {
        Vec::new()
    }
}

impl<T: Convert> Convert for Option<T> {
    fn field(version: Version) -> Field {
        T::field(version).optional()
    }

    fn value(&self, actors: &Actors) -> Value {
        self.as_ref().map(|inner| inner.value(actors)).into()
    }
}

impl<T: Convert> Convert for Box<T> {
    fn field(version: Version) -> Field {
        T::field(version)
    }

    fn value(&self, actors: &Actors) -> Value {
        T::value(self, actors)
    }
}

impl<T: Convert> Convert for Vec<T> {
    fn field(version: Version) -> Field {
        Type::list(T::field(version)).into()
    }

    fn value(&self, actors: &Actors) -> Value {
        self.iter().map(|item| item.value(actors)).collect()
    }
}

/// Bytes whose meaning is not known.
pub(super) struct Bytes<'a>(pub &'a [u8]);

impl Convert for Bytes<'_> {
    fn field(_: Version) -> Field {
        Type::Bytes.into()
    }

    fn value(&self, _: &Actors) -> Value {
        Value::Bytes(self.0.to_vec())
    }
}

impl Convert for ObjectId {
    fn field(_: Version) -> Field {
        Type::String.into()
    }

    fn value(&self, actors: &Actors) -> Value {
        actors.object_or_number(self.0).into_owned().into()
    }
}

impl Convert for Vector3i {
    fn field(_: Version) -> Field {
        Field::from(Type::Vec3).precision(1.0)
    }

    fn value(&self, _: &Actors) -> Value {
        [self.x, self.y, self.z].map(|part| part as f32).into()
    }
}

/// Outside a rigid body, every version sends a vector in whole units.
impl Convert for Vector3f {
    fn field(version: Version) -> Field {
        Vector3i::field(version)
    }

    fn value(&self, _: &Actors) -> Value {
        rescale(*self, 1.0)
    }
}

/// A vector that was sent as whole steps. boxcars takes every step for a hundredth.
pub(super) fn rescale(vector: Vector3f, step: f64) -> Value {
    let part = |part| ((f64::from(part) * 100.0).round() * step) as f32;
    [vector.x, vector.y, vector.z].map(part).into()
}

/// A reference as it is sent. With the flag set, the number is an actor's channel. Without it, the
/// number is an index of the objects, for a class or an asset.
pub(super) struct Reference(pub bool, pub i32);

impl From<Option<ActorId>> for Reference {
    fn from(channel: Option<ActorId>) -> Self {
        Self(channel.is_some(), channel.map_or(-1, |channel| channel.0))
    }
}

impl Convert for Reference {
    fn field(version: Version) -> Field {
        Type::Struct(Self::fields(version)).into()
    }

    fn value(&self, actors: &Actors) -> Value {
        Value::Struct(self.values(actors))
    }

    fn fields(_: Version) -> Vec<Field> {
        vec![
            Field::new("value", Type::Entity),
            Field::new("active", Type::Bool),
            Field::new("object", Type::String).optional(),
            Field::new("unresolved", Type::I64).optional(),
        ]
    }

    fn values(&self, actors: &Actors) -> Values {
        let Self(active, number) = *self;
        let entity = actors.entity(ActorId(number)).filter(|_| active);
        let object = actors.object(number).filter(|_| !active);
        let unresolved = entity.is_none() && object.is_none() && number != -1;
        vec![
            ("value".into(), entity.into()),
            ("active".into(), active.into()),
            ("object".into(), object.into()),
            ("unresolved".into(), unresolved.then_some(number).into()),
        ]
    }
}

//! The plain data that a schema is built from.

use std::ops::RangeInclusive;

use super::Audience;
use crate::Value;

/// A component or an event: a stable name and its fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Definition {
    /// The name that replays know it by.
    pub name: String,
    /// Its fields.
    pub fields: Vec<Field>,
    /// Names that it had before.
    pub was: Vec<String>,
    /// Who may see it.
    pub audience: Audience,
    /// Raised when the meaning of a field changes. Starts at 1.
    pub version: u32,
}

/// A named value in a component, an event, a struct or a variant.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Field {
    /// The name that replays know it by. Empty for the items of a list or map.
    pub name: String,
    /// What it holds.
    pub ty: Type,
    /// Whether it may also be null.
    pub optional: bool,
    /// The step that its numbers are rounded to, read as the exact decimal that it prints as.
    /// On a list, map, struct or enum, it serves the floats inside that have none of their own.
    pub precision: Option<f64>,
    /// Its value until it is set, and in replays that lack it.
    pub default: Option<Value>,
    /// Names that it had before.
    pub was: Vec<String>,
    /// How it moves between ticks, if not as its type does by default.
    pub blend: Option<Blend>,
    /// What it means to tools, such as `position`, `rotation`, `scale`, `color` or `label`.
    pub role: Option<String>,
    /// Who may see it.
    pub audience: Audience,
    /// The field beside it that it is the change per second of. The rate of a quaternion is a
    /// `vec3` in radians a second, in the frame that the quaternion rotates into.
    pub rate_of: Option<String>,
    /// The values that an integer may take.
    pub range: Option<RangeInclusive<i128>>,
    /// The number of items that a list always has.
    pub length: Option<usize>,
}

/// What a [`Field`] holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Type {
    /// True or false.
    Bool,
    /// A signed integer.
    I64,
    /// An unsigned integer.
    U64,
    /// A single-precision number.
    F32,
    /// A double-precision number.
    F64,
    /// Two `f32`s.
    Vec2,
    /// Three `f32`s.
    Vec3,
    /// Four `f32`s.
    Vec4,
    /// A rotation, as the `f32`s x, y, z and w.
    Quat,
    /// UTF-8 text.
    String,
    /// Raw bytes.
    Bytes,
    /// A reference to an entity, or null.
    Entity,
    /// One of several variants.
    Enum(Vec<Variant>),
    /// Items in order.
    List(Box<Field>),
    /// Values by key: the key's description, then the value's.
    Map(Box<Field>, Box<Field>),
    /// Named fields.
    Struct(Vec<Field>),
}

/// One case of a [`Type::Enum`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variant {
    /// The name that replays know it by.
    pub name: String,
    /// Its data, if it has any.
    pub fields: Vec<Field>,
    /// Names that it had before.
    pub was: Vec<String>,
}

/// How a field moves between two ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Blend {
    /// It holds its value until the next tick. The default for all but floats.
    Step,
    /// It moves in a straight line. The default for floats and vectors.
    Linear,
    /// It is an angle in degrees, and turns the short way.
    Angle,
    /// It is an angle in radians, and turns the short way.
    Radians,
    /// It turns along the shortest arc. The default for quaternions.
    Rotation,
}

impl Definition {
    /// Describes a component or an event.
    pub fn new(name: impl Into<String>, fields: impl IntoIterator<Item = Field>) -> Self {
        Self {
            name: name.into(),
            fields: fields.into_iter().collect(),
            was: Vec::new(),
            audience: Audience::All,
            version: 1,
        }
    }

    /// Adds a former name.
    pub fn was(mut self, name: impl Into<String>) -> Self {
        self.was.push(name.into());
        self
    }

    /// Sets who may see it.
    pub fn audience(self, audience: Audience) -> Self {
        Self { audience, ..self }
    }

    /// Sets its version. See [`SchemaBuilder::convert`](crate::SchemaBuilder::convert).
    pub fn version(self, version: u32) -> Self {
        Self { version, ..self }
    }
}

impl Field {
    /// Describes a field.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self {
            name: name.into(),
            ty,
            optional: false,
            precision: None,
            default: None,
            was: Vec::new(),
            blend: None,
            role: None,
            audience: Audience::All,
            rate_of: None,
            range: None,
            length: None,
        }
    }

    /// Sets its name.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Lets it be null.
    pub fn optional(mut self) -> Self {
        self.optional = true;
        self
    }

    /// Sets the step that its numbers are rounded to.
    pub fn precision(mut self, precision: f64) -> Self {
        self.precision = Some(precision);
        self
    }

    /// Sets its default.
    pub fn default(mut self, value: impl Into<Value>) -> Self {
        self.default = Some(value.into());
        self
    }

    /// Adds a former name.
    pub fn was(mut self, name: impl Into<String>) -> Self {
        self.was.push(name.into());
        self
    }

    /// Sets how it moves between ticks.
    pub fn blend(mut self, blend: Blend) -> Self {
        self.blend = Some(blend);
        self
    }

    /// Sets what it means to tools.
    pub fn role(mut self, role: impl Into<String>) -> Self {
        self.role = Some(role.into());
        self
    }

    /// Sets who may see it.
    pub fn audience(mut self, audience: Audience) -> Self {
        self.audience = audience;
        self
    }

    /// Declares it the change per second of the field with this name.
    pub fn rate_of(mut self, name: impl Into<String>) -> Self {
        self.rate_of = Some(name.into());
        self
    }

    /// Sets the values that an integer may take.
    pub fn range(mut self, range: RangeInclusive<i128>) -> Self {
        self.range = Some(range);
        self
    }

    /// Sets the number of items that a list always has.
    pub fn length(mut self, length: usize) -> Self {
        self.length = Some(length);
        self
    }
}

/// A field with no name, as the items of lists and maps are.
impl From<Type> for Field {
    fn from(ty: Type) -> Self {
        Self::new("", ty)
    }
}

impl Type {
    /// A list of `item`.
    pub fn list(item: impl Into<Field>) -> Self {
        Self::List(Box::new(item.into()))
    }

    /// A map from `key` to `value`.
    pub fn map(key: impl Into<Field>, value: impl Into<Field>) -> Self {
        Self::Map(Box::new(key.into()), Box::new(value.into()))
    }

    /// Its name in the text format, such as `vec3` or `list`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I64 => "i64",
            Self::U64 => "u64",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::Vec2 => "vec2",
            Self::Vec3 => "vec3",
            Self::Vec4 => "vec4",
            Self::Quat => "quat",
            Self::String => "string",
            Self::Bytes => "bytes",
            Self::Entity => "entity",
            Self::Enum(_) => "enum",
            Self::List(_) => "list",
            Self::Map(..) => "map",
            Self::Struct(_) => "struct",
        }
    }
}

impl Variant {
    /// Describes a variant.
    pub fn new(name: impl Into<String>, fields: impl IntoIterator<Item = Field>) -> Self {
        Self { name: name.into(), fields: fields.into_iter().collect(), was: Vec::new() }
    }

    /// Adds a former name.
    pub fn was(mut self, name: impl Into<String>) -> Self {
        self.was.push(name.into());
        self
    }
}

impl Blend {
    pub(crate) const EACH: [Self; 5] =
        [Self::Step, Self::Linear, Self::Angle, Self::Radians, Self::Rotation];

    /// Its name in the text format.
    pub fn name(self) -> &'static str {
        match self {
            Self::Step => "step",
            Self::Linear => "linear",
            Self::Angle => "angle",
            Self::Radians => "radians",
            Self::Rotation => "rotation",
        }
    }
}

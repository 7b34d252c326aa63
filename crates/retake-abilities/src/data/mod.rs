//! What designers write. Each method has the name of its key in TOML, and times are in seconds.

/// Declares a definition, with a method and a TOML key for each field.
macro_rules! definition {
    ($(#[$doc:meta])* $name:ident { $($(#[doc = $field_doc:literal])* $(#[audience $schema:tt])? $field:ident: $kind:ident<$type:ty> $(= $default:expr)?,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[serde(default, deny_unknown_fields)]
        #[must_use]
        pub struct $name {
            $(
                $(#[doc = $field_doc])*
                $(
                    #[serde(serialize_with = "crate::data::write_audience")]
                    #[serde(deserialize_with = "crate::data::read_audience")]
                    #[cfg_attr(test, schemars(with = $schema))]
                )?
                pub(crate) $field: definition!(@type $kind $type),
            )*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: definition!(@default $($default)?),)* }
            }
        }

        impl $name {
            /// Starts from the defaults.
            pub fn new() -> Self {
                Self::default()
            }

            $(definition!(@method $(#[doc = $field_doc])* $field $kind $type);)*
        }
    };
    (@default) => { Default::default() };
    (@default $default:expr) => { $default };
    (@type one $type:ty) => { $type };
    (@type maybe $type:ty) => { Option<$type> };
    (@type list $type:ty) => { Vec<$type> };
    (@type named $type:ty) => { std::collections::BTreeMap<String, $type> };
    (@method $(#[$doc:meta])* $field:ident one $type:ty) => {
        $(#[$doc])*
        pub fn $field(self, $field: impl Into<$type>) -> Self {
            Self { $field: $field.into(), ..self }
        }
    };
    (@method $(#[$doc:meta])* $field:ident maybe $type:ty) => {
        $(#[$doc])*
        pub fn $field(self, $field: impl Into<$type>) -> Self {
            Self { $field: Some($field.into()), ..self }
        }
    };
    (@method $(#[$doc:meta])* $field:ident list $type:ty) => {
        $(#[$doc])*
        pub fn $field(self, $field: impl IntoIterator<Item: Into<$type>>) -> Self {
            Self { $field: $field.into_iter().map(Into::into).collect(), ..self }
        }
    };
    (@method $(#[$doc:meta])* $field:ident named $type:ty) => {
        $(#[$doc])*
        pub fn $field(mut self, name: &str, value: impl Into<$type>) -> Self {
            self.$field.insert(name.to_owned(), value.into());
            self
        }
    };
}

/// Declares a choice between words.
macro_rules! choice {
    ($(#[$meta:meta])* $visibility:vis $name:ident { $($(#[$($variant_meta:tt)*])* $variant:ident = $word:tt,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[non_exhaustive]
        $visibility enum $name {
            $($(#[$($variant_meta)*])* #[serde(rename = $word)] $variant,)*
        }
    };
}

/// Lets other types of number stand where an `f64` does, as they can in TOML.
macro_rules! from_number {
    ($number:ty => $($name:ident),*) => {
        $(impl From<$number> for $name {
            fn from(number: $number) -> Self {
                f64::from(number).into()
            }
        })*
    };
}

from_number!(i32 => Bound, Lifetime, Magnitude, Parameter);
from_number!(u32 => Magnitude);
from_number!(f32 => Magnitude);

mod ability;
mod attribute;
mod condition;
mod damage;
mod effect;
mod instruction;
mod magnitude;
mod modifier;
mod step;
mod targets;
mod trigger;

pub use ability::{Ability, CooldownStart, NetworkPolicy};
pub use attribute::{Attribute, Bound};
pub use condition::{Condition, Party};
pub use damage::{Damage, Shield};
pub(crate) use damage::{Stage, StageAction, StageFilter};
pub use effect::{Effect, Expiry, Lifetime, Refresh, StackBy, Stacking};
pub(crate) use instruction::{CooldownStep, Instruction, Who};
pub use magnitude::Magnitude;
pub(crate) use magnitude::{Form, Formula};
pub use modifier::Modifier;
pub(crate) use modifier::Operation;
use retake::Audience;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
pub use step::{Parameter, Step};
pub use targets::{Aura, Side, Stealth};
pub(crate) use targets::{Axis, Pool, Selection};
pub(crate) use trigger::Cause;
pub use trigger::Trigger;

choice! {
    /// Who may see something.
    pub(crate) AudienceName {
        All = "all",
        Team = "team",
        Owner = "owner",
        Server = "server",
    }
}

pub(crate) fn read_audience<'de, D: Deserializer<'de>, T: From<Audience>>(
    input: D,
) -> Result<T, D::Error> {
    Ok(T::from(match AudienceName::deserialize(input)? {
        AudienceName::All => Audience::All,
        AudienceName::Team => Audience::Team,
        AudienceName::Owner => Audience::Owner,
        AudienceName::Server => Audience::Server,
    }))
}

fn write_audience<S: Serializer, T: Copy + Into<Option<Audience>>>(
    audience: &T,
    out: S,
) -> Result<S::Ok, S::Error> {
    let audience: Option<Audience> = (*audience).into();
    audience.map(Audience::name).serialize(out)
}

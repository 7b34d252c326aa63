//! What designers write. Each method has the name of its key in TOML, and times are in seconds.

/// Declares a definition, with a method and a TOML key for each field.
macro_rules! definition {
    ($(#[$doc:meta])* $name:ident { $($(#[doc = $field_doc:literal])* $(#[serde $options:tt])? $field:ident: $kind:ident<$type:ty> $(= $default:expr)?,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize)]
        #[must_use]
        pub struct $name {
            $($(#[serde $options])? pub(crate) $field: definition!(@type $kind $type),)*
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

        impl crate::load::Read for $name {
            fn read(node: &crate::load::Node<'_>) -> Result<Self, crate::Fault> {
                let mut this = Self::default();
                for (key, node) in node.entries(&[$(stringify!($field)),*])? {
                    $(if key == stringify!($field) {
                        this.$field = node.read()?;
                    })*
                }
                Ok(this)
            }
        }
    };
    (@default) => { Default::default() };
    (@default $default:expr) => { $default };
    (@type one $type:ty) => { $type };
    (@type count $type:ty) => { $type };
    (@type maybe $type:ty) => { Option<$type> };
    (@type list $type:ty) => { Vec<$type> };
    (@type named $type:ty) => { std::collections::BTreeMap<String, $type> };
    (@method $(#[$doc:meta])* $field:ident one $type:ty) => {
        $(#[$doc])*
        pub fn $field(self, $field: impl Into<$type>) -> Self {
            Self { $field: $field.into(), ..self }
        }
    };
    (@method $(#[$doc:meta])* $field:ident count $type:ty) => {
        $(#[$doc])*
        pub fn $field(self, $field: $type) -> Self {
            Self { $field, ..self }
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
    ($(#[$meta:meta])* $visibility:vis $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
        #[non_exhaustive]
        $visibility enum $name {
            $($(#[$variant_meta])* $variant,)*
        }

        impl crate::load::Choice for $name {
            const WORDS: &[(&str, Self)] = &[$(($word, Self::$variant)),*];
        }
    };
}

/// Lets a whole number stand where an `f64` does, as it can in TOML.
macro_rules! from_whole_number {
    ($($name:ident),*) => {
        $(impl From<i32> for $name {
            fn from(number: i32) -> Self {
                f64::from(number).into()
            }
        })*
    };
}

from_whole_number!(Bound, Lifetime, Magnitude, Parameter);

mod ability;
mod attribute;
mod effect;
mod step;

pub(crate) use ability::Cause;
pub use ability::{Ability, NetworkPolicy, Trigger};
pub use attribute::{Attribute, Bound};
pub(crate) use effect::{Basis, Operation};
pub use effect::{Effect, Expiry, Lifetime, Magnitude, Modifier, Refresh, StackBy, Stacking};
pub(crate) use step::{Instruction, Pool, Selection, Who};
pub use step::{Parameter, Step};

fn audience_name<S: serde::Serializer>(it: &retake::Audience, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(it.name())
}

//! Catches mistyped names in calls that have no error to return.

use std::fmt;

use retake::{Schema, World};

use super::cues::Cues;
use crate::error::unknown;

/// The component that no entity has, with a field such as `tag state.frozen` for each definition.
pub(crate) const RULEBOOK: &str = "abilities:Rulebook";

/// The names that a rulebook put in a schema. Only a debug build keeps them, and they are no part
/// of the value that holds them.
#[derive(Clone, Default)]
pub(crate) struct KnownNames(Option<Schema>);

impl KnownNames {
    pub fn of(world: &World) -> Self {
        Self((cfg!(debug_assertions) && is_described(world)).then(|| world.schema().clone()))
    }

    /// Panics unless the rulebook has a tag, an effect or an ability of this name.
    #[track_caller]
    pub fn expect(&self, what: &str, name: &str) {
        let Some(schema) = &self.0 else { return };
        let known = || {
            let fields = schema.component(RULEBOOK).into_iter().flat_map(|it| &it.fields);
            fields.filter_map(|field| field.name.strip_prefix(what)?.strip_prefix(' '))
        };
        assert!(known().any(|each| each == name), "{}", unknown(what, name, known()));
    }
}

impl PartialEq for KnownNames {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for KnownNames {}

impl fmt::Debug for KnownNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// Whether a world's schema came from [`Rulebook::describe`](crate::Rulebook::describe), and so
/// knows every name that the game may ask for. One that was read from a replay need not.
pub(crate) fn is_described(world: &World) -> bool {
    world.schema().has_component::<Cues>()
}

//! The description of a game's state.

mod audience;
mod builder;
pub(crate) mod catalog;
pub(crate) mod compile;
mod definition;
mod describe;
mod despawn;
pub(crate) mod hooks;
pub(crate) mod json;
pub(crate) mod layout;
mod leaf;
pub(crate) mod number;
mod plain;
pub(crate) mod secrecy;
pub(crate) mod veil;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub use audience::Audience;
pub use builder::SchemaBuilder;
pub use definition::{Blend, Definition, Field, Type, Variant};

use crate::{Limits, Result};
use catalog::Catalog;
use compile::Compiler;
use hooks::{Conversion, DespawnEvent};
use layout::Layout;

/// The components and events that a game records, by stable name.
///
/// A replay holds its schema, so it can be read with no game. Cloning is cheap.
#[derive(Clone)]
pub struct Schema(pub(crate) Arc<SchemaContents>);

#[derive(Clone)]
pub(crate) struct SchemaContents {
    pub components: Catalog,
    pub events: Catalog,
    pub tick_rate: f64,
    pub is_rate_tentative: bool,
    pub step_rate: Option<f64>,
    /// Former names by template.
    pub templates: BTreeMap<String, Vec<String>>,
    pub meta_audiences: BTreeMap<String, Audience>,
    pub conversions: Vec<Conversion>,
    pub despawn_events: Vec<DespawnEvent>,
    compiler: Compiler,
}

impl Schema {
    /// Ticks a second. Frames that give their own time may stray from it.
    pub fn tick_rate(&self) -> f64 {
        self.0.tick_rate
    }

    /// Whether the tick rate is [tentative](SchemaBuilder::tentative_tick_rate).
    pub fn is_tick_rate_tentative(&self) -> bool {
        self.0.is_rate_tentative
    }

    /// Every component.
    pub fn components(&self) -> impl ExactSizeIterator<Item = &Definition> {
        self.0.components.definitions()
    }

    /// Every event.
    pub fn events(&self) -> impl ExactSizeIterator<Item = &Definition> {
        self.0.events.definitions()
    }

    /// The component with this name. The error names the nearest.
    pub fn component(&self, name: &str) -> Result<&Definition> {
        Ok(&self.0.components.layouts[self.0.components.named(name)?].definition)
    }

    /// The event with this name. The error names the nearest.
    pub fn event(&self, name: &str) -> Result<&Definition> {
        Ok(&self.0.events.layouts[self.0.events.named(name)?].definition)
    }

    /// Whether a despawn [emits](SchemaBuilder::emit_on_despawn) the event of this name.
    pub fn emits_on_despawn(&self, event: &str) -> bool {
        let mut emitted = self
            .0
            .despawn_events
            .iter()
            .filter_map(|it| (it.find)(&self.0.components, &self.0.events).ok());
        emitted.any(|(_, kind)| self.0.events.layouts[kind].name() == event)
    }

    /// Whether any component has a role by which a [`Veil`](crate::Veil) hides something.
    pub fn has_hiding_roles(&self) -> bool {
        self.0.components.layouts.iter().any(|layout| layout.root.has_secrecy)
    }

    /// The limits on worlds that use it.
    #[inline]
    pub fn limits(&self) -> &Limits {
        &self.0.compiler.limits
    }

    pub(crate) fn with_limits(&self, limits: Limits) -> Self {
        let mut schema = self.clone();
        Arc::make_mut(&mut schema.0).compiler.limits = limits;
        schema
    }

    pub(crate) fn meta_audience(&self, key: &str) -> Audience {
        self.0.meta_audiences.get(key).copied().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn layout(&self, component: usize) -> &Arc<Layout> {
        &self.0.components.layouts[component]
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Whether the components and events of `other` mean the same here, bit for bit.
    pub(crate) fn holds_rows_of(&self, other: &Self) -> bool {
        self.components().len() == other.components().len()
            && self.0.components.starts_with(&other.0.components)
            && self.0.events.starts_with(&other.0.events)
    }

    /// Whether this is `older` with nothing changed but components and events added at the end.
    pub(crate) fn extends(&self, older: &Self) -> bool {
        let (new, old) = (&self.0, &older.0);
        (new.tick_rate, new.step_rate) == (old.tick_rate, old.step_rate)
            && (&new.templates, &new.meta_audiences) == (&old.templates, &old.meta_audiences)
            && new.components.starts_with(&old.components)
            && new.events.starts_with(&old.events)
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.is(other) || (self.extends(other) && other.extends(self))
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Schema({})", self.to_value())
    }
}

//! The description of a game's state.

mod builder;
pub(crate) mod compile;
mod definition;
pub(crate) mod despawn;
pub(crate) mod json;
pub(crate) mod layout;
mod leaf;
pub(crate) mod number;
pub(crate) mod veil;

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;

pub use builder::SchemaBuilder;
pub use definition::{Audience, Blend, Definition, Field, Type, Variant};

use crate::error::unknown;
use crate::migrate::Conversion;
use crate::{Error, Limits, Replicate, Result};
use compile::Compiler;
use despawn::DespawnEvent;
use layout::Layout;

/// The components and events that a game records, by stable name.
///
/// A replay holds its schema, so it can be read with no game. Cloning is cheap.
#[derive(Clone)]
pub struct Schema(pub(crate) Arc<Contents>);

#[derive(Clone)]
pub(crate) struct Contents {
    pub components: Catalog,
    pub events: Catalog,
    pub tick_rate: f64,
    pub step_rate: Option<f64>,
    /// Former names by template.
    pub templates: BTreeMap<String, Vec<String>>,
    pub meta_audiences: BTreeMap<String, Audience>,
    pub conversions: Vec<Conversion>,
    pub despawn_events: Vec<DespawnEvent>,
    compiler: Compiler,
}

/// The components, or the events. They are numbered in order, and only ever added to.
#[derive(Clone)]
pub(crate) struct Catalog {
    pub what: &'static str,
    pub layouts: Vec<Arc<Layout>>,
    by_name: HashMap<String, usize>,
    by_type: HashMap<TypeId, usize>,
}

impl Schema {
    /// Starts an empty schema at 60 ticks a second.
    pub fn builder() -> SchemaBuilder {
        SchemaBuilder::new()
    }

    /// Starts a schema that adds to this one, for [`World::extend`](crate::World::extend).
    pub fn extend(&self) -> SchemaBuilder {
        SchemaBuilder::extending(self)
    }

    /// Ticks a second. Frames that give their own time may stray from it.
    pub fn tick_rate(&self) -> f64 {
        self.0.tick_rate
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

    /// Whether it was built with `T` as a component.
    pub fn has_component<T: Replicate>(&self) -> bool {
        self.0.components.find_type::<T>().is_some()
    }

    /// The event with this name. The error names the nearest.
    pub fn event(&self, name: &str) -> Result<&Definition> {
        Ok(&self.0.events.layouts[self.0.events.named(name)?].definition)
    }

    /// The component that a Rust type stands for.
    pub fn component_of<T: Replicate>(&self) -> Result<&Definition> {
        Ok(&self.0.components.layouts[self.0.components.of_type::<T>()?].definition)
    }

    /// The event that a Rust type stands for.
    pub fn event_of<T: Replicate>(&self) -> Result<&Definition> {
        Ok(&self.0.events.layouts[self.0.events.of_type::<T>()?].definition)
    }

    /// Whether a despawn [emits](SchemaBuilder::emit_on_despawn) the event of this name.
    pub fn emits_on_despawn(&self, event: &str) -> bool {
        let mut emitted = self.0.despawn_events.iter().filter_map(|it| (it.find)(&self.0).ok());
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

impl Catalog {
    fn new(what: &'static str) -> Self {
        Self { what, layouts: Vec::new(), by_name: HashMap::default(), by_type: HashMap::default() }
    }

    fn push(&mut self, mut layout: Layout) {
        let index = self.layouts.len();
        layout.index = index;
        self.by_name.insert(layout.name().to_owned(), index);
        self.by_type.extend(layout.rust_type.map(|id| (id, index)));
        self.layouts.push(Arc::new(layout));
    }

    fn definitions(&self) -> impl ExactSizeIterator<Item = &Definition> {
        self.layouts.iter().map(|layout| &layout.definition)
    }

    fn starts_with(&self, older: &Self) -> bool {
        self.layouts.len() >= older.layouts.len()
            && self.layouts.iter().zip(&older.layouts).all(|(a, b)| a.is_same_as(b))
    }

    pub fn at(&self, index: usize) -> Result<&Arc<Layout>> {
        let missing = || Error::invalid(format_args!("the schema has no {} {index}", self.what));
        self.layouts.get(index).ok_or_else(missing)
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub fn named(&self, name: &str) -> Result<usize> {
        let names = self.layouts.iter().map(|layout| layout.name());
        self.find(name).ok_or_else(|| unknown(self.what, name, names))
    }

    #[inline]
    pub fn find_type<T: 'static>(&self) -> Option<usize> {
        self.by_type.get(&TypeId::of::<T>()).copied()
    }

    /// Like [`Self::of_type`], for calls that have no error to return.
    #[inline]
    #[track_caller]
    pub fn expect_type<T: 'static>(&self) -> Option<usize> {
        let found = self.find_type::<T>();
        debug_assert!(found.is_some(), "{}", self.lacks::<T>());
        found
    }

    #[inline]
    pub fn of_type<T: 'static>(&self) -> Result<usize> {
        self.find_type::<T>().ok_or_else(|| self.lacks::<T>())
    }

    #[cold]
    fn lacks<T>(&self) -> Error {
        let (name, what) = (std::any::type_name::<T>(), self.what);
        Error::invalid(format_args!("`{name}` is not in the schema: add it with `.{what}::<_>()`"))
    }
}

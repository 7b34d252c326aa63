//! The game's own code that a schema carries, with its Rust types erased.

use std::any::TypeId;
use std::sync::Arc;

use super::catalog::Catalog;
use super::layout::{Layout, Word};
use crate::{Limits, Result};

type Convert =
    dyn Fn(&Layout, &[Word], &Layout, &mut Vec<Word>, &Limits) -> Result<()> + Send + Sync;

/// Reads one version of a component or event as another.
#[derive(Clone)]
pub(crate) struct Conversion {
    pub old: Arc<Layout>,
    pub name: String,
    /// The Rust type that it makes, which the layout must have been built from.
    pub rust_type: Option<TypeId>,
    pub convert: Arc<Convert>,
}

impl Conversion {
    /// Whether it makes `layout`.
    pub fn makes(&self, layout: &Layout) -> bool {
        layout.name() == self.name
            && (self.rust_type.is_none() || self.rust_type == layout.rust_type)
    }

    pub fn run(
        &self,
        row: &[Word],
        new: &Layout,
        out: &mut Vec<Word>,
        limits: &Limits,
    ) -> Result<()> {
        (self.convert)(&self.old, row, new, out, limits)
    }
}

/// Finds the numbers of a component and of an event, in the catalogues of each.
type Find = fn(&Catalog, &Catalog) -> Result<(usize, usize)>;

/// Writes the event for a component's row, and says whether there is one.
type Make =
    dyn Fn(&Layout, &[Word], &Layout, &mut Vec<Word>, &Limits) -> Result<bool> + Send + Sync;

/// An event that a world emits when an entity with some component is despawned.
#[derive(Clone)]
pub(crate) struct DespawnEvent {
    pub find: Find,
    pub make: Arc<Make>,
}

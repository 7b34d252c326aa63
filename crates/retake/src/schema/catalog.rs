//! Finds a schema's components or events by name and by Rust type.

use std::any::TypeId;
use std::sync::Arc;

use foldhash::HashMap;

use super::layout::Layout;
use crate::error::unknown;
use crate::{Definition, Error, Result};

/// The components, or the events. They are numbered in order, and only ever added to.
#[derive(Clone)]
pub(crate) struct Catalog {
    pub what: &'static str,
    pub layouts: Vec<Arc<Layout>>,
    by_name: HashMap<String, usize>,
    by_type: HashMap<TypeId, usize>,
}

impl Catalog {
    pub fn new(what: &'static str) -> Self {
        Self { what, layouts: Vec::new(), by_name: HashMap::default(), by_type: HashMap::default() }
    }

    pub fn push(&mut self, mut layout: Layout) {
        let index = self.layouts.len();
        layout.index = index;
        self.by_name.insert(layout.name().to_owned(), index);
        self.by_type.extend(layout.rust_type.map(|id| (id, index)));
        self.layouts.push(Arc::new(layout));
    }

    pub fn definitions(&self) -> impl ExactSizeIterator<Item = &Definition> {
        self.layouts.iter().map(|layout| &layout.definition)
    }

    pub fn starts_with(&self, older: &Self) -> bool {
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

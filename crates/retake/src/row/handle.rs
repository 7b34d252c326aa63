//! Components and fields that are looked up once, and not by name for each row.

use std::fmt;
use std::sync::Arc;

use super::number::count_numbers;
use crate::error::unknown;
use crate::schema::layout::{Layout, Node};
use crate::{Definition, Error, Field, Result, Schema, Type};

/// A component of a schema. It also serves every schema that extends that one.
#[derive(Clone)]
pub struct ComponentHandle {
    pub(crate) index: usize,
    pub(crate) layout: Arc<Layout>,
}

/// A field of a component. A struct has no handle of its own, but each field in it has one.
#[derive(Clone)]
pub struct FieldHandle {
    component: ComponentHandle,
    pub(crate) leaf: usize,
    numbers: Option<usize>,
}

impl Schema {
    /// Finds a component for the row API. The error names the nearest.
    pub fn component_handle(&self, name: &str) -> Result<ComponentHandle> {
        self.0.components.named(name).map(|index| self.handle_at(index))
    }

    /// A handle for every component, in order.
    pub fn component_handles(&self) -> impl ExactSizeIterator<Item = ComponentHandle> {
        (0..self.components().len()).map(|index| self.handle_at(index))
    }

    pub(crate) fn handle_at(&self, index: usize) -> ComponentHandle {
        ComponentHandle { index, layout: self.0.components.layouts[index].clone() }
    }

    /// A handle's place here, if it stands for the same component.
    #[inline]
    pub(crate) fn index_of(&self, handle: &ComponentHandle) -> Result<usize> {
        match self.0.components.layouts.get(handle.index) {
            Some(layout) if layout.is_same_as(&handle.layout) => Ok(handle.index),
            _ => Err(handle.misused("is from another schema")),
        }
    }
}

impl ComponentHandle {
    /// Its place among the schema's components.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its name, fields and audience.
    pub fn definition(&self) -> &Definition {
        &self.layout.definition
    }

    /// Finds a field, by a path such as `transform.position` if it is inside a struct.
    pub fn field(&self, path: &str) -> Result<FieldHandle> {
        self.fields().find(|field| field.path() == path).ok_or_else(|| {
            let paths = (0..self.declared_leaves()).map(|leaf| &*self.layout.leaves()[leaf].path);
            unknown("field", path, paths).within(self.layout.name())
        })
    }

    /// Every field that is not a struct, in order. An optional struct is one field.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = FieldHandle> {
        (0..self.declared_leaves()).map(|leaf| FieldHandle {
            component: self.clone(),
            leaf,
            numbers: count_numbers(self.layout.leaf_node(leaf)),
        })
    }

    /// All but the mark of what is withheld.
    fn declared_leaves(&self) -> usize {
        self.layout.leaves().len() - usize::from(self.layout.root.restricts)
    }

    #[cold]
    fn misused(&self, how: &str) -> Error {
        Error::invalid(format_args!("the handle for `{}` {how}", self.layout.name()))
    }
}

impl FieldHandle {
    /// The component that it is in.
    pub fn component(&self) -> &ComponentHandle {
        &self.component
    }

    /// Its name, after those of the structs that it is in.
    pub fn path(&self) -> &str {
        &self.component.layout.leaves()[self.leaf].path
    }

    /// Its type and options.
    pub fn definition(&self) -> &Field {
        let route = &self.component.layout.leaves()[self.leaf].route;
        let mut field = &self.component.definition().fields[route[0]];
        for &index in &route[1..] {
            if let Type::Struct(fields) = &field.ty {
                field = &fields[index];
            }
        }
        field
    }

    /// How many numbers each row has in it, such as 3 for a `vec3`, unless its size varies.
    pub fn numbers(&self) -> Option<usize> {
        self.numbers
    }

    #[inline]
    pub(crate) fn node(&self) -> &Node {
        self.component.layout.leaf_node(self.leaf)
    }

    /// Checks that it is a field of this layout.
    #[inline]
    pub(crate) fn check_in(&self, layout: &Layout) -> Result<()> {
        match self.component.layout.is_same_as(layout) {
            true => Ok(()),
            false => Err(self.component.misused(&format!("is used with `{}`", layout.name()))),
        }
    }

    /// Checks that `given` numbers are what `rows` rows hold, and returns those of one row.
    pub(crate) fn check_count(&self, rows: usize, given: usize) -> Result<usize> {
        let numbers = self.fixed_numbers()?;
        if Some(given) != rows.checked_mul(numbers) {
            let reason = format_args!("{given} numbers do not make {rows} rows of {numbers}");
            return Err(self.blame(Error::invalid(reason)));
        }
        Ok(numbers)
    }

    /// Checks that `bytes` reach to the end of the last of `rows` rows, and returns one row's bytes.
    pub(crate) fn check_stride<T>(
        &self,
        rows: usize,
        bytes: usize,
        stride: usize,
    ) -> Result<usize> {
        let size = self.fixed_numbers()? * size_of::<T>();
        if stride < size && rows > 1 {
            let reason =
                format_args!("rows of {size} bytes overlap if they are {stride} bytes apart");
            return Err(self.blame(Error::invalid(reason)));
        }
        let last = rows.checked_sub(1).map(|last| last.saturating_mul(stride));
        if last.is_some_and(|last| last.saturating_add(size) > bytes) {
            let reason = format_args!(
                "{bytes} bytes do not hold {rows} rows of {size} bytes that are {stride} apart"
            );
            return Err(self.blame(Error::invalid(reason)));
        }
        Ok(size)
    }

    pub(crate) fn fixed_numbers(&self) -> Result<usize> {
        self.numbers.ok_or_else(|| self.varies())
    }

    pub(crate) fn varies(&self) -> Error {
        self.blame(Error::invalid("its size varies, so it is not a run of numbers"))
    }

    #[cold]
    pub(crate) fn blame(&self, error: Error) -> Error {
        error.within(self.path()).within(self.component.layout.name())
    }
}

impl fmt::Debug for ComponentHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ComponentHandle({})", self.layout.name())
    }
}

impl fmt::Debug for FieldHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FieldHandle({}.{})", self.component.layout.name(), self.path())
    }
}

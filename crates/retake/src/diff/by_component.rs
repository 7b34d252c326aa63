//! A value for each component that a tick touches, at a cost that follows how many that is.

use std::sync::Arc;

use crate::schema::layout::Layout;

/// How many entries keep their memory through a tick that has no use for them.
const IDLE_ENTRIES: usize = 64;

pub(crate) trait Entry {
    fn new(layout: &Arc<Layout>) -> Self;
    fn layout(&self) -> &Arc<Layout>;
    fn is_empty(&self) -> bool;
    fn clear(&mut self);
}

pub(crate) struct ByComponent<T> {
    /// In order.
    components: Vec<usize>,
    entries: Vec<T>,
    /// The entry that was asked for last.
    latest: usize,
}

impl<T> Default for ByComponent<T> {
    fn default() -> Self {
        Self { components: Vec::new(), entries: Vec::new(), latest: 0 }
    }
}

impl<T: Entry> ByComponent<T> {
    #[inline]
    pub fn entry(&mut self, component: usize, layout: &Arc<Layout>) -> &mut T {
        if self.components.get(self.latest) != Some(&component) {
            self.latest = self.place_for(component, layout);
        }
        let entry = &mut self.entries[self.latest];
        // It may have served another schema before it was cleared.
        if !Arc::ptr_eq(entry.layout(), layout) && entry.is_empty() {
            *entry = T::new(layout);
        }
        entry
    }

    fn place_for(&mut self, component: usize, layout: &Arc<Layout>) -> usize {
        self.components.binary_search(&component).unwrap_or_else(|place| {
            self.components.insert(place, component);
            self.entries.insert(place, T::new(layout));
            place
        })
    }

    #[inline]
    pub fn get(&self, component: usize) -> Option<&T> {
        Some(&self.entries[self.components.binary_search(&component).ok()?])
    }

    /// Those that are not empty, in order.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        self.components.iter().copied().zip(&self.entries).filter(|(_, entry)| !entry.is_empty())
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        let all = self.components.iter().copied().zip(&mut self.entries);
        all.filter(|(_, entry)| !entry.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.entries.iter().all(T::is_empty)
    }

    pub fn clear(&mut self) {
        let used = self.entries.iter().filter(|entry| !entry.is_empty()).count();
        if self.entries.len() > 2 * used + IDLE_ENTRIES {
            let mut entries = self.entries.iter();
            self.components.retain(|_| entries.next().is_some_and(|entry| !entry.is_empty()));
            self.entries.retain(|entry| !entry.is_empty());
        }
        self.entries.iter_mut().filter(|entry| !entry.is_empty()).for_each(T::clear);
    }
}

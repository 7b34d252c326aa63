//! A value for each component that a tick touches, at a cost that follows how many that is.

use std::collections::HashMap;
use std::sync::Arc;

use foldhash::fast::FixedState;

use crate::row::arena::held_bytes;
use crate::schema::layout::Layout;

/// How many entries keep their memory through a tick that has no use for them.
const IDLE_ENTRIES: usize = 256;
const GUESSES: usize = 64;

pub(crate) trait Entry {
    fn new(layout: &Arc<Layout>) -> Self;
    fn layout(&self) -> &Arc<Layout>;
    fn is_empty(&self) -> bool;
    fn clear(&mut self);
}

pub(crate) struct ByComponent<T> {
    /// In the order that they were made.
    entries: Vec<T>,
    /// The place of each component's entry.
    places: HashMap<usize, usize, FixedState>,
    /// Those that were asked for since it was cleared, in order of component. The others are empty.
    used: Vec<Used>,
    /// The one of `used` that was asked for last.
    latest: usize,
    /// By the low bits of a component, where its entry was last, which mostly spares the hashing.
    guesses: [u8; GUESSES],
}

#[derive(Clone, Copy)]
struct Used {
    component: usize,
    place: usize,
}

impl<T> Default for ByComponent<T> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            places: HashMap::default(),
            used: Vec::new(),
            latest: 0,
            guesses: [0; _],
        }
    }
}

impl<T: Entry> ByComponent<T> {
    #[inline]
    pub fn entry(&mut self, component: usize, layout: &Arc<Layout>) -> &mut T {
        let place = match self.used.get(self.latest) {
            Some(latest) if latest.component == component => latest.place,
            _ => self
                .turn_to_next(component, layout)
                .unwrap_or_else(|| self.turn_to(component, layout)),
        };
        &mut self.entries[place]
    }

    /// Like [`turn_to`](Self::turn_to), if components come in order and the guess is right.
    #[inline]
    fn turn_to_next(&mut self, component: usize, layout: &Arc<Layout>) -> Option<usize> {
        debug_assert_eq!(layout.index, component, "a layout stands for its component");
        let place = usize::from(self.guesses[component % GUESSES]);
        let is_right = Arc::ptr_eq(self.entries.get(place)?.layout(), layout);
        if !is_right || self.used.last().is_some_and(|last| last.component >= component) {
            return None;
        }
        self.latest = self.used.len();
        self.used.push(Used { component, place });
        Some(place)
    }

    /// Makes a component the latest, and returns the place of its entry.
    fn turn_to(&mut self, component: usize, layout: &Arc<Layout>) -> usize {
        let rank = match self.used.last() {
            Some(last) if last.component >= component => self.rank(component),
            _ => Err(self.used.len()),
        };
        self.latest = rank.unwrap_or_else(|rank| rank);
        if rank.is_ok() {
            return self.used[self.latest].place;
        }
        let place = match self.places.get(&component) {
            Some(&place) if Arc::ptr_eq(self.entries[place].layout(), layout) => place,
            _ => self.make_entry(component, layout),
        };
        self.guesses[component % GUESSES] = place as u8;
        self.used.insert(self.latest, Used { component, place });
        place
    }

    /// It replaces one that served another schema.
    #[cold]
    fn make_entry(&mut self, component: usize, layout: &Arc<Layout>) -> usize {
        let place = *self.places.entry(component).or_insert(self.entries.len());
        match self.entries.get_mut(place) {
            Some(entry) => *entry = T::new(layout),
            None => self.entries.push(T::new(layout)),
        }
        place
    }

    #[inline]
    fn rank(&self, component: usize) -> Result<usize, usize> {
        self.used.binary_search_by_key(&component, |used| used.component)
    }

    #[inline]
    pub fn get(&self, component: usize) -> Option<&T> {
        Some(&self.entries[self.used[self.rank(component).ok()?].place])
    }

    #[inline]
    pub fn get_mut(&mut self, component: usize) -> Option<&mut T> {
        let place = self.used[self.rank(component).ok()?].place;
        Some(&mut self.entries[place])
    }

    /// Those that are not empty, in order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        let used = self.used.iter().map(|used| (used.component, &self.entries[used.place]));
        used.filter(|(_, entry)| !entry.is_empty())
    }

    /// Visits those that are not empty, in order.
    #[inline]
    pub fn for_each_mut(&mut self, mut visit: impl FnMut(usize, &mut T)) {
        for &Used { component, place } in &self.used {
            if !self.entries[place].is_empty() {
                visit(component, &mut self.entries[place]);
            }
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    /// Whether no entry has been asked for since it was cleared.
    #[inline]
    pub fn is_unused(&self) -> bool {
        self.used.is_empty()
    }

    /// The memory that it has taken, given what each entry has, idle or not, beyond its own size.
    pub fn held_bytes_with(&self, of_entry: impl Fn(&T) -> usize) -> usize {
        let places = self.places.capacity() * size_of::<(usize, usize)>();
        let own = held_bytes(&self.entries) + held_bytes(&self.used) + places;
        own + self.entries.iter().map(of_entry).sum::<usize>()
    }

    #[inline]
    pub fn clear(&mut self) {
        if self.entries.len() > 2 * self.used.len() + IDLE_ENTRIES {
            self.drop_idle();
        }
        self.used.iter().for_each(|used| self.entries[used.place].clear());
        self.used.clear();
    }

    #[cold]
    fn drop_idle(&mut self) {
        let mut all: Vec<_> = std::mem::take(&mut self.entries).into_iter().map(Some).collect();
        self.places = HashMap::default();
        for used in &mut self.used {
            self.entries.extend(all[used.place].take());
            used.place = self.entries.len() - 1;
            self.places.insert(used.component, used.place);
        }
    }
}

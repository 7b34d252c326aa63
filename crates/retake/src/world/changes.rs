use std::fmt;

use super::journal::Settled;
use super::row_changes::RowChanges;
use super::state::State;
use crate::diff::delta::{Crossing, Delta};
use crate::diff::row_list::RowList;
use crate::row::rows::RowId;
use crate::{ComponentHandle, Entity, EntityInfo, Key, Replicate, Result, Row};

/// What differs between two worlds, with the old values at hand.
///
/// Only the net difference shows: a value that changed and changed back is no change.
#[derive(Clone, Copy)]
pub struct Changes<'a> {
    pub(super) settled: &'a Settled,
    pub(super) state: &'a State,
}

/// One entry of [`Changes`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Change<'a> {
    /// An entity began. A seek reports all that appear this way.
    Spawned(&'a EntityInfo),
    /// An entity came into view.
    Entered(&'a EntityInfo),
    /// An entity has another parent, owner or audience.
    Relinked {
        /// How it was.
        old: &'a EntityInfo,
        /// How it is.
        new: &'a EntityInfo,
    },
    /// A part of a template is gone, whether or not its entity was ever shown.
    KeyGone(&'a Key),
    /// A part is no longer remembered as gone: it is back, or its home went too.
    KeyRestored(&'a Key),
    /// An entity gained a component, or arrived with it.
    Added {
        /// The entity.
        entity: Entity,
        /// The component.
        new: Row<'a>,
    },
    /// A component has another value.
    Changed {
        /// The entity.
        entity: Entity,
        /// How it was.
        old: Row<'a>,
        /// How it is.
        new: Row<'a>,
    },
    /// An entity lost a component, or went with it.
    Removed {
        /// The entity.
        entity: Entity,
        /// How the component was.
        old: Row<'a>,
    },
    /// An entity went out of view, and may enter again.
    Left(&'a EntityInfo),
    /// An entity ended. A seek reports all that disappear this way.
    Despawned(&'a EntityInfo),
}

impl<'a> Changes<'a> {
    /// Whether the two worlds are the same.
    pub fn is_empty(self) -> bool {
        self.iter().next().is_none()
    }

    /// Every change, in an order that is safe to apply.
    ///
    /// Arrivals come first, parents before children. Then come relinks, keys and components, and
    /// last the departures, children before parents.
    pub fn iter(self) -> impl Iterator<Item = Change<'a>> {
        let components = self.settled.rows.components();
        let rows = components.flat_map(move |component| self.rows(component));
        self.around(rows.filter_map(|(entity, old, new)| match (old, new) {
            (Some(old), Some(new)) => Some(Change::Changed { entity, old, new }),
            (Some(old), None) => Some(Change::Removed { entity, old }),
            (None, new) => new.map(|new| Change::Added { entity, new }),
        }))
    }

    /// Like [`iter`](Self::iter), without the changes to components, which cost it nothing.
    pub fn of_entities(self) -> impl Iterator<Item = Change<'a>> {
        self.around(std::iter::empty())
    }

    /// The changes to entities and keys, with `rows` in their place among them.
    fn around(self, rows: impl Iterator<Item = Change<'a>>) -> impl Iterator<Item = Change<'a>> {
        let Self { settled, state } = self;
        let arrivals = settled.arrivals.iter().filter_map(|arrival| {
            state.info(arrival.entity()).map(if arrival.by_view() {
                Change::Entered
            } else {
                Change::Spawned
            })
        });
        let relinks = settled
            .relinks
            .iter()
            .filter_map(|old| Some(Change::Relinked { old, new: state.info(old.id)? }));
        let keys = settled.keys.iter().map(|key| match state.gone.contains_key(key) {
            true => Change::KeyGone(key),
            false => Change::KeyRestored(key),
        });
        let departures =
            settled.departures.iter().map(|Crossing { entity: info, by_view }| match by_view {
                true => Change::Left(info),
                false => Change::Despawned(info),
            });
        arrivals.chain(relinks).chain(keys).chain(rows).chain(departures)
    }

    /// The entities whose `T` was added, changed or removed, each with its old and new value.
    ///
    /// The schema must have `T`, as for [`World::get`](crate::World::get).
    #[track_caller]
    pub fn of<T: Replicate>(self) -> impl Iterator<Item = (Entity, Option<T>, Option<T>)> {
        let component = self.state.schema.0.components.expect_type::<T>();
        let mut rows = component.map(|component| self.rows(component));
        std::iter::from_fn(move || {
            let (entity, old, new) = rows.as_mut()?.next()?;
            Some((entity, old.map(Row::typed), new.map(Row::typed)))
        })
    }

    /// Like [`of`](Self::of), by the component's name.
    pub fn of_named(
        self,
        component: &str,
    ) -> impl Iterator<Item = (Entity, Option<Row<'a>>, Option<Row<'a>>)> + use<'a> {
        let component = self.state.schema.0.components.find(component);
        component.into_iter().flat_map(move |component| self.rows(component))
    }

    /// Like [`of`](Self::of), by handle.
    pub fn rows_of(
        self,
        component: &ComponentHandle,
    ) -> Result<impl Iterator<Item = (Entity, Option<Row<'a>>, Option<Row<'a>>)> + use<'a>> {
        Ok(self.rows(self.state.schema.index_of(component)?))
    }

    fn rows(self, component: usize) -> RowChanges<'a> {
        RowChanges::new(&self.settled.rows, self.state, component)
    }

    /// Makes them a delta, to cross to a writer. The changed rows are shared, and the rest is copied.
    pub(crate) fn copy_to(self, delta: &mut Delta) {
        let Self { settled, state } = self;
        delta.clear();
        let arrivals = settled.arrivals.iter();
        delta.arrivals.extend(arrivals.filter_map(|arrival| {
            let info = state.info(arrival.entity())?;
            Some(Crossing { entity: info.clone(), by_view: arrival.by_view() })
        }));
        delta.relinks.extend(settled.relinks.iter().filter_map(|old| state.info(old.id).cloned()));
        delta.departures.extend(settled.departures.iter().map(
            |Crossing { entity: info, by_view }| Crossing { entity: info.id, by_view: *by_view },
        ));
        delta
            .keys
            .extend(settled.keys.iter().map(|key| (key.clone(), state.gone.get(key).copied())));
        for (component, notes) in settled.rows.notes.iter() {
            state.copy_rows(component, &notes.added, &mut delta.added);
            let staying = notes.removed.iter().filter(|&&entity| state.info(entity).is_some());
            delta.removed.extend(staying.map(|&entity| RowId { component, entity }));
        }
        match settled.rows.exchanged.is_empty() {
            true => delta.share_changed(&settled.rows.changed),
            false => self.copy_changed_rows(delta.changed_mut()),
        }
        delta.sort();
    }

    fn copy_changed_rows(self, out: &mut RowList) {
        let Self { settled, state } = self;
        for (component, new) in settled.rows.changed.iter() {
            let all = 0..new.entities().len();
            out.entry(component, &new.rows().layout).extend_from(new.entities(), new.rows(), all);
        }
        for (component, old) in settled.rows.exchanged.iter() {
            let table = &state.tables[component];
            for (places, slot) in state.runs(component, old.entities()) {
                let Some(slot) = slot else { continue };
                for slots in table.rows.differences(slot, old.rows(), places).runs(slot) {
                    let out = out.entry(component, &table.rows.layout);
                    out.extend_from(&table.entities, &table.rows, slots);
                }
            }
        }
    }
}

impl fmt::Debug for Changes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

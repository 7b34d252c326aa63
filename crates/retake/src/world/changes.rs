use std::fmt;

use super::delta::Delta;
use super::journal::Settled;
use super::state::{RowId, State};
use crate::schema::layout::Word;
use crate::{Entity, EntityInfo, Key, Replicate, Row, typed};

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

struct RowChange<'a> {
    id: RowId,
    old: Option<&'a [Word]>,
    new: Option<&'a [Word]>,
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
        let Self { settled, state } = self;
        let arrivals = settled.arrivals.iter().filter_map(|&(id, by_view)| {
            state.info(id).map(if by_view { Change::Entered } else { Change::Spawned })
        });
        let relinks = settled
            .relinks
            .iter()
            .filter_map(|old| Some(Change::Relinked { old, new: state.info(old.id)? }));
        let keys = settled.keys.iter().map(|key| match state.gone.contains_key(key) {
            true => Change::KeyGone(key),
            false => Change::KeyRestored(key),
        });
        let rows = self.rows().filter_map(|RowChange { id, old, new }| {
            let (entity, layout) = (id.entity, state.schema.layout(id.component));
            let row = |words| Row { layout, words };
            match (old.map(row), new.map(row)) {
                (Some(old), Some(new)) => Some(Change::Changed { entity, old, new }),
                (Some(old), None) => Some(Change::Removed { entity, old }),
                (None, new) => new.map(|new| Change::Added { entity, new }),
            }
        });
        let departures = settled.departures.iter().map(|(info, by_view)| match by_view {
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
        component.into_iter().flat_map(move |component| self.column(component)).map(move |change| {
            let read =
                |words| typed::read_row(self.state.schema.layout(change.id.component), words);
            (change.id.entity, change.old.map(read), change.new.map(read))
        })
    }

    /// Like [`of`](Self::of), by the component's name.
    pub fn of_named(
        self,
        component: &str,
    ) -> impl Iterator<Item = (Entity, Option<Row<'a>>, Option<Row<'a>>)> + use<'a> {
        let component = self.state.schema.0.components.find(component);
        component.into_iter().flat_map(move |component| self.column(component)).map(move |change| {
            let row = |words| Row { layout: self.state.schema.layout(change.id.component), words };
            (change.id.entity, change.old.map(row), change.new.map(row))
        })
    }

    fn rows(self) -> impl Iterator<Item = RowChange<'a>> {
        self.settled.rows.touched.iter().flat_map(move |&component| self.column(component))
    }

    fn column(self, component: usize) -> impl Iterator<Item = RowChange<'a>> {
        self.settled.rows.columns.get(component).into_iter().flat_map(move |column| {
            column.notes.iter().map(move |note| {
                let id = RowId { component, entity: note.entity };
                let old = note.old().map(|span| &column.words[span]);
                RowChange { id, old, new: self.state.row(id, note.hint()) }
            })
        })
    }

    /// Copies them out, to cross to a writer.
    pub(crate) fn copy_to(self, delta: &mut Delta) {
        let Self { settled, state } = self;
        delta.clear();
        let arrivals = settled.arrivals.iter();
        delta
            .arrivals
            .extend(arrivals.filter_map(|&(id, by_view)| Some((state.info(id)?.clone(), by_view))));
        delta.relinks.extend(settled.relinks.iter().filter_map(|old| state.info(old.id).cloned()));
        delta
            .departures
            .extend(settled.departures.iter().map(|(info, by_view)| (info.id, *by_view)));
        delta
            .keys
            .extend(settled.keys.iter().map(|key| (key.clone(), state.gone.get(key).copied())));
        delta.sort();
        for &component in &settled.rows.touched {
            let (notes, column) =
                (&settled.rows.columns[component].notes, &state.columns[component]);
            for note in notes {
                let id = RowId { component, entity: note.entity };
                match state.slot(id, note.hint()) {
                    Some(slot) => delta.push_row(id, slot, note.old().is_some(), column.row(slot)),
                    None if state.info(id.entity).is_some() => delta.removed.push(id),
                    None => {}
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

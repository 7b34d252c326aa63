//! One entity, apart from any world, and what a viewer is given of it.

use std::borrow::Cow;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::row::rows::RowId;
use crate::schema::veil::{Onlooker, Veil};
use crate::{Audience, Entity, EntityInfo, Error, Event, OwnedRow, Result, Row, World};

/// All that a world holds of one entity at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct EntitySnapshot {
    /// Its components, in order of name, so that schemas which list them otherwise agree.
    pub rows: Vec<OwnedRow>,
    /// What it is.
    pub info: EntityInfo,
    /// The parts of its template that are gone, in order of name, with the audience that each had.
    pub gone_keys: Vec<(Arc<str>, Audience)>,
}

impl EntitySnapshot {
    /// Makes one with no gone keys.
    pub fn new<'a>(info: EntityInfo, rows: impl IntoIterator<Item = Row<'a>>) -> Self {
        let mut rows: SmallVec<[_; 8]> = rows.into_iter().collect();
        rows.sort_unstable_by(|a, b| a.name().cmp(b.name()));
        // Counted first, as a list that grows has room for four, and servers keep many snapshots.
        let rows = rows.into_iter().map(Row::to_owned_row).collect();
        Self { rows, info, gone_keys: Vec::new() }
    }

    /// A component, if the entity had it.
    pub fn row(&self, component: &str) -> Option<Row<'_>> {
        self.rows.iter().map(OwnedRow::row).find(|row| row.name() == component)
    }

    /// Whether it is sure to be the same with any clearance.
    pub fn is_public(&self) -> bool {
        self.gone_keys.is_empty() && self.rows.iter().all(|row| row.row().is_public())
    }

    /// What of it is for a viewer of the entity whose narrowest audience is `clearance`.
    ///
    /// A gone key does not remember whose it was, so only public ones are kept.
    #[must_use]
    pub fn seen_with(&self, clearance: Audience) -> Self {
        let public_keys = self.gone_keys.iter().filter(|(_, audience)| *audience == Audience::All);
        Self {
            rows: self.rows.iter().filter_map(|row| row.row().seen_with(clearance)).collect(),
            info: self.info.clone(),
            gone_keys: public_keys.cloned().collect(),
        }
    }
}

impl World {
    /// A copy of an entity, if it is here.
    pub fn snapshot(&self, entity: Entity) -> Option<EntitySnapshot> {
        let mut snapshot = EntitySnapshot::new(self.info(entity)?.clone(), self.rows(entity));
        let gone = self.gone_keys_of(Some(entity));
        snapshot.gone_keys.extend(gone.map(|(key, audience)| (key.name.clone(), audience)));
        Some(snapshot)
    }

    /// Makes `rows` the components of an entity, and removes its others.
    ///
    /// They must be of this schema, or nothing is changed. Past the world's limits, some may be set.
    pub fn replace_rows(&mut self, entity: Entity, rows: &[OwnedRow]) -> Result<()> {
        self.live(entity)?;
        self.check_rows(rows).map_err(|e| entity.blame(e))?;
        let is_lost = |index: &usize| rows.iter().all(|row| row.layout.index != *index);
        let lost: SmallVec<[_; 8]> =
            self.state.rows(entity).map(|(index, _)| index).filter(is_lost).collect();
        for component in lost {
            self.remove_at(RowId { component, entity })?;
        }
        for row in rows {
            self.set_words(RowId { component: row.layout.index, entity }, &row.words)?;
        }
        Ok(())
    }

    /// Puts an entity that is gone back as it was, even if it was despawned. Its parent must be here.
    ///
    /// It counts as having entered, and the world's gone keys stay as they are. This is for a
    /// scratch world: in one that is recorded or sent, a despawned id must stay unused.
    pub fn revive(&mut self, snapshot: &EntitySnapshot) -> Result<()> {
        let info = &snapshot.info;
        let check = || {
            if info.id == Entity::PLACEHOLDER || self.contains(info.id) {
                return Err(Error::invalid("only an entity that is gone can be revived"));
            }
            info.parent.map_or(Ok(()), |parent| self.check_parent(parent))?;
            self.check_rows(&snapshot.rows)
        };
        check().map_err(|e| info.id.blame(e))?;
        self.used_ids.note(info.id);
        self.state.insert(info.clone(), true, &mut self.journal);
        self.replace_rows(info.id, &snapshot.rows)
    }

    fn check_rows(&self, rows: &[OwnedRow]) -> Result<()> {
        let components = &self.schema().0.components;
        rows.iter().try_for_each(|row| row.row().check_is_of(components.at(row.layout.index)?))
    }
}

impl Veil {
    /// Takes note of an entity that comes into view at `tick`.
    pub fn enter_view(&mut self, entity: &EntitySnapshot, tick: u64) {
        let rows = entity.rows.iter().map(|row| (&*row.layout, &*row.words));
        self.enter(entity.info.id, rows, tick);
    }

    /// What the viewer is given of an entity. It is borrowed if that is all of it.
    pub fn veil_entity<'a>(
        &self,
        entity: &'a EntitySnapshot,
        onlooker: Onlooker<'_>,
    ) -> Cow<'a, EntitySnapshot> {
        let mut veiled = None;
        for (index, row) in entity.rows.iter().enumerate() {
            let words = self.apply(&row.layout, &row.words, onlooker);
            if veiled.is_some() || !matches!(words, Some(Cow::Borrowed(_))) {
                let kept: &mut Vec<_> = veiled.get_or_insert_with(|| entity.rows[..index].to_vec());
                if let Some(words) = words {
                    kept.push(OwnedRow { layout: row.layout.clone(), words: words[..].into() });
                }
            }
        }
        let Some(rows) = veiled else { return Cow::Borrowed(entity) };
        let (info, gone_keys) = (entity.info.clone(), entity.gone_keys.clone());
        Cow::Owned(EntitySnapshot { rows, info, gone_keys })
    }

    /// What the viewer is given of an event, if anything.
    pub fn veil_event(&self, event: Event, onlooker: Onlooker<'_>) -> Option<Event> {
        let words = self.apply(&event.layout, &event.words, onlooker)?[..].into();
        Some(Event { words, ..event })
    }
}

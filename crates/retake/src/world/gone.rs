//! What a frame keeps of the entities that its events are about and that are not in its world.

use foldhash::HashSet;

use crate::diff::delta::Moment;
use crate::{Entity, EntityInfo, Error, Frame, Key, Result, Row, Spawn, World};

impl Moment {
    pub fn gone_info(&self, entity: Entity) -> Option<&EntityInfo> {
        let place = self.gone.binary_search_by_key(&entity, |info| info.id).ok()?;
        Some(&self.gone[place])
    }

    /// Makes `gone` the subjects of the events, and their ancestors, for as far up as they are
    /// listed already or `recall` knows them.
    #[inline]
    pub fn settle_gone<'a>(&mut self, recall: impl Fn(Entity) -> Option<&'a EntityInfo>) {
        if !(self.events.is_empty() && self.gone.is_empty()) {
            self.find_gone(recall);
        }
    }

    fn find_gone<'a>(&mut self, recall: impl Fn(Entity) -> Option<&'a EntityInfo>) {
        self.gone.sort_by_key(|info| info.id);
        self.gone.dedup_by_key(|info| info.id);
        let (mut found, mut seen) = (Vec::new(), HashSet::default());
        for event in &self.events {
            let mut next = event.subject;
            while let Some(info) = next.and_then(|id| self.gone_info(id).or_else(|| recall(id))) {
                if !seen.insert(info.id) {
                    break;
                }
                next = info.parent;
                found.push(info.clone());
            }
        }
        found.sort_unstable_by_key(|info| info.id);
        self.gone = found;
    }
}

impl World {
    /// Says what an entity that is not in the world was, for this tick's events about it.
    ///
    /// Filters judge those events by it. The world needs no telling of an entity that it held.
    pub fn describe_gone(&mut self, spawn: Spawn) -> Result<()> {
        let Spawn { mut info, id, key_in_parent } = spawn;
        info.id = id.ok_or_else(|| Error::invalid("an entity that is gone needs an id"))?;
        info.key = key_in_parent.map(|name| Key::new(name, info.parent)).or(info.key);
        let limits = self.schema().limits();
        limits.check_entities(self.open.gone.len() as u64 + 1)?;
        limits.check_value_words(info.words() as u64 + 1).map_err(|e| info.id.blame(e))?;
        self.used_ids.note(info.id);
        self.open.gone.push(info);
        Ok(())
    }
}

impl<'a> Frame<'a> {
    /// The ids used so far, by those that are gone too. A replay may leave them [unknown](crate::UsedIds::UNKNOWN).
    pub fn used_ids(self) -> crate::UsedIds {
        self.moment().used_ids
    }

    /// What an entity last was, if it is not in the world and one of the events is about it or
    /// about a descendant that went with it.
    pub fn gone_info(self, entity: Entity) -> Option<&'a EntityInfo> {
        self.moment().gone_info(entity).filter(|_| !self.world.contains(entity))
    }

    /// The entities that the game took out in this tick, even if they came in it too. A replay has none.
    pub fn departures(self) -> &'a [Entity] {
        &self.world.ended_rows.entities
    }

    /// The last components of an entity that went in this tick. A replay has none.
    pub fn gone_rows(self, entity: Entity) -> impl Iterator<Item = Row<'a>> {
        let schema = self.world.schema();
        let rows = self.world.ended_rows.of(entity);
        rows.map(|(component, words)| Row::flat(schema.layout(component), words))
    }
}

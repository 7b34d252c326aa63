//! Codes an entity's state, against an old one or none.

use std::collections::BTreeSet;
use std::sync::Arc;

use retake::coding::ValueCoder;
use retake::{Audience, Entity, EntityInfo, EntitySnapshot, Key, OwnedRow};

use super::numbering::Wire;
use super::{bounded, slot};
use crate::{Error, Result};

pub(super) struct EntityCodec<'a> {
    pub packet: &'a mut ValueCoder,
    pub wire: &'a Wire,
}

impl EntityCodec<'_> {
    /// A reader gives no `new`. `spent` is given a component's place in the schema and the bits that it took.
    pub fn state(
        &mut self,
        entity: Entity,
        old: Option<&EntitySnapshot>,
        new: Option<&EntitySnapshot>,
        spent: &mut impl FnMut(usize, usize),
    ) -> Result<EntitySnapshot> {
        let same = |same: fn(&EntitySnapshot, &EntitySnapshot) -> bool| {
            old.zip(new).is_some_and(|(old, new)| same(old, new))
        };
        let unchanged = same(|old, new| old.info == new.info && old.gone_keys == new.gone_keys);
        let (info, gone) = match old.filter(|_| self.packet.flag(slot::SAME, unchanged)) {
            Some(old) => (old.info.clone(), old.gone_keys.clone()),
            None => (info(self.packet, entity, new.map(|new| &new.info))?, self.gone(old, new)?),
        };
        let unchanged = same(|old, new| {
            old.rows.iter().map(component_of).eq(new.rows.iter().map(component_of))
        });
        let components: Vec<usize> =
            match old.filter(|_| self.packet.flag(slot::COMPONENT, unchanged)) {
                Some(old) => old.rows.iter().map(component_of).collect(),
                None => self.components(new.map_or(&[], |new| &new.rows))?,
            };
        let mut rows = Vec::with_capacity(components.len());
        for (index, component) in components.into_iter().enumerate() {
            let old =
                old.and_then(|old| old.rows.iter().find(|row| component_of(row) == component));
            let new = new.map(|new| new.rows[index].row());
            let before = self.packet.written();
            rows.push(self.packet.component(component, old.map(OwnedRow::row), new)?);
            spent(component, 8 * (self.packet.written() - before));
        }
        Ok(EntitySnapshot { info, rows, gone_keys: gone })
    }

    fn components(&mut self, rows: &[OwnedRow]) -> Result<Vec<usize>> {
        let (known, mut next) = (self.wire.schema().components().len() as u64, 0);
        let count = bounded(self.packet, slot::RARE, rows.len() as u64, known)?;
        let each = |index: u64| {
            let given = rows.get(index as usize);
            let skipped = given.map_or(0, |row| self.wire.component_number(row) - next);
            next += bounded(self.packet, slot::COMPONENT, skipped, known)? + 1;
            self.wire.component_index(next - 1)
        };
        (0..count).map(each).collect()
    }

    /// Codes the keys that were restored and those that went, since a level may have lost thousands.
    fn gone(
        &mut self,
        old: Option<&EntitySnapshot>,
        new: Option<&EntitySnapshot>,
    ) -> Result<Vec<(Arc<str>, Audience)>> {
        let [old, new] = [old, new].map(|state| state.map_or(&[][..], |state| &state.gone_keys));
        let (restored, added) = (self.keys_apart(old, new)?, self.keys_apart(new, old)?);
        let kept = old.iter().filter(|key| !restored.contains(&key.0)).map(|key| key.0.clone());
        let names: BTreeSet<_> = kept.chain(added).collect();
        if names.len() > self.wire.schema().limits().entities {
            return Err(Error::invalid("an entity has more gone keys than the limit"));
        }
        Ok(names.into_iter().map(|name| (name, Audience::All)).collect())
    }

    /// Codes the names that `these` have and `those` lack. Both are in order.
    fn keys_apart(
        &mut self,
        these: &[(Arc<str>, Audience)],
        those: &[(Arc<str>, Audience)],
    ) -> Result<BTreeSet<Arc<str>>> {
        let given: Vec<_> = these.iter().filter(|key| those.binary_search(key).is_err()).collect();
        let most = self.wire.schema().limits().entities as u64;
        (0..bounded(self.packet, slot::RARE, given.len() as u64, most)? as usize)
            .map(|index| self.packet.text(given.get(index).map_or("", |key| &key.0)))
            .collect()
    }
}

fn component_of(row: &OwnedRow) -> usize {
    row.row().index()
}

#[inline]
pub(super) fn entity_with(id: u64) -> Result<Entity> {
    Entity::from_id(id).ok_or_else(|| Error::invalid(format_args!("{id} is not an entity id")))
}

pub(super) fn maybe(packet: &mut ValueCoder, value: Option<u64>) -> Result<Option<u64>> {
    packet
        .flag(slot::RARE, value.is_some())
        .then(|| packet.number(slot::RARE, value.unwrap_or(0)))
        .transpose()
}

fn maybe_entity(packet: &mut ValueCoder, entity: Option<Entity>) -> Result<Option<Entity>> {
    maybe(packet, entity.map(Entity::id))?.map(entity_with).transpose()
}

pub(super) fn info(
    packet: &mut ValueCoder,
    entity: Entity,
    given: Option<&EntityInfo>,
) -> Result<EntityInfo> {
    const AUDIENCES: [Audience; 3] = [Audience::All, Audience::Team, Audience::Owner];
    let mut info = EntityInfo::new(entity, packet.text(given.map_or("", |given| &given.template))?);
    info.parent = maybe_entity(packet, given.and_then(|given| given.parent))?;
    info.owner = maybe(packet, given.and_then(|given| given.owner))?;
    info.audience = AUDIENCES
        [bounded(packet, slot::RARE, given.map_or(0, |given| given.audience as u64), 2)? as usize];
    let key = given.and_then(|given| given.key.as_ref());
    if packet.flag(slot::RARE, key.is_some()) {
        let name = packet.text(key.map_or("", |key| &key.name))?;
        info.key = Some(Key::new(name, maybe_entity(packet, key.and_then(|key| key.home))?));
    }
    Ok(info)
}

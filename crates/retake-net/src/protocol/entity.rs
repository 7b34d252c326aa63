//! Spells out an entity's state, against an old one or none.

use std::collections::BTreeSet;
use std::sync::Arc;

use retake::net::{self, OwnedRow, Packet, Wire};
use retake::{Audience, Entity, EntityInfo, Key};

use super::{bounded, slot};
use crate::timeline::State;
use crate::{Error, Result};

pub(super) struct Spelling<'a> {
    pub packet: &'a mut Packet,
    pub wire: &'a Wire,
}

impl Spelling<'_> {
    /// A reader gives no `new`. `spent` is given a component's number and the bits that it took.
    pub fn state(
        &mut self,
        entity: Entity,
        old: Option<&State>,
        new: Option<&State>,
        spent: &mut impl FnMut(usize, usize),
    ) -> Result<State> {
        let same = |same: fn(&State, &State) -> bool| {
            old.zip(new).is_some_and(|(old, new)| same(old, new))
        };
        let unchanged = same(|old, new| old.info == new.info && old.gone == new.gone);
        let (info, gone) = match old.filter(|_| self.packet.flag(slot::SAME, unchanged)) {
            Some(old) => (old.info.clone(), old.gone.clone()),
            None => (info(self.packet, entity, new.map(|new| &new.info))?, self.gone(old, new)?),
        };
        let unchanged = same(|old, new| {
            old.rows.iter().map(OwnedRow::component).eq(new.rows.iter().map(OwnedRow::component))
        });
        let components: Vec<usize> =
            match old.filter(|_| self.packet.flag(slot::COMPONENT, unchanged)) {
                Some(old) => old.rows.iter().map(OwnedRow::component).collect(),
                None => self.components(new.map_or(&[], |new| &new.rows))?,
            };
        let mut rows = Vec::with_capacity(components.len());
        for (index, component) in components.into_iter().enumerate() {
            let old = old.and_then(|old| old.rows.iter().find(|row| row.component() == component));
            let before = self.packet.written();
            rows.push(self.wire.code_row(
                self.packet,
                component,
                old,
                new.map(|new| &new.rows[index]),
            )?);
            spent(component, 8 * (self.packet.written() - before));
        }
        Ok(State { info, rows, gone })
    }

    fn components(&mut self, rows: &[OwnedRow]) -> Result<Vec<usize>> {
        let (known, mut next) = (self.wire.schema().components().len() as u64, 0);
        let count = bounded(self.packet, slot::RARE, rows.len() as u64, known)?;
        let each = |index: u64| {
            let skipped = rows.get(index as usize).map_or(0, |row| row.component() as u64 - next);
            next += bounded(self.packet, slot::COMPONENT, skipped, known)? + 1;
            Ok(next as usize - 1)
        };
        (0..count).map(each).collect()
    }

    /// Codes the keys that were restored and those that went, since a level may have lost thousands.
    fn gone(
        &mut self,
        old: Option<&State>,
        new: Option<&State>,
    ) -> Result<Vec<(Arc<str>, Audience)>> {
        let [old, new] = [old, new].map(|state| state.map_or(&[][..], |state| &state.gone));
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

#[inline]
pub(super) fn entity_with(id: u64) -> Result<Entity> {
    Entity::from_id(id).ok_or_else(|| Error::invalid(format_args!("{id} is not an entity id")))
}

pub(super) fn maybe(packet: &mut Packet, value: Option<u64>) -> Result<Option<u64>> {
    packet
        .flag(slot::RARE, value.is_some())
        .then(|| packet.number(slot::RARE, value.unwrap_or(0)))
        .transpose()
}

fn maybe_entity(packet: &mut Packet, entity: Option<Entity>) -> Result<Option<Entity>> {
    maybe(packet, entity.map(Entity::id))?.map(entity_with).transpose()
}

pub(super) fn info(
    packet: &mut Packet,
    entity: Entity,
    given: Option<&EntityInfo>,
) -> Result<EntityInfo> {
    const AUDIENCES: [Audience; 3] = [Audience::All, Audience::Team, Audience::Owner];
    let mut info = net::info(entity, packet.text(given.map_or("", |given| &given.template))?);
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

//! Codes what a frame says of entities: who came, went and was relinked, and the keys.

use std::sync::Arc;

use super::number::{MaybeNumber, Number, entity_with_id};
use super::range::{Coder, Flag, Symbols};
use super::text::Texts;
use super::version::Codec;
use crate::diff::delta::{Crossing, Delta};
use crate::{Audience, Entity, EntityInfo, Error, Key, Limits, Result};

/// May take away the arrivals and added rows that have been read, so that they never pile up.
pub(crate) type Spill<'a> = &'a mut dyn FnMut(&mut Delta);

/// How many of them are read between two spills.
pub(super) const SPILL_AT: usize = 1024;

#[derive(Default)]
pub(super) struct EntityCoder {
    codec: Codec,
    /// Whether an arrival is like the one before, by whether that one was.
    alike: [Flag; 2],
    any: Flag,
    counts: [Number; 4],
    ids: [Number; 3],
    by_view: [Flag; 2],
    parent: MaybeNumber,
    owner: MaybeNumber,
    keyed: Flag,
    at_home: Flag,
    home: MaybeNumber,
    gone: Flag,
    audience: Symbols,
    last_template: Arc<str>,
    last_key: Arc<str>,
    /// The words of the names read in this frame.
    name_words: usize,
}

/// How many entities arrive, and a writer's list of them.
type Arrivals<'a> = (usize, &'a [Crossing<EntityInfo>]);

/// Stands for what a reader is not given.
fn blank() -> Crossing<EntityInfo> {
    Crossing { entity: EntityInfo::new(Entity::PLACEHOLDER, Arc::default()), by_view: false }
}

impl EntityCoder {
    pub fn new(codec: Codec) -> Self {
        Self { codec, ..Self::default() }
    }

    /// Writes the entities of `given`, or reads them into `out`. Returns how many arrive.
    #[inline]
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        texts: &mut Texts,
        limits: &Limits,
        given: &Delta,
        out: &mut Delta,
        spill: Spill<'_>,
    ) -> Result<usize> {
        let lengths =
            [given.arrivals.len(), given.relinks.len(), given.departures.len(), given.keys.len()];
        if !c.flag(&mut self.any, lengths != [0; 4]) {
            return Ok(0);
        }
        let mut counts = [0; 4];
        for list in 0..4 {
            counts[list] = limits.check_entities(self.counts[list].count(c, lengths[list]))?;
        }
        self.name_words = 0;
        let arrivals = (Entity::PLACEHOLDER, (counts[0], &given.arrivals[..]));
        self.code_arrivals(c, texts, limits, arrivals, out, spill)?;
        let (blank, mut last) = (blank(), [Entity::PLACEHOLDER; 3]);
        for index in 0..counts[1] {
            let info = given.relinks.get(index).unwrap_or(&blank.entity);
            let id = self.ids[1].after(c, &mut last[1], info.id)?;
            let relink = self.info(c, texts, limits, id, info)?;
            out.relinks.extend(C::READS.then_some(relink));
        }
        for index in 0..counts[2] {
            let Crossing { entity: id, by_view } =
                given.departures.get(index).copied().unwrap_or_default();
            let departure = Crossing {
                entity: self.ids[2].after(c, &mut last[2], id)?,
                by_view: c.flag(&mut self.by_view[1], by_view),
            };
            out.departures.extend(C::READS.then_some(departure));
        }
        for index in 0..counts[3] {
            let (key, gone) =
                given.keys.get(index).map_or((None, None), |(key, gone)| (Some(key), *gone));
            let key = self.key(c, texts, limits, key, None)?;
            let gone = c
                .flag(&mut self.gone, gone.is_some())
                .then(|| audience(c, &mut self.audience, gone.unwrap_or_default()));
            out.keys.extend(C::READS.then_some((key, gone.transpose()?)));
        }
        Ok(counts[0])
    }

    /// Codes arrivals whose ids come after `last`, and returns the last of them.
    pub fn code_arrivals<C: Coder>(
        &mut self,
        c: &mut C,
        texts: &mut Texts,
        limits: &Limits,
        (mut last, (count, given)): (Entity, Arrivals<'_>),
        out: &mut Delta,
        spill: Spill<'_>,
    ) -> Result<Entity> {
        let (blank, mut alike) = (blank(), false);
        let mut before: Option<Crossing<EntityInfo>> = None;
        for index in 0..count {
            let new = given.get(index).unwrap_or(&blank);
            alike = self.codec == Codec::Second
                && before.as_ref().is_some_and(|before| {
                    c.flag(&mut self.alike[usize::from(alike)], !C::READS && follows(before, new))
                });
            let arrival = match before.as_mut().filter(|_| alike) {
                Some(arrival) => {
                    last = entity_with_id(last.0 + 1)?;
                    arrival.entity.id = last;
                    self.name_words += arrival.entity.words();
                    limits.check_world_words(self.name_words as u64)?;
                    c.check()?;
                    arrival
                }
                None => {
                    let id = self.ids[0].after(c, &mut last, new.entity.id)?;
                    let entity = self.info(c, texts, limits, id, &new.entity)?;
                    before.insert(Crossing {
                        entity,
                        by_view: c.flag(&mut self.by_view[0], new.by_view),
                    })
                }
            };
            if C::READS {
                out.arrivals.push(arrival.clone());
                if out.arrivals.len() == SPILL_AT {
                    spill(out);
                }
            }
        }
        Ok(last)
    }

    fn info<C: Coder>(
        &mut self,
        c: &mut C,
        texts: &mut Texts,
        limits: &Limits,
        id: Entity,
        info: &EntityInfo,
    ) -> Result<EntityInfo> {
        let template = texts.name(c, &self.last_template, &info.template, limits)?;
        self.last_template = template.clone();
        self.count_name(&template, limits)?;
        let parent = self.parent.entity(c, info.parent)?;
        let owner = self.owner.code(c, info.owner);
        let keyed = c.flag(&mut self.keyed, info.key.is_some());
        let key =
            keyed.then(|| self.key(c, texts, limits, info.key.as_ref(), parent)).transpose()?;
        Ok(EntityInfo {
            id,
            template,
            parent,
            owner,
            key,
            audience: audience(c, &mut self.audience, info.audience)?,
        })
    }

    fn key<C: Coder>(
        &mut self,
        c: &mut C,
        texts: &mut Texts,
        limits: &Limits,
        key: Option<&Key>,
        parent: Option<Entity>,
    ) -> Result<Key> {
        let (name, home) = key.map_or(("", None), |key| (&*key.name, key.home));
        let name = texts.name(c, &self.last_key, name, limits)?;
        self.last_key = name.clone();
        self.count_name(&name, limits)?;
        let home = if c.flag(&mut self.at_home, home == parent) {
            parent
        } else {
            self.home.entity(c, home)?
        };
        c.check().map(|()| Key { home, name })
    }

    fn count_name(&mut self, name: &str, limits: &Limits) -> Result<()> {
        self.name_words = limits.check_world_words((self.name_words + name.len() / 8) as u64)?;
        Ok(())
    }
}

/// Whether an arrival has the next id after another, and is otherwise the same.
fn follows(before: &Crossing<EntityInfo>, arrival: &Crossing<EntityInfo>) -> bool {
    let (a, b) = (&before.entity, &arrival.entity);
    (a.id.0 + 1, before.by_view, a.parent, a.owner, a.audience, &a.key, &a.template)
        == (b.id.0, arrival.by_view, b.parent, b.owner, b.audience, &b.key, &b.template)
}

pub(super) fn audience<C: Coder>(
    c: &mut C,
    model: &mut Symbols,
    audience: Audience,
) -> Result<Audience> {
    let index = c.symbol(model, audience as usize);
    Audience::EACH.get(index).copied().ok_or_else(|| Error::damaged("an audience is unknown"))
}

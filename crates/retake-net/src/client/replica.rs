//! What has been received of each entity, and the world that is made of it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use foldhash::HashMap;
use retake::{Entity, EntityInfo, EntitySnapshot, Key, Sampling, Schema, Spawn, World};

use super::events::ClientEvent;
use super::references::References;
use super::translation::Translation;
use crate::predict::timeline::{ROOT, Sample, Timeline, Timelines};
use crate::wire::BASELINES;
use crate::wire::down::Head;
use crate::wire::entries::Entry;
use crate::{Error, Result};

/// How long more entities may be known than the world holds, while despawns are on their way.
const CROWDED_SECONDS: f64 = 10.0;

pub(super) struct Replica {
    pub world: World,
    known: HashMap<Entity, Known>,
    /// The entities in the world that are predicted by all who see them.
    pub shared: BTreeSet<Entity>,
    /// Those that the world does not show as they are known, and whether they enter or leave.
    pending: BTreeMap<Entity, bool>,
    /// Those that must wait first. Packets come in any order, so a child may come before its
    /// parent, and a parent's removal before those of its children.
    blocked: HashMap<Entity, (bool, Obstacle)>,
    /// Pairs of a parent that is not here and a child that waits for it.
    orphans: BTreeSet<(Entity, Entity)>,
    references: References,
    history_ticks: u64,
    /// The tick since which more entities are known than the world holds.
    crowded_since: Option<u64>,
}

#[derive(Clone, Copy)]
enum Obstacle {
    Parent(Entity),
    Children,
    /// Other moves, which undo a cycle of parents, are yet to be made.
    Cycle,
    /// The world is at its limit, until a despawn arrives.
    Room,
}

#[derive(Default)]
struct Known {
    /// In the server's schema, by the tick of the packet that brought each. The last is the latest.
    states: VecDeque<(u64, Arc<EntitySnapshot>)>,
    /// In this build's schema.
    timeline: Timeline,
    shared: bool,
    teleported: bool,
}

impl Replica {
    pub fn new(schema: &Schema, history_ticks: u64) -> Self {
        Self {
            world: World::new(schema),
            known: HashMap::default(),
            shared: BTreeSet::new(),
            pending: BTreeMap::new(),
            blocked: HashMap::default(),
            orphans: BTreeSet::new(),
            references: References::default(),
            history_ticks,
            crowded_since: None,
        }
    }

    pub fn baseline(&self, entity: Entity, tick: u64) -> Option<Arc<EntitySnapshot>> {
        self.known
            .get(&entity)?
            .states
            .iter()
            .find(|(at, _)| *at == tick)
            .map(|(_, state)| state.clone())
    }

    pub fn take(
        &mut self,
        head: &Head,
        entries: Vec<(Entity, Entry)>,
        translation: &mut Translation,
    ) -> Result<()> {
        for (entity, entry) in entries {
            self.unblock(entity);
            let update = match entry {
                Entry::Update(update) => update,
                Entry::Removal { by_view } => {
                    self.known.remove(&entity);
                    self.pending.insert(entity, by_view);
                    continue;
                }
            };
            let known = self.known.entry(entity).or_default();
            if known.states.is_empty() {
                self.pending.insert(entity, update.entered);
            }
            let oldest = update.baseline.map_or(0, |(tick, _)| tick);
            while known.states.len() >= BASELINES
                || known.states.front().is_some_and(|(at, _)| *at < oldest)
            {
                known.states.pop_front();
            }
            known.states.push_back((head.tick, update.state.clone()));
            let jumped = update
                .teleport_age
                .is_some_and(|age| head.tick.checked_sub(age) > known.timeline.last_tick());
            let sample = Sample {
                tick: head.tick,
                still_until: update.still_until,
                sampling: if jumped { Sampling::Jumped } else { Sampling::Sampled },
                state: translation.entity(update.state),
            };
            known.timeline.push(sample, self.history_ticks);
            known.teleported |= jumped;
            known.shared = update.shared;
            self.pending.entry(entity).or_insert(true);
        }
        self.check_count(head.tick)
    }

    /// A spawn may overtake the despawn that made room for it, so the limit has some give.
    fn check_count(&mut self, tick: u64) -> Result<()> {
        let schema = self.world.schema();
        let most = schema.limits().entities;
        let known = self.known.len() - usize::from(self.known.contains_key(&ROOT));
        self.crowded_since = (known > most).then(|| self.crowded_since.unwrap_or(tick));
        let crowded_ticks = self.crowded_since.map_or(0, |since| tick.saturating_sub(since));
        let held = known.max((self.pending.len() + self.blocked.len()) / 2);
        if held / 2 > most || crowded_ticks as f64 > CROWDED_SECONDS * schema.tick_rate() {
            return Err(Error::invalid(format_args!(
                "the server sent more than the limit of {most} entities"
            )));
        }
        Ok(())
    }

    /// Brings the world up to what is known, as far as its hierarchy allows.
    pub fn show(&mut self, events: &mut VecDeque<ClientEvent>) -> Result<()> {
        let (mut homes, mut tangled) = (BTreeSet::new(), BTreeMap::new());
        loop {
            let mut has_progressed = false;
            while let Some((entity, by_view)) = self.pending.pop_first() {
                match self.show_one(entity, by_view, &mut homes)? {
                    None => has_progressed = true,
                    Some(Obstacle::Cycle | Obstacle::Room) => _ = tangled.insert(entity, by_view),
                    Some(obstacle) => self.block(entity, by_view, obstacle),
                }
            }
            self.pending = std::mem::take(&mut tangled);
            if self.pending.is_empty() || !has_progressed {
                break;
            }
        }
        homes.into_iter().try_for_each(|home| self.show_gone_keys(home))?;
        self.references.report(events);
        Ok(())
    }

    fn block(&mut self, entity: Entity, by_view: bool, obstacle: Obstacle) {
        if let Obstacle::Parent(parent) = obstacle {
            self.orphans.insert((parent, entity));
        }
        self.blocked.insert(entity, (by_view, obstacle));
    }

    fn unblock(&mut self, entity: Entity) {
        let Some((by_view, obstacle)) = self.blocked.remove(&entity) else { return };
        if let Obstacle::Parent(parent) = obstacle {
            self.orphans.remove(&(parent, entity));
        }
        self.pending.insert(entity, by_view);
    }

    /// Shows or hides an entity, and adds to `homes` those whose gone keys that may have changed.
    fn show_one(
        &mut self,
        entity: Entity,
        by_view: bool,
        homes: &mut BTreeSet<Entity>,
    ) -> Result<Option<Obstacle>> {
        let state = self.known.get(&entity).and_then(|known| known.timeline.latest()).cloned();
        let shown = self.world.info(entity);
        let old_parent = shown.and_then(|info| info.parent);
        let key = shown.or(state.as_ref().map(|state| &state.info)).and_then(|it| it.key.as_ref());
        homes.extend(key.map(|key| key.home.unwrap_or(ROOT)));
        let has_gone_keys = state.as_ref().is_some_and(|state| !state.gone_keys.is_empty())
            || self.world.gone_keys_of(Some(entity)).next().is_some();
        homes.extend((has_gone_keys || entity == ROOT).then_some(entity));
        let obstacle = match state {
            _ if entity == ROOT => None,
            Some(state) => self.show_state(&state, by_view)?,
            None => self.hide(entity, by_view)?,
        };
        if let Some(parent) = old_parent
            && matches!(self.blocked.get(&parent), Some((_, Obstacle::Children)))
            && self.world.children(parent).next().is_none()
        {
            self.unblock(parent);
        }
        Ok(obstacle)
    }

    fn show_state(&mut self, state: &EntitySnapshot, entered: bool) -> Result<Option<Obstacle>> {
        let EntityInfo { id, parent, owner, audience, .. } = state.info;
        let missing_parent = parent.filter(|&parent| !self.world.contains(parent));
        let mut obstacle = missing_parent.map(Obstacle::Parent);
        if !self.world.contains(id) {
            if obstacle.is_some() {
                return Ok(obstacle);
            }
            if self.world.len() >= self.world.schema().limits().entities {
                return Ok(Some(Obstacle::Room));
            }
            self.admit(&state.info, entered)?;
        }
        let world = &mut self.world;
        if world.info(id).map(|info| (info.parent, info.owner, info.audience))
            != Some((parent, owner, audience))
        {
            obstacle =
                obstacle.or_else(|| world.set_parent(id, parent).err().map(|_| Obstacle::Cycle));
            world.set_owner(id, owner)?;
            world.set_audience(id, audience)?;
        }
        world.replace_rows(id, &state.rows)?;
        if let Some(known) = self.known.get_mut(&id) {
            if std::mem::take(&mut known.teleported) {
                world.teleport(id)?;
            }
            if known.shared {
                self.shared.insert(id)
            } else {
                self.shared.remove(&id)
            };
        }
        self.references.set(id, &state.rows);
        Ok(obstacle)
    }

    fn admit(&mut self, info: &EntityInfo, entered: bool) -> Result<()> {
        let spawn = Spawn::from(info.clone());
        if entered { self.world.enter(spawn) } else { self.world.spawn_with(spawn) }?;
        self.references.arrive(info.id);
        while let Some(&(parent, child)) = self.orphans.range((info.id, ROOT)..).next()
            && parent == info.id
        {
            self.unblock(child);
        }
        Ok(())
    }

    fn hide(&mut self, entity: Entity, by_view: bool) -> Result<Option<Obstacle>> {
        if self.world.children(entity).next().is_some() {
            return Ok(Some(Obstacle::Children));
        }
        self.references.set(entity, &[]);
        self.shared.remove(&entity);
        if self.world.contains(entity) {
            // With no components its despawn emits nothing. The server sends what its own did.
            self.world.replace_rows(entity, &[])?;
            if by_view { self.world.leave(entity) } else { self.world.despawn(entity) }?;
        }
        Ok(None)
    }

    fn show_gone_keys(&mut self, entity: Entity) -> Result<()> {
        let home = Some(entity).filter(|&entity| entity != ROOT);
        let state = self.known.get(&entity).and_then(|known| known.states.back());
        let Some((_, state)) = state.filter(|_| home.is_none_or(|home| self.world.contains(home)))
        else {
            return Ok(());
        };
        let shown: Vec<Key> = self.world.gone_keys_of(home).map(|(key, _)| key.clone()).collect();
        let wanted = state
            .gone_keys
            .iter()
            .map(|(name, audience)| (Key::new(name.clone(), home), Some(*audience)));
        let mut edits = shown.into_iter().map(|key| (key, None)).chain(wanted);
        edits.try_for_each(|(key, gone)| self.world.set_key_gone(key, gone))
    }
}

impl Timelines for Replica {
    fn timeline(&self, entity: Entity) -> Option<&Timeline> {
        self.known.get(&entity).filter(|_| self.world.contains(entity)).map(|known| &known.timeline)
    }

    fn is_shared(&self, entity: Entity) -> bool {
        self.shared.contains(&entity)
    }
}

//! What has been received of each entity, and the world that is made of it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use foldhash::HashMap;
use retake::{Entity, EntityInfo, EntitySnapshot, Key, Sampling, Schema, Spawn, World};

use super::events::ClientEvent;
use super::references::References;
use crate::predict::timeline::{ROOT, Sample, Timeline, Timelines};
use crate::wire::BASELINES;
use crate::wire::down::Head;
use crate::wire::entries::Entry;
use crate::{Error, Result};

pub(super) struct Replica {
    pub world: World,
    known: HashMap<Entity, Known>,
    /// Those that the world does not show as they are known, and whether any removal was by view.
    ///
    /// Packets come in any order, so a child may wait here for its parent, or a parent for its children.
    pending: BTreeMap<Entity, bool>,
    references: References,
    history_ticks: u64,
}

#[derive(Default)]
struct Known {
    /// By the tick of the packet that brought each. The last is the latest.
    states: VecDeque<(u64, Arc<EntitySnapshot>)>,
    timeline: Timeline,
    teleported: bool,
}

impl Replica {
    pub fn new(schema: &Schema, history_ticks: u64) -> Self {
        Self {
            world: World::new(schema),
            known: HashMap::default(),
            pending: BTreeMap::new(),
            references: References::default(),
            history_ticks,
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

    pub fn take(&mut self, head: &Head, entries: Vec<(Entity, Entry)>) -> Result<()> {
        for (entity, entry) in entries {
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
                state: update.state,
            };
            known.timeline.push(sample, self.history_ticks);
            known.teleported |= jumped;
            self.pending.entry(entity).or_insert(true);
        }
        let most = self.world.schema().limits().entities;
        if self.known.len().max(self.pending.len() / 2) > most {
            return Err(Error::invalid(format_args!(
                "the server sent more than the limit of {most} entities"
            )));
        }
        Ok(())
    }

    /// Brings the world up to what is known, as far as its hierarchy allows.
    pub fn show(&mut self, events: &mut VecDeque<ClientEvent>) -> Result<()> {
        let mut homes = BTreeSet::new();
        loop {
            let before = self.pending.len();
            for (entity, by_view) in std::mem::take(&mut self.pending) {
                let shown_key = self.world.info(entity).and_then(|info| info.key.clone());
                let state = self
                    .known
                    .get(&entity)
                    .and_then(|known| known.states.back())
                    .map(|(_, state)| state.clone());
                let key = shown_key.or(state.as_ref().and_then(|state| state.info.key.clone()));
                homes.extend(key.map(|key| key.home.unwrap_or(ROOT)).into_iter().chain([entity]));
                let done = match state {
                    _ if entity == ROOT => true,
                    Some(state) => self.show_state(&state, by_view)?,
                    None => self.hide(entity, by_view)?,
                };
                self.pending.extend((!done).then_some((entity, by_view)));
            }
            if self.pending.is_empty() || self.pending.len() == before {
                break;
            }
        }
        homes.into_iter().try_for_each(|home| self.show_gone_keys(home))?;
        self.references.report(events);
        Ok(())
    }

    fn show_state(&mut self, state: &EntitySnapshot, entered: bool) -> Result<bool> {
        let (EntityInfo { id, parent, owner, audience, .. }, world) =
            (&state.info, &mut self.world);
        if !world.contains(*id) {
            if parent.is_some_and(|parent| !world.contains(parent)) {
                return Ok(false);
            }
            let mut spawn = Spawn::new(state.info.template.clone()).id(*id);
            if let Some(key) = &state.info.key {
                spawn = spawn.key_in(key.clone());
            }
            if entered { world.enter(spawn) } else { world.spawn_with(spawn) }?;
            self.references.arrive(*id);
        }
        let shown = world.info(*id).map(|info| (info.parent, info.owner, info.audience));
        let mut attached = true;
        if shown != Some((*parent, *owner, *audience)) {
            // Refused while the parent is absent, or other moves that undo a cycle are yet to come.
            attached = world.set_parent(*id, *parent).is_ok();
            world.set_owner(*id, *owner)?;
            world.set_audience(*id, *audience)?;
        }
        world.replace_rows(*id, &state.rows)?;
        if self.known.get_mut(id).is_some_and(|known| std::mem::take(&mut known.teleported)) {
            world.teleport(*id)?;
        }
        self.references.set(*id, &state.rows);
        Ok(attached)
    }

    fn hide(&mut self, entity: Entity, by_view: bool) -> Result<bool> {
        if self.world.children(entity).next().is_some() {
            return Ok(false);
        }
        self.references.set(entity, &[]);
        if self.world.contains(entity) {
            // With no components its despawn emits nothing. The server sends what its own did.
            self.world.replace_rows(entity, &[])?;
            if by_view { self.world.leave(entity) } else { self.world.despawn(entity) }?;
        }
        Ok(true)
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
}

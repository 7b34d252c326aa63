//! Entities that went in this tick, kept as they last were to work out who would have seen them.

use std::sync::Arc;

use foldhash::HashSet;
use retake::{Entity, EntitySnapshot, Event, Frame, World};

use super::actor::{Actor, Ghost};
use super::revived::RevivedWorld;
use super::scene::Scene;
use super::slots::Slot;

/// Below this many entities that are gone, sweeping is not worth a pass.
const SWEEP_FROM: usize = 256;

impl Scene {
    /// Makes ghosts of those that no client has been judged for as they last were, where it matters.
    ///
    /// That is all that came and went within the tick, what its events are about, and what its
    /// spawns were made for, each with its ancestors. Their actors must still be there.
    pub fn raise_ghosts(&mut self, frame: Frame<'_>, changed: &[Entity]) -> Vec<Entity> {
        let (world, departures) = (frame.world(), frame.departures());
        let is_new = |entity: &Entity| !self.actors.contains_key(entity);
        let arrivals = departures.iter().chain(changed).copied();
        let sources =
            arrivals.filter_map(|entity| world.source_of(entity).filter(|_| is_new(&entity)));
        let subjects = frame.events().iter().filter_map(Event::subject);
        let wanted: Vec<_> =
            departures.iter().copied().filter(is_new).chain(sources).chain(subjects).collect();
        let departures: HashSet<Entity> = departures.iter().copied().collect();
        let (mut raised, mut tried) = (Vec::new(), HashSet::default());
        for entity in wanted {
            let (mut line, mut next) = (Vec::new(), Some(entity));
            let is_placed = |id: &Entity| world.contains(*id) || self.ghosts.contains_key(id);
            while let Some(id) = next.filter(|id| !is_placed(id) && tried.insert(*id))
                && let Some(ghost) = self.ghost(id, frame, departures.contains(&id))
            {
                next = ghost.actor.state.info.parent;
                line.push((id, ghost));
            }
            // An ancestor that is not known might have hidden it.
            if next.as_ref().is_none_or(is_placed) {
                raised.extend(line.iter().rev().map(|(id, _)| *id));
                self.ghosts.extend(line);
            }
        }
        raised
    }

    fn ghost(&self, entity: Entity, frame: Frame<'_>, has_last_rows: bool) -> Option<Ghost> {
        if self.gone.contains_key(&entity) {
            return None;
        }
        let info = frame.gone_info(entity).or_else(|| frame.world().last_info(entity));
        let before = self.actors.get(&entity).map(|actor| &actor.state);
        let state = match before {
            Some(state) if !has_last_rows => {
                EntitySnapshot::new(info?.clone(), state.rows.iter().map(|row| row.row()))
            }
            _ => EntitySnapshot::new(info?.clone(), frame.gone_rows(entity)),
        };
        let has_rows = has_last_rows || before.is_some();
        Some(Ghost { actor: Actor::new(Slot::default(), Arc::new(state), None), has_rows })
    }

    /// Keeps a world that still holds the ghosts, from the first that the custom rule must judge.
    pub fn revive_ghosts(&mut self, frame: Frame<'_>, ghosts: &[Entity], follows_last: bool) {
        let mut revived = self.revived.take().filter(|_| follows_last);
        // A failure takes a world past its limits. Ghosts are then judged without the rule.
        revived.take_if(|revived| revived.follow(frame).is_err());
        let is_custom = |ghost: &Ghost| !ghost.actor.restrictions.custom.is_empty();
        if self.ghosts.values().any(is_custom) {
            revived = revived.or_else(|| RevivedWorld::new(frame).ok());
            let mut states = ghosts.iter().map(|entity| &self.ghosts[entity].actor.state);
            revived.take_if(|world| states.any(|state| world.revive(state).is_err()));
        }
        self.revived = revived;
    }

    /// Forgets the entities that are gone once the world has, as nothing can then refer to them.
    pub fn sweep_gone(&mut self, world: &World) {
        if self.gone.len() < SWEEP_FROM.max(2 * self.gone_after_sweep) {
            return;
        }
        for (entity, _) in self.gone.extract_if(|&id, _| world.last_info(id).is_none()) {
            self.overrides.remove(&entity);
            self.inheritances.remove(&entity);
        }
        self.gone_after_sweep = self.gone.len();
    }
}

//! What the server knows of the world, shared by all its clients.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use retake::net::{Place, Wire};
use retake::{Audience, Change, Entity, EntityInfo, Frame, World};

use super::grid::Grid;
use super::{Policy, Relevancy};
use crate::Viewpoint;
use crate::timeline::{Past, ROOT, Sample, State, Timeline};

/// How much further than its distance an entity that is seen may go.
pub(super) const HYSTERESIS: f32 = 1.1;

pub(super) struct Scene {
    pub wire: Wire,
    pub actors: HashMap<Entity, Actor>,
    pub by_template: HashMap<String, Policy>,
    pub overrides: HashMap<Entity, Policy>,
    /// Those to look at again in the next tick, though they may not have changed.
    pub touched: BTreeSet<Entity>,
    pub custom: BTreeSet<Entity>,
    pub grid: Grid,
    /// The greatest distance in any policy so far.
    pub reach: f32,
    /// The last tick taken.
    pub tick: Option<u64>,
    pub place: Option<Place>,
    pub history_ticks: u64,
}

pub(super) struct Actor {
    pub state: Arc<State>,
    /// By clearance, each made when a client first needs it.
    seen: [OnceLock<Arc<State>>; 3],
    pub policy: Policy,
    pub position: Option<[f32; 3]>,
    pub born: Option<u64>,
    pub history: Timeline,
}

/// What one tick did.
pub(super) struct News {
    pub changed: BTreeSet<Entity>,
    /// Those that are gone, and whether they only left.
    pub departed: HashMap<Entity, bool>,
}

impl Actor {
    pub fn seen_with(&self, wire: &Wire, clearance: Audience) -> &Arc<State> {
        self.seen[clearance as usize]
            .get_or_init(|| Arc::new(self.state.seen_with(wire, clearance)))
    }

    fn place_in_grid(&self) -> Option<[f32; 3]> {
        self.position.filter(|_| matches!(self.policy.relevancy, Relevancy::Within(_)))
    }
}

impl Scene {
    pub fn take(&mut self, frame: Frame<'_>) -> News {
        let (tick, world) = (frame.tick(), frame.world());
        let mut news =
            News { changed: std::mem::take(&mut self.touched), departed: HashMap::default() };
        let missed = self.place.replace(Place::of(frame)).and_then(|last| last.frames_until(frame));
        if missed != Some(0) {
            // The frame's changes are not from the last one taken, so everything is in doubt.
            // Nothing says how an entity went meanwhile, and leaving is the answer that is never final.
            let gone =
                self.actors.keys().filter(|&&entity| entity != ROOT && !world.contains(entity));
            news.departed.extend(gone.map(|&entity| (entity, true)));
            news.changed.extend(news.departed.keys());
            news.changed.extend(world.entities().map(|info| info.id).chain([ROOT]));
        }
        let mut spawned = BTreeSet::new();
        for change in frame.changes().iter() {
            news.changed.insert(match change {
                Change::Spawned(info) => {
                    spawned.insert(info.id);
                    info.id
                }
                Change::Entered(info) | Change::Relinked { new: info, .. } => info.id,
                Change::KeyGone(key) | Change::KeyRestored(key) => key.home.unwrap_or(ROOT),
                Change::Added { entity, .. }
                | Change::Changed { entity, .. }
                | Change::Removed { entity, .. } => entity,
                Change::Left(info) | Change::Despawned(info) => {
                    news.departed.insert(info.id, matches!(change, Change::Left(_)));
                    info.id
                }
                _ => continue,
            });
        }
        for &entity in &news.changed {
            let jumped = frame.follows_gap() || frame.teleported().binary_search(&entity).is_ok();
            let still_until = self.tick.filter(|_| !jumped).unwrap_or(tick);
            self.refresh(world, entity, spawned.contains(&entity), [still_until, tick]);
        }
        self.tick = Some(tick);
        news
    }

    /// Picks the entities that a client is not sent from any viewpoint, if there can be such.
    pub fn withheld_from(&self, client: u64) -> Option<impl Fn(&EntityInfo) -> bool + use<>> {
        let (overrides, mut by_template) = (self.overrides.clone(), self.by_template.clone());
        by_template.remove(Viewpoint::TEMPLATE);
        let narrow =
            |policy: &Policy| matches!(policy.relevancy, Relevancy::Never | Relevancy::Owner);
        let any = overrides.values().chain(by_template.values()).any(narrow);
        any.then_some(move |info: &EntityInfo| {
            let policy = overrides.get(&info.id).or(by_template.get(&*info.template));
            policy.is_some_and(|policy| match policy.relevancy {
                Relevancy::Owner => info.owner != Some(client),
                relevancy => relevancy == Relevancy::Never,
            })
        })
    }

    fn refresh(
        &mut self,
        world: &World,
        entity: Entity,
        spawned: bool,
        [still_until, tick]: [u64; 2],
    ) {
        let old = self.actors.remove(&entity);
        let from = old.as_ref().and_then(Actor::place_in_grid);
        self.custom.remove(&entity);
        let Some(state) = State::of(&self.wire, world, entity).map(Arc::new) else {
            self.overrides.remove(&entity);
            return self.grid.relocate(entity, from, None);
        };
        let policy = self
            .overrides
            .get(&entity)
            .or(self.by_template.get(&*state.info.template))
            .copied()
            .unwrap_or_default();
        match policy.relevancy {
            Relevancy::Within(distance) => self.reach = self.reach.max(distance),
            Relevancy::Custom => _ = self.custom.insert(entity),
            _ => {}
        }
        let (born, mut history) = old
            .map_or((spawned.then_some(tick), Timeline::default()), |old| (old.born, old.history));
        history.push(Sample { tick, still_until, state: state.clone() }, self.history_ticks);
        let actor = Actor {
            position: self.wire.position(&state.rows),
            state,
            seen: Default::default(),
            policy,
            born,
            history,
        };
        self.grid.relocate(entity, from, actor.place_in_grid());
        self.actors.insert(entity, actor);
    }
}

impl Past for Scene {
    fn timeline(&self, entity: Entity) -> Option<&Timeline> {
        self.actors.get(&entity).map(|actor| &actor.history)
    }
}

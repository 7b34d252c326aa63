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
    /// In order.
    pub changed: Vec<Entity>,
    /// Those of them that may have come into or gone out of some client's view.
    pub doubtful: Vec<Entity>,
    /// Those that are gone, and whether they only left.
    pub departed: HashMap<Entity, bool>,
}

/// An entity that changed in this tick, looked up once for all clients.
pub(super) struct Changed<'a> {
    pub entity: Entity,
    pub actor: &'a Actor,
    pub teleported: bool,
}

impl Actor {
    #[inline]
    pub fn seen_with(&self, wire: &Wire, clearance: Audience) -> &Arc<State> {
        self.seen[clearance as usize].get_or_init(|| match self.state.is_public(wire) {
            true => self.state.clone(),
            false => Arc::new(self.state.seen_with(wire, clearance)),
        })
    }

    fn place_in_grid(&self) -> Option<[f32; 3]> {
        self.position.filter(|_| matches!(self.policy.relevancy, Relevancy::Within(_)))
    }
}

impl Scene {
    pub fn take(&mut self, frame: Frame<'_>) -> News {
        let (tick, world) = (frame.tick(), frame.world());
        let changed = std::mem::take(&mut self.touched).into_iter().collect();
        let mut news = News { changed, doubtful: Vec::new(), departed: HashMap::default() };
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
            news.changed.push(match change {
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
        news.changed.sort_unstable();
        news.changed.dedup();
        for &entity in &news.changed {
            let jumped = frame.follows_gap() || frame.teleported().binary_search(&entity).is_ok();
            let still_until = self.tick.filter(|_| !jumped).unwrap_or(tick);
            if self.refresh(world, entity, spawned.contains(&entity), [still_until, tick]) {
                news.doubtful.push(entity);
            }
        }
        self.tick = Some(tick);
        news
    }

    pub fn look_up(&self, entity: Entity, frame: Frame<'_>) -> Option<Changed<'_>> {
        let teleported = frame.follows_gap() || frame.teleported().binary_search(&entity).is_ok();
        Some(Changed { entity, actor: self.actors.get(&entity)?, teleported })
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

    /// Takes in an entity's state, and returns whether who sees it may have changed.
    fn refresh(
        &mut self,
        world: &World,
        entity: Entity,
        spawned: bool,
        [still_until, tick]: [u64; 2],
    ) -> bool {
        self.custom.remove(&entity);
        let Some(state) = State::of(&self.wire, world, entity).map(Arc::new) else {
            let from = self.actors.remove(&entity).as_ref().and_then(Actor::place_in_grid);
            self.overrides.remove(&entity);
            self.grid.relocate(entity, from, None);
            return true;
        };
        let policy = self.overrides.get(&entity).or(self.by_template.get(&*state.info.template));
        let policy = policy.copied().unwrap_or_default();
        match policy.relevancy {
            Relevancy::Within(distance) => self.reach = self.reach.max(distance),
            Relevancy::Custom => _ = self.custom.insert(entity),
            _ => {}
        }
        let (position, mut doubtful) = (self.wire.position(&state.rows), false);
        let actor = self.actors.entry(entity).or_insert_with(|| {
            doubtful = true;
            let (state, born) = (state.clone(), spawned.then_some(tick));
            let (seen, history) = Default::default();
            Actor { state, seen, policy, position: None, born, history }
        });
        let from = actor.place_in_grid();
        doubtful |= actor.policy.relevancy != policy.relevancy || actor.state.info != state.info;
        actor.history.push(Sample { tick, still_until, state: state.clone() }, self.history_ticks);
        (actor.state, actor.seen) = (state, Default::default());
        (actor.policy, actor.position) = (policy, position);
        self.grid.relocate(entity, from, actor.place_in_grid());
        doubtful || from != actor.place_in_grid()
    }
}

impl Past for Scene {
    fn timeline(&self, entity: Entity) -> Option<&Timeline> {
        self.actors.get(&entity).map(|actor| &actor.history)
    }
}

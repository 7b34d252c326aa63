//! What the server knows of the world, shared by all its clients.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use retake::{Entity, Frame, FrameMark, Sampling};

use super::actor::{Actor, Changed, Ghost};
use super::grid::Grid;
use super::restrictions::Inheritance;
use super::revived::RevivedWorld;
use super::staleness::Staleness;
use super::{Policy, Relevancy};
use crate::PoseReader;
use crate::predict::timeline::{Timeline, Timelines};
use crate::wire::numbering::Wire;

/// How much further than its distance an entity that is seen may go.
pub(super) const HYSTERESIS: f32 = 1.1;

pub(super) struct Scene {
    pub wire: Wire,
    pub poses: PoseReader,
    pub has_hiding_roles: bool,
    pub actors: HashMap<Entity, Actor>,
    pub ghosts: HashMap<Entity, Ghost>,
    pub revived: Option<RevivedWorld>,
    /// Those that are gone and that the world may remember, with where they were if that mattered.
    pub gone: HashMap<Entity, Option<[f32; 3]>>,
    pub gone_after_sweep: usize,
    /// How many entities each owner has.
    pub owners: BTreeMap<u64, usize>,
    pub by_template: HashMap<String, Policy>,
    pub overrides: HashMap<Entity, Policy>,
    pub inheritances: HashMap<Entity, Inheritance>,
    /// Those whose override or inheritance has not been written to the world.
    pub unsaved: BTreeSet<Entity>,
    pub has_custom_rule: bool,
    /// Those to look at again in the next tick, though they may not have changed.
    pub touched: BTreeSet<Entity>,
    pub custom: BTreeSet<Entity>,
    pub grid: Grid,
    /// The greatest distance that any entity has been given so far.
    pub reach: Option<f32>,
    /// The last tick taken.
    pub tick: Option<u64>,
    pub last_frame: Option<FrameMark>,
    pub staleness: Staleness,
    pub history_ticks: u64,
}

impl Scene {
    pub fn new(
        wire: Wire,
        by_template: HashMap<String, Policy>,
        has_custom_rule: bool,
        grid: Grid,
        history_ticks: u64,
    ) -> Self {
        Self {
            poses: PoseReader::new(wire.schema()),
            has_hiding_roles: wire.schema().has_hiding_roles(),
            wire,
            actors: HashMap::default(),
            ghosts: HashMap::default(),
            revived: None,
            gone: HashMap::default(),
            gone_after_sweep: 0,
            owners: BTreeMap::new(),
            by_template,
            overrides: HashMap::default(),
            inheritances: HashMap::default(),
            unsaved: BTreeSet::new(),
            has_custom_rule,
            touched: BTreeSet::new(),
            custom: BTreeSet::new(),
            grid,
            reach: None,
            tick: None,
            last_frame: None,
            staleness: Staleness::default(),
            history_ticks,
        }
    }

    /// An entity that is in the world, or a ghost.
    #[inline]
    pub fn find(&self, entity: Entity) -> Option<&Actor> {
        self.actors.get(&entity).or_else(|| Some(&self.ghosts.get(&entity)?.actor))
    }

    pub fn look_up(&self, entity: Entity, frame: Frame<'_>) -> Option<Changed<'_>> {
        let teleported = frame.sampling(entity) == Sampling::Jumped;
        let last_sampled = self.staleness.last_sampled(entity);
        Some(Changed { entity, actor: self.actors.get(&entity)?, teleported, last_sampled })
    }

    /// Why a relevancy cannot work, as the end of a sentence about what has it.
    pub fn flaw(&self, relevancy: Relevancy, has_position: bool) -> Option<&'static str> {
        match relevancy {
            Relevancy::Within(distance) if distance.is_nan() || distance < 0.0 => {
                Some("has the relevancy `Within` with a distance that is not 0 or more")
            }
            Relevancy::Within(_) if !has_position => {
                Some("has the relevancy `Within`, but no field with the role `position`")
            }
            Relevancy::Custom if !self.has_custom_rule => {
                Some("has the relevancy `Custom`, but the server has no `custom_rule`")
            }
            _ => None,
        }
    }
}

impl Timelines for Scene {
    fn timeline(&self, entity: Entity) -> Option<&Timeline> {
        self.actors.get(&entity).map(|actor| &actor.history)
    }
}

//! What the server knows of the world, shared by all its clients.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use retake::{Entity, Frame, FrameMark, Sampling};

use super::actor::{Actor, Changed, Ghost};
use super::graves::Graves;
use super::grid::Grid;
use super::policy::Policies;
use super::restrictions::Inheritance;
use super::revived::RevivedWorld;
use super::slots::{Slot, Slots};
use super::staleness::Staleness;
use super::{Policy, Relevancy};
use crate::PoseReader;
use crate::predict::timeline::{Timeline, Timelines};
use crate::wire::numbering::Wire;

pub(super) struct Scene {
    pub wire: Wire,
    pub poses: PoseReader,
    pub has_hiding_roles: bool,
    pub actors: HashMap<Entity, Actor>,
    pub in_order: BTreeSet<Entity>,
    pub slots: Slots,
    pub graves: Graves,
    pub ghosts: HashMap<Entity, Ghost>,
    pub revived: Option<RevivedWorld>,
    /// Those that are gone and that the world may remember, with where they were if that mattered.
    pub gone: HashMap<Entity, Option<[f32; 3]>>,
    pub gone_after_sweep: usize,
    /// How many entities each owner has.
    pub owners: BTreeMap<u64, usize>,
    pub policies: Policies,
    pub overrides: HashMap<Entity, Policy>,
    pub inheritances: HashMap<Entity, Inheritance>,
    /// Those whose override or inheritance has not been written to the world.
    pub unsaved: BTreeSet<Entity>,
    pub has_custom_rule: bool,
    /// Those to look at again in the next tick, though they may not have changed.
    pub touched: BTreeSet<Entity>,
    /// Those that the custom rule judges, those that are shared, and those that give sight.
    pub custom: BTreeSet<Entity>,
    pub shared: BTreeSet<Entity>,
    pub lookouts: BTreeSet<Entity>,
    pub grid: Grid,
    /// Whether any entity has had `Within` so far.
    pub has_distances: bool,
    /// The last tick taken.
    pub tick: Option<u64>,
    pub last_frame: Option<FrameMark>,
    pub staleness: Staleness,
    pub history_ticks: u64,
}

impl Scene {
    pub fn new(
        wire: Wire,
        policies: Policies,
        has_custom_rule: bool,
        grid: Grid,
        history_ticks: u64,
    ) -> Self {
        Self {
            poses: PoseReader::new(wire.schema()),
            has_hiding_roles: wire.schema().has_hiding_roles(),
            wire,
            actors: HashMap::default(),
            in_order: BTreeSet::new(),
            slots: Slots::default(),
            graves: Graves::default(),
            ghosts: HashMap::default(),
            revived: None,
            gone: HashMap::default(),
            gone_after_sweep: 0,
            owners: BTreeMap::new(),
            policies,
            overrides: HashMap::default(),
            inheritances: HashMap::default(),
            unsaved: BTreeSet::new(),
            has_custom_rule,
            touched: BTreeSet::new(),
            custom: BTreeSet::new(),
            shared: BTreeSet::new(),
            lookouts: BTreeSet::new(),
            grid,
            has_distances: false,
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

    pub fn look_up(
        &self,
        entity: Entity,
        frame: Frame<'_>,
        teams: &HashMap<u64, u64>,
    ) -> Option<Changed<'_>> {
        let actor = self.actors.get(&entity)?;
        let (state, owner) = (&actor.state, actor.state.info.owner);
        Some(Changed {
            actor,
            slot: actor.slot,
            policy: actor.policy,
            owner,
            team: owner.and_then(|owner| teams.get(&owner).copied()),
            is_public: state.is_public(),
            is_personal: self.has_hiding_roles || !state.gone_keys.is_empty(),
            teleported: frame.sampling(entity) == Sampling::Jumped,
            last_sampled: self.staleness.last_sampled(entity),
            versions: Default::default(),
        })
    }

    pub fn vacate(&mut self, slot: Slot) {
        self.grid.remove(slot);
        self.slots.free(slot);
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

    fn is_shared(&self, entity: Entity) -> bool {
        self.shared.contains(&entity)
    }
}

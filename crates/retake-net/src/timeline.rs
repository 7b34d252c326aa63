//! An entity at one tick, and its recent past.

use std::collections::VecDeque;
use std::sync::Arc;

use retake::net::{self, OwnedRow, Wire};
use retake::{Audience, Entity, EntityInfo, Replicate, World};

/// Stands for the world itself, whose state is the gone keys that have no home.
pub(crate) const ROOT: Entity = Entity::PLACEHOLDER;

/// All that is replicated of one entity.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct State {
    /// First, since a comparison mostly ends here.
    pub rows: Vec<OwnedRow>,
    pub info: EntityInfo,
    /// The parts of its template that are gone.
    pub gone: Vec<(Arc<str>, Audience)>,
}

impl State {
    pub fn blank(entity: Entity) -> Self {
        Self { info: net::info(entity, "".into()), rows: Vec::new(), gone: Vec::new() }
    }

    pub fn of(wire: &Wire, world: &World, entity: Entity) -> Option<Self> {
        let info =
            if entity == ROOT { Self::blank(ROOT).info } else { world.info(entity)?.clone() };
        let gone = net::gone_keys(world, Some(entity).filter(|&entity| entity != ROOT));
        let gone = gone.map(|(key, audience)| (key.name.clone(), audience)).collect();
        Some(Self { info, rows: wire.rows(world, entity), gone })
    }

    /// Whether it is sure to look the same with any clearance.
    pub fn is_public(&self, wire: &Wire) -> bool {
        self.gone.is_empty() && self.rows.iter().all(|row| wire.is_public(row))
    }

    pub fn seen_with(&self, wire: &Wire, clearance: Audience) -> Self {
        Self {
            info: self.info.clone(),
            rows: self.rows.iter().filter_map(|row| wire.visible_row(row, clearance)).collect(),
            // A gone key does not remember whose it was, so only public ones are told.
            gone: self
                .gone
                .iter()
                .filter(|(_, audience)| *audience == Audience::All)
                .cloned()
                .collect(),
        }
    }
}

/// A state, and how the entity came to it.
pub(crate) struct Sample {
    pub tick: u64,
    /// It stood still until this tick. If that is `tick` itself, it jumped.
    pub still_until: u64,
    pub state: Arc<State>,
}

/// The recent past of all entities.
pub(crate) trait Past: Sync {
    fn timeline(&self, entity: Entity) -> Option<&Timeline>;
}

/// The server rewinds with the same code that a client draws with, so the two agree.
#[derive(Default)]
pub(crate) struct Timeline(VecDeque<Sample>);

impl Timeline {
    pub fn last_tick(&self) -> Option<u64> {
        self.0.back().map(|sample| sample.tick)
    }

    /// Adds the latest, and forgets what is not needed for the last `ticks`.
    pub fn push(&mut self, sample: Sample, ticks: u64) {
        while self.0.get(1).is_some_and(|next| next.tick.saturating_add(ticks) <= sample.tick) {
            self.0.pop_front();
        }
        self.0.pop_back_if(|last| last.tick >= sample.tick);
        self.0.push_back(sample);
    }

    pub fn at<T: Replicate>(&self, wire: &Wire, tick: f64) -> Option<T> {
        let (from, to, share) = self.around(tick)?;
        wire.blend(from, to, share)
    }

    /// The rows on each side of a tick, and how far between them it is.
    ///
    /// Holds the first sample before it, and the last after it.
    pub fn around(&self, tick: f64) -> Option<(&[OwnedRow], &[OwnedRow], f64)> {
        let next = self.0.partition_point(|sample| sample.tick as f64 <= tick).max(1);
        let from = self.0.get(next - 1)?;
        let to = self.0.get(next).filter(|to| to.state.info.parent == from.state.info.parent);
        let share = to.map_or(0.0, |to| {
            let start = from.tick.max(to.still_until) as f64;
            if tick > start { (tick - start) / (to.tick as f64 - start) } else { 0.0 }
        });
        Some((&from.state.rows, &to.unwrap_or(from).state.rows, share))
    }
}

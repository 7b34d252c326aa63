//! The recent past of an entity.

use std::collections::VecDeque;
use std::sync::Arc;

use retake::{
    Entity, EntityInfo, EntitySnapshot, OwnedRow, Replicate, SamplePoint, Sampling, Schema, World,
};

/// Stands for the world itself, whose state is the gone keys that have no home.
pub(crate) const ROOT: Entity = Entity::PLACEHOLDER;

/// An entity as it is replicated, or the [`ROOT`].
pub(crate) fn snapshot(world: &World, entity: Entity) -> Option<EntitySnapshot> {
    if entity != ROOT {
        return world.snapshot(entity);
    }
    let gone_keys = world.gone_keys_of(None).map(|(key, audience)| (key.name.clone(), audience));
    let info = EntityInfo::new(ROOT, "".into());
    Some(EntitySnapshot { rows: Vec::new(), info, gone_keys: gone_keys.collect() })
}

/// A state, and how the entity came to it.
pub(crate) struct Sample {
    pub tick: u64,
    /// It stood still until this tick.
    pub still_until: u64,
    pub sampling: Sampling,
    pub state: Arc<EntitySnapshot>,
}

/// The bounds on guessing past an entity's last sample, in ticks.
#[derive(Clone, Copy)]
pub(crate) struct Extrapolation {
    pub most: f64,
    /// Updates that are this close together come in time to be blended.
    pub shortest_interval: f64,
}

/// The name of a component's type. A debug build panics if the schema lacks it.
#[track_caller]
pub(crate) fn name_of<T: Replicate>(schema: &Schema) -> Option<&str> {
    let component = schema.component_of::<T>();
    if cfg!(debug_assertions)
        && let Err(reason) = &component
    {
        panic!("{reason}");
    }
    Some(&component.ok()?.name)
}

/// The recent past of all entities.
pub(crate) trait Timelines: Sync {
    fn timeline(&self, entity: Entity) -> Option<&Timeline>;

    /// Whether all who see an entity predict it, so that none of them sees it in the past.
    fn is_shared(&self, _entity: Entity) -> bool {
        false
    }
}

/// The server rewinds with the same code that a client draws with, so the two agree.
#[derive(Default)]
pub(crate) struct Timeline(VecDeque<Sample>);

impl Timeline {
    pub fn last_tick(&self) -> Option<u64> {
        self.0.back().map(|sample| sample.tick)
    }

    pub fn latest(&self) -> Option<&Arc<EntitySnapshot>> {
        self.0.back().map(|sample| &sample.state)
    }

    /// Adds the latest, and forgets what is not needed for the last `ticks`.
    pub fn push(&mut self, sample: Sample, ticks: u64) {
        while self.0.get(1).is_some_and(|next| next.tick.saturating_add(ticks) <= sample.tick) {
            self.0.pop_front();
        }
        self.0.pop_back_if(|last| last.tick >= sample.tick);
        self.0.push_back(sample);
    }

    #[track_caller]
    pub fn at<T: Replicate>(&self, schema: &Schema, tick: f64) -> Option<T> {
        self.row_at(name_of::<T>(schema)?, tick)?.row().get()
    }

    /// A component at a tick. It holds the first sample before that, and the last after.
    pub fn row_at(&self, component: &str, tick: f64) -> Option<OwnedRow> {
        let next = self.0.partition_point(|sample| sample.tick as f64 <= tick).max(1);
        let from = self.0.get(next - 1)?;
        let row = from.state.row(component)?;
        let toward = self.0.get(next).and_then(|to| {
            let start = from.point(from.tick.max(to.still_until));
            to.state.row(component).zip(start.share_toward(to.point(to.tick), tick))
        });
        let (to, share) = toward.unwrap_or((row, 0.0));
        Some(row.blend(to, share))
    }

    /// A component after the last sample, going on as it went from the one before.
    ///
    /// An entity that stops is sent no more, so once an update is overdue it eases back.
    pub fn row_ahead(&self, component: &str, tick: f64, limits: Extrapolation) -> Option<OwnedRow> {
        let mut samples = self.0.iter().rev();
        let (last, before) = (samples.next()?, samples.next()?);
        let (start, end) = (before.point(before.tick.max(last.still_until)), last.point(last.tick));
        let (interval, since) = (end.time - start.time, tick - end.time);
        let ahead = since.min(interval).min(limits.most) - (since - interval).max(0.0);
        if ahead <= 0.0 || interval <= limits.shortest_interval || !start.blends_to(end) {
            return None;
        }
        // From the last one, so that what does not blend holds its newest value.
        Some(last.state.row(component)?.blend(before.state.row(component)?, -ahead / interval))
    }
}

impl Sample {
    fn point(&self, tick: u64) -> SamplePoint {
        SamplePoint { time: tick as f64, parent: self.state.info.parent, sampling: self.sampling }
    }
}

//! What to draw: predicted entities with their corrections smoothed, and the others blended.

use retake::{ComponentHandle, Entity, OwnedRow, Replicate, Value};

use super::Client;
use crate::Result;
use crate::predict::timeline::{Extrapolation, Timelines, name_of};
use crate::wire::FRACTION;

impl Client {
    /// A predicted entity's `T`, with its `position` and `rotation` gliding after a correction.
    ///
    /// The schema must have `T`, as for [`World::get`](retake::World::get).
    #[track_caller]
    pub fn smoothed<T: Replicate>(&self, entity: Entity) -> Option<T> {
        self.smoothed_row(entity, name_of::<T>(self.wire.schema())?)?.row().get()
    }

    /// Like [`smoothed`](Self::smoothed), by the component's name.
    pub fn smoothed_row(&self, entity: Entity, component: &str) -> Option<OwnedRow> {
        let world = self.predicted();
        Some(self.prediction.smoothing.apply(world, entity, world.row(entity, component)?))
    }

    /// What to add to a predicted entity's position when drawing it, so that corrections glide.
    pub fn smoothing_offset(&self, entity: Entity) -> [f32; 3] {
        self.prediction.smoothing.offset(entity).position
    }

    /// The same for its rotation: a quaternion of x, y, z and w, to turn it by in its parent's frame.
    pub fn smoothing_rotation(&self, entity: Entity) -> [f32; 4] {
        self.prediction.smoothing.offset(entity).rotation().0
    }

    /// How far the client's clock is into the newest predicted tick, from 0 to 1.
    ///
    /// The clock speeds up and slows down with the link, so a turn of the game's loop may run no
    /// tick or two. To hide that, draw this share of the way from the tick before to the newest.
    pub fn overstep(&self) -> f32 {
        let Some((now, next)) = self.clock.input.zip(self.next_input) else { return 1.0 };
        (now + 1.0 - next as f64).clamp(0.0, 1.0) as f32
    }

    /// The tick that others are drawn at, a little behind the newest.
    pub fn view_tick(&self) -> Option<f64> {
        self.clock.view.map(|view| (view * FRACTION).floor() / FRACTION)
    }

    /// A confirmed entity's `T` at the view tick, with each field blended by its rule.
    ///
    /// The schema must have `T`, as for [`World::get`](retake::World::get).
    #[track_caller]
    pub fn sample<T: Replicate>(&self, entity: Entity) -> Option<T> {
        self.sample_named(entity, name_of::<T>(self.wire.schema())?)?.row().get()
    }

    /// Like [`sample`](Self::sample), by the component's name.
    pub fn sample_value(&self, entity: Entity, component: &str) -> Option<Value> {
        Some(self.sample_named(entity, component)?.row().to_value())
    }

    /// Like [`sample`](Self::sample), by handle.
    pub fn sample_row(
        &self,
        entity: Entity,
        component: &ComponentHandle,
    ) -> Result<Option<OwnedRow>> {
        // This refuses a handle of another schema.
        self.world().row_of(entity, component)?;
        Ok(self.sample_named(entity, &component.definition().name))
    }

    fn sample_named(&self, entity: Entity, component: &str) -> Option<OwnedRow> {
        let (timeline, tick) = (self.replica.timeline(entity)?, self.view_tick()?);
        let limits = Extrapolation {
            most: self.clock.ticks(self.settings.extrapolation),
            shortest_interval: self.clock.ticks(self.settings.interpolation_delay).max(1.0),
        };
        timeline.row_ahead(component, tick, limits).or_else(|| timeline.row_at(component, tick))
    }
}

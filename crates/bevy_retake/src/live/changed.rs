//! Finds the components that changed, and captures reflected ones a block at a time.

use bevy_ecs::prelude::*;
use bevy_reflect::PartialReflect;

use super::{LiveWorld, Pending};
use crate::{Recorded, Replayed};

/// The rows of one batch: few enough that the world loads the next ones while they are filled.
const BLOCK: usize = 64;

type Live = (With<Recorded>, Without<Replayed>);
type ChangedRows<'w, 's, C> = Query<'w, 's, (Entity, &'static C), (Changed<C>, Live)>;

/// The system for the reflected component whose codec has this place.
///
/// A value does not depend on the hierarchy, so it is set at once. An entity that has no id yet is
/// passed over, as all its components are captured when it gets one.
pub(crate) fn capture_changed<C: Component + PartialReflect>(
    component: usize,
) -> impl FnMut(ChangedRows<C>, ResMut<LiveWorld>, ResMut<Pending>) {
    move |changed, live, mut pending| {
        let LiveWorld { world, mirror, batches, .. } = live.into_inner();
        let batch = &mut batches[component];
        let mut ids = Vec::new();
        let mut values: Vec<&dyn PartialReflect> = Vec::new();
        let mut rows = changed.iter();
        loop {
            for (entity, value) in rows.by_ref() {
                if let Some(id) = mirror.id(entity) {
                    ids.push(id);
                    values.push(value);
                    if ids.len() == BLOCK {
                        break;
                    }
                }
            }
            if ids.is_empty() {
                return;
            }
            batch.start(ids.iter().copied());
            let is_filled = mirror.codecs.components[component].fill(batch, &values);
            // Captured one by one, each row that is refused is reported with its entity.
            if !is_filled || world.set_rows(batch).is_err() {
                pending
                    .rows
                    .extend(ids.iter().filter_map(|&id| Some((mirror.entity(id)?, component))));
            }
            if ids.len() < BLOCK {
                return;
            }
            ids.clear();
            values.clear();
        }
    }
}

/// The system for a component whose rows are captured one by one.
pub(crate) fn note_changed<C: Component>(
    component: usize,
) -> impl FnMut(ChangedRows<C>, ResMut<Pending>) {
    move |changed, mut pending| {
        pending.rows.extend(changed.iter().map(|(entity, _)| (entity, component)));
    }
}

/// The observer for any component.
pub(crate) fn note_removal<C: Component>(
    component: usize,
) -> impl FnMut(On<Remove, C>, Query<(), Live>, ResMut<Pending>) {
    move |removed, live, mut pending| {
        if live.contains(removed.entity) {
            pending.rows.push((removed.entity, component));
        }
    }
}

//! Writes components, and keeps their references pointing at the right entities.

use std::mem;

use bevy_ecs::prelude::*;

use super::{Mirror, View};
use crate::Id;
use crate::events::report;
use crate::registry::RowSource;

impl Mirror {
    pub(super) fn touch_all(&mut self, id: Id, view: View) {
        for row in view.world().rows(id) {
            self.touch(id, row.name());
        }
    }

    pub(super) fn renew_fresh(&mut self, view: View) {
        for id in mem::take(&mut self.fresh) {
            self.touch_all(id, view);
        }
    }

    pub(super) fn write_rows(&mut self, world: &mut World, view: View) {
        for (id, component) in mem::take(&mut self.rows) {
            // One that is leaving keeps its components, for the observers of its end.
            let shown = self.entity(id).filter(|_| view.world().contains(id));
            let Some(mut entity) = shown.and_then(|it| world.get_entity_mut(it).ok()) else {
                continue;
            };
            let mut targets = Vec::new();
            let row = RowSource { view, id, component: &self.codecs.handles[component] };
            let applied = self.codecs.components[component].apply(&mut entity, row, &mut |id| {
                targets.push(id);
                self.entity(id).unwrap_or(Entity::PLACEHOLDER)
            });
            self.references.set((id, component), targets);
            if let Err(error) = applied {
                report(&mut world.commands(), shown, error);
            }
        }
    }
}

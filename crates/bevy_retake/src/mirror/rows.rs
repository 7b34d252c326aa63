//! Writes components, and keeps their references pointing at the right entities.

use std::any::TypeId;
use std::mem;

use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;

use super::{Mirror, RowId, View};
use crate::Id;
use crate::events::report;
use crate::live::Pivot;

impl Mirror {
    pub(super) fn touch_all(&mut self, id: Id, view: View) {
        for row in view.world().rows(id) {
            self.touch(id, row.name());
        }
    }

    /// Call it each frame: timers run on, and the game's systems may have changed a resource.
    pub fn touch_unsteady(&mut self) {
        self.rows.extend(mem::take(&mut self.with_timers));
        for component in 0..self.codecs.traits.len() {
            if self.codecs.traits[component].resource.is_some() {
                self.touch_row((Id::PLACEHOLDER, component));
            }
        }
    }

    pub(super) fn renew_fresh(&mut self, view: View) {
        for id in mem::take(&mut self.fresh) {
            self.touch_all(id, view);
        }
    }

    pub(super) fn write_rows(&mut self, world: &mut World, view: View) {
        for row in mem::take(&mut self.rows) {
            self.write_row(world, view, row);
        }
    }

    pub fn write_row(&mut self, world: &mut World, view: View, (id, component): RowId) {
        if let Some(resource) = self.codecs.traits[component].resource {
            return self.write_resource(world, view, component, resource);
        }
        // One that is leaving keeps its components, for the observers of its end.
        let Some(entity) = self.entity(id).filter(|_| view.world().contains(id)) else { return };
        if [self.codecs.transform, self.codecs.pivot].contains(&Some(component)) {
            return self.write_transform(world, view, id, entity);
        }
        self.write_row_to(world, view, (id, component), entity);
        if self.shown_by.is_some() && self.codecs.components[component].has_timers() {
            self.with_timers.insert((id, component));
        }
    }

    /// A keyed entity that was spawned, and not bound, lacks the pivots that it had above it.
    fn write_transform(&mut self, world: &mut World, view: View, id: Id, entity: Entity) {
        let Some(transform) = self.codecs.transform else { return };
        self.write_row_to(world, view, (id, transform), entity);
        if self.shown_by.is_some()
            && view.world().info(id).is_some_and(|info| info.key.is_some())
            && !self.parts.is_bound(id)
            && let Some(Pivot(offset)) = self.read(view, Some(entity))
            && let Some(mut transform) = world.get_mut::<Transform>(entity)
        {
            *transform = offset * *transform;
        }
    }

    pub(super) fn write_row_to(
        &mut self,
        world: &mut World,
        view: View,
        row: RowId,
        entity: Entity,
    ) {
        let Ok(mut target) = world.get_entity_mut(entity) else { return };
        let mut targets = Vec::new();
        let source = self.codecs.source(view, row.0, row.1);
        let applied = self.codecs.components[row.1].apply(&mut target, source, &mut |id| {
            targets.push(id);
            self.entity(id).unwrap_or(Entity::PLACEHOLDER)
        });
        self.references.set(row, targets);
        if let Err(error) = applied {
            report(&mut world.commands(), Some(entity), error);
        }
    }

    /// A recorded value, shown or not. With no entity, it is a resource.
    pub fn read<C: Component>(&self, view: View, entity: Option<Entity>) -> Option<C> {
        let wanted = Some(TypeId::of::<C>());
        let component = self.codecs.traits.iter().position(|it| it.type_id == wanted)?;
        let id = match entity {
            Some(entity) => self.id(entity)?,
            None => self.holder(view, component)?,
        };
        let mut entities = |id| self.entity(id).unwrap_or(Entity::PLACEHOLDER);
        let source = self.codecs.source(view, id, component);
        Some(*self.codecs.components[component].read(source, &mut entities)?.downcast().ok()?)
    }
}

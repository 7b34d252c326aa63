//! What is registered, and the schema that it makes.

use std::any::{Any, TypeId};
use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_platform::collections::{HashMap, HashSet};
use retake::{ComponentHandle, RowBatch, Schema, SchemaBuilder};

use crate::Id;
use crate::events::{Occasion, Trigger};
use crate::mirror::View;

pub(crate) type ToId<'a> = &'a mut dyn FnMut(Entity) -> Option<Id>;
pub(crate) type ToEntity<'a> = &'a mut dyn FnMut(Id) -> Entity;
/// Puts a component back as it was.
pub(crate) type Restore = Box<dyn FnOnce(&mut EntityWorldMut) + Send + Sync>;
/// Gives an entity of a Retake world a value that was copied earlier.
pub(crate) type SetRow =
    Box<dyn FnOnce(&mut retake::World, Id) -> retake::Result<()> + Send + Sync>;
type Description = Box<dyn FnOnce(SchemaBuilder) -> SchemaBuilder + Send + Sync>;

/// A row of the live world, to be captured.
pub(crate) struct RowTarget<'a> {
    pub world: &'a mut retake::World,
    pub id: Id,
    pub component: &'a ComponentHandle,
    pub batch: &'a mut RowBatch,
}

/// A row of a view, to be shown.
#[derive(Clone, Copy)]
pub(crate) struct RowSource<'a> {
    pub view: View<'a>,
    pub id: Id,
    pub component: &'a ComponentHandle,
}

pub(crate) trait Described: Any + Send + Sync {
    fn name(&self) -> &str;

    /// Adds itself to a schema that extends `given`, which holds what the game described itself.
    fn describe(&self, schema: SchemaBuilder, given: &Schema) -> SchemaBuilder;
}

pub(crate) trait ComponentCodec: Described {
    /// Whether rules may change it in the live world.
    fn is_synced(&self) -> bool;

    /// Finds its fields, once the schema is built.
    fn bind(&mut self, _: &ComponentHandle) -> retake::Result<()> {
        Ok(())
    }

    /// Sets or removes the row, by what the entity has. What only rules write does nothing.
    fn capture(&self, _: &mut EntityWorldMut, _: RowTarget, _: ToId) -> retake::Result<()> {
        Ok(())
    }

    /// Copies the game's value from an entity that is about to go. What only rules write has none.
    fn copy(&self, _: EntityRef) -> Option<SetRow> {
        None
    }

    /// Sets or removes the component, by what the view has.
    fn apply(
        &self,
        entity: &mut EntityWorldMut,
        row: RowSource,
        to: ToEntity,
    ) -> retake::Result<()>;

    fn save(&self, entity: EntityRef) -> Restore;
}

/// A codec that can capture many rows at once.
pub(crate) trait BulkCodec: ComponentCodec {
    type Component: Component;

    /// Fills a started batch, working in `floats`. False if each row needs a capture of its own.
    fn fill(&self, batch: &mut RowBatch, rows: &[&Self::Component], floats: &mut Vec<f32>) -> bool;
}

pub(crate) trait EventCodec: Described {
    /// Whether rules emit it, so that the live game has not seen it yet.
    fn is_synced(&self) -> bool;

    fn decode(&self, row: retake::Row, occasion: Occasion, to: ToEntity)
    -> retake::Result<Trigger>;
}

pub(crate) fn restore<C: Component>(saved: Option<C>) -> Restore {
    Box::new(|entity| match saved {
        Some(component) => {
            entity.insert(component);
        }
        None => {
            entity.remove::<C>();
        }
    })
}

/// Gathers registrations until the app starts.
#[derive(Resource, Default)]
pub(crate) struct Registrations {
    pub components: Vec<(TypeId, Box<dyn ComponentCodec>)>,
    pub events: Vec<(TypeId, Arc<dyn EventCodec>)>,
    pub descriptions: Vec<Description>,
    /// Bevy's own components, which a bound part keeps even if a replay lacks them.
    pub builtins: Vec<TypeId>,
}

#[derive(Resource, Clone)]
pub(crate) struct Registry(pub Arc<Codecs>);

pub(crate) struct Codecs {
    pub schema: Schema,
    pub components: Vec<Box<dyn ComponentCodec>>,
    /// That of each codec's component.
    pub handles: Vec<ComponentHandle>,
    pub types: HashSet<TypeId>,
    pub is_builtin: Vec<bool>,
    pub indices: HashMap<String, usize>,
    pub events: HashMap<String, Arc<dyn EventCodec>>,
}

impl Registrations {
    /// The schema of what the game described itself.
    pub fn take_descriptions(&mut self, tick_rate: f64) -> retake::Result<Schema> {
        let mut schema = Schema::builder().tick_rate(tick_rate);
        for describe in self.descriptions.drain(..) {
            schema = describe(schema);
        }
        schema.build()
    }

    pub fn seal(mut self, given: &Schema) -> retake::Result<Registry> {
        let components = self.components.iter().map(|(_, it)| &**it as &dyn Described);
        let events = self.events.iter().map(|(_, it)| &**it as &dyn Described);
        let mut schema = given.extend();
        for codec in components.chain(events) {
            schema = codec.describe(schema, given);
        }
        let schema = schema.build()?;
        let mut handles = Vec::new();
        for (_, codec) in &mut self.components {
            let handle = schema.component_handle(codec.name())?;
            codec.bind(&handle)?;
            handles.push(handle);
        }

        let types = self.components.iter().map(|(id, _)| *id).collect();
        let is_builtin = self.components.iter().map(|(id, _)| self.builtins.contains(id)).collect();
        let components: Vec<_> = self.components.into_iter().map(|(_, it)| it).collect();
        Ok(Registry(Arc::new(Codecs {
            schema,
            handles,
            indices: components.iter().map(|it| it.name().to_owned()).zip(0..).collect(),
            components,
            types,
            is_builtin,
            events: self.events.into_iter().map(|(_, it)| (it.name().to_owned(), it)).collect(),
        })))
    }
}

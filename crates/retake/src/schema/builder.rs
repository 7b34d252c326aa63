use std::any::TypeId;
use std::sync::Arc;

use super::compile::{Compiler, check_names};
use super::hooks::DespawnEvent;
use super::{Catalog, Schema, SchemaContents, json};
use crate::schema::hooks::Conversion;
use crate::{Audience, Definition, Error, ErrorKind, Limits, Replicate, Result, Value};

/// Collects the parts of a [`Schema`]. Mistakes are reported by [`build`](Self::build).
#[must_use]
pub struct SchemaBuilder {
    contents: SchemaContents,
    components: Vec<(Definition, Option<TypeId>)>,
    events: Vec<(Definition, Option<TypeId>)>,
    error: Option<Error>,
}

impl Schema {
    /// Starts an empty schema at 60 ticks a second.
    pub fn builder() -> SchemaBuilder {
        SchemaBuilder::new()
    }

    /// Starts a schema that adds to this one, for [`World::extend`](crate::World::extend).
    pub fn extend(&self) -> SchemaBuilder {
        SchemaBuilder::extending(self)
    }
}

impl SchemaBuilder {
    pub(super) fn new() -> Self {
        Self::on(SchemaContents {
            components: Catalog::new("component"),
            events: Catalog::new("event"),
            tick_rate: 60.0,
            is_rate_tentative: false,
            step_rate: None,
            templates: Default::default(),
            meta_audiences: Default::default(),
            conversions: Vec::new(),
            despawn_events: Vec::new(),
            compiler: Compiler::default(),
        })
    }

    pub(super) fn extending(schema: &Schema) -> Self {
        Self::on(SchemaContents::clone(&schema.0))
    }

    fn on(contents: SchemaContents) -> Self {
        Self { contents, components: Vec::new(), events: Vec::new(), error: None }
    }

    /// Adds a Rust type as a component.
    pub fn component<T: Replicate>(mut self) -> Self {
        self.components.push((T::definition(), Some(TypeId::of::<T>())));
        self
    }

    /// Adds a Rust type as an event.
    pub fn event<T: Replicate>(mut self) -> Self {
        self.events.push((T::definition(), Some(TypeId::of::<T>())));
        self
    }

    /// Adds a component that has no Rust type.
    pub fn define_component(mut self, definition: Definition) -> Self {
        self.components.push((definition, None));
        self
    }

    /// Adds an event that has no Rust type.
    pub fn define_event(mut self, definition: Definition) -> Self {
        self.events.push((definition, None));
        self
    }

    /// Adds all that a description holds, in the shape that [`Schema::to_value`] gives.
    pub fn define(mut self, description: &Value) -> Self {
        match json::parse(description, &self.contents.compiler.limits) {
            Ok(parsed) => {
                let contents = &mut self.contents;
                contents.tick_rate = parsed.tick_rate.unwrap_or(contents.tick_rate);
                contents.is_rate_tentative &= parsed.tick_rate.is_none();
                contents.step_rate = parsed.step_rate.or(contents.step_rate);
                contents.templates.extend(parsed.templates);
                contents.meta_audiences.extend(parsed.meta_audiences);
                self.components.extend(parsed.components.into_iter().map(|each| (each, None)));
                self.events.extend(parsed.events.into_iter().map(|each| (each, None)));
            }
            Err(error) => _ = self.error.get_or_insert(error.with_kind(ErrorKind::Schema)),
        }
        self
    }

    /// Sets the ticks a second.
    pub fn tick_rate(mut self, rate: impl Into<f64>) -> Self {
        self.contents.tick_rate = rate.into();
        self.contents.is_rate_tentative = false;
        self
    }

    /// Sets the ticks a second for now, in an engine whose rate is known only once it has started.
    ///
    /// A [`Recorder`](crate::Recorder) that is made with this schema takes the rate of its first
    /// frame instead, and writes nothing until then.
    pub fn tentative_tick_rate(mut self, rate: impl Into<f64>) -> Self {
        self.contents.tick_rate = rate.into();
        self.contents.is_rate_tentative = true;
        self
    }

    /// Sets the physics steps a second, for a game whose ticks do not line up with its steps.
    ///
    /// This only makes files smaller, and only where a field is the rate of another.
    pub fn step_rate(mut self, rate: impl Into<f64>) -> Self {
        self.contents.step_rate = Some(rate.into());
        self
    }

    /// Declares that the template `name` was called `former` before.
    pub fn template_was(mut self, name: impl Into<String>, former: impl Into<String>) -> Self {
        self.contents.templates.entry(name.into()).or_default().push(former.into());
        self
    }

    /// Sets who may see a metadata key.
    pub fn meta_audience(mut self, key: impl Into<String>, audience: Audience) -> Self {
        self.contents.meta_audiences.insert(key.into(), audience);
        self
    }

    /// Says how to read another version of a component or event.
    ///
    /// `Old` describes it as it was, with its own `#[retake(version = …)]`. A replay that holds
    /// that version is read into `Old` by name, and then converted. Without a conversion, what
    /// has another version is dropped and reported, never misread.
    pub fn convert<Old: Replicate, New: Replicate>(
        self,
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        self.add_conversion(Conversion::typed(convert))
    }

    /// Like [`convert`](Self::convert), for the component or event `name` with no Rust types.
    pub fn convert_value(
        self,
        name: &str,
        old: Definition,
        convert: impl Fn(Value) -> Value + Send + Sync + 'static,
    ) -> Self {
        self.add_conversion(Conversion::untyped(name, old, convert))
    }

    fn add_conversion(mut self, conversion: Result<Conversion>) -> Self {
        match conversion {
            Ok(conversion) => self.contents.conversions.push(conversion),
            Err(error) => _ = self.error.get_or_insert(error),
        }
        self
    }

    /// Has [`World::despawn`](crate::World::despawn) emit an event about each entity that it ends
    /// and that has a `C`, made from the component's last value.
    ///
    /// No frame shows what was set in an entity's last tick, so this is how to pass it on.
    pub fn emit_on_despawn<C: Replicate, E: Replicate>(
        mut self,
        make: impl Fn(C) -> Option<E> + Send + Sync + 'static,
    ) -> Self {
        self.contents.despawn_events.push(DespawnEvent::new(make));
        self
    }

    /// Sets the limits on the schema, and on the worlds and replays that use it.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.contents.compiler.limits = limits;
        self
    }

    /// Checks everything and makes the schema.
    pub fn build(self) -> Result<Schema> {
        let Self { mut contents, components, events, error } = self;
        error.map_or(Ok(()), Err)?;
        check_rate("tick_rate", contents.tick_rate)?;
        contents.step_rate.map_or(Ok(()), |rate| check_rate("step_rate", rate))?;
        check_names("template", contents.templates.iter())?;
        let catalogs = [(&mut contents.components, components), (&mut contents.events, events)];
        for (catalog, added) in catalogs {
            for (definition, rust_type) in added {
                catalog.push(contents.compiler.layout(definition, rust_type)?);
            }
            check_names(catalog.what, catalog.definitions().map(|each| (&each.name, &each.was)))?;
        }
        contents.conversions.iter().try_for_each(|conversion| conversion.check(&contents))?;
        for hook in &contents.despawn_events {
            (hook.find)(&contents.components, &contents.events)
                .map_err(|e| e.with_kind(ErrorKind::Schema).at("emit_on_despawn"))?;
        }
        Ok(Schema(Arc::new(contents)))
    }
}

fn check_rate(name: &str, rate: f64) -> Result<()> {
    if (1e-6..=1e6).contains(&rate) {
        return Ok(());
    }
    Err(Error::schema(format_args!("`{name}` must be from 0.000001 to 1000000, not {rate}")))
}

impl std::fmt::Debug for SchemaBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names = |added: &[(Definition, _)]| {
            Vec::from_iter(added.iter().map(|(each, _)| each.name.clone()))
        };
        f.debug_struct("SchemaBuilder")
            .field("components", &names(&self.components))
            .field("events", &names(&self.events))
            .field("error", &self.error)
            .finish_non_exhaustive()
    }
}

//! Code that reads one version of a component or event as another.

use std::any::TypeId;
use std::sync::Arc;

use crate::schema::SchemaContents;
use crate::schema::compile::Compiler;
use crate::schema::hooks::Conversion;
use crate::{Definition, Error, Replicate, Result, Value, typed};

impl Conversion {
    pub fn typed<Old: Replicate, New: Replicate>(
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Result<Self> {
        Ok(Self {
            old: Arc::new(Compiler::default().layout(Old::definition(), None)?),
            name: New::definition().name,
            rust_type: Some(TypeId::of::<New>()),
            convert: Arc::new(move |old, row, new, out, limits| {
                typed::write_row(&convert(typed::read_row(old, row)), new, out, limits)
            }),
        })
    }

    pub fn untyped(
        name: &str,
        old: Definition,
        convert: impl Fn(Value) -> Value + Send + Sync + 'static,
    ) -> Result<Self> {
        Ok(Self {
            old: Arc::new(Compiler::default().layout(old, None)?),
            name: name.to_owned(),
            rust_type: None,
            convert: Arc::new(move |old, row, new, out, limits| {
                new.write_value(&convert(old.to_value(row)), None, out, limits)
            }),
        })
    }

    pub fn check(&self, schema: &SchemaContents) -> Result<()> {
        let (name, version) = (&self.name, self.old.definition.version);
        let mut layouts = schema.components.layouts.iter().chain(&schema.events.layouts);
        let twin = |other: &&Self| other.name == *name && other.old.definition.version == version;
        let reason = match layouts.find(|layout| self.makes(layout)) {
            None => "it is not in the schema",
            Some(new) if new.definition.version == version => "that is its present version",
            _ if schema.conversions.iter().filter(twin).count() > 1 => {
                "there are two such conversions"
            }
            _ => return Ok(()),
        };
        Err(Error::schema(format_args!("cannot convert version {version} of `{name}`: {reason}")))
    }
}

//! Code that reads one version of a component or event as another.

use std::any::TypeId;
use std::sync::Arc;

use crate::schema::Contents;
use crate::schema::compile::Compiler;
use crate::schema::layout::{Layout, Word};
use crate::{Definition, Error, Limits, Replicate, Result, Value, typed};

type Convert =
    dyn Fn(&Layout, &[Word], &Layout, &mut Vec<Word>, &Limits) -> Result<()> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Conversion {
    pub old: Arc<Layout>,
    name: String,
    /// The Rust type that it makes, which the layout must have been built from.
    rust_type: Option<TypeId>,
    convert: Arc<Convert>,
}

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

    /// Whether it makes `layout`.
    pub fn makes(&self, layout: &Layout) -> bool {
        layout.name() == self.name
            && (self.rust_type.is_none() || self.rust_type == layout.rust_type)
    }

    pub fn check(&self, schema: &Contents) -> Result<()> {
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

    pub fn run(
        &self,
        row: &[Word],
        new: &Layout,
        out: &mut Vec<Word>,
        limits: &Limits,
    ) -> Result<()> {
        (self.convert)(&self.old, row, new, out, limits)
    }
}

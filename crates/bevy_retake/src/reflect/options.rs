use std::any::TypeId;
use std::fmt;

use bevy_reflect::{FromReflect, Reflect, Reflectable};
use retake::{Audience, Definition, Field, Type};

use super::custom::Custom;
use crate::handles::HandleNames;

/// Rotations share no unit with lengths, so a blanket precision does not suit them.
const ROTATION_PRECISION: f64 = 1e-4;

type Edit = Box<dyn FnOnce(Field) -> Field + Send + Sync>;
type Conversion = Box<dyn Fn(&HandleNames) -> Result<Custom, String> + Send + Sync>;

/// How a reflected type is recorded. The type itself needs no attributes.
///
/// A path is field names joined by dots, such as `shape.radius`. A variant's name is a step in a
/// path, and a list or a newtype is not. An enum or a newtype that is itself the component has one
/// field, `value`.
#[derive(Default)]
#[must_use]
pub struct Options {
    name: Option<String>,
    was: Vec<String>,
    version: Option<u32>,
    audience: Audience,
    precision: Option<f64>,
    edits: Vec<(String, Edit)>,
    pub(super) skips: Vec<String>,
    pub(super) conversions: Vec<(TypeId, Conversion)>,
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let edited: Vec<_> = self.edits.iter().map(|(path, _)| path).collect();
        f.debug_struct("Options")
            .field("name", &self.name)
            .field("was", &self.was)
            .field("version", &self.version)
            .field("audience", &self.audience)
            .field("precision", &self.precision)
            .field("edited", &edited)
            .field("skipped", &self.skips)
            .finish_non_exhaustive()
    }
}

impl Options {
    /// Records every field exactly, under the type's name without its module.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the name that replays know it by.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Adds a former name.
    pub fn was(mut self, name: impl Into<String>) -> Self {
        self.was.push(name.into());
        self
    }

    /// Sets its version, to be raised when the meaning of a field changes.
    pub fn version(mut self, version: u32) -> Self {
        self.version = Some(version);
        self
    }

    /// Sets who may see it.
    pub fn audience(mut self, audience: Audience) -> Self {
        self.audience = audience;
        self
    }

    /// Rounds the floats and vectors that have no precision of their own, and rotations to 0.0001.
    pub fn precision(mut self, precision: f64) -> Self {
        self.precision = Some(precision);
        self
    }

    /// Changes one field's precision, role, blend, audience, default or former names.
    ///
    /// Its name and type must stay as they are.
    pub fn field(
        mut self,
        path: impl Into<String>,
        edit: impl FnOnce(Field) -> Field + Send + Sync + 'static,
    ) -> Self {
        self.edits.push((path.into(), Box::new(edit)));
        self
    }

    /// Leaves out a field, such as a cache. Playback does not touch it.
    ///
    /// The type needs `#[reflect(Default)]`, and the field may not be within an enum or collection.
    pub fn skip(mut self, path: impl Into<String>) -> Self {
        self.skips.push(path.into());
        self
    }

    /// Records each `T` within the type as an `R`. This suits a type that reflects as opaque.
    ///
    /// `from` may be given any `R`, since that comes from a file or a peer.
    pub fn convert<T: Reflect, R: FromReflect + Reflectable>(
        mut self,
        to: fn(&T) -> R,
        from: fn(R) -> T,
    ) -> Self {
        let conversion = move |names: &HandleNames| Custom::converted(to, from, names);
        self.conversions.push((TypeId::of::<T>(), Box::new(conversion)));
        self
    }

    pub(crate) fn or_name(mut self, name: &str) -> Self {
        self.name.get_or_insert_with(|| name.to_owned());
        self
    }

    pub(super) fn define(self, name: &str, mut fields: Vec<Field>) -> Result<Definition, String> {
        for (path, edit) in self.edits {
            let field = find(&mut fields, &path)?;
            let edited = edit(field.clone());
            let shape = |it: &Field| (it.name.clone(), it.ty.name(), it.optional, it.length);
            if shape(&edited) != shape(field) {
                return Err(format!("the name and type of `{path}` cannot be changed"));
            }
            *field = edited;
        }
        if let Some(precision) = self.precision {
            fields.iter_mut().for_each(|field| round(field, precision));
        }
        let mut definition = Definition::new(self.name.as_deref().unwrap_or(name), fields);
        if let Some(version) = self.version {
            definition = definition.version(version);
        }
        definition.was = self.was;
        Ok(definition.audience(self.audience))
    }
}

fn find<'a>(fields: &'a mut [Field], path: &str) -> Result<&'a mut Field, String> {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    let Some(index) = fields.iter().position(|field| field.name == name) else {
        let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
        return Err(format!("there is no field `{name}` among [{}]", names.join(", ")));
    };
    find_within(&mut fields[index], rest)
}

fn find_within<'a>(field: &'a mut Field, path: &str) -> Result<&'a mut Field, String> {
    if path.is_empty() {
        return Ok(field);
    }
    match &mut field.ty {
        Type::Struct(fields) => find(fields, path),
        Type::List(item) | Type::Map(_, item) => find_within(item, path),
        Type::Enum(variants) => {
            let (name, rest) = path.split_once('.').unwrap_or((path, ""));
            let variant = variants.iter_mut().find(|variant| variant.name == name);
            find(&mut variant.ok_or_else(|| format!("there is no variant `{name}`"))?.fields, rest)
        }
        other => Err(format!("a `{}` has no field `{path}`", other.name())),
    }
}

fn round(field: &mut Field, precision: f64) {
    if field.precision.is_some() {
        return;
    }
    match &mut field.ty {
        Type::F32 | Type::F64 | Type::Vec2 | Type::Vec3 | Type::Vec4 => {
            field.precision = Some(precision);
        }
        Type::Quat => field.precision = Some(ROTATION_PRECISION),
        Type::List(item) | Type::Map(_, item) => round(item, precision),
        Type::Struct(fields) => fields.iter_mut().for_each(|field| round(field, precision)),
        Type::Enum(variants) => {
            let fields = variants.iter_mut().flat_map(|variant| &mut variant.fields);
            fields.for_each(|field| round(field, precision));
        }
        _ => {}
    }
}

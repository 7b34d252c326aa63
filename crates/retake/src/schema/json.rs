//! Definitions as JSON: the form in a file's header and in the text format.

use super::plain::plain_form;
use crate::error::unknown;
use crate::{Audience, Blend, Definition, Error, Field, Limits, Result, Type, Value, Variant};

const PLAIN_TYPES: [Type; 12] = [
    Type::Bool,
    Type::I64,
    Type::U64,
    Type::F32,
    Type::F64,
    Type::Vec2,
    Type::Vec3,
    Type::Vec4,
    Type::Quat,
    Type::String,
    Type::Bytes,
    Type::Entity,
];

const FIELD_KEYS: [&str; 11] = [
    "type",
    "optional",
    "precision",
    "default",
    "was",
    "blend",
    "role",
    "audience",
    "rate_of",
    "range",
    "length",
];

pub(super) fn object<const N: usize>(entries: [(&str, Option<Value>); N]) -> Value {
    Value::fields(entries.into_iter().filter_map(|(key, value)| Some((key, value?))))
}

pub(super) fn number(x: f64) -> Value {
    if x.fract() == 0.0 { Value::I64(x as i64) } else { Value::F64(x) }
}

pub(super) fn names(names: &[String]) -> Option<Value> {
    (!names.is_empty()).then(|| names.iter().cloned().collect())
}

fn audience(audience: Audience) -> Option<Value> {
    (audience != Audience::All).then(|| audience.name().into())
}

pub(super) fn definition(definition: &Definition) -> Value {
    object([
        ("fields", Some(fields(&definition.fields))),
        ("was", names(&definition.was)),
        ("audience", audience(definition.audience)),
        ("version", (definition.version != 1).then(|| definition.version.into())),
    ])
}

fn fields(fields: &[Field]) -> Value {
    Value::fields(fields.iter().map(|each| (&each.name, field(each))))
}

fn field(this: &Field) -> Value {
    let (mut variants, mut key, mut of, mut inner) = (None, None, None, None);
    match &this.ty {
        Type::Enum(each) => variants = Some(each.iter().map(variant).collect()),
        Type::List(item) => of = Some(field(item)),
        Type::Map(from, to) => (key, of) = (Some(field(from)), Some(field(to))),
        Type::Struct(each) => inner = Some(fields(each)),
        _ => {}
    }
    let range = this.range.as_ref().map(|range| [*range.start(), *range.end()]);
    object([
        ("type", Some(this.ty.name().into())),
        ("variants", variants),
        ("key", key),
        ("of", of),
        ("fields", inner),
        ("optional", this.optional.then_some(true.into())),
        ("precision", this.precision.map(number)),
        ("range", range.map(|ends| ends.into_iter().map(Value::integer).collect())),
        ("length", this.length.map(|length| Value::U64(length as u64))),
        ("default", this.default.clone()),
        ("was", names(&this.was)),
        ("blend", this.blend.map(|blend| blend.name().into())),
        ("role", this.role.clone().map(Value::from)),
        ("rate_of", this.rate_of.clone().map(Value::from)),
        ("audience", audience(this.audience)),
    ])
}

fn variant(variant: &Variant) -> Value {
    if variant.fields.is_empty() && variant.was.is_empty() {
        return variant.name.as_str().into();
    }
    object([
        ("name", Some(variant.name.as_str().into())),
        ("fields", (!variant.fields.is_empty()).then(|| fields(&variant.fields))),
        ("was", names(&variant.was)),
    ])
}

pub(super) struct Parsed {
    pub tick_rate: Option<f64>,
    pub step_rate: Option<f64>,
    pub components: Vec<Definition>,
    pub events: Vec<Definition>,
    pub templates: Vec<(String, Vec<String>)>,
    pub meta_audiences: Vec<(String, Audience)>,
}

pub(super) fn parse(description: &Value, limits: &Limits) -> Result<Parsed> {
    description.expect_keys(&[
        "tick_rate",
        "step_rate",
        "components",
        "events",
        "templates",
        "meta_audiences",
    ])?;
    let definitions =
        |key| each_in(description, key, |name, it| parse_definition(name, it, limits));
    Ok(Parsed {
        tick_rate: key(description, "tick_rate", Value::to_f64)?,
        step_rate: key(description, "step_rate", Value::to_f64)?,
        components: definitions("components")?,
        events: definitions("events")?,
        templates: each_in(description, "templates", |name, template| {
            template.expect_keys(&["was"])?;
            Ok((name.to_owned(), parse_was(template)?))
        })?,
        meta_audiences: each_in(description, "meta_audiences", |key, audience| {
            Ok((key.to_owned(), audience.to_str()?.parse()?))
        })?,
    })
}

/// Reads a key that may be absent or null.
fn key<'a, T>(
    object: &'a Value,
    key: &str,
    read: impl FnOnce(&'a Value) -> Result<T>,
) -> Result<Option<T>> {
    let value = object.get(key).filter(|value| **value != Value::Null);
    value.map(read).transpose().map_err(|e| e.within(key))
}

fn required<'a>(object: &'a Value, key: &str) -> Result<&'a Value> {
    object.get(key).ok_or_else(|| Error::schema(format_args!("`{key}` is missing")))
}

/// Reads each entry of the object under a key.
fn each_in<T>(
    object: &Value,
    name: &str,
    mut read: impl FnMut(&str, &Value) -> Result<T>,
) -> Result<Vec<T>> {
    let entries = key(object, name, Value::to_fields)?.unwrap_or_default().iter();
    entries.map(|(name, value)| read(name, value).map_err(|e| e.within(name))).collect()
}

fn parse_was(object: &Value) -> Result<Vec<String>> {
    let names = key(object, "was", |was| match was {
        Value::String(name) => Ok(vec![name.clone()]),
        _ => was.to_list()?.iter().map(|name| name.to_str().map(str::to_owned)).collect(),
    });
    Ok(names?.unwrap_or_default())
}

fn parse_audience(object: &Value) -> Result<Audience> {
    Ok(key(object, "audience", |name| name.to_str()?.parse())?.unwrap_or_default())
}

fn parse_definition(name: &str, object: &Value, limits: &Limits) -> Result<Definition> {
    object.expect_keys(&["fields", "was", "audience", "version"])?;
    Ok(Definition {
        name: name.to_owned(),
        fields: parse_fields(object, 1, limits)?,
        was: parse_was(object)?,
        audience: parse_audience(object)?,
        version: key(object, "version", Value::to_integer)?.unwrap_or(1),
    })
}

fn parse_fields(object: &Value, depth: usize, limits: &Limits) -> Result<Vec<Field>> {
    each_in(object, "fields", |name, field| Ok(parse_field(field, depth, limits)?.named(name)))
}

fn parse_field(object: &Value, depth: usize, limits: &Limits) -> Result<Field> {
    limits.check_depth(depth)?;
    let text = |name| key(object, name, |value| value.to_str().map(str::to_owned));
    let ty = parse_type(object, depth, limits)?;
    Ok(Field {
        name: String::new(),
        default: key(object, "default", |value| Ok(plain_form(value, &ty)))?,
        ty,
        optional: key(object, "optional", Value::to_bool)?.unwrap_or(false),
        precision: key(object, "precision", Value::to_f64)?,
        was: parse_was(object)?,
        blend: key(object, "blend", |name| {
            let name = name.to_str()?;
            let found = Blend::EACH.into_iter().find(|blend| blend.name() == name);
            found.ok_or_else(|| unknown("blend", name, Blend::EACH.map(Blend::name)))
        })?,
        role: text("role")?,
        audience: parse_audience(object)?,
        rate_of: text("rate_of")?,
        range: key(object, "range", |range| match range.to_list()? {
            [min, max] => Ok(min.to_integer()?..=max.to_integer()?),
            _ => Err(range.mismatch("the least and the greatest value")),
        })?,
        length: key(object, "length", Value::to_integer)?,
    })
}

fn parse_type(object: &Value, depth: usize, limits: &Limits) -> Result<Type> {
    let allow = |extra: &[&str]| object.expect_keys(&[&FIELD_KEYS[..], extra].concat());
    let item =
        |name| parse_field(required(object, name)?, depth + 1, limits).map_err(|e| e.within(name));
    if object.get("type").is_none() {
        // A misspelt key says more than a missing one.
        allow(&["variants", "key", "of", "fields"])?;
    }
    match required(object, "type")?.to_str().map_err(|e| e.within("type"))? {
        "list" => allow(&["of"]).and_then(|()| Ok(Type::list(item("of")?))),
        "map" => allow(&["key", "of"]).and_then(|()| Ok(Type::map(item("key")?, item("of")?))),
        "struct" => {
            allow(&["fields"]).and(parse_fields(object, depth + 1, limits).map(Type::Struct))
        }
        "enum" => {
            allow(&["variants"])?;
            let variants = required(object, "variants")?.to_list()?.iter();
            let variants = variants.map(|each| parse_variant(each, depth + 1, limits));
            variants.collect::<Result<_>>().map(Type::Enum)
        }
        name => {
            let known = PLAIN_TYPES.map(|ty| ty.name());
            let known = known.into_iter().chain(["list", "map", "struct", "enum"]);
            let found = PLAIN_TYPES.into_iter().find(|ty| ty.name() == name);
            let ty = found.ok_or_else(|| match type_meant_by(name) {
                Some(meant) => unknown("type", name, [meant]),
                None => unknown("type", name, known),
            })?;
            allow(&[]).map(|()| ty)
        }
    }
}

/// The type for a name from another language, where spelling alone would mislead.
fn type_meant_by(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_lowercase();
    Some(match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
        _ if name == "float64" => "f64",
        "i" | "int" | "integer" | "isize" | "short" | "long" => "i64",
        "u" | "uint" | "unsigned" | "usize" | "ushort" | "ulong" | "byte" => "u64",
        "float" | "half" => "f32",
        "double" | "number" => "f64",
        "str" | "text" | "char" => "string",
        "array" | "set" => "list",
        "dict" | "dictionary" => "map",
        "object" => "struct",
        "quaternion" => "quat",
        _ => return None,
    })
}

fn parse_variant(variant: &Value, depth: usize, limits: &Limits) -> Result<Variant> {
    if let Value::String(name) = variant {
        return Ok(Variant::new(name, []));
    }
    variant.expect_keys(&["name", "fields", "was"])?;
    let name = required(variant, "name")?.to_str()?;
    Ok(Variant {
        name: name.to_owned(),
        fields: parse_fields(variant, depth, limits).map_err(|e| e.within(name))?,
        was: parse_was(variant)?,
    })
}

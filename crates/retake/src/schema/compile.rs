//! Checks a definition and turns it into a layout.

use std::any::TypeId;

use foldhash::{HashSet, HashSetExt};

use super::layout::{Layout, Node, Shape};
use super::number::{Float, Grid, Integer};
use super::secrecy::Secrecy;
use crate::error::unknown;
use crate::{Audience, Blend, Definition, Error, ErrorKind, Field, Limits, Result, Type, Variant};

/// Counts what a schema has taken of its limits.
#[derive(Clone, Default)]
pub(crate) struct Compiler {
    pub limits: Limits,
    nodes: usize,
    default_words: u64,
    next_id: usize,
}

/// What a field takes from the fields that enclose it.
#[derive(Clone, Copy, Default)]
struct Enclosing {
    depth: usize,
    precision: Option<f64>,
    blend: Option<Blend>,
}

impl Compiler {
    pub fn new(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    pub fn layout(&mut self, definition: Definition, rust_type: Option<TypeId>) -> Result<Layout> {
        self.next_id = 0;
        let root = self
            .root(&definition.fields)
            .map_err(|e| e.with_kind(ErrorKind::Schema).within(&definition.name))?;
        Ok(Layout::new(definition, root, rust_type))
    }

    fn root(&mut self, fields: &[Field]) -> Result<Node> {
        let mut nodes = self.fields(fields, Enclosing::default())?;
        if nodes.iter().any(is_restricted) {
            let level = Integer::new(true, Some(&(0..=Audience::Server as i128)), 1)?;
            nodes.push(self.node("$withheld", Shape::Integer(level))?);
        }
        self.node("", Shape::Struct(nodes))
    }

    fn fields(&mut self, fields: &[Field], outer: Enclosing) -> Result<Vec<Node>> {
        check_names("field", fields.iter().map(|field| (&field.name, &field.was)))?;
        let mut compile = |field| {
            let mut node = self.field(field, outer)?;
            node.rate_of = rate_target(field, fields)?;
            Result::<_>::Ok(node)
        };
        fields.iter().map(|field| compile(field).map_err(|e| e.within(&field.name))).collect()
    }

    fn field(&mut self, field: &Field, outer: Enclosing) -> Result<Node> {
        check_options(field)?;
        let here = Enclosing {
            depth: self.limits.check_depth(outer.depth + 1)?,
            precision: field.precision.or(outer.precision),
            blend: field.blend.or(outer.blend),
        };
        let shape = self.shape(field, here)?;
        let mut node = self.node(&field.name, shape)?;
        node.blend = match (&node.shape, here.blend) {
            (_, Some(Blend::Step)) => Blend::Step,
            (Shape::Quat(_), _) => Blend::Rotation,
            (Shape::Floats(..), None | Some(Blend::Rotation)) => Blend::Linear,
            (Shape::Floats(..), Some(blend)) => blend,
            (Shape::Integer(_), _) => field.blend.unwrap_or(Blend::Step),
            _ if node.children().iter().any(|child| child.blend != Blend::Step) => Blend::Linear,
            _ => Blend::Step,
        };
        // A reference can be null already.
        if field.optional && field.ty != Type::Entity {
            let blend = node.blend;
            node = self.node(&field.name, Shape::Optional(Box::new(node)))?;
            node.blend = blend;
        }
        node.was.clone_from(&field.was);
        node.audience = field.audience;
        node.secrecy = field.role.as_deref().and_then(Secrecy::of_role);
        node.has_secrecy |= node.secrecy.is_some();
        if let Some(value) = &field.default {
            let mut words = Vec::new();
            (node.write(value, None, &mut words, &self.limits)).map_err(|e| e.within("default"))?;
            self.charge(words.len()).map_err(|e| e.within("default"))?;
            node.default = words;
        }
        Ok(node)
    }

    fn shape(&mut self, field: &Field, here: Enclosing) -> Result<Shape> {
        let grid = here.precision.map(Grid::new).transpose()?;
        let float = |wide| Float { wide, grid };
        let step = field.precision.map_or(1, |precision| (precision as i128).max(1));
        let integer = |signed| Integer::new(signed, field.range.as_ref(), step).map(Shape::Integer);
        Ok(match &field.ty {
            Type::Bool => Shape::Bool,
            Type::I64 => integer(true)?,
            Type::U64 => integer(false)?,
            Type::F32 => Shape::Floats(float(false), 1),
            Type::F64 => Shape::Floats(float(true), 1),
            Type::Vec2 => Shape::Floats(float(false), 2),
            Type::Vec3 => Shape::Floats(float(false), 3),
            Type::Vec4 => Shape::Floats(float(false), 4),
            Type::Quat if here.precision.is_some_and(|step| !(1e-12..=0.25).contains(&step)) => {
                return Err(Error::schema("a quaternion's precision must be from 1e-12 to 0.25"));
            }
            Type::Quat => Shape::Quat(float(false)),
            Type::String => Shape::String,
            Type::Bytes => Shape::Bytes,
            Type::Entity => Shape::Entity,
            Type::Enum(variants) => Shape::Enum(self.variants(variants, here)?),
            Type::List(item) => Shape::List(Box::new(self.item(item, here)?), field.length),
            Type::Map(key, value) => {
                // Rounding or blending keys would merge entries.
                let exact = Enclosing { precision: None, blend: Some(Blend::Step), ..here };
                let key = self.item(key, exact)?;
                if key.restricts {
                    return Err(Error::schema("a map's key cannot hold a field with an audience"));
                }
                let entry = Shape::Struct(vec![key, self.item(value, here)?]);
                Shape::Map(Box::new(self.node("", entry)?))
            }
            Type::Struct(fields) => Shape::Struct(self.fields(fields, here)?),
        })
    }

    fn item(&mut self, item: &Field, outer: Enclosing) -> Result<Node> {
        if item.audience != Audience::All || item.rate_of.is_some() {
            let reason = "`audience` and `rate_of` belong on the list or map, not on its items";
            return Err(Error::schema(reason));
        }
        self.field(item, outer)
    }

    fn variants(&mut self, variants: &[Variant], outer: Enclosing) -> Result<Vec<Node>> {
        if variants.is_empty() {
            return Err(Error::schema("an enum needs at least one variant"));
        }
        check_names("variant", variants.iter().map(|variant| (&variant.name, &variant.was)))?;
        let compile = |variant: &Variant| {
            let fields =
                self.fields(&variant.fields, outer).map_err(|e| e.within(&variant.name))?;
            let mut node = self.node(&variant.name, Shape::Struct(fields))?;
            node.was.clone_from(&variant.was);
            Ok(node)
        };
        variants.iter().map(compile).collect()
    }

    fn node(&mut self, name: &str, shape: Shape) -> Result<Node> {
        self.nodes = self.limits.check_fields(self.nodes + 1)?;
        let mut node = Node {
            name: name.to_owned(),
            was: Vec::new(),
            shape,
            id: self.next_id,
            width: None,
            default: Vec::new(),
            audience: Audience::All,
            restricts: false,
            secrecy: None,
            has_secrecy: false,
            blend: Blend::Step,
            rate_of: None,
        };
        self.next_id += 1;
        node.restricts = node.children().iter().any(is_restricted);
        node.has_secrecy = node.children().iter().any(|child| child.has_secrecy);
        if node.children().iter().any(|child| child.blend != Blend::Step) {
            node.blend = Blend::Linear;
        }
        node.default = self.default_of(&node.shape)?;
        node.width = is_fixed(&node.shape).then_some(node.default.len());
        Ok(node)
    }

    /// Counts a default, since all of them together may take no more than a world.
    fn charge(&mut self, words: usize) -> Result<()> {
        self.limits.check_value_words(words as u64)?;
        self.default_words += words as u64;
        self.limits.check_world_words(self.default_words).map(drop)
    }

    fn default_of(&mut self, shape: &Shape) -> Result<Vec<i64>> {
        Ok(match shape {
            Shape::Integer(integer) => vec![integer.quantise(0.clamp(integer.min, integer.max))?],
            Shape::Floats(_, parts) => vec![0; *parts],
            Shape::Quat(float) => float.quantise_quat([0.0, 0.0, 0.0, 1.0])?.to_vec(),
            Shape::Enum(variants) => {
                self.charge(1 + variants[0].default.len())?;
                [&[0], &variants[0].default[..]].concat()
            }
            Shape::List(item, Some(length)) => {
                self.charge(length.saturating_mul(item.default.len().max(1)))?;
                [vec![*length as i64], item.default.repeat(*length)].concat()
            }
            Shape::Struct(fields) => {
                self.charge(fields.iter().map(|field| field.default.len()).sum())?;
                fields.iter().flat_map(|field| &field.default).copied().collect()
            }
            _ => vec![0],
        })
    }
}

fn is_restricted(node: &Node) -> bool {
    node.restricts || node.audience != Audience::All
}

fn is_fixed(shape: &Shape) -> bool {
    match shape {
        Shape::String | Shape::Bytes | Shape::Optional(_) | Shape::Map(_) => false,
        Shape::List(item, length) => length.is_some() && item.width.is_some(),
        Shape::Enum(variants) => variants.iter().all(|variant| variant.width == Some(0)),
        Shape::Struct(fields) => fields.iter().all(|field| field.width.is_some()),
        _ => true,
    }
}

/// Checks that each name, and each former name, leads to one thing.
pub(super) fn check_names<'a>(
    what: &str,
    named: impl Iterator<Item = (&'a String, &'a Vec<String>)>,
) -> Result<()> {
    let (mut names, mut former) = (HashSet::new(), HashSet::new());
    for (name, was) in named {
        if name.is_empty() || name.starts_with('$') {
            let reason = format_args!("the {what} name `{name}` is empty or starts with `$`");
            return Err(Error::schema(reason));
        }
        if !names.insert(name) {
            return Err(Error::schema(format_args!("the {what} `{name}` is declared twice")));
        }
        if let Some(old) = was.iter().find(|old| !former.insert(*old)) {
            let reason = format_args!("`{old}` is given twice as the former name of a {what}");
            return Err(Error::schema(reason));
        }
    }
    Ok(())
}

/// Refuses an option that would do nothing for this type.
fn check_options(field: &Field) -> Result<()> {
    let ty = &field.ty;
    let integer = matches!(ty, Type::I64 | Type::U64);
    let inert = matches!(ty, Type::Bool | Type::String | Type::Bytes | Type::Entity);
    let container = matches!(ty, Type::Enum(_) | Type::List(_) | Type::Map(..) | Type::Struct(_));
    let blend_fits = match field.blend {
        None | Some(Blend::Step) => true,
        Some(Blend::Rotation) => container || *ty == Type::Quat,
        Some(Blend::Linear) => !inert,
        Some(Blend::Angle | Blend::Radians) => !inert && *ty != Type::Quat,
    };
    let misplaced = [
        ("a precision", field.precision.is_some() && inert),
        ("a range", field.range.is_some() && !integer),
        ("a length", field.length.is_some() && !matches!(ty, Type::List(_))),
        ("that blend", !blend_fits),
    ];
    match misplaced.iter().find(|(_, is)| *is) {
        Some((option, _)) => {
            Err(Error::schema(format_args!("the type `{}` cannot have {option}", ty.name())))
        }
        None => Ok(()),
    }
}

fn rate_target(rate: &Field, siblings: &[Field]) -> Result<Option<usize>> {
    let Some(name) = &rate.rate_of else { return Ok(None) };
    let names = || siblings.iter().map(|field| field.name.as_str());
    let index = (names().position(|sibling| sibling == name))
        .ok_or_else(|| unknown("field", name, names()).within("rate_of"))?;
    let target = &siblings[index];
    let fits = match (&rate.ty, &target.ty) {
        (Type::F32 | Type::F64, Type::F32 | Type::F64) | (Type::Vec3, Type::Quat) => true,
        (Type::Vec2 | Type::Vec3 | Type::Vec4, other) => rate.ty == *other,
        _ => false,
    };
    if !fits {
        let (rate, target) = (rate.ty.name(), target.ty.name());
        let reason = format_args!("a `{rate}` cannot be the rate of `{name}`, a `{target}`");
        return Err(Error::schema(reason));
    }
    if siblings.iter().filter(|field| field.rate_of.as_ref() == Some(name)).count() > 1 {
        return Err(Error::schema(format_args!("`{name}` has more than one rate")));
    }
    let next = |field: &&Field| siblings.iter().find(|f| field.rate_of.as_ref() == Some(&f.name));
    let mut chain = std::iter::successors(Some(target), next);
    if chain.nth(MAX_RATE_CHAIN).is_some() {
        return Err(Error::schema("`rate_of` goes in a circle, or through more than 8 fields"));
    }
    Ok(Some(index))
}

const MAX_RATE_CHAIN: usize = 8;

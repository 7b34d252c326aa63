//! A component's fields as single numbers, each with its name and its way to blend.

use std::ops::RangeInclusive;

use retake::{Audience, Blend, Definition, Field, Type, Value};

use super::Float;

const AXES: [&str; 4] = ["x", "y", "z", "w"];
/// A longer list is no feature, since each of its numbers would need a name.
const MOST_NUMBERS: usize = 1 << 16;

/// A field that has a handle in the row API.
pub(super) struct Leaf {
    pub path: String,
    pub role: Option<String>,
    /// Empty if it holds anything but a fixed count of numbers.
    pub numbers: Vec<Number>,
}

pub(super) struct Number {
    pub path: String,
    pub rule: Rule,
    pub audience: Audience,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Rule {
    Float(Blend),
    Integer(Blend, Option<RangeInclusive<i128>>),
    /// A part of a quaternion.
    Rotation,
}

/// What a field takes over from those that it is in.
#[derive(Clone, Copy, Default)]
struct Enclosing {
    blend: Option<Blend>,
    audience: Audience,
}

impl Enclosing {
    fn around(self, field: &Field) -> Self {
        let held = self.blend.filter(|&blend| blend == Blend::Step);
        Self {
            blend: held.or(field.blend).or(self.blend),
            audience: self.audience.max(field.audience),
        }
    }
}

pub(super) fn leaves_of(definition: &Definition) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    find_leaves(&definition.fields, "", Enclosing::default(), &mut leaves);
    leaves
}

fn find_leaves(fields: &[Field], prefix: &str, outer: Enclosing, leaves: &mut Vec<Leaf>) {
    for field in fields {
        let path = format!("{prefix}{}", field.name);
        match &field.ty {
            Type::Struct(inner) if !field.optional => {
                find_leaves(inner, &(path + "."), outer.around(field), leaves);
            }
            _ => {
                let mut numbers = Vec::new();
                if count(field).is_some() {
                    list_numbers(field, path.clone(), outer, &mut numbers);
                }
                leaves.push(Leaf { path, role: field.role.clone(), numbers });
            }
        }
    }
}

/// How many numbers a field has when it is not null, if that is always the same.
fn count(field: &Field) -> Option<usize> {
    match &field.ty {
        Type::Bool | Type::I64 | Type::U64 | Type::F32 | Type::F64 | Type::Entity => Some(1),
        Type::Vec2 => Some(2),
        Type::Vec3 => Some(3),
        Type::Vec4 | Type::Quat => Some(4),
        Type::Enum(variants) => variants.iter().all(|it| it.fields.is_empty()).then_some(1),
        Type::List(item) => {
            count(item)?.checked_mul(field.length?).filter(|&it| it <= MOST_NUMBERS)
        }
        Type::Struct(fields) => fields.iter().map(count).sum(),
        _ => None,
    }
}

fn list_numbers(field: &Field, path: String, outer: Enclosing, out: &mut Vec<Number>) {
    let here = outer.around(field);
    let is_held = here.blend == Some(Blend::Step);
    let rule = match &field.ty {
        Type::Struct(fields) => {
            for inner in fields {
                list_numbers(inner, format!("{path}.{}", inner.name), here, out);
            }
            return;
        }
        Type::List(item) => {
            let length = field.length.unwrap_or(0);
            let is_point = field.role.as_deref() == Some("position") && length <= 3;
            for index in 0..length {
                let part = AXES
                    .get(index)
                    .filter(|_| is_point)
                    .map_or(index.to_string(), |it| (*it).into());
                list_numbers(item, format!("{path}.{part}"), here, out);
            }
            return;
        }
        _ if is_held => Rule::Float(Blend::Step),
        Type::Quat => Rule::Rotation,
        Type::F32 | Type::F64 | Type::Vec2 | Type::Vec3 | Type::Vec4 => {
            Rule::Float(here.blend.unwrap_or(Blend::Linear))
        }
        Type::I64 | Type::U64 => match field.blend {
            Some(blend) => {
                let unsigned = (field.ty == Type::U64).then_some(0..=u64::MAX.into());
                Rule::Integer(blend, field.range.clone().or(unsigned))
            }
            None => Rule::Float(Blend::Step),
        },
        _ => Rule::Float(Blend::Step),
    };
    let number = |path| Number { path, rule: rule.clone(), audience: here.audience };
    match count(field) {
        Some(parts @ 2..) => {
            out.extend(AXES[..parts].iter().map(|axis| number(format!("{path}.{axis}"))))
        }
        _ => out.push(number(path)),
    }
}

/// Writes a value's numbers to `out`, and leaves those that are null as they are.
pub(super) fn read_numbers(field: &Field, value: &Value, out: &mut [f64]) {
    let widen = |parts: &[f32], out: &mut [f64]| {
        out.iter_mut().zip(parts).for_each(|(to, &part)| *to = part.into())
    };
    match (value, &field.ty) {
        (Value::Null, _) => {}
        (Value::Vec2(parts), _) => widen(parts, out),
        (Value::Vec3(parts), _) => widen(parts, out),
        (Value::Vec4(parts) | Value::Quat(parts), _) => widen(parts, out),
        (Value::Bool(flag), _) => out.fill(u8::from(*flag).into()),
        (Value::Entity(entity), _) => out.fill(entity.id() as f64),
        (Value::Enum(name, _), Type::Enum(variants)) => {
            out.fill(
                variants.iter().position(|it| it.name == *name).map_or(f64::NAN, |it| it as f64),
            );
        }
        (Value::List(items), Type::List(item)) => {
            let places = out.chunks_mut(count(item).unwrap_or(1).max(1));
            items.iter().zip(places).for_each(|(value, out)| read_numbers(item, value, out));
        }
        (Value::Struct(values), Type::Struct(fields)) => {
            let mut start = 0;
            for (field, (_, value)) in fields.iter().zip(values) {
                let end = start + count(field).unwrap_or(0);
                read_numbers(field, value, &mut out[start..end]);
                start = end;
            }
        }
        _ => out.fill(value.to_f64().unwrap_or(f64::NAN)),
    }
}

impl Rule {
    /// Appends the numbers `share` of the way between two runs. Where that is not finite, they hold.
    #[inline]
    pub fn blend<T: Float>(&self, from: &[f64], to: &[f64], share: f64, out: &mut Vec<T>) {
        let or_held =
            |blended: f64, held| T::nearest(if blended.is_finite() { blended } else { held });
        let pairs = from.iter().zip(to);
        match self {
            Self::Float(blend) => {
                out.extend(pairs.map(|(&from, &to)| or_held(blend.between(from, to, share), from)))
            }
            Self::Integer(blend, range) => out.extend(pairs.map(|(&from, &to)| {
                let whole = blend.between(from, to, share).round();
                let turn = if *blend == Blend::Angle { 360.0 } else { 0.0 };
                let fits =
                    |it: &f64| range.as_ref().is_none_or(|range| range.contains(&(*it as i128)));
                or_held(
                    [whole, whole - turn, whole + turn].into_iter().find(fits).unwrap_or(from),
                    from,
                )
            })),
            Self::Rotation => {
                for (from, to) in from.as_chunks::<4>().0.iter().zip(to.as_chunks::<4>().0) {
                    let singles = |parts: &[f64; 4]| parts.map(|part| part as f32);
                    let turned = if from == to {
                        *from
                    } else {
                        Blend::slerp(singles(from), singles(to), share)
                    };
                    out.extend(
                        turned.iter().zip(from).map(|(&turned, &held)| or_held(turned, held)),
                    );
                }
            }
        }
    }
}

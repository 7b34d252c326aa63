//! Values to rows of words and back.

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use smallvec::SmallVec;

use super::json::parse_not_finite;
use crate::error::unknown;
use crate::schema::layout::{Layout, Node, Shape, Word, pack, split, unpack, unpack_string};
use crate::schema::number::Float;
use crate::{Audience, Entity, Error, Limits, Result, Value};

impl Layout {
    /// The fields of a row that are not withheld.
    pub fn to_value(&self, row: &[Word]) -> Value {
        Value::Struct(read_fields(self.fields(), row, self.withheld(row)))
    }

    /// Appends the row that has the fields of `value`, and the rest from `old` or the defaults.
    pub fn write_value(
        &self,
        value: &Value,
        old: Option<&[Word]>,
        out: &mut Vec<Word>,
        limits: &Limits,
    ) -> Result<()> {
        let start = out.len();
        let mut write = || {
            let given = value.to_fields()?.iter().filter(|(name, _)| name != Value::WITHHELD);
            let old = old.unwrap_or(&self.root.default);
            write_fields(self.fields(), given, old, out, limits)?;
            self.end_row(None, out);
            if let Some(name) = value.get(Value::WITHHELD) {
                let audience = name.to_str()?.parse()?;
                if audience == Audience::All {
                    return Err(name
                        .mismatch("`team`, `owner` or `server`")
                        .within(Value::WITHHELD));
                }
                let whole = out.split_off(start);
                self.withhold(&whole, audience, out);
            }
            limits.check_value_words((out.len() - start) as u64)
        };
        write().map(drop).map_err(|e| e.within(self.name()))
    }
}

impl Node {
    pub(crate) fn to_value(&self, words: &[Word], withheld: Option<Audience>) -> Value {
        let mut parts = self.parts(words).map(|(part, words)| part.to_value(words, withheld));
        match &self.shape {
            Shape::Bool => Value::Bool(words[0] != 0),
            Shape::Integer(integer) if integer.signed => Value::I64(integer.value(words[0]) as i64),
            Shape::Integer(integer) => Value::U64(integer.value(words[0]) as u64),
            Shape::Floats(float, _) if float.wide => Value::F64(float.to_f64(words[0])),
            Shape::Floats(float, 1) => Value::F32(float.to_f32(words[0])),
            Shape::Floats(float, 2) => Value::Vec2(floats(*float, words)),
            Shape::Floats(float, 3) => Value::Vec3(floats(*float, words)),
            Shape::Floats(float, _) => Value::Vec4(floats(*float, words)),
            Shape::Quat(float) => Value::Quat(floats(*float, words)),
            Shape::String => Value::String(unpack_string(words)),
            Shape::Bytes => Value::Bytes(unpack(words).collect()),
            Shape::Entity => Entity::from_id(words[0] as u64).into(),
            Shape::Optional(_) => parts.next().into(),
            Shape::Enum(variants) => {
                let variant = &variants[words[0] as usize];
                Value::Enum(
                    variant.name.clone(),
                    read_fields(variant.children(), &words[1..], withheld),
                )
            }
            Shape::List(..) => parts.collect(),
            Shape::Map(entry) => {
                let (key, value) = (&entry.children()[0], &entry.children()[1]);
                let pairs = self.parts(words).map(|(_, words)| {
                    let (first, second) = words.split_at(key.span(words));
                    (key.to_value(first, withheld), value.to_value(second, withheld))
                });
                Value::Map(pairs.collect())
            }
            Shape::Struct(fields) => Value::Struct(read_fields(fields, words, withheld)),
        }
    }

    /// Appends `value`. The fields of a struct that it does not name come from `old`.
    pub(crate) fn write(
        &self,
        value: &Value,
        old: Option<&[Word]>,
        out: &mut Vec<Word>,
        limits: &Limits,
    ) -> Result<()> {
        match (&self.shape, value) {
            (Shape::Optional(_), Value::Null) => out.push(0),
            (Shape::Bool, _) => out.push(value.to_bool()?.into()),
            (Shape::Integer(integer), _) => out.push(integer.quantise(value.to_integer()?)?),
            (Shape::Floats(float, 1), _) => out.push(quantise(*float, value)?),
            (Shape::Floats(float, count), _) => {
                for part in vector(value, *count)? {
                    out.push(float.quantise_f32(part)?);
                }
            }
            (Shape::Quat(float), _) => {
                let parts = vector(value, 4)?;
                out.extend(float.quantise_quat(std::array::from_fn(|i| parts[i]))?);
            }
            (Shape::String, _) => write_bytes(value.to_str()?.as_bytes(), out, limits)?,
            (Shape::Bytes, Value::Bytes(bytes)) => write_bytes(bytes, out, limits)?,
            (Shape::Bytes, _) => {
                let text = value.to_str().map_err(|_| value.mismatch("bytes in base64"))?;
                let bytes =
                    BASE64_STANDARD.decode(text).or_else(|_| BASE64_STANDARD_NO_PAD.decode(text));
                write_bytes(&bytes.map_err(|_| value.mismatch("bytes in base64"))?, out, limits)?;
            }
            (Shape::Entity, _) => out.push(value.to_reference()?.map_or(0, Entity::id) as Word),
            (Shape::Optional(inner), _) => {
                out.push(1);
                let old = old.filter(|old| old[0] != 0).map(|old| &old[1..]);
                inner.write(value, old, out, limits)?;
            }
            (Shape::Enum(variants), _) => write_variant(variants, value, out, limits)?,
            (Shape::List(item, length), _) => {
                let items = value.to_list()?;
                if let Some(length) = length.filter(|&length| length != items.len()) {
                    return Err(value.mismatch(&format!("a list of {length}")));
                }
                write_each(items, out, limits, |value, out| item.write(value, None, out, limits))?;
            }
            (Shape::Map(_), _) => self.write_map(value, out, limits)?,
            (Shape::Struct(fields), _) => {
                let old = old.unwrap_or(&self.default);
                write_fields(fields, value.to_fields()?.iter(), old, out, limits)?;
            }
        }
        Ok(())
    }

    fn write_map(&self, value: &Value, out: &mut Vec<Word>, limits: &Limits) -> Result<()> {
        let entry = self.children()[0].children();
        let write_pair = |key, value, out: &mut Vec<Word>| {
            entry[0].write(key, None, out, limits)?;
            entry[1].write(value, None, out, limits)
        };
        let start = out.len();
        match value {
            Value::Map(pairs) => {
                write_each(pairs, out, limits, |(k, v), out| write_pair(k, v, out))?
            }
            Value::List(pairs) => {
                write_each(pairs, out, limits, |pair, out| match pair.to_list() {
                    Ok([key, value]) => write_pair(key, value, out),
                    _ => Err(pair.mismatch("a pair of key and value")),
                })?
            }
            Value::Struct(entries) => write_each(entries, out, limits, |(key, value), out| {
                entry[0].write(&key.as_str().into(), None, out, limits)?;
                entry[1].write(value, None, out, limits)
            })?,
            _ => return Err(value.mismatch("a list of pairs")),
        }
        self.end_map(&mut out[start..])
    }

    /// Puts a map that has just been written in order.
    pub(crate) fn end_map(&self, words: &mut [Word]) -> Result<()> {
        match self.sort_map(words) {
            true => Ok(()),
            false => Err(Error::invalid("the map has the same key twice")),
        }
    }
}

#[inline]
pub(crate) fn floats<const N: usize>(float: Float, words: &[Word]) -> [f32; N] {
    std::array::from_fn(|i| float.to_f32(words[i]))
}

fn read_fields(
    fields: &[Node],
    words: &[Word],
    withheld: Option<Audience>,
) -> Vec<(String, Value)> {
    split(fields, words)
        .filter(|(field, _)| withheld.is_none_or(|withheld| field.audience < withheld))
        .map(|(field, words)| (field.name.clone(), field.to_value(words, withheld)))
        .collect()
}

fn quantise(float: Float, value: &Value) -> Result<Word> {
    match value {
        Value::F32(x) => float.quantise_f32(*x),
        Value::String(text) => match parse_not_finite(text, float.wide) {
            Some(number) => quantise(float, &number),
            None if text.starts_with("NaN:") => {
                let digits = if float.wide { 16 } else { 8 };
                Err(value.mismatch(&format!("the bits of a NaN, as {digits} hex digits")))
            }
            None => Err(value.mismatch("a number")),
        },
        _ => float.quantise_any(value.to_f64()?),
    }
}

fn vector(value: &Value, count: usize) -> Result<SmallVec<[f32; 4]>> {
    const EXACT: Float = Float { wide: false, grid: None };
    let single = |part| Ok(EXACT.to_f32(quantise(EXACT, part)?));
    let parts: SmallVec<_> = match value {
        Value::Vec2(parts) => parts[..].into(),
        Value::Vec3(parts) => parts[..].into(),
        Value::Vec4(parts) | Value::Quat(parts) => parts[..].into(),
        _ => vector_parts(value, count).into_iter().flatten().map(single).collect::<Result<_>>()?,
    };
    if parts.len() != count {
        return Err(value.mismatch(&format!("{count} numbers")));
    }
    Ok(parts)
}

/// The parts of a list, or of an object of `x`, `y`, `z` and `w`, if it has just `count`.
pub(crate) fn vector_parts(value: &Value, count: usize) -> Option<SmallVec<[&Value; 4]>> {
    match value {
        Value::List(parts) if parts.len() == count => Some(parts.iter().collect()),
        Value::Struct(parts) if parts.len() == count => {
            let part =
                |axis| Some(&parts.iter().find(|(name, _)| name.eq_ignore_ascii_case(axis))?.1);
            ["x", "y", "z", "w"].into_iter().take(count).map(part).collect()
        }
        _ => None,
    }
}

pub(crate) fn write_bytes(bytes: &[u8], out: &mut Vec<Word>, limits: &Limits) -> Result<()> {
    limits.check_value_bytes(bytes.len() as u64)?;
    pack(bytes, out);
    Ok(())
}

/// Appends a count and the items, stopping as soon as they are past the limit.
pub(crate) fn write_each<I: IntoIterator<IntoIter: ExactSizeIterator>>(
    items: I,
    out: &mut Vec<Word>,
    limits: &Limits,
    mut write: impl FnMut(I::Item, &mut Vec<Word>) -> Result<()>,
) -> Result<()> {
    let (items, start) = (items.into_iter(), out.len());
    out.push(limits.check_value_words(items.len() as u64)? as Word);
    for (index, item) in items.enumerate() {
        write(item, out).map_err(|e| e.within_item(index))?;
        limits.check_value_words((out.len() - start) as u64)?;
    }
    Ok(())
}

fn write_variant(
    variants: &[Node],
    value: &Value,
    out: &mut Vec<Word>,
    limits: &Limits,
) -> Result<()> {
    let (name, given) = match value {
        Value::String(name) => (name, &[][..]),
        Value::Enum(name, fields) => (name, &fields[..]),
        Value::Struct(entries) if entries.len() == 1 => {
            let (name, fields) = &entries[0];
            (name, fields.to_fields().map_err(|e| e.within(name))?)
        }
        _ => return Err(value.mismatch("the name of a variant")),
    };
    let index = position(variants, "variant", name, 0)?;
    out.push(index as Word);
    let variant = &variants[index];
    write_fields(variant.children(), given.iter(), &variant.default, out, limits)
        .map_err(|e| e.within(name))
}

/// Finds a name, looking first at `likely`.
fn position(nodes: &[Node], what: &str, name: &str, likely: usize) -> Result<usize> {
    let found = (likely..nodes.len()).chain(0..likely).find(|&index| nodes[index].name == name);
    found.ok_or_else(|| unknown(what, name, nodes.iter().map(|node| node.name.as_str())))
}

fn write_fields<'a>(
    fields: &[Node],
    given: impl Iterator<Item = &'a (String, Value)>,
    old: &[Word],
    out: &mut Vec<Word>,
    limits: &Limits,
) -> Result<()> {
    let mut values: SmallVec<[Option<&Value>; 16]> = smallvec::smallvec![None; fields.len()];
    let mut next = 0;
    for (name, value) in given {
        next = position(fields, "field", name, next)? + 1;
        if values[next - 1].replace(value).is_some() {
            return Err(Error::invalid(format_args!("the field `{name}` is given twice")));
        }
    }
    let start = out.len();
    for ((field, old), value) in split(fields, old).zip(values) {
        match value {
            Some(value) => {
                field.write(value, Some(old), out, limits).map_err(|e| e.within(&field.name))?
            }
            None => out.extend(old),
        }
        limits.check_value_words((out.len() - start) as u64)?;
    }
    Ok(())
}

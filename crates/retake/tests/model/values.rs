//! Random values, and what may become of them in a world.

use retake::{Entity, Field, Type, Value};

use crate::dice::Dice;

type Fields = Vec<(String, Value)>;

/// A value for each field: mostly a small edit of the `old` one, as in a game.
pub fn fields(dice: &mut Dice, of: &[Field], precision: Option<f64>, old: &Value) -> Fields {
    let each = |field: &Field| {
        let old = old.get(&field.name).unwrap_or(&Value::Null);
        (field.name.clone(), value(dice, field, precision, old))
    };
    of.iter().map(each).collect()
}

fn value(dice: &mut Dice, field: &Field, precision: Option<f64>, old: &Value) -> Value {
    if (field.optional || field.ty == Type::Entity) && dice.one_in(5) {
        return Value::Null;
    }
    let old = if dice.one_in(6) { &Value::Null } else { old };
    let precision = field.precision.or(precision);
    match &field.ty {
        Type::Bool => dice.one_in(2).into(),
        Type::I64 => Value::I64(integer(dice, field, old, i64::MIN.into(), i64::MAX.into()) as i64),
        Type::U64 => Value::U64(integer(dice, field, old, 0, u64::MAX.into()) as u64),
        Type::F32 => Value::F32(singles::<1>(dice, precision, old)[0]),
        Type::F64 if precision.is_none() && dice.one_in(4) => Value::F64(f64::from_bits(
            dice.bits() & dice.pick(&[!0, 1, 1 << 63]) | dice.pick(&[0, 0x7ff << 52]),
        )),
        Type::F64 => Value::F64(number(dice, precision, parts(old).first())),
        Type::Vec2 => Value::Vec2(singles(dice, precision, old)),
        Type::Vec3 => Value::Vec3(singles(dice, precision, old)),
        Type::Vec4 => Value::Vec4(singles(dice, precision, old)),
        Type::Quat if precision.is_none() => Value::Quat(singles(dice, None, old)),
        Type::Quat => Value::Quat(rotation(dice, old)),
        Type::String => {
            let more = dice.pick(&["", "a", "door", "\0", "naïve 🎬", "exactly8", "\"\\\n"]);
            format!("{}{more}", old.to_str().unwrap_or_default()).into()
        }
        Type::Bytes => {
            let old = if let Value::Bytes(old) = old { old.clone() } else { Vec::new() };
            Value::Bytes(edit(dice, old, |dice, _| dice.bits() as u8))
        }
        Type::Entity => Entity::from_id(dice.pick(&[1, 2, 3, 9, 1 << 40, (1 << 53) - 1])).into(),
        Type::Struct(of) => Value::Struct(fields(dice, of, precision, old)),
        Type::Enum(variants) => {
            let variant = dice.pick(variants);
            let same = matches!(old, Value::Enum(name, _) if *name == variant.name);
            let old = if same { old } else { &Value::Null };
            Value::Enum(variant.name, fields(dice, &variant.fields, precision, old))
        }
        Type::List(item) => {
            let make = |dice: &mut Dice, old: Option<&Value>| {
                value(dice, item, precision, old.unwrap_or(&Value::Null))
            };
            let mut items = edit(dice, old.to_list().unwrap_or_default().to_vec(), make);
            items.resize_with(field.length.unwrap_or(items.len()), || make(dice, None));
            Value::List(items)
        }
        Type::Map(key, item) => {
            let old = if let Value::Map(old) = old { old.clone() } else { Vec::new() };
            let mut pairs = edit(dice, old, |dice, old| match old {
                Some((key, old)) => (key.clone(), value(dice, item, precision, old)),
                None => (
                    value(dice, key, None, &Value::Null),
                    value(dice, item, precision, &Value::Null),
                ),
            });
            pairs.sort_by_key(|(key, _)| key_order(key));
            pairs.dedup_by_key(|(key, _)| key.clone());
            Value::Map(pairs)
        }
        other => panic!("no values for {other:?}"),
    }
}

fn key_order(key: &Value) -> (i128, Vec<u8>) {
    match key {
        Value::Bool(flag) => ((*flag).into(), Vec::new()),
        Value::String(text) => (0, text.clone().into_bytes()),
        Value::Bytes(bytes) => (0, bytes.clone()),
        _ => (key.to_integer().unwrap(), Vec::new()),
    }
}

fn edit<T>(
    dice: &mut Dice,
    mut items: Vec<T>,
    make: impl Fn(&mut Dice, Option<&T>) -> T,
) -> Vec<T> {
    for _ in 0..dice.below(if items.is_empty() { 6 } else { 3 }) {
        let at = dice.below(items.len() + 1);
        match dice.below(4) {
            0 if at < items.len() => drop(items.remove(at)),
            1 if at < items.len() => items[at] = make(dice, Some(&items[at])),
            2 if at < items.len() => items.swap(0, at),
            _ => items.insert(at, make(dice, None)),
        }
    }
    items
}

fn integer(dice: &mut Dice, field: &Field, old: &Value, min: i128, max: i128) -> i128 {
    let (min, max) = field.range.clone().map_or((min, max), |range| range.into_inner());
    let (bits, near) = (dice.bits(), old.to_integer().unwrap_or(0) + dice.below(7) as i128 - 3);
    dice.pick(&[min, max, bits.into(), (bits as i64 >> 20).into(), near, near, near])
        .clamp(min, max)
}

fn number(dice: &mut Dice, precision: Option<f64>, old: Option<&f64>) -> f64 {
    let x = match old.filter(|old| old.is_finite()) {
        Some(old) => old + dice.pick(&[0.0, 0.01, 1.0]) * dice.signed(),
        None => dice.pick(&[0.0, 1.0, 1e3, 1e7, 1e30]) * dice.signed(),
    };
    precision.map_or(x, |step| x.clamp(-1e15 * step, 1e15 * step))
}

fn singles<const N: usize>(dice: &mut Dice, precision: Option<f64>, old: &Value) -> [f32; N] {
    std::array::from_fn(|i| match precision {
        // Subnormals, -0, infinities, and NaNs with payloads.
        None if dice.one_in(6) => f32::from_bits(
            dice.bits() as u32 & dice.pick(&[!0, 1, 1 << 31]) | dice.pick(&[0, 0xff << 23]),
        ),
        _ => number(dice, precision, parts(old).get(i)) as f32,
    })
}

fn rotation(dice: &mut Dice, old: &Value) -> [f32; 4] {
    if dice.one_in(8) {
        return dice.pick(&[[0.0, 0.0, 0.0, -1.0], [1.0, 0.0, 0.0, 0.0], [0.5, -0.5, 0.5, -0.5]]);
    }
    let old = parts(old);
    let near: [f64; 4] = std::array::from_fn(|i| old.get(i).unwrap_or(&0.0) + 0.05 * dice.signed());
    let length = near.iter().map(|part| part * part).sum::<f64>().sqrt();
    near.map(|part| (part / length) as f32)
}

fn singles_of(value: &Value) -> &[f32] {
    match value {
        Value::F32(x) => std::slice::from_ref(x),
        Value::Vec2(parts) => parts,
        Value::Vec3(parts) => parts,
        Value::Vec4(parts) | Value::Quat(parts) => parts,
        _ => &[],
    }
}

fn parts(value: &Value) -> Vec<f64> {
    match value {
        Value::F64(x) => vec![*x],
        _ => singles_of(value).iter().map(|&part| part.into()).collect(),
    }
}

/// The value with its floats as integers, so that `==` tells NaNs and zeros apart.
pub fn bits(value: &Value) -> Value {
    let each = |fields: &Fields| fields.iter().map(|(name, x)| (name.clone(), bits(x))).collect();
    match value {
        Value::F64(x) => x.to_bits().into(),
        Value::Struct(fields) => Value::Struct(each(fields)),
        Value::Enum(name, fields) => Value::Enum(name.clone(), each(fields)),
        Value::List(items) => items.iter().map(bits).collect(),
        Value::Map(pairs) => Value::Map(pairs.iter().map(|(k, v)| (bits(k), bits(v))).collect()),
        _ => match singles_of(value) {
            [] => value.clone(),
            parts => parts.iter().map(|part| part.to_bits()).collect(),
        },
    }
}

/// Checks that each field that was `set` came back as closely as its precision promises.
pub fn assert_fields_kept(of: &[Field], precision: Option<f64>, set: &Value, got: &Value) {
    for field in of {
        if let Some(set) = set.get(&field.name) {
            assert_kept(field, precision, set, got.get(&field.name).unwrap());
        }
    }
}

fn assert_kept(field: &Field, precision: Option<f64>, set: &Value, got: &Value) {
    let precision = field.precision.or(precision);
    let pairs = || parts(set).into_iter().zip(parts(got));
    let same_type = std::mem::discriminant(set) == std::mem::discriminant(got);
    let kept = match (&field.ty, set, got, precision) {
        (Type::Struct(of), Value::Struct(_), ..) => {
            assert_fields_kept(of, precision, set, got);
            true
        }
        (Type::Enum(variants), Value::Enum(name, _), Value::Enum(other, _), _) => {
            let variant = variants.iter().find(|variant| variant.name == *name).unwrap();
            assert_fields_kept(&variant.fields, precision, set, got);
            name == other
        }
        (Type::List(item), Value::List(set), Value::List(got), _) => {
            set.iter().zip(got).for_each(|(set, got)| assert_kept(item, precision, set, got));
            set.len() == got.len()
        }
        (Type::Map(_, item), Value::Map(set), Value::Map(got), _) => {
            set.iter().zip(got).for_each(|(set, got)| assert_kept(item, precision, &set.1, &got.1));
            set.iter().map(|pair| &pair.0).eq(got.iter().map(|pair| &pair.0))
        }
        (_, Value::I64(_) | Value::U64(_), ..) => {
            let error = set.to_integer::<i128>().unwrap() - got.to_integer::<i128>().unwrap();
            2.0 * error.abs() as f64 <= field.precision.unwrap_or(0.0)
        }
        (Type::Quat, .., Some(step)) => [1.0, -1.0]
            .iter()
            .any(|sign| pairs().all(|(set, got)| (set - sign * got).abs() <= 2.0 * step + 1e-7)),
        (.., Some(step)) if !parts(set).is_empty() => {
            let rounding = if field.ty == Type::F64 { 2.0 * f64::EPSILON } else { 6e-8 };
            let bound = |set: f64| step / 2.0 + (set.abs() + step) * rounding;
            pairs().all(|(set, got)| (set - got).abs() <= bound(set))
        }
        _ => bits(set) == bits(got),
    };
    assert!(same_type && kept, "set {set:?} and got {got:?}, at {precision:?}");
}

//! Whether a predicted entity was near enough to what the server had.

use std::collections::{BTreeMap, BTreeSet};
use std::f32::consts::TAU;

use foldhash::HashMap;
use retake::coding::{PartKind, RowPart};
use retake::{
    Audience, Blend, Compatibility, EntitySnapshot, Field, NoteKind, OwnedRow, Schema, Type,
};

use super::correction::Correction;
use crate::{Error, Result};

/// How far each part of a value may be off.
enum Leeway {
    Exact,
    /// The server's build lacks it.
    Ignored,
    Numbers {
        within: f32,
        kind: NumberKind,
    },
    Fields(Vec<Leeway>),
    Variants(Vec<Leeway>),
    Items(Box<Leeway>),
}

#[derive(Clone, Copy)]
enum NumberKind {
    Plain,
    /// With the size of a whole turn.
    Angle(f32),
    Quaternion,
}

/// The leeway of each component, by its place in the schema.
pub(crate) struct Tolerances(Vec<Leeway>);

/// What a field takes from the fields that enclose it.
#[derive(Clone, Copy, Default)]
struct Enclosing {
    within: f32,
    precision: Option<f64>,
    blend: Option<Blend>,
}

struct Compiler<'a> {
    /// The game's tolerances that no field has taken yet.
    unused: BTreeMap<String, f32>,
    differences: HashMap<&'a str, NoteKind>,
}

impl Tolerances {
    /// Takes the game's tolerances by path, and how the server's schema reads through this one.
    pub fn new(
        schema: &Schema,
        given: &BTreeMap<String, f32>,
        server: &Compatibility,
    ) -> Result<Self> {
        if let Some((path, within)) = given.iter().find(|it| !(0.0..=f32::MAX).contains(it.1)) {
            let reason = format_args!("the tolerance of `{path}` must be 0 or more, not {within}");
            return Err(Error::invalid(reason));
        }
        let notes = server.notes().iter().filter(|note| note.kind != NoteKind::Dropped);
        let differences = notes.map(|note| (note.path.as_str(), note.kind)).collect();
        let mut compiler = Compiler { unused: given.clone(), differences };
        let components = schema.components().map(|component| {
            let outer = compiler.enter(&component.name, Enclosing::default());
            let fields = compiler.fields(&component.fields, &component.name, outer);
            if compiler.is_lacked(&component.name) { Leeway::Ignored } else { fields }
        });
        let components = components.collect();
        match compiler.unused.keys().next() {
            None => Ok(Self(components)),
            Some(path) => Err(Error::invalid(format_args!(
                "there is a tolerance for `{path}`, which is no component or field of the schema"
            ))),
        }
    }

    /// How an entity was mispredicted, if it was. `is_own` says that this player owns it.
    pub fn compare(
        &self,
        predicted: &EntitySnapshot,
        actual: Option<&EntitySnapshot>,
        is_own: bool,
    ) -> Option<Correction> {
        if actual == Some(predicted) {
            return None;
        }
        let actual_rows = actual.map_or(&[][..], |actual| &actual.rows);
        let find = |rows, row: &OwnedRow| find_row(rows, row.row().index());
        let mut components = BTreeSet::new();
        for row in &predicted.rows {
            let is_near = match (&self.0[row.row().index()], find(actual_rows, row)) {
                (Leeway::Ignored, _) => true,
                (leeway, Some(actual)) => leeway.allows_row(row, actual),
                // The server would not send it.
                (_, None) => {
                    let clearance = if is_own { Audience::Owner } else { Audience::All };
                    row.row().definition().audience > clearance
                }
            };
            components.extend((!is_near).then(|| row.row().name()));
        }
        let missed = actual_rows.iter().filter(|row| find(&predicted.rows, row).is_none());
        components.extend(missed.map(|row| row.row().name()));
        let is_same_entity = actual.is_some_and(|actual| {
            actual.info == predicted.info && public_keys(actual).eq(public_keys(predicted))
        });
        (!is_same_entity || !components.is_empty())
            .then(|| Correction { components: components.into_iter().map(Into::into).collect() })
    }
}

fn find_row(rows: &[OwnedRow], index: usize) -> Option<&OwnedRow> {
    rows.iter().find(|row| row.row().index() == index)
}

fn public_keys(entity: &EntitySnapshot) -> impl Iterator<Item = &str> {
    entity.gone_keys.iter().filter(|(_, audience)| *audience == Audience::All).map(|key| &*key.0)
}

impl Compiler<'_> {
    fn is_lacked(&self, path: &str) -> bool {
        self.differences.get(path) == Some(&NoteKind::Defaulted)
    }

    fn enter(&mut self, path: &str, outer: Enclosing) -> Enclosing {
        Enclosing { within: self.unused.remove(path).unwrap_or(outer.within), ..outer }
    }

    fn fields(&mut self, fields: &[Field], path: &str, outer: Enclosing) -> Leeway {
        let each = |field: &Field| self.field(field, &format!("{path}.{}", field.name), outer);
        Leeway::Fields(fields.iter().map(each).collect())
    }

    /// Paths are written as a migration's notes write them.
    fn field(&mut self, field: &Field, path: &str, outer: Enclosing) -> Leeway {
        let is_named = self.unused.contains_key(path);
        let here = Enclosing {
            precision: field.precision.or(outer.precision),
            blend: field.blend.or(outer.blend),
            ..self.enter(path, outer)
        };
        // The two ends round such a field apart, so they may be a step apart with no mistake.
        let is_converted =
            matches!(self.differences.get(path), Some(NoteKind::Converted | NoteKind::Narrowed));
        let numbers = |within: f32, step: Option<f64>, kind| match within
            .max(step.filter(|_| is_converted).unwrap_or(0.0) as f32)
        {
            0.0 => Leeway::Exact,
            within => Leeway::Numbers { within, kind },
        };
        let kind = match here.blend {
            Some(Blend::Angle) => NumberKind::Angle(360.0),
            Some(Blend::Radians) => NumberKind::Angle(TAU),
            _ => NumberKind::Plain,
        };
        let leeway = match &field.ty {
            Type::I64 | Type::U64 => {
                numbers(if is_named { here.within } else { 0.0 }, field.precision, kind)
            }
            Type::F32 | Type::F64 | Type::Vec2 | Type::Vec3 | Type::Vec4 => {
                numbers(here.within, here.precision, kind)
            }
            Type::Quat => numbers(here.within, here.precision, NumberKind::Quaternion),
            Type::Struct(fields) => self.fields(fields, path, here),
            Type::Enum(variants) => Leeway::Variants(Vec::from_iter(
                variants
                    .iter()
                    .map(|each| self.fields(&each.fields, &format!("{path}.{}", each.name), here)),
            )),
            Type::List(item) => Leeway::Items(self.field(item, &format!("{path}[]"), here).into()),
            Type::Map(_, value) => {
                let value = self.field(value, &format!("{path}[]"), here);
                Leeway::Items(Leeway::Fields(vec![Leeway::Exact, value]).into())
            }
            _ => Leeway::Exact,
        };
        if self.is_lacked(path) { Leeway::Ignored } else { leeway }
    }
}

impl Leeway {
    /// A step sets whole components, where the server withholds some fields.
    fn allows_row(&self, predicted: &OwnedRow, actual: &OwnedRow) -> bool {
        let clearance = match actual.row().withheld() {
            Some(Audience::Team) => Audience::All,
            Some(Audience::Owner) => Audience::Team,
            _ => Audience::Owner,
        };
        if actual.row().is_public() {
            return self.allows(predicted.root(), actual.root());
        }
        let clearance = clearance.max(actual.row().definition().audience);
        let seen = predicted.row().seen_with(clearance).zip(actual.row().seen_with(clearance));
        seen.is_none_or(|(predicted, actual)| self.allows(predicted.root(), actual.root()))
    }

    fn allows(&self, a: RowPart<'_>, b: RowPart<'_>) -> bool {
        let mut parts = a.parts().zip(b.parts());
        let has_same_head = a.words().first() == b.words().first();
        match self {
            _ if a.words() == b.words() => true,
            Self::Ignored => true,
            Self::Exact => false,
            _ if a.kind() == PartKind::Optional => {
                has_same_head && parts.all(|(a, b)| self.allows(a, b))
            }
            Self::Numbers { within, kind } => kind.are_near(a, b, *within),
            Self::Fields(fields) => fields.iter().zip(parts).all(|(it, (a, b))| it.allows(a, b)),
            Self::Variants(variants) => {
                let variant = &variants[a.words()[0] as usize];
                has_same_head && parts.all(|(a, b)| variant.allows(a, b))
            }
            Self::Items(item) => has_same_head && parts.all(|(a, b)| item.allows(a, b)),
        }
    }
}

impl NumberKind {
    fn are_near(self, a: RowPart<'_>, b: RowPart<'_>, within: f32) -> bool {
        let all_near = |distance: &dyn Fn(f32, f32) -> f32| {
            // Two numbers that are a whole step apart may be a hair more as floats.
            let slack = |a: f32, b: f32| f32::EPSILON * (a.abs() + b.abs()).min(f32::MAX);
            a.numbers().zip(b.numbers()).all(|(a, b)| distance(a, b) <= within + slack(a, b))
        };
        match self {
            Self::Plain => all_near(&|a, b| (a - b).abs()),
            Self::Angle(turn) => {
                all_near(&|a, b| ((a - b + turn / 2.0).rem_euclid(turn) - turn / 2.0).abs())
            }
            // A quaternion and its negative are one rotation.
            Self::Quaternion => all_near(&|a, b| (a - b).abs()) || all_near(&|a, b| (a + b).abs()),
        }
    }
}

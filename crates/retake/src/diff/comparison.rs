//! The first difference between two worlds, rows or values.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::{Entity, EntityInfo, Row, Value, World};

/// Finds the first place where two worlds, rows or values differ.
///
/// Things are matched by name and compared as JSON has them, so the two schemas need not agree:
/// an `f32` equals the `f64` with its digits, NaN equals itself, and the order of fields does not
/// count. For equality bit for bit, use `==`.
///
/// ```
/// use retake::{Comparison, Value};
///
/// let score = |rounds: [u32; 2]| Value::fields([("rounds", Value::from_iter(rounds))]);
/// let mismatch = Comparison::new().values([&score([3, 5]), &score([3, 9])]).unwrap();
/// assert_eq!(mismatch.field, "rounds[1]");
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Comparison {
    whole_fields: bool,
    strict_numbers: bool,
}

/// What a [`Comparison`] found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The entity that differs, if entities were compared.
    pub entity: Option<Entity>,
    /// The path to what differs, such as `Body.position[1]`. It is empty for a value as a whole.
    ///
    /// What is in no component is `exists`, `template`, `parent`, `owner`, `key`, `key_parent`,
    /// `audience` or `gone_keys`.
    pub field: String,
    /// What each side has there, or `None` if it lacks that component, field or item.
    pub values: [Option<Value>; 2],
}

impl Comparison {
    /// One that follows a difference down to a single number or text.
    pub fn new() -> Self {
        Self::default()
    }

    /// Has it give a vector, list, map or enum whole, and not the part of it that differs.
    pub fn whole_fields(self) -> Self {
        Self { whole_fields: true, ..self }
    }

    /// Has it tell 3 from 3.0. By default they are equal, as some JSON tools write one for the other.
    pub fn strict_numbers(self) -> Self {
        Self { strict_numbers: true, ..self }
    }

    /// Compares all entities in order of id, and then the gone keys. Costs the size of both worlds.
    pub fn worlds(self, worlds: [&World; 2]) -> Option<Mismatch> {
        let infos = worlds.into_iter().flat_map(|world| world.state.infos());
        let ids: BTreeSet<Entity> = infos.map(|info| info.id).collect();
        let in_entities = ids.into_iter().find_map(|entity| self.entity(worlds, entity));
        in_entities.or_else(|| self.gone_keys(worlds))
    }

    /// Compares whether an entity exists, what it is, and then its components.
    pub fn entity(self, worlds: [&World; 2], entity: Entity) -> Option<Mismatch> {
        let mismatch = match worlds.map(|world| world.info(entity)) {
            [None, None] => None,
            [Some(a), Some(b)] if a == b => self.components(worlds, entity),
            [Some(a), Some(b)] => self.values([&describe(a), &describe(b)]),
            infos => Some(Mismatch::new("exists", infos.map(|info| Some(info.is_some().into())))),
        };
        Some(Mismatch { entity: Some(entity), ..mismatch? })
    }

    /// Compares the lists of gone keys. Each item is a home, a name and an audience.
    pub fn gone_keys(self, worlds: [&World; 2]) -> Option<Mismatch> {
        let lists = worlds.map(|world| {
            let items = world.gone_keys().map(|(key, audience)| {
                Value::List(vec![key.home.into(), (*key.name).into(), audience.name().into()])
            });
            items.collect::<Value>()
        });
        Some(self.values(lists.each_ref())?.within("gone_keys"))
    }

    /// Compares the fields of two rows. The path starts at the field, without the row's name.
    pub fn rows(self, [a, b]: [Row<'_>; 2]) -> Option<Mismatch> {
        if a.layout.holds_words_of(b.layout) && a == b {
            return None;
        }
        self.values([&a.to_value(), &b.to_value()])
    }

    /// Compares two values. Fields are taken in the first one's order.
    pub fn values(self, values: [&Value; 2]) -> Option<Mismatch> {
        match values {
            [a, b] if a == b => None,
            [Value::Struct(a), Value::Struct(b)] => in_fields([a, b], |pair| self.values(pair)),
            _ => {
                let mismatch = self.json_values(values.map(as_json).each_ref())?;
                Some(if self.whole_fields { Mismatch::whole(values.map(Some)) } else { mismatch })
            }
        }
    }

    fn components(self, worlds: [&World; 2], entity: Entity) -> Option<Mismatch> {
        let [a, b] = worlds;
        let only_in_b = b.rows(entity).filter(|row| a.row(entity, row.name()).is_none());
        a.rows(entity).chain(only_in_b).find_map(|row| {
            let mismatch = match worlds.map(|world| world.row(entity, row.name())) {
                [Some(a), Some(b)] => self.rows([a, b])?,
                rows => Mismatch::new("", rows.map(|row| row.map(Row::to_value))),
            };
            Some(mismatch.within(row.name()))
        })
    }

    /// Compares values that were read from JSON.
    fn json_values(self, values: [&Value; 2]) -> Option<Mismatch> {
        match values {
            [a, b] if a == b => None,
            [Value::Struct(a), Value::Struct(b)] => {
                in_fields([a, b], |pair| self.json_values(pair))
            }
            [Value::List(a), Value::List(b)] => (0..a.len().max(b.len())).find_map(|index| {
                let mismatch = match [a.get(index), b.get(index)] {
                    [Some(a), Some(b)] => self.json_values([a, b])?,
                    items => Mismatch::whole(items),
                };
                Some(mismatch.within(&format!("[{index}]")))
            }),
            [Value::F64(x), whole] | [whole, Value::F64(x)]
                if !self.strict_numbers && whole.to_f64().is_ok_and(|whole| whole == *x) =>
            {
                None
            }
            _ => Some(Mismatch::whole(values.map(Some))),
        }
    }
}

impl Mismatch {
    /// Puts a name before its path, for values that are a part of something larger.
    #[must_use]
    pub fn within(mut self, name: &str) -> Self {
        let is_joined = name.is_empty() || self.field.is_empty() || self.field.starts_with('[');
        self.field = format!("{name}{}{}", if is_joined { "" } else { "." }, self.field);
        self
    }

    fn new(field: &str, values: [Option<Value>; 2]) -> Self {
        Self { entity: None, field: field.to_owned(), values }
    }

    fn whole(values: [Option<&Value>; 2]) -> Self {
        Self::new("", values.map(|value| value.cloned()))
    }
}

fn in_fields(
    fields: [&[(String, Value)]; 2],
    compare: impl Fn([&Value; 2]) -> Option<Mismatch>,
) -> Option<Mismatch> {
    let [a, b] = fields.map(|side| {
        side.iter().map(|(name, value)| (name.as_str(), value)).collect::<HashMap<_, _>>()
    });
    let only_in_b = fields[1].iter().filter(|(name, _)| !a.contains_key(name.as_str()));
    fields[0].iter().chain(only_in_b).find_map(|(name, _)| {
        let mismatch = match [&a, &b].map(|side| side.get(name.as_str()).copied()) {
            [Some(a), Some(b)] => compare([a, b])?,
            sides => Mismatch::whole(sides),
        };
        Some(mismatch.within(name))
    })
}

fn describe(info: &EntityInfo) -> Value {
    let key = info.key.as_ref();
    Value::fields([
        ("template", Value::from(&*info.template)),
        ("parent", info.parent.into()),
        ("owner", info.owner.into()),
        ("key", key.map(|key| &*key.name).into()),
        ("key_parent", key.and_then(|key| key.home).into()),
        ("audience", info.audience.name().into()),
    ])
}

/// A value as it reads back from JSON, or as it is if it nests too deeply for that.
fn as_json(value: &Value) -> Value {
    serde_json::from_str(&value.to_string()).unwrap_or_else(|_| value.clone())
}

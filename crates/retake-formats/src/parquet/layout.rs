//! Which tables there are, and the columns of each.

use retake::{Definition, Field, Type};

use super::merge::Definitions;
use super::names::{Names, file_stem};
use crate::{Error, Result, sampled};

/// What a table has a row for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Content {
    Frames,
    Entities,
    Meta,
    Changes,
    Samples,
    Events,
}

pub(super) struct TableLayout {
    pub content: Content,
    /// Its name, and the game's own fields.
    pub definition: Definition,
    /// The name of its file, which no other table has.
    pub stem: String,
}

pub(super) struct Layout(pub Vec<TableLayout>);

impl Layout {
    /// Has the `chosen` tables, or all if none is.
    pub fn new(definitions: Definitions, chosen: &[String], rate: Option<f64>) -> Result<Self> {
        rate.map(sampled::check_rate).transpose()?;
        let fixed =
            [(Content::Frames, "frames"), (Content::Entities, "entities"), (Content::Meta, "meta")];
        let of_components = if rate.is_some() { Content::Samples } else { Content::Changes };
        let mut names = Names::default();
        let all: Vec<_> =
            (fixed.map(|(content, name)| (content, Definition::new(name, []))).into_iter())
                .chain(definitions.components.into_iter().map(|it| (of_components, it)))
                .chain(definitions.events.into_iter().map(|it| (Content::Events, it)))
                .map(|(content, definition)| {
                    let stem = names.take(&file_stem(&definition.name));
                    TableLayout { content, definition, stem }
                })
                .collect();
        let find = |name: &String| {
            let named = all.iter().position(|table| table.definition.name == *name);
            named.or_else(|| all.iter().position(|table| table.stem == *name)).ok_or_else(|| {
                Error::unknown("table", name, all.iter().map(|table| &*table.definition.name))
            })
        };
        let places: Vec<usize> = chosen.iter().map(find).collect::<Result<_>>()?;
        let is_kept = |(place, _): &(usize, _)| places.is_empty() || places.contains(place);
        Ok(Self(all.into_iter().enumerate().filter(is_kept).map(|(_, table)| table).collect()))
    }
}

impl Content {
    /// The columns before the game's own.
    pub fn leading(self) -> Vec<Field> {
        let ids = || Type::list(Type::Entity);
        let own = match self {
            Self::Meta => return fields([("key", Type::String), ("value", Type::String)]),
            Self::Frames => fields([("gap", Type::Bool), ("teleport", ids()), ("stale", ids())]),
            Self::Entities => fields([
                ("entity", Type::Entity),
                ("change", Type::String),
                ("template", Type::String),
                ("parent", Type::Entity),
                ("owner", Type::U64),
                ("key", Type::String),
                ("audience", Type::String),
            ]),
            Self::Changes => fields([("entity", Type::Entity), ("removed", Type::Bool)]),
            Self::Samples => fields([("entity", Type::Entity)]),
            Self::Events => fields([("subject", Type::Entity)]),
        };
        [fields([("tick", Type::I64), ("time", Type::F64)]), own].concat()
    }

    /// The columns that say whose a row is. They come last, so that the game's fields keep their names.
    pub fn trailing(self) -> Vec<Field> {
        let mut all = fields([
            ("template", Type::String),
            ("owner", Type::U64),
            ("owner_name", Type::String),
            ("owner_team", Type::U64),
        ]);
        all.split_off(match self {
            Self::Frames | Self::Meta => 4,
            Self::Entities => 2,
            Self::Changes | Self::Samples | Self::Events => 0,
        })
    }
}

fn fields<const N: usize>(columns: [(&str, Type); N]) -> Vec<Field> {
    columns.map(|(name, ty)| Field::new(name, ty)).into()
}

//! Which tables a replay has, and the rows that a frame adds to them.

use std::collections::HashMap;
use std::path::Path;

use retake::{Change, Definition, EntityInfo, Field, Frame, Meta, Row, Schema, Type, Value};

use super::names::{Names, file_stem};
use super::table::Table;
use crate::{Error, Result};

const FRAMES: usize = 0;
const ENTITIES: usize = 1;
const META: usize = 2;

pub(super) struct Tables {
    all: Vec<Table>,
    components: HashMap<String, usize>,
    events: HashMap<String, usize>,
    buffered: usize,
    budget: usize,
}

impl Tables {
    pub fn new(schema: &Schema, folder: &Path, budget: usize) -> Result<Self> {
        let mut all = Vec::new();
        let mut names = Names::default();
        let mut add = |name: &str, fixed: &[Field], own: &[Field]| {
            let path = folder.join(names.take(&file_stem(name)) + ".parquet");
            all.push(Table::create(path, name, fixed, own)?);
            Ok::<_, Error>(all.len() - 1)
        };
        let timed = |more: &[(&str, Type)]| -> Vec<Field> {
            let columns =
                [("tick", Type::I64), ("time", Type::F64)].into_iter().chain(more.to_vec());
            columns.map(|(name, ty)| Field::new(name, ty)).collect()
        };
        let ids = || Type::list(Type::Entity);
        add("frames", &timed(&[("gap", Type::Bool), ("teleport", ids()), ("stale", ids())]), &[])?;
        let about_entity = timed(&[
            ("entity", Type::Entity),
            ("change", Type::String),
            ("template", Type::String),
            ("parent", Type::Entity),
            ("owner", Type::U64),
            ("key", Type::String),
            ("audience", Type::String),
        ]);
        add("entities", &about_entity, &[])?;
        add("meta", &["key", "value"].map(|name| Field::new(name, Type::String)), &[])?;
        let mut add_own = |fixed: &[Field], it: &Definition| {
            add(&it.name, fixed, &it.fields).map(|table| (it.name.clone(), table))
        };
        let fixed = timed(&[("entity", Type::Entity), ("removed", Type::Bool)]);
        let components =
            schema.components().map(|it| add_own(&fixed, it)).collect::<Result<_>>()?;
        let fixed = timed(&[("subject", Type::Entity)]);
        let events = schema.events().map(|it| add_own(&fixed, it)).collect::<Result<_>>()?;
        Ok(Self { all, components, events, buffered: 0, budget })
    }

    pub fn add(&mut self, frame: Frame<'_>) -> Result<()> {
        let tick = || Value::from(frame.tick());
        let time = || Value::from(frame.time().as_micros() as f64 / 1e6);
        let [teleport, stale] =
            [frame.teleported(), frame.stale()].map(|it| it.iter().copied().collect());
        self.push(FRAMES, &[tick(), time(), frame.follows_gap().into(), teleport, stale], None)?;
        let about = |change: &str, info: &EntityInfo| {
            [
                tick(),
                time(),
                info.id.into(),
                change.into(),
                (*info.template).into(),
                info.parent.into(),
                info.owner.into(),
                info.key.as_ref().map(|key| &*key.name).into(),
                info.audience.name().into(),
            ]
        };
        for change in frame.changes().iter() {
            match change {
                Change::Spawned(info) => self.push(ENTITIES, &about("spawn", info), None),
                Change::Entered(info) => self.push(ENTITIES, &about("enter", info), None),
                Change::Relinked { new, .. } => self.push(ENTITIES, &about("relink", new), None),
                Change::Left(info) => self.push(ENTITIES, &about("leave", info), None),
                Change::Despawned(info) => self.push(ENTITIES, &about("despawn", info), None),
                Change::Added { entity, new } | Change::Changed { entity, new, .. } => {
                    let fixed = [tick(), time(), entity.into(), false.into()];
                    self.push(find(&self.components, new)?, &fixed, Some(new))
                }
                Change::Removed { entity, old } => {
                    let fixed = [tick(), time(), entity.into(), true.into()];
                    self.push(find(&self.components, old)?, &fixed, None)
                }
                _ => Ok(()),
            }?;
        }
        for event in frame.events() {
            let fixed = [tick(), time(), event.subject().into()];
            self.push(find(&self.events, event.row())?, &fixed, Some(event.row()))?;
        }
        Ok(())
    }

    pub fn finish(mut self, meta: &Meta) -> Result<()> {
        for (key, value) in meta.iter() {
            self.push(META, &[key.into(), value.to_string().into()], None)?;
        }
        self.all.into_iter().try_for_each(Table::finish)
    }

    fn push(&mut self, table: usize, fixed: &[Value], own: Option<Row<'_>>) -> Result<()> {
        let own = own.map_or(Value::Struct(Vec::new()), Row::to_value);
        self.buffered += self.all[table].push(fixed, own.to_fields()?)?;
        if self.buffered > self.budget {
            // Quiet tables wait, or they would be cut into tiny row groups. They hold half at most.
            let small = self.budget / 2 / self.all.len();
            for table in self.all.iter_mut().filter(|table| table.buffered > small) {
                self.buffered -= table.buffered;
                table.flush()?;
            }
        }
        Ok(())
    }
}

fn find(tables: &HashMap<String, usize>, row: Row<'_>) -> Result<usize> {
    let missing = || Error::invalid(format_args!("`{}` is not in the replay's schema", row.name()));
    tables.get(row.name()).copied().ok_or_else(missing)
}

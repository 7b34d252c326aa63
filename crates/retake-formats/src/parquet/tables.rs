//! Which tables a replay has, and when their rows are written.

use std::path::Path;

use retake::{Definition, Field, Meta, Schema, Type, Value};

use super::names::{Names, file_stem};
use super::rows::{Directory, META};
use super::table::Table;
use crate::{Error, Result};

pub(super) struct Tables {
    all: Vec<Table>,
    buffered: usize,
    budget: usize,
}

impl Tables {
    pub fn new(schema: &Schema, folder: &Path, budget: usize) -> Result<(Self, Directory)> {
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
        Ok((Self { all, buffered: 0, budget }, Directory { components, events }))
    }

    pub fn finish(mut self, meta: &Meta) -> Result<()> {
        for (key, value) in meta.iter() {
            self.push(META, &[key.into(), value.to_string().into()], &Value::Struct(Vec::new()))?;
        }
        self.all.into_iter().try_for_each(Table::finish)
    }

    pub fn push(&mut self, table: usize, fixed: &[Value], own: &Value) -> Result<()> {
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

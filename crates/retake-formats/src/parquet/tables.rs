//! The tables of one replay, and when their rows are written.

use retake::{Replay, Value};

use super::layout::{Content, Layout, TableLayout};
use super::rows::TableRow;
use super::table::{Sink, Table};
use crate::Result;
use crate::owners::Owners;

pub(super) struct Tables {
    all: Vec<Table>,
    /// The column `replay`, if there is one.
    replay_name: Option<Value>,
    pub owners: Owners,
    buffered: usize,
    budget: usize,
}

impl Tables {
    pub fn new(
        layout: &Layout,
        replay: &Replay,
        replay_name: Option<&str>,
        budget: usize,
        sink: impl Fn(&TableLayout) -> Sink,
    ) -> Result<Self> {
        let create = |table: &TableLayout| {
            let (schema, name) = (replay.schema(), &table.definition.name);
            let own = match table.content {
                Content::Changes | Content::Samples => schema.component(name).ok(),
                Content::Events => schema.event(name).ok(),
                Content::Frames | Content::Entities | Content::Meta => None,
            };
            Table::new(table, own.map(|it| &it.fields[..]), replay_name.is_some(), sink(table))
        };
        Ok(Self {
            all: layout.0.iter().map(create).collect::<Result<_>>()?,
            replay_name: replay_name.map(Value::from),
            owners: Owners::at_start(replay),
            buffered: 0,
            budget,
        })
    }

    pub fn push(&mut self, row: TableRow) -> Result<()> {
        let player = self.owners.name_and_team(row.owner);
        self.add(row, player)
    }

    /// Like `push`, for a row whose owner is to be named from another list.
    pub fn push_with(&mut self, row: TableRow, owners: &Owners) -> Result<()> {
        let player = owners.name_and_team(row.owner);
        self.add(row, player)
    }

    fn add(&mut self, row: TableRow, [name, team]: [Value; 2]) -> Result<()> {
        let trailing = [row.template.as_deref().into(), row.owner.into(), name, team];
        let leading = self.replay_name.iter().chain(&row.leading);
        self.buffered += self.all[row.table].push(leading, row.own, &trailing)?;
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

    /// Writes the rest. A table with no rows is written only if it `keeps_empty`.
    pub fn finish(self, keeps_empty: bool) -> Result<Vec<Sink>> {
        let kept = self.all.into_iter().filter(|table| keeps_empty || table.has_rows);
        kept.map(Table::finish).collect()
    }
}

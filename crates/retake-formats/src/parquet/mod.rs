//! A replay as a folder of typed tables, for DuckDB, Polars or Spark.
//!
//! `docs/analytics.md` describes the tables.

mod column;
mod dataset;
mod layout;
mod merge;
mod names;
mod rows;
mod shape;
mod table;
mod tables;
mod workers;

use std::fmt;
use std::path::Path;

use retake::{Frame, Replay};

pub use self::dataset::{Dataset, Report};
use self::layout::{Layout, TableLayout};
use self::merge::Definitions;
use self::rows::{Directory, FrameRows};
use self::table::Sink;
use self::tables::Tables;
use crate::damage::{DamageReport, skip_damage};
use crate::pass::Visit;
use crate::{Pass, Result, sampled};

const BUFFER_BYTES: usize = 64 << 20;

/// Writes a table for each component and event, and the tables `entities`, `frames` and `meta`.
#[must_use]
pub struct Exporter<'a> {
    progress: Box<dyn FnMut(u64, u64) + 'a>,
    on_damage: Option<DamageReport<'a>>,
    pass: Pass,
    buffer_bytes: usize,
    tables: Vec<String>,
    rate: Option<f64>,
}

impl fmt::Debug for Exporter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exporter")
            .field("skips_damage", &self.on_damage.is_some())
            .field("pass", &self.pass)
            .field("buffer_bytes", &self.buffer_bytes)
            .field("tables", &self.tables)
            .field("rate", &self.rate)
            .finish_non_exhaustive()
    }
}

impl Default for Exporter<'_> {
    fn default() -> Self {
        Self {
            progress: Box::new(|_, _| {}),
            on_damage: None,
            pass: Pass::new(),
            buffer_bytes: BUFFER_BYTES,
            tables: Vec::new(),
            rate: None,
        }
    }
}

impl<'a> Exporter<'a> {
    /// Makes an exporter that fails on damage.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reports the frames done and their total.
    pub fn progress(self, progress: impl FnMut(u64, u64) + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Sets the threads and the memory that decode. The output does not depend on them.
    pub fn pass(self, pass: Pass) -> Self {
        Self { pass, ..self }
    }

    /// Goes on past each damaged span, after telling `report` of it.
    pub fn skip_damage(self, report: impl FnMut(&retake::Error) + 'a) -> Self {
        Self { on_damage: Some(Box::new(report)), ..self }
    }

    /// Sets how much of all tables waits in memory to become row groups. The default is 64 MiB.
    pub fn buffer_bytes(self, bytes: usize) -> Self {
        Self { buffer_bytes: bytes, ..self }
    }

    /// Writes only the tables with these names, or all if there are none.
    pub fn tables(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { tables: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Gives each component a row for each entity this many times a second, blended as in
    /// playback, in place of a row for each change.
    pub fn rate(self, samples_per_second: impl Into<Option<f64>>) -> Self {
        Self { rate: samples_per_second.into(), ..self }
    }

    /// Writes the tables into a folder that exists. It fails rather than replace a file.
    pub fn export(self, replay: &Replay, folder: impl AsRef<Path>) -> Result<()> {
        let path = |table: &TableLayout| folder.as_ref().join(format!("{}.parquet", table.stem));
        let layout = self.layout(replay)?;
        let tables =
            Tables::new(&layout, replay, None, self.buffer_bytes, |it| Sink::file(path(it)))?;
        self.fill(replay, &layout, tables)?.finish(true).map(drop)
    }

    /// Makes one table in memory, as the bytes of its file.
    pub fn table(self, replay: &Replay, name: &str) -> Result<Vec<u8>> {
        let this = self.tables([name]);
        let layout = this.layout(replay)?;
        let tables =
            Tables::new(&layout, replay, None, this.buffer_bytes, |_| Sink::Memory(Vec::new()))?;
        let sinks = this.fill(replay, &layout, tables)?.finish(true)?;
        Ok(sinks.into_iter().find_map(Sink::into_bytes).unwrap_or_default())
    }

    fn layout(&self, replay: &Replay) -> Result<Layout> {
        Layout::new(Definitions::of(replay.schema()), &self.tables, self.rate)
    }

    fn fill(mut self, replay: &Replay, layout: &Layout, mut tables: Tables) -> Result<Tables> {
        let directory = Directory::new(layout, replay.schema());
        let has_changes = directory.takes_frames();
        if let Some(rate) = self.rate.filter(|_| !directory.sampled.is_empty()) {
            // The pass below meets the same damage, which is to be reported once.
            let ignore: DamageReport<'a> = Box::new(|_| {});
            let mut unreported = self.on_damage.is_some().then_some(ignore);
            let on_damage = if has_changes { &mut unreported } else { &mut self.on_damage };
            sampled::play(replay, rate, on_damage, &mut self.progress, |sample| {
                directory.rows_of_sample(sample, |row| tables.push_with(row, sample.owners))
            })?;
        }
        if has_changes {
            self.add_frames(replay, &directory, &mut tables)?;
        }
        directory.rows_of_meta(replay.meta(), |row| tables.push(row))?;
        Ok(tables)
    }

    fn add_frames(
        &mut self,
        replay: &Replay,
        directory: &Directory,
        tables: &mut Tables,
    ) -> Result<()> {
        let prepare = |frame: Frame<'_>| {
            let rows = FrameRows::of(frame, directory);
            let bytes = rows.as_ref().map_or(0, FrameRows::bytes);
            (rows, bytes)
        };
        let mut done = 0;
        self.pass.visit(replay, prepare, |visit| {
            match visit {
                Visit::Frame(frame) => {
                    tables.owners.update(frame.meta().players());
                    directory.rows_of(frame, |row| tables.push(row))?;
                }
                Visit::Prepared(rows) => {
                    let FrameRows { players, rows } = rows?;
                    tables.owners.update(players);
                    rows.into_iter().try_for_each(|row| tables.push(row))?;
                }
                Visit::Damage(error) => return skip_damage(error, &mut self.on_damage),
            }
            done += 1;
            (self.progress)(done, replay.frames());
            Ok(())
        })
    }
}

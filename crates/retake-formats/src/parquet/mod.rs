//! A replay as a folder of typed tables, for DuckDB, Polars or Spark.
//!
//! `docs/analytics.md` describes the tables.

mod column;
mod names;
mod rows;
mod shape;
mod table;
mod tables;

use std::fmt;
use std::path::Path;

use retake::{Frame, Replay};

use self::rows::FrameRows;
use self::tables::Tables;
use crate::damage::{DamageReport, skip_damage};
use crate::pass::Visit;
use crate::{Pass, Result};

/// Writes a table for each component and event, and the tables `entities`, `frames` and `meta`.
#[must_use]
pub struct Exporter<'a> {
    progress: Box<dyn FnMut(u64, u64) + 'a>,
    on_damage: Option<DamageReport<'a>>,
    pass: Pass,
    buffer_bytes: usize,
}

impl fmt::Debug for Exporter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exporter")
            .field("skips_damage", &self.on_damage.is_some())
            .field("pass", &self.pass)
            .field("buffer_bytes", &self.buffer_bytes)
            .finish_non_exhaustive()
    }
}

impl Default for Exporter<'_> {
    fn default() -> Self {
        Self {
            progress: Box::new(|_, _| {}),
            on_damage: None,
            pass: Pass::new(),
            buffer_bytes: 64 << 20,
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

    /// Writes the tables into a folder that exists. It fails rather than replace a file.
    pub fn export(mut self, replay: &Replay, folder: impl AsRef<Path>) -> Result<()> {
        let (mut tables, directory) =
            Tables::new(replay.schema(), folder.as_ref(), self.buffer_bytes)?;
        let prepare = |frame: Frame<'_>| {
            let rows = FrameRows::of(frame, &directory);
            let bytes = rows.as_ref().map_or(0, FrameRows::bytes);
            (rows, bytes)
        };
        let mut done = 0;
        self.pass.visit(replay, prepare, |visit| {
            match visit {
                Visit::Frame(frame) => {
                    directory
                        .rows_of(frame, |table, fixed, own| tables.push(table, fixed, &own))?;
                }
                Visit::Prepared(rows) => {
                    rows?
                        .iter()
                        .try_for_each(|(table, fixed, own)| tables.push(table, fixed, own))?;
                }
                Visit::Damage(error) => return skip_damage(error, &mut self.on_damage),
            }
            done += 1;
            (self.progress)(done, replay.frames());
            Ok(())
        })?;
        tables.finish(replay.meta())
    }
}

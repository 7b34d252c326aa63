//! A replay as a folder of typed tables, for DuckDB, Polars or Spark.
//!
//! `docs/analytics.md` describes the tables.

mod column;
mod names;
mod shape;
mod table;
mod tables;

use std::fmt;
use std::path::Path;

use retake::{Player, Replay};

use self::tables::Tables;
use crate::Result;
use crate::damage::{DamageReport, skip_damage};

/// Writes a table for each component and event, and the tables `entities`, `frames` and `meta`.
#[must_use]
pub struct Exporter<'a> {
    progress: Box<dyn FnMut(u64, u64) + 'a>,
    on_damage: Option<DamageReport<'a>>,
    buffer_bytes: usize,
}

impl fmt::Debug for Exporter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exporter")
            .field("skips_damage", &self.on_damage.is_some())
            .field("buffer_bytes", &self.buffer_bytes)
            .finish_non_exhaustive()
    }
}

impl Default for Exporter<'_> {
    fn default() -> Self {
        Self { progress: Box::new(|_, _| {}), on_damage: None, buffer_bytes: 64 << 20 }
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
        let mut tables = Tables::new(replay.schema(), folder.as_ref(), self.buffer_bytes)?;
        let mut player = Player::untyped(replay);
        let mut done = 0;
        loop {
            match player.step() {
                Ok(Some(frame)) => tables.add(frame)?,
                Ok(None) => return tables.finish(replay.meta()),
                Err(error) => {
                    skip_damage(error, &mut self.on_damage)?;
                    continue;
                }
            }
            done += 1;
            (self.progress)(done, replay.frames());
        }
    }
}

//! Many replays as one set of tables.

use std::fs::{self, File};
use std::io::Seek;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use retake::{ErrorKind, Limits, Replay};

use super::layout::{Layout, TableLayout};
use super::merge::Definitions;
use super::names::file_stem;
use super::table::{Sink, Table};
use super::tables::Tables;
use super::workers::map_in_order;
use super::{BUFFER_BYTES, Exporter};
use crate::import::{head_of, is_replay};
use crate::{Error, Importer, Pass, Result, sampled};

/// Writes many replays as one set of tables, each with a column `replay`, on all cores.
///
/// A table is a folder, with a file for each replay that has rows for it. Those files all have the
/// same columns, even if the replays' schemas differ, so a reader takes them with one glob.
///
/// ```no_run
/// use retake_formats::parquet::{Dataset, Report};
///
/// let mut season = Dataset::new().tables(["Goal"]);
/// for (name, path) in retake_formats::find_replays("matches")? {
///     season = season.replay(name, path);
/// }
/// std::fs::create_dir("season")?;
/// season.export("season", |report| {
///     if let Report::Failure { replay, error } = report {
///         eprintln!("{replay} is left out: {error}");
///     }
///     Ok(())
/// })?;
/// # Ok::<(), retake::Error>(())
/// ```
#[derive(Debug, Default)]
#[must_use]
pub struct Dataset {
    members: Vec<Member>,
    tables: Vec<String>,
    rate: Option<f64>,
    threads: Option<NonZero<usize>>,
    limits: Limits,
}

/// What a [`Dataset`] has to say while it is written.
#[derive(Debug)]
pub enum Report<'a> {
    /// Each replay counts twice: it is opened, and later written.
    Progress {
        /// The steps that are done.
        done: u64,
        /// All steps.
        total: u64,
    },
    /// A replay is unfinished or damaged, and the tables have what can be read of it.
    Warning {
        /// Its name.
        replay: &'a str,
        /// What is wrong.
        error: &'a Error,
    },
    /// A replay is left out.
    Failure {
        /// Its name.
        replay: &'a str,
        /// Why.
        error: &'a Error,
    },
}

#[derive(Clone, Debug)]
struct Member {
    number: usize,
    name: String,
    path: PathBuf,
}

/// How one step with one replay went.
struct Outcome<T> {
    result: Result<T>,
    warnings: Vec<Error>,
}

/// Counts the steps, and passes on what there is to say of each.
struct Reporter<F> {
    report: F,
    done: u64,
    total: u64,
}

impl Dataset {
    /// Makes one with no replays.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a replay, or any file that an [`Importer`] takes. `name` goes in the column `replay`.
    pub fn replay(mut self, name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        let number = self.members.len();
        self.members.push(Member { number, name: name.into(), path: path.into() });
        self
    }

    /// Writes only the tables with these names, or all if there are none.
    pub fn tables(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { tables: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Samples the components, as [`Exporter::rate`] does.
    pub fn rate(self, samples_per_second: impl Into<Option<f64>>) -> Self {
        Self { rate: samples_per_second.into(), ..self }
    }

    /// Sets the most threads that work. The default is one for each core.
    pub fn threads(self, threads: impl Into<Option<NonZero<usize>>>) -> Self {
        Self { threads: threads.into(), ..self }
    }

    /// Sets the limits on each replay.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Writes the tables into an empty folder, and returns each one's name and its own folder.
    ///
    /// A file that cannot be read is reported, and the others go on. It fails if none can be read,
    /// if the tables cannot be written, or if `report` does.
    pub fn export(
        self,
        folder: impl AsRef<Path>,
        report: impl FnMut(Report<'_>) -> Result<()>,
    ) -> Result<Vec<(String, PathBuf)>> {
        self.rate.map(sampled::check_rate).transpose()?;
        let folder = folder.as_ref();
        let threads = self.threads.or_else(|| std::thread::available_parallelism().ok());
        let threads = threads.map_or(1, NonZero::get);
        let mut reporter = Reporter { report, done: 0, total: 2 * self.members.len() as u64 };

        // The columns depend on every schema, and that of a foreign file is known only once it is imported.
        let imports = tempfile::Builder::new().prefix(".imports").tempdir_in(folder)?;
        let (mut definitions, mut readable) = (Definitions::default(), Vec::new());
        let open =
            |member: &Member| Outcome::of(|warnings| self.open(member, imports.path(), warnings));
        map_in_order(&self.members, threads, open, |member, outcome| {
            match reporter.step(member, outcome)? {
                Some((path, own)) => {
                    definitions.merge(own);
                    readable.push(Member { path, ..member.clone() });
                }
                None => reporter.done += 1,
            }
            Ok(())
        })?;
        if readable.is_empty() {
            return Err(Error::invalid("there is no replay that can be read"));
        }

        let layout = Layout::new(definitions, &self.tables, self.rate)?;
        layout.0.iter().try_for_each(|table| fs::create_dir(folder.join(&table.stem)))?;
        let pass = Pass::new().threads(threads / readable.len());
        let write = |member: &Member| {
            Outcome::of(|warnings| self.write(member, &layout, folder, pass, warnings))
        };
        map_in_order(&readable, threads, write, |member, outcome| match outcome.result {
            // A full disk is no fault of this replay, and would cost all the others too.
            Err(error) if error.kind() == ErrorKind::Io => Err(error.at(&member.name)),
            _ => reporter.step(member, outcome).map(drop),
        })?;
        (reporter.report)(Report::Progress { done: reporter.total, total: reporter.total })?;
        layout.0.iter().map(|table| finish_folder(table, folder)).collect()
    }

    /// Imports a file if it is no replay. Returns where the replay is, and its schema.
    fn open(
        &self,
        member: &Member,
        imports: &Path,
        warnings: &mut Vec<Error>,
    ) -> Result<(PathBuf, Definitions)> {
        let (mut file, mut path) = (File::open(&member.path)?, member.path.clone());
        let head = head_of(&mut file)?;
        file.rewind()?;
        if !is_replay(&head) {
            path = imports.join(member.number.to_string());
            let importer = Importer::new().limits(self.limits);
            importer
                .warnings(|it| warnings.push(it.clone()))
                .import(file, File::create_new(&path)?)?;
        }
        let replay = self.reopen(&path)?;
        if !replay.is_complete() && warnings.is_empty() {
            warnings.push(Error::invalid("the recording is unfinished"));
        }
        Ok((path, Definitions::of(replay.schema())))
    }

    /// Not by its path, which errors would then name.
    fn reopen(&self, path: &Path) -> Result<Replay> {
        Replay::builder().limits(self.limits).from_reader(File::open(path)?)
    }

    fn write(
        &self,
        member: &Member,
        layout: &Layout,
        folder: &Path,
        pass: Pass,
        warnings: &mut Vec<Error>,
    ) -> Result<()> {
        let file = format!("{:05}-{}.parquet", member.number, file_stem(&member.name));
        let path = |table: &TableLayout| folder.join(&table.stem).join(&file);
        let written = self.reopen(&member.path).and_then(|replay| {
            let tables = Tables::new(layout, &replay, Some(&member.name), BUFFER_BYTES, |it| {
                Sink::file(path(it))
            })?;
            let exporter = Exporter::new().pass(pass).rate(self.rate);
            let exporter = exporter.skip_damage(|damage| warnings.push(damage.clone()));
            exporter.fill(&replay, layout, tables)?.finish(false).map(drop)
        });
        if written.is_err() {
            layout.0.iter().map(path).filter(|it| it.exists()).try_for_each(fs::remove_file)?;
        }
        written
    }
}

/// Gives a table that has no rows an empty file, so that its glob still matches.
fn finish_folder(table: &TableLayout, parent: &Path) -> Result<(String, PathBuf)> {
    let folder = parent.join(&table.stem);
    if fs::read_dir(&folder)?.next().is_none() {
        Table::new(table, None, true, Sink::file(folder.join("empty.parquet")))?.finish()?;
    }
    Ok((table.definition.name.clone(), folder))
}

impl<T> Outcome<T> {
    fn of(work: impl FnOnce(&mut Vec<Error>) -> Result<T>) -> Self {
        let mut warnings = Vec::new();
        Self { result: work(&mut warnings), warnings }
    }
}

impl<F: FnMut(Report<'_>) -> Result<()>> Reporter<F> {
    fn step<T>(&mut self, member: &Member, outcome: Outcome<T>) -> Result<Option<T>> {
        let replay = &member.name;
        for error in &outcome.warnings {
            (self.report)(Report::Warning { replay, error })?;
        }
        if let Err(error) = &outcome.result {
            (self.report)(Report::Failure { replay, error })?;
        }
        self.done += 1;
        (self.report)(Report::Progress { done: self.done, total: self.total })?;
        Ok(outcome.result.ok())
    }
}

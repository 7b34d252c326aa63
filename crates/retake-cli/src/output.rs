//! Where a command writes. A file appears whole or not at all.

use std::error::Error;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;
use tempfile::TempPath;

use crate::exit::Exit;
use crate::interrupt;

#[derive(clap::Args)]
pub struct Destination {
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Replace OUT if it exists
    #[arg(short, long)]
    force: bool,
}

impl Destination {
    pub fn new(path: &Path, force: bool) -> Self {
        Self { output: path.to_owned(), force }
    }

    pub fn is_stdout(&self) -> bool {
        self.output == Path::new("-")
    }

    pub fn has_extension(&self, extension: &str) -> bool {
        self.output.extension().is_some_and(|it| it == extension)
    }

    /// Like [`write`](Self::write), for a folder of tables.
    pub fn write_folder(&self, work: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        if self.is_stdout() {
            bail!("tables cannot go to standard output: name a folder with -o");
        }
        crate::folder::write(&self.output, self.force, work)
    }

    /// For commands that write a replay.
    pub fn refuse_terminal(&self) -> Result<()> {
        if self.is_stdout() && io::stdout().is_terminal() {
            bail!("a replay is binary, and standard output is a terminal: name a file with -o");
        }
        Ok(())
    }

    /// Runs `work`, and keeps what it wrote only if it succeeds. Refusals come before the work.
    pub fn write(&self, work: impl FnOnce(Output) -> Result<()>) -> Result<()> {
        self.write_through(|target| interrupt::guard(|| create_beside(target)), work)
    }

    /// Like [`write`](Self::write), for work that deals with Ctrl-C itself.
    pub fn write_unguarded(&self, work: impl FnOnce(Output) -> Result<()>) -> Result<()> {
        self.write_through(|target| create_beside(target).map(|(_, made)| made), work)
    }

    fn write_through(
        &self,
        create: impl FnOnce(&Path) -> io::Result<(File, TempPath)>,
        work: impl FnOnce(Output) -> Result<()>,
    ) -> Result<()> {
        if self.is_stdout() {
            return work(Output::stdout());
        }
        let name = self.output.display().to_string();
        let output = |file: File| Output { name: name.clone(), sink: Box::new(file) };
        let cannot_write = || format!("cannot write {name}");
        let exists = || anyhow!("{name} exists: pass --force to replace it");
        let old = fs::metadata(&self.output).ok();
        match &old {
            Some(old) if old.is_dir() => bail!("{name} is a folder: name a file to write"),
            // A rename would put a file in place of the device or pipe.
            Some(old) if !old.is_file() => {
                return work(output(File::create(&self.output).with_context(cannot_write)?));
            }
            _ if !self.force && self.output.symlink_metadata().is_ok() => return Err(exists()),
            _ if name.ends_with(std::path::is_separator) => {
                bail!("{name} names a folder: name a file to write")
            }
            _ => {}
        }
        // Through a link, it is the file behind it that is replaced.
        let target = fs::canonicalize(&self.output).unwrap_or_else(|_| self.output.clone());
        let (file, path) = create(&target).with_context(cannot_write)?;
        work(output(file.try_clone().with_context(cannot_write)?))?;
        if let Some(old) = old {
            // Some file systems have no permissions to keep.
            _ = file.set_permissions(old.permissions());
        }
        retake::stream::sync(&file).with_context(cannot_write)?;
        drop(file);
        match if self.force { path.persist(&target) } else { path.persist_noclobber(&target) } {
            Err(refusal) if refusal.error.kind() == io::ErrorKind::AlreadyExists => Err(exists()),
            renamed => renamed.map_err(|refusal| refusal.error).with_context(cannot_write),
        }
    }
}

fn create_beside(target: &Path) -> io::Result<(PathBuf, (File, TempPath))> {
    let folder = target.parent().unwrap_or(Path::new("."));
    // `tempfile` would make it private to its owner, where a plain file follows the umask.
    let made = tempfile::Builder::new()
        .prefix(".retake-")
        .suffix(".tmp")
        .make_in(folder, |path| File::create_new(path));
    made.map(|file| (file.path().to_owned(), file.into_parts()))
}

/// A writer whose errors name it.
pub struct Output {
    name: String,
    sink: Box<dyn Write + Send>,
}

impl Output {
    pub fn stdout() -> Self {
        Self { name: "standard output".to_owned(), sink: Box::new(io::stdout()) }
    }

    fn blame(&self, error: &io::Error) -> io::Error {
        io::Error::new(error.kind(), WriteFailure(format!("cannot write {}: {error}", self.name)))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sink.write(bytes).map_err(|e| self.blame(&e))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush().map_err(|e| self.blame(&e))
    }
}

/// Marks an [`Output`]'s errors, as a broken connection to a server has the kind of a closed pipe too.
#[derive(Debug)]
struct WriteFailure(String);

impl fmt::Display for WriteFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Error for WriteFailure {}

/// Whether it says that an [`Output`]'s reader has left.
pub fn is_closed_pipe(error: &(dyn Error + 'static)) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| {
        error.kind() == io::ErrorKind::BrokenPipe
            && error.get_ref().is_some_and(|cause| cause.is::<WriteFailure>())
    })
}

pub fn json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

pub fn print(bytes: impl AsRef<[u8]>) -> io::Result<()> {
    let mut out = Output::stdout();
    out.write_all(bytes.as_ref())?;
    out.flush()
}

/// Prints a report. The exit code is the answer, whether or not anyone reads it.
pub fn answer(yes: bool, report: String) -> Result<Exit> {
    match print(report) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(if yes { Exit::Success } else { Exit::No }),
    }
}

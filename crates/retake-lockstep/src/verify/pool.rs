use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use serde::Serialize;

use super::finding::Finding;
use super::worker;
use crate::{Error, Result, Simulation, Verdict};

/// Verifies files from strangers, each in a process of its own with limits on time and memory.
///
/// The workers are copies of the running program, so this is a whole verifier:
///
/// ```no_run
/// # fn program<Game: retake_lockstep::Simulation>() {
/// # let _main = || -> std::process::ExitCode {
/// retake_lockstep::Verifier::init::<Game>().run(std::env::args_os().skip(1))
/// # }; }
/// ```
///
/// A worker contains the rules' mistakes. It is no sandbox: it has the rights of the service.
#[derive(Clone, Debug)]
#[must_use]
pub struct Verifier {
    time_limit: Duration,
    memory_limit: u64,
    workers: usize,
    command: Option<(PathBuf, Vec<OsString>)>,
}

impl Verifier {
    /// Makes a verifier for a game. **Call it first in `main`**, before arguments are read: in a
    /// worker, this call does the work and never returns.
    pub fn init<S: Simulation>() -> Self {
        worker::serve_if_asked::<S>();
        Self {
            time_limit: Duration::from_secs(30),
            memory_limit: 1 << 30,
            workers: thread::available_parallelism().map_or(1, NonZero::get),
            command: None,
        }
    }

    /// Sets the real time that a worker gets. The default is 30 s.
    ///
    /// Leave room for a replay that is not valid, whose worker reruns it four times.
    pub fn time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// Sets the bytes of memory that a worker gets. The default is 1 GiB. It holds on Linux only.
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self { memory_limit: bytes, ..self }
    }

    /// Sets how many files of a batch are verified at once. The default is one for each core.
    pub fn workers(self, workers: usize) -> Self {
        Self { workers: workers.max(1), ..self }
    }

    /// Has another program be the worker, such as the build that has a replay's older rules.
    ///
    /// With those arguments, it must reach its own [`init`](Self::init).
    pub fn worker_command(
        self,
        program: impl Into<PathBuf>,
        arguments: impl IntoIterator<Item: Into<OsString>>,
    ) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self { command: Some((program.into(), arguments)), ..self }
    }

    /// Judges one file. Whatever is wrong with the file is a verdict, not an error.
    ///
    /// A verdict that blames the player stands only if a second process comes to the same.
    pub fn verify(&self, file: impl AsRef<Path>) -> Result<Verdict> {
        let first = self.in_worker(file.as_ref())?;
        let Some(tick) = first.verdict.accuses_at() else { return Ok(first.verdict) };
        let second = self.in_worker(file.as_ref())?;
        Ok(if second.verdict.agrees() || second.verdict.accuses_at().is_some() && second != first {
            Verdict::Nondeterministic { tick, difference: None }
        } else {
            second.verdict
        })
    }

    /// Judges files side by side, and gives the verdicts in the same order.
    pub fn verify_all(&self, files: &[impl AsRef<Path>]) -> Result<Vec<Verdict>> {
        let mut verdicts = Vec::with_capacity(files.len());
        self.for_each(files, |_, verdict| {
            verdicts.push(verdict?);
            Result::<()>::Ok(())
        })?;
        Ok(verdicts)
    }

    /// Judges files, and prints a line of JSON for each, in order: its `file` and its [`Verdict`].
    ///
    /// The exit code is 0 if all are valid, 1 if any is not, and 2 if they could not be judged.
    pub fn run(&self, files: impl IntoIterator<Item: AsRef<Path>>) -> ExitCode {
        #[derive(Serialize)]
        struct Line<'a> {
            file: &'a str,
            #[serde(flatten)]
            verdict: Verdict,
        }
        let files: Vec<_> = files.into_iter().collect();
        if files.is_empty() {
            eprintln!("error: name the replay files to verify");
            return ExitCode::from(2);
        }
        let mut all_valid = true;
        let printed = self.for_each(&files, |file, verdict| -> crate::Fallible {
            let line = Line { file: &file.to_string_lossy(), verdict: verdict? };
            all_valid &= line.verdict.is_valid();
            Ok(writeln!(io::stdout(), "{}", serde_json::to_string(&line)?)?)
        });
        match printed {
            Ok(()) => ExitCode::from(u8::from(!all_valid)),
            Err(error) => {
                eprintln!("error: {error}");
                ExitCode::from(2)
            }
        }
    }

    /// Reports each verdict once those before it have been.
    fn for_each<E>(
        &self,
        files: &[impl AsRef<Path>],
        mut report: impl FnMut(&Path, Result<Verdict>) -> Result<(), E>,
    ) -> Result<(), E> {
        let files: Vec<&Path> = files.iter().map(AsRef::as_ref).collect();
        let taken = AtomicUsize::new(0);
        thread::scope(|scope| {
            let (sender, verdicts) = mpsc::channel();
            for sender in vec![sender; self.workers.min(files.len())] {
                let files = &files;
                let taken = &taken;
                scope.spawn(move || {
                    let mut next = || taken.fetch_add(1, Ordering::Relaxed);
                    std::iter::repeat_with(&mut next)
                        .map_while(|index| Some((index, self.verify(files.get(index)?))))
                        .try_for_each(|judged| sender.send(judged).map_err(drop))
                });
            }
            let mut early = BTreeMap::new();
            let mut due = 0;
            for (index, verdict) in verdicts {
                early.insert(index, verdict);
                while let Some(verdict) = early.remove(&due) {
                    report(files[due], verdict)?;
                    due += 1;
                }
            }
            Ok(())
        })
    }

    fn in_worker(&self, file: &Path) -> Result<Finding> {
        if file.as_os_str().as_encoded_bytes().contains(&0) {
            return Ok(Verdict::Unreadable { reason: "its name holds a NUL".into() }.into());
        }
        let (program, arguments) = match &self.command {
            Some((program, arguments)) => (program.clone(), &arguments[..]),
            None => (this_program().map_err(Error::Worker)?, &[][..]),
        };
        let mut command = Command::new(&program);
        command.args(arguments);
        worker::run(command, file, self.time_limit, self.memory_limit).map_err(|error| {
            Error::Worker(io::Error::new(error.kind(), format!("{}: {error}", program.display())))
        })
    }
}

/// On Linux it stays this build, with these rules, even once an update has replaced the file.
fn this_program() -> io::Result<PathBuf> {
    let running = Path::new("/proc/self/exe");
    if cfg!(target_os = "linux") && running.exists() {
        Ok(running.into())
    } else {
        env::current_exe()
    }
}

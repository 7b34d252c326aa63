//! One rerun in a process of its own: both ends of that.
//!
//! The job goes in the environment. The rules may print anything, so the worker's own lines start
//! with a mark that no replay can know.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, PipeReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{env, process, thread};

use super::examine_file;
use super::finding::Finding;
use crate::{Simulation, Verdict};

const FILE: &str = "RETAKE_WORKER_FILE";
const MARK: &str = "RETAKE_WORKER_MARK";
const MEMORY: &str = "RETAKE_WORKER_MEMORY";

const READY: &str = "ready";
/// How long a program may take to become a worker. It is not counted against the replay.
const STARTUP: Duration = Duration::from_secs(30);
/// An abridged verdict fits.
const MAX_LINE_BYTES: u64 = 4 << 20;
/// How much of a dead worker's output is kept.
const LAST_LINES: usize = 4;
const LAST_LINE_CHARS: usize = 300;

/// If this process was started as a worker, does the job and exits.
pub(super) fn serve_if_asked<S: Simulation>() {
    let (Some(file), Ok(mark)) = (env::var_os(FILE), env::var(MARK)) else { return };
    // Its input closes when the service dies, however that happens.
    thread::spawn(|| {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        process::exit(1);
    });
    let memory = env::var(MEMORY).ok().and_then(|bytes| bytes.parse().ok());
    if let Err(error) = limit_memory(memory.unwrap_or(u64::MAX)) {
        eprintln!("cannot limit its memory: {error}");
        process::exit(1);
    }
    say(&mark, READY);
    let finding = examine_file::<S>(Path::new(&file));
    say(&mark, &serde_json::to_string(&finding).unwrap_or_default());
    process::exit(0);
}

fn say(mark: &str, text: &str) {
    // Both streams share the pipe, so both are held.
    let mut out = io::stdout().lock();
    let _err = io::stderr().lock();
    _ = writeln!(out, "\n{mark}{text}").and_then(|()| out.flush());
}

#[cfg(target_os = "linux")]
fn limit_memory(bytes: u64) -> io::Result<()> {
    use rlimit::Resource;
    // Unlike the address space, this leaves out what an allocator only reserves.
    let bytes = bytes.min(Resource::DATA.get()?.1);
    Resource::DATA.set(bytes, bytes)?;
    // A batch of crashes must not fill the disk.
    Resource::CORE.set(0, 0)
}

#[cfg(not(target_os = "linux"))]
fn limit_memory(_: u64) -> io::Result<()> {
    Ok(())
}

enum Heard {
    Said(String),
    /// The output closed, with these last words.
    Closed(String),
}

/// Has a new worker judge a file. An error means that it never got as far as the file.
pub(super) fn run(
    mut command: Command,
    file: &Path,
    time: Duration,
    memory: u64,
) -> io::Result<Finding> {
    let mark = format!("{:016x}:", RandomState::new().hash_one(0));
    let (output, sink) = io::pipe()?;
    command.env(FILE, file).env(MARK, &mark).env(MEMORY, memory.to_string());
    command.env("RUST_BACKTRACE", "0").stdin(Stdio::piped());
    let mut worker = Worker(command.stdout(sink.try_clone()?).stderr(sink).spawn()?);
    // It holds our copies of the pipe, which would keep that from closing.
    drop(command);
    let (sender, heard) = mpsc::channel();
    thread::Builder::new().spawn(move || listen(output, &mark, &sender))?;

    match heard.recv_timeout(STARTUP) {
        Ok(Heard::Said(text)) if text == READY => {}
        other => {
            let words = if let Ok(Heard::Closed(words)) = other { words } else { String::new() };
            let reason = format!("`Verifier::init` must come first in `main`. It said: {words:?}");
            return Err(io::Error::other(reason));
        }
    }
    let crashed = |reason| Finding::from(Verdict::Crashed { reason });
    Ok(match heard.recv_timeout(time) {
        Ok(Heard::Said(text)) => serde_json::from_str(&text)
            .unwrap_or_else(|error| crashed(format!("its verdict cannot be read: {error}"))),
        Ok(Heard::Closed(words)) => crashed(match worker.status() {
            Some(status) if words.is_empty() => status.to_string(),
            Some(status) => format!("{words} ({status})"),
            None => words,
        }),
        Err(RecvTimeoutError::Timeout) => Verdict::TimedOut { seconds: time.as_secs_f64() }.into(),
        Err(RecvTimeoutError::Disconnected) => crashed("its output was lost".into()),
    })
}

/// Reads in bounded memory, however much is printed.
fn listen(output: PipeReader, mark: &str, heard: &Sender<Heard>) {
    let mut output = BufReader::new(output);
    let mut line = Vec::new();
    let mut last = VecDeque::new();
    while output.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|n| n > 0) {
        let text = String::from_utf8_lossy(&line);
        let text = text.trim();
        if let Some(said) = text.strip_prefix(mark) {
            _ = heard.send(Heard::Said(said.to_owned()));
        } else if !text.is_empty() {
            last.push_back(text.chars().take(LAST_LINE_CHARS).collect::<String>());
            last.drain(..last.len().saturating_sub(LAST_LINES));
        }
        line.clear();
    }
    _ = heard.send(Heard::Closed(Vec::from(last).join("\n")));
}

/// Is ended and reaped when dropped.
struct Worker(Child);

impl Worker {
    /// How it ended. Its output closes a moment before that can be known.
    fn status(&mut self) -> Option<ExitStatus> {
        let start = Instant::now();
        while start.elapsed() < Duration::from_secs(1) {
            if let Some(status) = self.0.try_wait().ok()? {
                return Some(status);
            }
            thread::sleep(Duration::from_millis(1));
        }
        None
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

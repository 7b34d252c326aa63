//! Opens what a command reads.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Cursor, IsTerminal, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, bail};
use retake::{Attachment, Audience, ErrorKind, Limits, Replay, Schema};
use retake_formats::{Format, jsonl};

use crate::{remote, terminal};

/// A file, a server's URL for a replay, or standard input for `-`.
pub struct Input {
    pub name: String,
    url: Option<String>,
    file: Option<File>,
    /// Known for a regular file, which can also seek.
    pub length: Option<u64>,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        if path == "-" {
            if io::stdin().is_terminal() {
                bail!(
                    "`-` reads standard input, but that is a terminal: pipe a file in, or name it"
                );
            }
            return Ok(Self {
                name: "standard input".to_owned(),
                url: None,
                file: None,
                length: None,
            });
        }
        if let Some(url) = path.to_str().filter(|text| remote::is_url(text)) {
            let name = remote::shown(url);
            return Ok(Self { name, url: Some(url.to_owned()), file: None, length: None });
        }
        let name = path.display().to_string();
        if path.is_dir() {
            bail!("{name}: it is a folder, not a file");
        }
        let file = File::open(path).with_context(|| name.clone())?;
        let length = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        Ok(Self { name, url: None, file: Some(file), length })
    }

    /// Takes enough of its start to tell the format.
    pub fn head(&mut self) -> Result<Vec<u8>> {
        let mut head = Vec::new();
        if self.url.is_some() {
            return Ok(head);
        }
        self.take(Format::HEAD_BYTES as u64)
            .read_to_end(&mut head)
            .with_context(|| self.name.clone())?;
        Ok(head)
    }

    /// Opens it as a replay, after `head` has been taken.
    pub fn into_replay(mut self, mut head: Vec<u8>, limits: Limits) -> Result<Replay> {
        if let Some(url) = &self.url {
            return remote::client(limits)?.open(url).map_err(remote::explain);
        }
        let format = Format::detect(&head);
        let builder = Replay::builder().limits(limits);
        let replay = match self.file.take_if(|_| self.length.is_some()) {
            Some(mut file) => {
                file.rewind()?;
                builder.from_reader(file)
            }
            // A pipe cannot seek.
            None => {
                self.read_to_end(&mut head)?;
                builder.from_reader(Cursor::new(head))
            }
        };
        match (replay, format) {
            (Err(error), Some(format)) if error.kind() == ErrorKind::NotAReplay => {
                bail!("it is {format}, not a Retake replay: convert it with `retake import` first")
            }
            (replay, _) => Ok(replay?),
        }
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.file {
            Some(file) => file.read(buffer),
            None if self.url.is_some() => Err(io::Error::other("expected a file, not a URL")),
            None => io::stdin().read(buffer),
        }
    }
}

/// The schema of a replay or of JSON Lines.
pub fn read_schema(path: &Path, limits: Limits) -> Result<Schema> {
    let mut input = Input::open(path)?;
    let name = input.name.clone();
    let head = input.head()?;
    match Format::detect(&head) {
        Some(Format::JsonLines) => {
            jsonl::schema(head.as_slice().chain(input), &limits).context(name)
        }
        _ => Ok(input.into_replay(head, limits).context(name)?.schema().clone()),
    }
}

/// An open replay, with the name that messages give it.
pub struct Source {
    pub name: String,
    pub replay: Replay,
}

impl Source {
    pub fn open(path: &Path, limits: Limits) -> Result<Self> {
        let mut input = Input::open(path)?;
        let name = input.name.clone();
        let head = input.head()?;
        let replay = input.into_replay(head, limits).with_context(|| name.clone())?;
        Ok(Self { name, replay })
    }

    /// Warns of what opening found wrong, and returns a function that warns of further damage.
    pub fn warn(&self) -> impl FnMut(&retake::Error) {
        let mut seen = Seen::default();
        let mut warn = move |damage: &retake::Error| {
            if seen.is_new(damage) {
                terminal::warn(format_args!("{}: {damage}", self.name));
            }
        };
        self.replay.damage().iter().for_each(&mut warn);
        if !self.replay.is_complete() {
            terminal::warn(format_args!("{}: {}", self.name, unfinished(self.replay.last_tick())));
        }
        if let Some(dropped) = dropped(&self.replay) {
            terminal::warn(format_args!("{}: {dropped}", self.name));
        }
        warn
    }

    /// Warns of each attachment that an output lacks.
    pub fn warn_of_attachments(&self, is_left_out: impl Fn(&Attachment) -> bool, reason: &str) {
        for attachment in self.replay.attachments().filter(is_left_out) {
            let name = attachment.name();
            terminal::warn(format_args!(
                "{}: the attachment `{name}` is left out: {reason}",
                self.name
            ));
        }
    }

    /// Warns of each attachment that a public clip lacks.
    pub fn warn_of_hidden_attachments(&self) {
        let is_hidden = |attachment: &Attachment| attachment.audience() != Audience::All;
        self.warn_of_attachments(is_hidden, "it was not stored for the audience `all`");
    }
}

/// Says how many ticks the recorder dropped, if it dropped any.
pub fn dropped(replay: &Replay) -> Option<String> {
    let ticks = Some(replay.dropped_ticks()).filter(|&ticks| ticks > 0)?;
    Some(format!("the recorder fell behind and dropped {}", terminal::count(ticks, "tick")))
}

pub fn unfinished(last_tick: Option<u64>) -> String {
    match last_tick {
        Some(tick) => format!(
            "the recording is unfinished; any ticks after {tick} are lost, unless it is still live"
        ),
        None => "the recording is unfinished; all its ticks are lost, unless it is still live"
            .to_owned(),
    }
}

/// Damage that opening found is met again in play, and is to be reported once.
#[derive(Default)]
pub struct Seen(HashSet<String>);

impl Seen {
    pub fn is_new(&mut self, damage: &retake::Error) -> bool {
        self.0.insert(damage.to_string())
    }
}

use std::collections::BTreeMap;
use std::io::Write;
use std::marker::PhantomData;
use std::path::Path;
use std::time::Duration;

use retake::{Mode, Recorder, RecorderBuilder};
use serde::Serialize;

use crate::layout::{self, Layout, Start};
use crate::recorder::Keeps;
use crate::run::Run;
use crate::{Error, InputRecorder, Result, Simulation};

/// Settings for an [`InputRecorder`].
#[must_use]
pub struct InputRecorderBuilder<S> {
    keeps: Keeps,
    block_duration: Duration,
    replaces_existing: bool,
    pub(crate) mode: Mode,
    pub(crate) meta: BTreeMap<String, serde_json::Result<serde_json::Value>>,
    simulation: PhantomData<fn() -> S>,
}

retake::debug_as_name!([S] InputRecorderBuilder<S>);

impl<S: Simulation> InputRecorderBuilder<S> {
    pub(crate) fn new() -> Self {
        Self {
            keeps: Keeps { hash_every: 60, save_every: 0, state: false },
            block_duration: Duration::from_secs(1),
            replaces_existing: false,
            mode: Mode::Background,
            meta: BTreeMap::new(),
            simulation: PhantomData,
        }
    }

    /// Sets the ticks between state hashes, or 0 for none. The default is 60.
    ///
    /// The tick that ends the match and those that are saved are hashed in any case.
    pub fn hash_every(mut self, ticks: u64) -> Self {
        self.keeps.hash_every = ticks;
        self
    }

    /// Sets the ticks between saved states, which is about the most that a seek reruns. The default is
    /// 0, for none.
    pub fn save_every(mut self, ticks: u64) -> Self {
        self.keeps.save_every = ticks;
        self
    }

    /// Sets whether the state track is recorded too, which plays with no rules. By default not.
    pub fn state(mut self, state: bool) -> Self {
        self.keeps.state = state;
        self
    }

    /// Sets the game time between flushes, which is what a crash can lose. The default is 1 s.
    ///
    /// Inputs are so small that a longer time makes a much smaller file.
    pub fn block_duration(self, block_duration: Duration) -> Self {
        Self { block_duration, ..self }
    }

    /// Puts a metadata key in the header. `rules`, `seed` and `result` are the recording's own.
    pub fn meta(mut self, key: &str, value: impl Serialize) -> Self {
        self.meta.insert(key.to_owned(), serde_json::to_value(value));
        self
    }

    /// Has [`create`](Self::create) delete a file that is at its path, and not move it aside.
    pub fn replace_existing(self) -> Self {
        Self { replaces_existing: true, ..self }
    }

    /// Starts a match and records it to a new file, which is synced to the disk every few seconds.
    ///
    /// A file that is at the path moves to the first free name, such as `match.1.retake`.
    pub fn create(
        self,
        path: impl AsRef<Path>,
        seed: u64,
        setup: S::Setup,
    ) -> Result<InputRecorder<S>> {
        self.launch(seed, setup, |recorder| recorder.create(path))
    }

    /// Starts a match and records it to any sink.
    pub fn start<W: Write + Send + 'static>(
        self,
        sink: W,
        seed: u64,
        setup: S::Setup,
    ) -> Result<InputRecorder<S, W>> {
        self.launch(seed, setup, |recorder| recorder.start(sink))
    }

    fn launch<W>(
        self,
        seed: u64,
        setup: S::Setup,
        open: impl FnOnce(RecorderBuilder) -> retake::Result<Recorder<W>>,
    ) -> Result<InputRecorder<S, W>> {
        let mut layout = Layout::of::<S>()?;
        let start = layout.round(&Start { setup })?;
        let run = Run::start(seed, &start.setup)?;
        let schema = match self.keeps.state {
            true => layout.full.clone(),
            false => layout.bare::<S>(self.keeps.save_every > 0)?,
        };
        let mut recorder = Recorder::builder(&schema).mode(self.mode).queue_bytes(64 << 20);
        if self.replaces_existing {
            recorder = recorder.replace_existing();
        }
        for (key, value) in self.meta {
            check_meta_key(&key)?;
            let blame = |e| Error::Malformed(format!("metadata key `{key}`: {e}"));
            recorder = recorder.meta(&key, value.map_err(blame)?);
        }
        let recorder = recorder.meta(layout::RULES, S::RULES).meta(layout::SEED, seed);
        let recorder = open(recorder.block_duration(self.block_duration))?;
        InputRecorder::over(recorder, &schema, layout, self.keeps, run, &start)
    }
}

pub(crate) fn check_meta_key(key: &str) -> Result<()> {
    if [layout::RULES, layout::SEED, layout::RESULT].contains(&key) {
        return Err(Error::Malformed(format!("the metadata key `{key}` is set by the recording")));
    }
    Ok(())
}

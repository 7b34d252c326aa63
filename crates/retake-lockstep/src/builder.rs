use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;
use std::marker::PhantomData;
use std::path::Path;
use std::time::Duration;

use retake::{Mode, Recorder, RecorderBuilder};
use serde::Serialize;

use crate::layout::{self, Schemas, Start, check_meta_key};
use crate::recorder::Extras;
use crate::run::Run;
use crate::{Error, InputRecorder, Result, Simulation};

/// Settings for an [`InputRecorder`].
#[must_use]
pub struct InputRecorderBuilder<S> {
    extras: Extras,
    block_duration: Duration,
    replaces_existing: bool,
    pub(crate) mode: Mode,
    pub(crate) meta: BTreeMap<String, serde_json::Result<serde_json::Value>>,
    simulation: PhantomData<fn() -> S>,
}

impl<S> fmt::Debug for InputRecorderBuilder<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InputRecorderBuilder")
            .field("extras", &self.extras)
            .field("block_duration", &self.block_duration)
            .field("meta_keys", &self.meta.keys().collect::<Vec<_>>())
            .finish_non_exhaustive()
    }
}

impl<S: Simulation> InputRecorder<S> {
    /// Starts on a recording.
    pub fn builder() -> InputRecorderBuilder<S> {
        InputRecorderBuilder {
            extras: Extras { hash_every: 60, save_every: 0, state: false },
            block_duration: Duration::from_secs(1),
            replaces_existing: false,
            mode: Mode::Background,
            meta: BTreeMap::new(),
            simulation: PhantomData,
        }
    }
}

impl<S: Simulation> InputRecorderBuilder<S> {
    /// Sets the ticks between state hashes, or 0 for none. The default is 60.
    ///
    /// The tick that ends the match and those that are saved are hashed in any case.
    pub fn hash_every(mut self, ticks: u64) -> Self {
        self.extras.hash_every = ticks;
        self
    }

    /// Sets the ticks between saved states, which is about the most that a seek reruns. The default is
    /// 0, for none.
    pub fn save_every(mut self, ticks: u64) -> Self {
        self.extras.save_every = ticks;
        self
    }

    /// Sets whether the state track is recorded too, which plays with no rules. By default not.
    pub fn state(mut self, state: bool) -> Self {
        self.extras.state = state;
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
        let mut schemas = Schemas::of::<S>()?;
        let start = schemas.round(&Start { setup })?;
        let run = Run::start(seed, &start.setup)?;
        let schema = match self.extras.state {
            true => schemas.full.clone(),
            false => schemas.bare::<S>(self.extras.save_every > 0)?,
        };
        let mut recorder = Recorder::builder(&schema).mode(self.mode).queue_bytes(64 << 20);
        if self.replaces_existing {
            recorder = recorder.replace_existing();
        }
        for (key, value) in self.meta {
            check_meta_key(&key)?;
            let blame = |e| Error::malformed(format!("metadata key `{key}`: {e}"));
            recorder = recorder.meta(&key, value.map_err(blame)?);
        }
        let recorder = recorder.meta(layout::RULES, S::RULES).meta(layout::SEED, seed);
        let recorder = open(recorder.block_duration(self.block_duration))?;
        InputRecorder::over(recorder, &schema, schemas, self.extras, run, &start)
    }
}

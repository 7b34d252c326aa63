use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use retake::log_loss;
use retake::{Audience, Flusher, Frame, Recorder, Schema, World};
use serde::Serialize;

use crate::hash::hash;
use crate::input_log::too_long;
use crate::layout::{self, Hash, Input, Save, Schemas, Start, check_meta_key};
use crate::run::Run;
use crate::{Error, Result, Simulation, Tick};

const TAKEN: &str = "only `finish` takes the recorder";

/// A match that is being played and recorded.
///
/// It owns the simulation, so nothing reaches the rules without reaching the file. Writing is done
/// on another thread. No input is ever dropped: if 64 MiB wait for the disk, so does `end_tick`.
///
/// Dropping it, as a panic that unwinds does too, [finishes](Self::finish) the recording.
pub struct InputRecorder<S: Simulation, W = File> {
    run: Run<S>,
    tick: Tick,
    pub(crate) schemas: Schemas,
    extras: Extras,
    /// Present until `finish` takes it.
    recorder: Option<Recorder<W>>,
    /// What is written.
    track: World,
    /// What the game is shown.
    view: World,
    /// Whether the open tick holds anything that `finish` would lose.
    pending: bool,
    pub(crate) concludes_on_drop: bool,
    /// Set once a tick has been left half done, after which the file would not verify.
    failure: Option<Cow<'static, str>>,
}

impl<S: Simulation, W> fmt::Debug for InputRecorder<S, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InputRecorder")
            .field("rules", &S::RULES)
            .field("tick", &self.run.next)
            .field("extras", &self.extras)
            .field("failure", &self.failure)
            .finish_non_exhaustive()
    }
}

/// What is kept besides the inputs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extras {
    pub hash_every: u64,
    pub save_every: u64,
    pub state: bool,
}

impl<S: Simulation, W> InputRecorder<S, W> {
    pub(crate) fn over(
        recorder: Recorder<W>,
        schema: &Schema,
        schemas: Schemas,
        extras: Extras,
        run: Run<S>,
        start: &Start<S::Setup>,
    ) -> Result<Self> {
        let mut track = World::new(schema);
        let view = World::new(&schemas.game);
        track.emit(start)?;
        Ok(Self {
            run,
            tick: Tick::watched(0, &schemas.game),
            schemas,
            extras,
            recorder: Some(recorder),
            track,
            view,
            pending: true,
            concludes_on_drop: true,
            failure: None,
        })
    }

    /// The simulation, with every input so far applied.
    pub fn simulation(&self) -> &S {
        &self.run.simulation
    }

    /// The tick that inputs now go to.
    pub fn tick(&self) -> u64 {
        self.run.next
    }

    /// Whether the match has an outcome.
    pub fn is_over(&self) -> bool {
        self.run.is_over()
    }

    /// Checks an input, applies it and records it.
    ///
    /// The rules get it as the file will hold it, rounded to any precision. After an
    /// [`Illegal`](Error::Illegal) error nothing has changed, and the match can go on.
    pub fn input(&mut self, player: u64, input: S::Input) -> Result<()> {
        let input = self.round(player, input)?;
        self.rounded_input(&input)
    }

    /// Runs the rest of the tick and records it. The frame is the one that playback will give.
    ///
    /// The tick that ends the match is its last. Another is an [`Over`](Error::Over) error.
    pub fn end_tick(&mut self) -> Result<Frame<'_>> {
        let world = self.record_tick()?;
        self.view.copy_from(&world)?;
        Ok(self.view.end_tick())
    }

    /// Sets a metadata key, as of this tick.
    pub fn set_meta(&mut self, key: &str, value: impl Serialize) -> Result<()> {
        check_meta_key(key)?;
        Ok(self.recorder_mut().set_meta(key, value)?)
    }

    /// Stores a named file with no audience, as [`Recorder::attach`] does.
    pub fn attach(&mut self, name: &str, bytes: impl Into<Vec<u8>>) -> Result<()> {
        Ok(self.recorder_mut().attach(name, bytes)?)
    }

    /// Stores a named file for an audience, as [`Recorder::attach_for`] does.
    pub fn attach_for(
        &mut self,
        name: &str,
        bytes: impl Into<Vec<u8>>,
        audience: Audience,
        owner: Option<u64>,
    ) -> Result<()> {
        Ok(self.recorder_mut().attach_for(name, bytes, audience, owner)?)
    }

    /// Makes the ticks that have ended durable, as [`Recorder::flush`] does.
    pub fn flush(&self, timeout: Duration) -> Result<()> {
        Ok(self.flusher().flush(timeout)?)
    }

    /// A handle that flushes from any thread.
    pub fn flusher(&self) -> Flusher {
        self.recorder.as_ref().expect(TAKEN).flusher()
    }

    /// Ends a tick that has inputs, claims the result, and gives the sink back.
    ///
    /// A match that is not over claims `null`.
    pub fn finish(mut self) -> Result<W> {
        self.concludes_on_drop = false;
        self.conclude()?;
        Ok(self.recorder.take().expect(TAKEN).finish()?)
    }

    fn conclude(&mut self) -> Result<()> {
        self.check_health()?;
        if self.pending {
            self.record_tick()?;
        }
        let outcome = self.run.simulation.outcome();
        Ok(self.recorder_mut().set_meta(layout::RESULT, outcome)?)
    }

    fn recorder_mut(&mut self) -> &mut Recorder<W> {
        self.recorder.as_mut().expect(TAKEN)
    }

    /// An input that no file can hold, such as NaN where there is a precision, is illegal too.
    pub(crate) fn round(&mut self, player: u64, input: S::Input) -> Result<Input<S::Input>> {
        self.schemas.round(&Input { player, input }).map_err(|error| Error::Illegal {
            tick: self.run.next,
            player: Some(player),
            reason: error.to_string(),
            source: error.into(),
        })
    }

    pub(crate) fn rounded_input(&mut self, input: &Input<S::Input>) -> Result<()> {
        self.guarded(|this| {
            this.run.input(input.player, &input.input, &mut this.tick)?;
            this.pending = true;
            Ok(this.track.emit(input)?)
        })
    }

    /// Whether the last tick of the match is recorded.
    pub(crate) fn has_ended(&self) -> bool {
        self.run.length.is_some()
    }

    /// Returns the world after the tick, with its events still open.
    pub(crate) fn record_tick(&mut self) -> Result<World> {
        if self.has_ended() {
            return Err(Error::Over);
        }
        self.guarded(|this| {
            let Self { run, track, extras, schemas, recorder, .. } = this;
            let number = run.next;
            let mut tick =
                std::mem::replace(&mut this.tick, Tick::watched(number + 1, &schemas.game));
            run.end_tick(&mut tick)?;
            let world = run.capture(tick, &schemas.game)?;
            if extras.state {
                track.copy_from(&world)?;
            }

            let due = |every: u64| every > 0 && number.is_multiple_of(every);
            let saves = due(extras.save_every) && number > 0;
            if run.length.is_some() || saves || due(extras.hash_every) {
                track.emit(&Hash { hash: hash(&world) })?;
            }
            if saves {
                track.emit(&Save { state: run.simulation.save() })?;
            }
            recorder.as_mut().expect(TAKEN).record(track.end_tick())?;
            this.pending = false;
            Ok(world)
        })
    }

    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.check_health()?;
        if self.run.next >= S::MAX_TICKS {
            return Err(too_long::<S>(self.run.next));
        }
        // It stays if the rules panic.
        self.failure = Some("the rules panicked".into());
        let outcome = work(self);
        let failure = outcome.as_ref().err().filter(|it| !matches!(it, Error::Illegal { .. }));
        self.failure = failure.map(|error| error.to_string().into());
        outcome
    }

    fn check_health(&self) -> Result<()> {
        let stopped = |cause: &str| Error::Stopped(cause.to_owned());
        self.failure.as_deref().map(stopped).map_or(Ok(()), Err)
    }
}

impl<S: Simulation, W> Drop for InputRecorder<S, W> {
    fn drop(&mut self) {
        // After a failure, which the game was told of, the file plays but claims no result.
        if self.concludes_on_drop && self.failure.is_none() {
            // A second panic would end the process before the ticks in the queue are written.
            if let Ok(Err(error)) = catch_unwind(AssertUnwindSafe(|| self.conclude())) {
                log_loss(format_args!("a dropped input recorder claims no result: {error}"));
            }
        }
    }
}

//! New recordings of old inputs.

use std::io::Write;

use retake::{Meta, Mode, Player, Replay};

use crate::input_log::InputLog;
use crate::layout::check_meta_key;
use crate::{Error, InputRecorder, InputRecorderBuilder, Result, Simulation, verify};

/// Verifies a replay, and writes it again with the state track, so that it outlives its rules.
///
/// Metadata and attachments are kept. Saved states are not, as the state track seeks without them.
/// A replay that is neither valid nor merely unfinished is an [`Unverified`](Error::Unverified)
/// error, and nothing is written.
pub fn add_state<S: Simulation, W: Write + Send + 'static>(replay: &Replay, sink: W) -> Result<W> {
    match verify::<S>(replay) {
        verdict if verdict.agrees() => InputRecorder::<S>::builder().state(true).redo(replay, sink),
        verdict => Err(Error::Unverified(Box::new(verdict))),
    }
}

impl<S: Simulation> InputRecorderBuilder<S> {
    /// Plays the seed, setup and inputs of a replay as a new match, under the present rules.
    ///
    /// Its hashes, state and result are ignored and made anew, which is what edited inputs need.
    /// That would also clear a cheat, so verify a stranger's replay first. Metadata and
    /// attachments are kept. An input that the rules now refuse is an [`Illegal`](Error::Illegal)
    /// error.
    pub fn redo<W: Write + Send + 'static>(mut self, replay: &Replay, sink: W) -> Result<W> {
        let mut log = InputLog::<S>::read_any_rules(replay)?;
        log.check_reaches(log.last_tick)?;
        let overridden: Vec<String> = self.meta.keys().cloned().collect();
        let kept = |meta: &Meta| -> Vec<(String, serde_json::Value)> {
            let keys = meta.iter().map(|(key, value)| (key.to_owned(), value.clone()));
            keys.filter(|(key, _)| check_meta_key(key).is_ok() && !overridden.contains(key))
                .collect()
        };
        let mut written = std::collections::BTreeMap::from_iter(kept(replay.initial_meta()));
        self.meta.extend(written.iter().map(|(key, value)| (key.clone(), Ok(value.clone()))));
        // The same inputs then give the same bytes.
        self.mode = Mode::Blocking;
        let mut recording = self.start(sink, log.seed, log.schemas.round(&log.start)?.setup)?;
        // What an error cuts short must not pass for a match that was given up.
        recording.concludes_on_drop = false;
        for mut attachment in replay.attachments() {
            let bytes = attachment.to_vec()?;
            recording.attach_for(
                attachment.name(),
                bytes,
                attachment.audience(),
                attachment.owner(),
            )?;
        }
        let mut player = Player::untyped(replay);
        while let Some(frame) = player.step()? {
            while recording.tick() < frame.tick() && !recording.has_ended() {
                recording.record_tick()?;
            }
            for (key, value) in kept(frame.meta()) {
                recording.set_meta(&key, &value)?;
                written.insert(key, value);
            }
            log.inputs(frame.tick()).try_for_each(|input| recording.rounded_input(input))?;
            if !recording.has_ended() {
                recording.record_tick()?;
            }
        }
        for (key, value) in kept(replay.meta()) {
            if written.get(&key) != Some(&value) {
                recording.set_meta(&key, value)?;
            }
        }
        recording.finish()
    }
}

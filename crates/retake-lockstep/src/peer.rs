//! Live play through `ggrs`.

use std::collections::{BTreeSet, VecDeque};
use std::fmt;
use std::fs::File;

use ggrs::{Config, DesyncDetection, GgrsError, GgrsRequest, InputStatus, P2PSession};
use retake::{Emit, Entity, Frame, Spawn, World};

use crate::layout::Input;
use crate::run::Run;
use crate::{Error, InputRecorder, Result, Simulation, Tick};

/// One machine's side of a `ggrs` session, in lockstep or with rollback.
///
/// It answers the session's requests, and gives its [`InputRecorder`] only the inputs that every peer
/// has confirmed. A frame of the session is a tick, and a player's handle is their number. An
/// input that the rules refuse is left out by every peer alike, and so is a disconnected player's.
///
/// With rollback there are two simulations: the recorder's, and a predicted one ahead of it.
pub struct Peer<S: Simulation, W = File> {
    recorder: InputRecorder<S, W>,
    /// Made when the session first saves, which in lockstep it never does.
    predicted: Option<Run<S>>,
    /// The latest inputs of each tick from `first` on, by handle.
    inputs: VecDeque<Vec<Option<S::Input>>>,
    first: u64,
    /// The tick that the session runs next.
    next: u64,
    view: World,
    shown: Option<u64>,
    /// Ticks that are recorded but whose events have not been shown.
    confirmed: Vec<(u64, World)>,
    /// The entities that jumped since the last frame.
    teleported: Vec<Entity>,
    rollbacks: u64,
}

impl<S: Simulation, W> fmt::Debug for Peer<S, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Peer")
            .field("recorder", &self.recorder)
            .field("shown_tick", &self.shown)
            .field("rollbacks", &self.rollbacks)
            .finish_non_exhaustive()
    }
}

impl<S: Simulation<Input: Copy + PartialEq>, W> Peer<S, W> {
    /// Takes over a recorder that has had no tick. Every peer needs the same seed and setup.
    pub fn new(recorder: InputRecorder<S, W>) -> Result<Self> {
        if recorder.tick() > 0 {
            return Err(Error::Session("a peer needs a recorder that has had no tick".into()));
        }
        let view = World::new(&recorder.schemas.game);
        Ok(Self {
            recorder,
            predicted: None,
            inputs: VecDeque::new(),
            first: 0,
            next: 0,
            view,
            shown: None,
            confirmed: Vec::new(),
            teleported: Vec::new(),
            rollbacks: 0,
        })
    }

    /// Advances the session, in place of its `advance_frame`. Add the local inputs first.
    ///
    /// The frame has the predicted world, with corrections among its changes. Its events are those
    /// newly confirmed, so each fires once and none is taken back. There is no frame while the
    /// session waits for its peers.
    pub fn advance<C>(&mut self, session: &mut P2PSession<C>) -> Result<Option<Frame<'_>>>
    where
        C: Config<Input = S::Input, State = S::Saved>,
    {
        let requests = match session.advance_frame() {
            Err(GgrsError::NotSynchronized) => return Ok(None),
            requests => requests.map_err(|error| Error::Session(error.to_string()))?,
        };
        let hashes = session.desync_detection() != DesyncDetection::Off;
        requests.into_iter().try_for_each(|request| self.answer(request, hashes))?;
        // Read before the session polls again, which could confirm ticks that it has yet to correct.
        let confirmed = u64::try_from(session.confirmed_frame()).map_or(0, |frame| frame + 1);
        self.commit(confirmed.min(self.next))?;
        // With sparse saving, a rollback starts before the last confirmed tick.
        let needed = self.next.saturating_sub(2 * session.max_prediction() as u64 + 1);
        while self.first < needed.min(if self.is_over() { needed } else { self.recorder.tick() }) {
            self.inputs.pop_front();
            self.first += 1;
        }
        self.show()
    }

    /// The simulation as it is shown: with rollback, a prediction.
    pub fn simulation(&self) -> &S {
        self.predicted.as_ref().map_or(self.recorder.simulation(), |run| &run.simulation)
    }

    /// The confirmed match.
    pub fn recorder(&self) -> &InputRecorder<S, W> {
        &self.recorder
    }

    /// Whether the end of the match is confirmed. The recording stops at that tick.
    ///
    /// The others may still lack this peer's last inputs, so keep the session going for a moment.
    pub fn is_over(&self) -> bool {
        self.recorder.is_over()
    }

    /// How many times the session has gone back to a saved state.
    pub fn rollbacks(&self) -> u64 {
        self.rollbacks
    }

    /// Gives the recorder back, to be finished. Ticks that were never confirmed are not in it.
    pub fn into_recorder(self) -> InputRecorder<S, W> {
        self.recorder
    }

    fn answer<C>(&mut self, request: GgrsRequest<C>, hashes: bool) -> Result<()>
    where
        C: Config<Input = S::Input, State = S::Saved>,
    {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                let run = match self.predicted.take() {
                    Some(run) => run,
                    None => Run::load(&self.recorder.simulation().save(), self.next)?,
                };
                let hash = hashes.then(|| run.hash(self.view.schema())).transpose()?;
                cell.save(frame, Some(run.simulation.save()), hash.map(u128::from));
                self.predicted = Some(run);
            }
            GgrsRequest::LoadGameState { cell, frame } => {
                let missing =
                    || Error::Session(format!("frame {frame} was not saved by this peer"));
                self.next = u64::try_from(frame).map_err(|_| missing())?;
                self.predicted = Some(Run::load(&*cell.data().ok_or_else(missing)?, self.next)?);
                self.rollbacks += 1;
            }
            GgrsRequest::AdvanceFrame { inputs } => {
                let present =
                    |(input, status)| (status != InputStatus::Disconnected).then_some(input);
                let inputs: Vec<_> = inputs.into_iter().map(present).collect();
                self.predict(&inputs)?;
                self.note(inputs)?;
                self.next += 1;
            }
        }
        Ok(())
    }

    fn predict(&mut self, inputs: &[Option<S::Input>]) -> Result<()> {
        let Some(run) = &mut self.predicted else { return Ok(()) };
        let mut tick = Tick::unwatched(run.next);
        for (player, input) in present(inputs) {
            let rounded = self.recorder.round(player, input);
            unless_illegal(
                rounded.and_then(|Input { input, .. }| run.input(player, &input, &mut tick)),
            )?;
        }
        run.end_tick(&mut tick)?;
        if self.shown < Some(tick.number()) {
            self.teleported.extend(tick.teleported);
        }
        Ok(())
    }

    fn note(&mut self, inputs: Vec<Option<S::Input>>) -> Result<()> {
        let Some(index) = self.next.checked_sub(self.first) else { return Ok(()) };
        match self.inputs.get_mut(index as usize) {
            // Of three or more peers, one may learn too late that another dropped out sooner.
            Some(known) if self.next < self.recorder.tick() && *known != inputs => {
                let reason = format!("the session changed tick {}, which was confirmed", self.next);
                return Err(Error::Stopped(reason));
            }
            Some(known) => *known = inputs,
            None => self.inputs.push_back(inputs),
        }
        Ok(())
    }

    /// Records the ticks before `end`.
    fn commit(&mut self, end: u64) -> Result<()> {
        while self.recorder.tick() < end && !self.is_over() {
            let tick = self.recorder.tick();
            for (player, input) in present(&self.inputs[(tick - self.first) as usize]) {
                unless_illegal(self.recorder.input(player, input))?;
            }
            self.confirmed.push((tick, self.recorder.record_tick()?));
        }
        Ok(())
    }

    fn show(&mut self) -> Result<Option<Frame<'_>>> {
        let Some(now) = self.next.checked_sub(1).filter(|&now| self.shown < Some(now)) else {
            return Ok(None);
        };
        let mut latest = None;
        for (tick, mut world) in self.confirmed.drain(..) {
            let frame = world.end_tick();
            for event in frame.events() {
                self.view.emit_with(Emit::event(event).late(now - tick))?;
                describe_gone(&mut self.view, frame, event.subject())?;
            }
            if self.predicted.is_none() {
                self.teleported.extend(frame.teleported());
            }
            latest = Some(world);
        }
        if let Some(run) = &self.predicted {
            latest = Some(run.capture(Tick::unwatched(now), self.view.schema())?);
        }
        if let Some(mut world) = latest {
            self.hold_back_reused_ids(&mut world)?;
            self.view.copy_with(&world, retake::CopyMode::Correction)?;
        }
        for entity in self.teleported.drain(..) {
            if self.view.contains(entity) {
                self.view.teleport(entity)?;
            }
        }
        self.shown = Some(now);
        Ok(Some(self.view.end_tick_at(now, None)?))
    }

    /// A correction may give an id to another kind of thing. The host then sees the mispredicted
    /// one go in this frame, and the right one come in the next.
    fn hold_back_reused_ids(&self, world: &mut World) -> Result<()> {
        for old in self.view.entities() {
            let new = world.info(old.id);
            if new.is_some_and(|new| (&new.template, &new.key) != (&old.template, &old.key)) {
                world.leave(old.id)?;
            }
        }
        Ok(())
    }
}

/// Tells `view` what an event's subject and its ancestors were, as far as they are gone.
fn describe_gone(view: &mut World, frame: Frame<'_>, subject: Option<Entity>) -> Result<()> {
    let mut next = subject;
    // A game may describe what is gone itself, and so with a cycle of parents.
    let mut seen = BTreeSet::new();
    while let Some(info) = next.and_then(|entity| frame.gone_info(entity))
        && seen.insert(info.id)
    {
        let mut spawn = Spawn::new(info.template.clone()).id(info.id).audience(info.audience);
        if let Some(parent) = info.parent {
            spawn = spawn.parent(parent);
        }
        if let Some(owner) = info.owner {
            spawn = spawn.owner(owner);
        }
        if let Some(key) = &info.key {
            spawn = spawn.key_in(key.clone());
        }
        view.describe_gone(spawn)?;
        next = info.parent;
    }
    Ok(())
}

fn present<I: Copy>(inputs: &[Option<I>]) -> impl Iterator<Item = (u64, I)> {
    (0..).zip(inputs).filter_map(|(player, input)| Some((player, (*input)?)))
}

/// An honest player sends illegal inputs too, having chosen them before the latest ticks were known.
fn unless_illegal(result: Result<()>) -> Result<()> {
    match result {
        Err(Error::Illegal { .. }) => Ok(()),
        other => other,
    }
}

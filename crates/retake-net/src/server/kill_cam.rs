//! Sends a victim a clip, which is coded over several ticks or on another thread.

use std::fmt;
use std::ops::Range;

use foldhash::HashMap;
use retake::{Clip, ClipWriter, EntityInfo, Filter};

use super::history::hides_by_default;
use super::ticks::Ticks;
use super::{Server, ServerEvent};
use crate::wire::kind;
use crate::{Error, Result, Viewpoint};

/// Each update codes this many frames of a kill cam, or more while they hold few entities in all.
const FRAMES_AN_UPDATE: usize = 8;
const ENTITIES_AN_UPDATE: usize = 4096;

/// A kill cam that has yet to be [coded](Self::code). It borrows nothing, so any thread may do that.
#[must_use]
pub struct KillCamJob {
    victim: u64,
    killer: u64,
    clip: Clip,
    /// The ticks of which the server knew who saw what, if that matters.
    known: Option<Range<u64>>,
    /// When the killer had a view target, if the clip cannot show them without one.
    targeted: Option<Ticks>,
}

/// A kill cam that is ready for [`Server::send_coded_kill_cam`].
#[must_use]
pub struct CodedKillCam {
    victim: u64,
    message: Vec<u8>,
}

/// A kill cam that is being coded, into its message.
pub(super) struct PendingKillCam {
    pub victim: u64,
    writer: ClipWriter<Vec<u8>>,
}

impl Server {
    /// Makes the job of coding a clip for a victim, to be watched from the killer's [`Viewpoint`].
    ///
    /// Of what the clip's own filter keeps and the victim's audiences allow, it holds what was
    /// relevant to the victim at each tick, and the killer's view target with its descendants.
    /// [`killer_view_in_kill_cams`](crate::ServerBuilder::killer_view_in_kill_cams) widens that.
    pub fn kill_cam(&self, victim: u64, killer: u64, clip: Clip) -> KillCamJob {
        let history = &self.history;
        let is_checked = history.has_restricted || history.resumed_at.is_some();
        // Only a view target says which entity the killer is. All that they own would give away too much.
        let needs_target =
            killer != victim && history.has_fog && !self.settings.killer_view_in_kill_cams;
        let targets = history.view_targets.get(&killer).into_iter().flat_map(HashMap::values);
        KillCamJob {
            victim,
            killer,
            clip: clip.filter(self.kill_cam_filter(victim, killer)),
            known: is_checked.then(|| history.first_tick()..self.next_tick()),
            targeted: (is_checked && needs_target)
                .then(|| targets.fold(Ticks::default(), |all, ticks| all.or(ticks))),
        }
    }

    /// Sends a kill cam to the victim that it was made for, within their budget.
    pub fn send_coded_kill_cam(&mut self, kill_cam: CodedKillCam) -> Result<()> {
        let (CodedKillCam { victim, message }, most) = (kill_cam, self.settings.backlog_bytes);
        let sender = &mut self.connection(victim)?.sender;
        if sender.backlog() + message.len() > most {
            return Err(Error::invalid(format_args!(
                "a kill cam of {} bytes is past the backlog of {most}",
                message.len()
            )));
        }
        sender.stream.push(&message);
        Ok(())
    }

    /// Makes a [`kill_cam`](Self::kill_cam), which the next updates code a few frames at a time and send.
    ///
    /// The call only seeks to the clip's start, and refuses what [`KillCamJob::code`] would. A clip
    /// that proves damaged or too large is reported as [`ServerEvent::KillCamFailed`].
    pub fn send_kill_cam(&mut self, victim: u64, killer: u64, clip: Clip) -> Result<()> {
        self.connection(victim)?;
        let pending = self.kill_cam(victim, killer, clip).start()?;
        self.kill_cams.push(pending);
        Ok(())
    }

    /// Does one update's share of each kill cam, and sends those that are whole.
    pub(super) fn code_kill_cams(&mut self) {
        let frames = FRAMES_AN_UPDATE.max(ENTITIES_AN_UPDATE / self.scene.actors.len().max(1));
        for mut pending in std::mem::take(&mut self.kill_cams) {
            let victim = pending.victim;
            let sent = match pending.code(frames) {
                Ok(false) => {
                    self.kill_cams.push(pending);
                    continue;
                }
                Ok(true) => pending.finish().and_then(|coded| self.send_coded_kill_cam(coded)),
                Err(error) => Err(error),
            };
            if let Err(error) = sent {
                let reason = error.to_string();
                self.events.push_back(ServerEvent::KillCamFailed { victim, reason });
            }
        }
    }

    fn kill_cam_filter(&self, victim: u64, killer: u64) -> Filter {
        let team = self.teams.get(&victim);
        let teammates =
            self.teams.iter().filter(|(_, each)| Some(*each) == team).map(|(&owner, _)| owner);
        let shown = self.history.shown(victim, killer, self.settings.killer_view_in_kill_cams);
        let (policies, has_restricted) = (self.scene.policies.clone(), self.history.has_restricted);
        let is_hidden = move |template: &str| match template {
            "" => has_restricted,
            Viewpoint::TEMPLATE => false,
            _ => hides_by_default(&policies, template),
        };
        let spans = move |info: &EntityInfo| match shown.get(&info.id) {
            Some(ticks) => ticks.spans(),
            None if is_hidden(&info.template) => Vec::new(),
            None => Ticks::all().spans(),
        };
        Filter::new().seen_by(victim, teammates).only_during(spans)
    }
}

impl KillCamJob {
    /// Filters and codes the clip, which takes as long as playing and recording it would.
    ///
    /// In a game that uses [`Relevancy`](crate::Relevancy), a clip is refused if it has ticks from
    /// before the [history](crate::ServerBuilder::kill_cam_history), or after the last `update`
    /// before the job was made. The history of a server that [resumed](Server::resume) a match
    /// starts there, in any game. With `Within` or `Custom`, it is also refused if it could not show
    /// the killer, because they had no [view target](Server::set_view_target) at any of its ticks.
    pub fn code(self) -> Result<CodedKillCam> {
        self.start()?.finish()
    }

    fn start(self) -> Result<PendingKillCam> {
        let head = [&[kind::KILL_CAM], &self.killer.to_le_bytes()[..]].concat();
        let writer = self.clip.writer(head)?;
        if let Some(ticks) = writer.ticks() {
            self.check(*ticks.start(), *ticks.end())?;
        }
        Ok(PendingKillCam { victim: self.victim, writer })
    }

    fn check(&self, first: u64, last: u64) -> Result<()> {
        if let Some(known) = self.known.as_ref().filter(|known| first < known.start) {
            return Err(Error::invalid(format_args!(
                "the kill cam starts at tick {first}, but the server knows who saw what only from \
                 tick {}: shorten the clip, or raise `kill_cam_history`",
                known.start
            )));
        }
        if self.known.as_ref().is_some_and(|known| last >= known.end) {
            return Err(Error::invalid(format_args!(
                "the kill cam ends at tick {last}, which the server has not had: `update` it first"
            )));
        }
        let is_in_clip = |span: &Range<u64>| span.start <= last && first < span.end;
        if self.targeted.as_ref().is_some_and(|ticks| !ticks.spans().iter().any(is_in_clip)) {
            return Err(Error::invalid(format_args!(
                "the kill cam may lack the killer, as owner {} had no view target in ticks \
                 {first} to {last}: call `set_view_target` for each player and bot when they spawn",
                self.killer
            )));
        }
        Ok(())
    }
}

impl PendingKillCam {
    /// Codes up to that many frames. True once none is left.
    fn code(&mut self, frames: usize) -> Result<bool> {
        for _ in 0..frames {
            if !self.writer.write_frame()? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn finish(self) -> Result<CodedKillCam> {
        Ok(CodedKillCam { victim: self.victim, message: self.writer.finish()? })
    }
}

impl fmt::Debug for KillCamJob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KillCamJob")
            .field("victim", &self.victim)
            .field("killer", &self.killer)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for CodedKillCam {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CodedKillCam")
            .field("victim", &self.victim)
            .field("bytes", &self.message.len())
            .finish()
    }
}

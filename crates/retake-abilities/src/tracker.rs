//! Turns the cues in frames into notices, each given once.

use std::collections::BTreeMap;

use retake::{Change, Entity, Frame};

use crate::state::{Cue, Cues, LINGER_SECONDS, Phase};

/// A cue that a rollback moved by no more than this is still the same one.
const RETIME_SECONDS: f64 = 0.5;
/// No rollback reaches further back, and a cue that has been over for longer is no news.
const RECENT_SECONDS: f64 = LINGER_SECONDS - 1.0;

/// Says when to start and stop sounds and visuals, from any frames: a server's, a player's or a
/// client's predicted ones. Give it every frame from one of these.
#[derive(Debug, Default)]
pub struct CueTracker {
    owner: Option<u64>,
    last_tick: Option<u64>,
    shown: BTreeMap<Entity, Vec<Cue>>,
    /// Those whose cues changed and have not been looked at, with whether they have just come into view.
    changed: BTreeMap<Entity, bool>,
}

/// Something to do about a cue.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CueNotice {
    /// What to do.
    pub kind: CueKind,
    /// The cue's name.
    pub cue: String,
    /// The entity that it is on.
    pub entity: Entity,
    /// Who caused it.
    pub source: Option<Entity>,
    /// The ticks since it started.
    pub age: u64,
}

/// What happened to a cue. Each `Started` or `Running` is followed by one `Ended` or `Cancelled`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CueKind {
    /// An instant one happened.
    Fired,
    /// A lasting one began.
    Started,
    /// A lasting one was found under way, after a seek or on coming into view. Skip its opening.
    Running,
    /// It is over, or no longer in view.
    Ended,
    /// Its ability was stopped, or it was predicted and did not happen. This may follow `Fired`.
    Cancelled,
}

impl CueTracker {
    /// Makes one for a server or a replay.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes one for a client's predicted frames, where this player's wind-ups play whole.
    pub fn for_player(owner: u64) -> Self {
        Self { owner: Some(owner), ..Self::default() }
    }

    /// Takes the next frame, and gives its notices.
    pub fn update(&mut self, frame: Frame<'_>) -> Vec<CueNotice> {
        let (world, tick) = (frame.world(), frame.tick());
        let first = self.last_tick.is_none();
        // Reverse play is a jump on every frame. A client's tick falls only by a little, if ever.
        let jumped = frame.jumped() || (self.owner.is_none() && self.last_tick > Some(tick));
        self.last_tick = Some(tick);
        if first {
            self.changed.extend(world.iter::<Cues>().map(|(entity, _)| (entity, true)));
        }
        for change in frame.changes().iter() {
            match change {
                Change::Entered(info) => _ = self.changed.insert(info.id, true),
                Change::Added { entity, new: row }
                | Change::Changed { entity, new: row, .. }
                | Change::Removed { entity, old: row }
                    if row.name() == "abilities:Cues" =>
                {
                    _ = self.changed.entry(entity).or_default()
                }
                _ => {}
            }
        }
        let mut notices = Vec::new();
        for (entity, entered) in std::mem::take(&mut self.changed) {
            let (cues, info) = (world.get::<Cues>(entity).unwrap_or_default(), world.info(entity));
            if tick < cues.hold_until
                && self.owner.is_some()
                && info.is_some_and(|info| info.owner == self.owner)
            {
                self.changed.insert(entity, entered);
                continue;
            }
            let ticks = |seconds: f64| (seconds * world.schema().tick_rate()) as u64;
            let moment = Moment {
                tick,
                jumped: jumped || info.is_none(),
                entered,
                is_client: self.owner.is_some(),
                retime: ticks(RETIME_SECONDS),
                recent: ticks(RECENT_SECONDS).max(1),
            };
            let old = self.shown.remove(&entity).unwrap_or_default();
            notices.extend(moment.compare(&old, &cues.list).map(|(kind, cue)| CueNotice {
                kind,
                cue: cue.name.clone(),
                entity,
                source: cue.source,
                age: tick.saturating_sub(cue.started),
            }));
            self.shown.extend((!cues.list.is_empty()).then_some((entity, cues.list)));
        }
        notices
    }
}

/// How one entity's cues came to change. Spans are in ticks.
#[derive(Clone, Copy)]
struct Moment {
    tick: u64,
    jumped: bool,
    entered: bool,
    is_client: bool,
    retime: u64,
    recent: u64,
}

impl Moment {
    /// What has vanished comes first, and then the others in order.
    fn compare<'a>(
        self,
        old: &'a [Cue],
        new: &'a [Cue],
    ) -> impl Iterator<Item = (CueKind, &'a Cue)> {
        let (mut unmatched, mut matches): (Vec<_>, _) =
            (old.iter().collect(), vec![None; new.len()]);
        // Those that are unchanged pair off first, since two may have begun alike.
        let retime = if self.jumped { 0 } else { self.retime };
        for (unchanged, tolerance) in [(true, 0), (false, 0), (false, retime)] {
            for (cue, found) in new.iter().zip(&mut matches).filter(|each| each.1.is_none()) {
                let same = |old: &&Cue| {
                    (&old.name, old.source, old.phase == Phase::Fired)
                        == (&cue.name, cue.source, cue.phase == Phase::Fired)
                        && old.started.abs_diff(cue.started) <= tolerance
                        && (!unchanged || (old.phase, old.ends) == (cue.phase, cue.ends))
                };
                *found = unmatched.iter().position(same).map(|index| unmatched.remove(index));
            }
        }
        let vanished =
            unmatched.into_iter().filter_map(move |cue| Some((self.vanished(cue)?, cue)));
        vanished.chain(
            new.iter().zip(matches).flat_map(move |(cue, old)| {
                self.became(old, cue).iter().map(move |&kind| (kind, cue))
            }),
        )
    }

    fn vanished(self, cue: &Cue) -> Option<CueKind> {
        let undone = !self.jumped && self.tick.saturating_sub(cue.started) < self.recent;
        match cue.phase {
            Phase::Fired | Phase::Running if undone => Some(CueKind::Cancelled),
            Phase::Running => Some(CueKind::Ended),
            _ => None,
        }
    }

    fn became(self, old: Option<&Cue>, cue: &Cue) -> &'static [CueKind] {
        use CueKind::{Cancelled, Ended, Fired, Running, Started};
        let witnessed = !self.jumped && (!self.entered || cue.started >= self.tick);
        // Only a client hears late. Elsewhere the turns may be on a clock of their own.
        let stale = self.is_client
            && cue.ends.is_some_and(|ends| self.tick.saturating_sub(ends) >= self.recent);
        match (old.map(|old| old.phase), cue.phase) {
            (Some(Phase::Running), Phase::Ended) => &[Ended],
            (Some(Phase::Running), Phase::Cancelled) => &[Cancelled],
            (Some(Phase::Ended | Phase::Cancelled), Phase::Running) => &[Running],
            (None, Phase::Running) if witnessed => &[Started],
            (None, Phase::Running) => &[Running],
            (Some(_), _) => &[],
            (None, _) if stale || !witnessed => &[],
            (None, Phase::Fired) => &[Fired],
            (None, Phase::Ended) => &[Started, Ended],
            (None, Phase::Cancelled) => &[Started, Cancelled],
        }
    }
}

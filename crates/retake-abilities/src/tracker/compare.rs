//! What to tell of an entity's cues, given those that were shown.

use super::notice::CueKind;
use crate::state::{Cue, Phase};

/// How one entity's cues came to change. Spans are in ticks.
#[derive(Clone, Copy)]
pub(super) struct Comparison {
    pub tick: u64,
    pub jumped: bool,
    pub entered: bool,
    /// Whether a server left out the cues that were over before the entity came into view.
    pub is_veiled: bool,
    pub is_client: bool,
    pub retime: u64,
    pub recent: u64,
}

/// How closely a cue must match one that was shown, to be taken for it.
#[derive(Clone, Copy)]
enum Likeness {
    Unchanged,
    /// It has the same source, and started no more than so many ticks apart.
    Started {
        within: u64,
    },
    /// The same, but its source has come into view or gone out of it.
    SourceOutOfView {
        within: u64,
    },
}

impl Likeness {
    fn holds(self, old: &Cue, new: &Cue) -> bool {
        let apart = old.started.abs_diff(new.started);
        let same_source = old.source == new.source;
        old.name == new.name
            && (old.phase == Phase::Fired) == (new.phase == Phase::Fired)
            && match self {
                Self::Unchanged => {
                    same_source && apart == 0 && old.phase == new.phase && old.ends == new.ends
                }
                Self::Started { within } => same_source && apart <= within,
                Self::SourceOutOfView { within } => {
                    (old.source.is_none() || new.source.is_none()) && apart <= within
                }
            }
    }
}

impl Comparison {
    /// What has vanished comes first, and then the others in order.
    pub fn compare<'a>(
        self,
        old: &'a [Cue],
        new: &'a [Cue],
    ) -> impl Iterator<Item = (CueKind, &'a Cue)> {
        let mut unmatched: Vec<_> = old.iter().collect();
        let mut matches = vec![None; new.len()];
        // Those that are unchanged pair off first, since two may have begun alike.
        let retime = if self.jumped { 0 } else { self.retime };
        let passes = [
            Likeness::Unchanged,
            Likeness::Started { within: 0 },
            Likeness::SourceOutOfView { within: 0 },
            Likeness::Started { within: retime },
            Likeness::SourceOutOfView { within: retime },
        ];
        for likeness in passes {
            for (cue, found) in new.iter().zip(&mut matches).filter(|each| each.1.is_none()) {
                let same = |old: &&Cue| likeness.holds(old, cue);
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
        let in_view = cue.started >= self.tick || (self.is_veiled && cue.phase == Phase::Fired);
        let witnessed = !self.jumped && (!self.entered || in_view);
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

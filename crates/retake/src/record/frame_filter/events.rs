//! Applies a filter to a frame's events, whose subjects may be gone.

use super::FrameFilter;
use super::judge::Verdict;
use crate::diff::delta::Moment;
use crate::{Entity, EntityInfo, Event};

impl FrameFilter {
    pub(super) fn filter_events(&mut self, moment: &Moment, out: &mut Moment) {
        out.events = moment.events.iter().filter_map(|it| self.filter_event(it, moment)).collect();
        let gone = moment.gone.iter().filter(|info| self.source.info(info.id).is_none());
        for info in gone.collect::<Vec<_>>() {
            let verdict = self.verdict_of_subject(info.id, moment);
            if verdict.is_some_and(|it| !it.hidden && !it.out_of_view) {
                // A key may name a home that is hidden.
                let key = info.key.clone().filter(|_| !self.filter.keeps_secrets());
                out.gone.push(EntityInfo { key, ..info.clone() });
            }
            self.judge.forget(info.id);
        }
        out.settle_gone(|_| None);
    }

    fn filter_event(&mut self, event: &Event, moment: &Moment) -> Option<Event> {
        let owner = match event.subject.filter(|_| self.filter.picks_entities()) {
            None => None,
            Some(subject) if event.late == 0 && self.source.info(subject).is_some() => {
                let reach = self.source.own_reach_of(event);
                if reach.is_some_and(|reach| self.filter.hides(reach.audience, reach.owner)) {
                    return None;
                }
                self.kept_info(subject)?.owner
            }
            // What counts is who could see it when it happened, which the event itself holds.
            Some(subject) => {
                let verdict = self.verdict_of_subject(subject, moment);
                let verdict = verdict.unwrap_or_else(|| self.verdict_of_stranger(subject, event));
                let owner = event.subject_owner();
                if !self.is_wanted(verdict) || self.filter.hides(event.subject_audience(), owner) {
                    return None;
                }
                owner
            }
        };
        let (subject, mut scratch) = (event.subject.unwrap_or(Entity::PLACEHOLDER), Vec::new());
        let words = self.shown_row(&event.layout, &event.words, subject, owner, &mut scratch)?;
        Some(Event { words: words.into(), ..event.clone() })
    }

    fn verdict_of_subject(&mut self, subject: Entity, moment: &Moment) -> Option<Verdict> {
        let find = |entity| self.source.info(entity).or_else(|| moment.gone_info(entity));
        self.judge.verdict(subject, &self.filter, find)
    }

    /// Judges a subject of which only the event tells.
    fn verdict_of_stranger(&mut self, subject: Entity, event: &Event) -> Verdict {
        let mut info = EntityInfo::new(subject, Default::default());
        info.owner = event.subject_owner();
        info.audience = event.subject_audience();
        let verdict = self.judge.below(Verdict::default(), &info, &self.filter);
        self.judge.forget(subject);
        verdict
    }
}

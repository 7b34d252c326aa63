//! Applies the roles that hide parts of a row, for a filter that keeps secrets.

use std::borrow::Cow;

use super::FrameFilter;
use crate::diff::delta::{Crossing, Delta, Moment};
use crate::schema::layout::{Layout, Word};
use crate::schema::veil::Onlooker;
use crate::world::state::State;
use crate::{Audience, Entity, EntityInfo};

impl FrameFilter {
    /// Nothing says how long those of the first frame have been in view.
    pub(super) fn veil_arrivals(&mut self, out: &Delta, is_first: bool) {
        for Crossing { entity: info, .. } in out.arrivals.iter().filter(|it| it.by_view || is_first)
        {
            self.veil_past(info.id);
        }
    }

    /// An entity that is revealed and despawned in one tick is seen only in its events.
    pub(super) fn veil_unseen_subjects(&mut self, moment: &Moment, written: &State) {
        let events = moment.events.iter().filter(|event| event.layout.root.has_secrecy);
        for subject in events.filter_map(|event| event.subject) {
            if written.info(subject).is_none() {
                self.veil_past(subject);
            }
        }
    }

    fn veil_past(&mut self, entity: Entity) {
        if self.filter.keeps_secrets() {
            let rows = self.source.rows(entity).filter(|(_, row)| row.layout.root.has_secrecy);
            let rows: Vec<_> = rows.map(|(_, row)| (&**row.layout, row.words())).collect();
            let rows = rows.iter().map(|(layout, words)| (*layout, &**words));
            self.veil.enter(entity, rows, self.tick.unwrap_or(0));
        }
    }

    /// What is kept of a component of `entity`, or of an event about it.
    pub(super) fn shown_row<'a>(
        &self,
        layout: &Layout,
        row: &'a [Word],
        entity: Entity,
        owner: Option<u64>,
        scratch: &'a mut Vec<Word>,
    ) -> Option<&'a [Word]> {
        if !layout.root.has_secrecy || !self.filter.keeps_secrets() {
            return self.filter.row(layout, row, owner, scratch);
        }
        let onlooker = Onlooker {
            schema: &self.source.schema,
            entity,
            clearance: self.filter.clearance(owner),
            clearance_of: &|other| self.clearance_of(other),
        };
        let seen = self.filter.row(layout, row, owner, scratch)?;
        *scratch = self.veil.apply(layout, seen, onlooker).map(Cow::into_owned)?;
        Some(scratch)
    }

    /// An entity that is merely not chosen is no secret, so it counts as seen.
    fn clearance_of(&self, entity: Entity) -> Option<Audience> {
        let (filter, source) = (&self.filter, &self.source);
        let is_seen = |info: &EntityInfo| {
            !filter.hides(info.audience, info.owner)
                && filter.view_at(info, self.tick.unwrap_or(0)).0
        };
        let info = source.info(entity)?;
        let mut line = std::iter::successors(Some(info), |info| source.info(info.parent?));
        line.all(is_seen).then(|| filter.clearance(info.owner))
    }
}

//! Samples values less often than the game ticks.
//!
//! A frame between two samples waits for the next tick. If an entity then jumps, goes or starts to
//! move, that frame samples it, since blending needs to know where it was just before.

use super::{FrameFilter, owner_of, rows_of};
use crate::Entity;
use crate::diff::delta::{Moment, Step};
use crate::play::blend::blend;
use crate::row::rows::{RowId, RowRef};
use crate::schema::layout::Word;
use crate::world::state::State;

impl FrameFilter {
    /// The frame that waited for `next`, if it has anything to say.
    pub fn release_before(&mut self, next: &Step, written: &State) -> Option<Step> {
        let mut out = self.sampler.waiting.take()?;
        let mut sampled = self.starting(next);
        let starts = !sampled.is_empty();
        let Step { moment, delta } = next;
        sampled.extend(&moment.teleported);
        sampled.extend(delta.departures.iter().map(|it| it.entity));
        sampled.extend(delta.relinks.iter().map(|info| info.id));
        sampled.extend(delta.removed.iter().map(|id| id.entity));
        let rows = sampled.into_iter().flat_map(|entity| rows_of(&self.source, entity));
        let rows = rows.filter(|id| self.sampler.held.contains(id)).collect();
        self.filter_rows(rows, written, &mut out.delta);
        let Moment { teleported, events, meta, .. } = &out.moment;
        let silent = teleported.is_empty() && events.is_empty() && meta.is_empty();
        if !starts && silent && out.delta.is_empty() {
            return None;
        }
        self.mark_held_stale(written, &mut out.moment);
        Some(out)
    }

    /// The frame that waits, as a sample of everything.
    pub fn catch_up(&mut self, written: &State) -> Option<Step> {
        let mut out = self.sampler.waiting.take()?;
        let rows = self.sampler.held.drain().collect();
        self.filter_rows(rows, written, &mut out.delta);
        Some(out)
    }

    /// Those that stood still for a period, and that `next` changes in a way that is kept and blends.
    fn starting(&mut self, Step { moment, delta }: &Step) -> Vec<Entity> {
        let (mut starting, mut old, mut new) = (Vec::new(), Vec::new(), Vec::new());
        for (id, row) in delta.changed().rows() {
            if !self.sampler.was_still(id, moment.stamp.time) || !self.keeps(id.entity) {
                continue;
            }
            let (layout, owner) =
                (self.source.schema.layout(id.component), owner_of(&self.source, id.entity));
            let row = row.words();
            let next = self.filter.row(layout, &row, owner, &mut new);
            let Some((from, to)) = self.kept_row(id, &mut old).zip(next) else { continue };
            let at = |share| {
                let mut row: Vec<Word> = Vec::new();
                blend(&layout.root, from, to, share, &mut row);
                row
            };
            starting.extend((at(0.0) != at(0.75)).then_some(id.entity));
        }
        starting
    }

    /// Only a change that the filter keeps counts, or the mark would tell of hidden ones.
    fn mark_held_stale(&mut self, written: &State, moment: &mut Moment) {
        let mut scratch = Vec::new();
        let shows = |id: &&RowId| {
            self.kept_row(**id, &mut scratch).map(RowRef::Flat)
                != written.row(**id).map(|row| row.source)
        };
        let held = self.sampler.held.iter().filter(shows);
        let waiting: Vec<Entity> = held.map(|id| id.entity).collect();
        moment.stale.extend(waiting.into_iter().filter(|&entity| self.keeps(entity)));
        moment.stale.sort_unstable();
        moment.stale.dedup();
    }
}

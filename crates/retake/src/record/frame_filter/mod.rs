//! Applies a filter and a recording rate, by comparing the whole world with what was written.

mod events;
mod judge;
mod rate;
mod sampler;
mod veil;

use foldhash::{HashMap, HashSet};

use super::Filter;
use crate::diff::delta::{Crossing, Delta, Moment, Step};
use crate::row::rows::{RowId, RowRef};
use crate::schema::layout::Word;
use crate::schema::veil::Veil;
use crate::world::state::State;
use crate::{Entity, EntityInfo, Key, Result};
use judge::{Judge, Verdict};
use sampler::Sampler;

pub(super) struct FrameFilter {
    /// The world before any filter.
    pub source: State,
    pub filter: Filter,
    sampler: Sampler,
    judge: Judge,
    /// Whether a viewer was shown each entity's key. An entity keeps the answer that it first got.
    keys_shown: HashMap<Entity, bool>,
    veil: Veil,
    /// That of the latest frame.
    tick: Option<u64>,
}

impl FrameFilter {
    pub fn new(source: State, filter: Filter, rate: Option<f64>) -> Self {
        Self {
            source,
            filter,
            sampler: Sampler::new(rate),
            judge: Judge::default(),
            keys_shown: HashMap::default(),
            veil: Veil::default(),
            tick: None,
        }
    }

    /// What to write for a frame, if anything yet. [`Self::release_before`] must come first.
    pub fn apply(&mut self, step: &Step, written: &State) -> Result<Option<Step>> {
        let Step { moment, delta } = step;
        let is_first = self.tick.replace(moment.stamp.tick).is_none();
        self.veil_unseen_subjects(moment, written);
        self.source.apply(delta, &mut ())?;
        let mut doubtful = self.judge.start_frame(moment.stamp.tick);
        doubtful.extend(delta.relinks.iter().map(|info| info.id));
        let mut out = Step::default();
        let mut rows = self.filter_entities(delta, doubtful, written, &mut out.delta);
        self.veil_arrivals(&out.delta, is_first);
        self.filter_keys(delta, written, &mut out.delta);
        rows.extend(delta.removed.iter().copied().chain(delta.added.ids()));
        let due = self.sampler.take(step, &mut rows);
        rows.extend(moment.teleported.iter().flat_map(|&entity| rows_of(&self.source, entity)));
        self.filter_rows(rows, written, &mut out.delta);
        out.moment = self.filter_moment(moment);
        let departures = delta.departures.iter().chain(&out.delta.departures);
        departures.for_each(|Crossing { entity, .. }| self.veil.forget(*entity));
        Ok(self.sampler.pass_or_hold(out, due))
    }

    fn keeps(&mut self, entity: Entity) -> bool {
        if !self.filter.picks_entities() {
            return self.source.info(entity).is_some();
        }
        // Asked first, since the judge also has verdicts on gone subjects.
        self.source.info(entity).is_some()
            && self.verdict(entity).is_some_and(|it| self.is_wanted(it) && !it.hidden)
    }

    /// Whether the filter keeps an entity, audiences apart.
    fn is_wanted(&self, verdict: Verdict) -> bool {
        !verdict.barred && !verdict.out_of_view && self.filter.is_chosen_by_all(verdict.choices)
    }

    fn verdict(&mut self, entity: Entity) -> Option<Verdict> {
        self.judge.verdict(entity, &self.filter, |entity| self.source.info(entity))
    }

    fn kept_info(&mut self, entity: Entity) -> Option<EntityInfo> {
        let mut info = self.keeps(entity).then(|| self.source.info(entity))??.clone();
        info.parent = info.parent.filter(|&parent| self.keeps(parent));
        if let Some(home) = info.key.as_ref().and_then(|key| key.home)
            && self.filter.keeps_secrets()
        {
            let seen = self.verdict(home).is_some_and(|home| !home.hidden && !home.out_of_view);
            let shown = *self.keys_shown.entry(entity).or_insert(seen);
            info.key = info.key.filter(|_| shown);
        }
        Some(info)
    }

    /// Returns the rows of the entities that it touched. The `doubtful` are judged again.
    fn filter_entities(
        &mut self,
        delta: &Delta,
        doubtful: Vec<Entity>,
        written: &State,
        out: &mut Delta,
    ) -> Vec<RowId> {
        let mut by_view = HashMap::<Entity, bool>::default();
        by_view.extend(delta.departures.iter().map(|it| (it.entity, it.by_view)));
        by_view.extend(delta.arrivals.iter().map(|it| (it.entity.id, it.by_view)));
        by_view.keys().chain(&doubtful).for_each(|&entity| self.judge.forget(entity));
        // A new parent, owner, audience or span may hide or show a whole family.
        let mut family = doubtful;
        let mut visited = HashSet::default();
        while let Some(entity) = family.pop() {
            if visited.insert(entity) {
                by_view.entry(entity).or_insert(true);
                family.extend(self.source.children(entity));
            }
        }
        for Crossing { entity, .. } in delta.departures.iter().filter(|it| !it.by_view) {
            self.keys_shown.remove(entity);
        }
        let mut rows = Vec::new();
        for (entity, by_view) in by_view {
            match (written.info(entity), self.kept_info(entity)) {
                (None, None) => continue,
                (Some(_), None) => out.departures.push(Crossing { entity, by_view }),
                (None, Some(new)) => out.arrivals.push(Crossing { entity: new, by_view }),
                (Some(old), Some(new)) => out.relinks.extend((*old != new).then_some(new)),
            }
            rows.extend(rows_of(&self.source, entity));
        }
        rows
    }

    fn filter_keys(&mut self, delta: &Delta, written: &State, out: &mut Delta) {
        let mut keys: Vec<Key> = delta.keys.iter().map(|(key, _)| key.clone()).collect();
        let arrivals = out.arrivals.iter().map(|it| it.entity.id);
        for home in arrivals.chain(out.departures.iter().map(|it| it.entity)) {
            keys.extend(self.source.gone_from(Some(home)).map(|(key, _)| key.clone()));
        }
        keys.sort_unstable();
        keys.dedup();
        for key in keys {
            let gone = self.source.gone.get(&key).copied();
            let gone = gone.filter(|&audience| audience <= self.filter.clearance(None));
            let gone = gone.filter(|_| key.home.is_none_or(|home| self.keeps(home)));
            let gone = gone.filter(|_| !self.filter.bars_gone_key(&key));
            if gone != written.gone.get(&key).copied() {
                out.keys.push((key, gone));
            }
        }
    }

    fn filter_rows(&mut self, mut rows: Vec<RowId>, written: &State, out: &mut Delta) {
        rows.sort_unstable();
        rows.dedup();
        let mut scratch = Vec::new();
        for id in rows {
            self.sampler.held.remove(&id);
            if !self.keeps(id.entity) {
                continue;
            }
            let old = written.row(id).map(|row| row.source);
            match (old, self.kept_row(id, &mut scratch)) {
                (_, Some(new)) if old != Some(RowRef::Flat(new)) => {
                    out.push_row(id, self.source.schema.layout(id.component), old.is_some(), new);
                }
                (Some(_), None) => out.removed.push(id),
                _ => {}
            }
        }
        out.sort();
    }

    fn kept_row<'a>(&self, id: RowId, buffer: &'a mut Vec<Word>) -> Option<&'a [Word]> {
        let row = self.source.row(id).filter(|row| self.filter.keeps_component(row.name()))?;
        let (words, owner) = (row.words(), owner_of(&self.source, id.entity));
        let mut scratch = Vec::new();
        self.shown_row(row.layout, &words, id.entity, owner, &mut scratch)?.clone_into(buffer);
        Some(buffer)
    }

    fn filter_moment(&mut self, moment: &Moment) -> Moment {
        let mut kept = |entities: &[Entity]| {
            entities.iter().copied().filter(|&entity| self.keeps(entity)).collect()
        };
        let mut out = Moment {
            stamp: moment.stamp,
            gap: moment.gap,
            teleported: kept(&moment.teleported),
            stale: kept(&moment.stale),
            meta: self.filter.meta(&moment.meta, &self.source.schema),
            used_ids: moment.used_ids,
            ..Moment::default()
        };
        if self.filter.picks_entities() {
            out.used_ids = moment.used_ids.blurred();
        }
        self.filter_events(moment, &mut out);
        out
    }
}

fn rows_of(state: &State, entity: Entity) -> impl Iterator<Item = RowId> {
    state.rows(entity).map(move |(component, _)| RowId { component, entity })
}

fn owner_of(state: &State, entity: Entity) -> Option<u64> {
    state.info(entity)?.owner
}

//! Chooses which replays a search looks at, so that its time follows its answer and not the library.
//!
//! Each round counts the postings of every condition, up to a budget. If one has fewer, its replays
//! are all that can match. Otherwise the round takes that many postings in the order of the results,
//! from the condition that is sparsest, and the next round has twice the budget. A database's own
//! planner would need statistics for this, and the two would choose differently.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet, VecDeque};

use sqlx::{AnyPool, Row};

use super::postings::Span;
use super::query::{Place, Search};
use super::sql::{Sql, sql};
use crate::error::Result;

const FIRST_BUDGET: i64 = 128;
const MAX_BUDGET: i64 = 1 << 18;
/// With more replays than this outside the rankings, those are not used.
const MAX_UNRANKED: i64 = 4096;
/// A condition with so few postings is not worth bettering.
const HANDFUL: i64 = 16;
/// Sorting a posting costs this many times less than looking at a replay.
const SORTING_DISCOUNT: i64 = 16;

/// A condition, as the spans in one of which a replay must be.
pub(super) type Clause = Vec<Span>;

pub(super) struct Walk<'a> {
    pool: &'a AnyPool,
    clauses: Vec<Clause>,
    /// The numbers that order the results, if their age does not.
    sorted_by: Option<Clause>,
    /// Replays that those do not place, and that so come first.
    unplaced: Vec<Place>,
    is_descending: bool,
    /// Every replay with a result up to here has been given out.
    frontier: Option<Place>,
    queue: VecDeque<Place>,
    /// Whether the queue is in the order of the results.
    is_in_order: bool,
    is_last_round: bool,
    seen: HashSet<String>,
    budget: i64,
}

/// What counting a clause's postings found.
#[derive(Clone, Copy)]
struct Probe {
    count: i64,
    /// Whether that is all of them.
    is_whole: bool,
    /// The age that it got back to.
    reach: i64,
}

impl<'a> Walk<'a> {
    /// Goes from the newest replay to the oldest.
    pub fn new(pool: &'a AnyPool, mut clauses: Vec<Clause>) -> Self {
        clauses.iter_mut().for_each(|clause| clause.push(Span::UNINDEXED));
        Self {
            pool,
            clauses,
            sorted_by: None,
            unplaced: Vec::new(),
            is_descending: true,
            frontier: None,
            queue: VecDeque::new(),
            is_in_order: true,
            is_last_round: false,
            seen: HashSet::new(),
            budget: FIRST_BUDGET,
        }
    }

    /// Goes in the order of a search's results, from its cursor on.
    pub async fn follow(&mut self, search: &Search) -> Result<()> {
        self.sorted_by = search.sort_span().map(|span| vec![span]);
        self.is_descending = search.is_descending();
        if self.use_ranking(search.rankings()).await? {
            // It places a replay by its best result, which may be ahead of the cursor.
            return Ok(());
        }
        // Just ahead of the cursor, whose replay may have more results.
        self.frontier = search.after.as_ref().map(|cursor| Place {
            value: cursor.place.value,
            created_at: cursor.place.created_at.saturating_add(search.is_descending().into()),
            id: String::new(),
        });
        Ok(())
    }

    /// Takes the ranking that starts latest, since no result can be ahead of that.
    async fn use_ranking(&mut self, rankings: Vec<Clause>) -> Result<bool> {
        if rankings.is_empty() {
            return Ok(false);
        }
        let unranked = self.fetch(&[Span::UNRANKED, Span::UNINDEXED], MAX_UNRANKED).await?;
        if unranked.len() >= MAX_UNRANKED as usize {
            return Ok(false);
        }
        self.unplaced = unranked;
        let mut latest: Option<(Place, Clause)> = None;
        for ranking in rankings {
            self.sorted_by = Some(ranking.clone());
            let firsts = self.fetch(&ranking, 1).await?;
            let Some(first) = self.arrange(firsts).into_iter().next() else { return Ok(true) };
            if latest.as_ref().is_none_or(|(known, _)| self.order(known, &first).is_lt()) {
                latest = Some((first, ranking));
            }
        }
        self.sorted_by = latest.map(|(_, ranking)| ranking);
        Ok(true)
    }

    /// Looks at these replays alone.
    pub fn confine(&mut self, places: Vec<Place>) {
        self.unplaced.clear();
        self.is_last_round = true;
        self.is_in_order = self.sorted_by.is_none();
        self.queue = self.arrange(places).into();
    }

    pub fn order(&self, a: &Place, b: &Place) -> Ordering {
        if self.is_descending { b.cmp(a) } else { a.cmp(b) }
    }

    /// Whether no replay that is still to come can have a result ahead of this place.
    pub fn has_passed(&self, place: &Place) -> bool {
        self.frontier.as_ref().is_some_and(|frontier| self.order(place, frontier).is_le())
    }

    /// Up to `most` more ids, or none at the end. No id comes twice.
    pub async fn next(&mut self, most: usize) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        while ids.len() < most {
            if let Some(Place { id, .. }) = self.unplaced.pop() {
                ids.extend(self.seen.insert(id.clone()).then_some(id));
                continue;
            }
            let Some(place) = self.queue.pop_front() else {
                if self.is_last_round || !ids.is_empty() {
                    break;
                }
                self.plan_round().await?;
                continue;
            };
            if self.seen.insert(place.id.clone()) {
                ids.push(place.id.clone());
            }
            if self.is_in_order {
                self.frontier = Some(place);
            }
        }
        Ok(ids)
    }

    async fn plan_round(&mut self) -> Result<()> {
        let mut probes = HashMap::new();
        let mut smallest: Option<(i64, Clause)> = None;
        let mut sparsest = (i64::MAX, self.sorted_by.clone().unwrap_or(vec![Span::EVERY]));
        for clause in &self.clauses {
            let Probe { count, is_whole, reach } = self.probe(clause, &mut probes).await?;
            if is_whole && smallest.as_ref().is_none_or(|(least, _)| count < *least) {
                smallest = Some((count, clause.clone()));
                if count <= HANDFUL {
                    break;
                }
            }
            if reach < sparsest.0 && clause.iter().all(|span| self.is_ordered(*span)) {
                sparsest = (reach, clause.clone());
            }
        }
        if let Some((_, clause)) = smallest {
            let places = self.fetch(&clause, i64::MAX).await?;
            self.confine(places);
            return Ok(());
        }
        let mut places = self.fetch(&sparsest.1, self.budget).await?;
        self.is_last_round = places.len() < self.budget as usize;
        places.sort_unstable_by(|a, b| self.order(a, b));
        // Past that, one of the spans may have postings that were not fetched.
        places.truncate(self.budget as usize);
        self.queue = places.into();
        self.budget = (2 * self.budget).min(MAX_BUDGET);
        Ok(())
    }

    async fn probe(&self, clause: &[Span], known: &mut HashMap<Span, Probe>) -> Result<Probe> {
        let mut all = Probe { count: 0, is_whole: true, reach: i64::MIN };
        for &span in clause {
            let probe = match known.get(&span) {
                Some(probe) => *probe,
                None => self.count(span).await?,
            };
            known.insert(span, probe);
            all.count += probe.count;
            all.is_whole &= probe.is_whole;
            all.reach = all.reach.max(probe.reach);
        }
        Ok(all)
    }

    async fn count(&self, span: Span) -> Result<Probe> {
        let is_sortable = self.sorted_by.is_none() && !span.is_point();
        let most = if is_sortable { self.budget * SORTING_DISCOUNT } else { self.budget };
        let query = sql!("SELECT COUNT(*), COALESCE(MIN(created_at), 0) FROM (");
        let rows = query.then(self.select(span, most)).then(sql!(") p")).rows(self.pool).await?;
        let (count, reach): (i64, i64) = (rows[0].try_get(0)?, rows[0].try_get(1)?);
        let is_whole = count < most;
        Ok(Probe { count, is_whole, reach: if is_whole { i64::MIN } else { reach } })
    }

    /// Up to `most` postings of each span.
    async fn fetch(&self, clause: &[Span], most: i64) -> Result<Vec<Place>> {
        let mut places = Vec::new();
        for &span in clause {
            let is_sorted = self.sorted_by.is_some() && self.is_ordered(span);
            for row in self.select(span, most).rows(self.pool).await? {
                let value = if is_sorted { row.try_get(0)? } else { 0 };
                places.push(Place { value, created_at: row.try_get(1)?, id: row.try_get(2)? });
            }
        }
        Ok(places)
    }

    /// Sorts places, less those that are behind.
    fn arrange(&self, mut places: Vec<Place>) -> Vec<Place> {
        places.retain(|place| !(self.is_in_order && self.has_passed(place)));
        places.sort_unstable_by(|a, b| self.order(a, b));
        places
    }

    /// Whether the index has a span's postings in the order of the results.
    fn is_ordered(&self, span: Span) -> bool {
        self.sorted_by.as_ref().map_or(span.is_point(), |sorted_by| sorted_by.contains(&span))
    }

    fn select(&self, span: Span, most: i64) -> Sql {
        let (code, created_at, id) = match self.frontier.as_ref().filter(|_| self.is_ordered(span))
        {
            Some(from) if self.sorted_by.is_some() => (from.value, from.created_at, &*from.id),
            Some(from) => (span.low, from.created_at, &*from.id),
            None if self.is_descending => (span.high, i64::MAX, ""),
            None => (span.low, i64::MIN, ""),
        };
        let (text, end) = match self.is_descending {
            true => (
                "SELECT code, created_at, replay FROM postings
                 WHERE facet = ? AND (code, created_at, replay) < (?, ?, ?) AND code >= ?
                 ORDER BY code DESC, created_at DESC, replay DESC LIMIT ?",
                span.low,
            ),
            false => (
                "SELECT code, created_at, replay FROM postings
                 WHERE facet = ? AND (code, created_at, replay) > (?, ?, ?) AND code <= ?
                 ORDER BY code, created_at, replay LIMIT ?",
                span.high,
            ),
        };
        sql!(text, span.facet, code, created_at, id, end, most)
    }
}

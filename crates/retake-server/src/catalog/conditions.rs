//! What a search's conditions mean: in SQL, which decides, and as postings, which narrow.
//!
//! Each check is a scalar subquery, which both databases run for each row as it is written. A
//! `+ 0` keeps a column from drawing a planner to the index that is ordered by it.

use retake::stream::protocol::check_id;

use super::hidden::and_readable;
use super::naming::PLAYER_PATHS;
use super::postings::{Scope, Span, is_ranked};
use super::query::{Comparison, Search, Sort, Test, Text};
use super::sql::{Sql, sql};
use super::terms::{field_line, words};
use super::walk::Clause;
use crate::access::Clearance;

impl Search {
    /// Conditions on the replay `r`.
    pub(super) fn on_replay(&self, clearance: Clearance, now: i64) -> Sql {
        let mut all = is_listed(clearance, now);
        let has_term = |condition: Sql| {
            let terms = sql!("(SELECT 1").then(from_terms(now));
            terms.then(sql!("AND")).then(condition).then(sql!("LIMIT 1) IS NOT NULL"))
        };
        for text in &self.texts {
            // Random ids hold every short word, so an id matches only from the start of a word.
            let (in_term, in_id) = match text {
                Text::Word(word) => (
                    sql!(r"t.term LIKE ? ESCAPE '\'", containing(word)),
                    check_id(word).ok().map(|()| format!(" {}", word.replace(['-', '_'], " "))),
                ),
                Text::Phrase(phrase) => {
                    (sql!("t.words LIKE ?", containing(phrase)), Some(phrase.clone()))
                }
            };
            all.push(sql!("AND (").then(has_term(in_term)));
            if let Some(start) = in_id {
                all.push(sql!(
                    "OR ' ' || REPLACE(REPLACE(r.id, '-', ' '), '_', ' ') || ' ' LIKE ?",
                    containing(&start),
                ));
            }
            all.push(sql!(")"));
        }
        for name in &self.players {
            let [named, plain] = PLAYER_PATHS;
            let is_player = sql!("t.path IN (?, ?) AND t.term = ?", named, plain, &**name);
            all.push(sql!("AND").then(has_term(is_player)));
        }
        for Comparison { path, test, .. } in self.comparisons_in(Scope::Meta) {
            let test = match test {
                Test::Equals(text, None) => sql!("t.term = ?", &**text),
                Test::Equals(text, Some(code)) => {
                    sql!("(t.term = ? OR t.number = ?)", &**text, *code)
                }
                Test::Between(..) => {
                    let (low, high) = self.bounds(Scope::Meta, path);
                    sql!("t.number BETWEEN ? AND ?", low, high)
                }
            };
            all.push(sql!("AND").then(has_term(sql!("t.path = ? AND", &**path).then(test))));
        }
        if let Some(complete) = self.complete {
            all.push(sql!(if complete { "AND" } else { "AND NOT" }));
            all.push(sql!("(r.stage <> 'recording' AND (r.delay = 0 OR r.active_at <= ?))", now));
        }
        if let Some(id) = &self.replay {
            all.push(sql!("AND r.id = ?", &**id));
        }
        all
    }

    /// Conditions on the event `e` of the replay `r`.
    pub(super) fn on_event(&self, now: i64) -> Sql {
        let mut all = sql!("e.replay = r.id AND e.released_at <= ?", now);
        if let Some(name) = &self.event {
            all.push(sql!("AND e.name = ?", &**name));
        }
        let has_number =
            |span| sql!("(SELECT 1").then(from_numbers(span)).then(sql!("LIMIT 1) IS NOT NULL"));
        for Comparison { path, test, .. } in self.comparisons_in(Scope::Field) {
            all.push(sql!("AND ("));
            match test {
                Test::Equals(text, code) => {
                    all.push(sql!(
                        r"e.terms LIKE ? ESCAPE '\'",
                        containing(&field_line(path, text))
                    ));
                    if let Some(code) = code {
                        all.push(sql!("OR").then(has_number(Span::number(
                            Scope::Field,
                            path,
                            *code,
                        ))));
                    }
                }
                Test::Between(..) => all.push(has_number(self.numbers(Scope::Field, path))),
            }
            all.push(sql!(")"));
        }
        all
    }

    /// The code that `r` or `e` is sorted by: that of its first number in the order, or null.
    pub(super) fn sort_value(&self, now: i64) -> Sql {
        let Some(Sort { scope, path, is_descending }) = &self.sort else {
            return sql!("CAST(0 AS BIGINT)");
        };
        let span = self.numbers(*scope, path);
        let values = match scope {
            Scope::Meta => sql!("(t.number)").then(from_terms(now)).then(sql!(
                "AND t.path = ? AND t.number BETWEEN ? AND ?",
                &**path,
                span.low,
                span.high,
            )),
            Scope::Field => sql!("(p.code + 0)").then(from_numbers(span)),
        };
        sql!(if *is_descending { "(SELECT MAX" } else { "(SELECT MIN" })
            .then(values)
            .then(sql!(")"))
    }

    pub(super) fn sort_span(&self) -> Option<Span> {
        self.sort.as_ref().map(|sort| self.numbers(sort.scope, &sort.path))
    }

    /// The rankings that each bound this search's order, one for each `meta.KEY=VALUE`.
    pub(super) fn rankings(&self) -> Vec<Clause> {
        let Some(sorted) = self.sort_span().filter(|span| span.facet < 0) else {
            return Vec::new();
        };
        let pairs = self.comparisons_in(Scope::Meta).zip(self.clauses_in(Scope::Meta));
        let ranked =
            pairs.filter(|(it, _)| is_ranked(&it.path) && matches!(it.test, Test::Equals(..)));
        let ranking = |among| Span::ranking(among, sorted.facet);
        ranked.map(|(_, clause)| clause.into_iter().map(ranking).collect()).collect()
    }

    /// A replay that matches [`on_replay`](Self::on_replay) is in each of these.
    pub(super) fn replay_clauses(&self) -> Vec<Clause> {
        let player =
            |name: &String| PLAYER_PATHS.map(|it| Span::text(Scope::Meta, it, name)).to_vec();
        let trigrams = self.texts.iter().flat_map(|text| match text {
            Text::Word(word) => Span::trigrams_for(words(word).trim()),
            Text::Phrase(phrase) => Span::trigrams_for(phrase),
        });
        let players = self.players.iter().map(player);
        players.chain(self.clauses_in(Scope::Meta)).chain(trigrams.map(|span| vec![span])).collect()
    }

    /// A replay with an event that matches [`on_event`](Self::on_event) is in each of these.
    pub(super) fn event_clauses(&self) -> Vec<Clause> {
        let named = self.event.as_deref().map_or(Span::ANY_EVENT, Span::event);
        self.clauses_in(Scope::Field).chain([vec![named]]).collect()
    }

    fn clauses_in(&self, scope: Scope) -> impl Iterator<Item = Clause> {
        self.comparisons_in(scope).map(move |Comparison { path, test, .. }| match test {
            Test::Equals(text, code) => {
                let number = code.map(|code| Span::number(scope, path, code));
                number.into_iter().chain([Span::text(scope, path, text)]).collect()
            }
            Test::Between(..) => vec![self.numbers(scope, path)],
        })
    }

    fn numbers(&self, scope: Scope, path: &str) -> Span {
        let (low, high) = self.bounds(scope, path);
        Span::numbers(scope, path, low, high)
    }
}

/// Whether a reader's lists have the replay `r`.
pub(super) fn is_listed(clearance: Clearance, now: i64) -> Sql {
    sql!("r.stage <> 'deleted' AND r.refused = 0").then(and_readable(clearance, now))
}

/// The terms `t` that the replay `r` shows at `now`.
fn from_terms(now: i64) -> Sql {
    sql!(
        "FROM terms t WHERE t.replay = r.id AND t.released_at <= ? AND t.replaced_at > ?",
        now,
        now
    )
}

/// The numbers `p` that the event `e` has in a span.
fn from_numbers(Span { facet, low, high }: Span) -> Sql {
    sql!(
        "FROM postings p WHERE p.replay = e.replay AND p.ordinal = e.ordinal
         AND p.facet + 0 = ? AND p.code + 0 BETWEEN ? AND ?",
        facet,
        low,
        high,
    )
}

fn containing(text: &str) -> String {
    format!("%{}%", text.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_"))
}

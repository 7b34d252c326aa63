//! Finds a short way to edit one list into another. Only writers need it.

use std::cmp::Ordering;

use crate::schema::layout::{Node, Word};

/// What to do with the next items. The old items left at the end are dropped.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Keep,
    Drop,
    Insert,
    Change,
}

impl Action {
    pub const EACH: [Self; 4] = [Self::Keep, Self::Drop, Self::Insert, Self::Change];

    /// Whether it uses up old items.
    pub fn consumes(self) -> bool {
        self != Self::Insert
    }

    /// Whether it makes new items.
    pub fn produces(self) -> bool {
        self != Self::Drop
    }
}

/// This many equal items in a row are taken as the lists being in step.
const RUN: usize = 3;

/// Greedy, so the cost stays near `n log n` however much has changed.
pub(super) fn script(old: &[&[Word]], new: &[&[Word]]) -> Vec<(Action, usize)> {
    let mut script: Vec<(Action, usize)> = Vec::new();
    let (mut in_old, mut in_new) = (Runs::new(old), Runs::new(new));
    let (mut i, mut j) = (0, 0);
    while j < new.len() {
        let (action, count) = if i == old.len() {
            (Action::Insert, new.len() - j)
        } else if old[i] == new[j] {
            (Action::Keep, 1)
        } else if old.len() - i == new.len() - j && run(old, i + 1) == run(new, j + 1) {
            (Action::Change, 1)
        } else {
            let drop = in_old.find(run(new, j), i).map(|at| (Action::Drop, at - i));
            let insert = in_new.find(run(old, i), j).map(|at| (Action::Insert, at - j));
            let shortest = drop.into_iter().chain(insert).min_by_key(|&(_, count)| count);
            // In a grid of few values, some far run always matches, and is no reason to jump.
            let in_step = |skip| i + skip < old.len() && run(old, i + skip) == run(new, j + skip);
            shortest
                .filter(|&(_, count)| !(1..count.min(16)).any(in_step))
                .unwrap_or((Action::Change, 1))
        };
        push(&mut script, action, count);
        i += count * usize::from(action.consumes());
        j += count * usize::from(action.produces());
    }
    script
}

/// The script for a map, whose keys say which entries belong together.
pub(super) fn merge(entry: &Node, old: &[&[Word]], new: &[&[Word]]) -> Vec<(Action, usize)> {
    let order = |i: usize, j: usize| match (old.get(i), new.get(j)) {
        (Some(old), Some(new)) => entry.compare_keys(old, new),
        (None, _) => Ordering::Greater,
        (_, None) => Ordering::Less,
    };
    let (mut script, mut i, mut j) = (Vec::new(), 0, 0);
    while j < new.len() {
        let action = match old.get(i) {
            None => Action::Insert,
            Some(old) if *old == new[j] => Action::Keep,
            Some(_) => match order(i, j) {
                Ordering::Less if order(i + 1, j).is_le() => Action::Drop,
                Ordering::Greater if order(i, j + 1).is_ge() => Action::Insert,
                // The same key, or one that takes another's place.
                _ => Action::Change,
            },
        };
        push(&mut script, action, 1);
        i += usize::from(action.consumes());
        j += usize::from(action.produces());
    }
    script
}

fn push(script: &mut Vec<(Action, usize)>, action: Action, count: usize) {
    match script.last_mut() {
        Some((last, total)) if *last == action => *total += count,
        _ => script.push((action, count)),
    }
}

fn run<'a, 'w>(items: &'a [&'w [Word]], start: usize) -> &'a [&'w [Word]] {
    &items[start.min(items.len())..(start + RUN).min(items.len())]
}

/// The places in a list, sorted by the run that starts at each once that is first needed.
struct Runs<'a> {
    items: &'a [&'a [Word]],
    sorted: Vec<usize>,
}

impl<'a> Runs<'a> {
    fn new(items: &'a [&'a [Word]]) -> Self {
        Self { items, sorted: Vec::new() }
    }

    /// The first place past `after` that begins with `wanted`, as far as the list goes.
    fn find(&mut self, wanted: &[&[Word]], after: usize) -> Option<usize> {
        let items = self.items;
        if self.sorted.is_empty() {
            self.sorted.extend(0..items.len());
            self.sorted.sort_by_key(|&at| run(items, at));
        }
        let first = self.sorted.partition_point(|&at| (run(items, at), at) <= (wanted, after));
        let found = self.sorted.get(first).copied();
        found.filter(|&at| at > after && run(items, at).starts_with(wanted))
    }
}

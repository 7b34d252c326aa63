//! Matches the names of one schema to those of another.

use foldhash::HashMap;

/// A name with its former names.
pub(super) type Named<'a> = (&'a String, &'a Vec<String>);

/// For each of `to`, the index of its counterpart in `from`.
///
/// Either side may be the newer one, so the former names of both count. A name that one side has
/// passed on to something else follows that rename, and does not match itself. Nor does a name
/// that one side has given to something that the other knows by its former name.
pub(super) fn pair<'a>(
    from: impl Iterator<Item = Named<'a>>,
    to: impl Iterator<Item = Named<'a>>,
) -> Vec<Option<usize>> {
    let (from, to): (Vec<_>, Vec<_>) = (from.collect(), to.collect());
    let (names, former) = (by_name(&from), by_former(&from));
    let (their_names, their_former) = (by_name(&to), by_former(&to));
    // A rename that both sides record lies in the past of both.
    let renamed =
        |name: &String, old: &String, others: &[Named], by_name: &HashMap<&String, usize>| {
            by_name.get(name).is_none_or(|&other| !others[other].1.contains(old))
        };
    let mut pairs = vec![None; to.len()];
    let mut taken = vec![false; from.len()];
    let mut join = |index: usize, found: Option<usize>| {
        if let Some(found) = found.filter(|&found| pairs[index].is_none() && !taken[found]) {
            pairs[index] = Some(found);
            taken[found] = true;
        }
    };
    for (index, (name, was)) in to.iter().enumerate() {
        let Some(&namesake) = names.get(name) else { continue };
        let their_was = from[namesake].1;
        unshared(was, their_was).for_each(|old| join(index, names.get(old).copied()));
        for &earlier in unshared(their_was, was).filter_map(|old| their_names.get(old)) {
            join(earlier, Some(namesake));
        }
    }
    for (index, (name, was)) in to.iter().enumerate() {
        let passed_on = their_former
            .get(name)
            .is_some_and(|&heir| renamed(to[heir].0, name, &from, &names))
            || former.get(name).is_some_and(|&heir| renamed(from[heir].0, name, &to, &their_names));
        let shares_past = |found: &usize| was.iter().any(|old| from[*found].1.contains(old));
        join(index, names.get(name).copied().filter(|found| !passed_on || shares_past(found)));
    }
    for (index, (name, was)) in to.iter().enumerate() {
        was.iter().rev().for_each(|old| join(index, names.get(old).copied()));
        join(index, former.get(name).copied());
    }
    for (index, (name, was)) in to.iter().enumerate() {
        was.iter().for_each(|old| join(index, former.get(old).copied()));
        join(index, names.get(name).copied());
    }
    pairs
}

/// The former names since the last that the other side also records, latest first.
fn unshared<'a>(was: &'a [String], other: &[String]) -> impl Iterator<Item = &'a String> {
    was.iter().rev().take_while(|old| !other.contains(old))
}

fn by_name<'a>(named: &[Named<'a>]) -> HashMap<&'a String, usize> {
    named.iter().enumerate().map(|(index, (name, _))| (*name, index)).collect()
}

fn by_former<'a>(named: &[Named<'a>]) -> HashMap<&'a String, usize> {
    named
        .iter()
        .enumerate()
        .flat_map(|(index, (_, was))| was.iter().map(move |old| (old, index)))
        .collect()
}

//! Patterns for templates.

/// Whether a name fits a pattern, in which `*` matches anything.
pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == name };
    let (middle, tail) = tail.rsplit_once('*').unwrap_or(("", tail));
    let between = name.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
    let find =
        |rest| middle.split('*').try_fold(rest, |it: &str, part| Some(it.split_once(part)?.1));
    between.and_then(find).is_some()
}

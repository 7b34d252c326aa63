//! How one component or event of a replay reaches the reader's schema.

use std::sync::Arc;

use super::apply::Carrier;
use super::names::pair;
use super::report::{Compatibility, NoteKind};
use super::rule::{Rule, note_rename};
use crate::schema::catalog::Catalog;
use crate::schema::hooks::Conversion;
use crate::schema::layout::{Layout, Word};
use crate::{Audience, Limits};

pub(super) struct Route {
    pub index: usize,
    pub from: Arc<Layout>,
    pub to: Arc<Layout>,
    /// Leads to the conversion's old layout, if there is one.
    rule: Rule,
    /// With the note that counts its failures.
    conversion: Option<(Conversion, usize)>,
    /// The numbers of the notes on it.
    pub notes: std::ops::Range<usize>,
}

impl Route {
    /// The route of each of `from`, if it has one, and its first note of an incompatibility.
    pub fn plan(
        from: &Catalog,
        to: &Catalog,
        conversions: &[Conversion],
        report: &mut Compatibility,
    ) -> (Vec<Option<Self>>, Vec<Option<usize>>) {
        fn named(layout: &Arc<Layout>) -> (&String, &Vec<String>) {
            (&layout.definition.name, &layout.definition.was)
        }
        if std::ptr::eq(from, to) {
            return (
                from.layouts.iter().map(Self::to_itself).collect(),
                vec![None; from.layouts.len()],
            );
        }
        let prefix = if to.what == "event" { "event " } else { "" };
        let path = |layout: &Layout| format!("{prefix}{}", layout.name());
        let mut routes: Vec<_> = from.layouts.iter().map(|_| None).collect();
        let mut known = vec![false; routes.len()];
        let mut faults = vec![None; routes.len()];
        for (index, source) in pair(from.layouts.iter().map(named), to.layouts.iter().map(named))
            .into_iter()
            .enumerate()
        {
            let target = &to.layouts[index];
            match source {
                Some(source) => {
                    known[source] = true;
                    let first_note = report.notes.len();
                    routes[source] = Self::new(
                        index,
                        &from.layouts[source],
                        target,
                        &path(target),
                        conversions,
                        report,
                    );
                    faults[source] = (first_note..report.notes.len())
                        .find(|&note| report.notes[note].kind == NoteKind::Incompatible);
                }
                None => {
                    _ = report.note(
                        &path(target),
                        NoteKind::Defaulted,
                        "the replay does not have it",
                    )
                }
            }
        }
        for (layout, _) in from.layouts.iter().zip(known).filter(|(_, known)| !known) {
            report.note(&path(layout), NoteKind::Dropped, "the schema does not have it");
        }
        (routes, faults)
    }

    fn to_itself(layout: &Arc<Layout>) -> Option<Self> {
        let (from, to) = (layout.clone(), layout.clone());
        Some(Self {
            index: layout.index,
            from,
            to,
            rule: Rule::Copy,
            conversion: None,
            notes: 0..0,
        })
    }

    fn new(
        index: usize,
        from: &Arc<Layout>,
        to: &Arc<Layout>,
        path: &str,
        conversions: &[Conversion],
        report: &mut Compatibility,
    ) -> Option<Self> {
        let first_note = report.notes.len();
        note_rename(from.name(), to.name(), path, report);
        let (old, new) = (from.definition.version, to.definition.version);
        let mut conversion = None;
        if old != new {
            let change = format!("from version {old} to version {new}");
            let Some(found) = conversions
                .iter()
                .find(|each| each.makes(to) && each.old.definition.version == old)
            else {
                report.note(path, NoteKind::Incompatible, format_args!("no conversion {change}"));
                return None;
            };
            conversion = Some((found.clone(), report.note(path, NoteKind::Converted, change)));
        }
        let first = conversion.as_ref().map_or(to, |(conversion, _)| &conversion.old);
        let rule = match Rule::fields(from.fields(), first.fields(), path, report) {
            // The row gains or loses its last word, which says what is withheld.
            Rule::Copy if from.root.restricts != first.root.restricts => Rule::Fields(
                (0..from.fields().len()).map(|field| Some((field, Rule::Copy))).collect(),
            ),
            rule => rule,
        };
        let notes = first_note..report.notes.len();
        Some(Self { index, from: from.clone(), to: to.clone(), rule, conversion, notes })
    }

    pub fn copies(&self) -> bool {
        matches!(self.rule, Rule::Copy) && self.conversion.is_none()
    }

    /// Makes `out` the new row.
    pub fn carry(
        &self,
        row: &[Word],
        out: &mut Vec<Word>,
        limits: &Limits,
        report: &mut Compatibility,
    ) {
        let withheld = self.from.withheld(row);
        let first = self.conversion.as_ref().map_or(&self.to, |(conversion, _)| &conversion.old);
        out.clear();
        if let Rule::Fields(rules) = &self.rule {
            let mut carrier = Carrier { report, withheld, out, limit: limits.value_bytes / 8 };
            carrier.fields(rules, self.from.fields(), first.fields(), row);
            first.end_row(None, out);
            withhold(first, withheld, out);
        } else {
            out.extend(row);
        }
        if let Some((conversion, note)) = &self.conversion {
            let old = std::mem::take(out);
            let failed = conversion.run(&old, &self.to, out, limits).is_err();
            if failed {
                out.clone_from(&self.to.root.default);
            }
            // A conversion sees defaults for what is withheld, and may pass them on.
            report.notes[*note].misfits += u64::from(failed || first.withheld(&old).is_some());
            withhold(&self.to, withheld, out);
        }
    }
}

fn withhold(layout: &Layout, audience: Option<Audience>, row: &mut Vec<Word>) {
    if let Some(audience) = audience {
        layout.withhold(&std::mem::take(row), audience, row);
    }
}

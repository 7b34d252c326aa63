//! Decides which entity is in which column at each time, and fills the array.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use retake::Entity;

use super::features::Features;
use super::tracks::Track;
use super::{Float, SampleColumn};

/// Some samples of a track.
struct Stint<'a, T> {
    track: &'a Track<T>,
    samples: Range<usize>,
}

pub(super) struct Plan<'a, T> {
    pub columns: Vec<SampleColumn>,
    /// Of the first component, each with its column. A later one covers an earlier one.
    followed: Vec<(usize, Stint<'a, T>)>,
    /// Of other components that a player has on another entity, each with its column and its source.
    borrowed: Vec<(usize, usize, Stint<'a, T>)>,
    /// The tracks of the other components, each with its source.
    others: BTreeMap<Entity, Vec<(usize, &'a Track<T>)>>,
}

/// `tracks` has those of each source.
pub(super) fn by_entity<T>(tracks: &[Vec<Track<T>>]) -> Plan<'_, T> {
    let mut plan = Plan::new(tracks);
    for (entity, own) in group(tracks[0].iter().map(|track| (track.entity, track))) {
        let owner = own.iter().flat_map(|track| &track.owners).rev().find_map(|&(_, owner)| owner);
        let column =
            SampleColumn { entity: Some(entity), template: own[0].template.clone(), owner };
        plan.add(column, own.into_iter().map(Stint::whole));
    }
    plan
}

pub(super) fn by_owner<T>(tracks: &[Vec<Track<T>>]) -> Plan<'_, T> {
    let mut plan = Plan::new(tracks);
    let mut owned: Vec<_> =
        tracks.iter().map(|all| group(all.iter().flat_map(owned_stints))).collect();
    for (owner, stints) in std::mem::take(&mut owned[0]) {
        let (template, stints) = main_stints(stints);
        for (source, of_source) in owned.iter_mut().enumerate().skip(1) {
            let has_it = |stint: &Stint<'_, T>| {
                plan.others_of(stint.track.entity).any(|(it, _)| it == source)
            };
            if let Some(elsewhere) = of_source.remove(&owner).filter(|_| !stints.iter().any(has_it))
            {
                let column = plan.columns.len();
                plan.borrowed
                    .extend(main_stints(elsewhere).1.into_iter().map(|it| (column, source, it)));
            }
        }
        plan.add(SampleColumn { entity: None, template, owner: Some(owner) }, stints);
    }
    let followed: BTreeSet<_> = plan.followed.iter().map(|(_, it)| it.track.entity).collect();
    let unowned =
        tracks[0].iter().filter(|it| it.owners[0].1.is_none() && !followed.contains(&it.entity));
    for (template, alike) in group(unowned.map(|track| (&track.template, track))) {
        // Each takes the first column that is free, or else a new one.
        let (mut busy_until, mut free) = (BTreeSet::new(), BTreeSet::new());
        for track in alike {
            while let Some(&(end, column)) = busy_until.first()
                && end <= track.samples.start
            {
                busy_until.pop_first();
                free.insert(column);
            }
            let new = || SampleColumn { entity: None, template: template.clone(), owner: None };
            let column = free.pop_first().unwrap_or_else(|| plan.add(new(), []));
            plan.followed.push((column, Stint::whole(track)));
            busy_until.insert((track.samples.end, column));
        }
    }
    plan
}

fn group<K: Ord, V>(entries: impl Iterator<Item = (K, V)>) -> BTreeMap<K, Vec<V>> {
    let mut groups = BTreeMap::<K, Vec<V>>::new();
    entries.for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups
}

/// A track, split by who owns it.
fn owned_stints<T>(track: &Track<T>) -> impl Iterator<Item = (u64, Stint<'_, T>)> {
    let ends = track.owners.iter().skip(1).map(|&(start, _)| start).chain([track.samples.end]);
    track.owners.iter().zip(ends).filter_map(move |(&(start, owner), end)| {
        (start < end).then_some((owner?, Stint { track, samples: start..end }))
    })
}

/// Of what one player owns, that which stands for them, with the newest last.
///
/// That is the template which is there for longest, and any other that is never there with it. So
/// it follows a change of class, and does not jump to a projectile.
fn main_stints<T>(mut stints: Vec<Stint<'_, T>>) -> (Arc<str>, Vec<Stint<'_, T>>) {
    stints.sort_by_key(|stint| stint.samples.start);
    let templates = group(stints.iter().map(|it| (it.track.template.clone(), it.samples.clone())));
    let mut templates: Vec<_> =
        templates.into_iter().map(|(name, spans)| (name, union(spans))).collect();
    templates.sort_by_key(|(_, spans)| {
        (Reverse(spans.iter().map(Range::len).sum::<usize>()), spans[0].start)
    });
    let longest = templates[0].0.clone();
    // The end of each span that is taken, by its start.
    let (mut taken, mut kept) = (BTreeMap::new(), BTreeSet::new());
    for (name, spans) in templates {
        let is_free = |span: &Range<usize>| {
            taken.range(..span.end).next_back().is_none_or(|(_, &end)| end <= span.start)
        };
        if spans.iter().all(is_free) {
            taken.extend(spans.into_iter().map(|span| (span.start, span.end)));
            kept.insert(name);
        }
    }
    stints.retain(|stint| kept.contains(&stint.track.template));
    (longest, stints)
}

/// Joins spans that overlap. They come in order of start.
fn union(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.dedup_by(|next, last| {
        let overlaps = next.start <= last.end;
        if overlaps {
            last.end = last.end.max(next.end);
        }
        overlaps
    });
    spans
}

impl<'a, T> Stint<'a, T> {
    fn whole(track: &'a Track<T>) -> Self {
        Self { track, samples: track.samples.clone() }
    }
}

impl<'a, T> Plan<'a, T> {
    fn new(tracks: &'a [Vec<Track<T>>]) -> Self {
        let others = tracks.iter().enumerate().skip(1);
        let others =
            others.flat_map(|(source, all)| all.iter().map(move |it| (it.entity, (source, it))));
        Self {
            columns: Vec::new(),
            followed: Vec::new(),
            borrowed: Vec::new(),
            others: group(others),
        }
    }

    fn add(
        &mut self,
        column: SampleColumn,
        stints: impl IntoIterator<Item = Stint<'a, T>>,
    ) -> usize {
        let index = self.columns.len();
        self.columns.push(column);
        self.followed.extend(stints.into_iter().map(|stint| (index, stint)));
        index
    }

    /// How many cells the entities that are followed would fill, if none covered another.
    pub fn followed_cells(&self) -> usize {
        self.followed.iter().map(|(_, stint)| stint.samples.len()).sum()
    }

    fn others_of(&self, entity: Entity) -> impl Iterator<Item = (usize, &'a Track<T>)> {
        self.others.get(&entity).into_iter().flatten().copied()
    }
}

impl<T: Float> Plan<'_, T> {
    /// The values, and the entity in each cell.
    pub fn fill(&self, features: &Features, samples: usize) -> (Vec<T>, Vec<u64>) {
        let (columns, width, absent) =
            (self.columns.len(), features.names.len(), T::nearest(f64::NAN));
        let mut values = vec![absent; samples * columns * width];
        let mut entities = vec![0; samples * columns];
        let paint = |values: &mut [T],
                     column: usize,
                     source: usize,
                     track: &Track<T>,
                     span: &Range<usize>| {
            let source = &features.sources[source];
            for sample in span.start.max(track.samples.start)..span.end.min(track.samples.end) {
                let numbers = &track.values[(sample - track.samples.start) * source.width..];
                let cell = &mut values[(sample * columns + column) * width..];
                source.picks.iter().for_each(|&(number, feature)| cell[feature] = numbers[number]);
            }
        };
        for (column, Stint { track, samples }) in &self.followed {
            for cell in samples.clone().map(|sample| sample * columns + column) {
                if std::mem::replace(&mut entities[cell], track.entity.id()) != 0 {
                    values[cell * width..][..width].fill(absent);
                }
            }
            for (source, track) in [(0, *track)].into_iter().chain(self.others_of(track.entity)) {
                paint(&mut values, *column, source, track, samples);
            }
        }
        for (column, source, Stint { track, samples }) in &self.borrowed {
            paint(&mut values, *column, *source, track, samples);
        }
        (values, entities)
    }
}

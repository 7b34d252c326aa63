use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use crate::schema::layout::{Layout, Word};
use crate::{Audience, EntityInfo, Error, Key, Meta, Result, Schema};

type Predicate = Arc<dyn Fn(&EntityInfo) -> bool + Send + Sync>;
type KeyPredicate = Arc<dyn Fn(&Key) -> bool + Send + Sync>;
type Spans = Arc<dyn Fn(&EntityInfo) -> Vec<Range<u64>> + Send + Sync>;

/// What a recording or a clip keeps. By default, everything. Each call only narrows it.
///
/// An event goes with its subject. One that is gone is judged as it last was, and one that the world
/// does not [remember](crate::Spawn::id) by its id alone, with an empty template.
#[derive(Clone, Default)]
#[must_use]
pub struct Filter {
    only_components: Vec<BTreeSet<String>>,
    without_components: BTreeSet<String>,
    only_entities: Vec<Predicate>,
    without_entities: Vec<Predicate>,
    without_gone_keys: Vec<KeyPredicate>,
    spans: Vec<Spans>,
    viewers: Vec<Viewer>,
}

#[derive(Clone, Debug, Default)]
struct Viewer {
    owner: Option<u64>,
    team: BTreeSet<u64>,
}

impl Filter {
    /// Keeps everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps only these components.
    pub fn only_components(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.only_components.push(names.into_iter().map(Into::into).collect());
        self
    }

    /// Drops these components.
    pub fn without_components(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.without_components.extend(names.into_iter().map(Into::into));
        self
    }

    /// Keeps only these entities and their descendants. One whose parent is dropped has none.
    pub fn only_entities(
        mut self,
        keep: impl Fn(&EntityInfo) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.only_entities.push(Arc::new(keep));
        self
    }

    /// Drops these entities and their descendants.
    pub fn without_entities(
        mut self,
        drop: impl Fn(&EntityInfo) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.without_entities.push(Arc::new(drop));
        self
    }

    /// Leaves out that these keys are gone, as for parts that went where the viewer could not see.
    pub fn without_gone_keys(
        mut self,
        drop: impl Fn(&Key) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.without_gone_keys.push(Arc::new(drop));
        self
    }

    /// Keeps each entity only within the spans of ticks that are given for it.
    ///
    /// Outside them it is out of view, and so are its descendants and the events about them.
    pub fn only_during(
        mut self,
        spans: impl Fn(&EntityInfo) -> Vec<Range<u64>> + Send + Sync + 'static,
    ) -> Self {
        self.spans.push(Arc::new(spans));
        self
    }

    /// Keeps only what has the audience `all`. A hidden entity hides its descendants.
    ///
    /// An entity has no key if the key's home is hidden or gone when the entity is first seen.
    pub fn public(mut self) -> Self {
        self.viewers.push(Viewer::default());
        self
    }

    /// Keeps only what the player with this owner number, on a team with `teammates`, may see.
    pub fn seen_by(mut self, owner: u64, teammates: impl IntoIterator<Item = u64>) -> Self {
        self.viewers.push(Viewer { owner: Some(owner), team: teammates.into_iter().collect() });
        self
    }

    pub(crate) fn and(mut self, other: Self) -> Self {
        self.only_components.extend(other.only_components);
        self.without_components.extend(other.without_components);
        self.only_entities.extend(other.only_entities);
        self.without_entities.extend(other.without_entities);
        self.without_gone_keys.extend(other.without_gone_keys);
        self.spans.extend(other.spans);
        self.viewers.extend(other.viewers);
        self
    }

    pub(crate) fn check(&self, schema: &Schema) -> Result<()> {
        if self.only_entities.len() > u64::BITS as usize {
            return Err(Error::invalid("a filter may call `only_entities` up to 64 times"));
        }
        let mut names = self.only_components.iter().flatten().chain(&self.without_components);
        names.try_for_each(|name| schema.component(name).map(drop))
    }

    pub(super) fn keeps_all(&self) -> bool {
        !self.picks_entities()
            && self.only_components.is_empty()
            && self.without_components.is_empty()
            && self.without_gone_keys.is_empty()
    }

    pub(super) fn picks_entities(&self) -> bool {
        self.keeps_secrets() || !self.only_entities.is_empty() || !self.without_entities.is_empty()
    }

    /// Whether what it drops must leave no trace.
    pub(super) fn keeps_secrets(&self) -> bool {
        !self.viewers.is_empty() || self.has_spans()
    }

    pub(super) fn has_spans(&self) -> bool {
        !self.spans.is_empty()
    }

    /// Whether an entity is within its spans at a tick, and the next tick at which that may change.
    pub(super) fn view_at(&self, info: &EntityInfo, tick: u64) -> (bool, Option<u64>) {
        let lists: Vec<_> = self.spans.iter().map(|spans| spans(info)).collect();
        let in_view = lists.iter().all(|spans| spans.iter().any(|span| span.contains(&tick)));
        let ends = lists.iter().flatten().flat_map(|span| [span.start, span.end]);
        (in_view, ends.filter(|&end| tick < end && end < u64::MAX).min())
    }

    /// The narrowest audience that is kept of what belongs to `owner`.
    pub(super) fn clearance(&self, owner: Option<u64>) -> Audience {
        let each = self.viewers.iter().map(|viewer| match owner {
            Some(_) if viewer.owner == owner => Audience::Owner,
            Some(owner) if viewer.team.contains(&owner) => Audience::Team,
            _ => Audience::All,
        });
        each.min().unwrap_or(Audience::Server)
    }

    /// A bit for each `only_entities` that names this entity.
    pub(super) fn choices(&self, info: &EntityInfo) -> u64 {
        self.only_entities.iter().fold(0, |bits, keep| bits << 1 | u64::from(keep(info)))
    }

    pub(super) fn is_chosen_by_all(&self, choices: u64) -> bool {
        choices.count_ones() as usize == self.only_entities.len()
    }

    pub(super) fn bars(&self, info: &EntityInfo) -> bool {
        self.without_entities.iter().any(|drop| drop(info))
    }

    pub(super) fn bars_gone_key(&self, key: &Key) -> bool {
        self.without_gone_keys.iter().any(|drop| drop(key))
    }

    pub(crate) fn hides(&self, audience: Audience, owner: Option<u64>) -> bool {
        audience > self.clearance(owner)
    }

    pub(super) fn keeps_component(&self, name: &str) -> bool {
        !self.without_components.contains(name)
            && self.only_components.iter().all(|only| only.contains(name))
    }

    /// What is kept of a component or event that belongs to `owner`.
    pub(super) fn row<'a>(
        &self,
        layout: &Layout,
        row: &'a [Word],
        owner: Option<u64>,
        scratch: &'a mut Vec<Word>,
    ) -> Option<&'a [Word]> {
        layout.seen_with(row, self.clearance(owner), scratch)
    }

    pub(super) fn meta(&self, meta: &Meta, schema: &Schema) -> Meta {
        let mut kept = meta.clone();
        kept.0.retain(|key, _| schema.meta_audience(key) <= self.clearance(None));
        kept
    }
}

impl std::fmt::Debug for Filter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let entity_tests =
            self.only_entities.len() + self.without_entities.len() + self.spans.len();
        f.debug_struct("Filter")
            .field("only_components", &self.only_components)
            .field("without_components", &self.without_components)
            .field("entity_tests", &entity_tests)
            .field("viewers", &self.viewers)
            .finish_non_exhaustive()
    }
}

use std::collections::BTreeMap;

use retake::{Entity, Replicate, World};

/// The tags that an entity has, each with how many things give it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Replicate)]
#[retake(name = "abilities:Tags")]
pub struct Tags {
    pub(crate) counts: BTreeMap<String, u32>,
}

impl Tags {
    /// Whether it has this tag or one under it: `state.frozen` counts as `state`.
    pub fn has(&self, tag: &str) -> bool {
        self.count(tag) > 0
    }

    /// How many things give it this tag or one under it.
    pub fn count(&self, tag: &str) -> u32 {
        self.iter()
            .filter(|(each, _)| is_within(each, tag))
            .fold(0, |sum, (_, count)| sum.saturating_add(count))
    }

    /// Each tag as it was given, with its count.
    pub fn iter(&self) -> impl Iterator<Item = (&str, u32)> {
        self.counts.iter().map(|(tag, count)| (&**tag, *count))
    }
}

/// Whether an entity has this tag or one under it.
pub fn has_tag(world: &World, entity: Entity, tag: &str) -> bool {
    world.get::<Tags>(entity).is_some_and(|tags| tags.has(tag))
}

/// A tag, and then each that it is under.
pub(crate) fn ancestors(tag: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(tag), |tag| Some(tag.rsplit_once('.')?.0))
}

fn is_within(tag: &str, ancestor: &str) -> bool {
    ancestors(tag).any(|each| each == ancestor)
}

/// Whether any of `tags` is, or is under, any of `wanted`.
pub(crate) fn any_within(tags: &[String], wanted: &[String]) -> bool {
    tags.iter().any(|tag| wanted.iter().any(|ancestor| is_within(tag, ancestor)))
}

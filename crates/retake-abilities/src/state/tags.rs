use std::collections::BTreeMap;

use retake::{Audience, Entity, Replicate, World};

use super::Parted;
use super::names::KnownNames;
use super::parts::parted;

/// The tags that an entity has, each with how many things give it.
///
/// As a component it holds those with the audience `all`. [`of`](Self::of) gives the others too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Replicate)]
#[retake(name = "abilities:Tags")]
pub struct Tags {
    pub(crate) counts: BTreeMap<String, u32>,
    #[retake(skip)]
    names: KnownNames,
}

parted!(Tags {
    Team => #[retake(name = "abilities:Tags:team", audience = "team")] TeamTags,
    Owner => #[retake(name = "abilities:Tags:owner", audience = "owner")] OwnerTags,
    Server => #[retake(name = "abilities:Tags:server", audience = "server")] ServerTags,
});

impl Parted for Tags {
    fn merge(&mut self, part: Self) {
        for (tag, more) in part.counts {
            let count = self.counts.entry(tag).or_default();
            *count = count.saturating_add(more);
        }
    }
}

impl Tags {
    /// All of an entity's tags that this world holds, whatever their audience.
    ///
    /// Asking the result about a tag that the rulebook lacks panics in a debug build.
    pub fn of(world: &World, entity: Entity) -> Self {
        Self { names: KnownNames::of(world), ..Self::seen_by(world, entity, Audience::Server) }
    }

    /// Whether it has this tag or one under it: `state.frozen` counts as `state`.
    #[track_caller]
    pub fn has(&self, tag: &str) -> bool {
        self.count(tag) > 0
    }

    /// How many things give it this tag or one under it.
    #[track_caller]
    pub fn count(&self, tag: &str) -> u32 {
        self.names.expect("tag", tag);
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
///
/// The rulebook must declare the tag. A debug build panics if it does not.
#[track_caller]
pub fn has_tag(world: &World, entity: Entity, tag: &str) -> bool {
    Tags::of(world, entity).has(tag)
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

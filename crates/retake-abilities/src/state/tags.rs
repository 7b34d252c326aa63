use std::collections::BTreeMap;

use retake::{Audience, Entity, Replicate, World};

use super::parts::parted;
use super::{Parted, RULEBOOK, is_described};
use crate::error::unknown;

/// The tags that an entity has, each with how many things give it.
///
/// As a component it holds those with the audience `all`. [`of`](Self::of) gives the others too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Replicate)]
#[retake(name = "abilities:Tags")]
pub struct Tags {
    pub(crate) counts: BTreeMap<String, u32>,
}

parted!(Tags {
    Team => #[retake(name = "abilities:Tags:team", audience = "team")] TeamTags,
    Owner => #[retake(name = "abilities:Tags:owner", audience = "owner")] OwnerTags,
    Server => #[retake(name = "abilities:Tags:server", audience = "server")] ServerTags,
});

impl Tags {
    /// All of an entity's tags that this world holds, whatever their audience.
    pub fn of(world: &World, entity: Entity) -> Self {
        Self::seen_by(world, entity, Audience::Server)
    }

    fn absorb(&mut self, part: Self) {
        for (tag, more) in part.counts {
            let count = self.counts.entry(tag).or_default();
            *count = count.saturating_add(more);
        }
    }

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
///
/// The rulebook must declare the tag. A debug build panics if it does not.
#[track_caller]
pub fn has_tag(world: &World, entity: Entity, tag: &str) -> bool {
    debug_assert!(
        !is_described(world) || declared_tags(world).any(|each| each == tag),
        "{}",
        unknown("tag", tag, declared_tags(world))
    );
    Tags::of(world, entity).has(tag)
}

fn declared_tags(world: &World) -> impl Iterator<Item = &str> {
    let fields = world.schema().component(RULEBOOK).into_iter().flat_map(|it| &it.fields);
    fields.filter_map(|field| field.name.strip_prefix("tag "))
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

//! Takes a viewer that has just joined through the world, a part in each tick.

use std::ops::Bound;

use retake::Entity;

use super::scene::Scene;

/// The entities that are judged in one tick for all who are joining, and for each at the least.
const JUDGED_IN_ALL: usize = 4096;
const JUDGED_FOR_EACH: usize = 256;
/// How many that are near, or are children of what is seen, may go ahead of their turn in a tick.
pub(super) const AHEAD_OF_TURN: usize = 1024;

/// How far it has come, in order of id.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Intake {
    #[default]
    NotBegun,
    Reached(Entity),
    Done,
}

impl Intake {
    /// What each of so many viewers gets to judge in a tick.
    pub fn quota(joining: usize) -> usize {
        (JUDGED_IN_ALL / joining.max(1)).max(JUDGED_FOR_EACH)
    }

    #[inline]
    pub fn has_passed(self, entity: Entity) -> bool {
        match self {
            Self::NotBegun => false,
            Self::Reached(last) => entity <= last,
            Self::Done => true,
        }
    }

    /// Offers the next entities to `take`, until it has said of `quota` that they count.
    pub fn advance(&mut self, scene: &Scene, quota: usize, mut take: impl FnMut(Entity) -> bool) {
        let from = match *self {
            Self::NotBegun => Bound::Unbounded,
            Self::Reached(last) => Bound::Excluded(last),
            Self::Done => return,
        };
        let rest = scene.in_order.range((from, Bound::Unbounded)).copied();
        let last = rest.filter(|&entity| take(entity)).nth(quota - 1);
        *self = last.map_or(Self::Done, Self::Reached);
    }
}

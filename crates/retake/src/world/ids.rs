//! How far a world has got in handing out ids.

use crate::Entity;

/// Fresh ids follow a caller's own only up to here, so that they never run out.
const HIGHEST_FOLLOWED: u64 = Entity::FIRST_PREDICTED_ID / 2;

/// Hidden entities are numbered apart, so that the ids of the others do not tell of them.
pub(crate) const BEFORE_HIDDEN: u64 = 3_000_000_000_000_000 - 1;
const HIGHEST_FOLLOWED_HIDDEN: u64 = 3_500_000_000_000_000;

/// More ids than any match hands out.
const BLUR: u64 = 1 << 40;

/// The highest id that a world has used in each of its two ranges. Fresh ids lie above them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UsedIds {
    /// Among the entities that everyone may see when they spawn.
    pub public: u64,
    /// Among the others, which are numbered apart so that the public ids do not tell of them.
    pub hidden: u64,
}

impl Default for UsedIds {
    fn default() -> Self {
        Self { public: 0, hidden: BEFORE_HIDDEN }
    }
}

impl UsedIds {
    /// For a world whose past is not known: above all that it could have handed out.
    pub const UNKNOWN: Self = Self { public: HIGHEST_FOLLOWED, hidden: HIGHEST_FOLLOWED_HIDDEN };

    pub(crate) fn note(&mut self, Entity(id): Entity) {
        if id <= HIGHEST_FOLLOWED || id == self.public + 1 {
            self.public = self.public.max(id);
        }
        if id <= HIGHEST_FOLLOWED_HIDDEN || id == self.hidden + 1 {
            self.hidden = self.hidden.max(id);
        }
    }

    pub(crate) fn raise_to(&mut self, other: Self) {
        self.public = self.public.max(other.public);
        self.hidden = self.hidden.max(other.hidden);
    }

    /// Bounds that are as safe, and do not tell how many entities there have been.
    pub(crate) fn blurred(self) -> Self {
        let blur =
            |used: u64, floor: u64| floor + used.saturating_sub(floor).next_multiple_of(BLUR);
        Self {
            public: blur(self.public, Self::UNKNOWN.public),
            hidden: blur(self.hidden, Self::UNKNOWN.hidden),
        }
    }

    /// Whether fresh ids above these are still valid ones.
    pub(crate) fn is_sound(self) -> bool {
        self.public.max(self.hidden) < Entity::FIRST_PREDICTED_ID
    }
}

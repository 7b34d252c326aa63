//! What must hold for a client to be sent an entity: its policy, and what it took from its source.

use retake::Entity;

use super::Relevancy;

/// Several kinds of [`Relevancy`] at once. The default is `Always`.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Restrictions {
    pub never: bool,
    pub owner_only: bool,
    pub within: Option<f32>,
    /// The entities that the custom rule must pick.
    pub custom: Vec<Entity>,
}

/// What an entity took from the one that it was spawned for.
#[derive(Default)]
pub(super) struct Inheritance {
    pub restrictions: Restrictions,
    /// Where the source was. It stands in for a position of the entity's own.
    pub position: Option<[f32; 3]>,
}

impl Restrictions {
    pub fn of(relevancy: Relevancy, entity: Entity) -> Self {
        let mut restrictions = Self::default();
        match relevancy {
            Relevancy::Always => {}
            Relevancy::Within(distance) => restrictions.within = Some(distance),
            Relevancy::Owner => restrictions.owner_only = true,
            Relevancy::Custom => restrictions.custom.push(entity),
            Relevancy::Never => restrictions.never = true,
        }
        restrictions
    }

    /// Whether they keep it from anyone.
    pub fn restrict(&self) -> bool {
        *self != Self::default()
    }

    /// Whether they keep it from other players, wherever those look.
    pub fn are_private(&self) -> bool {
        self.never || self.owner_only
    }

    pub fn narrow(&mut self, other: Self) {
        self.never |= other.never;
        self.owner_only |= other.owner_only;
        self.within = self.within.into_iter().chain(other.within).reduce(f32::min);
        self.custom.extend(other.custom);
        self.custom.sort_unstable();
        self.custom.dedup();
    }
}

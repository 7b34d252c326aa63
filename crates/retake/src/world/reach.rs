//! Who may see an entity, once its ancestors have had their say.

use foldhash::HashMap;

use super::state::State;
use crate::schema::layout::Layout;
use crate::{Audience, Entity, EntityInfo};

/// An audience, and the owner that `team` and `owner` refer to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reach {
    pub audience: Audience,
    pub owner: Option<u64>,
}

impl Reach {
    pub const NOBODY: Self = Self { audience: Audience::Server, owner: None };

    /// The reach of an entity whose parent has this one. It never errs on the wide side.
    pub fn of_child(self, child: &EntityInfo) -> Self {
        match (self.audience, child.audience) {
            (_, Audience::All) => self,
            (above, own) if above == Audience::All || self.owner == child.owner => {
                Self { audience: above.max(own), owner: child.owner }
            }
            _ => Self::NOBODY,
        }
    }

    /// Those within it who are also in this audience of `owner`. It never errs on the wide side.
    pub fn narrowed(self, audience: Audience, owner: Option<u64>) -> Self {
        let agrees = self.audience == Audience::All || self.owner == owner;
        Self {
            audience: if agrees { self.audience.max(audience) } else { Audience::Server },
            owner,
        }
    }

    /// The reach of an event about an entity with this reach and this `owner`.
    ///
    /// An owner is kept only where it decides something, so most events have the default.
    pub fn of_event(self, layout: &Layout, owner: Option<u64>) -> Self {
        if layout.definition.audience == Audience::All && !layout.root.restricts {
            return self;
        }
        self.narrowed(Audience::All, owner)
    }
}

/// The reach of the parents that were asked for, and of their ancestors.
#[derive(Default)]
pub(crate) struct Reaches(HashMap<Entity, Reach>);

impl Reaches {
    pub fn of(&mut self, info: &EntityInfo, state: &State) -> Reach {
        let line = std::iter::successors(info.parent, |&each| state.parent(each));
        let unknown: Vec<_> = line.take_while(|each| !self.0.contains_key(each)).collect();
        for ancestor in unknown.into_iter().rev().filter_map(|each| state.info(each)) {
            self.0.insert(ancestor.id, self.below_known(ancestor));
        }
        self.below_known(info)
    }

    fn below_known(&self, info: &EntityInfo) -> Reach {
        let above = info.parent.and_then(|parent| self.0.get(&parent).copied());
        above.unwrap_or_default().of_child(info)
    }

    pub fn relinked(&mut self, entity: Entity) {
        if self.0.contains_key(&entity) {
            *self = Self::default();
        }
    }

    pub fn departed(&mut self, entity: Entity) {
        self.0.remove(&entity);
    }
}

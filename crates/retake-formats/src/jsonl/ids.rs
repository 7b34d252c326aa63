use std::collections::BTreeMap;

use retake::Entity;

/// A set of ids, held as ranges, so ids handed out in order take no more memory as they go on.
#[derive(Default)]
pub(super) struct Ids {
    /// The last id of each range, by its first. No two ranges touch.
    ranges: BTreeMap<u64, u64>,
}

impl Ids {
    pub fn contains(&self, entity: Entity) -> bool {
        self.range_from(entity.id()).is_some_and(|(_, last)| entity.id() <= last)
    }

    /// Returns whether the id is new.
    pub fn insert(&mut self, entity: Entity) -> bool {
        let id = entity.id();
        let first = match self.range_from(id) {
            Some((_, last)) if id <= last => return false,
            Some((first, last)) if id == last + 1 => first,
            _ => id,
        };
        let last = self.ranges.remove(&(id + 1)).unwrap_or(id);
        self.ranges.insert(first, last);
        true
    }

    /// The last range that starts at or before `id`.
    fn range_from(&self, id: u64) -> Option<(u64, u64)> {
        self.ranges.range(..=id).next_back().map(|(&first, &last)| (first, last))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_merge_in_any_order() {
        let mut ids = Ids::default();
        for step in 0..101 {
            let entity = Entity::from_id(step * 37 % 101 + 1).unwrap();
            assert!(!ids.contains(entity));
            assert!(ids.insert(entity));
            assert!(ids.contains(entity));
            assert!(!ids.insert(entity));
        }
        assert_eq!(ids.ranges, BTreeMap::from([(1, 101)]));
    }
}

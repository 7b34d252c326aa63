//! What a world remembers of the entities that it no longer holds.
//!
//! Its size follows the most entities that the world has held at once, and never its age. The
//! latest departures are kept whole, and older ones as ranges of ids. Forgetting never makes it
//! refuse an id that is sound, nor widen an audience.

use std::collections::{BTreeMap, VecDeque};

use super::reach::Reach;
use crate::{Audience, Entity, EntityInfo, Error, Result};

/// How many departures, and how many ranges, are kept beyond one for each entity.
const DEPARTURES: usize = 2048;
const RANGES: usize = 1024;

#[derive(Clone, Default)]
pub(super) struct Past {
    recent: BTreeMap<Entity, Departure>,
    /// Oldest first. An entity that left twice is here twice.
    order: VecDeque<Entity>,
    /// The most entities that there were at a departure.
    peak: usize,
    used: Ranges,
    despawned: Ranges,
    /// Those that were despawned in everyone's sight.
    public: Ranges,
}

#[derive(Clone)]
struct Departure {
    info: EntityInfo,
    /// Whether it only left the view.
    by_view: bool,
    reach: Reach,
    /// How often it is in `order`.
    listed: usize,
}

impl Past {
    /// Notes a departure that leaves `live` entities.
    pub fn note(&mut self, info: &EntityInfo, reach: Reach, by_view: bool, live: usize) {
        let listed = self.recent.get(&info.id).map_or(1, |earlier| earlier.listed + 1);
        self.recent.insert(info.id, Departure { info: info.clone(), by_view, reach, listed });
        self.order.push_back(info.id);
        self.peak = self.peak.max(live);
    }

    /// Comes once a tick's events have been judged, so that none loses its subject.
    #[inline]
    pub fn forget_old_departures(&mut self) {
        while self.order.len() > DEPARTURES + self.peak {
            self.retire_oldest();
        }
    }

    fn retire_oldest(&mut self) -> Option<()> {
        let entity = self.order.pop_front()?;
        let listed = &mut self.recent.get_mut(&entity)?.listed;
        *listed -= 1;
        if *listed == 0 {
            let Departure { by_view, reach, .. } = self.recent.remove(&entity)?;
            let most = RANGES + self.peak;
            self.used.insert(entity, most);
            if !by_view {
                self.despawned.insert(entity, most);
                if reach.audience == Audience::All {
                    self.public.insert(entity, most);
                }
            }
        }
        Some(())
    }

    /// Remembers of one entity just what `other` does.
    pub fn take_from(&mut self, other: &Self, entity: Entity, live: usize) {
        // Its place in `order` stays, which at worst retires a later departure early.
        self.recent.remove(&entity);
        let most = RANGES + self.peak;
        let ranges = [&mut self.used, &mut self.despawned, &mut self.public];
        for (ours, theirs) in ranges.into_iter().zip([&other.used, &other.despawned, &other.public])
        {
            if theirs.contains(entity) { ours.insert(entity, most) } else { ours.remove(entity) }
        }
        if let Some(Departure { info, reach, by_view, .. }) = other.recent.get(&entity) {
            self.note(info, *reach, *by_view, live);
        }
    }

    pub fn knows(&self, entity: Entity) -> bool {
        self.recent.contains_key(&entity) || self.used.contains(entity) || self.ended(entity)
    }

    fn ended(&self, entity: Entity) -> bool {
        match self.recent.get(&entity) {
            Some(departure) => !departure.by_view,
            None => self.despawned.contains(entity) || self.public.contains(entity),
        }
    }

    /// Checks that an entity that is not in the world may be spawned, or enter `by_view`.
    pub fn check(&self, info: &EntityInfo, by_view: bool) -> Result<()> {
        Err(Error::invalid(if self.ended(info.id) {
            "the id is already used: it was despawned, and an id names one entity for good"
        } else if !by_view && self.knows(info.id) {
            "the id is already used: it left the view, so it can enter but not be spawned"
        } else if self.info(info.id).is_some_and(|left_as| !left_as.is_same_thing(info)) {
            "the id is already used: it left the view with another template or key"
        } else {
            return Ok(());
        }))
    }

    /// What an entity was when it went, if that was lately.
    pub fn info(&self, entity: Entity) -> Option<&EntityInfo> {
        self.recent.get(&entity).map(|departure| &departure.info)
    }

    /// The reach and the owner that an entity had when it went.
    pub fn reach(&self, entity: Entity) -> (Reach, Option<u64>) {
        match self.recent.get(&entity) {
            Some(departure) => (departure.reach, departure.info.owner),
            None if self.public.contains(entity) => (Reach::default(), None),
            None => (Reach::NOBODY, None),
        }
    }
}

/// A set of ids: the last of each range, by its first. No two ranges touch.
#[derive(Clone, Default)]
struct Ranges(BTreeMap<u64, u64>);

impl Ranges {
    fn contains(&self, Entity(id): Entity) -> bool {
        self.0.range(..=id).next_back().is_some_and(|(_, &last)| id <= last)
    }

    fn remove(&mut self, Entity(id): Entity) {
        let found = self.0.range(..=id).next_back().filter(|(_, last)| id <= **last);
        let Some((&first, &last)) = found else { return };
        self.0.remove(&first);
        self.0.extend((first < id).then(|| (first, id - 1)));
        self.0.extend((id < last).then_some((id + 1, last)));
    }

    /// Past `most` ranges, it forgets the shorter half.
    fn insert(&mut self, Entity(id): Entity, most: usize) {
        let first = match self.0.range(..=id).next_back() {
            Some((_, &last)) if id <= last => return,
            Some((&first, &last)) if id == last + 1 => first,
            _ => id,
        };
        let last = self.0.remove(&(id + 1)).unwrap_or(id);
        self.0.insert(first, last);
        if self.0.len() > most {
            let mut ranks: Vec<_> =
                self.0.iter().map(|(&first, &last)| (last - first, first)).collect();
            let middle = *ranks.select_nth_unstable(most / 2).1;
            self.0.retain(|&first, last| (*last - first, first) >= middle);
        }
    }
}

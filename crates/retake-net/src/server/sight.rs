//! What is near enough to be seen from some points.

use retake::Entity;

use super::grid::Grid;
use super::slots::{Slot, SlotSet};

#[derive(Default)]
pub(super) struct Sight {
    pub eyes: Vec<[f32; 3]>,
    seen: SlotSet,
    /// Those that came into it or went out in this tick.
    pub flipped: Vec<Entity>,
    /// How many distances it took to search the grid.
    search_cost: usize,
}

impl Sight {
    #[inline]
    pub fn sees(&self, slot: Slot) -> bool {
        self.seen.contains(slot)
    }

    pub fn entities(&self, grid: &Grid) -> Vec<Entity> {
        self.seen.apart_from(&SlotSet::default()).filter_map(|slot| grid.entity(slot)).collect()
    }

    /// Call it on every tick. It costs what is near, or what moved if that is less.
    pub fn update(&mut self, eyes: Vec<[f32; 3]>, grid: &Grid) {
        self.flipped.clear();
        if eyes == self.eyes && grid.moved.len() * eyes.len() <= self.search_cost {
            return self.follow_moves(grid);
        }
        self.eyes = eyes;
        self.search_cost = 0;
        let mut seen = SlotSet::default();
        for &eye in &self.eyes {
            grid.near(eye, |markers| {
                self.search_cost += markers.len();
                for marker in markers {
                    let slot = marker.slot;
                    if !seen.contains(slot) && marker.is_seen_from(eye, self.seen.contains(slot)) {
                        seen.toggle(slot);
                    }
                }
            });
        }
        self.flipped.extend(seen.apart_from(&self.seen).filter_map(|slot| grid.entity(slot)));
        self.seen = seen;
    }

    fn follow_moves(&mut self, grid: &Grid) {
        for &slot in grid.moved.iter().filter(|_| !self.eyes.is_empty()) {
            let was_seen = self.seen.contains(slot);
            let is_seen = grid.marker(slot).is_some_and(|marker| {
                self.eyes.iter().any(|&eye| marker.is_seen_from(eye, was_seen))
            });
            if is_seen != was_seen {
                self.seen.toggle(slot);
                self.flipped.extend(grid.entity(slot));
            }
        }
    }
}

//! Finds the entities that can be seen from a point.

use foldhash::HashMap;
use retake::Entity;

use super::slots::{BySlot, Slot};

/// How much further than its distance an entity that is seen may go.
pub(super) const HYSTERESIS: f32 = 1.1;

/// Each level's cells are four times as wide as those of the one before.
const LEVELS: usize = 32;

type Cell = [i32; 3];

/// Entities are kept apart by how far they are seen from, so that a mountain does not make every
/// search for pebbles as wide as its own.
pub(super) struct Grid {
    levels: Vec<Level>,
    places: BySlot<Place>,
    /// Each slot's entity. It outlasts the entity's place, to name it to those who saw it.
    entities: BySlot<Entity>,
    /// Those that came, moved or went in this tick.
    pub moved: Vec<Slot>,
}

struct Level {
    cell_size: f32,
    /// The greatest distance that it has had.
    reach: f32,
    cells: HashMap<Cell, Vec<Marker>>,
}

#[derive(Clone, Copy)]
struct Place {
    marker: Marker,
    level: u8,
    cell: Cell,
    index: u32,
}

/// Something that is seen from within a distance.
#[derive(Clone, Copy)]
pub(super) struct Marker {
    pub slot: Slot,
    pub position: [f32; 3],
    pub distance: f32,
}

impl Marker {
    #[inline]
    pub fn is_seen_from(&self, eye: [f32; 3], was_seen: bool) -> bool {
        let limit = if was_seen { self.distance * HYSTERESIS } else { self.distance };
        let apart: f32 = (0..3).map(|axis| (eye[axis] - self.position[axis]).powi(2)).sum();
        apart <= limit * limit
    }
}

impl Grid {
    pub fn new(cell_size: f32) -> Self {
        let level = |cell_size| Level { cell_size, reach: 0.0, cells: HashMap::default() };
        let sizes = std::iter::successors(Some(cell_size), |size| Some((size * 4.0).min(f32::MAX)));
        Self {
            levels: sizes.take(LEVELS).map(level).collect(),
            places: BySlot::default(),
            entities: BySlot::default(),
            moved: Vec::new(),
        }
    }

    pub fn marker(&self, slot: Slot) -> Option<Marker> {
        Some(self.places.get(slot)?.marker)
    }

    pub fn entity(&self, slot: Slot) -> Option<Entity> {
        self.entities.get(slot)
    }

    pub fn place(&mut self, entity: Entity, marker: Marker) {
        let fits = |level: &Level| marker.distance <= 2.0 * level.cell_size;
        let number = self.levels.iter().position(fits).unwrap_or(LEVELS - 1);
        let level = &mut self.levels[number];
        level.reach = level.reach.max(marker.distance);
        let (cell, slot) = (level.cell(marker.position), marker.slot);
        let old =
            self.places.get(slot).filter(|old| (old.level.into(), old.cell) == (number, cell));
        if old.is_none() {
            self.unplace(slot);
            self.entities.set(slot, Some(entity));
        }
        let markers = self.levels[number].cells.entry(cell).or_default();
        let index = old.map_or(markers.len() as u32, |old| old.index);
        match markers.get_mut(index as usize) {
            Some(old) => *old = marker,
            None => markers.push(marker),
        }
        self.places.set(slot, Some(Place { marker, level: number as u8, cell, index }));
        self.moved.push(slot);
    }

    pub fn remove(&mut self, slot: Slot) {
        if self.unplace(slot).is_some() {
            self.moved.push(slot);
        }
    }

    fn unplace(&mut self, slot: Slot) -> Option<()> {
        let Place { level, cell, index, .. } = self.places.get(slot)?;
        self.places.set(slot, None);
        let cells = &mut self.levels[usize::from(level)].cells;
        let markers = cells.get_mut(&cell)?;
        markers.swap_remove(index as usize);
        if let Some(last) = markers.get(index as usize) {
            self.places.set(last.slot, self.places.get(last.slot).map(|it| Place { index, ..it }));
        } else if markers.is_empty() {
            cells.remove(&cell);
        }
        Some(())
    }

    /// Visits all that can be seen from a point, and some that cannot.
    pub fn near(&self, point: [f32; 3], mut visit: impl FnMut(&[Marker])) {
        for level in self.levels.iter().filter(|level| !level.cells.is_empty()) {
            let corner =
                |side: f32| level.cell(point.map(|it| it + side * level.reach * HYSTERESIS));
            let (low, high) = (corner(-1.0), corner(1.0));
            let [xs, ys, zs] = [0, 1, 2].map(|axis| low[axis]..=high[axis]);
            let volume: f64 =
                (0..3).map(|axis| f64::from(high[axis]) - f64::from(low[axis]) + 1.0).product();
            if volume > level.cells.len() as f64 {
                let inside = |[x, y, z]: &Cell| xs.contains(x) && ys.contains(y) && zs.contains(z);
                level.cells.iter().filter(|it| inside(it.0)).for_each(|it| visit(it.1));
                continue;
            }
            for x in xs {
                for y in ys.clone() {
                    zs.clone().filter_map(|z| level.cells.get(&[x, y, z])).for_each(|it| visit(it));
                }
            }
        }
    }
}

impl Level {
    fn cell(&self, point: [f32; 3]) -> Cell {
        point.map(|part| (part / self.cell_size).floor() as i32)
    }
}

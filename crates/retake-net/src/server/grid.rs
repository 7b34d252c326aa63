//! Finds the entities near a point.

use std::collections::BTreeSet;

use foldhash::HashMap;
use retake::Entity;

type Cell = [i32; 3];

pub(super) struct Grid {
    cell_size: f32,
    cells: HashMap<Cell, BTreeSet<Entity>>,
}

impl Grid {
    pub fn new(cell_size: f32) -> Self {
        Self { cell_size, cells: HashMap::default() }
    }

    fn cell(&self, point: [f32; 3]) -> Cell {
        point.map(|part| (part / self.cell_size).floor() as i32)
    }

    pub fn relocate(&mut self, entity: Entity, from: Option<[f32; 3]>, to: Option<[f32; 3]>) {
        let [from, to] = [from, to].map(|point| point.map(|point| self.cell(point)));
        if from == to {
            return;
        }
        if let Some(from) = from
            && self.cells.get_mut(&from).is_some_and(|cell| cell.remove(&entity) && cell.is_empty())
        {
            self.cells.remove(&from);
        }
        if let Some(to) = to {
            self.cells.entry(to).or_default().insert(entity);
        }
    }

    /// Adds all within `radius`, and some beyond.
    pub fn near(&self, point: [f32; 3], radius: f32, out: &mut Vec<Entity>) {
        let (low, high) = (
            self.cell(point.map(|part| part - radius)),
            self.cell(point.map(|part| part + radius)),
        );
        let [xs, ys, zs] = [0, 1, 2].map(|axis| low[axis]..=high[axis]);
        let volume: f64 =
            (0..3).map(|axis| f64::from(high[axis]) - f64::from(low[axis]) + 1.0).product();
        if volume > self.cells.len() as f64 {
            let inside = |[x, y, z]: &Cell| xs.contains(x) && ys.contains(y) && zs.contains(z);
            return out.extend(
                self.cells
                    .iter()
                    .filter(|(cell, _)| inside(cell))
                    .flat_map(|(_, entities)| entities),
            );
        }
        for x in xs {
            for y in ys.clone() {
                out.extend(zs.clone().filter_map(|z| self.cells.get(&[x, y, z])).flatten());
            }
        }
    }
}

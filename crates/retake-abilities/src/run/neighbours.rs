//! Finds those who are near a place, without looking at all the others.

use std::collections::BTreeMap;

use retake::Entity;

type Cell = [i64; 3];

/// Whether a field with this role has a part in where entities are.
pub(super) fn places_entities(role: &str) -> bool {
    ["position", "rotation", "scale"].contains(&role)
}

/// Entities by their positions.
pub(super) struct Neighbours {
    placed: Vec<(Entity, [f32; 3])>,
    /// By the power of two that is the width of its cells, each in order of cell.
    grids: BTreeMap<i32, Vec<(Cell, Entity)>>,
}

impl Neighbours {
    pub fn new(placed: Vec<(Entity, [f32; 3])>) -> Self {
        Self { placed, grids: BTreeMap::new() }
    }

    /// All that are within reach of the centre, and some that are not much further, in no set order.
    pub fn around(&mut self, centre: [f32; 3], reach: f64) -> Vec<Entity> {
        // A shape allows for rounding at its edge.
        let (_, power) = libm::frexp(reach * 1.001 + 0.02);
        let cell = |at: [f32; 3]| at.map(|part| libm::ldexp(part.into(), -power).floor() as i64);
        let grid = self.grids.entry(power).or_insert_with(|| {
            let mut grid = Vec::from_iter(self.placed.iter().map(|&(it, at)| (cell(at), it)));
            grid.sort_unstable();
            grid
        });
        let [xs, ys, zs] = cell(centre).map(|it| it.saturating_sub(1)..=it.saturating_add(1));
        let rows = xs.flat_map(|x| ys.clone().map(move |y| (x, y)));
        let found = rows.flat_map(|(x, y)| {
            let first = grid.partition_point(|it| it.0 < [x, y, *zs.start()]);
            &grid[first..grid.partition_point(|it| it.0 <= [x, y, *zs.end()])]
        });
        found.map(|it| it.1).collect()
    }
}

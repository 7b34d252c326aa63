//! A writer's choice of the components that are coded in columns.

use super::lanes::Lanes;
use crate::diff::baseline::Baseline;
use crate::diff::row_list::EntityRows;
use crate::row::rows::RowId;

/// With fewer changes in a frame, tables would cost more bytes than the time is worth.
const MANY: usize = 512;
/// A component stays in columns with this many, since each switch has to name its rows again.
const ENOUGH: usize = 64;
/// How many rows are looked at.
const SAMPLED: usize = 32;

/// Whether a component's changed rows go in columns, where it has so many `members` already.
pub(super) fn suits_columns(
    (component, members): (usize, usize),
    given: &EntityRows,
    baseline: Baseline<'_>,
) -> bool {
    let (count, is_there) = (given.entities().len(), members >= MANY / 2);
    if count < if is_there { ENOUGH } else { MANY } {
        return false;
    }
    let (layout, stride) = (&*given.rows().layout, count / SAMPLED);
    // A sample that is in doubt leaves things as they are.
    let few = if is_there { SAMPLED / 2 } else { SAMPLED / 4 };
    (0..layout.leaves().len()).all(|leaf| {
        let changed = (0..SAMPLED).filter_map(|turn| {
            let id = RowId { component, entity: given.entities()[turn * stride] };
            let new = given.rows().get(turn * stride).leaf(layout, leaf);
            (*baseline.row(id, &mut 0)?.leaf(layout, leaf) != *new).then_some(new)
        });
        Lanes::of(layout.leaf_node(leaf)).is_some() || changed.count() <= few
    })
}

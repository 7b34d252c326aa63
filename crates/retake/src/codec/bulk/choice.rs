//! A writer's choice of the components that are coded in columns.

use super::lanes::Lanes;
use crate::codec::decimal::Decimal;
use crate::codec::float::as_single;
use crate::diff::baseline::Baseline;
use crate::diff::row_list::EntityRows;
use crate::row::rows::{RowId, Words};
use crate::schema::layout::{Shape, Word};
use crate::schema::number::Float;

/// With fewer changes in a frame, tables would cost more bytes than the time is worth.
const MANY: usize = 512;
/// A component stays in columns with this many, since each switch has to name its rows again.
const ENOUGH: usize = 64;
/// From this many on, time counts for more than what only rows can spare.
const VAST: usize = 4096;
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
    let [few, most] =
        if is_there { [SAMPLED / 2, SAMPLED * 7 / 8] } else { [SAMPLED / 4, SAMPLED * 5 / 8] };
    (0..layout.leaves().len()).all(|leaf| {
        let changed = (0..SAMPLED).filter_map(|turn| {
            let id = RowId { component, entity: given.entities()[turn * stride] };
            let new = given.rows().get(turn * stride).leaf(layout, leaf);
            (*baseline.row(id, &mut 0)?.leaf(layout, leaf) != *new).then_some(new)
        });
        match layout.leaf_node(leaf) {
            node if Lanes::of(node).is_none() => changed.count() <= few,
            node => match node.shape {
                Shape::Floats(float @ Float { grid: None, .. }, _) if count.max(members) < VAST => {
                    !are_told_briefly(float, &changed.collect::<Vec<_>>(), most)
                }
                _ => true,
            },
        }
    })
}

/// Whether `most` of some floats are short decimals, singles in doubles, or of a few values.
/// Columns know none of those.
fn are_told_briefly(float: Float, values: &[Words<'_>], most: usize) -> bool {
    let is_short =
        |&word: &Word| Decimal::of(float, word).is_some() || as_single(float, word).is_some();
    let short = values.iter().filter(|value| value.iter().all(is_short)).count();
    let equals = |value: &Words<'_>| values.iter().filter(|other| other[..] == value[..]).count();
    // Columns do know that all rows have the same.
    let recurring = values.iter().map(equals).filter(|equals| (2..values.len()).contains(equals));
    short >= most || recurring.count() >= most
}

//! Quantises a whole column of floats, in loops that the compiler vectorises.

use super::processor::with_wide_vectors;
use crate::schema::layout::Shape;
use crate::schema::number::{order_32, round};

/// Fills `out` with the words for `floats`, as a field of this shape holds them.
///
/// False if some value needs more care: it is wider than 32 bits, is refused, or is a quaternion
/// that is not of length 1.
pub(super) fn quantise_column(shape: &Shape, floats: &[f32], out: &mut Vec<i32>) -> bool {
    out.resize(floats.len(), 0);
    with_wide_vectors(
        #[inline(always)]
        || quantise(shape, floats, out),
    )
}

#[inline(always)]
fn quantise(shape: &Shape, floats: &[f32], out: &mut [i32]) -> bool {
    let (Shape::Floats(float, _) | Shape::Quat(float)) = shape else { return false };
    let Some(grid) = &float.grid else {
        for (word, value) in out.iter_mut().zip(floats) {
            *word = order_32(value.to_bits() as i32);
        }
        return !float.wide;
    };
    // NaN fails this too. What is near the bound takes the careful way, and comes out the same.
    let (bound, mut fits) = ((2e9 / grid.scale) as f32, true);
    for (word, &value) in out.iter_mut().zip(floats) {
        *word = round(f64::from(value) * grid.scale) as i32;
        fits &= value.abs() < bound;
    }
    let quats = if let Shape::Quat(_) = shape { out.as_chunks::<4>().0 } else { &[] };
    let are_units = quats.iter().fold(true, |all, quat| all & grid.is_unit(quat.map(f64::from)));
    fits && are_units
}

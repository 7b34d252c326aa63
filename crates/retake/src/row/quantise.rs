//! Quantises a whole column of floats, in loops that the compiler vectorises.

use crate::schema::layout::Shape;
use crate::schema::number::{order_32, round};

/// Fills `out` with the words for `floats`, as a field of this shape holds them.
///
/// False if some value needs more care: it is wider than 32 bits, is refused, or is a quaternion
/// that is not of length 1.
pub(super) fn quantise_column(shape: &Shape, floats: &[f32], out: &mut Vec<i32>) -> bool {
    let (Shape::Floats(float, _) | Shape::Quat(float)) = shape else { return false };
    out.resize(floats.len(), 0);
    let Some(grid) = &float.grid else {
        for (word, value) in out.iter_mut().zip(floats) {
            *word = order_32(value.to_bits() as i32);
        }
        return !float.wide;
    };
    let mut high_bits = 0;
    for (word, &value) in out.iter_mut().zip(floats) {
        let steps = round(f64::from(value) * grid.scale);
        *word = steps as i32;
        // NaN, and whatever is too large to round, come out far beyond 32 bits too.
        high_bits |= steps.wrapping_sub(i32::MIN.into());
    }
    let quats = if let Shape::Quat(_) = shape { out.as_chunks::<4>().0 } else { &[] };
    let are_units = quats.iter().fold(true, |all, quat| all & grid.is_unit(quat.map(f64::from)));
    high_bits >> 32 == 0 && are_units
}

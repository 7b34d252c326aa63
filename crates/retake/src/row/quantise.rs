//! Quantises a whole column of floats, in loops that the compiler vectorises.

use super::processor::{has_fused_multiply_add, with_wide_vectors};
use crate::schema::layout::{Layout, Shape};
use crate::schema::number::{Grid, order_32, round};

/// Adding this to a single leaves it rounded to an integer in the low bits, if it is in `±SINGLE_STEPS`.
const SHIFT: f32 = (3 * SINGLE_STEPS) as f32;
const SINGLE_STEPS: i32 = 1 << 22;

/// Turns `f32`s into the 32-bit words of one field.
pub(super) struct Quantiser {
    grid: Option<Grid>,
    is_quat: bool,
    singles: Option<SingleGrid>,
}

/// A grid that can be worked with in single precision, at twice the values to an instruction.
///
/// Its scale is a single, so a double holds the product with a value exactly, and a word is that
/// product rounded once. A fused multiply-add also rounds only once, and so gives the same word.
struct SingleGrid {
    scale: f32,
    /// Bounds on the squared length of a unit quaternion, drawn in by more than singles can err.
    unit: [f32; 2],
}

impl Quantiser {
    pub fn for_leaves(layout: &Layout) -> Vec<Option<Self>> {
        let of = |leaf| match layout.leaf_node(leaf).shape {
            Shape::Floats(float, _) if float.wide && float.grid.is_none() => None,
            Shape::Floats(float, _) => Some(Self::new(float.grid, false)),
            Shape::Quat(float) => Some(Self::new(float.grid, true)),
            _ => None,
        };
        (0..layout.leaves().len()).map(of).collect()
    }

    fn new(grid: Option<Grid>, is_quat: bool) -> Self {
        Self { grid, is_quat, singles: grid.as_ref().and_then(SingleGrid::new) }
    }

    /// Fills `out` with the words for `floats`.
    ///
    /// False if some value needs more care: it is wider than 32 bits, is refused, or is a
    /// quaternion that is not of length 1.
    pub fn quantise(&self, floats: &[f32], out: &mut Vec<i32>) -> bool {
        out.clear();
        let Some(grid) = &self.grid else {
            out.extend(floats.iter().map(|value| order_32(value.to_bits() as i32)));
            return true;
        };
        with_wide_vectors(
            #[inline(always)]
            || {
                if self.singles.as_ref().is_some_and(
                    #[inline(always)]
                    |singles| singles.quantise(floats, self.is_quat, out),
                ) {
                    return true;
                }
                out.clear();
                round_to(grid, floats, out) && (!self.is_quat || are_units(grid, out))
            },
        )
    }
}

impl SingleGrid {
    fn new(grid: &Grid) -> Option<Self> {
        let (scale, [least, most]) = (grid.scale as f32, grid.unit_bounds());
        let unit = [(least * (1.0 + 1e-6)) as f32, (most * (1.0 - 1e-6)) as f32];
        let fits = f64::from(scale) == grid.scale && scale <= (SINGLE_STEPS / 2) as f32;
        (fits && has_fused_multiply_add()).then_some(Self { scale, unit })
    }

    /// False unless all are within `SINGLE_STEPS`, and quaternions are clearly of length 1.
    #[inline(always)]
    fn quantise(&self, floats: &[f32], is_quat: bool, out: &mut Vec<i32>) -> bool {
        let Self { scale, unit: [least, most] } = *self;
        out.resize(floats.len(), 0);
        let mut all = 0;
        for (word, value) in out.iter_mut().zip(floats) {
            *word = value.mul_add(scale, SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i32;
            all |= word.wrapping_add(SINGLE_STEPS) as u32;
        }
        // NaN, and whatever is too large to round, come out beyond this too.
        let mut is_sound = all < 2 * SINGLE_STEPS as u32;
        if is_quat {
            for &[x, y, z, w] in out.as_chunks::<4>().0 {
                let [x, y, z, w] = [x as f32, y as f32, z as f32, w as f32];
                let squared = (x * x + y * y) + (z * z + w * w);
                is_sound &= (least <= squared) & (squared <= most);
            }
        }
        is_sound
    }
}

/// False unless all fit in 32 bits.
#[inline(always)]
fn round_to(grid: &Grid, floats: &[f32], out: &mut Vec<i32>) -> bool {
    let scale = grid.scale;
    out.extend(floats.iter().map(move |&value| round(f64::from(value) * scale) as i32));
    let largest = floats.iter().fold(0, |largest, value| value.abs().to_bits().max(largest));
    // NaN fails this too. What is near the bound takes the careful way, and comes out the same.
    f64::from(f32::from_bits(largest)) * grid.scale < 2e9
}

#[inline(always)]
fn are_units(grid: &Grid, words: &[i32]) -> bool {
    let (quats, _) = words.as_chunks::<4>();
    quats.iter().fold(true, |all, quat| all & grid.is_unit(quat.map(f64::from)))
}

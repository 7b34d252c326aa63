//! Quantises a whole column of floats, in loops that the compiler vectorises.

use super::processor::with_wide_vectors;
#[cfg(target_arch = "x86_64")]
use super::singles::SingleGrid;
use crate::schema::layout::{Layout, Shape};
use crate::schema::number::{Grid, order_32, round};

/// Turns `f32`s into the 32-bit words of one field.
pub(super) struct Quantiser {
    grid: Option<Grid>,
    is_quat: bool,
    #[cfg(target_arch = "x86_64")]
    singles: Option<SingleGrid>,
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
        Self {
            grid,
            is_quat,
            #[cfg(target_arch = "x86_64")]
            singles: grid.as_ref().and_then(SingleGrid::new),
        }
    }

    /// Fills `out` with the words for `floats`.
    ///
    /// False if some value needs more care: it is wider than 32 bits, is refused, or is a
    /// quaternion that is not of length 1.
    #[inline]
    pub fn quantise(&self, floats: &[f32], out: &mut Vec<i32>) -> bool {
        #[cfg(target_arch = "x86_64")]
        if let Some(singles) = &self.singles {
            out.clear();
            if singles.quantise(floats, self.is_quat, out) {
                return true;
            }
        }
        self.quantise_in_doubles(floats, out)
    }

    fn quantise_in_doubles(&self, floats: &[f32], out: &mut Vec<i32>) -> bool {
        out.clear();
        let Some(grid) = &self.grid else {
            out.extend(floats.iter().map(|value| order_32(value.to_bits() as i32)));
            return true;
        };
        with_wide_vectors(
            #[inline(always)]
            || round_to(grid, floats, out) && (!self.is_quat || are_units(grid, out)),
        )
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

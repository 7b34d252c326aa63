//! Quantises in single precision with AVX2, at eight values to an instruction.
//!
//! If a grid's scale is a single, a double holds its product with a value exactly, so a word is that
//! product rounded once. A fused multiply-add also rounds only once, and so gives the same word.

use std::arch::x86_64::{__m256, __m256i};

use pulp::cast;
use pulp::x86::V3;

use crate::schema::number::Grid;

/// Words are found this way up to here, in either direction.
const MAX_STEPS: i32 = 1 << 22;
/// Adding this to such a number leaves it rounded to an integer in the low bits.
const SHIFT: f32 = (3 * MAX_STEPS) as f32;
/// The floats of one turn of the loop: four vectors, or eight quaternions.
const CHUNK: usize = 32;

/// A grid that singles are enough for.
pub(super) struct SingleGrid {
    features: V3,
    scale: f32,
    /// Bounds on the squared length of a unit quaternion, drawn in by more than singles can err.
    unit: [f32; 2],
}

impl SingleGrid {
    pub fn new(grid: &Grid) -> Option<Self> {
        let (scale, [least, most]) = (grid.scale as f32, grid.unit_bounds());
        let unit = [(least * (1.0 + 1e-6)) as f32, (most * (1.0 - 1e-6)) as f32];
        let features = V3::try_new().filter(|_| f64::from(scale) == grid.scale)?;
        Some(Self { features, scale, unit })
    }

    /// Appends the words. False unless all are in range, and quaternions are clearly of length 1.
    #[inline]
    pub fn quantise(&self, floats: &[f32], is_quat: bool, out: &mut Vec<i32>) -> bool {
        self.features.vectorize(
            #[inline(always)]
            || match is_quat {
                true => self.quantise_all::<true>(floats, out),
                false => self.quantise_all::<false>(floats, out),
            },
        )
    }

    #[inline(always)]
    fn quantise_all<const IS_QUAT: bool>(&self, floats: &[f32], out: &mut Vec<i32>) -> bool {
        let (chunks, rest) = floats.as_chunks();
        let mut faults = self.features.avx._mm256_setzero_si256();
        for chunk in chunks {
            out.extend_from_slice(&self.quantise_chunk::<IS_QUAT>(*chunk, &mut faults));
        }
        if !rest.is_empty() {
            let mut padded: [f32; CHUNK] = cast([[0.0_f32, 0.0, 0.0, 1.0]; CHUNK / 4]);
            padded[..rest.len()].copy_from_slice(rest);
            let words = self.quantise_chunk::<IS_QUAT>(padded, &mut faults);
            out.extend_from_slice(&words[..rest.len()]);
        }
        cast::<_, [u32; 8]>(faults).into_iter().fold(0, |all, lane| all | lane)
            < 2 * MAX_STEPS as u32
    }

    /// A value that needs more care sets a bit of `faults`, from that of `2 * MAX_STEPS` up.
    #[inline(always)]
    fn quantise_chunk<const IS_QUAT: bool>(
        &self,
        floats: [f32; CHUNK],
        faults: &mut __m256i,
    ) -> [i32; CHUNK] {
        use std::arch::x86_64::{_CMP_GT_OQ, _CMP_LT_OQ};

        let V3 { avx, avx2, fma, .. } = self.features;
        let (scale, shift) = (avx._mm256_set1_ps(self.scale), avx._mm256_set1_ps(SHIFT));
        // A sum is in range if it has the sign and the exponent of the lowest.
        let lowest = avx._mm256_set1_ps(SHIFT - MAX_STEPS as f32);
        let mut vectors: [__m256; CHUNK / 8] = cast(floats);
        let mut squares = vectors;
        for (vector, square) in vectors.iter_mut().zip(&mut squares) {
            let sum = fma._mm256_fmadd_ps(*vector, scale, shift);
            *faults = avx2._mm256_or_si256(*faults, cast(avx._mm256_xor_ps(sum, lowest)));
            *vector = cast(avx2._mm256_sub_epi32(cast(sum), cast(shift)));
            let steps = avx._mm256_sub_ps(sum, shift);
            *square = avx._mm256_mul_ps(steps, steps);
        }
        if IS_QUAT {
            let [a, b, c, d] = squares;
            let squared = avx._mm256_hadd_ps(avx._mm256_hadd_ps(a, b), avx._mm256_hadd_ps(c, d));
            let short = avx._mm256_cmp_ps::<_CMP_LT_OQ>(squared, avx._mm256_set1_ps(self.unit[0]));
            let long = avx._mm256_cmp_ps::<_CMP_GT_OQ>(squared, avx._mm256_set1_ps(self.unit[1]));
            *faults = avx2._mm256_or_si256(*faults, cast(avx._mm256_or_ps(short, long)));
        }
        cast(vectors)
    }
}

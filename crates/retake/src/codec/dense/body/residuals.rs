//! Codes a body's twelve residuals: first their lengths, one of each vector at a time, then their bits.

use wide::{f32x4, i32x4};

use super::plan::{BodyPlan, PlannedVector};
use crate::codec::number::length_of;
use crate::codec::range::Coder;
use crate::codec::tabled::{MOVED, TOP_LEVEL, Tabled, UNCODED};

/// No residual of a body is longer.
const LONGEST: i32 = 30;

/// Codes three residuals of each vector that has a bit in `moves`, given its outlook.
#[inline(always)]
pub(super) fn code_residuals<C: Coder>(
    c: &mut C,
    (plan, moves): (&BodyPlan, usize),
    outlooks: [i32x4; 4],
    given: [i32x4; 4],
) -> [i32x4; 4] {
    let mut lengths = [i32x4::ZERO; 4];
    if !C::READS {
        let length = |residual: i32| length_of(residual.into()) as i32;
        lengths = i32x4::transpose(given.map(|parts| parts.to_array().map(length).into()));
    }
    c.charge_all(move || {
        let moved = (0..4).filter(move |place| moves >> place & 1 == 1);
        moved.filter_map(|place| Some(plan.vectors[place]?.node))
    });
    code_lengths(c, moves, i32x4::transpose(outlooks), &mut lengths);
    let lengths = i32x4::transpose(lengths);
    [
        code_bits(c, &plan.vectors[0], lengths[0], given[0]),
        code_bits(c, &plan.vectors[1], lengths[1], given[1]),
        code_bits(c, &plan.vectors[2], lengths[2], given[2]),
        code_bits(c, &plan.vectors[3], lengths[3], given[3]),
    ]
}

/// Each of `outlooks` and `lengths` has one part of every vector. A part that is longer than
/// expected says that the next will be, in its own vector most.
#[inline(always)]
fn code_lengths<C: Coder>(c: &mut C, moves: usize, outlooks: [i32x4; 4], lengths: &mut [i32x4; 4]) {
    let is_still = (i32x4::splat(moves as i32) & i32x4::from_array([1, 2, 4, 8])).simd_eq(0);
    let (mut c, mut surprise, mut after_zero) = (c.tabled(), i32x4::ZERO, i32x4::ZERO);
    for part in 0..3 {
        let (expected, was_zero) = (outlooks[part] >> 1_u32, outlooks[part] & 1);
        let skipped = ((expected >> 4_u32) - 8).max(i32x4::ZERO);
        let level = ((expected + surprise + 8) >> 4_u32) - skipped;
        let level = level.max(i32x4::ZERO).min(i32x4::splat(TOP_LEVEL as i32));
        let context = (level << 2_u32) + (after_zero & 2) + was_zero + MOVED as i32;
        let context = context | (is_still & UNCODED as i32);
        let length = c.lengths(context, skipped, lengths[part]).min(i32x4::splat(LONGEST));
        let error = ((length << 4_u32) - expected) & !is_still;
        surprise = ((surprise << 1_u32) + surprise + (error << 2_u32) + error) >> 3_u32;
        surprise = ((surprise << 2_u32) + surprise.reduce_add()) >> 3_u32;
        after_zero = length.simd_eq(0);
        lengths[part] = length;
    }
}

/// The top bit of each size is known, so the sign takes its place.
#[inline(always)]
fn code_bits<C: Coder>(
    c: &mut C,
    vector: &Option<PlannedVector>,
    lengths: i32x4,
    given: i32x4,
) -> i32x4 {
    c.charge_all(move || vector.map(|vector| vector.node));
    let three = |numbers: i32x4| {
        let [a, b, c, _] = numbers.cast_unsigned().to_array();
        [a, b, c]
    };
    let given = (given.abs() << 1_u32) - (given >> 31_u32);
    let [x, y, z] = c.three_fields(three(lengths), three(given)).map(u32::cast_signed);
    let plain = i32x4::from_array([x, y, z, 0]);
    // Not every processor shifts each lane by its own amount, but all make floats.
    let top = f32x4::from_bits(((lengths + 127) << 23_u32).cast_unsigned()).fast_trunc_int();
    let sign = (plain << 31_u32) >> 31_u32;
    (((top | plain) >> 1_u32) ^ sign) - sign
}

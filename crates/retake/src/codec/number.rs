//! Models of integers.

use std::hint::select_unpredictable;

use super::range::{Coder, Flag, Symbols};
use super::tabled::Tabled;
use super::tabled::{MOVED, TOP_LEVEL};
use crate::time::EXACT;
use crate::{Entity, Error, Result};

/// Any integer: small ones by value, and the rest by their length and plain bits.
#[derive(Clone, Default)]
pub(super) struct Number {
    small: Symbols,
    length: [Symbols; 2],
}

impl Number {
    #[inline]
    pub fn unsigned<C: Coder>(&mut self, c: &mut C, value: u64) -> u64 {
        let small = c.symbol(&mut self.small, value.min(15) as usize);
        if small < 15 { small as u64 } else { self.large(c, value) }
    }

    #[inline(never)]
    fn large<C: Coder>(&mut self, c: &mut C, value: u64) -> u64 {
        let rest = value.saturating_sub(14).max(1);
        let mut top = c.symbol(&mut self.length[0], rest.ilog2().min(15) as usize) as u32;
        if top == 15 {
            let more = rest.ilog2().saturating_sub(15);
            top += 4 * c.symbol(&mut self.length[1], more as usize / 4) as u32;
            top = (top + c.bits(2, more.into()) as u32).min(63);
        }
        (1 << top | c.bits(top, rest)).wrapping_add(14)
    }

    pub fn count<C: Coder>(&mut self, c: &mut C, count: usize) -> u64 {
        self.unsigned(c, count as u64)
    }

    /// Roughly what a value would take, in sixteenths of a bit.
    pub fn cost(&self, value: u64) -> u32 {
        let Some(top) = value.saturating_sub(14).checked_ilog2() else {
            return self.small.cost(value as usize);
        };
        self.small.cost(15) + self.length[0].cost(top.min(15) as usize) + 16 * top
    }

    /// Codes `value` by how far it is from `base`.
    #[inline]
    pub fn near<C: Coder>(&mut self, c: &mut C, base: i64, value: i64) -> i64 {
        base.wrapping_add(unfold(self.unsigned(c, fold(value.wrapping_sub(base)))))
    }

    /// Codes the next of a rising list of entities, and moves `last` to it.
    pub fn after<C: Coder>(
        &mut self,
        c: &mut C,
        last: &mut Entity,
        entity: Entity,
    ) -> Result<Entity> {
        let gap = self.unsigned(c, entity.0.wrapping_sub(last.0 + 1));
        *last = entity_with_id(gap.saturating_add(last.0 + 1))?;
        c.check().map(|()| *last)
    }
}

/// Orders integers as 0, -1, 1, -2 and so on.
#[inline]
pub(super) fn fold(value: i64) -> u64 {
    (value << 1 ^ value >> 63) as u64
}

#[inline]
pub(super) fn unfold(folded: u64) -> i64 {
    (folded >> 1) as i64 ^ -((folded & 1) as i64)
}

/// The number of bits in a residual's size.
#[inline(always)]
pub(super) fn length_of(residual: i64) -> u32 {
    64 - residual.unsigned_abs().leading_zeros()
}

pub(super) fn entity_with_id(id: u64) -> Result<Entity> {
    Entity::from_id(id).ok_or_else(|| Error::damaged(format_args!("{id} is not an entity id")))
}

/// A number that may be absent, coded against the last that was present.
#[derive(Clone, Default)]
pub(super) struct MaybeNumber {
    present: Flag,
    number: Number,
    last: i64,
}

impl MaybeNumber {
    pub fn code<C: Coder>(&mut self, c: &mut C, value: Option<u64>) -> Option<u64> {
        c.flag(&mut self.present, value.is_some()).then(|| {
            self.last = self.number.near(c, self.last, value.unwrap_or(0) as i64);
            self.last as u64
        })
    }

    pub fn entity<C: Coder>(
        &mut self,
        c: &mut C,
        entity: Option<Entity>,
    ) -> Result<Option<Entity>> {
        self.code(c, entity.map(Entity::id)).map(entity_with_id).transpose()
    }
}

pub(super) fn is_reference(word: i64) -> bool {
    (0..EXACT as i64).contains(&word)
}

/// The error of a prediction, by its length relative to the length expected.
#[derive(Clone)]
pub(crate) struct ResidualModel([[Symbols; 2]; 5]);

impl ResidualModel {
    pub const FRESH: Self =
        Self([Self::peaked(0), Self::peaked(2), Self::peaked(4), Self::peaked(6), Self::peaked(8)]);

    const fn peaked(center: usize) -> [Symbols; 2] {
        let (mut weights, mut offset) = ([2; 16], 0);
        while offset < 6 {
            weights[(center + offset).saturating_sub(3)] += [8, 14, 22, 26, 18, 8][offset];
            offset += 1;
        }
        [Symbols::expecting(weights, 12); 2]
    }

    /// Roughly what a residual would take, in sixteenths of a bit.
    pub fn cost(&self, expected: u32, after_zero: bool, residual: i64) -> u32 {
        let model = &self.0[expected.min(8) as usize / 2][usize::from(after_zero)];
        let symbol = symbol_for(length_of(residual), expected.saturating_sub(8));
        model.cost(symbol as usize) + 16 * (length_of(residual) + 6 * u32::from(symbol == ESCAPE))
    }

    /// Gives the residual and the number of bits in its size.
    #[inline(always)]
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        expected: u32,
        after_zero: bool,
        residual: i64,
    ) -> (i64, u32) {
        let model = &mut self.0[expected.min(8) as usize / 2][usize::from(after_zero)];
        let (skipped, actual) = (expected.saturating_sub(8), length_of(residual));
        let symbol = symbol_for(actual, skipped);
        let bits = match c.symbol(model, symbol as usize) as u32 {
            ESCAPE => c.bits(6, actual.wrapping_sub(1).into()) as u32 + 1,
            near => select_unpredictable(near == 0, 0, (near + skipped).min(64)),
        };
        // The top bit is known, so the sign takes its place.
        let plain = c.bits(bits, residual.unsigned_abs() << 1 | u64::from(residual < 0));
        let top = u64::from(bits > 0).wrapping_shl(bits.wrapping_sub(1));
        let (size, sign) = ((top | plain >> 1) as i64, -((plain & 1) as i64));
        ((size ^ sign).wrapping_sub(sign), bits)
    }
}

/// The symbol for a length that is far from the one expected.
const ESCAPE: u32 = 15;

#[inline(always)]
fn symbol_for(length: u32, skipped: u32) -> u32 {
    match length.wrapping_sub(skipped) {
        _ if length == 0 => 0,
        near @ 1..ESCAPE => near,
        _ => ESCAPE,
    }
}

/// What the numbers coded so far in a row say about the next.
#[derive(Clone, Copy, Default)]
pub(crate) struct ResidualContext {
    /// How much worse than usual they were guessed, in sixteenths of a bit.
    surprise: i32,
    after_zero: bool,
}

impl ResidualContext {
    /// Codes a residual of a number whose residuals have been `usual` sixteenths of a bit long.
    #[inline(always)]
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        model: &mut ResidualModel,
        usual: i32,
        residual: i64,
    ) -> i64 {
        let (residual, length) = model.code(c, self.expected(usual), self.after_zero, residual);
        self.learn(usual, length);
        residual
    }

    /// The same by tables, for a number of whose bits so many are `skipped`, and not in `usual`.
    /// Its last residual perhaps `was_zero`, which is 1 if so.
    #[inline(always)]
    pub fn code_tabled(
        &mut self,
        c: &mut impl Tabled,
        [usual, skipped, was_zero]: [i32; 3],
        residual: i64,
    ) -> i64 {
        let level = ((usual + self.surprise + 8) >> 4).clamp(0, TOP_LEVEL as i32);
        let context = MOVED + (4 * level + 2 * i32::from(self.after_zero) + was_zero) as usize;
        let (residual, length) = c.residual(context, skipped as u32, residual);
        self.learn(usual + 16 * skipped, length);
        residual
    }

    #[inline(always)]
    fn learn(&mut self, usual: i32, length: u32) {
        self.surprise = (self.surprise * 3 + (length as i32 * 16 - usual) * 4) >> 3;
        self.after_zero = length == 0;
    }

    /// Roughly what that would take, in sixteenths of a bit.
    pub fn cost(&self, model: &ResidualModel, usual: i32, residual: i64) -> u32 {
        model.cost(self.expected(usual), self.after_zero, residual)
    }

    #[inline(always)]
    fn expected(&self, usual: i32) -> u32 {
        ((usual + self.surprise + 8).max(0) >> 4) as u32
    }
}

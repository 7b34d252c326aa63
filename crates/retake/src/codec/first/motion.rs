//! How one number, vector or quaternion has been moving, with all its parts worked on at once.

use wide::f32x4;

/// Costs are lengths of residuals in sixteenths of a bit, above this. It keeps them from decaying
/// into the subnormal numbers, which a game may have its processor treat as zero.
const FREE: i32 = 127 * 16;

/// What each part's residuals cost lately.
#[derive(Clone, Copy)]
pub(super) struct Costs(f32x4);

/// Three guesses at how far each part moves, in words.
pub(super) struct Guesses([f32x4; 3]);

#[derive(Clone, Copy)]
pub(super) struct Motion {
    last_move: f32x4,
    /// How far the guess from the rate fell short. Without a rate, how much the move grew.
    drift: f32x4,
    costs: [f32x4; 3],
    /// In a leaf with several cells: whether this one differed in the last changes.
    pub differed: u8,
}

impl Default for Costs {
    fn default() -> Self {
        Self(f32x4::splat((FREE + 4 * 16) as f32))
    }
}

impl Costs {
    /// In sixteenths of a bit.
    #[inline(always)]
    pub fn each(self) -> [i32; 4] {
        (self.0.fast_trunc_int() - FREE).to_array()
    }
}

impl Motion {
    /// One with no past.
    pub fn starting(Costs(costs): Costs) -> Self {
        Self { last_move: f32x4::ZERO, drift: f32x4::ZERO, costs: [costs; 3], differed: 0 }
    }

    #[inline(always)]
    pub fn rest(&mut self) {
        self.last_move = f32x4::ZERO;
        self.drift = f32x4::ZERO;
    }

    /// Follows a quaternion to its other sign.
    pub fn negate(&mut self) {
        self.last_move = -self.last_move;
        self.drift = -self.drift;
    }

    /// The last move, carried on over a span that is `stretch` times as long.
    #[inline(always)]
    pub fn straight_on(&self, stretch: f32) -> f32x4 {
        self.last_move * stretch
    }

    #[inline(always)]
    pub fn guesses(&self, by_rate: Option<f32x4>, stretch: f32) -> Guesses {
        let straight = self.straight_on(stretch);
        Guesses(match by_rate {
            Some(travel) => [travel, travel + self.drift, straight],
            None => [f32x4::ZERO, straight, straight + self.drift],
        })
    }

    /// For each part, the guess that has done best, and its cost.
    #[inline(always)]
    pub fn best(&self, Guesses(guesses): &Guesses) -> ([f32; 4], Costs) {
        let better = |(best, least): (f32x4, f32x4), guess: f32x4, cost: f32x4| {
            (cost.simd_lt(least).select(guess, best), cost.fast_min(least))
        };
        let so_far = better((guesses[0], self.costs[0]), guesses[1], self.costs[1]);
        let (best, least) = better(so_far, guesses[2], self.costs[2]);
        (best.to_array(), Costs(least))
    }

    #[inline(always)]
    pub fn learn(&mut self, Guesses(guesses): &Guesses, moved: f32x4, has_rate: bool) {
        for (index, cost) in self.costs.iter_mut().enumerate() {
            // The top bits of a float are close to its logarithm.
            let logarithm = ((moved - guesses[index]).abs() * 1.5 + 1.0).to_bits() >> 19_u32;
            *cost += (f32x4::from_i32x4(logarithm.cast_signed()) - *cost) * 0.25;
        }
        self.drift = moved - if has_rate { guesses[0] } else { self.last_move };
        self.last_move = moved;
    }
}

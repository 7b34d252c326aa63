//! Moves a body's vectors on, each by the best guess from those before it and by a residual.

use wide::{f32x4, i32x4};

use super::motion::{GUESSES, Motion};
use super::plan::{
    BodyPlan, LARGEST_WORD, POSITION, PlannedVector, ROTATION, SPIN, VELOCITY, are_within_largest,
    parts,
};
use crate::codec::predict::{Span, largest_part, turn, usable};
use crate::row::column::ColumnData;
use crate::schema::layout::Word;

/// What is remembered of a body that changed lately.
#[derive(Clone, Copy, Default)]
pub(crate) struct Body {
    pub(super) motions: [Motion; 4],
    /// How much the velocity and the spin changed when the position and the rotation last moved.
    rate_changes: [f32x4; 2],
    /// A bit for each vector that moved in its last change.
    pub(super) moves: usize,
    /// Whether its vectors have the same words as its row, because none was too large.
    is_narrow: bool,
}

/// A number for each part of each vector. Of the rotation's residuals, the last is left 0.
#[derive(Clone, Copy, Default)]
pub(super) struct Parts {
    pub vectors: [i32x4; 4],
    /// The residual of the rotation's largest part.
    pub implied: Word,
}

/// A change in the midst of being worked out. A reader gives it residuals, and a writer the new
/// words, which it turns into residuals.
pub(super) struct Advance<'a, const READS: bool> {
    pub plan: &'a BodyPlan,
    pub span: Span,
    pub moves: usize,
    /// The part of the rotation that is furthest from zero.
    pub largest: usize,
    pub parts: &'a mut Parts,
    /// The latest lengths of each vector in any body, for new ones to start from.
    pub usual_lengths: &'a mut [i32x4; 4],
}

impl Body {
    pub(super) fn starting(plan: &BodyPlan, row: &[Word], usual_lengths: &[i32x4; 4]) -> Self {
        let motions = usual_lengths.map(|usual| Motion::starting(i32x4::ZERO, usual));
        let mut body = Self { motions, moves: plan.present, ..Self::default() };
        body.take_words(plan, row);
        body
    }

    pub(super) fn take_words(&mut self, plan: &BodyPlan, row: &[Word]) {
        self.is_narrow = true;
        for (place, vector) in plan.vectors.iter().enumerate() {
            let Some(vector) = vector else { continue };
            self.motions[place].words = vector.read(place, row);
            self.is_narrow &= are_within_largest(vector.words(place, row));
        }
    }

    /// A vector and its words, if it moved in the last change.
    #[inline(always)]
    pub(super) fn moved<'a>(
        &self,
        plan: &'a BodyPlan,
        place: usize,
    ) -> Option<(&'a PlannedVector, i32x4)> {
        let vector = plan.vectors[place].as_ref().filter(|_| self.moves >> place & 1 == 1)?;
        Some((vector, self.motions[place].words))
    }

    /// Appends its row to columns.
    #[inline(always)]
    pub fn push_to(&self, plan: &BodyPlan, row: &[Word], columns: &mut [ColumnData]) {
        self.push_vector::<SPIN>(plan, row, columns);
        self.push_vector::<VELOCITY>(plan, row, columns);
        self.push_vector::<POSITION>(plan, row, columns);
        self.push_vector::<ROTATION>(plan, row, columns);
        for (leaf, words) in &plan.others {
            columns[*leaf].push(&row[words.clone()]);
        }
    }

    #[inline(always)]
    fn push_vector<const PLACE: usize>(
        &self,
        plan: &BodyPlan,
        row: &[Word],
        columns: &mut [ColumnData],
    ) {
        let Some(vector) = &plan.vectors[PLACE] else { return };
        if self.is_narrow {
            columns[vector.leaf].push_narrow(&self.motions[PLACE].words.as_array()[..parts(PLACE)]);
        } else {
            columns[vector.leaf].push(vector.words(PLACE, row));
        }
    }

    /// Negates the rotation, which leaves the body facing as it did.
    pub(super) fn flip(&mut self) {
        let Motion { words, last_move, drift, .. } = &mut self.motions[ROTATION];
        (*words, *last_move, *drift) = (-*words, -*last_move, -*drift);
    }

    /// The rotation's are those of the three parts after its largest.
    #[inline(always)]
    pub(super) fn outlooks(&self, largest: usize) -> [i32x4; 4] {
        let [spin, velocity, position, rotation] = &self.motions;
        let after_largest = rolled(rotation.outlook, largest + 1);
        [spin.outlook, velocity.outlook, position.outlook, after_largest]
    }

    #[inline(always)]
    pub(super) fn largest_part(&self) -> usize {
        largest_part(f32x4::from_i32x4(self.motions[ROTATION].words))
    }
}

impl<const READS: bool> Advance<'_, READS> {
    #[inline(always)]
    pub fn run(&mut self, body: &mut Body) {
        let Span { seconds, stretch, .. } = self.span;
        let floats = |motion: &Motion| f32x4::from_i32x4(motion.words);
        let [spin, velocity, position, rotation] = &mut body.motions;
        let (old_spin, old_velocity) = (floats(spin), floats(velocity));
        if self.moves(SPIN, spin) {
            self.step(SPIN, spin, without_rate(spin, stretch));
        }
        if self.moves(VELOCITY, velocity) {
            // What drives or flies turns its velocity with it.
            let angle = usable((old_spin + floats(spin)) * (seconds * self.plan.spin_gain * 0.5));
            let across = cross(angle, old_velocity);
            let curve = usable(across + cross(angle, across) * 0.5);
            let on_curve = curve + velocity.drift * (stretch * 0.875);
            self.step(VELOCITY, velocity, [f32x4::ZERO, velocity.last_move * stretch, on_curve]);
            velocity.drift = velocity.last_move - curve;
        }
        let [velocity_change, spin_change] = &mut body.rate_changes;
        if self.moves(POSITION, position) {
            let rates = [old_velocity, floats(velocity)];
            let travel = self.span.bent_travel(rates, velocity_change, self.plan.velocity_gain);
            self.step(POSITION, position, with_rate(position, travel, stretch));
            position.drift = position.last_move - travel;
        }
        if self.moves(ROTATION, rotation) {
            let rates = [old_spin, floats(spin)];
            let angle = self.span.bent_travel(rates, spin_change, self.plan.spin_gain);
            let travel = usable(turn(floats(rotation), angle));
            let guesses = match self.plan.vectors[SPIN] {
                Some(_) => with_rate(rotation, travel, stretch),
                None => without_rate(rotation, stretch),
            };
            self.step_rotation(rotation, guesses);
            rotation.drift = rotation.last_move - travel;
        }
    }

    /// Whether a vector moves. One that does not comes to rest.
    #[inline(always)]
    fn moves(&self, place: usize, motion: &mut Motion) -> bool {
        let moves = self.moves >> place & 1 == 1;
        if !moves {
            motion.rest();
        }
        moves
    }

    #[inline(always)]
    fn step(&mut self, place: usize, motion: &mut Motion, guesses: [f32x4; GUESSES]) {
        let (best, given) = (motion.best(guesses), &mut self.parts.vectors[place]);
        let guessed = motion.words + best.fast_trunc_int();
        let words = if READS { guessed + *given } else { *given };
        if !READS {
            *given = words - guessed;
        }
        self.usual_lengths[place] = motion.learn(words, guesses, best);
    }

    /// The part that was largest follows from the other three, and keeps its sign.
    #[inline(always)]
    fn step_rotation(&mut self, motion: &mut Motion, guesses: [f32x4; GUESSES]) {
        let largest = self.largest;
        let (best, Parts { vectors, implied }) = (motion.best(guesses), &mut *self.parts);
        let (guessed, given) = (motion.words + best.fast_trunc_int(), vectors[ROTATION]);
        let is_largest = i32x4::from_array([0, 1, 2, 3]).simd_eq(largest as i32);
        let others = if READS { guessed + rolled(given, 3 - largest) } else { given } & !is_largest;
        let floats = f32x4::from_i32x4(others);
        let [x, y, z, w] = (floats * floats).to_array();
        let left = (self.plan.one_squared - ((x + z) + (y + w))).max(0.0);
        let size = f32x4::splat((left.sqrt() + 0.5).min(LARGEST_WORD as f32)).fast_trunc_int();
        let size = size.as_array()[0];
        let expected = if motion.words.as_array()[largest & 3] < 0 { -size } else { size };
        if !READS {
            vectors[ROTATION] = rolled((given - guessed) & !is_largest, largest + 1);
            *implied = Word::from(given.as_array()[largest & 3] - expected);
        }
        let word = expected.wrapping_add(*implied as i32);
        self.usual_lengths[ROTATION] = motion.learn(others | (is_largest & word), guesses, best);
    }
}

#[inline(always)]
fn without_rate(motion: &Motion, stretch: f32) -> [f32x4; GUESSES] {
    let straight = motion.last_move * stretch;
    [f32x4::ZERO, straight * 0.5, straight]
}

#[inline(always)]
fn with_rate(motion: &Motion, travel: f32x4, stretch: f32) -> [f32x4; GUESSES] {
    [travel, travel + motion.drift * 0.75, motion.last_move * stretch]
}

#[inline(always)]
fn cross(a: f32x4, b: f32x4) -> f32x4 {
    let next = |parts: f32x4| {
        let [x, y, z, w] = parts.to_array();
        f32x4::from_array([y, z, x, w])
    };
    next(a * next(b) - next(a) * b)
}

/// Its parts from `first` on, and then those before.
#[inline(always)]
fn rolled(parts: i32x4, first: usize) -> i32x4 {
    let parts = parts.to_array();
    i32x4::from_array(std::array::from_fn(|part| parts[(first + part) & 3]))
}

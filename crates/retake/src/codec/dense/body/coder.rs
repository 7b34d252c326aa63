//! Codes which of a body's vectors move, their residuals, and whatever else has changed.

use wide::i32x4;

use super::advance::{Advance, Body, Parts};
use super::motion::{FIRST_LENGTH, Motion};
use super::plan::{BodyPlan, ROTATION, are_within_largest, narrowed, parts};
use super::residuals::code_residuals;
use crate::codec::meter::CostCategory;
use crate::codec::predict::Span;
use crate::codec::range::{Coder, Flag, Symbols};
use crate::codec::tabled::{IMPLIED, Tabled};
use crate::codec::value::Surroundings;
use crate::schema::layout::Word;
use crate::{Error, Result};

/// The models of one component's bodies.
pub(crate) struct BodyCoder {
    /// By whether all of the body's vectors moved last time, as `moves` is.
    is_usual: [Flag; 2],
    moves: [Symbols; 2],
    flips: Flag,
    is_patched: Flag,
    usual_lengths: [i32x4; 4],
    patched: Vec<Word>,
}

/// What kind of change a body has. The usual one moves what moved last time, and does no more.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Outline {
    moves: usize,
    /// Whether the rotation is negated before it moves.
    flips: bool,
    /// Whether the row still differs once its vectors have moved.
    pub is_patched: bool,
}

impl Default for BodyCoder {
    fn default() -> Self {
        Self {
            is_usual: Default::default(),
            moves: Default::default(),
            flips: Flag::default(),
            is_patched: Flag::default(),
            usual_lengths: [i32x4::splat(FIRST_LENGTH); 4],
            patched: Vec::new(),
        }
    }
}

impl BodyCoder {
    pub fn start(&self, plan: &BodyPlan, row: &[Word]) -> Body {
        Body::starting(plan, row, &self.usual_lengths)
    }

    /// Changes `row` to `new`, which is empty for a reader.
    #[inline(always)]
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        (around, component): (&mut Surroundings<'_>, usize),
        (plan, span): (&BodyPlan, Span),
        (body, row): (&mut Body, &mut [Word]),
        new: &[Word],
    ) -> Result<()> {
        let given = if C::READS { Outline::default() } else { Outline::of(plan, row, new) };
        let Outline { moves, flips, is_patched } = self.code_outline(c, plan, body.moves, given);
        if moves & !plan.present != 0 {
            return Err(Error::damaged("a body moves a vector that it lacks"));
        }
        body.moves = moves;
        if flips {
            body.flip();
        }
        if moves == 0 {
            body.motions.iter_mut().for_each(Motion::rest);
        } else {
            self.code_moves(c, (plan, span), body, new);
            let strays = store::<0>(plan, body, row)
                | store::<1>(plan, body, row)
                | store::<2>(plan, body, row)
                | store::<3>(plan, body, row);
            if strays.any() {
                return Err(Error::damaged("a body's vector is out of range"));
            }
        }
        if is_patched {
            self.patch(c, (around, component), row, new)?;
            body.take_words(plan, row);
        }
        Ok(())
    }

    #[inline(always)]
    fn code_moves<C: Coder>(
        &mut self,
        c: &mut C,
        (plan, span): (&BodyPlan, Span),
        body: &mut Body,
        new: &[Word],
    ) {
        let (moves, largest, usual_lengths) =
            (body.moves, body.largest_part(), &mut self.usual_lengths);
        let (outlooks, parts) = (body.outlooks(largest), &mut Parts::default());
        if !C::READS {
            for (place, vector) in plan.vectors.iter().enumerate() {
                let moved = vector.filter(|_| moves >> place & 1 == 1);
                parts.vectors[place] = moved.map_or(i32x4::ZERO, |it| it.read(place, new));
            }
            Advance::<false> { plan, span, moves, largest, parts, usual_lengths }.run(body);
        }
        parts.vectors = code_residuals(c, (plan, moves), outlooks, parts.vectors);
        if moves >> ROTATION == 1 {
            parts.implied = c.tabled().residual(IMPLIED, 0, parts.implied).0;
        }
        if C::READS {
            Advance::<true> { plan, span, moves, largest, parts, usual_lengths }.run(body);
        }
    }

    #[inline(always)]
    fn code_outline<C: Coder>(
        &mut self,
        c: &mut C,
        plan: &BodyPlan,
        last_moves: usize,
        given: Outline,
    ) -> Outline {
        let usual = Outline { moves: last_moves, ..Outline::default() };
        let context = usize::from(last_moves == plan.present);
        if c.flag(&mut self.is_usual[context], given == usual) {
            return usual;
        }
        let moves = c.symbol(&mut self.moves[context], given.moves);
        let flips = moves >> ROTATION == 1 && c.flag(&mut self.flips, given.flips);
        Outline { moves, flips, is_patched: c.flag(&mut self.is_patched, given.is_patched) }
    }

    #[cold]
    #[inline(never)]
    fn patch<C: Coder>(
        &mut self,
        c: &mut C,
        (around, component): (&mut Surroundings<'_>, usize),
        row: &mut [Word],
        new: &[Word],
    ) -> Result<()> {
        let root = &around.schema.layout(component).root;
        self.patched.clear();
        around.values(c, component, &mut self.patched).different(root, row, new)?;
        c.charge(CostCategory::Component(component));
        // The layout's width is fixed.
        row.copy_from_slice(&self.patched);
        Ok(())
    }
}

/// Puts a vector in the row if it has moved. Gives a mask of its parts that are out of range.
#[inline(always)]
fn store<const PLACE: usize>(plan: &BodyPlan, body: &Body, row: &mut [Word]) -> i32x4 {
    let Some((vector, words)) = body.moved(plan, PLACE) else { return i32x4::ZERO };
    for (word, part) in row[vector.start..][..parts(PLACE)].iter_mut().zip(words.to_array()) {
        *word = part.into();
    }
    words.simd_lt(vector.least) | words.simd_gt(vector.most)
}

impl Outline {
    /// A vector that goes too far to move is left to the patch.
    pub fn of(plan: &BodyPlan, old: &[Word], new: &[Word]) -> Self {
        let differing =
            |old: &[Word], new: &[Word]| old.iter().zip(new).filter(|(a, b)| a != b).count();
        let (mut outline, mut moved_words) = (Self::default(), 0);
        for (place, vector) in plan.vectors.iter().enumerate() {
            let Some(vector) = vector else { continue };
            let (old, new) = (vector.words(place, old), vector.words(place, new));
            if old != new && are_within_largest(new) {
                outline.moves |= 1 << place;
                moved_words += differing(old, new);
                let along = old.iter().zip(new).map(|(&old, new)| Word::from(narrowed(old)) * new);
                outline.flips = place == ROTATION && along.sum::<Word>() < 0;
            }
        }
        outline.is_patched = differing(old, new) > moved_words;
        outline
    }
}

//! Works out the time that a row's change spans, with the count of simulation steps in it.

use std::ops::Range;

use super::head::Opening;
use super::number::Number;
use super::plan::{Cell, Plan, bounds};
use super::predict::{Span, seconds_moved};
use super::range::Coder;
use super::version::Codec;
use crate::Schema;
use crate::schema::layout::Word;
use crate::schema::number::round_guess;

const MAX_STEPS: i64 = 4096;

/// The times of a frame, in seconds, and the rates of its schema.
#[derive(Clone, Copy)]
pub(super) struct FrameTime {
    now: f64,
    before: f64,
    tick_rate: f64,
    step_rate: Option<f64>,
    codec: Codec,
}

/// What is remembered of a row's last change.
#[derive(Default)]
pub(super) struct Timing {
    changed_at: f64,
    /// The seconds that it spanned.
    seconds: f32,
    /// How many more steps than expected there have been, from -2 to 2. Codec 1 counts only its own.
    extra_steps: i64,
}

/// The models of one component's step counts.
#[derive(Default)]
pub(super) struct StepModel(Option<Box<[Number; 5]>>);

/// A row, with where each of its leaves starts.
pub(super) type Located<'a> = (&'a [Word], &'a [usize]);

impl FrameTime {
    pub fn new(Opening { before, now, .. }: Opening, schema: &Schema, codec: Codec) -> Self {
        Self { now, before, tick_rate: schema.tick_rate(), step_rate: schema.0.step_rate, codec }
    }
}

impl Timing {
    /// That of a row which has not changed lately.
    pub fn starting(time: &FrameTime) -> Self {
        Self { changed_at: time.before, seconds: 0.0, extra_steps: 0 }
    }

    /// Moves on to a change in this frame. Only a writer needs the old and the new `rows`.
    #[inline(always)]
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        (plan, model): (&Plan, &mut StepModel),
        time: &FrameTime,
        rows: [Located<'_>; 2],
    ) -> Span {
        let mut seconds = (time.now - self.changed_at).max(0.0);
        if !plan.has_rates {
            return self.pass(Span::without_rates(seconds as f32, self.seconds), time);
        }
        let mut steps = round_guess(seconds * time.tick_rate);
        if let (Some(clock), Some(step_rate)) = (plan.clock, time.step_rate) {
            let expected = round_guess(seconds * step_rate).min(MAX_STEPS);
            let measured = if C::READS { None } else { measure(plan, clock, rows) };
            let measured = measured.unwrap_or(f64::NAN) * step_rate;
            // A body that barely moves, or that jumped, says nothing of the time.
            let plausible = (measured - expected as f64).abs() <= expected as f64 + 8.0;
            steps = if plausible { round_guess(measured).clamp(0, MAX_STEPS) } else { expected };
            let models = model.0.get_or_insert_default();
            let model = &mut models[(self.extra_steps + 2) as usize];
            steps = model.near(c, expected, steps).clamp(0, MAX_STEPS);
            seconds = steps as f64 / step_rate;
            let earlier = if time.codec == Codec::First { 0 } else { self.extra_steps };
            self.extra_steps = (earlier + steps - expected).clamp(-2, 2);
        }
        self.pass(Span::new(seconds as f32, steps, self.seconds), time)
    }

    #[inline(always)]
    fn pass(&mut self, span: Span, time: &FrameTime) -> Span {
        self.changed_at = time.now;
        self.seconds = span.seconds;
        span
    }
}

/// The seconds that best explain a cell's move, given its rate.
fn measure(plan: &Plan, (leaf, cell): (usize, Cell), rows: [Located<'_>; 2]) -> Option<f64> {
    let both = |leaf, words: Range<usize>| {
        let [old, new] = rows.map(|(row, starts)| &row[bounds(starts, leaf)]);
        // A null ends before the words.
        Some([old.get(words.clone())?, new.get(words)?])
    };
    let kind = &plan.kinds[cell.kind()];
    let (float, rate) = (kind.float()?, kind.rate?);
    let (values, rates) = (both(leaf, kind.words(cell))?, both(rate.leaf, rate.words(cell))?);
    Some(seconds_moved(float, values, rate.float, rates))
}

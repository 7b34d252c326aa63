//! Codes a changed row, from how it has been moving.

use std::ops::Range;

use super::lane::{Lane, Mood};
use super::meter::Account;
use super::number::{Miss, Number};
use super::plan::{Leaf, Plan};
use super::predict::{Span, largest_part, missing_part, seconds_moved, turn};
use super::range::{Coder, Flag};
use super::text::Texts;
use super::value::{Models, Values, is_number, out_of_range};
use crate::schema::layout::{Layout, Shape, Word};
use crate::schema::number::round_guess;
use crate::{Limits, Result};

const MAX_STEPS: i64 = 4096;

/// What is remembered of a row that changed lately.
#[derive(Default)]
pub(super) struct Track {
    lanes: Vec<Lane>,
    /// For each leaf, whether it differed in the last two changes.
    differed: Vec<u8>,
    /// When it last changed, and the seconds that the change spanned.
    changed_at: f64,
    seconds: f64,
    /// How many more steps than expected that was.
    extra_steps: i64,
}

/// What coding a row needs to know besides the row.
pub(super) struct Setting<'a> {
    pub texts: &'a mut Texts,
    pub limits: &'a Limits,
    /// The times of this frame and the one before, in seconds.
    pub now: f64,
    pub before: f64,
    pub tick_rate: f64,
    pub step_rate: Option<f64>,
}

/// The models of one component.
pub(super) struct RowCoder {
    pub values: Models,
    plan: Plan,
    leaves: Vec<LeafModel>,
    /// The latest cost in each lane of any row, for new tracks to start from.
    usual_costs: Vec<i16>,
    steps: [Number; 5],
    old_bounds: Vec<usize>,
    new_bounds: Vec<usize>,
    /// The old row, with the numbers coded so far in place.
    row: Vec<Word>,
    /// The other leaves that differ, each with its place in `other_words`.
    others: Vec<(usize, Range<usize>)>,
    other_words: Vec<Word>,
}

#[derive(Default)]
struct LeafModel {
    differs: [Flag; 8],
    flipped: [Flag; 2],
    /// One for each lane, then one for the part that a quaternion's other three imply.
    misses: Vec<Miss>,
}

/// One numeric leaf in the midst of being coded.
struct Numbers<'a> {
    lanes: &'a mut [Lane],
    model: &'a mut LeafModel,
    mood: &'a mut Mood,
    span: &'a Span,
    /// How far the rate says that each part has moved.
    travel: Option<[f64; 4]>,
    new: [Word; 4],
}

impl RowCoder {
    pub fn new(layout: &Layout) -> Self {
        let plan = Plan::new(layout);
        Self {
            values: Models::new(layout),
            leaves: plan.leaves.iter().map(|_| LeafModel::default()).collect(),
            usual_costs: vec![64; plan.lanes],
            plan,
            steps: Default::default(),
            old_bounds: Vec::new(),
            new_bounds: Vec::new(),
            row: Vec::new(),
            others: Vec::new(),
            other_words: Vec::new(),
        }
    }

    /// Readies a track, new or used, for a row that has not changed lately.
    pub fn start(&self, track: &mut Track, setting: &Setting) {
        track.lanes.clear();
        track.lanes.extend(self.usual_costs.iter().map(|&cost| Lane::starting(cost)));
        track.differed.clear();
        track.differed.resize(self.leaves.len(), 0);
        (track.changed_at, track.seconds, track.extra_steps) = (setting.before, 0.0, 0);
    }

    /// Codes `new` against `old`. A reader's `new` is empty, and it appends the row to `out`.
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        setting: &mut Setting,
        track: &mut Track,
        [old, new]: [&[Word]; 2],
        out: &mut Vec<Word>,
    ) -> Result<()> {
        self.plan.locate(old, &mut self.old_bounds);
        if !C::READS {
            self.plan.locate(new, &mut self.new_bounds);
        }
        let span = self.span(c, setting, track, [old, new]);
        old.clone_into(&mut self.row);
        self.others.clear();
        self.other_words.clear();
        let (mut mood, mut last_differed) = (Mood::default(), false);
        for &index in &self.plan.order {
            let (leaf, model) = (&self.plan.leaves[index], &mut self.leaves[index]);
            c.charge(Account::Node(leaf.node.id));
            let place = bounds(&self.old_bounds, index);
            let new = if C::READS { new } else { &new[bounds(&self.new_bounds, index)] };
            let context = usize::from(track.differed[index] & 3) * 2 + usize::from(last_differed);
            last_differed = self.plan.order.len() == 1
                || c.flag(&mut model.differs[context], old[place.clone()] != *new);
            track.differed[index] = track.differed[index] << 1 | u8::from(last_differed);
            let lanes = &mut track.lanes[leaf.lanes.clone()];
            if !last_differed {
                lanes.iter_mut().for_each(Lane::rest);
            } else if lanes.is_empty() {
                let (start, Setting { texts, limits, .. }) =
                    (self.other_words.len(), &mut *setting);
                let mut values = Values {
                    c,
                    models: &mut self.values,
                    texts,
                    limits,
                    out: &mut self.other_words,
                };
                values.different(&leaf.node, &old[place], new)?;
                self.others.push((index, start..self.other_words.len()));
            } else {
                let travel = leaf.rate.map(|(rate, float)| {
                    let mut travel = [0.0; 4];
                    for (part, at) in travel.iter_mut().zip(bounds(&self.old_bounds, rate)) {
                        *part = span.travel(float.to_f64(old[at]), float.to_f64(self.row[at]));
                    }
                    travel
                });
                let new = std::array::from_fn(|part| new.get(part).copied().unwrap_or(0));
                let mut numbers =
                    Numbers { lanes, model, mood: &mut mood, span: &span, travel, new };
                numbers.code(c, leaf, &mut self.row[place])?;
                for lane in leaf.lanes.clone() {
                    self.usual_costs[lane] = track.lanes[lane].best().1;
                }
            }
        }
        if C::READS {
            let start = out.len();
            self.assemble(out);
            setting.limits.check_value_words((out.len() - start) as u64)?;
        }
        c.check()
    }

    fn span<C: Coder>(
        &mut self,
        c: &mut C,
        setting: &Setting,
        track: &mut Track,
        rows: [&[Word]; 2],
    ) -> Span {
        let mut seconds = (setting.now - track.changed_at).max(0.0);
        let mut steps = round_guess(seconds * setting.tick_rate);
        if let (Some(clock), Some(step_rate)) = (self.plan.clock, setting.step_rate) {
            let expected = round_guess(seconds * step_rate).min(MAX_STEPS);
            let measured = if C::READS { f64::NAN } else { self.measure(clock, rows) * step_rate };
            // A body that barely moves, or that jumped, says nothing of the time.
            let plausible = (measured - expected as f64).abs() <= expected as f64 + 8.0;
            steps = if plausible { round_guess(measured).clamp(0, MAX_STEPS) } else { expected };
            let model = &mut self.steps[(track.extra_steps.clamp(-2, 2) + 2) as usize];
            steps = model.near(c, expected, steps).clamp(0, MAX_STEPS);
            (seconds, track.extra_steps) = (steps as f64 / step_rate, steps - expected);
        }
        let span = Span::new(seconds, steps as f64, track.seconds);
        (track.changed_at, track.seconds) = (setting.now, seconds);
        span
    }

    fn measure(&self, clock: usize, [old, new]: [&[Word]; 2]) -> f64 {
        let both =
            |leaf| [&old[bounds(&self.old_bounds, leaf)], &new[bounds(&self.new_bounds, leaf)]];
        match (&self.plan.leaves[clock].node.shape, self.plan.leaves[clock].rate) {
            (Shape::Floats(value, _), Some((leaf, rate))) => {
                seconds_moved(*value, both(clock), rate, both(leaf))
            }
            _ => f64::NAN,
        }
    }

    fn assemble(&mut self, out: &mut Vec<Word>) {
        self.others.sort_unstable_by_key(|(leaf, _)| *leaf);
        let mut copied = 0;
        for (leaf, words) in &self.others {
            out.extend(&self.row[copied..self.old_bounds[*leaf]]);
            out.extend(&self.other_words[words.clone()]);
            copied = self.old_bounds[leaf + 1];
        }
        out.extend(&self.row[copied..]);
    }
}

#[inline]
fn bounds(bounds: &[usize], leaf: usize) -> Range<usize> {
    bounds[leaf]..bounds[leaf + 1]
}

impl Numbers<'_> {
    /// Replaces the old `words` with the new.
    #[inline]
    fn code<C: Coder>(&mut self, c: &mut C, leaf: &Leaf, words: &mut [Word]) -> Result<()> {
        let shape = &leaf.node.shape;
        if self.model.misses.is_empty() {
            self.model.misses.resize_with(words.len() + 1, Miss::default);
        }
        if let Shape::Quat(float) = shape
            && let (Some(grid), Some(quat)) = (float.grid, words.first_chunk_mut())
        {
            self.rotation(c, quat, grid.scale);
        } else {
            for (part, word) in words.iter_mut().enumerate() {
                let by_rate = match (shape, self.travel) {
                    (Shape::Floats(float, _), Some(travel)) => {
                        Some(float.moved(*word, travel[part]))
                    }
                    _ => None,
                };
                *word = self.part(c, part, *word, by_rate);
            }
        }
        match !C::READS || words.iter().all(|&word| is_number(shape, word)) {
            true => Ok(()),
            false => Err(out_of_range(&leaf.node)),
        }
    }

    #[inline(always)]
    fn part<C: Coder>(&mut self, c: &mut C, part: usize, old: Word, by_rate: Option<Word>) -> Word {
        let lane = &mut self.lanes[part];
        let guesses = lane.guesses(old, by_rate, self.span);
        let new = lane.code(c, &mut self.model.misses[part], self.mood, &guesses, self.new[part]);
        lane.learn(&guesses, old, new);
        new
    }

    /// Codes the three smallest parts, and then the largest from the length being `one`.
    fn rotation<C: Coder>(&mut self, c: &mut C, quat: &mut [Word; 4], one: f64) {
        let mut old = *quat;
        let mut guess = match self.travel {
            Some([x, y, z, _]) => turn(old, [x, y, z]),
            None => std::array::from_fn(|part| self.lanes[part].straight_on(old[part], self.span)),
        };
        let largest = largest_part(&guess);
        let agreement: f64 = (0..4).map(|part| guess[part] as f64 * self.new[part] as f64).sum();
        if c.flag(&mut self.model.flipped[usize::from(guess[largest] < 0)], agreement < 0.0) {
            (old, guess) = (old.map(Word::wrapping_neg), guess.map(Word::wrapping_neg));
            self.lanes.iter_mut().for_each(Lane::negate);
        }
        let by_rate = self.travel.map(|_| guess);
        for part in (0..4).filter(|&part| part != largest) {
            quat[part] = self.part(c, part, old[part], by_rate.map(|guess| guess[part]));
        }
        let size = missing_part(quat, largest, one);
        let implied = if guess[largest] < 0 { -size } else { size };
        let miss = self.model.misses[4].code(c, 0, false, self.new[largest].wrapping_sub(implied));
        quat[largest] = implied.wrapping_add(miss);
        let lane = &mut self.lanes[largest];
        let guesses = lane.guesses(old[largest], by_rate.map(|guess| guess[largest]), self.span);
        lane.learn(&guesses, old[largest], quat[largest]);
    }
}

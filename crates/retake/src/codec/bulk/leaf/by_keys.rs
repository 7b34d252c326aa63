//! Codes a leaf by its keys, and finds out when a writer should.

use super::{HIGH, KEYS, LOW, Leaf, LeafChange, halves, joined, word_at};
use crate::Result;
use crate::codec::bulk::keys::Keyed;
use crate::codec::bulk::members::Run;
use crate::codec::bulk::plane::placed;
use crate::codec::bulk::plane_coder::PlaneCoder;
use crate::codec::bulk::predictor::Numbers;
use crate::codec::bulk::transform_choice::{SAMPLES, Sample};
use crate::codec::range::Coder;

impl Leaf {
    pub(super) fn code_by_keys<C: Coder>(
        &mut self,
        c: &mut C,
        coder: &mut PlaneCoder,
        change: LeafChange<'_>,
        given: &Keyed,
    ) -> Result<()> {
        let (width, runs, old) = (self.lanes.width(), change.runs, self.words(change.runs));
        let transform = self.keys.code_transform(c, old.len())?;
        self.planes[KEYS].fill_to(change.members * width);
        for (_, places, packed) in placed(runs, width) {
            let starts = self.planes[KEYS].numbers.values[places].iter_mut().zip(&old[packed..]);
            starts.for_each(|(key, &old)| *key = transform.start(&self.keys.palette, old));
        }
        let changes = self.differs(change, KEYS, &given.keys);
        self.code_plane(c, coder, (change, KEYS, changes), &given.keys)?;
        let mut keys = Vec::with_capacity(old.len());
        for (_, places, _) in placed(runs, width) {
            keys.extend_from_slice(&self.planes[KEYS].numbers.values[places]);
        }
        let words = self.keys.code_words(c, transform, (&old, &keys), given)?;
        for half in [LOW, HIGH] {
            let new: Vec<i32> = words.iter().map(|&word| halves(word)[half]).collect();
            if !self.planes[half].is_empty() || new.iter().any(|&number| number != 0) {
                self.planes[half].fill_to(change.members * width);
                self.planes[half].take(runs, width, &new);
            }
        }
        Ok(())
    }

    /// A writer's keys for the `new` halves of the words, if those are cheaper than the halves.
    pub(super) fn make_keys(&mut self, change: LeafChange<'_>, new: [&[i32]; 2]) -> Option<Keyed> {
        let new_words = || (0..new[LOW].len()).map(|place| word_at(new, place)).collect::<Vec<_>>();
        let is_due = self.keys.is_due();
        if !is_due {
            if !self.keys.is_in_use() {
                return None;
            }
            if let Some(keyed) = self.keys.make([&self.words(change.runs), &new_words()], false) {
                return Some(keyed);
            }
        }
        let (samples, mut keys) = (self.samples(change.runs, new), std::mem::take(&mut self.keys));
        let halves = [LOW, HIGH].into_iter().filter(|&half| !new[half].is_empty());
        let bits_in_planes = || {
            let bits: u32 = halves.map(|half| self.best_choice(change, half, new[half]).0).sum();
            bits * samples.len() as u32 / SAMPLES as u32
        };
        if keys.choose(&samples, new_words, bits_in_planes) {
            self.planes.iter_mut().for_each(|plane| plane.survey.expect_change());
        }
        self.keys = keys;
        let old = self.keys.is_in_use().then(|| self.words(change.runs))?;
        self.keys.make([&old, &new_words()], true)
    }

    /// Numbers from all over the runs, and from each of their lanes.
    fn samples(&self, runs: &[Run], new: [&[i32]; 2]) -> Vec<Sample> {
        let (width, rows) = (self.lanes.width(), new[LOW].len() / self.lanes.width());
        let count = rows.min(SAMPLES);
        let mut wanted =
            (0..count).map(|turn| turn * rows / count * width + turn % width).peekable();
        let mut samples = Vec::with_capacity(count);
        for (_, places, packed) in placed(runs, width) {
            while let Some(wanted) = wanted.next_if(|&wanted| wanted < packed + places.len()) {
                let [low, high] = [LOW, HIGH].map(|half| {
                    let Numbers { values, moves, .. } = &self.planes[half].numbers;
                    let place = places.start + wanted - packed;
                    values.get(place).map_or([0; 2], |old| [old.wrapping_sub(moves[place]), *old])
                });
                let [older, old] = [0, 1].map(|age| joined([low[age], high[age]]));
                samples.push(Sample { older, old, new: word_at(new, wanted) });
            }
        }
        samples
    }
}

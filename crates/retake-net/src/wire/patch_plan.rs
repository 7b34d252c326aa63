//! The order of a patch's bits, worked out once for a component whose rows all have one length.
//!
//! Writing by it needs only the words of the two rows, and gives what walking their parts would.

use std::ops::Range;

use retake::coding::{PartKind, RowPart};

use super::guesses::{Guess, Rate};
use super::patch::{PatchWriter, travel};

pub(super) struct PatchPlan(Vec<Step>);

/// One value, which begins with the bit for whether it changed.
struct Step {
    words: Range<usize>,
    kind: Kind,
}

enum Kind {
    /// Its parts are so many of the following steps.
    Struct(usize),
    Bool,
    Numbers(Option<RateWords>),
    Rotation(f64),
}

type RateWords = (Rate, Range<usize>);

impl PatchPlan {
    /// Takes any row of the component. `None` if it has a list, a text, an enum or an option.
    pub fn of(row: RowPart<'_>, guess: &Guess) -> Option<Self> {
        let mut plan = Self(Vec::new());
        plan.add(row, 0, guess, None).map(|()| plan)
    }

    fn add(
        &mut self,
        value: RowPart<'_>,
        start: usize,
        guess: &Guess,
        rate: Option<RateWords>,
    ) -> Option<()> {
        let words = start..start + value.words().len();
        let kind = match (value.kind(), guess) {
            (PartKind::Bool, _) => Kind::Bool,
            (PartKind::Numbers, &Guess::Rotation(squared_length)) => Kind::Rotation(squared_length),
            (PartKind::Numbers | PartKind::Entity, _) => Kind::Numbers(rate),
            (PartKind::Struct, _) => return self.add_struct(value, words, guess),
            _ => return None,
        };
        self.0.push(Step { words, kind });
        Some(())
    }

    fn add_struct(&mut self, value: RowPart<'_>, words: Range<usize>, guess: &Guess) -> Option<()> {
        let (mut parts, mut start) = (Vec::new(), words.start);
        for part in value.parts() {
            parts.push((part, start..start + part.words().len()));
            start += part.words().len();
        }
        let own_step = self.0.len();
        self.0.push(Step { words, kind: Kind::Struct(0) });
        let guessed = if let Guess::Struct(fields) = guess { &fields[..] } else { &[] };
        for field in guessed {
            let (part, place) = &parts[field.index];
            let rate = field.rate.map(|rate| (rate, parts[rate.index].1.clone()));
            self.add(*part, place.start, &field.guess, rate)?;
        }
        for (part, place) in &parts[guessed.len()..] {
            self.add(*part, place.start, &Guess::Still, None)?;
        }
        self.0[own_step].kind = Kind::Struct(self.0.len() - own_step - 1);
        Some(())
    }

    /// How many words a row has.
    #[inline]
    pub fn row_length(&self) -> usize {
        self.0[0].words.end
    }

    /// Takes words that begin with those of the two rows.
    #[inline]
    pub fn write(&self, writer: &mut PatchWriter<'_>, old: &[i64], new: &[i64]) {
        let mut steps = &self.0[..];
        while let Some(Step { words, kind }) = steps.split_off_first() {
            let rows = [old, new];
            // With its length known, a vector's loops are unrolled.
            match (kind, words.len()) {
                (&Kind::Rotation(squared_length), _) => {
                    if let Some([old, new]) = flag_change(writer, rows, words.start) {
                        writer.rotation(old, new, squared_length);
                    }
                }
                (Kind::Numbers(rate), 1) => write_numbers::<1>(writer, rows, words.start, rate),
                (Kind::Numbers(rate), 2) => write_numbers::<2>(writer, rows, words.start, rate),
                (Kind::Numbers(rate), 3) => write_numbers::<3>(writer, rows, words.start, rate),
                (Kind::Numbers(rate), _) => write_numbers::<4>(writer, rows, words.start, rate),
                (Kind::Bool, _) => _ = flag_change::<1>(writer, rows, words.start),
                (&Kind::Struct(parts), _) => {
                    let has_changed = differ(&old[words.clone()], &new[words.clone()]);
                    writer.bits.flag(has_changed);
                    steps = &steps[if has_changed { 0 } else { parts }..];
                }
            }
        }
    }
}

#[inline(always)]
fn differ(old: &[i64], new: &[i64]) -> bool {
    old.iter().zip(new).fold(0, |all, (old, new)| all | (old ^ new)) != 0
}

/// Writes whether a value has changed, and if so gives its old words and its new ones.
#[inline(always)]
fn flag_change<'a, const N: usize>(
    writer: &mut PatchWriter<'_>,
    [old, new]: [&'a [i64]; 2],
    start: usize,
) -> Option<[&'a [i64; N]; 2]> {
    let (old, new) = (old[start..].first_chunk()?, new[start..].first_chunk()?);
    let has_changed = differ(old, new);
    writer.bits.flag(has_changed);
    has_changed.then_some([old, new])
}

#[inline(always)]
fn write_numbers<const N: usize>(
    writer: &mut PatchWriter<'_>,
    rows: [&[i64]; 2],
    start: usize,
    rate: &Option<RateWords>,
) {
    let Some([old, new]) = flag_change::<N>(writer, rows, start) else { return };
    let travel = rate.as_ref().map(|(rate, words)| {
        travel(*rate, &rows[0][words.clone()], &rows[1][words.clone()], writer.ticks)
    });
    writer.numbers(old, new, travel);
}

#[cfg(test)]
mod tests {
    use retake::{Replicate, Schema, World};

    use super::super::bits::BitWriter;
    use super::super::guesses::Guesses;
    use super::*;

    #[derive(Default, Replicate)]
    struct Ship {
        #[retake(precision = 0.01)]
        position: [f32; 3],
        hull: Hull,
        #[retake(precision = 0.001, quat)]
        rotation: [f32; 4],
        #[retake(precision = 0.1, rate_of = "position")]
        velocity: [f32; 3],
        #[retake(audience = "owner")]
        fuel: f64,
    }

    #[derive(Default, Replicate)]
    struct Hull {
        is_whole: bool,
        tint: [f32; 4],
        dent: [f32; 2],
        dents: u8,
    }

    #[test]
    fn a_plan_writes_the_bits_that_a_walk_does() {
        let schema = Schema::builder().component::<Ship>().build().unwrap();
        let (mut world, mut guesses) = (World::new(&schema), Guesses::new(&schema));
        let entity = world.spawn("ship");
        let mut ship = Ship { rotation: [0.0, 0.0, 0.0, 1.0], ..Ship::default() };
        let mut dice = fastrand::Rng::with_seed(1);
        let rows = (0..500).map(|_| {
            let number = dice.f32() * 10_f32.powi(dice.i32(-2..6));
            match dice.u8(..9) {
                0 => ship.position[dice.usize(..3)] += number,
                1 => ship.velocity[dice.usize(..3)] -= number,
                2 => ship.rotation = [number.sin(), 0.0, number.cos(), 0.0],
                3 => ship.fuel = number.into(),
                4 => ship.hull.is_whole ^= true,
                5 => ship.hull.tint[dice.usize(..4)] = -number,
                6 => ship.hull.dent[dice.usize(..2)] = number,
                7 => ship.hull.dents = dice.u8(..),
                _ => {}
            }
            world.set(entity, &ship).unwrap();
            world.snapshot(entity).unwrap().rows.remove(0)
        });
        let (rows, guess) = (rows.collect::<Vec<_>>(), guesses.of(0));
        let plan = PatchPlan::of(rows[0].root(), guess).unwrap();
        for (ticks, pair) in
            (1..8).flat_map(|apart| rows.windows(apart + 1).map(move |it| (apart, it)))
        {
            let (old, new) = (&pair[0], &pair[ticks]);
            let written = |write: &dyn Fn(&mut PatchWriter<'_>)| {
                let (mut bits, mut bytes) = (BitWriter::default(), Vec::new());
                write(&mut PatchWriter { bits: &mut bits, ticks: ticks as u8 });
                bits.append_to(&mut bytes);
                (bits.len(), bytes)
            };
            assert_eq!(
                written(&|writer| plan.write(writer, old.root().words(), new.root().words())),
                written(&|writer| assert!(writer.row(old, new, guess))),
            );
        }
    }
}

//! A change to the numbers of a row, as plain bits.
//!
//! Each value has a bit for whether it changed. Numbers that did are told by how far they are from
//! a [guess](super::guesses). No model is learned, so a server makes a patch once for many clients.

use retake::coding::{PartKind, RowPart};
use retake::{Limits, OwnedRow};
use smallvec::SmallVec;

use super::bits::{BitReader, BitWriter, unzigzag, zigzag};
use super::differences;
use super::guesses::{FieldGuess, Guess, Rate, implied_part, largest_first};
use crate::{Error, Result};

/// In a longer list, a bit for each item would cost more than a list of edits does.
const LONGEST_LIST: usize = 16;
/// The most numbers in a vector.
const LANES: usize = 4;

/// How many words come before a value's parts, if those are patched while these stay the same.
#[inline]
fn head_length(value: RowPart<'_>) -> Option<usize> {
    match value.kind() {
        PartKind::Struct => Some(0),
        PartKind::Optional | PartKind::Enum | PartKind::List(Some(..=LONGEST_LIST)) => Some(1),
        _ => None,
    }
}

/// How far each number of a vector is expected to have moved.
pub(super) type Travel = [i64; LANES];

#[inline(always)]
pub(super) fn travel(rate: Rate, old: &[i64], new: &[i64], ticks: u8) -> Travel {
    let mut travel = [0; LANES];
    for (travel, (&old, &new)) in travel.iter_mut().zip(old.iter().zip(new)) {
        *travel = rate.travel(old, new, ticks);
    }
    travel
}

pub(super) struct PatchWriter<'a> {
    pub bits: &'a mut BitWriter,
    /// For how long the entity moved between the two rows.
    pub ticks: u8,
}

impl PatchWriter<'_> {
    /// Appends the change to a row. False if more than its numbers changed.
    pub fn row(&mut self, old: &OwnedRow, new: &OwnedRow, guess: &Guess) -> bool {
        self.value(old.root(), new.root(), guess, None)
    }

    #[inline(always)]
    fn value(
        &mut self,
        old: RowPart<'_>,
        new: RowPart<'_>,
        guess: &Guess,
        travel: Option<Travel>,
    ) -> bool {
        let differs = old.words().iter().ne(new.words());
        self.bits.flag(differs);
        match (old.kind(), guess, old.words().try_into(), new.words().try_into()) {
            _ if !differs => {}
            (PartKind::Bool, ..) => {}
            (PartKind::Numbers, &Guess::Rotation(squared_length), Ok(old), Ok(new)) => {
                self.rotation(old, new, squared_length);
            }
            (PartKind::Numbers | PartKind::Entity, ..) => {
                self.numbers(old.words(), new.words(), travel);
            }
            (_, Guess::Struct(fields), ..) => return self.fields(old, new, fields),
            _ => return self.parts(old, new),
        }
        true
    }

    fn parts(&mut self, old: RowPart<'_>, new: RowPart<'_>) -> bool {
        head_length(old).is_some_and(|length| old.words()[..length] == new.words()[..length])
            && (old.parts().zip(new.parts())).all(|(a, b)| self.value(a, b, &Guess::Still, None))
    }

    fn fields(&mut self, old: RowPart<'_>, new: RowPart<'_>, fields: &[FieldGuess]) -> bool {
        let mut parts = SmallVec::<[_; 8]>::new();
        old.parts().zip(new.parts()).for_each(|pair| parts.push(pair));
        for FieldGuess { index, guess, rate } in fields {
            let travel = rate.map(|rate| {
                let (old, new) = parts[rate.index];
                travel(rate, old.words(), new.words(), self.ticks)
            });
            let (old, new) = parts[*index];
            if !self.value(old, new, guess, travel) {
                return false;
            }
        }
        // The mark of what is withheld follows the fields.
        parts[fields.len()..].iter().all(|&(old, new)| self.value(old, new, &Guess::Still, None))
    }

    #[inline(always)]
    pub fn numbers(&mut self, old: &[i64], new: &[i64], travel: Option<Travel>) {
        let mut moved = [0; LANES];
        for (moved, (old, new)) in moved.iter_mut().zip(old.iter().zip(new)) {
            *moved = new.wrapping_sub(*old);
        }
        let mut numbers = moved.map(zigzag);
        if let Some(travel) = travel {
            let misses = std::array::from_fn(|lane| zigzag(moved[lane].wrapping_sub(travel[lane])));
            let helps = differences::widest(&misses) <= differences::widest(&numbers);
            self.bits.flag(helps);
            numbers = if helps { misses } else { numbers };
        }
        differences::write(self.bits, &numbers[..old.len()]);
    }

    #[inline(always)]
    pub fn rotation(&mut self, old: &[i64; 4], new: &[i64; 4], squared_length: f64) {
        let [largest, others @ ..] = largest_first(old);
        differences::write(self.bits, &others.map(|at| zigzag(new[at].wrapping_sub(old[at]))));
        let guess = implied_part(squared_length, others.map(|at| new[at]), old[largest]);
        self.bits.number(zigzag(new[largest].wrapping_sub(guess)));
    }
}

pub(super) struct PatchReader<'a> {
    pub bits: &'a mut BitReader,
    pub ticks: u8,
}

impl PatchReader<'_> {
    /// Reads the change to a row, and gives what it makes of `old`.
    pub fn row(&mut self, old: &OwnedRow, guess: &Guess, limits: &Limits) -> Result<OwnedRow> {
        let mut words = SmallVec::<[i64; 24]>::from_slice(old.root().words());
        self.value(old.root(), &mut words, guess, None)?;
        if words[..] == *old.root().words() {
            Ok(old.clone())
        } else {
            old.with_words(&words, limits)
        }
    }

    /// Changes a copy of a value's words, which are not yet checked.
    fn value(
        &mut self,
        old: RowPart<'_>,
        words: &mut [i64],
        guess: &Guess,
        travel: Option<Travel>,
    ) -> Result<()> {
        if !self.bits.flag() {
            return Ok(());
        }
        match (old.kind(), guess, words.first_chunk_mut()) {
            (PartKind::Bool, ..) => words[0] ^= 1,
            (PartKind::Numbers, &Guess::Rotation(squared_length), Some(parts)) => {
                self.rotation(parts, squared_length)?;
            }
            (PartKind::Numbers | PartKind::Entity, ..) => self.numbers(words, travel),
            (_, Guess::Struct(fields), _) => self.fields(old, words, fields)?,
            _ => {
                let refusal = || Error::damaged("a patch changes more than numbers");
                let mut start = head_length(old).ok_or_else(refusal)?;
                for part in old.parts() {
                    let end = start + part.words().len();
                    self.value(part, &mut words[start..end], &Guess::Still, None)?;
                    start = end;
                }
            }
        }
        Ok(())
    }

    fn fields(&mut self, old: RowPart<'_>, words: &mut [i64], fields: &[FieldGuess]) -> Result<()> {
        let (mut parts, mut start) = (SmallVec::<[_; 8]>::new(), 0);
        for part in old.parts() {
            parts.push((part, start..start + part.words().len()));
            start += part.words().len();
        }
        for FieldGuess { index, guess, rate } in fields {
            let travel = rate.map(|rate| {
                let (old, place) = parts[rate.index].clone();
                travel(rate, old.words(), &words[place], self.ticks)
            });
            let (old, place) = parts[*index].clone();
            self.value(old, &mut words[place], guess, travel)?;
        }
        let mut rest = parts.into_iter().skip(fields.len());
        rest.try_for_each(|(old, place)| self.value(old, &mut words[place], &Guess::Still, None))
    }

    fn numbers(&mut self, words: &mut [i64], travel: Option<Travel>) {
        let travel = travel.filter(|_| self.bits.flag()).unwrap_or_default();
        let mut numbers = [0; LANES];
        differences::read(self.bits, &mut numbers[..words.len()]);
        for (lane, word) in words.iter_mut().enumerate() {
            *word = word.wrapping_add(travel[lane]).wrapping_add(unzigzag(numbers[lane]));
        }
    }

    fn rotation(&mut self, parts: &mut [i64; 4], squared_length: f64) -> Result<()> {
        let ([largest, others @ ..], mut numbers) = (largest_first(parts), [0; 3]);
        differences::read(self.bits, &mut numbers);
        for (at, number) in others.into_iter().zip(numbers) {
            parts[at] = parts[at].wrapping_add(unzigzag(number));
        }
        let guess = implied_part(squared_length, others.map(|at| parts[at]), parts[largest]);
        parts[largest] = guess.wrapping_add(unzigzag(self.bits.number()?));
        Ok(())
    }
}

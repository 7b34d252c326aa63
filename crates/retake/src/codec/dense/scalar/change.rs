//! Codes one number: as a value that is known already, or by how far it is from a guess.

use super::mode::{Choice, Mode};
use super::state::{GUESSES, Scalar, ScalarModel, ValueModel};
use crate::codec::decimal::{Decimal, MAX_PLACES, power_of_ten};
use crate::codec::dense::recall::Recall;
use crate::codec::float::{SINGLE, as_single, logarithm, number_of, spacing, word_of};
use crate::codec::number::ResidualContext;
use crate::codec::range::Coder;
use crate::schema::layout::Word;
use crate::schema::number::{Float, round_guess};

/// One number in the midst of being coded.
pub(crate) struct ScalarChange<'a> {
    pub scalar: &'a mut Scalar,
    pub recall: &'a mut Recall,
    pub context: &'a mut ResidualContext,
    /// Its format, if it is a float with no precision.
    pub float: Option<Float>,
    /// How far its rate says that it has moved.
    pub travel: Option<f32>,
    pub stretch: f32,
}

/// Where a number is likely to be.
pub(super) struct Forecast {
    /// The old value, as a float with no precision, and else 0.
    pub origin: f64,
    /// How far each guess moves it, and the best of them.
    pub moves: [f64; GUESSES],
    pub best: usize,
}

/// What a residual is taken from, and how large a unit of it is.
pub(super) struct Aim {
    pub base: i64,
    pub unit: f64,
}

impl ScalarChange<'_> {
    /// Codes the value that `old` changes to. A reader gets nothing if the bits name none.
    #[inline(always)]
    pub fn code<C: Coder>(
        self,
        c: &mut C,
        model: &mut ScalarModel,
        words: [Word; 2],
    ) -> Option<Word> {
        match (self.float, self.travel) {
            // Most are integers with no rate, which are worth a copy that knows it.
            (None, None) if C::READS => {
                Self { float: None, travel: None, ..self }.code_change(c, model, words)
            }
            _ => self.code_any(c, model, words),
        }
    }

    #[inline(never)]
    fn code_any<C: Coder>(
        mut self,
        c: &mut C,
        model: &mut ScalarModel,
        words: [Word; 2],
    ) -> Option<Word> {
        self.code_change(c, model, words)
    }

    #[inline(always)]
    fn code_change<C: Coder>(
        &mut self,
        c: &mut C,
        model: &mut ScalarModel,
        [old, new]: [Word; 2],
    ) -> Option<Word> {
        let model = model.values(self.recall);
        let (mut forecast, salted) = (self.forecast(old), old ^ model.salt);
        let successor = self.recall.successor(salted);
        let context = self.scalar.mode.class() * 4
            + usize::from(self.recall.get(self.scalar.links[0], 0) != old) * 2
            + usize::from(successor.is_some());
        let (mut choice, mut leader) = (Choice::default(), None);
        if !C::READS {
            choice = self.choose(model, context, &forecast, successor, [old, new]);
            leader =
                self.find_leader(model, &forecast, [old, new]).filter(|_| choice.mode.is_literal());
        }
        let given = leader.map_or(choice.mode, |_| Mode::Follow);
        let mut mode = *Mode::EACH.get(c.symbol(&mut model.modes[context], given as usize))?;
        if mode == Mode::Follow {
            self.scalar.take_leader(leader.unwrap_or_default().code(c));
            forecast = self.forecast(old);
            mode = *Mode::EACH.get(c.symbol(&mut model.modes[context], choice.mode as usize))?;
        }
        let [first, second] = self.scalar.links;
        match mode {
            Mode::OtherLink => self.scalar.links = [second, first],
            Mode::NewLink => self.scalar.links = [choice.link.code(c), first],
            _ => {}
        }
        let new = match mode {
            Mode::Step => self.stepped(old, &forecast)?,
            Mode::Link | Mode::OtherLink | Mode::NewLink => {
                self.recall.get(self.scalar.links[0], 0)
            }
            Mode::Follow => return None,
            Mode::Successor => successor?,
            Mode::Known => {
                let [new] = model.dictionary.code(c, choice.place)?;
                new
            }
            Mode::Residual => {
                let aim = self.aim_at_word(old, &forecast);
                let new = self.code_residual(c, (model, 0), (&forecast, &aim), new);
                let unit = self.float.map_or(1.0, |float| {
                    spacing(float, number_of(float, new).abs().max(forecast.origin.abs()))
                });
                self.score(&forecast, self.distance([old, new]), unit);
                new
            }
            Mode::Single => self.code_single(c, model, &forecast, new)?,
            _ => self.code_decimal(c, model, (mode, &forecast), choice.decimal)?,
        };
        if mode.is_literal() {
            model.dictionary.insert(&[new]);
        }
        self.recall.set_successor(salted, new);
        self.recall.set::<C, 1>(self.scalar.register, [&[old], &[new]]);
        self.learn_move(mode, [old, new]);
        Some(new)
    }

    #[inline(always)]
    fn forecast(&self, old: Word) -> Forecast {
        let Scalar { last_move, drift, errors, .. } = *self.scalar;
        let straight = last_move * f64::from(self.stretch);
        let linked = self.distance(self.recall.change(self.scalar.links[0]));
        let moves = match self.travel.map(f64::from) {
            Some(travel) => [travel, travel + drift, straight, linked],
            None => [0.0, straight, straight + drift, linked],
        };
        let errors = errors.unwrap_or_default();
        let best = (0..GUESSES).min_by_key(|&guess| errors[guess]).unwrap_or(0);
        Forecast { origin: self.float.map_or(0.0, |float| number_of(float, old)), moves, best }
    }

    #[inline(always)]
    pub(super) fn distance(&self, [old, new]: [Word; 2]) -> f64 {
        match self.float {
            Some(float) => number_of(float, new) - number_of(float, old),
            None => new.wrapping_sub(old) as f64,
        }
    }

    #[inline(always)]
    pub(super) fn stepped(&self, old: Word, forecast: &Forecast) -> Option<Word> {
        match self.float {
            Some(float) => {
                word_of(float, forecast.origin + f64::from_bits(self.scalar.step as u64))
            }
            None => Some(old.wrapping_add(self.scalar.step)),
        }
    }

    #[inline(always)]
    pub(super) fn aim_at_word(&self, old: Word, forecast: &Forecast) -> Aim {
        let moved = forecast.moves[forecast.best];
        let Some(float) = self.float else {
            return Aim { base: old.wrapping_add(round_guess(moved)), unit: 1.0 };
        };
        let guess = forecast.origin + moved;
        Aim { base: word_of(float, guess).unwrap_or(old), unit: spacing(float, guess) }
    }

    pub(super) fn aim_at_single(forecast: &Forecast) -> Aim {
        let guess = forecast.origin + forecast.moves[forecast.best];
        Aim { base: word_of(SINGLE, guess).unwrap_or(0), unit: spacing(SINGLE, guess) }
    }

    pub(super) fn aim_at_digits(forecast: &Forecast, places: u8) -> Aim {
        let (guess, power) =
            (forecast.origin + forecast.moves[forecast.best], power_of_ten(places));
        Aim { base: round_guess(guess * power), unit: 1.0 / power }
    }

    /// How long a residual has been lately, in sixteenths of a bit.
    #[inline(always)]
    pub(super) fn usual_length(&self, model: &ValueModel, forecast: &Forecast, aim: &Aim) -> i32 {
        let longest = if self.float.is_some_and(|float| !float.wide) { 28 } else { 60 };
        let length = self.scalar.errors.map(|errors| errors[forecast.best] - logarithm(aim.unit));
        length.unwrap_or(model.usual_length).clamp(0, 16 * longest)
    }

    #[inline(always)]
    fn code_residual<C: Coder>(
        &mut self,
        c: &mut C,
        (model, which): (&mut ValueModel, usize),
        (forecast, aim): (&Forecast, &Aim),
        new: i64,
    ) -> i64 {
        model.usual_length = self.usual_length(model, forecast, aim);
        let (usual, given) = (model.usual_length, new.wrapping_sub(aim.base));
        aim.base.wrapping_add(self.context.code(c, &mut model.residuals[which], usual, given))
    }

    #[inline(always)]
    fn code_single<C: Coder>(
        &mut self,
        c: &mut C,
        model: &mut ValueModel,
        forecast: &Forecast,
        new: Word,
    ) -> Option<Word> {
        let (float, aim) = (self.float.filter(|float| float.wide)?, Self::aim_at_single(forecast));
        let given = as_single(float, new).unwrap_or(0);
        let number = number_of(SINGLE, self.code_residual(c, (model, 1), (forecast, &aim), given));
        let unit = spacing(SINGLE, number.abs().max(forecast.origin.abs()));
        self.score(forecast, number - forecast.origin, unit);
        word_of(float, number)
    }

    #[inline(always)]
    fn code_decimal<C: Coder>(
        &mut self,
        c: &mut C,
        model: &mut ValueModel,
        (mode, forecast): (Mode, &Forecast),
        given: Option<Decimal>,
    ) -> Option<Word> {
        let (float, last) = (self.float?, self.scalar.places.unwrap_or(model.usual_places));
        let given = given.unwrap_or(Decimal { digits: 0, places: 0 });
        let places = match mode {
            Mode::Decimal => last,
            Mode::OneMorePlace => last + 1,
            Mode::OneLessPlace => last.checked_sub(1)?,
            _ => model.places.unsigned(c, given.places.into()).try_into().ok()?,
        };
        if places > MAX_PLACES {
            return None;
        }
        self.scalar.places = Some(places);
        model.usual_places = places;
        let aim = Self::aim_at_digits(forecast, places);
        let digits = self.code_residual(c, (model, 1), (forecast, &aim), given.digits);
        let new = Decimal { digits, places }.word(float)?;
        self.score(forecast, number_of(float, new) - forecast.origin, aim.unit);
        Some(new)
    }

    /// Notes how far off each guess was. The first error stands for all those before it.
    #[inline(always)]
    fn score(&mut self, forecast: &Forecast, moved: f64, unit: f64) {
        let mut latest = [0; GUESSES];
        for (latest, guess) in latest.iter_mut().zip(forecast.moves) {
            *latest = logarithm((moved - guess).abs() * 1.5 + unit);
        }
        for (error, latest) in self.scalar.errors.get_or_insert(latest).iter_mut().zip(latest) {
            *error += (latest - *error + 2) >> 2;
        }
    }

    /// Takes the move into account for the next guesses.
    #[inline(always)]
    fn learn_move(&mut self, mode: Mode, [old, new]: [Word; 2]) {
        let moved = self.distance([old, new]);
        let scalar = &mut *self.scalar;
        // A timer that is set back to a known value keeps its step.
        if mode.is_literal() || moved == scalar.last_move {
            scalar.step = self.float.map_or(new.wrapping_sub(old), |_| moved.to_bits() as Word);
        }
        scalar.drift = moved - self.travel.map_or(scalar.last_move, f64::from);
        scalar.last_move = moved;
        scalar.mode = mode;
    }
}

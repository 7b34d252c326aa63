//! Codes one number: as a value that is known already, or by how far it is from a guess.

use super::dictionary::Dictionary;
use super::recall::{Link, LinkSearch, Recall};
use crate::codec::decimal::{Decimal, MAX_PLACES, Notation, power_of_ten};
use crate::codec::float::{SINGLE, as_single, logarithm, number_of, spacing, word_of};
use crate::codec::number::{Number, ResidualContext, ResidualModel};
use crate::codec::range::{Coder, Flag, Symbols};
use crate::schema::layout::Word;
use crate::schema::number::{Float, round_guess};

/// The last is that it moves as its link did.
const GUESSES: usize = 4;
/// A link that is taken for its moves starts with errors so much below the least, in sixteenths of a bit.
const HEAD_START: i32 = 16 * 4;
/// The most that a writer reckons a mode to cost, so that it tries those that it has not used.
const DEAREST_MODE: u32 = 16 * 7;

/// How a new value is told.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Mode {
    /// By a residual, in words.
    #[default]
    Residual,
    /// It has moved by its usual step.
    Step,
    /// It equals its first link, its second, or a register that becomes its first.
    Link,
    OtherLink,
    NewLink,
    /// It is what followed its old value the last time.
    Successor,
    /// It is in the dictionary.
    Known,
    /// By a residual in the digits of a decimal, with as many places as the last one.
    Decimal,
    OneMorePlace,
    OneLessPlace,
    OtherPlaces,
    /// It takes a new link whose moves are like its own, and then has another mode.
    Follow,
    /// By a residual in the words of an `f32`, though it is an `f64`.
    Single,
}

impl Mode {
    const EACH: [Self; 13] = [
        Self::Residual,
        Self::Step,
        Self::Link,
        Self::OtherLink,
        Self::NewLink,
        Self::Successor,
        Self::Known,
        Self::Decimal,
        Self::OneMorePlace,
        Self::OneLessPlace,
        Self::OtherPlaces,
        Self::Follow,
        Self::Single,
    ];

    /// Which of eight groups of models the next mode has.
    fn class(self) -> usize {
        (self as usize).min(Self::Decimal as usize)
    }

    fn is_literal(self) -> bool {
        self == Self::Residual || self.class() == Self::Decimal as usize
    }
}

/// The models of one node's numbers, or of one part of its vectors.
#[derive(Default)]
pub(super) struct ScalarModel {
    changes: [Flag; 16],
    /// Made at the first change.
    values: Option<Box<ValueModel>>,
}

struct ValueModel {
    salt: Word,
    /// By the last mode, whether the link differs from the old value, and whether a successor is known.
    modes: [Symbols; 32],
    /// For its own words, and for the digits of decimals or the words of an `f32`.
    residuals: [ResidualModel; 2],
    /// How long the latest residual was expected to be, for a new number to start from.
    usual_length: i32,
    places: Number,
    usual_places: u8,
    dictionary: Dictionary,
    /// For a writer, as are the registers of the latest numbers to change.
    notation: Notation,
    latest: [Link; 4],
}

/// What is remembered of one number in one row.
#[derive(Clone, Copy)]
pub(super) struct Scalar {
    last_move: f64,
    /// How far the guess from the rate fell short. Without a rate, how much the move grew.
    drift: f64,
    /// In words. For a float with no precision, the bits of a double.
    step: Word,
    /// The logarithm of each guess's recent errors, once there has been one.
    errors: Option<[i32; GUESSES]>,
    register: Link,
    links: [Link; 2],
    mode: Mode,
    /// Whether it changed in each of its row's last changes.
    history: u8,
    places: Option<u8>,
    /// These are a writer's.
    search: LinkSearch,
    notation: Option<Notation>,
    /// For how many changes in a row another number's move would have been a far better guess.
    outguessed: u8,
}

/// One number in the midst of being coded.
pub(super) struct ScalarChange<'a> {
    pub scalar: &'a mut Scalar,
    pub recall: &'a mut Recall,
    pub context: &'a mut ResidualContext,
    /// Its format, if it is a float with no precision.
    pub float: Option<Float>,
    /// How far its rate says that it has moved.
    pub travel: Option<f32>,
    pub stretch: f32,
}

/// A mode, with what goes with it.
#[derive(Clone, Copy, Default)]
struct Choice {
    mode: Mode,
    /// Roughly its cost, in sixteenths of a bit.
    cost: u32,
    link: Link,
    place: usize,
    decimal: Option<Decimal>,
}

/// Where a number is likely to be.
struct Forecast {
    /// The old value, as a float with no precision, and else 0.
    origin: f64,
    /// How far each guess moves it, and the best of them.
    moves: [f64; GUESSES],
    best: usize,
}

/// What a residual is taken from, and how large a unit of it is.
struct Aim {
    base: i64,
    unit: f64,
}

impl Scalar {
    pub fn starting(register: Link) -> Self {
        Self {
            last_move: 0.0,
            drift: 0.0,
            step: 0,
            errors: None,
            register,
            links: [register, register.earlier()],
            mode: Mode::Residual,
            history: 0,
            places: None,
            search: LinkSearch::default(),
            notation: None,
            outguessed: 0,
        }
    }

    #[inline(always)]
    pub fn rest(&mut self) {
        self.last_move = 0.0;
        self.drift = 0.0;
    }

    fn take_leader(&mut self, link: Link) {
        self.links = [link, self.links[0]];
        if let Some([others @ .., linked]) = &mut self.errors {
            *linked = others.iter().fold(i32::MAX, |least, &error| least.min(error)) - HEAD_START;
        }
    }

    /// Codes whether it changes, unless that is `certain`.
    #[inline(always)]
    pub fn code_changes<C: Coder>(
        &mut self,
        c: &mut C,
        (model, recall): (&mut ScalarModel, &Recall),
        (after_change, certain): (bool, bool),
        [old, new]: [Word; 2],
    ) -> bool {
        let link_differs = recall.get(self.links[0], 0) != old;
        let context = usize::from(self.history & 3) * 4
            + usize::from(after_change) * 2
            + usize::from(link_differs);
        let changes = certain || c.flag(&mut model.changes[context], old != new);
        self.history = self.history << 1 | u8::from(changes);
        if !changes {
            self.rest();
        }
        changes
    }
}

impl ValueModel {
    /// Each expects the last mode again, and a link or a successor where one would serve.
    const MODES: [Symbols; 32] = {
        let (mut modes, mut context) = ([Symbols::expecting([8; 16], 0); 32], 0);
        while context < 32 {
            let mut weights = [16, 8, 1, 4, 4, 1, 12, 4, 2, 2, 5, 1, 1, 1, 1, 1];
            weights[context / 4] += 32;
            weights[if context & 2 != 0 { Mode::Link as usize } else { context / 4 }] += 16;
            weights[if context & 1 != 0 { Mode::Successor as usize } else { context / 4 }] += 16;
            modes[context] = Symbols::expecting(weights, 0);
            context += 1;
        }
        modes
    };

    #[cold]
    fn new(recall: &mut Recall) -> Box<Self> {
        Box::new(Self {
            salt: recall.take_salt(),
            modes: Self::MODES,
            residuals: [ResidualModel::FRESH; 2],
            usual_length: 16 * 8,
            places: Number::default(),
            usual_places: 0,
            dictionary: Dictionary::default(),
            notation: Notation::default(),
            latest: Default::default(),
        })
    }
}

impl ScalarChange<'_> {
    /// Codes the value that `old` changes to. A reader gets nothing if the bits name none.
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        model: &mut ScalarModel,
        [old, new]: [Word; 2],
    ) -> Option<Word> {
        let model = &mut **model.values.get_or_insert_with(|| ValueModel::new(self.recall));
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
    fn distance(&self, [old, new]: [Word; 2]) -> f64 {
        match self.float {
            Some(float) => number_of(float, new) - number_of(float, old),
            None => new.wrapping_sub(old) as f64,
        }
    }

    #[inline(always)]
    fn stepped(&self, old: Word, forecast: &Forecast) -> Option<Word> {
        match self.float {
            Some(float) => {
                word_of(float, forecast.origin + f64::from_bits(self.scalar.step as u64))
            }
            None => Some(old.wrapping_add(self.scalar.step)),
        }
    }

    #[inline(always)]
    fn aim_at_word(&self, old: Word, forecast: &Forecast) -> Aim {
        let moved = forecast.moves[forecast.best];
        let Some(float) = self.float else {
            return Aim { base: old.wrapping_add(round_guess(moved)), unit: 1.0 };
        };
        let guess = forecast.origin + moved;
        Aim { base: word_of(float, guess).unwrap_or(old), unit: spacing(float, guess) }
    }

    fn aim_at_single(forecast: &Forecast) -> Aim {
        let guess = forecast.origin + forecast.moves[forecast.best];
        Aim { base: word_of(SINGLE, guess).unwrap_or(0), unit: spacing(SINGLE, guess) }
    }

    fn aim_at_digits(forecast: &Forecast, places: u8) -> Aim {
        let (guess, power) =
            (forecast.origin + forecast.moves[forecast.best], power_of_ten(places));
        Aim { base: round_guess(guess * power), unit: 1.0 / power }
    }

    /// How long a residual has been lately, in sixteenths of a bit.
    #[inline(always)]
    fn usual_length(&self, model: &ValueModel, forecast: &Forecast, aim: &Aim) -> i32 {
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
        let latest = forecast.moves.map(|guess| logarithm((moved - guess).abs() * 1.5 + unit));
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

    /// A number of the same field whose moves keep being a far better guess than any of its own.
    fn find_leader(
        &mut self,
        model: &mut ValueModel,
        forecast: &Forecast,
        words: [Word; 2],
    ) -> Option<Link> {
        let (moved, latest) = (self.distance(words), model.latest);
        model.latest = [self.scalar.register, latest[0], latest[1], latest[2]];
        let unit = self.float.map_or(1.0, |float| spacing(float, forecast.origin));
        let error = |guess: f64| logarithm((moved - guess).abs() + unit);
        let errors = latest.map(|link| (error(self.distance(self.recall.change(link))), link));
        let (least, link) = errors.into_iter().min_by_key(|(error, _)| *error)?;
        let own = forecast.moves.into_iter().map(error).min()?;
        let is_better = least + HEAD_START < own && link != self.scalar.register;
        self.scalar.outguessed = if is_better { self.scalar.outguessed % 3 + 1 } else { 0 };
        (self.scalar.outguessed == 3).then_some(link)
    }

    /// The cheapest way to tell `new`.
    fn choose(
        &mut self,
        model: &mut ValueModel,
        context: usize,
        forecast: &Forecast,
        successor: Option<Word>,
        [old, new]: [Word; 2],
    ) -> Choice {
        let decimal = self.float.and_then(|float| Decimal::of(float, new)).map(|shortest| {
            let notation = self.scalar.notation.get_or_insert(model.notation);
            let decimal = notation.pad(shortest);
            model.notation = *notation;
            decimal
        });
        let new_link = self.scalar.search.offer(self.recall, &[new]);
        let (links, model) = (self.scalar.links, &*model);
        let offer = |mode: Mode, cost: u32| {
            let cost = cost + model.modes[context].cost(mode as usize).min(DEAREST_MODE);
            Choice { mode, cost, decimal, ..Choice::default() }
        };
        let residual_cost = |which: usize, aim: Aim, new: i64| {
            let usual = self.usual_length(model, forecast, &aim);
            self.context.cost(&model.residuals[which], usual, new.wrapping_sub(aim.base))
        };
        let as_decimal = |Decimal { digits, places }| {
            let last = self.scalar.places.unwrap_or(model.usual_places);
            let (mode, cost) = match i32::from(places) - i32::from(last) {
                0 => (Mode::Decimal, 0),
                1 => (Mode::OneMorePlace, 0),
                -1 => (Mode::OneLessPlace, 0),
                _ => (Mode::OtherPlaces, model.places.cost(places.into()).min(DEAREST_MODE)),
            };
            offer(mode, cost + residual_cost(1, Self::aim_at_digits(forecast, places), digits))
        };
        let offers = [
            self.recall.holds(links[0], &[new]).then(|| offer(Mode::Link, 0)),
            (self.stepped(old, forecast) == Some(new)).then(|| offer(Mode::Step, 0)),
            (successor == Some(new)).then(|| offer(Mode::Successor, 0)),
            self.recall.holds(links[1], &[new]).then(|| offer(Mode::OtherLink, 0)),
            (new_link.filter(|(link, _)| !links.contains(link))).map(|(link, cost)| Choice {
                mode: Mode::NewLink,
                link,
                cost,
                ..Choice::default()
            }),
            (model.dictionary.find(&[new]))
                .map(|(place, cost)| Choice { place, ..offer(Mode::Known, cost) }),
            decimal.map(as_decimal),
            (self.float.and_then(|float| as_single(float, new))).map(|new| {
                offer(Mode::Single, residual_cost(1, Self::aim_at_single(forecast), new))
            }),
            Some(offer(Mode::Residual, residual_cost(0, self.aim_at_word(old, forecast), new))),
        ];
        offers.into_iter().flatten().min_by_key(|choice| choice.cost).unwrap_or_default()
    }
}

//! A writer's choice of how to tell a number.

use super::change::{Aim, Forecast, ScalarChange};
use super::mode::{Choice, Mode};
use super::state::{HEAD_START, ValueModel};
use crate::codec::decimal::Decimal;
use crate::codec::dense::recall::Link;
use crate::codec::float::{as_single, logarithm, spacing};
use crate::schema::layout::Word;

/// The most that a writer reckons a mode to cost, so that it tries those that it has not used.
const DEAREST_MODE: u32 = 16 * 7;

impl ScalarChange<'_> {
    /// A number of the same field whose moves keep being a far better guess than any of its own.
    pub(super) fn find_leader(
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
    pub(super) fn choose(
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

//! What a component's definition says of how its numbers move.

use retake::{Audience, Field, Schema, Type};

/// The guesses for each component, made when it is first patched.
pub(super) struct Guesses {
    schema: Schema,
    by_component: Vec<Option<Guess>>,
}

/// How a value's new numbers are guessed.
pub(super) enum Guess {
    /// They are as they were.
    Still,
    /// A quaternion has this squared length, in steps, so its largest part follows from the others.
    Rotation(f64),
    /// Its fields, each after the one that is its rate.
    Struct(Vec<FieldGuess>),
}

pub(super) struct FieldGuess {
    pub index: usize,
    pub guess: Guess,
    pub rate: Option<Rate>,
}

#[derive(Clone, Copy)]
pub(super) struct Rate {
    /// The sibling that holds it.
    pub index: usize,
    /// The steps that a tick moves the value by, for each step of the old and the new rate together.
    pub gain: f64,
}

impl Guesses {
    pub fn new(schema: &Schema) -> Self {
        Self { schema: schema.clone(), by_component: Vec::new() }
    }

    /// Takes a component's place in the schema.
    #[inline]
    pub fn of(&mut self, component: usize) -> &Guess {
        if self.by_component.len() <= component {
            self.by_component.resize_with(component + 1, || None);
        }
        self.by_component[component].get_or_insert_with(|| {
            let definition = self.schema.components().nth(component);
            definition
                .map_or(Guess::Still, |it| of_struct(&it.fields, None, self.schema.tick_rate()))
        })
    }
}

/// A client is not told what the server's own fields are, so nothing may depend on those.
fn is_known(field: &Field) -> bool {
    !field.optional && field.audience != Audience::Server
}

fn of_struct(fields: &[Field], precision: Option<f64>, tick_rate: f64) -> Guess {
    let step = |field: &Field| field.precision.or(precision).filter(|_| is_known(field));
    let rate_of = |field: &Field| {
        let index = fields.iter().position(|it| it.rate_of.as_ref() == Some(&field.name))?;
        let gain = step(&fields[index])? / step(field)? / tick_rate / 2.0;
        (field.ty != Type::Quat).then_some(Rate { index, gain })
    };
    let guess = |field: &Field| match (&field.ty, step(field)) {
        (Type::Quat, Some(step)) => Guess::Rotation(1.0 / (step * step)),
        (Type::Struct(inner), step) if is_known(field) => of_struct(inner, step, tick_rate),
        _ => Guess::Still,
    };
    let each = |(index, field)| FieldGuess { index, guess: guess(field), rate: rate_of(field) };
    let mut guesses: Vec<_> = fields.iter().enumerate().map(each).collect();
    if guesses.iter().all(|field| field.rate.is_none() && matches!(field.guess, Guess::Still)) {
        return Guess::Still;
    }
    let rates: Vec<_> = guesses.iter().map(|field| Some(field.rate?.index)).collect();
    guesses.sort_by_key(|field| std::iter::successors(rates[field.index], |&it| rates[it]).count());
    Guess::Struct(guesses)
}

impl Rate {
    /// How far a number moves in `ticks`, while its rate goes evenly from `old` to `new`.
    ///
    /// Only operations that IEEE 754 fixes are used, so both ends get the same.
    #[inline]
    pub fn travel(self, old: i64, new: i64, ticks: u8) -> i64 {
        let exact = old.wrapping_add(new) as f64 * (self.gain * f64::from(ticks));
        (exact + 0.5_f64.copysign(exact)) as i64
    }
}

/// The place of a quaternion's largest part, and then those of the others.
#[inline]
pub(super) fn largest_first(parts: &[i64; 4]) -> [usize; 4] {
    let larger = |a: usize, b: usize| {
        std::hint::select_unpredictable(parts[b].unsigned_abs() > parts[a].unsigned_abs(), b, a)
    };
    let largest = larger(larger(0, 1), larger(2, 3));
    [0, 1, 2, 3].map(|after| (largest + after) % 4)
}

/// The part of a quaternion that its others leave, with the sign that it had.
#[inline]
pub(super) fn implied_part(squared_length: f64, others: [i64; 3], old: i64) -> i64 {
    let left = others.iter().fold(squared_length, |left, &part| left - part as f64 * part as f64);
    (left.max(0.0).sqrt() + 0.5).copysign(old as f64) as i64
}

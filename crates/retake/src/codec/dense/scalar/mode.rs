//! The ways in which a number's new value can be told.

use crate::codec::decimal::Decimal;
use crate::codec::dense::recall::Link;

/// How a new value is told.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Mode {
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
    pub const EACH: [Self; 13] = [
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
    pub fn class(self) -> usize {
        (self as usize).min(Self::Decimal as usize)
    }

    pub fn is_literal(self) -> bool {
        self == Self::Residual || self.class() == Self::Decimal as usize
    }
}

/// A mode, with what goes with it.
#[derive(Clone, Copy, Default)]
pub(super) struct Choice {
    pub mode: Mode,
    /// Roughly its cost, in sixteenths of a bit.
    pub cost: u32,
    pub link: Link,
    pub place: usize,
    pub decimal: Option<Decimal>,
}

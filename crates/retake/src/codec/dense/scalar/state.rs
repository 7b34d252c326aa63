//! What is remembered of a number, and of all those of its field.

use super::mode::Mode;
use crate::codec::decimal::Notation;
use crate::codec::dense::dictionary::Dictionary;
use crate::codec::dense::recall::{Link, LinkSearch, Recall};
use crate::codec::number::{Number, ResidualModel};
use crate::codec::range::{Coder, Flag, Symbols};
use crate::schema::layout::Word;

/// The last is that it moves as its link did.
pub(super) const GUESSES: usize = 4;
/// A link that is taken for its moves starts with errors so much below the least, in sixteenths of a bit.
pub(super) const HEAD_START: i32 = 16 * 4;
/// The models of one node's numbers, or of one part of its vectors.
#[derive(Default)]
pub(crate) struct ScalarModel {
    pub(super) changes: [Flag; 16],
    /// Made at the first change.
    values: Option<Box<ValueModel>>,
    /// That of an earlier segment, kept for its memory.
    spare: Option<Box<ValueModel>>,
}

impl ScalarModel {
    pub fn restart(&mut self) {
        let spare = self.values.take().or_else(|| self.spare.take());
        *self = Self { spare, ..Self::default() };
    }

    #[inline(always)]
    pub(super) fn values(&mut self, recall: &mut Recall) -> &mut ValueModel {
        self.values.get_or_insert_with(|| ValueModel::start(&mut self.spare, recall))
    }
}

pub(super) struct ValueModel {
    pub(super) salt: Word,
    /// By the last mode, whether the link differs from the old value, and whether a successor is known.
    pub(super) modes: [Symbols; 32],
    /// For its own words, and for the digits of decimals or the words of an `f32`.
    pub(super) residuals: [ResidualModel; 2],
    /// How long the latest residual was expected to be, for a new number to start from.
    pub(super) usual_length: i32,
    pub(super) places: Number,
    pub(super) usual_places: u8,
    pub(super) dictionary: Dictionary,
    /// For a writer, as are the registers of the latest numbers to change.
    pub(super) notation: Notation,
    pub(super) latest: [Link; 4],
}

/// What is remembered of one number in one row.
#[derive(Clone, Copy)]
pub(crate) struct Scalar {
    pub(super) last_move: f64,
    /// How far the guess from the rate fell short. Without a rate, how much the move grew.
    pub(super) drift: f64,
    /// In words. For a float with no precision, the bits of a double.
    pub(super) step: Word,
    /// The logarithm of each guess's recent errors, once there has been one.
    pub(super) errors: Option<[i32; GUESSES]>,
    pub(super) register: Link,
    pub(super) links: [Link; 2],
    pub(super) mode: Mode,
    /// Whether it changed in each of its row's last changes.
    pub(super) history: u8,
    pub(super) places: Option<u8>,
    /// These are a writer's.
    pub(super) search: LinkSearch,
    pub(super) notation: Option<Notation>,
    /// For how many changes in a row another number's move would have been a far better guess.
    pub(super) outguessed: u8,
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

    pub(super) fn take_leader(&mut self, link: Link) {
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
    fn start(spare: &mut Option<Box<Self>>, recall: &mut Recall) -> Box<Self> {
        let mut fresh = |dictionary| Self {
            salt: recall.take_salt(),
            modes: Self::MODES,
            residuals: [ResidualModel::FRESH; 2],
            usual_length: 16 * 8,
            places: Number::default(),
            usual_places: 0,
            dictionary,
            notation: Notation::default(),
            latest: Default::default(),
        };
        let Some(mut model) = spare.take() else { return Box::new(fresh(Dictionary::default())) };
        *model = fresh(model.dictionary.take_emptied());
        model
    }
}

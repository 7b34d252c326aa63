//! What is remembered of a row that changed lately, and of its component's units.

use super::body::Body;
use super::program::{Counts, Unit};
use super::recall::{Link, Recall};
use super::scalar::{Scalar, ScalarModel};
use super::vector::{Vector, VectorModel};
use crate::codec::plan::refit;
use crate::codec::range::Flag;
use crate::codec::timing::Timing;
use crate::schema::layout::Word;

/// What is remembered of a row that changed lately.
#[derive(Default)]
pub(super) struct Track {
    /// The row as it is now, and where each of its leaves starts.
    pub words: Vec<Word>,
    pub starts: Vec<usize>,
    /// Whether a reader's world has yet to be given it.
    pub is_held_back: bool,
    pub plain: States,
    /// Those of each compound leaf, from when it first moves, so that a null takes no memory.
    pub compounds: Vec<Option<States>>,
    /// For each leaf that is not plain, whether it differed in the last changes.
    pub differed: Vec<u8>,
    pub timing: Timing,
    /// In place of the states, while its component is coded as bodies.
    pub body: Option<Box<Body>>,
}

/// The states of some units.
#[derive(Default)]
pub(super) struct States {
    pub scalars: Vec<Scalar>,
    pub vectors: Vec<Vector>,
}

#[derive(Default)]
pub(super) struct UnitModels {
    pub scalars: Vec<ScalarModel>,
    pub vectors: Vec<VectorModel>,
}

#[derive(Default)]
pub(super) struct LeafModel {
    pub differs: [Flag; 8],
    pub moved: Flag,
    pub is_replaced: bool,
}

impl States {
    pub fn start<'a>(
        &mut self,
        (units, counts): (impl Iterator<Item = &'a Unit>, Counts),
        (row, starts): (&[Word], &[usize]),
        models: &UnitModels,
        recall: &mut Recall,
    ) {
        refit(&mut self.scalars, counts.scalars);
        refit(&mut self.vectors, counts.vectors);
        let first_register = recall.take_registers(counts.words);
        for unit in units {
            let register = Link::to(first_register + unit.register);
            let words = &row[starts[unit.leaf] + unit.offset..][..unit.form.words()];
            recall.fill(register, words);
            match words {
                [_] => self.scalars.push(Scalar::starting(register)),
                _ => self.vectors.push(Vector::starting(
                    register,
                    words,
                    &models.vectors[unit.model],
                )),
            }
        }
    }

    pub fn rest(&mut self) {
        self.scalars.iter_mut().for_each(Scalar::rest);
        self.vectors.iter_mut().for_each(Vector::rest);
    }
}

//! Finds the vectors of a rigid body among a component's fields.

use std::ops::Range;

use wide::i32x4;

use crate::codec::plan::{CellKind, Form, Plan, Style, bounds};
use crate::schema::layout::{Layout, Word};

/// The places of a body's vectors, in the order that they are worked out.
pub(super) const SPIN: usize = 0;
pub(super) const VELOCITY: usize = 1;
pub(super) const POSITION: usize = 2;
pub(super) const ROTATION: usize = 3;

/// A word that moves stays within this, so that no sum of two overflows.
pub(super) const LARGEST_WORD: i32 = 1 << 27;

/// A position and its velocity, and perhaps a rotation and its spin, all with a precision.
pub(crate) struct BodyPlan {
    pub(super) vectors: [Option<PlannedVector>; 4],
    /// Its other leaves, each with its words.
    pub(super) others: Vec<(usize, Range<usize>)>,
    /// A bit for each vector that it has.
    pub(super) present: usize,
    /// The position's steps in one of the velocity's, and the radians in one of the spin's.
    pub(super) velocity_gain: f32,
    pub(super) spin_gain: f32,
    /// The square of the rotation's length, in steps.
    pub(super) one_squared: f32,
}

#[derive(Clone, Copy)]
pub(super) struct PlannedVector {
    pub leaf: usize,
    /// Where its words start in the row.
    pub start: usize,
    pub node: usize,
    pub least: i32x4,
    pub most: i32x4,
}

impl BodyPlan {
    pub fn of(layout: &Layout, plan: &Plan) -> Option<Self> {
        layout.root.width?;
        let kind_of = |leaf: usize| match plan.leaves[leaf].form {
            Form::Plain(_) => Some(&plan.kinds[plan.leaves[leaf].cells[0].kind()]),
            _ => None,
        };
        let is_vector = |leaf: usize| {
            kind_of(leaf)
                .is_some_and(|kind| kind.parts == 3 && matches!(kind.style, Style::Steps(Some(_))))
        };
        let rate_of = |leaf: usize| kind_of(leaf)?.rate.filter(|rate| is_vector(rate.leaf));
        let leaves = || 0..plan.leaves.len();
        let (position, velocity) = leaves()
            .filter(|&leaf| is_vector(leaf))
            .find_map(|leaf| Some((leaf, rate_of(leaf)?)))?;
        let rotation = leaves().find_map(|leaf| match kind_of(leaf)?.style {
            Style::Rotation { one } => Some((leaf, one as f32)),
            _ => None,
        });
        let spin = rotation.and_then(|(leaf, _)| rate_of(leaf)).filter(|it| it.leaf != position);
        let mut starts = Vec::new();
        plan.locate(&layout.root.default, &mut starts);
        let places =
            [spin.map(|it| it.leaf), Some(velocity.leaf), Some(position), rotation.map(|it| it.0)];
        let others = leaves().filter(|&leaf| !places.contains(&Some(leaf)));
        let vectors = places.map(|leaf| {
            let leaf = leaf?;
            Some(PlannedVector::new(kind_of(leaf)?, leaf, starts[leaf], plan.leaves[leaf].node.id))
        });
        Some(Self {
            vectors,
            others: others.map(|leaf| (leaf, bounds(&starts, leaf))).collect(),
            present: (0..4).map(|place| usize::from(vectors[place].is_some()) << place).sum(),
            velocity_gain: velocity.gain,
            spin_gain: spin.map_or(0.0, |spin| spin.gain),
            one_squared: rotation.map_or(0.0, |(_, one)| one * one),
        })
    }
}

impl PlannedVector {
    fn new(kind: &CellKind, leaf: usize, start: usize, node: usize) -> Self {
        let bound = |word: Word| {
            let part = |part| if part < kind.parts { narrowed(word) } else { 0 };
            i32x4::from_array(std::array::from_fn(part))
        };
        let (least, most) = kind.range.ends();
        Self { leaf, start, node, least: bound(least), most: bound(most) }
    }

    /// The words of the vector at `place`, each brought within the largest.
    pub fn read(&self, place: usize, row: &[Word]) -> i32x4 {
        let words = self.words(place, row);
        i32x4::from_array(std::array::from_fn(|part| words.get(part).map_or(0, |&it| narrowed(it))))
    }

    pub fn words<'a>(&self, place: usize, row: &'a [Word]) -> &'a [Word] {
        &row[self.start..][..parts(place)]
    }
}

#[inline(always)]
pub(super) const fn parts(place: usize) -> usize {
    if place == ROTATION { 4 } else { 3 }
}

pub(super) fn are_within_largest(words: &[Word]) -> bool {
    words.iter().all(|&word| word == Word::from(narrowed(word)))
}

pub(super) fn narrowed(word: Word) -> i32 {
    word.clamp((-LARGEST_WORD).into(), LARGEST_WORD.into()) as i32
}

//! The words that each place in a leaf can have.

use crate::codec::plan::{WordRange, word_range};
use crate::schema::layout::{Node, Shape, Word};
use crate::time::EXACT;

/// A wider leaf is more likely a map of tiles, of which few change at once.
const WIDEST: usize = 64;

pub(super) struct Lanes {
    ranges: Vec<WordRange>,
    /// Whether every lane has the range of the first.
    is_uniform: bool,
}

impl Lanes {
    /// Those of a leaf, if each of its words is valid or not whatever the others are.
    pub fn of(node: &Node) -> Option<Self> {
        let mut ranges = Vec::with_capacity(node.width.filter(|&width| width <= WIDEST)?);
        gather(node, &mut ranges)?;
        Some(Self { is_uniform: ranges.iter().all(|range| *range == ranges[0]), ranges })
    }

    pub fn width(&self) -> usize {
        self.ranges.len()
    }

    /// Whether the words of whole rows are valid.
    #[inline(always)]
    pub fn hold<T: Copy + Into<Word>>(&self, words: &[T]) -> bool {
        let first = self.ranges[0];
        if !self.is_uniform {
            return words
                .iter()
                .zip(self.ranges.iter().cycle())
                .all(|(&word, range)| range.holds(word.into()));
        }
        (size_of::<T>() == size_of::<i32>() && first.holds_all_narrow())
            || words.iter().fold(true, |valid, &word| valid & first.holds(word.into()))
    }
}

fn gather(node: &Node, ranges: &mut Vec<WordRange>) -> Option<()> {
    match &node.shape {
        Shape::Bool => ranges.push(WordRange::new(0..=1)),
        Shape::Entity => ranges.push(WordRange::new(0..=EXACT as Word - 1)),
        Shape::Enum(variants) if node.width == Some(1) => {
            ranges.push(WordRange::new(0..=variants.len() as Word - 1));
        }
        Shape::Struct(fields) => fields.iter().try_for_each(|field| gather(field, ranges))?,
        Shape::List(item, Some(length)) => {
            ranges.push(WordRange::new(*length as Word..=*length as Word));
            if item.width != Some(0) {
                (0..*length).try_for_each(|_| gather(item, ranges))?;
            }
        }
        _ => ranges.extend(std::iter::repeat_n(word_range(node)?, node.default.len())),
    }
    Some(())
}

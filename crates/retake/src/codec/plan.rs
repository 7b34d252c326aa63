//! A component as a flat list of leaves, in the order that they are coded.

use std::ops::{Range, RangeInclusive};

use wide::f32x4;

use super::predict::{floats, usable};
use super::script::{Action, script};
use crate::schema::layout::{Layout, Node, Shape, Word};
use crate::schema::number::Float;

/// A wider leaf is more likely a map of tiles than something that moves.
const WIDEST: usize = 1024;

#[derive(Default)]
pub(super) struct Plan {
    /// The fields that are not structs, in the order of the row.
    pub leaves: Vec<PlannedField>,
    /// Rates come before what they are the rate of.
    pub order: Vec<usize>,
    pub kinds: Vec<CellKind>,
    /// How many plain leaves there are, and how many compound ones.
    pub plains: usize,
    pub compounds: usize,
    /// The first cell with a rate that is not a rotation, and its leaf. It shows how many steps
    /// have passed.
    pub clock: Option<(usize, Cell)>,
    pub has_rates: bool,
}

pub(super) struct PlannedField {
    pub node: Node,
    pub form: Form,
    /// Its numbers, in the order that they are coded.
    pub cells: Vec<Cell>,
    /// Its words when it is not null, if it has cells.
    pub width: usize,
}

pub(super) enum Form {
    /// It has no cells.
    Other,
    /// It is one cell, with its number among the row's.
    Plain(usize),
    /// An optional value or a list of fixed size, with its number among the row's.
    Compound(usize),
}

/// A number, vector or quaternion in a leaf.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    kind: u32,
    offset: u32,
}

/// What the cells of one node have in common.
pub(super) struct CellKind {
    pub style: Style,
    pub rate: Option<Rate>,
    pub parts: usize,
    pub range: WordRange,
    /// The length of its chain of rates.
    height: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Style {
    /// Its words count steps. It has the floats' format, unless it is an integer.
    Steps(Option<Float>),
    /// Its words are the bits of floats.
    Bits(Float),
    /// A quaternion whose length is `one` step count.
    Rotation { one: f64 },
    /// A quaternion with no precision, which no rate helps with.
    ExactRotation,
}

/// Where a cell's rate is.
#[derive(Clone, Copy)]
pub(super) struct Rate {
    pub leaf: usize,
    pub float: Float,
    /// The cell's steps, or units, in one of the rate's.
    pub gain: f32,
    /// Its offset in that leaf, less the cell's in its own.
    shift: isize,
    parts: usize,
}

/// The words that a number can have.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct WordRange {
    least: Word,
    /// How many follow the least. They may wrap around.
    more: u64,
}

impl WordRange {
    pub fn new(words: RangeInclusive<Word>) -> Self {
        Self { least: *words.start(), more: words.end().wrapping_sub(*words.start()) as u64 }
    }

    #[inline(always)]
    pub fn holds(self, word: Word) -> bool {
        word.wrapping_sub(self.least) as u64 <= self.more
    }

    /// Its least word and its greatest, if they do not wrap around.
    pub fn ends(self) -> (Word, Word) {
        (self.least, self.least.wrapping_add(self.more as Word))
    }

    /// Whether it holds every word that fits in 32 bits.
    pub fn holds_all_narrow(self) -> bool {
        let before = Word::from(i32::MIN).wrapping_sub(self.least) as u64;
        self.more == u64::MAX
            || self.more.checked_sub(before).is_some_and(|it| it >= u32::MAX.into())
    }
}

/// The range of each part of a node, if it is a number, vector or quaternion.
#[inline]
pub(super) fn word_range(node: &Node) -> Option<WordRange> {
    match node.shape {
        Shape::Integer(integer) => Some(WordRange::new(integer.words())),
        Shape::Floats(float, _) | Shape::Quat(float) => Some(WordRange::new(float.words())),
        _ => None,
    }
}

/// The words of a leaf, given where each starts.
#[inline(always)]
pub(super) fn bounds(starts: &[usize], leaf: usize) -> Range<usize> {
    starts[leaf]..starts[leaf + 1]
}

#[inline(always)]
pub(super) fn shifted(words: Range<usize>, by: usize) -> Range<usize> {
    words.start + by..words.end + by
}

impl Cell {
    #[inline]
    pub fn kind(self) -> usize {
        self.kind as usize
    }
}

impl CellKind {
    /// The kind of a node, if it is a number, vector or quaternion.
    fn of(node: &Node) -> Option<Self> {
        let style = match node.shape {
            Shape::Floats(float @ Float { grid: None, .. }, _) => Style::Bits(float),
            Shape::Floats(float, _) => Style::Steps(Some(float)),
            Shape::Quat(float) => {
                float.grid.map_or(Style::ExactRotation, |grid| Style::Rotation { one: grid.scale })
            }
            _ => Style::Steps(None),
        };
        let range = word_range(node)?;
        Some(Self { style, rate: None, parts: node.default.len(), range, height: 0 })
    }

    /// The format of its floats, unless it is an integer or a quaternion.
    pub fn float(&self) -> Option<Float> {
        match self.style {
            Style::Steps(float) => float,
            Style::Bits(float) => Some(float),
            _ => None,
        }
    }

    /// A cell's words within its leaf.
    #[inline]
    pub fn words(&self, cell: Cell) -> Range<usize> {
        cell.offset as usize..cell.offset as usize + self.parts
    }
}

impl Rate {
    /// Its words as floats, in its steps if it has any.
    #[inline(always)]
    pub fn floats(&self, words: &[Word]) -> f32x4 {
        if self.float.grid.is_some() { floats(words) } else { self.values(words) }
    }

    fn values(&self, words: &[Word]) -> f32x4 {
        let value = |part| words.get(part).map_or(0.0, |&word| self.float.to_f32(word));
        usable(f32x4::from_array(std::array::from_fn(value)))
    }

    /// The words of a cell's rate, within the rate's leaf.
    #[inline]
    pub fn words(&self, cell: Cell) -> Range<usize> {
        let start = (cell.offset as usize).wrapping_add_signed(self.shift);
        start..start + self.parts
    }
}

impl Plan {
    pub fn new(layout: &Layout) -> Self {
        let mut plan = Self::default();
        plan.flatten(layout.root.children());
        let Self { leaves, kinds, order, clock, has_rates, .. } = &mut plan;
        let timed = |(_, cell): &(usize, Cell)| {
            let kind = &kinds[cell.kind()];
            kind.rate.is_some() && kind.float().is_some()
        };
        *has_rates = kinds.iter().any(|kind| kind.rate.is_some());
        *clock = (leaves.iter().enumerate())
            .flat_map(|(index, leaf)| leaf.cells.iter().map(move |&cell| (index, cell)))
            .find(timed);
        leaves.iter_mut().for_each(|leaf| leaf.cells.sort_by_key(|cell| kinds[cell.kind()].height));
        // A leaf's first cell has a rate only if that is another leaf.
        order.extend(0..leaves.len());
        order.sort_by_key(|&leaf| {
            leaves[leaf].cells.first().map_or(0, |cell| kinds[cell.kind()].height)
        });
        plan
    }

    fn flatten(&mut self, fields: &[Node]) {
        let mut places = Vec::with_capacity(fields.len());
        for field in fields {
            if let Shape::Struct(inner) = &field.shape {
                self.flatten(inner);
                places.push(None);
                continue;
            }
            let (inner, mut cells) = (present(field), Vec::new());
            let offset = usize::from(inner.id != field.id);
            let width =
                inner.width.filter(|&width| width <= WIDEST).map_or(0, |width| offset + width);
            if width > 0 {
                self.gather(inner, offset, &mut cells);
            }
            let form = match field.shape {
                _ if cells.is_empty() => Form::Other,
                Shape::Optional(_) | Shape::List(..) => {
                    self.compounds += 1;
                    Form::Compound(self.compounds - 1)
                }
                _ => {
                    self.plains += 1;
                    Form::Plain(self.plains - 1)
                }
            };
            places.push(cells.first().map(|&cell| (self.leaves.len(), cell)));
            self.leaves.push(PlannedField { node: field.clone(), form, cells, width });
        }
        self.link_rates(fields, &places);
    }

    /// Adds the cells of a node of fixed width, which lies at `offset` in the next leaf.
    fn gather(&mut self, node: &Node, mut offset: usize, cells: &mut Vec<Cell>) {
        let start = cells.len();
        match &node.shape {
            Shape::Integer(_) | Shape::Floats(..) | Shape::Quat(_) => {
                cells.push(Cell { kind: self.kinds.len() as u32, offset: offset as u32 });
                self.kinds.extend(CellKind::of(node));
            }
            Shape::Struct(fields) => {
                let mut places = Vec::with_capacity(fields.len());
                for field in fields {
                    let first = cells.len();
                    self.gather(field, offset, cells);
                    places.push(cells.get(first).map(|&cell| (self.leaves.len(), cell)));
                    offset += field.default.len();
                }
                self.link_rates(fields, &places);
            }
            Shape::List(item, Some(length @ 1..)) => {
                self.gather(item, offset + 1, cells);
                for earlier in start..start + (cells.len() - start) * (length - 1) {
                    let Cell { kind, offset } = cells[earlier];
                    cells.push(Cell { kind, offset: offset + item.default.len() as u32 });
                }
            }
            _ => {}
        }
    }

    /// `places` holds the leaf and the first cell of each field.
    fn link_rates(&mut self, fields: &[Node], places: &[Option<(usize, Cell)>]) {
        for (field, place) in fields.iter().zip(places) {
            let target = field.rate_of.and_then(|target| places[target]);
            if let (Some((leaf, rate)), Some((_, cell)), &Shape::Floats(float, parts)) =
                (place, target, &present(field).shape)
            {
                let shift = rate.offset as isize - cell.offset as isize;
                let kind = &mut self.kinds[cell.kind()];
                let scale =
                    |float: Option<Float>| float.and_then(|it| it.grid).map_or(1.0, |it| it.scale);
                let gain = (scale(kind.float()) / scale(Some(float))) as f32;
                let helps = !matches!(kind.style, Style::ExactRotation | Style::Steps(None));
                kind.rate = helps.then_some(Rate { leaf: *leaf, float, gain, shift, parts });
            }
            let chain = std::iter::successors(field.rate_of, |&target| fields[target].rate_of);
            for (height, (_, cell)) in (1..).zip(chain.filter_map(|target| places[target])) {
                let kind = &mut self.kinds[cell.kind()];
                kind.height = kind.height.max(height);
            }
        }
    }

    /// Fills `bounds` with where each leaf starts in `row`, and then its end.
    pub fn locate(&self, row: &[Word], bounds: &mut Vec<usize>) {
        bounds.clear();
        bounds.push(0);
        let mut end = 0;
        bounds.extend(self.leaves.iter().map(|leaf| {
            end += leaf.node.span(&row[end..]);
            end
        }));
    }

    /// Whether a compound leaf's change is best told by its cells. Only writers need it.
    pub fn moves(&self, leaf: &PlannedField, old: &[Word], new: &[Word]) -> bool {
        let differing = |words: Range<usize>| words.filter(|&at| old[at] != new[at]).count();
        let in_cells =
            leaf.cells.iter().map(|&cell| differing(self.kinds[cell.kind()].words(cell)));
        let list = present(&leaf.node);
        let start = leaf.width - list.default.len();
        new.len() == old.len()
            && in_cells.sum::<usize>() == differing(0..old.len())
            && !is_shifted(list, &old[start..], &new[start..])
    }
}

/// The value inside an optional node, or else the node.
fn present(node: &Node) -> &Node {
    if let Shape::Optional(inner) = &node.shape { inner } else { node }
}

/// Whether it is a list whose items mostly changed places, as a queue's do.
fn is_shifted(node: &Node, old: &[Word], new: &[Word]) -> bool {
    let Shape::List(_, Some(4..)) = node.shape else { return false };
    let [old, new] =
        [old, new].map(|words| node.parts(words).map(|(_, item)| item).collect::<Vec<_>>());
    let differing = old.iter().zip(&new).filter(|(old, new)| old != new).count();
    let is_coded =
        |(action, _): &(Action, usize)| matches!(action, Action::Insert | Action::Change);
    differing >= 4
        && 2 * script(&old, &new)
            .into_iter()
            .filter(is_coded)
            .map(|(_, count)| count)
            .sum::<usize>()
            < differing
}

/// Empties `items`, and leaves room for about `count`.
///
/// A used track may come from a far wider component, and limits count only its new one's size.
pub(super) fn refit<T>(items: &mut Vec<T>, count: usize) {
    items.clear();
    items.shrink_to(2 * count + 16);
    items.reserve_exact(count);
}

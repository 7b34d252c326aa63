//! A component as a flat list of leaves, in the order that they are coded.

use std::ops::Range;

use super::script::{Action, script};
use crate::schema::layout::{Layout, Node, Shape, Word};
use crate::schema::number::Float;

/// A wider leaf is more likely a map of tiles than something that moves.
const WIDEST: usize = 1024;

#[derive(Default)]
pub(super) struct Plan {
    /// The fields that are not structs, in the order of the row.
    pub leaves: Vec<Leaf>,
    /// Rates come before what they are the rate of.
    pub order: Vec<usize>,
    pub kinds: Vec<Kind>,
    /// How many lanes the plain leaves have, and how many compound leaves there are.
    pub lanes: usize,
    pub compounds: usize,
    /// The first cell with a rate that is not a rotation, and its leaf. It shows how many steps
    /// have passed.
    pub clock: Option<(usize, Cell)>,
}

pub(super) struct Leaf {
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
    /// It is one cell, with these of the row's lanes.
    Plain(Range<usize>),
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
pub(super) struct Kind {
    pub node: Node,
    pub rate: Option<Rate>,
    /// The length of its chain of rates.
    height: usize,
}

/// Where a cell's rate is.
#[derive(Clone, Copy)]
pub(super) struct Rate {
    pub leaf: usize,
    pub float: Float,
    /// Its offset in that leaf, less the cell's in its own.
    shift: isize,
    parts: usize,
}

impl Cell {
    pub fn kind(self) -> usize {
        self.kind as usize
    }
}

impl Kind {
    /// A cell's words within its leaf.
    #[inline]
    pub fn words(&self, cell: Cell) -> Range<usize> {
        cell.offset as usize..cell.offset as usize + self.node.default.len()
    }
}

impl Rate {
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
        let Self { leaves, kinds, order, clock, .. } = &mut plan;
        let timed = |(_, cell): &(usize, Cell)| {
            let kind = &kinds[cell.kind()];
            kind.rate.is_some() && matches!(kind.node.shape, Shape::Floats(..))
        };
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
                    self.lanes += width;
                    Form::Plain(self.lanes - width..self.lanes)
                }
            };
            places.push(cells.first().map(|&cell| (self.leaves.len(), cell)));
            self.leaves.push(Leaf { node: field.clone(), form, cells, width });
        }
        self.link_rates(fields, &places);
    }

    /// Adds the cells of a node of fixed width, which lies at `offset` in the next leaf.
    fn gather(&mut self, node: &Node, mut offset: usize, cells: &mut Vec<Cell>) {
        let start = cells.len();
        match &node.shape {
            Shape::Integer(_) | Shape::Floats(..) | Shape::Quat(_) => {
                cells.push(Cell { kind: self.kinds.len() as u32, offset: offset as u32 });
                self.kinds.push(Kind { node: node.clone(), rate: None, height: 0 });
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
                self.kinds[cell.kind()].rate = Some(Rate { leaf: *leaf, float, shift, parts });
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
    pub fn moves(&self, leaf: &Leaf, old: &[Word], new: &[Word]) -> bool {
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

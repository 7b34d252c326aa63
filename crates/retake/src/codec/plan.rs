//! A component as a flat list of leaves, in the order that they are coded.

use std::ops::Range;

use crate::schema::layout::{Layout, Node, Shape, Word};
use crate::schema::number::Float;

pub(super) struct Plan {
    /// The fields that are not structs, in the order of the row.
    pub leaves: Vec<Leaf>,
    /// Rates come before what they are the rate of.
    pub order: Vec<usize>,
    pub lanes: usize,
    /// The first leaf with a rate that is not a rotation. It shows how many steps have passed.
    pub clock: Option<usize>,
}

pub(super) struct Leaf {
    pub node: Node,
    /// Its numbers among those of the row. Empty unless it is a number, vector or quaternion.
    pub lanes: Range<usize>,
    /// The leaf that is its rate, and how that is held.
    pub rate: Option<(usize, Float)>,
}

impl Plan {
    pub fn new(layout: &Layout) -> Self {
        let mut plan = Self { leaves: Vec::new(), order: Vec::new(), lanes: 0, clock: None };
        plan.flatten(layout.root.children());
        let leaves = &plan.leaves;
        let height = |&leaf: &usize| {
            std::iter::successors(Some(leaf), |&leaf| Some(leaves[leaf].rate?.0)).count()
        };
        plan.order = (0..leaves.len()).collect();
        plan.order.sort_by_key(height);
        plan.clock = leaves
            .iter()
            .position(|leaf| leaf.rate.is_some() && matches!(leaf.node.shape, Shape::Floats(..)));
        plan
    }

    fn flatten(&mut self, fields: &[Node]) {
        let mut places = Vec::with_capacity(fields.len());
        for field in fields {
            places.push(self.leaves.len());
            let lanes = match &field.shape {
                Shape::Struct(inner) => {
                    self.flatten(inner);
                    continue;
                }
                Shape::Integer(_) | Shape::Floats(..) | Shape::Quat(_) => field.default.len(),
                _ => 0,
            };
            self.leaves.push(Leaf {
                node: field.clone(),
                lanes: self.lanes..self.lanes + lanes,
                rate: None,
            });
            self.lanes += lanes;
        }
        for (field, &place) in fields.iter().zip(&places) {
            if let (Some(target), Shape::Floats(float, _)) = (field.rate_of, &field.shape) {
                self.leaves[places[target]].rate = Some((place, *float));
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
}

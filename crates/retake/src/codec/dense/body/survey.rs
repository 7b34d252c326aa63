//! A writer's count of what would be lost by coding a component's rows as bodies.

use std::collections::BTreeMap;

use super::coder::Outline;
use super::plan::BodyPlan;
use crate::codec::dense::recall::hash;
use crate::codec::plan::{Plan, Style, bounds};
use crate::codec::timing::Located;

const PLACE_BITS: u32 = 11;
/// Fewer changes than this say too little to alter a choice.
const FEWEST_ROWS: u32 = 64;
/// A component is coded as bodies while it has this many changes for each that bodies code badly.
const ROWS_TO_A_LOSS: u32 = 24;

#[derive(Default)]
pub(crate) struct Survey {
    /// By the top of its hash: the rest of a vector's hash, and the component that had it last.
    latest: Vec<(u32, usize)>,
    /// Of the components that could be bodies.
    tallies: BTreeMap<usize, Tally>,
}

#[derive(Default)]
struct Tally {
    rows: u32,
    /// The patches, and the vectors that are or become another's.
    losses: u32,
    is_chosen: bool,
}

impl Survey {
    pub fn note(
        &mut self,
        (component, plan, body): (usize, &Plan, Option<&BodyPlan>),
        [(old, old_starts), (new, new_starts)]: [Located<'_>; 2],
    ) {
        if let Some(body) = body {
            let tally = self.tallies.entry(component).or_default();
            tally.rows = tally.rows.saturating_add(1);
            tally.losses =
                tally.losses.saturating_add(Outline::of(body, old, new).is_patched.into());
        }
        if self.tallies.is_empty() {
            return;
        }
        self.latest.resize(1 << PLACE_BITS, Default::default());
        for (place, leaf) in plan.leaves.iter().enumerate() {
            let (old, new) = (&old[bounds(old_starts, place)], &new[bounds(new_starts, place)]);
            for &cell in &leaf.cells {
                let kind = &plan.kinds[cell.kind()];
                let is_vector = kind.parts >= 3
                    && matches!(kind.style, Style::Steps(_) | Style::Rotation { .. });
                let (old, new) = (old.get(kind.words(cell)), new.get(kind.words(cell)));
                // Coming to a stop is cheap either way.
                let moved = new.filter(|&it| old != new && it.iter().any(|&word| word != 0));
                if let Some(words) = moved.filter(|_| is_vector) {
                    self.note_vector(component, hash(words, 32));
                }
            }
        }
    }

    fn note_vector(&mut self, component: usize, hash: usize) {
        let latest = &mut self.latest[hash >> (32 - PLACE_BITS)];
        let (earlier, holder) = std::mem::replace(latest, (hash as u32, component));
        if earlier == hash as u32 {
            for component in [Some(component), (holder != component).then_some(holder)] {
                if let Some(tally) = component.and_then(|it| self.tallies.get_mut(&it)) {
                    tally.losses = tally.losses.saturating_add(1);
                }
            }
        }
    }

    /// The components to code as bodies in the next segment, in order.
    pub fn choose(&mut self) -> Vec<usize> {
        for tally in self.tallies.values_mut().filter(|tally| tally.rows >= FEWEST_ROWS) {
            let is_chosen = tally.losses <= tally.rows / ROWS_TO_A_LOSS;
            *tally = Tally { is_chosen, ..Tally::default() };
        }
        self.tallies.iter().filter(|(_, tally)| tally.is_chosen).map(|(&it, _)| it).collect()
    }
}

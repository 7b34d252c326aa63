//! Counts where a reader's bits go.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

/// What the bits from here on are spent on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CostCategory {
    #[default]
    Frames,
    Entities,
    /// Bridges and waypoints.
    Shortcuts,
    Component(usize),
    Event(usize),
    /// A node of the component or event named last.
    Node(usize),
}

/// Bits by account, and by node within it.
pub(crate) type Totals = BTreeMap<(CostCategory, Option<usize>), f64>;

#[derive(Clone, Default)]
pub(crate) struct Meter {
    totals: Arc<Mutex<Totals>>,
    account: CostCategory,
    /// Those of its nodes that share the bits, if any do.
    nodes: Vec<usize>,
    /// The position when they were opened.
    since: f64,
}

impl Meter {
    #[cold]
    pub fn switch(&mut self, account: CostCategory, position: f64) {
        match account {
            CostCategory::Node(node) => self.switch_to_nodes([node], position),
            _ => {
                self.switch_to_nodes([], position);
                self.account = account;
            }
        }
    }

    #[cold]
    pub fn switch_to_nodes(&mut self, nodes: impl IntoIterator<Item = usize>, position: f64) {
        let spent = position - std::mem::replace(&mut self.since, position);
        let mut totals = self.totals.lock().unwrap_or_else(PoisonError::into_inner);
        let sharers = self.nodes.len();
        for node in self.nodes.drain(..).map(Some).chain((sharers == 0).then_some(None)) {
            *totals.entry((self.account, node)).or_default() += spent / sharers.max(1) as f64;
        }
        self.nodes.extend(nodes);
    }

    pub fn add_shortcut(&self, bytes: u64) {
        let mut totals = self.totals.lock().unwrap_or_else(PoisonError::into_inner);
        *totals.entry((CostCategory::Shortcuts, None)).or_default() += 8.0 * bytes as f64;
    }

    pub fn totals(&self) -> Totals {
        self.totals.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

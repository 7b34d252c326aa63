//! Counts where a reader's bits go.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

/// What the bits from here on are spent on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CostCategory {
    #[default]
    Frames,
    Entities,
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
    open: (CostCategory, Option<usize>),
    /// The position when that was opened.
    since: f64,
}

impl Meter {
    #[cold]
    pub fn switch(&mut self, account: CostCategory, position: f64) {
        let spent = position - std::mem::replace(&mut self.since, position);
        *self
            .totals
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(self.open)
            .or_default() += spent;
        self.open = match account {
            CostCategory::Node(node) => (self.open.0, Some(node)),
            _ => (account, None),
        };
    }

    pub fn totals(&self) -> Totals {
        self.totals.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

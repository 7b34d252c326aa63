//! Events that a world emits by itself when an entity is despawned.

use std::sync::Arc;

use super::Contents;
use super::layout::{Layout, Word};
use crate::{Limits, Replicate, Result, typed};

/// Writes the event for a component's row, and says whether there is one.
type Make =
    dyn Fn(&Layout, &[Word], &Layout, &mut Vec<Word>, &Limits) -> Result<bool> + Send + Sync;

#[derive(Clone)]
pub(crate) struct DespawnEvent {
    /// Finds the numbers of the component and of the event.
    pub find: fn(&Contents) -> Result<(usize, usize)>,
    pub make: Arc<Make>,
}

impl DespawnEvent {
    pub fn new<C: Replicate, E: Replicate>(
        make: impl Fn(C) -> Option<E> + Send + Sync + 'static,
    ) -> Self {
        Self {
            find: |schema| Ok((schema.components.of_type::<C>()?, schema.events.of_type::<E>()?)),
            make: Arc::new(move |component, row, event, out, limits| {
                let Some(value) = make(typed::read_row(component, row)) else { return Ok(false) };
                typed::write_row(&value, event, out, limits).map(|()| true)
            }),
        }
    }
}

//! Events that a world emits by itself when an entity is despawned.

use std::sync::Arc;

use super::hooks::DespawnEvent;
use crate::{Replicate, typed};

impl DespawnEvent {
    pub fn new<C: Replicate, E: Replicate>(
        make: impl Fn(C) -> Option<E> + Send + Sync + 'static,
    ) -> Self {
        Self {
            find: |components, events| Ok((components.of_type::<C>()?, events.of_type::<E>()?)),
            make: Arc::new(move |component, row, event, out, limits| {
                let Some(value) = make(typed::read_row(component, row)) else { return Ok(false) };
                typed::write_row(&value, event, out, limits).map(|()| true)
            }),
        }
    }
}

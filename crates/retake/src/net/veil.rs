//! What one client is given of the rows and events that have a role which hides.

use std::borrow::Cow;

use super::{OwnedRow, Wire};
pub use crate::schema::veil::{Onlooker, Veil};
use crate::{Audience, Entity, Event, World};

impl Wire {
    /// Whether a [`Veil`] can hide anything of this schema's components.
    pub fn has_secrecy(&self) -> bool {
        self.schema.0.components.layouts.iter().any(|layout| layout.root.has_secrecy)
    }

    /// Tells a veil of an entity that comes into view at `tick`.
    pub fn enter_view(&self, veil: &mut Veil, entity: Entity, rows: &[OwnedRow], tick: u64) {
        veil.enter(entity, rows.iter().map(|row| (self.layout(row.component), &*row.words)), tick);
    }

    /// What a veil leaves of an entity's rows, unless that is all of them.
    pub fn veiled_rows(
        &self,
        veil: &Veil,
        rows: &[OwnedRow],
        onlooker: Onlooker<'_>,
    ) -> Option<Vec<OwnedRow>> {
        let mut veiled = None;
        for (index, row) in rows.iter().enumerate() {
            let words = veil.apply(self.layout(row.component), &row.words, onlooker);
            if veiled.is_some() || !matches!(words, Some(Cow::Borrowed(_))) {
                let kept: &mut Vec<_> = veiled.get_or_insert_with(|| rows[..index].to_vec());
                kept.extend(words.map(|words| OwnedRow { words: words[..].into(), ..*row }));
            }
        }
        veiled
    }
}

/// What a veil leaves of an event.
pub fn veiled_event(veil: &Veil, event: Event, onlooker: Onlooker<'_>) -> Option<Event> {
    let words = veil.apply(&event.layout, &event.words, onlooker)?[..].into();
    Some(Event { words, ..event })
}

/// The audience, and whose it is, of an event that was given a narrower one than its live subject's.
pub fn own_audience(world: &World, event: &Event) -> Option<(Audience, Option<u64>)> {
    world.state.own_reach_of(event).map(|reach| (reach.audience, reach.owner))
}

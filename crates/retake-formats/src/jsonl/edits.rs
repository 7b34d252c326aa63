//! A frame's changes to rows and links, grouped as a line lists them.

use retake::{Change, Entity, EntityInfo, Frame, Row};

use super::structure::Relink;

#[derive(Default)]
pub(super) struct Edits<'a> {
    /// In order of id, as `remove` is.
    pub set: Vec<(Entity, Set<'a>)>,
    pub remove: Vec<(Entity, &'a str)>,
}

/// A part of an entry of `set`.
pub(super) enum Set<'a> {
    Links { old: &'a EntityInfo, new: &'a EntityInfo },
    Row { old: Option<Row<'a>>, new: Row<'a> },
}

impl<'a> Edits<'a> {
    pub fn of(frame: Frame<'a>) -> Self {
        let mut edits = Self::default();
        for change in frame.changes().iter() {
            match change {
                Change::Relinked { old, new } => edits.set.push((new.id, Set::Links { old, new })),
                Change::Added { entity, new } => {
                    edits.set.push((entity, Set::Row { old: None, new }))
                }
                Change::Changed { entity, old, new } => {
                    edits.set.push((entity, Set::Row { old: Some(old), new }))
                }
                Change::Removed { entity, old } if frame.world().contains(entity) => {
                    edits.remove.push((entity, old.name()));
                }
                _ => {}
            }
        }
        edits.set.sort_by_key(|(entity, _)| *entity);
        edits.remove.sort_by_key(|(entity, _)| *entity);
        edits
    }
}

impl Set<'_> {
    pub fn relink(&self) -> Option<Relink> {
        let Self::Links { old, new } = self else { return None };
        Some(Relink::between(old, new))
    }
}

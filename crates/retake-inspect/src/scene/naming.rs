//! What an entity is called at a frame, even if that is the frame in which it goes.

use std::collections::HashMap;
use std::sync::Arc;

use retake::{Entity, EntityInfo, Frame, Replay, Row, Value, World};
use serde::Serialize;

use super::look::{caption, is_named, label_of};
use super::roles::{Cast, Role, Roles};
use super::staging::Staging;
use super::style::Styles;

/// The parts of a look that the page makes a name from.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Naming {
    template: String,
    key: Option<String>,
    /// As text, since it may be any 64-bit number.
    owner: Option<String>,
    /// Its own, or the one that it borrows.
    label: Option<String>,
    named: bool,
}

pub(crate) struct Namer<'a> {
    labels: Roles<'a>,
    styles: Styles<'a>,
    /// By template.
    named: HashMap<Arc<str>, bool>,
}

/// The names at one frame.
pub(crate) struct Names<'a, 'f> {
    namer: &'f mut Namer<'a>,
    world: &'f World,
    /// The rows with labels that went in this frame.
    removed: HashMap<(Entity, &'a str), Row<'f>>,
}

impl<'a> Namer<'a> {
    pub fn of(replay: &'a Replay) -> Self {
        let Staging { roles, styles, .. } = Staging::of(replay);
        Self { labels: roles.only(Role::Label), styles, named: HashMap::new() }
    }

    pub fn at<'f>(&'f mut self, frame: Frame<'f>, departures: &[&EntityInfo]) -> Names<'a, 'f> {
        let mut removed = HashMap::new();
        for component in self.labels.components().filter(|_| !departures.is_empty()) {
            for (entity, old, _) in frame.changes().of_named(component) {
                let old = old.filter(|_| !frame.world().contains(entity));
                removed.extend(old.map(|row| ((entity, component), row)));
            }
        }
        Names { namer: self, world: frame.world(), removed }
    }
}

impl<'a> Names<'a, '_> {
    pub fn of(&mut self, info: &EntityInfo) -> Naming {
        let cast = self.cast(info.id);
        let label = match cast.value(Role::Label) {
            Some(&Value::Entity(lender)) => label_of(&self.cast(lender)),
            _ => label_of(&cast),
        };
        let Namer { styles, named, .. } = &mut *self.namer;
        let named = named.entry(info.template.clone());
        Naming {
            template: caption(&info.template),
            key: info.key.as_ref().map(|key| caption(&key.name)),
            owner: info.owner.map(|owner| owner.to_string()),
            label,
            named: *named.or_insert_with(|| is_named(&styles.of(&info.template))),
        }
    }

    fn cast(&self, entity: Entity) -> Cast<'a> {
        self.namer.labels.read_rows(|component| {
            let removed = || self.removed.get(&(entity, component)).copied();
            self.world.row(entity, component).or_else(removed)
        })
    }
}

//! Finds the shape of each property, which a match never declares, by looking at every update.

use std::collections::{BTreeMap, BTreeSet};

use boxcars::{ActorId, Attribute, Frame, Replay, UpdatedAttribute};
use retake::{Definition, Field, Type, Value};

use super::actors::{Actors, entry};
use super::convert::{Choice, Convert};
use super::version::Version;

/// The properties that a match updates, by name: the table of objects can hold a name twice.
pub(super) struct Properties<'a> {
    replay: &'a Replay,
    by_name: BTreeMap<&'a str, Property<'a>>,
}

#[derive(Default)]
pub(super) struct Property<'a> {
    pub name: &'a str,
    /// The kinds of attribute that it holds. With more than one, it is an enum of them.
    variants: BTreeSet<&'static str>,
    /// Whether one actor ever has it twice in a frame, which is how arrays are sent.
    repeats: bool,
}

impl<'a> Properties<'a> {
    pub fn survey(replay: &'a Replay, frames: &[Frame]) -> Self {
        let mut by_name = BTreeMap::<_, Property>::new();
        for ((_, name), attributes) in frames.iter().flat_map(|frame| group(replay, frame)) {
            let property = by_name.entry(name).or_insert(Property { name, ..Property::default() });
            property.variants.extend(attributes.iter().map(|attribute| attribute.variant()));
            property.repeats |= attributes.len() > 1;
        }
        Self { replay, by_name }
    }

    pub fn definitions(&self) -> impl Iterator<Item = Definition> {
        self.by_name.values().map(|property| property.definition(Version::of(self.replay)))
    }

    /// What a frame gives for each property of each channel, in the order sent.
    pub fn group<'f>(
        &self,
        frame: &'f Frame,
    ) -> impl Iterator<Item = (ActorId, &Property<'a>, Vec<&'f Attribute>)> {
        group(self.replay, frame).into_iter().filter_map(|((channel, name), attributes)| {
            Some((channel, self.by_name.get(name)?, attributes))
        })
    }
}

fn group<'a, 'f>(
    replay: &'a Replay,
    frame: &'f Frame,
) -> BTreeMap<(ActorId, &'a str), Vec<&'f Attribute>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for UpdatedAttribute { actor_id, object_id, attribute, .. } in &frame.updated_actors {
        // boxcars has looked the name up already, to know how to read the attribute.
        let name = entry(&replay.objects, object_id.0).unwrap_or_default();
        groups.entry((*actor_id, name)).or_default().push(attribute);
    }
    groups
}

impl Property<'_> {
    fn definition(&self, version: Version) -> Definition {
        let mut variants = Attribute::variants(version);
        variants.retain(|variant| self.variants.contains(variant.name.as_str()));
        let mut fields = match variants.len() {
            1 => variants.remove(0).fields,
            _ => vec![Field::new("value", Type::Enum(variants))],
        };
        if self.repeats {
            let item = match fields.len() {
                1 => fields.remove(0).named(""),
                _ => Type::Struct(fields).into(),
            };
            fields = vec![Field::new("value", Type::list(item))];
        }
        Definition::new(self.name, fields)
    }

    /// The component's fields, from all that one frame gives for one actor.
    pub fn value(&self, attributes: &[&Attribute], actors: &Actors) -> Value {
        let fields = |attribute: &Attribute| match self.variants.len() {
            1 => attribute.payload(actors),
            _ => attribute.values(actors),
        };
        if let ([attribute], false) = (attributes, self.repeats) {
            return Value::Struct(fields(attribute));
        }
        let items =
            attributes.iter().map(|attribute| match <[_; 1]>::try_from(fields(attribute)) {
                Ok([(_, only)]) => only,
                Err(several) => Value::Struct(several),
            });
        Value::fields([("value", items.collect::<Value>())])
    }
}

//! Each attribute is a component of its own, so that it has its own audience, precision and role.

use retake::{Definition, Entity, Field, Type, Value, World};

use super::names::is_described;
use crate::Attribute;
use crate::error::unknown;

const PREFIX: &str = "attribute:";

/// An entity's attribute.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct AttributeValue {
    /// What costs, instant effects and periods change.
    pub base: f64,
    /// The base with the modifiers of lasting effects.
    pub current: f64,
}

/// An entity's attribute, if it has it. It is the component `attribute:NAME`.
///
/// The rulebook must define the attribute. A debug build panics if it does not.
#[track_caller]
pub fn attribute(world: &World, entity: Entity, name: &str) -> Option<AttributeValue> {
    let defined = || world.schema().components().filter_map(|it| it.name.strip_prefix(PREFIX));
    let row = world.row(entity, &[PREFIX, name].concat());
    debug_assert!(
        row.is_some() || !is_described(world) || defined().any(|each| each == name),
        "{}",
        unknown("attribute", name, defined())
    );
    let row = row.filter(|row| row.withheld().is_none())?;
    let (mut base, mut current) = (None, None);
    for (field, value) in row.definition().fields.iter().zip(row.values()) {
        match &*field.name {
            "base" => base = value.to_f64().ok(),
            "current" => current = value.to_f64().ok(),
            _ => {}
        }
    }
    Some(AttributeValue { base: base?, current: current? })
}

pub(crate) fn set_attribute(
    world: &mut World,
    entity: Entity,
    name: &str,
    value: AttributeValue,
) -> retake::Result<()> {
    world.set_value(
        entity,
        &[PREFIX, name].concat(),
        &Value::fields([("base", value.base), ("current", value.current)]),
    )
}

pub(crate) fn has_attributes(world: &World, entity: Entity) -> bool {
    world.rows(entity).any(|row| row.name().starts_with(PREFIX))
}

pub(crate) fn attribute_definition(name: &str, attribute: &Attribute) -> Definition {
    let field = |name| {
        Field::new(name, Type::F64)
            .precision(attribute.precision)
            .default(attribute.base)
            .blend(retake::Blend::Step)
    };
    let mut current = field("current");
    if let Some(role) = &attribute.role {
        current = current.role(role);
    }
    Definition::new([PREFIX, name].concat(), [field("base"), current]).audience(attribute.audience)
}

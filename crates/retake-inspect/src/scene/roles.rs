//! Finds the fields that have a meaning to the viewer, and reads them from an entity.

use retake::{Entity, Field, Row, Schema, Type, Value, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Position,
    PositionPart(usize),
    Offset,
    Rotation,
    RotationPart(usize),
    Channels,
    Tips,
    Scale,
    Size,
    Radius,
    Shape,
    LineTo,
    Length,
    Color,
    Team,
    Opacity,
    Visible,
    Halo,
    Label,
    Bar,
    BarMax,
}

impl Role {
    fn named(name: &str) -> Option<Self> {
        let axis = |axis| ["x", "y", "z"].iter().position(|&each| each == axis);
        Some(match name {
            "position" => Self::Position,
            "offset" => Self::Offset,
            "rotation" => Self::Rotation,
            "channels" => Self::Channels,
            "tips" => Self::Tips,
            "scale" => Self::Scale,
            "size" => Self::Size,
            "radius" => Self::Radius,
            "shape" => Self::Shape,
            "line_to" => Self::LineTo,
            "length" => Self::Length,
            "color" | "colour" => Self::Color,
            "team" => Self::Team,
            "opacity" => Self::Opacity,
            "visible" => Self::Visible,
            "halo" => Self::Halo,
            "label" => Self::Label,
            "bar" => Self::Bar,
            "bar_max" => Self::BarMax,
            _ => match name.split_once('.')? {
                ("position", part) => Self::PositionPart(axis(part)?),
                ("rotation", part) => Self::RotationPart(axis(part)?),
                _ => return None,
            },
        })
    }
}

/// A field with a role, and the names that lead to it from its component.
struct Slot<'a> {
    role: Role,
    field: &'a Field,
    path: Vec<&'a str>,
}

/// The components that have roles, in the schema's order.
pub(super) struct Roles<'a>(Vec<(&'a str, Vec<Slot<'a>>)>);

/// The value that an entity has for a role.
pub(super) struct Played<'a> {
    pub role: Role,
    pub component: &'a str,
    pub field: &'a Field,
    pub value: Value,
}

/// All the roles that an entity has, in the schema's order.
pub(super) struct Cast<'a>(pub Vec<Played<'a>>);

impl<'a> Roles<'a> {
    pub fn of(schema: &'a Schema) -> Self {
        let components = schema.components().filter_map(|component| {
            let mut slots = Vec::new();
            find_slots(&component.fields, &[], &mut slots);
            (!slots.is_empty()).then_some((component.name.as_str(), slots))
        });
        Self(components.collect())
    }

    fn positions(&self) -> impl Iterator<Item = &Slot<'a>> {
        let slots = self.0.iter().flat_map(|(_, slots)| slots);
        slots.filter(|it| matches!(it.role, Role::Position | Role::PositionPart(_) | Role::Offset))
    }

    pub fn has_positions(&self) -> bool {
        self.positions().next().is_some()
    }

    /// Whether every position has two numbers.
    pub fn is_flat(&self) -> bool {
        self.positions().all(|slot| match slot.role {
            Role::PositionPart(axis) => axis < 2,
            _ => slot.field.ty == Type::Vec2 || slot.field.length == Some(2),
        })
    }

    pub fn has_component(&self, name: &str) -> bool {
        self.0.iter().any(|(component, _)| *component == name)
    }

    /// Forgets every other role, which makes reading quick.
    pub fn only(mut self, role: Role) -> Self {
        self.0.retain_mut(|(_, slots)| {
            slots.retain(|slot| slot.role == role);
            !slots.is_empty()
        });
        self
    }

    pub fn components(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(|&(component, _)| component)
    }

    pub fn read(&self, world: &World, entity: Entity) -> Cast<'a> {
        self.read_rows(|component| world.row(entity, component))
    }

    pub fn read_rows<'r>(&self, row_of: impl Fn(&'a str) -> Option<Row<'r>>) -> Cast<'a> {
        let mut cast = Vec::new();
        for &(component, ref slots) in &self.0 {
            let Some(fields) = row_of(component).map(|row| row.to_value()) else {
                continue;
            };
            cast.extend(slots.iter().filter_map(|&Slot { role, field, ref path }| {
                let value = path.iter().try_fold(&fields, |value, name| value.get(name))?;
                (*value != Value::Null).then(|| Played {
                    role,
                    component,
                    field,
                    value: value.clone(),
                })
            }));
        }
        Cast(cast)
    }
}

fn find_slots<'a>(fields: &'a [Field], within: &[&'a str], slots: &mut Vec<Slot<'a>>) {
    for field in fields {
        let path = [within, &[field.name.as_str()]].concat();
        match (field.role.as_deref().and_then(Role::named), &field.ty) {
            (Some(role), _) => slots.push(Slot { role, field, path }),
            (None, Type::Struct(inner)) => find_slots(inner, &path, slots),
            (None, _) => {}
        }
    }
}

impl<'a> Cast<'a> {
    pub fn find(&self, role: Role) -> Option<&Played<'a>> {
        self.0.iter().find(|played| played.role == role)
    }

    pub fn value(&self, role: Role) -> Option<&Value> {
        self.find(role).map(|played| &played.value)
    }

    pub fn number(&self, role: Role) -> Option<f64> {
        self.value(role)?.to_f64().ok()
    }

    /// The fields that the entity's `channels` lists, in that order, or else all of them.
    pub fn channels(&self) -> Vec<&Played<'a>> {
        let Some(Ok(names)) = self.value(Role::Channels).map(Value::to_list) else {
            return self.0.iter().collect();
        };
        let named = |name: &Value| {
            self.0.iter().find(|played| name.to_str().is_ok_and(|it| it == played.field.name))
        };
        names.iter().take(self.0.len()).filter_map(named).collect()
    }
}

//! Follows one entity through a replay.

use retake::{Change, Definition, Entity, Frame, Result, Row, Schema, Value};

use crate::json::seconds;

/// The fields of an entity that are not in a component.
const LINKS: [&str; 3] = ["parent", "owner", "audience"];
/// The field that a spawn and a despawn change.
const EXISTS: &str = "exists";
/// The field that entering and leaving change.
const IN_VIEW: &str = "in_view";

/// Picks the changes of one entity out of frames, as `retake history` prints them.
#[derive(Clone, Debug)]
pub struct History {
    entity: Entity,
    field: Option<String>,
}

impl History {
    /// Follows every field of an entity, or only one, named as `Component.field`.
    ///
    /// A component's name alone follows its coming and going.
    pub fn new(schema: &Schema, entity: Entity, field: Option<&str>) -> Result<Self> {
        if let Some(field) = field {
            let paths = |each: &Definition| {
                let fields = each.fields.iter().map(|field| path(&each.name, &field.name));
                fields.chain([each.name.clone()]).collect::<Vec<_>>()
            };
            let known: Vec<String> = schema.components().flat_map(paths).collect();
            let known: Vec<&str> =
                known.iter().map(String::as_str).chain(LINKS).chain([EXISTS, IN_VIEW]).collect();
            Value::fields([(field, Value::Null)]).expect_keys(&known)?;
        }
        Ok(Self { entity, field: field.map(str::to_owned) })
    }

    /// One object for each field that the frame changed. What is absent is null.
    pub fn changes(&self, frame: Frame<'_>) -> Vec<Value> {
        let mut changed: Vec<(String, Value, Value)> = Vec::new();
        let flag = |name: &str, new: bool| (name.to_owned(), (!new).into(), new.into());
        for change in frame.changes().iter() {
            match change {
                Change::Spawned(info) if info.id == self.entity => changed.push(flag(EXISTS, true)),
                Change::Despawned(info) if info.id == self.entity => {
                    changed.push(flag(EXISTS, false))
                }
                Change::Entered(info) if info.id == self.entity => {
                    changed.push(flag(IN_VIEW, true))
                }
                Change::Left(info) if info.id == self.entity => changed.push(flag(IN_VIEW, false)),
                Change::Relinked { old, new } if new.id == self.entity => {
                    let [old, new] = [old, new].map(|info| {
                        [info.parent.into(), info.owner.into(), Value::from(info.audience.name())]
                    });
                    changed.extend(
                        LINKS
                            .into_iter()
                            .zip(old)
                            .zip(new)
                            .map(|((name, old), new)| (name.to_owned(), old, new)),
                    );
                }
                Change::Added { entity, new } if entity == self.entity => {
                    changed.extend(self.added_or_removed(new, None, Some(new)))
                }
                Change::Changed { entity, old, new } if entity == self.entity => {
                    changed.extend(fields(new, Some(old), Some(new)))
                }
                Change::Removed { entity, old } if entity == self.entity => {
                    changed.extend(self.added_or_removed(old, Some(old), None))
                }
                _ => {}
            }
        }
        changed.retain(|(field, old, new)| {
            self.field.as_ref().is_none_or(|wanted| wanted == field)
                && old.to_string() != new.to_string()
        });
        let tick = frame.tick();
        let time = seconds(frame.time());
        let line = |(field, old, new): (String, Value, Value)| {
            Value::fields([
                ("tick", tick.into()),
                ("time", time.clone()),
                ("field", field.into()),
                ("old", old),
                ("new", new),
            ])
        };
        changed.into_iter().map(line).collect()
    }

    /// A component stands for itself if it is asked for, or if none of its fields would show.
    fn added_or_removed(
        &self,
        row: Row<'_>,
        old: Option<Row<'_>>,
        new: Option<Row<'_>>,
    ) -> Vec<(String, Value, Value)> {
        let fields = fields(row, old, new);
        let shows = fields.iter().any(|(_, old, new)| old != new);
        if shows && self.field.as_deref() != Some(row.name()) {
            return fields;
        }
        let [old, new] = [old, new].map(|side| side.map(Row::to_value).unwrap_or_default());
        vec![(row.name().to_owned(), old, new)]
    }
}

fn path(component: &str, field: &str) -> String {
    format!("{component}.{field}")
}

fn fields(row: Row<'_>, old: Option<Row<'_>>, new: Option<Row<'_>>) -> Vec<(String, Value, Value)> {
    let [old, new] = [old, new].map(|side| side.map(Row::to_value).unwrap_or_default());
    let names = |side: &Value| {
        side.to_fields()
            .unwrap_or_default()
            .iter()
            .map(|(name, _)| name.clone())
            .collect::<Vec<_>>()
    };
    let only_old = names(&old).into_iter().filter(|name| new.get(name).is_none());
    let value = |side: &Value, name: &str| side.get(name).cloned().unwrap_or_default();
    let names = names(&new).into_iter().chain(only_old);
    names.map(|name| (path(row.name(), &name), value(&old, &name), value(&new, &name))).collect()
}

//! The rows that a frame or a sample adds to the tables.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use retake::{
    Change, ComponentHandle, Entity, EntityInfo, Frame, Meta, Participant, Schema, Value,
};

use super::layout::{Content, Layout};
use crate::Result;
use crate::sampled::Sample;
use crate::weigh::heap_bytes;

pub(super) struct TableRow {
    pub table: usize,
    /// The columns before the game's own.
    pub leading: Vec<Value>,
    /// The game's own, as a struct. It is null if there are none.
    pub own: Value,
    /// Of the entity that it is about.
    pub template: Option<Arc<str>>,
    pub owner: Option<u64>,
}

/// The number of the table, if any, that takes each kind of row from one replay.
pub(super) struct Directory {
    frames: Option<usize>,
    entities: Option<usize>,
    meta: Option<usize>,
    /// By their place in the schema, as the events are.
    changes: Vec<Option<usize>>,
    events: Vec<Option<usize>>,
    pub sampled: Vec<(ComponentHandle, usize)>,
}

/// A frame's rows, on their way from another thread.
pub(super) struct FrameRows {
    /// Empty unless the frame sets them.
    pub players: Vec<Participant>,
    pub rows: Vec<TableRow>,
}

impl TableRow {
    fn new(table: usize, leading: Vec<Value>, own: Value, about: Option<&EntityInfo>) -> Self {
        let template = about.map(|info| info.template.clone());
        Self { table, leading, own, template, owner: about.and_then(|info| info.owner) }
    }
}

impl FrameRows {
    pub fn of(frame: Frame<'_>, directory: &Directory) -> Result<Self> {
        let mut rows = Vec::new();
        directory.rows_of(frame, |row| {
            rows.push(row);
            Ok(())
        })?;
        Ok(Self { players: frame.meta().players(), rows })
    }

    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        let whole = |value: &Value| size_of::<Value>() + heap_bytes(value);
        let values = self.rows.iter().flat_map(|row| row.leading.iter().chain([&row.own]));
        self.rows.capacity() * size_of::<TableRow>() + values.map(whole).sum::<usize>()
    }
}

impl Directory {
    pub fn new(layout: &Layout, schema: &Schema) -> Self {
        let keys = layout.0.iter().map(|table| (table.content, &*table.definition.name));
        let numbers: HashMap<_, usize> = keys.zip(0..).collect();
        let find = |content, name: &str| numbers.get(&(content, name)).copied();
        let sampled = |it: ComponentHandle| {
            find(Content::Samples, &it.definition().name).map(|table| (it, table))
        };
        Self {
            frames: find(Content::Frames, "frames"),
            entities: find(Content::Entities, "entities"),
            meta: find(Content::Meta, "meta"),
            changes: schema.components().map(|it| find(Content::Changes, &it.name)).collect(),
            events: schema.events().map(|it| find(Content::Events, &it.name)).collect(),
            sampled: schema.component_handles().filter_map(sampled).collect(),
        }
    }

    /// Whether any table takes rows from frames.
    pub fn takes_frames(&self) -> bool {
        [self.frames, self.entities]
            .iter()
            .chain(&self.changes)
            .chain(&self.events)
            .any(Option::is_some)
    }

    pub fn rows_of(
        &self,
        frame: Frame<'_>,
        mut push: impl FnMut(TableRow) -> Result<()>,
    ) -> Result<()> {
        let tick = || Value::from(frame.tick());
        let time = || seconds(frame.time());
        if let Some(table) = self.frames {
            let [teleport, stale] =
                [frame.teleported(), frame.stale()].map(|it| it.iter().copied().collect());
            let leading = vec![tick(), time(), frame.follows_gap().into(), teleport, stale];
            push(TableRow::new(table, leading, Value::Null, None))?;
        }
        let mut departed: HashMap<Entity, &EntityInfo> = HashMap::new();
        for (change, info) in frame.changes().of_entities().filter_map(lifecycle) {
            if !frame.world().contains(info.id) {
                departed.insert(info.id, info);
            }
            let Some(table) = self.entities else { continue };
            let leading = vec![
                tick(),
                time(),
                info.id.into(),
                change.into(),
                (*info.template).into(),
                info.parent.into(),
                info.owner.into(),
                info.key.as_ref().map(|key| &*key.name).into(),
                info.audience.name().into(),
            ];
            push(TableRow::new(table, leading, Value::Null, Some(info)))?;
        }
        let info = |id| frame.world().info(id).or_else(|| departed.get(&id).copied());
        for change in frame.changes().iter() {
            let (entity, row, is_removed) = match change {
                Change::Added { entity, new } | Change::Changed { entity, new, .. } => {
                    (entity, new, false)
                }
                Change::Removed { entity, old } => (entity, old, true),
                _ => continue,
            };
            if let Some(&Some(table)) = self.changes.get(row.index()) {
                let own = if is_removed { Value::Null } else { row.to_value() };
                let leading = vec![tick(), time(), entity.into(), is_removed.into()];
                push(TableRow::new(table, leading, own, info(entity)))?;
            }
        }
        for event in frame.events() {
            if let Some(&Some(table)) = self.events.get(event.row().index()) {
                let subject =
                    event.subject().and_then(|id| info(id).or_else(|| frame.gone_info(id)));
                let leading = vec![tick(), time(), event.subject().into()];
                push(TableRow::new(table, leading, event.row().to_value(), subject))?;
            }
        }
        Ok(())
    }

    pub fn rows_of_sample(
        &self,
        sample: &Sample<'_>,
        mut push: impl FnMut(TableRow) -> Result<()>,
    ) -> Result<()> {
        let world = sample.playback.world();
        for (component, table) in &self.sampled {
            let mut entities = world.entities_with(component)?.to_vec();
            entities.sort_unstable();
            for entity in entities {
                let row = sample.playback.sample_row(entity, component)?;
                let own = row.map(|row| row.row().to_value()).into();
                let leading = vec![sample.tick.into(), seconds(sample.time), entity.into()];
                push(TableRow::new(*table, leading, own, world.info(entity)))?;
            }
        }
        Ok(())
    }

    pub fn rows_of_meta(
        &self,
        meta: &Meta,
        push: impl FnMut(TableRow) -> Result<()>,
    ) -> Result<()> {
        let Some(table) = self.meta else { return Ok(()) };
        let leading = meta.iter().map(|(key, value)| vec![key.into(), value.to_string().into()]);
        leading.map(|leading| TableRow::new(table, leading, Value::Null, None)).try_for_each(push)
    }
}

fn lifecycle(change: Change<'_>) -> Option<(&'static str, &EntityInfo)> {
    Some(match change {
        Change::Spawned(info) => ("spawn", info),
        Change::Entered(info) => ("enter", info),
        Change::Relinked { new, .. } => ("relink", new),
        Change::Left(info) => ("leave", info),
        Change::Despawned(info) => ("despawn", info),
        _ => return None,
    })
}

fn seconds(time: Duration) -> Value {
    (time.as_micros() as f64 / 1e6).into()
}

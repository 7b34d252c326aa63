//! A replay's changes as MCAP: one `postcard` message a tick, with numbers in place of names.

use std::collections::BTreeMap;
use std::io::Cursor;

use anyhow::{Result, bail, ensure};
use mcap::records::MessageHeader;
use retake::{Change, Entity, Field, Frame, Player, Replay, Row, Schema, Type, Value};
use serde::Serialize;

#[derive(Serialize)]
enum Entry {
    Placed {
        id: u64,
        template: usize,
        parent: Option<u64>,
        owner: Option<u64>,
    },
    Gone(u64),
    Key {
        name: usize,
        gone: bool,
    },
    /// The fields that changed, each after its index.
    Set {
        id: u64,
        component: usize,
        fields: Vec<u8>,
    },
    Removed {
        id: u64,
        component: usize,
    },
    Event {
        name: usize,
        subject: Option<u64>,
        fields: Vec<u8>,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Numbers {
    /// As a game has them, with MCAP's default settings.
    Floats,
    /// As counts of Retake's steps, and with the index of chunks alone.
    Quantised,
}

struct Encoder<'a> {
    schema: &'a Schema,
    numbers: Numbers,
    /// The list of names is not counted.
    names: BTreeMap<String, usize>,
}

pub fn write(replay: &Replay, numbers: Numbers) -> Result<Vec<u8>> {
    let options = mcap::WriteOptions::new()
        .compression(Some(mcap::Compression::Zstd))
        .emit_message_indexes(numbers == Numbers::Floats);
    let mut writer = options.create(Cursor::new(Vec::new()))?;
    let channel_id = writer.add_channel(0, "changes", "postcard", &BTreeMap::new())?;
    let mut encoder = Encoder { schema: replay.schema(), numbers, names: BTreeMap::new() };
    let (mut player, mut messages) = (Player::untyped(replay), Vec::new());
    while let Some(frame) = player.step()? {
        let (message, time) = (postcard::to_stdvec(&encoder.entries(frame)?)?, frame.time());
        let (sequence, log_time) = (frame.tick() as u32, time.as_nanos() as u64);
        let header = MessageHeader { channel_id, sequence, log_time, publish_time: log_time };
        writer.write_to_known_channel(&header, &message)?;
        messages.push(message);
    }
    writer.finish()?;
    let file = writer.into_inner().into_inner();
    let read = mcap::MessageStream::new(&file)?.map(|message| Ok(message?.data.into_owned()));
    ensure!(read.collect::<Result<Vec<_>>>()? == messages, "MCAP gives other messages back");
    Ok(file)
}

impl Encoder<'_> {
    fn number(&mut self, name: &str) -> usize {
        let next = self.names.len();
        *self.names.entry(name.to_owned()).or_insert(next)
    }

    fn entries(&mut self, frame: Frame<'_>) -> Result<Vec<Entry>> {
        let changes = frame.changes().iter().map(|change| self.entry(change));
        let mut entries = changes.collect::<Result<Vec<_>>>()?;
        for event in frame.events() {
            let (name, subject) = (self.number(event.name()), event.subject().map(Entity::id));
            let fields =
                self.fields(&self.schema.event(event.name())?.fields, None, event.row())?;
            entries.push(Entry::Event { name, subject, fields });
        }
        Ok(entries)
    }

    fn entry(&mut self, change: Change<'_>) -> Result<Entry> {
        let mut set = |entity: Entity, old, new: Row<'_>| {
            let declared = &self.schema.component(new.name())?.fields;
            let (component, fields) = (self.number(new.name()), self.fields(declared, old, new)?);
            Ok(Entry::Set { id: entity.id(), component, fields })
        };
        Ok(match change {
            Change::Added { entity, new } => return set(entity, None, new),
            Change::Changed { entity, old, new } => return set(entity, Some(old), new),
            Change::Spawned(info) | Change::Entered(info) | Change::Relinked { new: info, .. } => {
                let (template, parent) = (self.number(&info.template), info.parent.map(Entity::id));
                Entry::Placed { id: info.id.id(), template, parent, owner: info.owner }
            }
            Change::Left(info) | Change::Despawned(info) => Entry::Gone(info.id.id()),
            Change::KeyGone(key) => Entry::Key { name: self.number(&key.name), gone: true },
            Change::KeyRestored(key) => Entry::Key { name: self.number(&key.name), gone: false },
            Change::Removed { entity, old } => {
                Entry::Removed { id: entity.id(), component: self.number(old.name()) }
            }
            other => bail!("no message is defined for {other:?}"),
        })
    }

    fn fields(
        &mut self,
        declared: &[Field],
        old: Option<Row<'_>>,
        new: Row<'_>,
    ) -> Result<Vec<u8>> {
        let (mut old, mut bytes) = (old.into_iter().flat_map(Row::values), Vec::new());
        for (index, (value, field)) in new.values().zip(declared).enumerate() {
            if old.next().as_ref() != Some(&value) {
                postcard::to_io(&index, &mut bytes)?;
                self.put(&value, field, None, &mut bytes)?;
            }
        }
        Ok(bytes)
    }

    /// As `postcard` writes the Rust type, less the byte that marks an option as present.
    fn put(
        &mut self,
        value: &Value,
        field: &Field,
        step: Option<f64>,
        bytes: &mut Vec<u8>,
    ) -> Result<()> {
        fn plain(value: impl Serialize, bytes: &mut Vec<u8>) -> Result<()> {
            Ok(postcard::to_io(&value, bytes).map(drop)?)
        }
        let step = field.precision.or(step).filter(|_| self.numbers == Numbers::Quantised);
        if let (Some(step), Some(floats)) = (step, floats(value)) {
            return floats.iter().try_for_each(|part| plain((part / step).round() as i64, bytes));
        }
        let inner = inner_fields(&field.ty, value);
        let each = |this: &mut Self, parts: Vec<&Value>, bytes: &mut Vec<u8>| {
            let mut parts = parts.into_iter().zip(inner.iter().cycle());
            parts.try_for_each(|(part, field)| this.put(part, field, step, bytes))
        };
        match value {
            Value::Null => plain(None::<u8>, bytes),
            Value::Bool(value) => plain(value, bytes),
            Value::I64(value) => plain(value, bytes),
            Value::U64(value) => plain(value, bytes),
            Value::F32(value) => plain(value, bytes),
            Value::F64(value) => plain(value, bytes),
            Value::Vec2(value) => plain(value, bytes),
            Value::Vec3(value) => plain(value, bytes),
            Value::Vec4(value) | Value::Quat(value) => plain(value, bytes),
            Value::String(value) => plain(value, bytes),
            Value::Bytes(value) => plain(value, bytes),
            Value::Entity(entity) => plain(entity.id(), bytes),
            Value::Enum(name, fields) => {
                plain(self.number(name), bytes)?;
                each(self, fields.iter().map(|(_, it)| it).collect(), bytes)
            }
            Value::Struct(fields) => each(self, fields.iter().map(|(_, it)| it).collect(), bytes),
            Value::List(items) => {
                plain(items.len(), bytes)?;
                each(self, items.iter().collect(), bytes)
            }
            Value::Map(pairs) => {
                plain(pairs.len(), bytes)?;
                each(self, pairs.iter().flat_map(|(key, value)| [key, value]).collect(), bytes)
            }
            other => bail!("no encoding is defined for {other}"),
        }
    }
}

fn floats(value: &Value) -> Option<Vec<f64>> {
    let parts: &[f32] = match value {
        Value::F64(number) => return Some(vec![*number]),
        Value::F32(number) => std::slice::from_ref(number),
        Value::Vec2(parts) => parts,
        Value::Vec3(parts) => parts,
        Value::Vec4(parts) | Value::Quat(parts) => parts,
        _ => return None,
    };
    Some(parts.iter().map(|&part| part.into()).collect())
}

/// The fields that a value's parts have in turn.
fn inner_fields<'a>(ty: &'a Type, value: &Value) -> Vec<&'a Field> {
    match (ty, value) {
        (Type::Struct(fields), _) => fields.iter().collect(),
        (Type::List(item), _) => vec![item],
        (Type::Map(key, item), _) => vec![key, item],
        (Type::Enum(variants), Value::Enum(name, _)) => {
            variants.iter().filter(|it| it.name == *name).flat_map(|it| &it.fields).collect()
        }
        _ => Vec::new(),
    }
}

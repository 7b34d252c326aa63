//! A hash of a world that is the same on every platform, whatever order things were declared in.
//!
//! It only has to notice accidents. A forged hash gains nothing, as the inputs decide the match.

use crc32fast::Hasher;
use retake::{Entity, Key, Value, World};

pub(crate) fn hash(world: &World) -> u32 {
    let mut out = Digest(Hasher::new());
    out.count(world.len());
    for info in world.entities() {
        out.number(info.id.id());
        out.text(&info.template);
        out.number(info.parent.map_or(0, Entity::id));
        out.value(&info.owner.into());
        out.count(info.key.iter().count());
        info.key.iter().for_each(|key| out.key(key));
        out.text(info.audience.name());
        out.value(&Value::fields(world.rows(info.id).map(|row| (row.name(), row.to_value()))));
    }
    for (key, audience) in world.gone_keys() {
        out.key(key);
        out.text(audience.name());
    }
    out.0.finalize()
}

struct Digest(Hasher);

impl Digest {
    fn number(&mut self, number: u64) {
        self.0.update(&number.to_le_bytes());
    }

    fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.0.update(bytes);
    }

    fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    fn key(&mut self, key: &Key) {
        self.number(key.home.map_or(0, Entity::id));
        self.text(&key.name);
    }

    /// Processors give NaN different bits, so all count as one.
    fn float(&mut self, x: f64) {
        self.number(if x.is_nan() { u64::MAX } else { x.to_bits() });
    }

    fn floats(&mut self, parts: &[f32]) {
        parts.iter().for_each(|&x| self.float(x.into()));
    }

    fn fields(&mut self, fields: &[(String, Value)]) {
        let mut sorted: Vec<_> = fields.iter().collect();
        sorted.sort_unstable_by_key(|(name, _)| name);
        self.count(sorted.len());
        for (name, value) in sorted {
            self.text(name);
            self.value(value);
        }
    }

    fn value(&mut self, value: &Value) {
        self.0.update(&[u8::from(matches!(value, Value::Null))]);
        match value {
            Value::Null => {}
            Value::Bool(flag) => self.number((*flag).into()),
            Value::I64(x) => self.number(x.cast_unsigned()),
            Value::U64(x) => self.number(*x),
            Value::F32(x) => self.float((*x).into()),
            Value::F64(x) => self.float(*x),
            Value::Vec2(parts) => self.floats(parts),
            Value::Vec3(parts) => self.floats(parts),
            Value::Vec4(parts) | Value::Quat(parts) => self.floats(parts),
            Value::String(text) => self.text(text),
            Value::Bytes(bytes) => self.bytes(bytes),
            Value::Entity(entity) => self.number(entity.id()),
            Value::Enum(variant, fields) => {
                self.text(variant);
                self.fields(fields);
            }
            Value::List(items) => {
                self.count(items.len());
                items.iter().for_each(|item| self.value(item));
            }
            Value::Map(entries) => {
                self.count(entries.len());
                entries.iter().flat_map(|(key, value)| [key, value]).for_each(|v| self.value(v));
            }
            Value::Struct(fields) => self.fields(fields),
            other => self.text(&other.to_string()),
        }
    }
}

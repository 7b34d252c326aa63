//! Estimates the memory that values hold, to bound what waits between threads.

use retake::Value;

/// What the allocator takes for a short name.
const NAME_BYTES: usize = 32;

pub(crate) fn heap_bytes(value: &Value) -> usize {
    let whole = |value: &Value| size_of::<Value>() + heap_bytes(value);
    let named = |(name, value): &(String, Value)| {
        size_of::<String>() + name.len().max(NAME_BYTES) + whole(value)
    };
    match value {
        Value::String(text) => text.len(),
        Value::Bytes(bytes) => bytes.len(),
        Value::List(items) => items.iter().map(whole).sum(),
        Value::Map(pairs) => pairs.iter().map(|(key, value)| whole(key) + whole(value)).sum(),
        Value::Struct(fields) | Value::Enum(_, fields) => fields.iter().map(named).sum(),
        _ => 0,
    }
}

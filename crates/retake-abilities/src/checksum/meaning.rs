//! A checksum of what a definition says, however it was written.
//!
//! Replays and other builds hold these, so they must stay the same from release to release. Keys
//! that are absent, false or an empty list do not count, so a new key must have such a default.

use crc32fast::Hasher;
use serde::Serialize;
use toml::Value;

/// Sets these apart from the first release's, which have 32 bits.
const VERSION: u64 = 1 << 32;

pub(super) fn checksum(definition: &impl Serialize) -> u64 {
    let mut hasher = Hasher::new();
    add(&mut hasher, &Value::try_from(definition).expect("a definition has a form in TOML"));
    VERSION | u64::from(hasher.finalize())
}

fn says_nothing(value: &Value) -> bool {
    match value {
        Value::Boolean(flag) => !flag,
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}

fn add(hasher: &mut Hasher, value: &Value) {
    let mut head = |kind: u8, number: u64| {
        hasher.update(&[kind]);
        hasher.update(&number.to_le_bytes());
    };
    match value {
        Value::Boolean(flag) => head(b'b', (*flag).into()),
        Value::Integer(number) => head(b'n', (*number as f64).to_bits()),
        // Adding zero makes -0 the same as 0.
        Value::Float(number) => head(b'n', (number + 0.0).to_bits()),
        Value::Datetime(_) => {}
        Value::String(text) => add_text(hasher, text),
        Value::Array(items) => {
            head(b'l', items.len() as u64);
            items.iter().for_each(|item| add(hasher, item));
        }
        Value::Table(entries) => {
            let mut said: Vec<_> = entries.iter().filter(|each| !says_nothing(each.1)).collect();
            said.sort_by_key(|each| each.0);
            head(b't', said.len() as u64);
            for (key, value) in said {
                add_text(hasher, key);
                add(hasher, value);
            }
        }
    }
}

fn add_text(hasher: &mut Hasher, text: &str) {
    hasher.update(b"s");
    hasher.update(&(text.len() as u64).to_le_bytes());
    hasher.update(text.as_bytes());
}

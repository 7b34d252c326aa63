//! The `--limit NAME=VALUE` option.

use std::str::FromStr;

use retake::Limits;

type Field = fn(&mut Limits) -> &mut usize;

const FIELDS: [(&str, Field); 7] = [
    ("entities", |limits| &mut limits.entities),
    ("events", |limits| &mut limits.events),
    ("fields", |limits| &mut limits.fields),
    ("depth", |limits| &mut limits.depth),
    ("value_bytes", |limits| &mut limits.value_bytes),
    ("world_bytes", |limits| &mut limits.world_bytes),
    ("record_bytes", |limits| &mut limits.record_bytes),
];

#[derive(Clone)]
pub struct Limit {
    field: Field,
    value: usize,
}

impl Limit {
    pub fn apply(&self, mut limits: Limits) -> Limits {
        *(self.field)(&mut limits) = self.value;
        limits
    }
}

impl FromStr for Limit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) =
            text.split_once('=').ok_or("expected NAME=VALUE, such as entities=50000")?;
        let Some(&(_, field)) = FIELDS.iter().find(|(known, _)| *known == name.replace('-', "_"))
        else {
            return Err(format!("the limits are {}", FIELDS.map(|(name, _)| name).join(", ")));
        };
        let value =
            value.parse().map_err(|_| format!("expected a whole number, found `{value}`"))?;
        Ok(Self { field, value })
    }
}

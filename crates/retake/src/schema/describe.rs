//! A whole schema as JSON.

use serde::{Serialize, Serializer};

use super::Schema;
use super::catalog::Catalog;
use super::json::{definition, names, number, object};
use crate::Value;

impl Schema {
    /// Describes it in the shape of the text format's header. Conversions are left out.
    pub fn to_value(&self) -> Value {
        let contents = &self.0;
        let templates = contents.templates.iter();
        let templates = templates.map(|(name, was)| (name, object([("was", names(was))])));
        let audiences = contents.meta_audiences.iter().map(|(key, each)| (key, each.name()));
        let unless_empty = |value: Value| (value != Value::Struct(Vec::new())).then_some(value);
        object([
            ("tick_rate", Some(number(contents.tick_rate))),
            ("step_rate", contents.step_rate.map(number)),
            ("components", Some(catalog(&contents.components, 0))),
            ("events", Some(catalog(&contents.events, 0))),
            ("templates", unless_empty(Value::fields(templates))),
            ("meta_audiences", unless_empty(Value::fields(audiences))),
        ])
    }

    /// Describes what it adds to `older`, which it extends.
    pub(crate) fn additions(&self, older: &Self) -> Value {
        Value::fields([
            ("components", catalog(&self.0.components, older.components().len())),
            ("events", catalog(&self.0.events, older.events().len())),
        ])
    }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_value().serialize(serializer)
    }
}

fn catalog(catalog: &Catalog, skip: usize) -> Value {
    Value::fields(catalog.definitions().skip(skip).map(|each| (&each.name, definition(each))))
}

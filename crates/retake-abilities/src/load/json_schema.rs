//! Makes `rulebook.schema.json` from the types that files are read into, and keeps it current.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::file::File;
use crate::data::{Instruction, StageAction, StageFilter};
use crate::{Condition, Step};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/rulebook.schema.json");

/// One form for each built-in verb, and one for a game's own, all with the `shared` keys.
fn any_verb(mut forms: Vec<Value>, shared: &Value, own_keys: bool) -> Schema {
    let verbs: Vec<_> =
        forms.iter().map(|form| form["properties"]["do"]["const"].clone()).collect();
    forms.push(json!({
        "description": "One that the game registered.",
        "type": "object",
        "properties": { "do": { "type": "string", "not": { "enum": verbs } } },
        "required": ["do"],
        "additionalProperties": own_keys,
    }));
    for form in &mut forms {
        let keys = form["properties"].as_object_mut().unwrap();
        keys.extend(shared.as_object().unwrap().clone());
    }
    json_schema!({ "oneOf": forms })
}

fn forms_of<T: JsonSchema>(generator: &mut SchemaGenerator) -> Vec<Value> {
    T::json_schema(generator).as_value()["oneOf"].as_array().unwrap().clone()
}

impl JsonSchema for Step {
    fn schema_name() -> Cow<'static, str> {
        "Step".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut forms = forms_of::<Instruction>(generator);
        let steps = generator.subschema_for::<Vec<Step>>();
        forms.push(json!({
            "description": "Runs one list of steps if the condition holds, and the other if not.",
            "type": "object",
            "properties": { "do": { "type": "string", "const": "branch" }, "then": steps, "else": steps },
            "required": ["do", "if"],
            "additionalProperties": false,
        }));
        any_verb(forms, &json!({ "if": generator.subschema_for::<Condition>() }), true)
    }
}

pub(super) struct Stage;

impl JsonSchema for Stage {
    fn schema_name() -> Cow<'static, str> {
        "Stage".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let filter = StageFilter::json_schema(generator);
        any_verb(forms_of::<StageAction>(generator), &filter.as_value()["properties"], false)
    }
}

/// TOML has no null, and an editor would offer it. Defaults are in the descriptions.
fn without_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.retain(|item| *item != "null" && *item != json!({ "type": "null" }));
            items.iter_mut().for_each(without_nulls);
        }
        Value::Object(entries) => {
            entries.remove("default");
            entries.values_mut().for_each(without_nulls);
        }
        _ => {}
    }
}

fn current() -> Value {
    let generator = SchemaSettings::draft07().into_generator();
    let mut schema = generator.into_root_schema_for::<File>().to_value();
    without_nulls(&mut schema);
    schema
}

#[test]
fn the_published_schema_is_current() {
    if std::env::var_os("RETAKE_GENERATE").is_some() {
        std::fs::write(PATH, format!("{:#}\n", current())).unwrap();
    }
    let published: Value = serde_json::from_slice(&std::fs::read(PATH).unwrap()).unwrap();
    assert!(published == current(), "run this test with RETAKE_GENERATE=1 to write {PATH} again");
}

#[test]
fn it_has_every_built_in_step_and_stage() {
    let schema = current();
    let verbs = |name: &str| {
        let forms = schema["definitions"][name]["oneOf"].as_array().unwrap();
        let verbs = forms.iter().filter_map(|form| form["properties"]["do"]["const"].as_str());
        verbs.collect::<std::collections::BTreeSet<_>>()
    };
    let steps = Instruction::RESERVED.into_iter().chain(Instruction::REPLACEABLE);
    assert_eq!(verbs("Step"), steps.collect());
    assert_eq!(verbs("Stage"), StageAction::NAMES.into());
}

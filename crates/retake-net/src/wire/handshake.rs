//! A client opens with its protocol version and its schema.

use retake::{Comparison, Schema, Value};

use super::kind;
use crate::predict::turn::Seat;
use crate::{DisconnectReason, Error};

const VERSION: u8 = 2;

/// The server's answer to a hello that it accepts.
#[derive(Clone, Copy)]
pub(crate) struct Welcome {
    pub owner: u64,
    pub seat: Seat,
    pub snapshots: bool,
}

impl Welcome {
    pub fn write(self) -> Vec<u8> {
        let head = [kind::WELCOME, self.snapshots.into()];
        [&head[..], &self.seat.number().to_le_bytes(), &self.owner.to_le_bytes()].concat()
    }

    pub fn read(body: &[u8]) -> Option<Self> {
        let (&[snapshots, low, high], owner) = body.split_first_chunk()?;
        Some(Self {
            owner: u64::from_le_bytes(owner.try_into().ok()?),
            seat: Seat::new(u16::from_le_bytes([low, high]))?,
            snapshots: snapshots != 0,
        })
    }
}

/// What must agree. Former names and the order of registration need not.
fn contract(schema: &Schema) -> Value {
    let description = schema.to_value();
    let part = |name| {
        let mut part = description.get(name).cloned().unwrap_or_default();
        if let Value::Struct(definitions) = &mut part {
            definitions.sort_by(|a, b| a.0.cmp(&b.0));
        }
        (name, part)
    };
    Value::fields(["tick_rate", "components", "events"].map(part))
}

pub(crate) fn hello(schema: &Schema) -> Vec<u8> {
    [&[kind::HELLO, VERSION], contract(schema).to_string().as_bytes()].concat()
}

pub(crate) fn check(hello: &[u8], schema: &Schema) -> Result<(), DisconnectReason> {
    let theirs = match hello {
        [VERSION, text @ ..] => serde_json::from_slice(text).map_err(Error::invalid)?,
        [other, ..] => {
            let reason =
                format!("the client has protocol version {other}, and the server {VERSION}");
            return Err(DisconnectReason::Incompatible(reason));
        }
        [] => return Err(Error::invalid("an empty hello").into()),
    };
    difference(&contract(schema), &theirs)
        .map_or(Ok(()), |reason| Err(DisconnectReason::Incompatible(reason)))
}

/// Says where two contracts first differ.
fn difference(server: &Value, client: &Value) -> Option<String> {
    let [server, client] = [server, client].map(comparable);
    let Some(mismatch) = Comparison::new().values([&server, &client]) else {
        // Rows are coded against their defaults bit for bit, and in the order of their fields.
        let reason = "the fields of a variant are in another order, or a default has another sign";
        return (server.to_string() != client.to_string()).then(|| reason.to_owned());
    };
    let path = format!("{:.200}", mismatch.field).replace(char::is_control, " ");
    Some(match mismatch.values.map(|value| value.map(|value| value.to_string())) {
        [Some(ours), Some(theirs)] => {
            format!("`{path}` is {ours:.200} on the server and {theirs:.200} on the client")
        }
        [Some(_), None] => format!("only the server has `{path}`"),
        [None, _] => format!("only the client has `{path}`"),
    })
}

/// A contract, a definition or a field, without former names and with its fields' order as a value.
fn comparable(description: &Value) -> Value {
    let Value::Struct(entries) = description else { return description.clone() };
    let mut kept = Vec::new();
    for (key, value) in entries {
        match (key.as_str(), value) {
            ("was", _) => {}
            ("key" | "of", _) => kept.push((key.clone(), comparable(value))),
            ("components" | "events" | "fields", Value::Struct(named)) => {
                let each = named.iter().map(|(name, value)| (name, comparable(value)));
                kept.push((key.clone(), Value::fields(each)));
                if key == "fields" {
                    let names: Vec<_> = named.iter().map(|(name, _)| name.as_str()).collect();
                    kept.push(("field_order".to_owned(), names.join(", ").into()));
                }
            }
            _ => kept.push((key.clone(), value.clone())),
        }
    }
    Value::Struct(kept)
}

#[cfg(test)]
mod tests {
    use retake::{Definition, Field, Type};

    use super::*;

    fn refusal(server: Vec<Field>, client: Vec<Field>) -> Option<String> {
        let [server, client] = [server, client].map(|fields| {
            Schema::builder().define_component(Definition::new("Body", fields)).build().unwrap()
        });
        check(&hello(&client)[1..], &server).err().map(|reason| reason.to_string())
    }

    #[test]
    fn all_that_the_coding_depends_on_must_agree_and_former_names_need_not() {
        let [x, was] = ["x", "was"].map(|name| Field::new(name, Type::F32));
        let mut renamed = x.clone();
        renamed.was.push("left".into());
        assert_eq!(refusal(vec![x.clone()], vec![renamed]), None);

        let extra = refusal(vec![x.clone()], vec![x.clone(), was.clone()]).unwrap();
        assert!(extra.ends_with("only the client has `components.Body.fields.was`"), "{extra}");
        let order = refusal(vec![x.clone(), was.clone()], vec![was, x.clone()]).unwrap();
        assert!(order.contains("`components.Body.field_order` is \"x, was\""), "{order}");

        let [plus, minus] = [0.0, -0.0].map(|zero| {
            let mut field = x.clone();
            field.default = Some(Value::F32(zero));
            vec![field]
        });
        assert!(refusal(plus, minus).is_some());
    }
}

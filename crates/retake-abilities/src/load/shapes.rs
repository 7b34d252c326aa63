//! How the parts of definitions that are not plain tables are written in TOML.

use retake::Audience;
use toml::de::DeValue;

use super::{Choice, Node, Read};
use crate::data::{Basis, Operation};
use crate::error::unknown;
use crate::{Bound, Fault, Lifetime, Magnitude, Modifier, Parameter, Step, Trigger};

type Entries<'a> = [(&'a str, Node<'a>)];

fn get<T: Read>(entries: &Entries<'_>, key: &str) -> Result<Option<T>, Fault> {
    entries.iter().find(|entry| entry.0 == key).map(|entry| entry.1.read()).transpose()
}

fn need<T: Read>(node: &Node<'_>, entries: &Entries<'_>, key: &str) -> Result<T, Fault> {
    get(entries, key)?.ok_or_else(|| node.fault(format!("it needs `{key}`")))
}

/// The one entry whose key is among `keys`.
fn one_of<'a, 'b>(
    node: &Node<'_>,
    entries: &'b Entries<'a>,
    keys: &[&str],
) -> Result<&'b (&'a str, Node<'a>), Fault> {
    match entries.iter().filter(|entry| keys.contains(&entry.0)).collect::<Vec<_>>()[..] {
        [entry] => Ok(entry),
        _ => Err(node.fault(format!("it needs exactly one of `{}`", keys.join("`, `")))),
    }
}

fn words<T: Choice>() -> Vec<&'static str> {
    T::WORDS.iter().map(|each| each.0).collect()
}

impl Choice for Audience {
    const WORDS: &[(&str, Self)] = &[
        ("all", Self::All),
        ("team", Self::Team),
        ("owner", Self::Owner),
        ("server", Self::Server),
    ];
}

/// A tag or a cue, as a list declares it.
pub(super) struct Declaration {
    pub name: String,
    pub audience: Option<Audience>,
}

impl Read for Declaration {
    fn read(node: &Node<'_>) -> Result<Self, Fault> {
        if !node.value.is_table() {
            return Ok(Self { name: node.read()?, audience: None });
        }
        let entries = node.entries(&["name", "audience"])?;
        Ok(Self { name: need(node, &entries, "name")?, audience: get(&entries, "audience")? })
    }
}

impl Read for Bound {
    fn read(node: &Node<'_>) -> Result<Self, Fault> {
        if node.value.is_str() {
            node.read().map(Self::Attribute)
        } else {
            node.read().map(Self::Constant)
        }
    }
}

impl Read for Lifetime {
    fn read(node: &Node<'_>) -> Result<Self, Fault> {
        match node.value.as_str() {
            Some("instant") => Ok(Self::Instant),
            Some("endless") => Ok(Self::Endless),
            Some(other) => Err(node.fault(
                unknown("duration", other, ["instant", "endless"]) + "; seconds are a number",
            )),
            None => node.read().map(Self::Seconds),
        }
    }
}

impl Read for Magnitude {
    fn read(node: &Node<'_>) -> Result<Self, Fault> {
        if !node.value.is_table() {
            return node.read::<f64>().map(Self::from);
        }
        let entries = node.entries(&[&words::<Basis>()[..], &["times", "plus"]].concat())?;
        let (basis, name) = one_of(node, &entries, &words::<Basis>())?;
        let magnitude = Self::of(
            Basis::from_word(basis).map_err(|reason| node.fault(reason))?,
            &name.read::<String>()?,
        );
        Ok(magnitude
            .times(get(&entries, "times")?.unwrap_or(1.0))
            .plus(get(&entries, "plus")?.unwrap_or(0.0)))
    }
}

impl Read for Modifier {
    fn read(node: &Node<'_>) -> Result<Self, Fault> {
        let entries = node.entries(&[&words::<Operation>()[..], &["attribute"]].concat())?;
        let (operation, magnitude) = one_of(node, &entries, &words::<Operation>())?;
        Ok(Self {
            attribute: need(node, &entries, "attribute")?,
            operation: Operation::from_word(operation).map_err(|reason| node.fault(reason))?,
            magnitude: magnitude.read()?,
        })
    }
}

impl Read for Trigger {
    fn read(node: &Node<'_>) -> Result<Self, Fault> {
        let keys = ["event", "tag_added", "tag_removed", "below", "above", "attribute"];
        let entries = node.entries(&keys)?;
        let (key, value) = one_of(node, &entries, &keys[..5])?;
        let attribute = || need::<String>(node, &entries, "attribute");
        Ok(match *key {
            "below" => Self::below(&attribute()?, value.read()?),
            "above" => Self::above(&attribute()?, value.read()?),
            _ if entries.len() > 1 => {
                return Err(node.fault("`attribute` goes with `below` or `above`"));
            }
            "event" => Self::event(&value.read::<String>()?),
            "tag_added" => Self::tag_added(&value.read::<String>()?),
            _ => Self::tag_removed(&value.read::<String>()?),
        })
    }
}

impl Read for Parameter {
    fn read(node: &Node<'_>) -> Result<Self, Fault> {
        match node.value {
            DeValue::String(_) => node.read().map(Self::Text),
            DeValue::Boolean(_) => node.read().map(Self::Flag),
            DeValue::Integer(_) | DeValue::Float(_) => node.read().map(Self::Number),
            _ => Err(node.expected("a number, a name, true or false")),
        }
    }
}

impl Read for Step {
    fn read(node: &Node<'_>) -> Result<Self, Fault> {
        let entries = node.table()?;
        let step = Self::new(&need::<String>(node, &entries, "do")?);
        let mut parameters = entries.iter().filter(|entry| entry.0 != "do");
        parameters
            .try_fold(step, |step, (key, value)| Ok(step.with(key, value.read::<Parameter>()?)))
    }
}

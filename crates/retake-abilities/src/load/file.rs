//! What one file of a rulebook may hold.

use std::collections::BTreeMap;
use std::fmt;

use retake::Audience;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::reader::{Misread, read};
use super::{RulebookBuilder, check, define, restrict};
use crate::error::shorten;
use crate::{Fault, Magnitude, Parameter, Stealth, Step};

/// Each definition is read on its own, so that a mistake in one does not hide those in the others.
type Section = BTreeMap<String, Parameter>;

/// A file of a rulebook for `retake-abilities`. Times are in seconds.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "Retake rulebook"))]
#[serde(default, deny_unknown_fields)]
pub(super) struct File {
    /// Numbers that effects change, by name.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, crate::Attribute>"))]
    attributes: Section,
    /// Changes to an entity, by name.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, crate::Effect>"))]
    effects: Section,
    /// What actors can do, by name.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, crate::Ability>"))]
    abilities: Section,
    /// Declares tags. `state.frozen` declares `state` too.
    tags: Vec<Declaration>,
    /// Declares sounds and visuals.
    cues: Vec<Declaration>,
    /// Declares what actors can be sent.
    events: Vec<String>,
    /// Declares the numbers that a running ability can carry.
    values: Vec<String>,
    /// What a hit passes through.
    damage: Option<DamageSection>,
    stealth: Option<Stealth>,
    /// Defaults for the abilities that have buttons.
    input: Option<InputSection>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(deny_unknown_fields)]
struct DamageSection {
    /// The stages, in order.
    #[cfg_attr(test, schemars(with = "Vec<super::json_schema::Stage>"))]
    stages: Vec<Step>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(deny_unknown_fields)]
struct InputSection {
    /// How long a press is remembered, if it comes before its ability is ready.
    buffer: Magnitude,
}

/// A name, or a table that gives it an audience.
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(untagged))]
enum Declaration {
    Name(String),
    Table(Restricted),
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(deny_unknown_fields)]
struct Restricted {
    name: String,
    #[serde(default, deserialize_with = "crate::data::read_audience")]
    #[cfg_attr(test, schemars(with = "crate::data::AudienceName"))]
    audience: Option<Audience>,
}

impl<'de> Deserialize<'de> for Declaration {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(DeclarationVisitor)
    }
}

struct DeclarationVisitor;

impl<'de> Visitor<'de> for DeclarationVisitor {
    type Value = Declaration;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name in quotes")
    }

    fn visit_str<E>(self, name: &str) -> Result<Declaration, E> {
        Ok(Declaration::Name(name.to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Declaration, A::Error> {
        Restricted::deserialize(MapAccessDeserializer::new(entries)).map(Declaration::Table)
    }
}

fn fault(path: &str, Misread { path: within, reason }: Misread) -> Fault {
    let path = [path, &within].concat();
    Fault { place: None, path: path.strip_prefix('.').unwrap_or(&path).to_owned(), reason }
}

impl RulebookBuilder {
    /// Its faults have yet to be given their lines.
    pub(super) fn add_file(mut self, root: &Parameter) -> Self {
        let file: File = match read(root) {
            Ok(file) => file,
            Err(misread) => {
                self.faults.push(fault("", misread));
                return self;
            }
        };
        let Self { contents, faults, .. } = &mut self;
        add_section("attributes", file.attributes, &mut contents.attributes, faults);
        add_section("effects", file.effects, &mut contents.effects, faults);
        add_section("abilities", file.abilities, &mut contents.abilities, faults);
        let mut checked = |key: &str, index: usize, name: String| {
            let path = format!("{key}[{index}]");
            faults.extend(check::name(&name).err().map(|reason| Fault {
                place: None,
                path,
                reason,
            }));
            name
        };
        for (key, declarations, names, audiences) in [
            ("tags", file.tags, &mut contents.tags, &mut contents.tag_audiences),
            ("cues", file.cues, &mut contents.cues, &mut contents.cue_audiences),
        ] {
            for (index, declaration) in declarations.into_iter().enumerate() {
                let Restricted { name, audience } = match declaration {
                    Declaration::Name(name) => Restricted { name, audience: None },
                    Declaration::Table(restricted) => restricted,
                };
                if let Some(audience) = audience {
                    restrict(audiences, &name, audience);
                }
                names.insert(checked(key, index, name));
            }
        }
        for (key, declared, names) in [
            ("events", file.events, &mut contents.events),
            ("values", file.values, &mut contents.values),
        ] {
            names.extend(
                declared.into_iter().enumerate().map(|(index, it)| checked(key, index, it)),
            );
        }
        if let Some(damage) = file.damage {
            self = self.damage_stages(damage.stages);
        }
        if let Some(stealth) = file.stealth {
            self = self.stealth(stealth);
        }
        if let Some(input) = file.input {
            self = self.input_buffer(input.buffer);
        }
        self
    }
}

fn add_section<T: DeserializeOwned>(
    key: &str,
    section: Section,
    into: &mut BTreeMap<String, T>,
    faults: &mut Vec<Fault>,
) {
    for (name, value) in section {
        let definition = read(&value).map_err(|mut misread| {
            // TOML reads `[effects.fire.big]` as the key `big` of `fire`.
            if let Parameter::Table(keys) = &value
                && let Some(Parameter::Table(_)) = misread.path.get(1..).and_then(|it| keys.get(it))
                && misread.reason.starts_with("unknown key")
            {
                misread.reason += "; a name with dots needs quotes";
            }
            fault(&format!("{key}.{}", shorten(&name)), misread)
        });
        faults.extend(definition.and_then(|definition| define(into, key, &name, definition)).err());
    }
}

//! What a rulebook adds to a schema.

use std::collections::BTreeSet;

use retake::{Audience, Definition, Field, SchemaBuilder, Type};

use crate::contents::Contents;
use crate::state::{AUDIENCES, Cues, Parted, RULEBOOK, attribute_definition, describe_last_cues};
use crate::{
    Abilities, Activated, Effects, Origin, Rejected, Rulebook, Stopped, Tags, TriggerLoop,
};

impl Rulebook {
    /// Adds the components and events that abilities use to a schema.
    ///
    /// It also adds a checksum of each definition, so a client whose rulebook differs from the
    /// server's fails the handshake, which names the definition.
    pub fn describe(&self, mut schema: SchemaBuilder) -> SchemaBuilder {
        let rules = &*self.contents;
        for (name, attribute) in &rules.attributes {
            schema = schema.define_component(attribute_definition(name, attribute));
        }
        schema = schema
            .define_component(rules.checksums())
            .component::<Abilities>()
            .component::<Effects>()
            .component::<Tags>()
            .component::<Cues>()
            .component::<Origin>()
            .event::<Activated>()
            .event::<Rejected>()
            .event::<Stopped>()
            .event::<TriggerLoop>();
        for audience in rules.audiences() {
            schema = Abilities::describe_part(schema, audience);
            schema = Effects::describe_part(schema, audience);
            schema = Tags::describe_part(schema, audience);
            schema = Cues::describe_part(schema, audience);
            if !rules.cues.is_empty() {
                schema = describe_last_cues(schema, audience);
            }
        }
        match rules.hidden_abilities() {
            Some(definition) => schema.define_component(definition),
            None => schema,
        }
    }
}

impl Contents {
    /// Those that an effect, a tag or a cue can have.
    fn audiences(&self) -> BTreeSet<Audience> {
        let declared = self.tag_audiences.values().chain(self.cue_audiences.values()).copied();
        declared
            .chain(self.effects.values().map(|effect| effect.audience))
            .chain(self.abilities.values().filter_map(|ability| ability.audience))
            .chain([Audience::All])
            .collect()
    }

    /// Has a field for each definition, whose default is its checksum.
    ///
    /// Replays store these, so the text of a definition must stay the same from release to release.
    /// A key that was added later is thus left out of it while it has its default.
    pub fn checksums(&self) -> Definition {
        let mut fields = Vec::new();
        let mut add = |what: &str, name: &str, text: String| {
            let checksum = crc32fast::hash(text.as_bytes());
            fields.push(Field::new(format!("{what} {name}"), Type::U64).default(checksum));
        };
        for (name, attribute) in &self.attributes {
            add("attribute", name, format!("{attribute:?}"));
        }
        for (name, effect) in &self.effects {
            add("effect", name, format!("{effect:?}").replacen(", audience: All", "", 1));
        }
        for (name, ability) in &self.abilities {
            // Instructions have the defaults of custom steps filled in.
            let text = format!("{:?}", (ability, self.programs.get(name)));
            add("ability", name, text.replacen(", audience: None", "", 1));
        }
        for name in &self.tags {
            add("tag", name, format!("{:?}", self.tag_audience(name)));
        }
        for (name, audience) in &self.cue_audiences {
            add("cue", name, format!("{audience:?}"));
        }
        Definition::new(RULEBOOK, fields)
    }

    /// Tells servers and filters, which know no rulebook, whom to keep an ability's name from.
    fn hidden_abilities(&self) -> Option<Definition> {
        let hidden = self.abilities.iter().filter(|each| each.1.announced_to() != Audience::All);
        let fields: Vec<_> = hidden
            .map(|(name, ability)| Field::new(name, Type::Bool).audience(ability.announced_to()))
            .collect();
        (!fields.is_empty()).then(|| Definition::new(AUDIENCES, fields))
    }
}

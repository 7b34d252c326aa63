//! What a rulebook adds to a schema.

use std::collections::BTreeSet;

use retake::{Audience, Definition, Field, SchemaBuilder, Type};

use crate::contents::Contents;
use crate::state::{
    AUDIENCES, Cues, DetailsOfEffects, DetailsOfSlots, Hidden, Part, PredictableChance,
    SecretChance, attribute_definition, describe_last_cues,
};
use crate::{
    Abilities, Activated, Effects, Hit, Origin, Rejected, Rulebook, Stopped, Tags, Team,
    TriggerLoop,
};

impl Rulebook {
    /// Adds the components and events that abilities use to a schema.
    ///
    /// It also adds a checksum of each definition, so a client that would predict by other rules
    /// than the server's fails the handshake, which names the definition.
    pub fn describe(&self, mut schema: SchemaBuilder) -> SchemaBuilder {
        let rules = &*self.contents;
        for (name, attribute) in &rules.attributes {
            schema = schema.define_component(attribute_definition(name, attribute));
        }
        schema = schema
            .define_component(rules.checksums())
            .define_component(rules.agreements())
            .component::<Abilities>()
            .component::<Effects>()
            .component::<Tags>()
            .component::<Cues>()
            .component::<Origin>()
            .component::<DetailsOfSlots>()
            .component::<DetailsOfEffects>()
            .component::<Team>()
            .component::<Hidden>()
            .component::<PredictableChance>()
            .component::<SecretChance>()
            .event::<Activated>()
            .event::<Rejected>()
            .event::<Stopped>()
            .event::<TriggerLoop>()
            .event::<Hit>();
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

    /// Tells servers and filters, which know no rulebook, whom to keep an ability's name from.
    fn hidden_abilities(&self) -> Option<Definition> {
        let hidden = self.abilities.iter().filter(|each| each.1.announced_to() != Audience::All);
        let fields: Vec<_> = hidden
            .map(|(name, ability)| Field::new(name, Type::Bool).audience(ability.announced_to()))
            .collect();
        (!fields.is_empty()).then(|| Definition::new(AUDIENCES, fields))
    }
}

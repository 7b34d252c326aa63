//! Checksums that tell whether two builds' definitions mean the same.

mod agreement;
mod first_release;
mod meaning;

use retake::{Definition, Field, Type};
use serde::Serialize;

use crate::contents::Contents;
use crate::state::RULEBOOK;
use meaning::checksum;

impl Contents {
    /// Has a field for each definition, whose default is its checksum. Replays store these.
    pub fn checksums(&self) -> Definition {
        let attributes = self.attributes.iter().map(|(name, it)| ("attribute", name, checksum(it)));
        let effects = self.effects.iter().map(|(name, it)| ("effect", name, checksum(it)));
        let abilities = self
            .abilities
            .keys()
            .map(|name| ("ability", name, self.ability_checksum(name, &self.programs[name])));
        let tags = self.tags.iter().map(|name| {
            ("tag", name, checksum(&self.tag_audience(name).map_or("", |audience| audience.name())))
        });
        let cues = self.cue_audiences.iter().map(|(name, it)| ("cue", name, checksum(&it.name())));
        let all = attributes.chain(effects).chain(abilities).chain(tags).chain(cues);
        let field =
            |(what, name, sum)| Field::new(format!("{what} {name}"), Type::U64).default(sum);
        Definition::new(RULEBOOK, all.map(field).collect::<Vec<_>>())
    }

    /// Its instructions stand for its steps, as they have the defaults filled in.
    fn ability_checksum(&self, name: &str, program: &[impl Serialize]) -> u64 {
        let ability = &self.abilities[name];
        let keys = crate::Ability { steps: Vec::new(), ..ability.clone() };
        checksum(&(keys.policy(ability.network_policy()), program))
    }
}

//! Taking control of a replay that may have been recorded under other rules.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use retake::{Definition, Entity, MissingState, Player, Value, World};

use crate::data::Instruction;
use crate::error::shorten;
use crate::state::{RULEBOOK, is_described};
use crate::{Abilities, Effects, Error, ErrorKind, Parameter, Result, Rulebook};

/// A game that goes on from a replay.
#[derive(Debug)]
#[non_exhaustive]
pub struct Takeover {
    /// The live world.
    pub world: World,
    /// What is under way in it and is no longer defined as it was, in order of entity.
    pub changed_rules: Vec<RuleChange>,
}

/// A definition that changed while an entity was using it.
///
/// What has changed goes on by the new rules, from the step or the period that it had reached.
/// What was removed stays as it is, and does nothing more.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct RuleChange {
    /// The actor of the running ability, or the entity that the effect is on.
    pub entity: Entity,
    /// What the definition is to that entity.
    pub kind: RuleKind,
    /// The name of the ability or the effect.
    pub name: String,
    /// Whether the rulebook no longer has it at all.
    pub removed: bool,
}

/// What a definition is to the entity of a [`RuleChange`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum RuleKind {
    /// An ability that it is running.
    RunningAbility,
    /// An effect that a step of such an ability applies.
    AppliedEffect,
    /// A lasting effect that is on it.
    ActiveEffect,
}

impl Rulebook {
    /// Does what [`Player::take_control`] does, and reports the rules that changed under a running
    /// ability or a lasting effect. The player must read through this rulebook's schema.
    pub fn take_control(&self, player: &Player) -> Result<Takeover> {
        self.take_control_accepting(player, |_| false)
    }

    /// The same, for [`Player::take_control_accepting`].
    pub fn take_control_accepting(
        &self,
        player: &Player,
        accepted: impl FnMut(&MissingState) -> bool,
    ) -> Result<Takeover> {
        let current = self.contents.checksums();
        let current = checksums(&current);
        let described = player.world().schema().component(RULEBOOK).map(checksums);
        if !is_described(player.world()) || described.ok().as_ref() != Some(&current) {
            let reason = "the player's schema was not described by this rulebook";
            return Err(Error::new(ErrorKind::Schema, reason));
        }
        let world = player.take_control_accepting(accepted)?;
        let recorded =
            player.replay().schema().component(RULEBOOK).map(checksums).unwrap_or_default();
        let changed_rules = self.changes_in(&world, &recorded, &current);
        Ok(Takeover { world, changed_rules })
    }

    fn changes_in(
        &self,
        world: &World,
        recorded: &Checksums,
        current: &Checksums,
    ) -> Vec<RuleChange> {
        let mut changes = BTreeSet::new();
        for entity in world.entities().map(|info| info.id) {
            let mut compare = |kind, name: &str| {
                let key = match kind {
                    RuleKind::RunningAbility => format!("ability {name}"),
                    RuleKind::AppliedEffect | RuleKind::ActiveEffect => format!("effect {name}"),
                };
                let removed = !current.contains_key(&*key);
                let is_same = recorded.get(&*key).is_some_and(|old| {
                    current.get(&*key) == Some(old)
                        || self.contents.first_release_checksum(&key) == Some(*old)
                });
                if removed || !is_same {
                    changes.insert(RuleChange { entity, kind, name: name.to_owned(), removed });
                }
            };
            let slots = Abilities::of(world, entity).slots;
            for (name, _) in slots.iter().filter(|(_, slot)| slot.running.is_some()) {
                compare(RuleKind::RunningAbility, name);
                for step in self.contents.programs.get(name).into_iter().flatten() {
                    if let Some(effect) = step.applied_effect() {
                        compare(RuleKind::AppliedEffect, effect);
                    }
                }
            }
            for effect in Effects::of(world, entity).iter() {
                compare(RuleKind::ActiveEffect, &effect.name);
            }
        }
        changes.into_iter().collect()
    }
}

impl Instruction {
    /// A game's own step is taken to apply the effect that its parameter `effect` names.
    fn applied_effect(&self) -> Option<&str> {
        match self {
            Self::Apply { effect, .. } => Some(effect),
            Self::Custom { parameters, .. } => match parameters.get("effect")? {
                Parameter::Text(effect) => Some(effect),
                _ => None,
            },
            _ => None,
        }
    }
}

/// By field name, such as `ability dash`.
type Checksums<'a> = BTreeMap<&'a str, u64>;

fn checksums(rulebook: &Definition) -> Checksums<'_> {
    let checksum = |default: &Value| default.to_integer().ok();
    let fields = rulebook.fields.iter();
    fields.filter_map(|field| Some((&*field.name, checksum(field.default.as_ref()?)?))).collect()
}

impl fmt::Display for RuleChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, role) = match self.kind {
            RuleKind::RunningAbility => ("ability", "it is running"),
            RuleKind::AppliedEffect => ("effect", "a running ability applies"),
            RuleKind::ActiveEffect => ("effect", "is on it"),
        };
        let fate = if self.removed { "was removed" } else { "has changed" };
        let name = shorten(&self.name);
        write!(f, "entity {}: the {what} `{name}`, which {role}, {fate}", self.entity)
    }
}

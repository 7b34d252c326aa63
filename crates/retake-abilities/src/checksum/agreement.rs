//! The parts of the rules that a client predicts by, which the handshake compares.

use std::collections::BTreeSet;

use retake::{Audience, Definition, Field, Type};
use serde::Serialize;

use super::meaning::checksum;
use crate::contents::Contents;
use crate::data::{Instruction, Pool, Who};
use crate::{
    Ability, Attribute, Condition, Damage, Effect, Expiry, Lifetime, Magnitude, Modifier,
    NetworkPolicy, Stealth,
};

/// The component that no entity has, with a field for each definition that a client goes by.
const PREDICTION: &str = "abilities:Prediction";
/// The handshake's roles: it must be equal where both ends have it, or both must have it too.
const AGREED: &str = "agreed";
const REQUIRED: &str = "required";

impl Contents {
    pub fn agreements(&self) -> Definition {
        let mut fields = Vec::new();
        let mut add = |what: &str, name: &str, role: &str, sum: u64| {
            fields.push(Field::new(format!("{what} {name}"), Type::U64).default(sum).role(role));
        };
        for (name, attribute) in &self.attributes {
            if attribute.audience != Audience::Server {
                let limits = Attribute { base: 0.0, role: None, ..attribute.clone() };
                add("attribute", name, AGREED, checksum(&limits));
            }
        }
        let applied = self.effects_that_clients_apply();
        for (name, effect) in self.effects.iter().filter(|it| it.1.audience != Audience::Server) {
            if effect.predicted && applied.contains(&**name) {
                add("effect", name, REQUIRED, checksum(effect));
            } else if effect.duration != Lifetime::Instant {
                let is_felt = effect.predicted || !effect.modifiers.is_empty();
                let role = if is_felt { REQUIRED } else { AGREED };
                add("effect", name, role, checksum(&as_received(effect)));
            }
        }
        for (name, ability) in &self.abilities {
            if self.client_runs(name, ability) {
                add(
                    "ability",
                    name,
                    REQUIRED,
                    self.ability_checksum(name, &self.as_predicted(name)),
                );
            } else if ability.audience != Some(Audience::Server) {
                // A server fails on the name of a button that it lacks.
                let role = if ability.trigger.is_none() { REQUIRED } else { AGREED };
                let outline = Ability {
                    buffer: ability.buffer.clone(),
                    recast_of: ability.recast_of.clone(),
                    ..Ability::new().policy(ability.network_policy())
                };
                add("ability", name, role, checksum(&outline));
            }
        }
        for (name, audience) in &self.tag_audiences {
            if *audience != Audience::Server {
                add("tag", name, AGREED, checksum(&audience.name()));
            }
        }
        if self.clients_run_stages(&applied) && !self.stages.is_empty() {
            add("damage", "stages", REQUIRED, checksum(&self.stages));
        }
        if self.stealth != Stealth::new() {
            add("stealth", "tags", REQUIRED, checksum(&self.stealth));
        }
        Definition::new(PREDICTION, fields)
    }

    /// Whether an owner's client runs any of an ability in its predicted world.
    fn client_runs(&self, name: &str, ability: &Ability) -> bool {
        match ability.network_policy() {
            NetworkPolicy::Predicted | NetworkPolicy::Compensated => true,
            NetworkPolicy::ServerInitiated => {
                !ability.wind_up.is_zero() || self.programs[name].iter().any(Instruction::may_wait)
            }
            NetworkPolicy::ServerOnly | NetworkPolicy::LocalOnly => false,
        }
    }

    /// An ability's instructions, with no word of how hard it hits others.
    fn as_predicted(&self, name: &str) -> Vec<Predicted<'_>> {
        let program = &self.programs[name];
        let may_hit_actor = may_target_actor(program);
        let steps = program.iter().map(|step| match step {
            Instruction::Hit { tags, to, .. } if *to != Some(Who::Actor) && !may_hit_actor => {
                Predicted::HitOnOthers(tags)
            }
            _ => Predicted::Whole(step),
        });
        steps.collect()
    }

    fn programs_that_clients_run(&self) -> impl Iterator<Item = &Vec<Instruction>> {
        let abilities = self.abilities.iter().filter(|it| self.client_runs(it.0, it.1));
        abilities.map(|(name, _)| &self.programs[name])
    }

    /// Those that a client may apply to its own actor, by a step or by an aura.
    fn effects_that_clients_apply(&self) -> BTreeSet<&str> {
        let mut applied = BTreeSet::new();
        for program in self.programs_that_clients_run() {
            let targets_actor = may_target_actor(program);
            applied.extend(program.iter().filter_map(|step| match step {
                Instruction::Apply { effect, to, .. } if *to == Who::Actor || targets_actor => {
                    Some(&**effect)
                }
                _ => None,
            }));
        }
        let auras = self.effects.values().filter_map(|effect| effect.aura.as_ref());
        applied.extend(auras.filter(|it| it.include_self).filter_map(|it| it.effect.as_deref()));
        applied
    }

    /// Whether a client takes any hit through the damage stages, or draws chances for one.
    fn clients_run_stages(&self, applied: &BTreeSet<&str>) -> bool {
        let hits_own = |(name, effect): (&String, &Effect)| {
            let is_run = effect.period.is_some() || applied.contains(&**name);
            effect.hit.is_some() && effect.is_predicted() && is_run
        };
        let hits_actor = |program: &Vec<Instruction>| {
            let targets_actor = may_target_actor(program);
            program.iter().any(|step| {
                matches!(step, Instruction::Hit { to, .. } if targets_actor || *to == Some(Who::Actor))
            })
        };
        let mut conditions = self.stages.iter().filter_map(|stage| stage.filter.r#if.as_ref());
        self.effects.iter().any(hits_own)
            || self.programs_that_clients_run().any(hits_actor)
            || conditions.any(is_predictable)
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Predicted<'a> {
    Whole(&'a Instruction),
    HitOnOthers(&'a [String]),
}

fn may_target_actor(program: &[Instruction]) -> bool {
    program.iter().any(|step| {
        matches!(step, Instruction::Targets(it) if it.from == Pool::Actor || it.include_self)
    })
}

fn is_predictable(condition: &Condition) -> bool {
    let mut within = condition.all.iter().chain(&condition.any).chain(&condition.none);
    condition.predictable || within.any(is_predictable)
}

/// What a client goes by of a lasting effect that the server applied, and sent with its numbers.
fn as_received(effect: &Effect) -> Effect {
    let if_followed = |it: &Magnitude| if it.follows() { it.clone() } else { Magnitude::default() };
    let modifiers = effect.modifiers.iter();
    let modifiers =
        modifiers.map(|it| Modifier { magnitude: if_followed(&it.magnitude), ..it.clone() });
    let outline = Effect {
        strongest: effect.strongest.clone(),
        aura: effect.aura.clone().filter(|aura| aura.include_self),
        ..Effect::new()
    }
    .modifiers(modifiers)
    .immunity(&effect.immunity)
    .predicted(effect.predicted)
    .audience(effect.audience);
    if !effect.predicted {
        return Effect { period: effect.period.as_ref().map(|_| 1.into()), ..outline };
    }
    let restarts = effect.stacking.as_ref().is_some_and(|it| it.expiry == Expiry::One);
    let goes_by_duration = restarts || effect.duration.seconds().is_some_and(Magnitude::follows);
    Effect {
        period: effect.period.clone(),
        duration: if goes_by_duration { effect.duration.clone() } else { Lifetime::Endless },
        hit: effect.hit.clone().map(|hit| Damage { amount: if_followed(&hit.amount), ..hit }),
        shield: effect.shield.clone().map(|shield| shield.amount(0)),
        ..outline
    }
    .tags(&effect.tags)
    .lasts_while(&effect.lasts_while)
    .grants_tags(&effect.grants_tags)
    .grants_abilities(&effect.grants_abilities)
}

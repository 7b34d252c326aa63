//! The parts of the rules that a client predicts by, which the handshake compares.

use std::collections::BTreeSet;

use retake::{Audience, Definition, Field, Type};

use super::meaning::checksum;
use crate::contents::Contents;
use crate::data::{Instruction, Pool, Who};
use crate::{Ability, Attribute, Effect, Expiry, Lifetime, Modifier, NetworkPolicy};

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
                add("ability", name, REQUIRED, self.ability_checksum(name));
            } else if ability.audience != Some(Audience::Server) {
                // A server fails on the name of a button that it lacks.
                let role = if ability.trigger.is_none() { REQUIRED } else { AGREED };
                add("ability", name, role, checksum(&ability.network_policy()));
            }
        }
        for (name, audience) in &self.tag_audiences {
            if *audience != Audience::Server {
                add("tag", name, AGREED, checksum(&audience.name()));
            }
        }
        Definition::new(PREDICTION, fields)
    }

    /// Whether an owner's client runs any of an ability in its predicted world.
    fn client_runs(&self, name: &str, ability: &Ability) -> bool {
        match ability.network_policy() {
            NetworkPolicy::Predicted | NetworkPolicy::Compensated => true,
            NetworkPolicy::ServerInitiated => {
                ability.wind_up > 0.0 || self.programs[name].iter().any(Instruction::may_wait)
            }
            NetworkPolicy::ServerOnly | NetworkPolicy::LocalOnly => false,
        }
    }

    /// Those that a step which a client runs may apply to its own actor.
    fn effects_that_clients_apply(&self) -> BTreeSet<&str> {
        let mut applied = BTreeSet::new();
        for (name, _) in self.abilities.iter().filter(|it| self.client_runs(it.0, it.1)) {
            let program = &self.programs[name];
            let targets_actor = program.iter().any(
                |step| matches!(step, Instruction::Targets(chosen) if chosen.from == Pool::Actor),
            );
            applied.extend(program.iter().filter_map(|step| match step {
                Instruction::Apply { effect, to, .. } if *to == Who::Actor || targets_actor => {
                    Some(&**effect)
                }
                _ => None,
            }));
        }
        applied
    }
}

/// What a client goes by of a lasting effect that the server applied, and sent with its numbers.
fn as_received(effect: &Effect) -> Effect {
    let modifiers =
        effect.modifiers.iter().map(|each| Modifier { magnitude: 0.into(), ..each.clone() });
    let outline = Effect::new()
        .modifiers(modifiers)
        .immunity(&effect.immunity)
        .predicted(effect.predicted)
        .audience(effect.audience);
    if !effect.predicted {
        return Effect { period: effect.period.map(|_| 1.0), ..outline };
    }
    let restarts = effect.stacking.as_ref().is_some_and(|it| it.expiry == Expiry::One);
    Effect {
        period: effect.period,
        duration: if restarts { effect.duration } else { Lifetime::Endless },
        ..outline
    }
    .tags(&effect.tags)
    .lasts_while(&effect.lasts_while)
    .grants_tags(&effect.grants_tags)
    .grants_abilities(&effect.grants_abilities)
}

impl Instruction {
    fn may_wait(&self) -> bool {
        matches!(
            self,
            Self::Wait { .. }
                | Self::WaitRelease { .. }
                | Self::WaitEvent { .. }
                | Self::Custom { .. }
        )
    }
}

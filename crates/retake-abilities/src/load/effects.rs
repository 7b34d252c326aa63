//! Checks an effect.

use retake::Audience;

use super::checker::{COUNTS, Checker, SIZES, SOME_SECONDS, VALUES};
use crate::contents::NameKind;
use crate::data::Operation;
use crate::{Aura, Effect, Expiry, Lifetime, Magnitude};

impl Checker<'_> {
    /// `lingers` if an aura gives it, so that its duration only starts when that is left.
    pub fn effect(&mut self, effect: &Effect, lingers: bool) {
        let Effect {
            tags, requires, blocked_by, lasts_while, grants_tags, immunity, dispels, ..
        } = effect;
        self.names(
            NameKind::Tag,
            &[
                ("tags", tags),
                ("requires", requires),
                ("blocked_by", blocked_by),
                ("dispels", dispels),
            ],
        );
        self.names(
            NameKind::Tag,
            &[("lasts_while", lasts_while), ("grants_tags", grants_tags), ("immunity", immunity)],
        );
        self.names(NameKind::Ability, &[("grants_abilities", &effect.grants_abilities)]);
        for (index, name) in effect.grants_abilities.iter().enumerate() {
            let ability = self.contents.abilities.get(name);
            let owner_knows = ability.is_some_and(|it| it.audience != Some(Audience::Server));
            self.require(
                effect.audience != Audience::Server || !owner_knows,
                &format!("grants_abilities[{index}]"),
                "its owner would see this grant: give the ability the audience `server` too",
            );
        }
        self.names(NameKind::Cue, &[("cues", &effect.cues)]);
        let lasting = [
            ("period", effect.period.is_some()),
            ("stacking", effect.stacking.is_some()),
            ("lasts_while", !lasts_while.is_empty()),
            ("grants_tags", !grants_tags.is_empty()),
            ("grants_abilities", !effect.grants_abilities.is_empty()),
            ("immunity", !immunity.is_empty()),
            ("shield", effect.shield.is_some()),
            ("aura", effect.aura.is_some()),
            ("strongest", effect.strongest.is_some()),
        ];
        for (key, set) in lasting.into_iter().filter(|_| effect.duration == Lifetime::Instant) {
            self.require(!set, key, "it needs a `duration`");
        }
        self.optional("duration", &effect.duration.seconds().cloned(), SOME_SECONDS);
        self.optional("period", &effect.period, SOME_SECONDS);
        self.optional_name("strongest", NameKind::Tag, &effect.strongest);
        if let Some(stacking) = &effect.stacking {
            self.count("stacking.limit", &stacking.limit, COUNTS);
        }
        let times = [effect.duration.seconds(), effect.period.as_ref()].map(|it| it?.constant());
        if let [Some(seconds), Some(period)] = times {
            let comes = period <= seconds || effect.stacking.is_some() || lingers;
            self.require(comes, "period", "it is longer than the `duration`, so it never comes");
        }
        self.modifiers(effect);
        self.hit_and_shield(effect);
        if let Some(aura) = &effect.aura {
            self.aura(aura, effect.audience);
        }
    }

    fn modifiers(&mut self, effect: &Effect) {
        let changes_base = effect.duration == Lifetime::Instant || effect.period.is_some();
        let stacks = effect.stacking.as_ref().map_or(Some(1.0), |it| it.limit.constant());
        for (index, modifier) in effect.modifiers.iter().enumerate() {
            let attribute = &modifier.attribute;
            self.name(&format!("modifiers[{index}].attribute"), NameKind::Attribute, attribute);
            let key = format!("modifiers[{index}].{}", modifier.operation.key());
            self.magnitude(&key, &modifier.magnitude, VALUES);
            self.follows_only_if_lasting(&key, &modifier.magnitude, effect);
            if let Some(stacks) = stacks
                && changes_base
                && modifier.operation == Operation::Add
            {
                for amount in modifier.magnitude.plain_numbers() {
                    self.change(&key, attribute, amount * stacks);
                }
            }
        }
    }

    fn follows_only_if_lasting(&mut self, key: &str, magnitude: &Magnitude, effect: &Effect) {
        let can_follow = !magnitude.follows() || effect.duration != Lifetime::Instant;
        self.require(can_follow, key, "an instant effect has no time to `follow` in");
    }

    pub fn hit(&mut self, key: &str, amount: &Magnitude, tags: &[String]) {
        self.magnitude(&format!("{key}.amount"), amount, SIZES);
        self.names(NameKind::Tag, &[(&format!("{key}.tags"), tags)]);
        self.require(self.has_stages, key, "a hit needs the rulebook to have `damage.stages`");
    }

    fn hit_and_shield(&mut self, effect: &Effect) {
        if let Some(hit) = &effect.hit {
            self.hit("hit", &hit.amount, &hit.tags);
            self.require(!hit.amount.is_zero(), "hit", "it needs an `amount`");
            self.follows_only_if_lasting("hit.amount", &hit.amount, effect);
            let is_dealt = effect.duration == Lifetime::Instant || effect.period.is_some();
            self.require(is_dealt, "hit", "in a lasting effect it needs a `period`");
        }
        let Some(shield) = &effect.shield else { return };
        self.magnitude("shield.amount", &shield.amount, SIZES);
        self.require(!shield.amount.is_zero(), "shield", "it needs an `amount`");
        self.names(NameKind::Tag, &[("shield.against", &shield.against)]);
        self.require(
            !shield.amount.follows(),
            "shield.amount",
            "a pool is filled once, so it cannot `follow`",
        );
        let goes_whole = effect.stacking.as_ref().is_none_or(|it| it.expiry == Expiry::All);
        self.require(
            goes_whole,
            "stacking.expiry",
            "a shield's stacks are one pool, which ends whole",
        );
        self.require(effect.strongest.is_none(), "strongest", "shields are used one after another");
        let reason = "it needs a `shields` among `damage.stages`";
        self.require(self.has_shield_stage, "shield", reason);
    }

    fn aura(&mut self, aura: &Aura, audience: Audience) {
        self.require(aura.effect.is_some(), "aura", "it needs `effect`");
        self.require(aura.radius.is_some(), "aura", "it needs `radius`");
        self.optional_name("aura.effect", NameKind::Effect, &aura.effect);
        self.optional("aura.radius", &aura.radius, SIZES);
        self.optional_name("aura.with", NameKind::Tag, &aura.with);
        self.optional_name("aura.without", NameKind::Tag, &aura.without);
        let effects = &self.contents.effects;
        let Some(given) = aura.effect.as_ref().and_then(|name| effects.get(name)) else { return };
        for (is_wrong, reason) in [
            (
                given.duration == Lifetime::Instant,
                "it must last: make it `endless`, with a `period` to repeat",
            ),
            (
                given.stacking.is_some(),
                "it cannot have `stacking`: `strongest` keeps auras from adding up",
            ),
            (given.aura.is_some(), "it cannot have an aura of its own"),
            (given.shield.is_some(), "it cannot be a shield, which would be filled on every tick"),
            (
                audience == Audience::Server && given.is_predicted(),
                "no client knows of this aura, so it cannot be `predicted`",
            ),
        ] {
            self.require(!is_wrong, "aura.effect", reason);
        }
    }
}

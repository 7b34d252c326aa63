//! Checks an ability, apart from its wind-up and steps.

use retake::Audience;

use super::checker::{COUNTS, Checker, SECONDS, SIZES, VALUES};
use crate::contents::NameKind;
use crate::data::Cause;
use crate::error::shorten;
use crate::state::any_within;
use crate::{Ability, NetworkPolicy};

impl Checker<'_> {
    pub fn ability(&mut self, ability: &Ability) {
        let Ability { tags, requires, blocked_by, interrupted_by, cancels, grants_tags, .. } =
            ability;
        self.names(
            NameKind::Tag,
            &[
                ("tags", tags),
                ("requires", requires),
                ("blocked_by", blocked_by),
                ("cancels", cancels),
            ],
        );
        self.names(
            NameKind::Tag,
            &[("interrupted_by", interrupted_by), ("grants_tags", grants_tags)],
        );
        self.names(NameKind::Cue, &[("wind_up_cues", &ability.wind_up_cues)]);
        for (attribute, amount) in &ability.cost {
            let key = format!("cost.{}", shorten(attribute));
            self.name(&key, NameKind::Attribute, attribute);
            self.magnitude(&key, amount, SIZES);
            self.of_actor_alone(&key, amount);
            amount.plain_numbers().iter().for_each(|it| self.change(&key, attribute, *it));
        }
        self.require(
            !any_within(grants_tags, interrupted_by),
            "interrupted_by",
            "it grants such a tag, so it would interrupt itself: use `blocked_by`",
        );
        self.cooldown(ability);
        self.button(ability);
        if let Some(level) = ability.max_level {
            self.count("max_level", &level.into(), COUNTS);
        }
        self.number("max_compensation", ability.compensation_cap(), SECONDS);
        let policy = ability.network_policy();
        let winds_up = !ability.wind_up.is_zero();
        let compensated = policy == NetworkPolicy::Compensated;
        self.require(
            ability.wind_up_cues.is_empty() || winds_up,
            "wind_up_cues",
            "it needs a `wind_up`",
        );
        self.require(!compensated || winds_up, "policy", "it needs a `wind_up`");
        self.require(
            ability.audience != Some(Audience::Server) || policy == NetworkPolicy::ServerOnly,
            "policy",
            "its owner is outside the audience `server`, so it must be `server_only`",
        );
        self.require(
            compensated || ability.max_compensation.is_none(),
            "max_compensation",
            "it needs the policy `compensated`",
        );
        if let Some(trigger) = &ability.trigger {
            let kind = match &trigger.cause {
                Cause::Event => NameKind::Event,
                Cause::TagAdded | Cause::TagRemoved => NameKind::Tag,
                Cause::Below(value) | Cause::Above(value) => {
                    self.magnitude("trigger", value, VALUES);
                    self.of_actor_alone("trigger", value);
                    NameKind::Attribute
                }
            };
            self.name("trigger", kind, &trigger.name);
            for (key, set) in [
                ("repeat", ability.repeat),
                ("channel", ability.channel),
                ("policy", compensated),
                ("buffer", ability.buffer.is_some()),
                ("recast_of", ability.recast_of.is_some()),
            ] {
                self.require(!set, key, "it needs an input, which a passive ability does not have");
            }
        }
        let shared = [
            ("cost", !ability.cost.is_empty()),
            ("grants_tags", !grants_tags.is_empty()),
            ("trigger", ability.trigger.is_some()),
        ];
        for (key, set) in shared {
            self.require(
                !set || policy != NetworkPolicy::LocalOnly,
                key,
                "a local ability has no part in what the server holds",
            );
        }
    }

    fn cooldown(&mut self, ability: &Ability) {
        self.magnitude("cooldown", &ability.cooldown, SECONDS);
        self.count("charges", &ability.charges, COUNTS);
        self.optional("haste", &ability.haste, -99.0..=*VALUES.end());
        self.optional_name("cooldown_group", NameKind::Tag, &ability.cooldown_group);
        self.of_actor_alone("cooldown", &ability.cooldown);
        self.of_actor_alone("charges", &ability.charges);
        ability.haste.iter().for_each(|haste| self.of_actor_alone("haste", haste));
        for (key, set) in [
            ("charges", ability.charges.constant().is_none_or(|charges| charges > 1.0)),
            ("haste", ability.haste.is_some()),
            ("cooldown_starts", ability.cooldown_starts.is_some()),
        ] {
            self.require(!set || !ability.cooldown.is_zero(), key, "it needs a `cooldown`");
        }
        let Some(group) = &ability.cooldown_group else { return };
        let home = |it: &Ability| {
            (it.network_policy() == NetworkPolicy::LocalOnly, it.audience == Some(Audience::Server))
        };
        let first = self
            .groups
            .entry(group.clone())
            .or_insert_with(|| (ability.charges.clone(), home(ability)));
        let (same_charges, same_home) = (first.0 == ability.charges, first.1 == home(ability));
        self.require(same_charges, "charges", "all of a `cooldown_group` must have the same");
        let reason =
            "all of a group or none must be `local_only`, and so for the audience `server`";
        self.require(same_home, "cooldown_group", reason);
    }

    fn button(&mut self, ability: &Ability) {
        self.optional("buffer", &ability.buffer, SECONDS);
        ability.buffer.iter().for_each(|buffer| self.of_actor_alone("buffer", buffer));
        self.optional_name("recast_of", NameKind::Ability, &ability.recast_of);
        let abilities = &self.contents.abilities;
        let Some(earlier) = ability.recast_of.as_ref().and_then(|it| abilities.get(it)) else {
            return;
        };
        let is_local = |it: &Ability| it.network_policy() == NetworkPolicy::LocalOnly;
        self.require(earlier.trigger.is_none(), "recast_of", "a passive ability has no button");
        let reason = "both or neither must be `local_only`";
        self.require(is_local(earlier) == is_local(ability), "recast_of", reason);
        self.require(ability.buffer.is_none(), "buffer", "a recast has that of its first stage");
        self.require(
            ability.max_level.is_none(),
            "max_level",
            "a recast has the level of its first stage",
        );
    }
}

//! Checks a built-in step: its keys, and how it fits its ability and the steps before it.

use super::checker::{COUNTS, SECONDS, SIZES, SOME_SECONDS, VALUES};
use super::program::Compiler;
use crate::contents::NameKind;
use crate::data::{CooldownStep, Instruction, Pool, Selection, Who};
use crate::{Lifetime, NetworkPolicy};

impl Compiler<'_, '_> {
    pub fn check(&mut self, key: &str, instruction: &Instruction) {
        self.check_keys(key, instruction);
        if let Some(reason) = self.misfit(instruction) {
            self.checker.fault(key, reason);
        }
        let set = match instruction {
            Instruction::Set { value, .. } => value,
            Instruction::WaitRelease { .. } => "charge",
            Instruction::WaitEvent { .. } => "amount",
            _ => return,
        };
        if let Some(given) = &mut self.checker.given {
            given.values.insert(set.to_owned());
        }
    }

    fn check_keys(&mut self, key: &str, instruction: &Instruction) {
        let checker = &mut *self.checker;
        let at = |name: &str| format!("{key}.{name}");
        match instruction {
            Instruction::Wait { seconds } => checker.magnitude(&at("seconds"), seconds, SECONDS),
            Instruction::WaitRelease { full, timeout } => {
                checker.optional(&at("full"), full, SOME_SECONDS);
                checker.optional(&at("timeout"), timeout, SECONDS);
            }
            Instruction::WaitPress { timeout, optional } => {
                checker.optional(&at("timeout"), timeout, SECONDS);
                checker.require(
                    !optional || timeout.is_some(),
                    &at("optional"),
                    "it needs a `timeout`",
                );
            }
            Instruction::WaitEvent { event, timeout } => {
                checker.name(&at("event"), NameKind::Event, event);
                checker.optional(&at("timeout"), timeout, SECONDS);
            }
            Instruction::Apply { effect, .. } => {
                checker.name(&at("effect"), NameKind::Effect, effect);
                checker.applied(&at("effect"), effect);
            }
            Instruction::Remove { effect, .. } => {
                checker.name(&at("effect"), NameKind::Effect, effect);
            }
            Instruction::Hit { amount, tags, .. } => checker.hit(key, amount, tags),
            Instruction::Cue { cue, seconds, .. } => {
                checker.name(&at("cue"), NameKind::Cue, cue);
                checker.optional(&at("seconds"), seconds, SOME_SECONDS);
            }
            Instruction::Targets(selection) => self.check_selection(key, selection),
            Instruction::Send { event, .. } => checker.name(&at("event"), NameKind::Event, event),
            Instruction::Set { value, to } => {
                checker.name(&at("value"), NameKind::Value, value);
                checker.magnitude(&at("to"), to, VALUES);
            }
            Instruction::Cooldown(step) => self.check_cooldown(key, step),
            Instruction::Raise { ability, by } => {
                checker.name(&at("ability"), NameKind::Ability, ability);
                by.iter().for_each(|by| checker.count(&at("by"), by, COUNTS));
            }
            Instruction::Repeat { times: Some(times), .. } => {
                // One level of several may have no repeats.
                let least = if times.constant().is_some() { 1.0 } else { 0.0 };
                checker.count(&at("times"), times, least..=*COUNTS.end());
            }
            _ => {}
        }
    }

    fn check_selection(&mut self, key: &str, selection: &Selection) {
        let checker = &mut *self.checker;
        let at = |name: &str| format!("{key}.{name}");
        let Selection { radius, angle, length, width, .. } = selection;
        for (name, size) in [("radius", radius), ("length", length), ("width", width)] {
            checker.optional(&at(name), size, SIZES);
        }
        checker.optional(&at("angle"), angle, 0.0..=360.0);
        checker.optional_name(&at("with"), NameKind::Tag, &selection.with);
        checker.optional_name(&at("without"), NameKind::Tag, &selection.without);
        selection.limit.iter().for_each(|limit| checker.count(&at("limit"), limit, COUNTS));
        selection.r#where.iter().for_each(|it| checker.condition(&at("where"), it, false));
        checker.require(
            length.is_some() == width.is_some(),
            key,
            "a line needs a `length` and a `width`",
        );
        let is_aimed = angle.is_some() || length.is_some();
        checker.require(
            is_aimed || selection.forward.is_none(),
            &at("forward"),
            "it needs a cone or a line",
        );
        let is_others = selection.from == Pool::Others;
        checker.require(
            is_others || !selection.include_self,
            &at("include_self"),
            "it goes with `others`",
        );
    }

    fn check_cooldown(&mut self, key: &str, step: &CooldownStep) {
        let checker = &mut *self.checker;
        let at = |name: &str| format!("{key}.{name}");
        checker.optional_name(&at("ability"), NameKind::Ability, &step.ability);
        checker.optional_name(&at("tagged"), NameKind::Tag, &step.tagged);
        checker.optional(&at("reduce"), &step.reduce, -SECONDS.end()..=*SECONDS.end());
        checker.optional(&at("reduce_percent"), &step.reduce_percent, -1e4..=100.0);
        let changes =
            [step.reduce.is_some(), step.reduce_percent.is_some(), step.refund, step.reset];
        let reason = "it needs exactly one of `reduce`, `reduce_percent`, `refund`, `reset`";
        checker.require(changes.into_iter().filter(|&given| given).count() == 1, key, reason);
        let reason = "it takes `ability` or `tagged`, not both";
        checker.require(step.ability.is_none() || step.tagged.is_none(), key, reason);
    }

    fn misfit(&self, instruction: &Instruction) -> Option<&'static str> {
        let ability = self.ability;
        let lasts = |effect| {
            let effect = self.checker.contents.effects.get(effect);
            effect.is_none_or(|effect| effect.duration != Lifetime::Instant)
        };
        let waits = |step: &Instruction| match step {
            Instruction::Wait { seconds } => !seconds.is_zero(),
            Instruction::WaitRelease { .. } => false,
            other => other.may_wait(),
        };
        Some(match instruction {
            Instruction::Apply { .. }
            | Instruction::Remove { .. }
            | Instruction::Hit { .. }
            | Instruction::Spawn { .. }
            | Instruction::Send { .. }
            | Instruction::Targets(_)
            | Instruction::Raise { .. }
            | Instruction::WaitEvent { .. }
            | Instruction::Cue { on: Who::Targets, .. }
                if ability.network_policy() == NetworkPolicy::LocalOnly =>
            {
                "a local ability has no part in what the server holds"
            }
            Instruction::WaitRelease { .. } if ability.trigger.is_some() => {
                "a passive ability has no input to release"
            }
            Instruction::WaitPress { .. } if ability.trigger.is_some() => {
                "a passive ability has no input to press"
            }
            Instruction::WaitRelease { .. } | Instruction::WaitPress { .. } if ability.channel => {
                "releasing cancels a channelled ability, so this never ends"
            }
            Instruction::Apply { effect, while_running: true, .. }
            | Instruction::Remove { effect, .. }
                if !lasts(effect) =>
            {
                "the effect is instant, so it cannot be removed"
            }
            Instruction::Cue { seconds: Some(_), while_running: true, .. } => {
                "it takes `seconds` or `while_running`, not both"
            }
            Instruction::Repeat { steps: Some(steps @ 1..), times } if !self.has_gaps => {
                let body = &self.program[self.program.len() - *steps as usize..];
                if body.iter().any(|step| matches!(step, Instruction::Repeat { .. })) {
                    "repeats cannot be nested"
                } else if times.is_none() && !body.iter().any(waits) {
                    "it needs `times`, or a wait among the steps that it repeats"
                } else {
                    return None;
                }
            }
            _ => return None,
        })
    }
}

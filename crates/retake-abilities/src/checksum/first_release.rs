//! The checksums that replays of version 0.1.0 hold.
//!
//! Each is of a text that this writes out. A definition that uses a later key has none.

use retake::Audience;

use crate::contents::Contents;
use crate::data::{Cause, Form, Formula, Instruction, Selection};
use crate::{Ability, Effect, Lifetime, Magnitude, Modifier, Stacking, Trigger};

impl Contents {
    /// What that version would have stored for a field such as `effect burn`.
    pub fn first_release_checksum(&self, field: &str) -> Option<u64> {
        let text = match field.split_once(' ')? {
            ("effect", name) => effect(self.effects.get(name)?)?,
            (_, name) => {
                let program = list(self.programs.get(name)?, instruction)?;
                format!("({}, Some({program}))", ability(self.abilities.get(name)?)?)
            }
        };
        Some(crc32fast::hash(text.as_bytes()).into())
    }
}

fn list<T>(items: &[T], text: fn(&T) -> Option<String>) -> Option<String> {
    Some(format!("[{}]", items.iter().map(text).collect::<Option<Vec<_>>>()?.join(", ")))
}

fn optional<T>(item: &Option<T>, text: fn(&T) -> Option<String>) -> Option<String> {
    item.as_ref().map_or(Some("None".into()), |item| Some(format!("Some({})", text(item)?)))
}

fn number(magnitude: &Magnitude) -> Option<String> {
    Some(format!("{:?}", magnitude.constant()?))
}

fn count(magnitude: &Magnitude) -> Option<String> {
    Some(magnitude.constant()?.to_string())
}

fn effect(it: &Effect) -> Option<String> {
    let Effect {
        hit: None,
        shield: None,
        aura: None,
        strongest: None,
        audience: Audience::All,
        ..
    } = it
    else {
        return None;
    };
    let duration = match &it.duration {
        Lifetime::Instant => "Instant".into(),
        Lifetime::Endless => "Endless".into(),
        Lifetime::Seconds(seconds) => format!("Seconds({})", number(seconds)?),
    };
    let Effect { tags, requires, blocked_by, lasts_while, immunity, dispels, cues, .. } = it;
    Some(format!(
        "Effect {{ duration: {duration}, period: {}, modifiers: {}, stacking: {}, tags: {tags:?}, \
         requires: {requires:?}, blocked_by: {blocked_by:?}, lasts_while: {lasts_while:?}, \
         grants_tags: {:?}, grants_abilities: {:?}, immunity: {immunity:?}, dispels: {dispels:?}, \
         cues: {cues:?}, predicted: {} }}",
        optional(&it.period, number)?,
        list(&it.modifiers, modifier)?,
        optional(&it.stacking, stacking)?,
        it.grants_tags,
        it.grants_abilities,
        it.predicted,
    ))
}

fn stacking(Stacking { by, limit, refresh, expiry }: &Stacking) -> Option<String> {
    let limit = count(limit)?;
    Some(format!(
        "Stacking {{ by: {by:?}, limit: {limit}, refresh: {refresh:?}, expiry: {expiry:?} }}"
    ))
}

fn modifier(Modifier { attribute, operation, magnitude }: &Modifier) -> Option<String> {
    let (basis, times, plus) = match &magnitude.0 {
        Form::Constant(number) => ("None".into(), 1.0, *number),
        Form::Formula(formula) if formula.over.is_none() && !formula.follow => {
            let Formula { source, target, caller, times, plus, .. } = &**formula;
            let bases = [("Source", source), ("Target", target), ("Caller", caller)];
            let (basis, name) = bases.into_iter().find_map(|it| Some((it.0, it.1.as_ref()?)))?;
            let times = times.as_ref().map_or(Some(1.0), Magnitude::constant)?;
            let plus = plus.as_ref().map_or(Some(0.0), Magnitude::constant)?;
            (format!("Some(({basis}, {name:?}))"), times, plus)
        }
        _ => return None,
    };
    Some(format!(
        "Modifier {{ attribute: {attribute:?}, operation: {operation:?}, \
         magnitude: Magnitude {{ basis: {basis}, times: {times:?}, plus: {plus:?} }} }}"
    ))
}

fn trigger(Trigger { cause, name }: &Trigger) -> Option<String> {
    let cause = match cause {
        Cause::Below(value) => format!("Below({})", number(value)?),
        Cause::Above(value) => format!("Above({})", number(value)?),
        other => format!("{other:?}"),
    };
    Some(format!("Trigger {{ cause: {cause}, name: {name:?} }}"))
}

fn ability(it: &Ability) -> Option<String> {
    let Ability { audience: None, max_level: None, buffer: None, recast_of: None, .. } = it else {
        return None;
    };
    if !it.has_plain_cooldown() || it.cools_down_at_end() {
        return None;
    }
    let cost = it.cost.iter().map(|(name, cost)| Some(format!("{name:?}: {}", number(cost)?)));
    let Ability { policy, max_compensation, repeat, channel, wind_up_cues, tags, requires, .. } =
        it;
    let Ability { blocked_by, interrupted_by, cancels, grants_tags, steps, .. } = it;
    Some(format!(
        "Ability {{ policy: {policy:?}, max_compensation: {max_compensation:?}, trigger: {}, \
         cost: {{{}}}, cooldown: {}, charges: {}, repeat: {repeat}, channel: {channel}, wind_up: {}, \
         wind_up_cues: {wind_up_cues:?}, tags: {tags:?}, requires: {requires:?}, \
         blocked_by: {blocked_by:?}, interrupted_by: {interrupted_by:?}, cancels: {cancels:?}, \
         grants_tags: {grants_tags:?}, steps: {steps:?} }}",
        optional(&it.trigger, trigger)?,
        cost.collect::<Option<Vec<_>>>()?.join(", "),
        number(&it.cooldown)?,
        count(&it.charges)?,
        number(&it.wind_up)?,
    ))
}

/// The ability's text has each step as it was written, so a later key there makes it differ.
fn instruction(it: &Instruction) -> Option<String> {
    let time = |time| optional(time, number);
    Some(match it {
        Instruction::Wait { seconds } => format!("Wait {{ seconds: {} }}", number(seconds)?),
        Instruction::WaitRelease { full, timeout } => {
            format!("WaitRelease {{ full: {}, timeout: {} }}", time(full)?, time(timeout)?)
        }
        Instruction::WaitEvent { event, timeout } => {
            format!("WaitEvent {{ event: {event:?}, timeout: {} }}", time(timeout)?)
        }
        Instruction::Cue { cue, on, seconds, while_running } => format!(
            "Cue {{ cue: {cue:?}, on: {on:?}, seconds: {}, while_running: {while_running} }}",
            time(seconds)?
        ),
        Instruction::Targets(selection) => {
            let Selection { from, radius, with, without, limit, .. } = &**selection;
            format!(
                "Targets(Selection {{ from: {from:?}, radius: {}, with: {with:?}, \
                 without: {without:?}, limit: {} }})",
                optional(radius, number)?,
                optional(limit, count)?
            )
        }
        Instruction::Set { value, to } => {
            format!("Set {{ value: {value:?}, to: {} }}", number(to)?)
        }
        Instruction::Repeat { steps, times } => {
            format!("Repeat {{ steps: {}, times: {} }}", (*steps)?, optional(times, count)?)
        }
        other => format!("{other:?}"),
    })
}

#[test]
fn they_are_those_that_the_first_release_gave() {
    let toml = include_str!("../../tests/abilities/released/rules.toml");
    let rules = crate::Rulebook::builder().toml("rules.toml", toml).build().unwrap().contents;
    let effects = rules.effects.keys().map(|name| format!("effect {name}"));
    let fields = effects.chain(rules.abilities.keys().map(|name| format!("ability {name}")));
    let found: Vec<_> = fields.map(|field| rules.first_release_checksum(&field).unwrap()).collect();
    // These came from the schema that version 0.1.0 made of the same file.
    let released = [
        289576756, 4250710742, 1973894185, 3046955561, 2532859651, 1521321723, 1227924250,
        3006974409, 4185399608, 489716454, 1287404840, 2498731177, 396039665, 4049130587,
        491492307, 1072895670, 1373480367,
    ];
    assert_eq!(found, released);
}

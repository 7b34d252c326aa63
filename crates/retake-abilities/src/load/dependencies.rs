//! Puts attributes and recasts in order, and refuses circles.

use std::collections::{BTreeMap, BTreeSet};

use crate::Fault;
use crate::contents::Contents;

/// The most stages that one button may have.
const MAX_STAGES: usize = 64;

/// For each attribute, those that its current value is worked out from, with the key that says so.
type Needs<'a> = BTreeMap<&'a str, BTreeMap<&'a str, String>>;

fn needs(contents: &Contents) -> Needs<'_> {
    let mut needs = Needs::new();
    for (name, attribute) in &contents.attributes {
        let limits = attribute.limited_by().map(|limit| (limit, format!("attributes.{name}")));
        needs.insert(name, limits.collect());
    }
    for (name, effect) in contents.effects.iter().filter(|each| each.1.period.is_none()) {
        for (index, modifier) in effect.modifiers.iter().enumerate() {
            if !modifier.magnitude.follows() {
                continue;
            }
            let path = format!("effects.{name}.modifiers[{index}].{}", modifier.operation.key());
            for formula in modifier.magnitude.formulas() {
                let read = formula.source.iter().chain(&formula.target);
                let needed = needs.entry(&modifier.attribute).or_default();
                needed.extend(read.map(|read| (&**read, path.clone())));
            }
        }
    }
    needs
}

/// Those that depend on none come first, then those that depend only on them, each in order of name.
pub(super) fn order_attributes(contents: &mut Contents) -> Result<(), Fault> {
    let mut needs = needs(contents);
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for (&name, needed) in &needs {
        needed.keys().for_each(|&other| users.entry(other).or_default().push(name));
    }
    let mut ready: BTreeSet<_> =
        needs.iter().filter(|it| it.1.is_empty()).map(|it| *it.0).collect();
    let mut order = Vec::new();
    while !ready.is_empty() {
        for name in std::mem::take(&mut ready) {
            order.push((name.to_owned(), contents.attributes[name].clone()));
            for user in users.remove(name).unwrap_or_default() {
                let needed = needs.entry(user).or_default();
                needed.remove(name);
                ready.extend(needed.is_empty().then_some(user));
            }
        }
    }
    if let Some(fault) = circle(&needs) {
        return Err(fault);
    }
    contents.attribute_order = order;
    Ok(())
}

/// What is left after ordering is in a circle, or leads to one.
fn circle(needs: &Needs<'_>) -> Option<Fault> {
    let mut name = *needs.iter().find(|each| !each.1.is_empty())?.0;
    let (mut walk, mut places) = (Vec::new(), BTreeMap::new());
    while !places.contains_key(name) {
        places.insert(name, walk.len());
        let (&next, path) = needs[name].first_key_value()?;
        walk.push((name, path));
        name = next;
    }
    let circle = &walk[places[name]..];
    let path = circle.iter().map(|each| each.1).find(|path| path.starts_with("effects"))?;
    let names: Vec<_> = circle.iter().map(|each| each.0).take(16).chain([name]).collect();
    let reason = format!("attributes depend on each other in a circle: `{}`", names.join("` on `"));
    Some(Fault { place: None, path: path.clone(), reason })
}

/// Finds each recast's button, and puts each button's recasts in order.
pub(super) fn order_recasts(contents: &mut Contents) -> Result<(), Fault> {
    let mut stages = Vec::new();
    for (name, ability) in &contents.abilities {
        let earlier = std::iter::successors(ability.recast_of.as_ref(), |earlier| {
            contents.abilities[*earlier].recast_of.as_ref()
        });
        match earlier.take(MAX_STAGES).enumerate().last() {
            Some((depth, _)) if depth + 1 == MAX_STAGES => {
                let reason = format!("recasts go in a circle, or have over {MAX_STAGES} stages");
                return Err(Fault {
                    place: None,
                    path: format!("abilities.{name}.recast_of"),
                    reason,
                });
            }
            Some((depth, button)) => stages.push((std::cmp::Reverse(depth), name, button)),
            None => {}
        }
    }
    stages.sort();
    for (_, name, button) in stages {
        contents.buttons.insert(name.clone(), button.clone());
        contents.recasts.entry(button.clone()).or_default().push(name.clone());
    }
    Ok(())
}

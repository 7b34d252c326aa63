//! Tells a battle in words. It reads nothing but frames, so it cannot tell whether the rules were
//! rerun, the state was recorded, or somebody wrote the fight by hand.

use std::collections::BTreeMap;

use retake::{Change, Entity, Event, Frame, Row};
use retake_abilities::{Activated, Effects};

use crate::rules::{Attacked, Ended, Fighter, Played, Resisted, Said, TurnBegan};

/// Turns each frame into lines of text.
#[derive(Default)]
pub struct Narrator {
    /// The fallen stay, as an event may name one that its frame no longer has.
    names: BTreeMap<Entity, String>,
}

impl Narrator {
    /// What happened in a frame: first the deeds, then what came of them.
    pub fn tell(&mut self, frame: Frame<'_>) -> Vec<String> {
        let named = frame.changes().of::<Fighter>();
        self.names.extend(named.filter_map(|(entity, _, new)| Some((entity, new?.name))));

        let mut lines: Vec<_> = frame.events().iter().filter_map(|e| self.deed(e)).collect();
        lines.extend(frame.changes().iter().filter_map(|change| self.change(frame, change)));
        for (entity, old, new) in frame.changes().of::<Effects>() {
            if frame.world().contains(entity) {
                lines.extend(self.effects(entity, [old, new].map(Option::unwrap_or_default)));
            }
        }
        for Ended { winner } in frame.events().iter().filter_map(Event::get) {
            lines.push(winner.map_or("It is a draw.".into(), |w| self.name(w) + " wins."));
        }
        // A file's text must not steer the terminal.
        lines.iter().map(|line| line.replace(char::is_control, "\u{fffd}")).collect()
    }

    /// Whether any frame so far had a fighter.
    pub fn saw_a_fighter(&self) -> bool {
        !self.names.is_empty()
    }

    fn deed(&self, event: &Event) -> Option<String> {
        let who = event.subject().map_or("Somebody".into(), |subject| self.name(subject));
        Some(if let Some(TurnBegan { turn }) = event.get() {
            format!("Turn {turn}: {who}")
        } else if let Some(Played { card, target }) = event.get() {
            let on = target.map(|target| format!(" on {}", self.name(target))).unwrap_or_default();
            format!("  {who} plays {card}{on}.")
        } else if let Some(Attacked { target }) = event.get() {
            format!("  {who} attacks {}.", self.name(target))
        } else if let Some(Said { line }) = event.get() {
            format!("  {who}: \"{line}\"")
        } else if let Some(Resisted { effect }) = event.get() {
            format!("    {who} shrugs the {effect} off.")
        } else {
            format!("    {who}'s {} awakens.", event.get::<Activated>()?.ability)
        })
    }

    fn change(&self, frame: Frame<'_>, change: Change<'_>) -> Option<String> {
        let current = |row: Row<'_>| row.to_value().get("current")?.to_f64().ok();
        match change {
            Change::Spawned(info) => {
                let name = self.names.get(&info.id)?;
                let stat = |name| retake_abilities::attribute(frame.world(), info.id, name);
                let [attack, health] =
                    ["attack", "health"].map(|name| stat(name).map_or(0.0, |stat| stat.current));
                Some(format!("    {name} enters with {attack} attack and {health} health."))
            }
            Change::Despawned(info) => Some(format!("    {} falls.", self.names.get(&info.id)?)),
            Change::Changed { entity, old, new } => {
                let stat = new.name().strip_prefix("attribute:")?;
                let name = self.name(entity);
                let old = current(old)?;
                let new = current(new)?;
                let verb = if new < old { "loses" } else { "gains" };
                let by = (new - old).abs();
                (by > 0.0).then(|| format!("    {name} {verb} {by} {stat}, and has {new}."))
            }
            _ => None,
        }
    }

    fn effects(&self, entity: Entity, [old, new]: [Effects; 2]) -> Vec<String> {
        let name = self.name(entity);
        let ended = old.iter().filter(|effect| new.stacks(&effect.name) == 0);
        let ended = ended.map(|effect| format!("    {name}'s {} ends.", effect.name));
        let grown = new.iter().filter(|effect| effect.stacks > old.stacks(&effect.name));
        let grown = grown.map(|effect| match effect.stacks {
            1 => format!("    {name} now has {}.", effect.name),
            stacks => format!("    {name} now has {} x{stacks}.", effect.name),
        });
        ended.chain(grown).collect()
    }

    fn name(&self, entity: Entity) -> String {
        self.names.get(&entity).cloned().unwrap_or_else(|| format!("#{entity}"))
    }
}

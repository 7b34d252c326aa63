//! Abilities that never leave their owner's machine.

use retake::{Audience, Entity, Frame, Schema, Spawn, World};

use crate::run::is_ticked;
use crate::state::Part;
use crate::{Abilities, Error, Result, Rulebook, Slot, Turn};

/// Runs one actor's `local_only` abilities, such as a zoom, in a world of its own.
///
/// A rollback would wipe them from the predicted world, since the server knows nothing of them.
#[derive(Debug)]
pub struct Local {
    rules: Rulebook,
    world: World,
    next_tick: u64,
}

impl Local {
    /// Makes one, with the schema that the rulebook was described to.
    pub fn new(rules: &Rulebook, schema: &Schema) -> Self {
        Self { rules: rules.clone(), world: World::new(schema), next_tick: 0 }
    }

    /// Runs one tick with these inputs held, and gives a frame for a [`CueTracker`](crate::CueTracker).
    ///
    /// The actor's tags, grants and other components are copied from the world that is `shown`.
    pub fn tick(&mut self, shown: &World, actor: Entity, held: &[&str]) -> Result<Frame<'_>> {
        let info = shown
            .info(actor)
            .ok_or_else(|| Error::invalid(format!("entity {actor} is not in the world")))?;
        if !self.world.contains(actor) {
            let earlier: Vec<_> = self
                .world
                .entities()
                .filter(|info| info.parent.is_none())
                .map(|info| info.id)
                .collect();
            earlier.into_iter().try_for_each(|entity| self.world.leave(entity))?;
            self.world.enter(Spawn::new(info.template.clone()).id(actor))?;
        }
        self.copy(shown, actor)?;
        let granted = Abilities::part(shown, actor, Audience::All).unwrap_or_default();
        let had = Abilities::part(&self.world, actor, Audience::All).unwrap_or_default();
        let mut run = self.rules.run(&mut self.world, Turn::authority(self.next_tick)).local();
        for (name, slot) in granted.iter() {
            match had.get(name).map(Slot::level) {
                None => run.grant_at(actor, name, slot.level())?,
                Some(level) if level != slot.level() => run.set_level(actor, name, slot.level())?,
                Some(_) => {}
            }
        }
        had.iter()
            .filter(|each| granted.get(each.0).is_none())
            .try_for_each(|each| run.revoke(actor, each.0))?;
        run.interrupt(actor)?;
        run.tick(actor, held)?;
        self.next_tick += 1;
        Ok(self.world.end_tick())
    }

    fn copy(&mut self, shown: &World, actor: Entity) -> Result<()> {
        let copied = |name: &str| !is_ticked(name);
        let lost = self
            .world
            .rows(actor)
            .map(|row| row.name())
            .filter(|name| copied(name) && shown.row(actor, name).is_none());
        for name in lost.map(str::to_owned).collect::<Vec<_>>() {
            self.world.remove_named(actor, &name)?;
        }
        let mut rows = shown.rows(actor).filter(|row| copied(row.name()));
        rows.try_for_each(|row| self.world.set_value(actor, row.name(), &row.to_value()))
    }
}

//! A copy of the game's world, in which entities that have gone can be put back for a tick.

use retake::{Entity, EntitySnapshot, Frame, World};

use crate::Result;

/// After an error it is of no use.
pub(super) struct RevivedWorld {
    world: World,
    /// Parents first.
    revived: Vec<Entity>,
}

impl RevivedWorld {
    pub fn new(frame: Frame<'_>) -> Result<Self> {
        let mut world = World::new(frame.world().schema());
        world.copy_from(frame.world())?;
        world.end_tick_at(frame.tick(), Some(frame.time()))?;
        Ok(Self { world, revived: Vec::new() })
    }

    /// Moves on to the next frame, at the cost of its changes. What was put back goes again.
    pub fn follow(&mut self, frame: Frame<'_>) -> Result<()> {
        for entity in self.revived.drain(..).rev() {
            self.world.leave(entity)?;
        }
        self.world.apply_changes(frame.changes())?;
        self.world.end_tick_at(frame.tick(), Some(frame.time())).map(drop)
    }

    pub fn revive(&mut self, entity: &EntitySnapshot) -> Result<()> {
        self.revived.push(entity.info.id);
        self.world.revive(entity)
    }

    pub fn world(&self) -> &World {
        &self.world
    }
}

//! Entities that are no longer in the world, though events may be about them.

use smallvec::SmallVec;

use super::{OwnedRow, Wire};
use crate::diff::delta::Delta;
use crate::row::rows::{RowId, RowRef};
use crate::world::reach::Reach;
use crate::{Audience, Entity, EntityInfo, Event, Frame, Result, World};

/// What an entity is, or was when it went, if that was lately.
pub fn last_info(world: &World, entity: Entity) -> Option<&EntityInfo> {
    world.last_info(entity)
}

/// The entities that the game took out in this tick, even if they came in it too.
pub fn departures(frame: Frame<'_>) -> &[Entity] {
    frame.world().last_departures()
}

/// Tells a client's world what the subject of one of this tick's events was.
pub fn describe_gone(world: &mut World, info: EntityInfo) {
    if !world.contains(info.id) {
        world.open.gone.push(info);
    }
}

/// Says who could see an event's subject, which a client's world may never have held.
pub fn set_subject_audience(event: &mut Event, audience: Audience, owner: Option<u64>) {
    event.reach = Some(Reach { audience, owner });
}

impl Wire {
    /// The components that one of a frame's [`departures`] had when it went, in order.
    pub fn last_rows(&self, frame: Frame<'_>, entity: Entity) -> Vec<OwnedRow> {
        self.own_rows(
            frame.world().last_rows(entity).map(|(index, row)| (index, RowRef::Flat(row))),
        )
    }
}

/// A copy of a world, in which entities that have gone can be put back for a tick.
///
/// After an error it is of no use.
pub struct RevivedWorld {
    world: World,
    revived: SmallVec<[Entity; 8]>,
    delta: Delta,
}

crate::debug_as_name!(RevivedWorld);

impl RevivedWorld {
    /// Copies the world of a frame.
    pub fn new(frame: Frame<'_>) -> Self {
        let mut world = World::new(frame.world().schema());
        world.state = frame.world().state.clone();
        world.finish_tick(frame.moment().stamp, false);
        Self { world, revived: SmallVec::new(), delta: Delta::default() }
    }

    /// Moves on to the next frame, at the cost of its changes. What was put back goes again.
    pub fn follow(&mut self, frame: Frame<'_>) -> Result<()> {
        for entity in self.revived.drain(..) {
            self.world.state.delete(entity, false, &mut ())?;
        }
        self.delta.clear();
        frame.changes().copy_to(&mut self.delta);
        self.world.state.apply(&self.delta, &mut ())?;
        self.world.finish_tick(frame.moment().stamp, false);
        Ok(())
    }

    /// Puts back an entity that is not there.
    pub fn revive(&mut self, wire: &Wire, info: &EntityInfo, rows: &[OwnedRow]) -> Result<()> {
        self.world.state.insert(info.clone(), false, &mut ());
        self.revived.push(info.id);
        for row in rows {
            let id = RowId { component: wire.components[row.component], entity: info.id };
            self.world.state.put(id, None, &row.words, &mut ())?;
        }
        Ok(())
    }

    /// The world, with them in it.
    pub fn world(&self) -> &World {
        &self.world
    }
}

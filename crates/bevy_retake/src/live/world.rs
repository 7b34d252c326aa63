//! The resource that holds the live world, and its clock.

use std::fmt;
use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_platform::collections::HashSet;
use retake::{RowBatch, Schema};

use super::former_ids::FormerIds;
use crate::Id;
use crate::mirror::Mirror;
use crate::registry::Registry;

/// What is captured of the game on each fixed step. It is there once all plugins are built.
///
/// Capture runs whether or not anything is being recorded, so a recording can start at any tick.
#[derive(Resource)]
pub struct LiveWorld {
    pub(crate) world: retake::World,
    pub(crate) mirror: Mirror,
    /// One for each codec.
    pub(super) batches: Vec<RowBatch>,
    pub(super) former_ids: FormerIds,
    /// Components that refer to an entity which exists, and is not recorded yet.
    pub(super) unresolved: HashSet<(Entity, usize)>,
    tick: u64,
    clock: Clock,
    /// Whether the open tick may have events, which the world does not count as changes.
    pub(crate) has_open_events: bool,
}

impl fmt::Debug for LiveWorld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LiveWorld")
            .field("tick", &self.tick)
            .field("world", &self.world)
            .finish_non_exhaustive()
    }
}

#[derive(Clone, Copy, Default)]
struct Clock {
    time: Duration,
    /// Whether the fixed step has ever differed from the tick rate.
    has_strayed: bool,
}

impl Clock {
    /// None while the time follows from the tick rate.
    fn own_time(self) -> Option<Duration> {
        self.has_strayed.then_some(self.time)
    }
}

impl LiveWorld {
    pub(crate) fn new(registry: &Registry) -> retake::Result<Self> {
        let batches = registry.0.handles.iter().map(|it| RowBatch::new(&registry.0.schema, it));
        Ok(Self {
            world: retake::World::new(&registry.0.schema),
            mirror: Mirror::new(registry.0.clone(), None),
            batches: batches.collect::<retake::Result<_>>()?,
            former_ids: FormerIds::default(),
            unresolved: HashSet::new(),
            tick: 0,
            clock: Clock::default(),
            has_open_events: false,
        })
    }

    /// The schema that the registrations made, for recorders, servers and clients.
    pub fn schema(&self) -> &Schema {
        self.world.schema()
    }

    /// The number of the fixed step that is running, or that is next. Store it as a start tick.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The world as it was last captured.
    pub fn world(&self) -> &retake::World {
        &self.world
    }

    /// The world, for rules to change. They see this tick's capture in
    /// [`RetakeSystems::Rules`](crate::RetakeSystems::Rules).
    ///
    /// Spawns, despawns and [`Synced`](crate::Synced) values reach Bevy at the end of the tick.
    /// The plugin ends each tick, so do not.
    pub fn world_mut(&mut self) -> &mut retake::World {
        self.has_open_events = true;
        &mut self.world
    }

    /// An entity's id, once it has been captured.
    pub fn id(&self, entity: Entity) -> Option<Id> {
        self.mirror.id(entity)
    }

    /// The entity with an id.
    pub fn entity(&self, id: Id) -> Option<Entity> {
        self.mirror.entity(id)
    }

    /// Marks that an entity jumped in this tick, so that playback does not blend its move.
    pub fn teleport(&mut self, entity: Entity) {
        // One that is not in the world yet, or no longer, has nothing to blend from.
        if let Some(id) = self.id(entity) {
            _ = self.world.teleport(id);
        }
    }

    /// The open tick's own time, unless it follows from the tick rate.
    pub(crate) fn open_time(&self, timestep: Duration) -> Option<Duration> {
        self.clock_of_open_tick(timestep).own_time()
    }

    /// Moves the clock on. Returns the number and own time of the tick that is to be ended.
    pub(crate) fn close_tick(&mut self, timestep: Duration) -> (u64, Option<Duration>) {
        self.clock = self.clock_of_open_tick(timestep);
        self.has_open_events = false;
        self.tick += 1;
        (self.tick - 1, self.clock.own_time())
    }

    fn clock_of_open_tick(&self, timestep: Duration) -> Clock {
        let strays = (timestep.as_secs_f64() * self.schema().tick_rate() - 1.0).abs() > 1e-4;
        Clock {
            time: self.clock.time + if self.tick == 0 { Duration::ZERO } else { timestep },
            has_strayed: self.clock.has_strayed || strays,
        }
    }
}

//! The live game, as a Retake world.

mod capture;
mod departures;
mod named_parts;
mod pending;

use std::time::Duration;

use bevy_app::{App, FixedLast};
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};
use retake::Schema;

use crate::events::report;
use crate::mirror::{Mirror, View, settle};
use crate::registry::Registry;
use crate::{Id, Recording, RetakeSystems};
use capture::Capture;
pub(crate) use pending::{NoteChanges, Pending, PendingEvent};

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((pending::plugin, departures::plugin))
        .add_observer(named_parts::pass_on_owner)
        .add_systems(FixedLast, capture::capture.in_set(RetakeSystems::Capture))
        .add_systems(FixedLast, end_tick.in_set(RetakeSystems::Record));
}

/// What is captured of the game on each fixed step. It is there once all plugins are built.
///
/// Capture runs whether or not anything is being recorded, so a recording can start at any tick.
#[derive(Resource)]
pub struct LiveWorld {
    pub(crate) world: retake::World,
    pub(crate) mirror: Mirror,
    capture: Capture,
    tick: u64,
    clock: Clock,
    /// Whether the open tick may have events, which the world does not count as changes.
    has_open_events: bool,
}

retake::debug_as_name!(LiveWorld);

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
    pub(crate) fn new(registry: &Registry) -> Self {
        Self {
            world: retake::World::new(&registry.0.schema),
            mirror: Mirror::new(registry.0.clone(), None),
            capture: Capture::default(),
            tick: 0,
            clock: Clock::default(),
            has_open_events: false,
        }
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

    /// The world, for rules to change. They see this tick's capture in [`RetakeSystems::Rules`].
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
        _ = self.id(entity).map(|id| self.world.teleport(id));
    }

    /// The open tick's own time, unless it follows from the tick rate.
    pub(crate) fn open_time(&self, timestep: Duration) -> Option<Duration> {
        self.clock_of_open_tick(timestep).own_time()
    }

    fn clock_of_open_tick(&self, timestep: Duration) -> Clock {
        let strays = (timestep.as_secs_f64() * self.schema().tick_rate() - 1.0).abs() > 1e-4;
        Clock {
            time: self.clock.time + if self.tick == 0 { Duration::ZERO } else { timestep },
            has_strayed: self.clock.has_strayed || strays,
        }
    }
}

/// Captures between two fixed steps, and says whether anything has happened since the last.
pub(crate) fn capture_open_tick(world: &mut World) -> bool {
    // It is away only within a capture or the end of a tick.
    if !world.contains_resource::<LiveWorld>() {
        return false;
    }
    capture::capture(world);
    let live = world.resource::<LiveWorld>();
    live.has_open_events || live.world.frame().is_none()
}

pub(crate) fn end_tick(world: &mut World) {
    let timestep = world.resource::<Time<Fixed>>().timestep();
    world.resource_scope(|world, live: Mut<LiveWorld>| {
        let live = live.into_inner();
        live.clock = live.clock_of_open_tick(timestep);
        live.has_open_events = false;
        let (tick, time) = (live.tick, live.clock.own_time());
        live.tick += 1;
        match live.world.end_tick_at(tick, time) {
            Ok(frame) => {
                Recording::feed(world, None, frame);
                #[cfg(feature = "net")]
                crate::net::send(world, frame);
                live.mirror.note(frame);
                live.mirror.note_events(frame.events(), false);
            }
            Err(error) => report(&mut world.commands(), None, error),
        }
    });
    let before = world.resource::<Pending>().rows.len();
    settle(world, &|world, step| {
        world.resource_scope(|world, live: Mut<LiveWorld>| {
            let live = live.into_inner();
            step(world, &mut live.mirror, View::Live(&live.world));
        });
    });
    world.resource_scope(|world, mut pending: Mut<Pending>| pending.forget_echoes(before, world));
}

//! Plays a replay into the Bevy world.

mod drive;
mod source;

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use retake::Playback;

use crate::Id;
use drive::Show;
pub(crate) use drive::plugin;
pub use source::ReplaySource;

/// Plays a replay as children of its entity, which can thus move or hide all of it.
///
/// Despawn the entity or remove the component to stop. Any number of players can run at once,
/// beside the live game. If the replay cannot be opened, a [`RetakeError`](crate::RetakeError) is
/// triggered and the component is removed.
#[derive(Component)]
#[require(Transform)]
#[cfg_attr(feature = "visibility", require(bevy_camera::visibility::Visibility))]
#[must_use]
pub struct ReplayPlayer {
    settings: Settings,
    /// Absent while it is being applied to the world.
    show: Option<Box<Show>>,
}

retake::debug_as_name!(ReplayPlayer);

#[derive(Clone, Copy)]
struct Settings {
    clock: ReplayClock,
    last: Option<Duration>,
    speed: f64,
    looping: bool,
    alongside: bool,
    binds_level: bool,
    despawns_at_end: bool,
    part_timeout: Duration,
}

/// How a [`ReplayPlayer`] stands to the game's clock, `Time<Virtual>`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReplayClock {
    /// It runs on the game's clock. Pausing that pauses both, and the replay can also pause alone.
    #[default]
    Game,
    /// It runs on real time, even while the game is paused.
    Real,
    /// The game's clock follows its pauses and speed, and so do animations and particles.
    Leading,
}

impl ReplayPlayer {
    /// Plays a `Replay`, an asset's handle, a `&Ring`, its `Snapshot` or a `Spectator`, once that is ready.
    pub fn new(source: impl Into<ReplaySource>) -> Self {
        let settings = Settings {
            clock: ReplayClock::Game,
            last: None,
            speed: 1.0,
            looping: false,
            alongside: false,
            binds_level: false,
            despawns_at_end: false,
            part_timeout: Duration::from_secs(10),
        };
        Self { settings, show: Some(Box::new(Show::new(source.into()))) }
    }

    /// Starts this long before the end, as a kill cam does.
    pub fn last(mut self, duration: Duration) -> Self {
        self.settings.last = Some(duration);
        self
    }

    /// Sets the speed that it starts with. At a negative one it starts from the end.
    pub fn speed(mut self, speed: f64) -> Self {
        self.settings.speed = speed;
        self
    }

    /// Starts over at the end.
    pub fn looping(mut self) -> Self {
        self.settings.looping = true;
        self
    }

    /// Despawns its entity at the end, after [`ReplayEnded`](crate::ReplayEnded).
    pub fn despawn_at_end(mut self) -> Self {
        self.settings.despawns_at_end = true;
        self
    }

    /// Sets how it stands to the game's clock.
    pub fn clock(mut self, clock: ReplayClock) -> Self {
        self.settings.clock = clock;
        self
    }

    /// Does not count for [`replaying`], so that the game goes on. This suits a ghost or kill cam.
    pub fn alongside(mut self) -> Self {
        self.settings.alongside = true;
        self
    }

    /// Takes over the live entities whose keys have no recorded parent, and restores them after.
    ///
    /// By default those are spawned from their templates, and the live ones are left alone.
    pub fn bind_level(mut self) -> Self {
        self.settings.binds_level = true;
        self
    }

    /// Sets how long the clock waits for a part whose scene has not loaded. The default is 10 s.
    pub fn part_timeout(mut self, timeout: Duration) -> Self {
        self.settings.part_timeout = timeout;
        self
    }

    /// The playback, once the replay is open: its progress, metadata and world.
    pub fn playback(&self) -> Option<&Playback> {
        self.show.as_ref()?.source.playback()
    }

    /// The playback's controls: pause, speed, reverse, steps and seeks. Leave `advance` to the plugin.
    pub fn playback_mut(&mut self) -> Option<&mut Playback> {
        self.show.as_mut()?.source.playback_mut()
    }

    /// The clock's time in ticks, with a fraction. Less a start tick, it is the age of an animation.
    pub fn tick(&self) -> Option<f64> {
        let playback = self.playback()?;
        let frame = playback.player().frame()?;
        let now = playback.player().replay().start_time() + playback.elapsed();
        let since = now.saturating_sub(frame.time()).as_secs_f64();
        Some(frame.tick() as f64 + since * frame.world().schema().tick_rate())
    }

    /// The entity that shows the one with this id in the recording.
    pub fn entity(&self, id: Id) -> Option<Entity> {
        self.show.as_ref()?.mirror.as_ref()?.entity(id)
    }

    /// Whether it waits for its replay to arrive, or for a scene to load.
    pub fn is_loading(&self) -> bool {
        self.playback().is_none() || self.show.as_ref().is_some_and(|show| show.is_held)
    }
}

/// A run condition: whether there is a [`ReplayPlayer`] that is not [`alongside`](ReplayPlayer::alongside).
pub fn replaying(players: Query<&ReplayPlayer>) -> bool {
    players.iter().any(|player| !player.settings.alongside)
}

//! The component that plays a replay.

use std::fmt;
use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use retake::Playback;

use super::settings::Settings;
use super::show::Show;
use super::{ReplayClock, ReplaySource};
use crate::Id;
use crate::mirror::{Holder, Mirror};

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
    pub(super) settings: Settings,
    /// Absent while it is being applied to the world.
    pub(super) show: Option<Box<Show>>,
}

impl fmt::Debug for ReplayPlayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReplayPlayer")
            .field("source", &self.show.as_ref().map(|show| &show.source))
            .field("settings", &self.settings)
            .finish()
    }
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

    /// The spectator, if it plays a URL: whether that is live, and how far behind it is.
    #[cfg(feature = "http")]
    pub fn spectator(&self) -> Option<&retake_http::Spectator> {
        self.show.as_ref()?.source.spectator()
    }

    /// The spectator, to go live again. Leave `advance` to the plugin.
    #[cfg(feature = "http")]
    pub fn spectator_mut(&mut self) -> Option<&mut retake_http::Spectator> {
        self.show.as_mut()?.source.spectator_mut()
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

impl Holder for ReplayPlayer {
    type State = Show;

    fn state(&mut self) -> &mut Option<Box<Show>> {
        &mut self.show
    }

    fn mirror(show: &mut Show) -> &mut Option<Mirror> {
        &mut show.mirror
    }
}

/// A run condition: whether there is a [`ReplayPlayer`] that is not [`alongside`](ReplayPlayer::alongside).
pub fn replaying(players: Query<&ReplayPlayer>) -> bool {
    players.iter().any(|player| !player.settings.alongside)
}

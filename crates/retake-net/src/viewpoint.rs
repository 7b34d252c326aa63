use std::time::Duration;

use retake::{Entity, Frame, Replicate};

/// How one player was seeing the match at a tick, for watching a server's replay as they did.
///
/// Add it to the schema, and call [`Server::capture_viewpoints`](crate::Server::capture_viewpoints)
/// on each tick. It is recorded and never replicated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
#[retake(name = "retake:Viewpoint")]
#[non_exhaustive]
pub struct Viewpoint {
    /// The player's owner number.
    pub owner: u64,
    /// The entity that they were viewing from.
    pub target: Option<Entity>,
    /// How many ticks in the past they saw the entities that they did not own.
    #[retake(precision = 0.00390625, blend = "step")]
    pub delay: f32,
}

impl Viewpoint {
    pub(crate) const TEMPLATE: &str = "retake:viewpoint";

    /// A player's viewpoint in a frame.
    pub fn of(frame: Frame<'_>, owner: u64) -> Option<Self> {
        frame.world().iter::<Self>().map(|(_, each)| each).find(|each| each.owner == owner)
    }

    /// The time of the world that the player was looking at in that frame.
    pub fn time_seen(&self, frame: Frame<'_>) -> Duration {
        let delay = f64::from(self.delay) / frame.world().schema().tick_rate();
        frame.time().saturating_sub(Duration::try_from_secs_f64(delay).unwrap_or_default())
    }
}

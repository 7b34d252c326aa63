//! Which two samples a moment is blended between. Playback, clients and the viewer all go by this.

use crate::diff::delta::Moment;
use crate::{Entity, Frame};

/// What a frame says about an entity's values, for blending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampling {
    /// They were true at this frame, whether or not they changed.
    Sampled,
    /// They are left over from an earlier frame, so a blend reaches past this one.
    Stale,
    /// It teleported, or ticks are missing, so nothing blends into this frame.
    Jumped,
}

/// One end of a blend: an entity at one frame.
///
/// A value blends from the last frame at which its entity was not [stale](Sampling::Stale) to the
/// frame that changes it. [`Row::blend`](crate::Row::blend) gives the values between.
///
/// ```
/// use retake::{Entity, SamplePoint, Sampling};
///
/// let from = SamplePoint { time: 2.0, parent: None, sampling: Sampling::Sampled };
/// let next = SamplePoint { time: 6.0, ..from };
/// assert_eq!(from.share_toward(next, 3.0), Some(0.25));
/// assert!(!from.blends_to(SamplePoint { sampling: Sampling::Jumped, ..next }));
/// assert!(!from.blends_to(SamplePoint { parent: Entity::from_id(9), ..next }));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SamplePoint {
    /// The frame's time, in any unit.
    pub time: f64,
    /// The entity's parent then.
    pub parent: Option<Entity>,
    /// How the entity came to it.
    pub sampling: Sampling,
}

impl Frame<'_> {
    /// How an entity's values at this frame are to be blended.
    pub fn sampling(self, entity: Entity) -> Sampling {
        self.moment().sampling(entity)
    }
}

impl Moment {
    pub fn sampling(&self, entity: Entity) -> Sampling {
        if self.gap || self.teleported.binary_search(&entity).is_ok() {
            Sampling::Jumped
        } else if self.stale.binary_search(&entity).is_ok() {
            Sampling::Stale
        } else {
            Sampling::Sampled
        }
    }
}

impl SamplePoint {
    /// Whether values move smoothly from here to `next`, or else hold until it.
    ///
    /// They hold before a jump, and before a change of parent, which puts positions in another space.
    pub fn blends_to(self, next: Self) -> bool {
        next.time > self.time && self.leads_to(next)
    }

    /// How far `time` is on the way to `next`, from 0 to 1, if it [blends](Self::blends_to) there.
    pub fn share_toward(self, next: Self, time: f64) -> Option<f64> {
        self.blends_to(next).then(|| ((time - self.time) / (next.time - self.time)).clamp(0.0, 1.0))
    }

    /// Whether a blend may pass through `next`, which may be at the same time.
    pub(super) fn leads_to(self, next: Self) -> bool {
        next.sampling != Sampling::Jumped && next.parent == self.parent
    }
}

//! Takes the server's state packets in whatever order they come.

use std::time::Duration;

use crate::predict::group::GroupNews;
use crate::wire::down::{Head, Part};
use crate::wire::up::AckWindow;

#[derive(Default)]
pub(super) struct PacketReceiver {
    arrived: AckWindow,
    pub arrived_count: u64,
    pub applied: AckWindow,
    pub applied_at: Duration,
    /// The newest tick of any packet. Entities from older ones are not taken.
    pub newest: Option<u64>,
    /// Which parts of that tick have been applied.
    parts: u64,
    needs: Part,
    /// What has come of the predicted entities since the last frame.
    pub group: GroupNews,
}

impl PacketReceiver {
    /// False for a repeat.
    pub fn arrive(&mut self, head: &Head) -> bool {
        let fresh = self.arrived.insert(head.sequence);
        self.arrived_count += u64::from(fresh);
        fresh
    }

    /// A late packet could revive what a newer one removed, so it counts as lost.
    pub fn is_late(&self, head: &Head) -> bool {
        self.newest > Some(head.tick)
    }

    /// Notes that a tick has begun, so that nothing older is taken.
    pub fn reach(&mut self, tick: u64) {
        if self.newest < Some(tick) {
            self.newest = Some(tick);
            self.parts = 0;
            self.needs = Part::default();
        }
    }

    pub fn apply(&mut self, head: &Head, part: Part, now: Duration) {
        self.reach(head.tick);
        self.parts |= 1_u64.checked_shl(part.index.into()).unwrap_or(0);
        self.needs = part;
        if self.has_owned() {
            self.group = GroupNews::Whole(head.tick);
        } else if !self.is_group_waiting() {
            self.group = GroupNews::Partial;
        }
        self.applied.insert(head.sequence);
        if self.applied.newest == head.sequence {
            self.applied_at = now;
        }
    }

    /// Whether all that the player predicts is exactly as of the newest tick, with the relayed inputs.
    pub fn has_owned(&self) -> bool {
        self.has(self.needs.owned)
    }

    /// Whether the newest tick has none of that, as it waits for room to go whole.
    fn is_group_waiting(&self) -> bool {
        self.needs.owned == 0
    }

    /// Whether the newest tick has only some of that, however many of its packets come.
    pub fn is_group_split(&self) -> bool {
        self.needs.owned == Part::NEVER
    }

    /// Whether everything is as of the newest tick.
    pub fn has_whole(&self) -> bool {
        self.has(self.needs.whole)
    }

    fn has(&self, parts: u8) -> bool {
        parts > 0 && self.parts.trailing_ones() >= parts.into()
    }
}

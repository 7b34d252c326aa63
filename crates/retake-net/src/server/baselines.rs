//! What one client has of each entity, and what it still needs.
//!
//! An entity changes before a tick's packets are written, and goes in at most one of them. So a
//! packet's tick says which version it held, and nothing else needs numbering.

use foldhash::HashMap;
use retake::Entity;

use super::Policy;
use super::arrivals::{Arrival, Arrivals, Lifetime, QueueId, Waiting};
use super::slots::{BySlot, Slot};
use crate::wire::BASELINES;
use crate::wire::entries::{Entry, Update};
use crate::wire::store::{StateId, StateStore};

/// A client is far if an entity has changed for so many ticks by the time a state is acknowledged.
const FAR_TICKS: u64 = 4;

/// Where a baseline is. It stays there while it is open, which spares looking it up again.
#[derive(Clone, Copy)]
pub(super) struct BaselineId(u32);

#[derive(Default)]
pub(super) struct ClientBaselines {
    entities: Vec<EntityBaseline>,
    ids: HashMap<Entity, BaselineId>,
    /// Those that the client is to see.
    shown: BySlot<BaselineId>,
    vacant: Vec<BaselineId>,
    /// The urgency that it took to be sent in this tick. What an entity had beyond that counts
    /// towards its next turn, so that shares follow priorities however seldom packets go.
    priority_cutoff: f32,
    /// Has all that were sent and are unacknowledged, and those that ceased to be in this tick.
    /// Only these cost time.
    listed: Vec<(Entity, BaselineId)>,
    is_list_in_order: bool,
    arrivals: Arrivals<BaselineId>,
}

struct EntityBaseline {
    entity: Entity,
    slot: Slot,
    /// What the client should have, unless the entity has left its view or been despawned.
    wanted: Option<StateId>,
    stage: Stage,
    is_listed: bool,
    /// Whether this version has been sent, and not found lost.
    in_flight: bool,
    /// Whether a version is on the reliable stream, which no other may overtake.
    in_bulk: bool,
    /// Whether it was found to fit in no packet, and has not been sent since.
    oversized: bool,
    /// Whether it existed before it came into view, and whether it did after it went.
    entered: bool,
    left: bool,
    owned: bool,
    shared: bool,
    /// Whether it goes with what the client predicts. It stays there until the client has heard
    /// that it was given away or removed.
    grouped: bool,
    acknowledged: Option<AcknowledgedState>,
    /// Counts its packets, and wraps.
    sends: u32,
    last_sent: Option<u64>,
    interval: u32,
    priority: f32,
    urgency: f32,
    /// When it last came into view. The client has dropped the states before that.
    entered_at: u64,
    changed_at: u64,
    still_until: u64,
    /// 0 if it never was.
    teleported_at: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// It has never been sent, and waits its turn.
    Queued(QueueId),
    /// Its latest version is not known to have arrived.
    Unacknowledged,
    Acknowledged,
    Closed,
}

#[derive(Clone, Copy)]
struct AcknowledgedState {
    state: StateId,
    sends: u32,
    tick: u64,
}

/// One entity in one packet. It holds the state until it is handed back.
pub(super) struct Receipt {
    id: BaselineId,
    /// How many times the entity had been sent by then.
    sends: u32,
    pub state: Option<StateId>,
}

/// How an entity stands for a client at this tick.
pub(super) struct Sighting {
    pub state: StateId,
    /// A state that this one is known to differ from.
    pub replaces: Option<StateId>,
    pub policy: Policy,
    pub owned: bool,
    pub teleported: bool,
    pub last_sampled: u64,
}

/// What there is to send in a tick, besides the entities that are queued.
#[derive(Default)]
pub(super) struct Due {
    /// What the client predicts, longest waiting first.
    pub group: Vec<BaselineId>,
    pub removals: Vec<BaselineId>,
    /// Most urgent first.
    pub updates: Vec<BaselineId>,
    /// Whether any entity, and any of the group, must wait for the reliable stream.
    pub is_held_up: bool,
    pub is_group_held_up: bool,
}

impl ClientBaselines {
    /// The baseline of an entity that the client is to see.
    #[inline]
    pub fn shown_in(&self, slot: Slot) -> Option<BaselineId> {
        self.shown.get(slot)
    }

    pub fn find_shown(&self, entity: Entity) -> Option<BaselineId> {
        self.ids.get(&entity).copied().filter(|&id| self.at(id).wanted.is_some())
    }

    /// Whether the client is known to have an entity.
    pub fn has_arrived(&self, entity: Entity) -> bool {
        self.find_shown(entity).is_some_and(|id| self.at(id).acknowledged.is_some())
    }

    /// How many entities have never been sent.
    pub fn queued(&self) -> usize {
        self.arrivals.len()
    }

    /// Gives the baseline of an entity that is about to be [shown](Self::show).
    pub fn find_or_open(&mut self, slot: Slot, arrival: &Arrival<'_>, tick: u64) -> BaselineId {
        let entity = arrival.info.id;
        let id = *self.ids.entry(entity).or_insert_with(|| {
            let id = self.vacant.pop().unwrap_or(BaselineId(self.entities.len() as u32));
            let stage = Stage::Queued(self.arrivals.push(id, arrival, tick));
            let baseline = EntityBaseline::new(entity, slot, stage, arrival.age != Some(0));
            match self.entities.get_mut(id.0 as usize) {
                Some(vacant) => *vacant = baseline,
                None => self.entities.push(baseline),
            }
            id
        });
        self.entities[id.0 as usize].slot = slot;
        self.shown.set(slot, Some(id));
        id
    }

    #[inline(always)]
    pub fn show(&mut self, id: BaselineId, sighting: Sighting, tick: u64, store: &mut StateStore) {
        let Sighting { state, replaces, policy, owned, teleported, last_sampled } = sighting;
        let baseline = &mut self.entities[id.0 as usize];
        baseline.interval = policy.interval;
        baseline.priority = policy.priority;
        match baseline.wanted {
            old @ Some(_) if old == replaces => {}
            // A change in what is withheld must leave no trace, not even in the timing.
            Some(old) if old == state || store.get(old) == store.get(state) => {
                if baseline.shared == policy.shared {
                    return;
                }
            }
            Some(_) => {}
            None => {
                baseline.entered_at = tick;
                store.release(baseline.acknowledged.take().map(|known| known.state));
            }
        }
        let old = baseline.wanted.replace(store.hold(state));
        store.release(old);
        if baseline.changed_at < last_sampled {
            baseline.still_until = last_sampled;
        }
        if teleported {
            baseline.teleported_at = tick;
        }
        baseline.changed_at = tick;
        baseline.owned = owned;
        baseline.shared = policy.shared;
        baseline.grouped |= owned || policy.shared;
        if baseline.grouped || !matches!(baseline.stage, Stage::Queued(_)) {
            self.mark_unacknowledged(id);
        }
    }

    /// Has an entity that the client lacks go with the group, as a member cannot show without it.
    ///
    /// False if that changes nothing.
    pub fn hasten(&mut self, entity: Entity) -> bool {
        let is_lacked = |&id: &BaselineId| self.at(id).acknowledged.is_none();
        let Some(id) = self.find_shown(entity).filter(is_lacked) else { return false };
        self.mark_unacknowledged(id);
        !std::mem::replace(&mut self.entities[id.0 as usize].grouped, true)
    }

    /// `by_view` is false for a despawn.
    pub fn hide(&mut self, entity: Entity, by_view: bool, tick: u64, store: &mut StateStore) {
        let Some(&id) = self.ids.get(&entity) else { return };
        let baseline = &mut self.entities[id.0 as usize];
        if baseline.wanted.is_some() {
            self.shown.set(baseline.slot, None);
        }
        store.release(baseline.wanted.take());
        if let Stage::Queued(queue) = baseline.stage {
            self.arrivals.note_missed(queue, tick - baseline.entered_at);
        }
        if baseline.last_sent.is_none() {
            return self.close(id, store);
        }
        baseline.left = by_view;
        baseline.entered = true;
        baseline.oversized = false;
        baseline.changed_at = tick;
        self.mark_unacknowledged(id);
    }

    #[inline]
    fn mark_unacknowledged(&mut self, id: BaselineId) {
        let baseline = &mut self.entities[id.0 as usize];
        baseline.in_flight = false;
        if let Stage::Queued(queue) = std::mem::replace(&mut baseline.stage, Stage::Unacknowledged)
        {
            self.arrivals.note_admitted(queue);
        }
        if !std::mem::replace(&mut baseline.is_listed, true) {
            self.listed.push((baseline.entity, id));
            self.is_list_in_order = false;
        }
    }

    /// If it is listed, [`Self::due`] frees its id.
    fn close(&mut self, id: BaselineId, store: &mut StateStore) {
        let baseline = &mut self.entities[id.0 as usize];
        self.ids.remove(&baseline.entity);
        store.release(baseline.acknowledged.take().map(|known| known.state));
        baseline.stage = Stage::Closed;
        self.vacant.extend((!baseline.is_listed).then_some(id));
    }

    /// Lets go of all its states.
    pub fn release(self, store: &mut StateStore) {
        for baseline in self.entities {
            store.release(baseline.wanted);
            store.release(baseline.acknowledged.map(|known| known.state));
        }
    }

    /// The group, and with `whole` all, are repeated until they are acknowledged.
    /// Others are repeated once they are found lost, or after `repeat_after` ticks.
    /// The oversized wait while the stream is `busy` with earlier ones.
    pub fn due(&mut self, tick: u64, whole: bool, repeat_after: u64, busy: bool) -> Due {
        self.arrivals.tidy(|waiting| is_queued(&self.entities, waiting));
        if whole {
            for lifetime in [Lifetime::Lasting, Lifetime::Fleeting] {
                while let Some(batch) = self.next_arrivals(lifetime, tick) {
                    batch.into_iter().for_each(|id| self.mark_unacknowledged(id));
                }
            }
        }
        if !std::mem::replace(&mut self.is_list_in_order, true) {
            self.listed.sort_by_key(|(entity, _)| *entity);
        }
        let mut due = Due { updates: Vec::with_capacity(self.listed.len()), ..Due::default() };
        let (mut last_urgency, mut is_in_order) = (f32::INFINITY, true);
        self.listed.retain(|&(_, id)| {
            let baseline = &mut self.entities[id.0 as usize];
            if baseline.stage != Stage::Unacknowledged {
                self.vacant.extend((baseline.stage == Stage::Closed).then_some(id));
                baseline.is_listed = false;
                return false;
            }
            let waited = baseline.last_sent.map_or(u64::MAX, |last| tick - last);
            let is_needed = whole || !baseline.in_flight || waited >= repeat_after;
            if baseline.in_bulk || (baseline.oversized && busy) {
                due.is_held_up = true;
                due.is_group_held_up |= baseline.grouped;
            } else if baseline.grouped {
                due.group.push(id);
            } else if baseline.wanted.is_none() {
                due.removals.extend(is_needed.then_some(id));
            } else if is_needed && (whole || waited >= baseline.interval.into()) {
                baseline.urgency += baseline.priority;
                is_in_order &= baseline.urgency <= last_urgency;
                last_urgency = baseline.urgency;
                due.updates.push(id);
            }
            true
        });
        due.group.sort_by_key(|&id| self.at(id).last_sent);
        if !is_in_order {
            // The bits of positive floats are in their order.
            due.updates.sort_by_cached_key(|&id| !self.at(id).urgency.to_bits());
        }
        due
    }

    /// The next few entities to send for the first time. [`Self::end_arrivals`] must follow,
    /// unless all of them are sent.
    pub fn next_arrivals(&mut self, lifetime: Lifetime, tick: u64) -> Option<Vec<BaselineId>> {
        self.arrivals.next_batch(lifetime, tick, |waiting| is_queued(&self.entities, waiting))
    }

    /// Puts back those of the last batch that were not sent.
    pub fn end_arrivals(&mut self) {
        self.arrivals.put_back(|waiting| is_queued(&self.entities, waiting));
    }

    #[inline(always)]
    pub fn entry(&self, id: BaselineId, tick: u64) -> (Entity, Entry<StateId>) {
        let baseline = self.at(id);
        let Some(state) = baseline.wanted else {
            return (baseline.entity, Entry::Removal { by_view: baseline.left });
        };
        let known = baseline.acknowledged;
        let held = known.filter(|it| (baseline.sends.wrapping_sub(it.sends) as usize) < BASELINES);
        let has_missed_teleport = known.map_or(0, |known| known.tick) < baseline.teleported_at;
        let update = Update {
            state,
            baseline: held.map(|held| (held.tick, held.state)),
            entered: baseline.entered,
            shared: baseline.shared,
            still_until: baseline.still_until,
            teleport_age: has_missed_teleport.then(|| tick - baseline.teleported_at),
        };
        (baseline.entity, Entry::Update(update))
    }

    pub fn mark_oversized(&mut self, id: BaselineId) {
        self.mark_unacknowledged(id);
        self.entities[id.0 as usize].oversized = true;
    }

    /// Takes an entity that has just been put in a packet.
    #[inline]
    pub fn admit(&mut self, id: BaselineId) {
        if matches!(self.at(id).stage, Stage::Queued(_)) {
            self.mark_unacknowledged(id);
        }
    }

    /// Takes the most urgent update that this tick has no room for.
    pub fn leave_waiting(&mut self, first: Option<BaselineId>) {
        self.priority_cutoff = first.map_or(0.0, |id| self.at(id).urgency);
    }

    #[inline(always)]
    pub fn sent(
        &mut self,
        id: BaselineId,
        tick: u64,
        bulk: bool,
        store: &mut StateStore,
    ) -> Receipt {
        let baseline = &mut self.entities[id.0 as usize];
        baseline.in_flight = true;
        baseline.in_bulk = bulk;
        baseline.oversized = false;
        baseline.urgency =
            (baseline.urgency - self.priority_cutoff).max(0.0).min(self.priority_cutoff);
        baseline.last_sent = Some(tick);
        baseline.sends = baseline.sends.wrapping_add(1);
        Receipt { id, sends: baseline.sends, state: baseline.wanted.map(|state| store.hold(state)) }
    }

    /// `tick` is that of the receipt's packet. If the baseline has since been opened for another
    /// entity, that came into view later.
    #[inline(always)]
    pub fn arrived(&mut self, receipt: Receipt, tick: u64, bulk: bool, store: &mut StateStore) {
        let baseline = &mut self.entities[receipt.id.0 as usize];
        baseline.in_bulk &= !bulk;
        let is_better = baseline.is_bettered_by(tick);
        let spare = match receipt.state {
            Some(state)
                if is_better && tick >= baseline.entered_at && baseline.wanted.is_some() =>
            {
                let known = AcknowledgedState { state, sends: receipt.sends, tick };
                baseline.acknowledged.replace(known).map(|old| old.state)
            }
            state => state,
        };
        store.release(spare);
        if tick >= baseline.changed_at
            && baseline.stage == Stage::Unacknowledged
            && !baseline.in_bulk
        {
            baseline.stage = Stage::Acknowledged;
            baseline.grouped = baseline.owned || baseline.shared;
            if baseline.wanted.is_none() {
                self.close(receipt.id, store);
            }
        }
    }

    pub fn lost(&mut self, receipt: &Receipt, tick: u64) {
        let baseline = &mut self.entities[receipt.id.0 as usize];
        baseline.in_flight &= baseline.last_sent != Some(tick);
    }

    #[inline]
    fn at(&self, id: BaselineId) -> &EntityBaseline {
        &self.entities[id.0 as usize]
    }
}

fn is_queued(
    entities: &[EntityBaseline],
    &Waiting { id, entity, since }: &Waiting<BaselineId>,
) -> bool {
    let baseline = &entities[id.0 as usize];
    matches!(baseline.stage, Stage::Queued(_))
        && (baseline.entity, baseline.entered_at) == (entity, since)
}

impl EntityBaseline {
    /// Whether the state that was sent at `tick` should be the one to patch from.
    ///
    /// Far clients pass over odd ticks, so that twice as many of them share each patch. One more
    /// tick of age on so many adds little to its size.
    #[inline]
    fn is_bettered_by(&self, tick: u64) -> bool {
        let Some(known) = self.acknowledged else { return true };
        let is_far = self.changed_at >= tick + FAR_TICKS;
        known.tick + u64::from(is_far && tick % 2 == 1) < tick
    }

    fn new(entity: Entity, slot: Slot, stage: Stage, entered: bool) -> Self {
        Self {
            entity,
            slot,
            wanted: None,
            stage,
            is_listed: false,
            in_flight: false,
            in_bulk: false,
            oversized: false,
            entered,
            left: false,
            owned: false,
            shared: false,
            grouped: false,
            acknowledged: None,
            sends: 0,
            last_sent: None,
            interval: 1,
            priority: 1.0,
            urgency: 0.0,
            entered_at: 0,
            changed_at: 0,
            still_until: 0,
            teleported_at: 0,
        }
    }
}

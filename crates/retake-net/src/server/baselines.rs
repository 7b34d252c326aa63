//! What one client has of each entity, and what it still needs.

use std::sync::Arc;

use foldhash::HashMap;
use retake::{Entity, EntitySnapshot};

use super::Policy;
use crate::wire::BASELINES;
use crate::wire::entries::{Entry, Outgoing, Update};

/// Where a baseline is. It stays there while it is open, which spares looking it up again.
#[derive(Clone, Copy)]
pub(super) struct BaselineId(u32);

#[derive(Default)]
pub(super) struct ClientBaselines {
    entities: Vec<EntityBaseline>,
    ids: HashMap<Entity, BaselineId>,
    vacant: Vec<BaselineId>,
    /// The urgency that it took to be sent in this tick. What an entity had beyond that counts
    /// towards its next turn, so that shares follow priorities however seldom packets go.
    priority_cutoff: f64,
    /// Has all that are unacknowledged, and those that ceased to be in this tick. Only these cost time.
    listed: Vec<(Entity, BaselineId)>,
    /// Counts versions over all entities, so that none is ever taken for an earlier one.
    versions: u64,
    /// Set after the client's own entities took all of a tick's room.
    pub others_first: bool,
}

struct EntityBaseline {
    entity: Entity,
    /// What the client should have, unless the entity has left its view or been despawned.
    wanted: Option<Arc<EntitySnapshot>>,
    left: bool,
    ack_state: AckState,
    is_listed: bool,
    version: u64,
    /// Earlier versions were those of another entity under this id.
    opened_with: u64,
    /// The first version since it last came into view. The client has dropped those before.
    first_version: u64,
    /// Whether this version has been sent, and not found lost.
    in_flight: bool,
    /// Whether a version is on the reliable stream, which no other may overtake.
    in_bulk: bool,
    /// Whether it was found to fit in no packet, and has not been sent since.
    oversized: bool,
    acknowledged: Option<AcknowledgedState>,
    /// Counts its packets, and wraps.
    sends: u32,
    last_sent: Option<u64>,
    owned: bool,
    entered: bool,
    interval: u64,
    priority: f32,
    urgency: f64,
    changed_at: u64,
    still_until: u64,
    teleported_at: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum AckState {
    /// Its latest version is not known to have arrived.
    Unacknowledged,
    Acknowledged,
    Closed,
}

struct AcknowledgedState {
    state: Arc<EntitySnapshot>,
    tick: u64,
    sends: u32,
}

/// One entity in one packet.
pub(super) struct Receipt {
    id: BaselineId,
    version: u64,
    /// How many times the entity had been sent by then.
    sends: u32,
    state: Option<Arc<EntitySnapshot>>,
}

/// How an entity stands for a client at this tick.
pub(super) struct Sighting<'a> {
    pub state: &'a Arc<EntitySnapshot>,
    pub policy: Policy,
    pub owned: bool,
    pub teleported: bool,
    pub last_sampled: u64,
}

/// The entities to send in a tick, most urgent first.
pub(super) struct Due {
    pub entries: Vec<BaselineId>,
    /// How many of the first it takes to have the client's own entities, unless one is held up.
    pub owned: Option<usize>,
    /// How many of the client's own go ahead of all others, if there are others.
    pub ahead_of_others: usize,
    pub held_up: bool,
}

struct Candidate {
    owned: bool,
    urgency: f64,
    id: BaselineId,
}

impl ClientBaselines {
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// The baseline of an entity that the client is to see.
    #[inline]
    pub fn find_shown(&self, entity: Entity) -> Option<BaselineId> {
        let id = *self.ids.get(&entity)?;
        self.entities[id.0 as usize].wanted.is_some().then_some(id)
    }

    /// Whether the client is known to have an entity.
    pub fn has_arrived(&self, entity: Entity) -> bool {
        let id = self.find_shown(entity);
        id.is_some_and(|id| self.entities[id.0 as usize].acknowledged.is_some())
    }

    pub fn find_or_open(&mut self, entity: Entity, spawned: bool) -> BaselineId {
        *self.ids.entry(entity).or_insert_with(|| {
            let baseline = EntityBaseline::new(entity, !spawned, self.versions + 1);
            if let Some(id) = self.vacant.pop() {
                self.entities[id.0 as usize] = baseline;
                return id;
            }
            self.entities.push(baseline);
            BaselineId(self.entities.len() as u32 - 1)
        })
    }

    #[inline]
    pub fn show(&mut self, id: BaselineId, sighting: &Sighting<'_>, tick: u64) {
        let Sighting { state, policy, owned, teleported, last_sampled } = *sighting;
        let baseline = &mut self.entities[id.0 as usize];
        baseline.interval = policy.interval;
        baseline.priority = policy.priority;
        // A change in what is withheld must leave no trace, not even in the timing.
        if baseline.wanted.as_ref() == Some(state) {
            return;
        }
        if baseline.wanted.replace(state.clone()).is_none() {
            baseline.first_version = self.versions + 1;
            baseline.acknowledged = None;
        }
        if baseline.changed_at < last_sampled {
            baseline.still_until = last_sampled;
        }
        baseline.teleported_at = teleported.then_some(tick).or(baseline.teleported_at);
        // An entity that was just given away is still the client's until it has heard so.
        baseline.changed_at = tick;
        baseline.owned |= owned;
        self.mark_unacknowledged(id);
    }

    /// `by_view` is false for a despawn.
    pub fn hide(&mut self, entity: Entity, by_view: bool) {
        let Some(&id) = self.ids.get(&entity) else { return };
        let baseline = &mut self.entities[id.0 as usize];
        if baseline.last_sent.is_none() {
            return self.close(id);
        }
        baseline.wanted = None;
        baseline.left = by_view;
        baseline.entered = true;
        baseline.oversized = false;
        self.mark_unacknowledged(id);
    }

    #[inline]
    fn mark_unacknowledged(&mut self, id: BaselineId) {
        self.versions += 1;
        let baseline = &mut self.entities[id.0 as usize];
        baseline.version = self.versions;
        baseline.in_flight = false;
        baseline.ack_state = AckState::Unacknowledged;
        if !std::mem::replace(&mut baseline.is_listed, true) {
            self.listed.push((baseline.entity, id));
        }
    }

    /// Only an unacknowledged baseline closes, so it is listed, and [`Self::due`] frees its id.
    fn close(&mut self, id: BaselineId) {
        let baseline = &mut self.entities[id.0 as usize];
        self.ids.remove(&baseline.entity);
        baseline.wanted = None;
        baseline.acknowledged = None;
        baseline.ack_state = AckState::Closed;
        baseline.opened_with = u64::MAX;
    }

    /// A client's own entities, and in `snapshots` all, are repeated until they are acknowledged.
    /// Others are repeated once they are found lost, or after `repeat_after` ticks.
    /// The oversized wait while the stream is `busy` with earlier ones.
    pub fn due(&mut self, tick: u64, snapshots: bool, repeat_after: u64, busy: bool) -> Due {
        let mut ranked = Vec::with_capacity(self.listed.len());
        let (mut held_up, mut owned_held_up) = (false, false);
        self.listed.sort_by_key(|(entity, _)| *entity);
        self.listed.retain(|&(_, id)| {
            let baseline = &mut self.entities[id.0 as usize];
            if baseline.ack_state != AckState::Unacknowledged {
                self.vacant.extend((baseline.ack_state == AckState::Closed).then_some(id));
                baseline.is_listed = false;
                return false;
            }
            let waited = baseline.last_sent.map_or(u64::MAX, |last| tick - last);
            let rested = baseline.wanted.is_none() || waited >= baseline.interval;
            let needed = !baseline.in_flight || waited >= repeat_after;
            if baseline.in_bulk || (baseline.oversized && busy) {
                held_up = true;
                owned_held_up |= baseline.owned;
            } else if snapshots || baseline.owned || (needed && rested) {
                baseline.urgency += f64::from(baseline.priority);
                ranked.push(Candidate { owned: baseline.owned, urgency: baseline.urgency, id });
            }
            true
        });
        let later = |owned: bool| owned == self.others_first;
        ranked.sort_by(|a, b| {
            later(a.owned).cmp(&later(b.owned)).then(b.urgency.total_cmp(&a.urgency))
        });
        let owned = ranked.iter().rposition(|each| each.owned).map_or(0, |last| last + 1);
        let ahead_of_others = ranked.iter().position(|each| !each.owned).unwrap_or(0);
        Due {
            entries: ranked.iter().map(|each| each.id).collect(),
            owned: (!owned_held_up).then_some(owned),
            ahead_of_others,
            held_up,
        }
    }

    #[inline]
    pub fn entry(&self, id: BaselineId, tick: u64) -> Outgoing<'_> {
        let baseline = &self.entities[id.0 as usize];
        let Some(state) = &baseline.wanted else {
            return (baseline.entity, Entry::Removal { by_view: baseline.left });
        };
        let known = baseline.acknowledged.as_ref();
        let held = known.filter(|it| (baseline.sends.wrapping_sub(it.sends) as usize) < BASELINES);
        let missed = |at: &u64| known.is_none_or(|known| known.tick < *at);
        let update = Update {
            state,
            baseline: held.map(|held| (held.tick, &held.state)),
            entered: baseline.entered,
            still_until: baseline.still_until,
            teleport_age: baseline.teleported_at.filter(missed).map(|at| tick - at),
        };
        (baseline.entity, Entry::Update(update))
    }

    pub fn mark_oversized(&mut self, id: BaselineId) {
        self.entities[id.0 as usize].oversized = true;
    }

    /// Takes the most urgent entity that this tick has no room for.
    pub fn leave_waiting(&mut self, first: Option<BaselineId>) {
        self.priority_cutoff = first.map_or(0.0, |id| self.entities[id.0 as usize].urgency);
    }

    #[inline]
    pub fn sent(&mut self, id: BaselineId, tick: u64, bulk: bool) -> Receipt {
        let baseline = &mut self.entities[id.0 as usize];
        baseline.in_flight = true;
        baseline.in_bulk = bulk;
        baseline.oversized = false;
        baseline.urgency =
            (baseline.urgency - self.priority_cutoff).max(0.0).min(self.priority_cutoff);
        baseline.last_sent = Some(tick);
        baseline.sends = baseline.sends.wrapping_add(1);
        let (version, sends, state) = (baseline.version, baseline.sends, baseline.wanted.clone());
        Receipt { id, version, sends, state }
    }

    /// `tick` is that of the receipt's packet.
    #[inline]
    pub fn arrived(&mut self, receipt: Receipt, tick: u64, client: u64, bulk: bool) {
        let Some(baseline) = self.baseline_of(&receipt) else { return };
        baseline.in_bulk &= !bulk;
        if receipt.version == baseline.version && !baseline.in_bulk {
            let Some(state) = &baseline.wanted else { return self.close(receipt.id) };
            baseline.ack_state = AckState::Acknowledged;
            baseline.owned = state.info.owner == Some(client);
        }
        let newer = baseline.acknowledged.as_ref().is_none_or(|known| known.tick < tick);
        if let Some(state) = receipt.state
            && newer
            && receipt.version >= baseline.first_version
        {
            baseline.acknowledged = Some(AcknowledgedState { state, tick, sends: receipt.sends });
        }
    }

    pub fn lost(&mut self, receipt: &Receipt) {
        if let Some(baseline) = self.baseline_of(receipt).filter(|it| it.sends == receipt.sends) {
            baseline.in_flight = false;
        }
    }

    #[inline]
    fn baseline_of(&mut self, receipt: &Receipt) -> Option<&mut EntityBaseline> {
        let baseline = &mut self.entities[receipt.id.0 as usize];
        (receipt.version >= baseline.opened_with).then_some(baseline)
    }
}

impl EntityBaseline {
    fn new(entity: Entity, entered: bool, opened_with: u64) -> Self {
        Self {
            entity,
            wanted: None,
            left: false,
            ack_state: AckState::Unacknowledged,
            is_listed: false,
            version: 0,
            opened_with,
            first_version: 0,
            in_flight: false,
            in_bulk: false,
            oversized: false,
            acknowledged: None,
            sends: 0,
            last_sent: None,
            owned: false,
            entered,
            interval: 1,
            priority: 1.0,
            urgency: 0.0,
            changed_at: 0,
            still_until: 0,
            teleported_at: None,
        }
    }
}

//! What one client has of each entity, and what it still needs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use retake::Entity;

use super::Policy;
use crate::protocol::BASELINES;
use crate::protocol::entity::{Entry, MAX_AGE, Update};
use crate::timeline::State;

#[derive(Default)]
pub(super) struct Ledger {
    accounts: BTreeMap<Entity, Account>,
    /// Those whose latest version is not known to have arrived. Only these cost any time.
    unsettled: BTreeSet<Entity>,
    /// Counts versions over all entities, so that none is ever taken for an earlier one.
    versions: u64,
    /// Set after the client's own entities took all of a tick's room.
    pub others_first: bool,
}

struct Account {
    /// What the client should have: a state, or nothing because it left (true) or despawned.
    wanted: Result<Arc<State>, bool>,
    version: u64,
    /// The first version since it last came into view. The client has dropped those before.
    first_version: u64,
    /// Whether this version has been sent, and not found lost.
    in_flight: bool,
    /// Whether a version is on the reliable stream, which no other may overtake.
    in_bulk: bool,
    /// Whether it was found to fit in no packet, and has not been sent since.
    oversized: bool,
    acknowledged: Option<Receipt>,
    sends: usize,
    last_sent: Option<u64>,
    owned: bool,
    entered: bool,
    policy: Policy,
    urgency: f64,
    changed_at: u64,
    still_until: u64,
    teleported_at: Option<u64>,
}

/// One entity in one packet.
#[derive(Clone)]
pub(super) struct Receipt {
    entity: Entity,
    version: u64,
    sequence: u64,
    tick: u64,
    /// How many times the entity had been sent by then.
    sends: usize,
    state: Option<Arc<State>>,
}

/// How an entity stands for a client at this tick.
pub(super) struct Sighting<'a> {
    pub state: &'a Arc<State>,
    pub policy: Policy,
    pub owned: bool,
    pub spawned: bool,
    pub teleported: bool,
}

/// The entries to send in a tick, most urgent first.
pub(super) struct Due {
    pub entries: Vec<(Entity, Entry)>,
    /// How many of the first it takes to have the client's own entities, unless one is held up.
    pub owned: Option<usize>,
    /// How many of the client's own go ahead of all others, if there are others.
    pub ahead_of_others: usize,
    pub held_up: bool,
}

impl Ledger {
    pub fn len(&self) -> usize {
        self.accounts.len()
    }

    pub fn show(&mut self, entity: Entity, sighting: &Sighting<'_>, [before, tick]: [u64; 2]) {
        let Sighting { state, policy, owned, spawned, teleported } = *sighting;
        let account = self.accounts.entry(entity).or_insert_with(|| Account {
            wanted: Err(false),
            version: 0,
            first_version: 0,
            in_flight: false,
            in_bulk: false,
            oversized: false,
            acknowledged: None,
            sends: 0,
            last_sent: None,
            owned,
            entered: !spawned,
            policy,
            urgency: 0.0,
            changed_at: 0,
            still_until: 0,
            teleported_at: None,
        });
        account.policy = policy;
        // A change in what is withheld must leave no trace, not even in the timing.
        if account.wanted.as_ref().is_ok_and(|wanted| wanted == state) {
            return;
        }
        self.versions += 1;
        if account.wanted.is_err() {
            (account.first_version, account.acknowledged) = (self.versions, None);
        }
        if account.changed_at < before {
            account.still_until = before;
        }
        account.teleported_at = teleported.then_some(tick).or(account.teleported_at);
        (account.wanted, account.version, account.in_flight) =
            (Ok(state.clone()), self.versions, false);
        // An entity that was just given away is still the client's until it has heard so.
        (account.changed_at, account.owned) = (tick, account.owned || owned);
        self.unsettled.insert(entity);
    }

    /// `by_view` is false for a despawn.
    pub fn hide(&mut self, entity: Entity, by_view: bool) {
        let Some(account) = self.accounts.get_mut(&entity) else { return };
        if account.sends == 0 {
            self.accounts.remove(&entity);
            self.unsettled.remove(&entity);
            return;
        }
        self.versions += 1;
        (account.wanted, account.version, account.in_flight) = (Err(by_view), self.versions, false);
        (account.entered, account.oversized) = (true, false);
        self.unsettled.insert(entity);
    }

    /// A client's own entities, and in `snapshots` all, are repeated until they are acknowledged.
    /// Others are repeated once they are found lost, or after `repeat_after` ticks.
    /// The oversized wait while the stream is `busy` with earlier ones.
    pub fn due(&mut self, tick: u64, snapshots: bool, repeat_after: u64, busy: bool) -> Due {
        let (mut ranked, mut held_up, mut owned_held_up) = (Vec::new(), false, false);
        for entity in &self.unsettled {
            let Some(account) = self.accounts.get_mut(entity) else { continue };
            let waited = account.last_sent.map_or(u64::MAX, |last| tick - last);
            let rested = account.wanted.is_err() || waited >= account.policy.interval;
            let needed = !account.in_flight || waited >= repeat_after;
            if account.in_bulk || (account.oversized && busy) {
                (held_up, owned_held_up) = (true, owned_held_up || account.owned);
            } else if snapshots || account.owned || (needed && rested) {
                account.urgency += f64::from(account.policy.priority);
                ranked.push((account.owned, account.urgency, *entity, account.entry(tick)));
            }
        }
        let later = |owned: bool| owned == self.others_first;
        ranked.sort_by(|a, b| later(a.0).cmp(&later(b.0)).then(b.1.total_cmp(&a.1)));
        let owned = ranked.iter().rposition(|each| each.0).map_or(0, |last| last + 1);
        let ahead_of_others = ranked.iter().position(|each| !each.0).unwrap_or(0);
        Due {
            entries: ranked.into_iter().map(|(.., entity, entry)| (entity, entry)).collect(),
            owned: (!owned_held_up).then_some(owned),
            ahead_of_others,
            held_up,
        }
    }

    pub fn mark_oversized(&mut self, entity: Entity) {
        if let Some(account) = self.accounts.get_mut(&entity) {
            account.oversized = true;
        }
    }

    pub fn sent(
        &mut self,
        entity: Entity,
        sequence: u64,
        tick: u64,
        bulk: bool,
    ) -> Option<Receipt> {
        let account = self.accounts.get_mut(&entity)?;
        (account.in_flight, account.in_bulk, account.oversized) = (true, bulk, false);
        account.urgency = 0.0;
        (account.last_sent, account.sends) = (Some(tick), account.sends + 1);
        Some(Receipt {
            entity,
            version: account.version,
            sequence,
            tick,
            sends: account.sends,
            state: account.wanted.clone().ok(),
        })
    }

    pub fn arrived(&mut self, receipt: Receipt, client: u64, bulk: bool) {
        let entity = receipt.entity;
        let Some(account) = self.accounts.get_mut(&entity) else { return };
        account.in_bulk &= !bulk;
        if receipt.version == account.version && !account.in_bulk {
            self.unsettled.remove(&entity);
            match &account.wanted {
                Ok(state) => account.owned = state.info.owner == Some(client),
                Err(_) => return drop(self.accounts.remove(&entity)),
            }
        }
        let newer =
            account.acknowledged.as_ref().is_none_or(|known| known.sequence < receipt.sequence);
        if newer && receipt.version >= account.first_version && receipt.state.is_some() {
            account.acknowledged = Some(receipt);
        }
    }

    pub fn lost(&mut self, receipt: &Receipt) {
        if let Some(account) =
            self.accounts.get_mut(&receipt.entity).filter(|account| account.sends == receipt.sends)
        {
            account.in_flight = false;
        }
    }
}

impl Account {
    fn entry(&self, tick: u64) -> Entry {
        let state = match &self.wanted {
            Ok(state) => state.clone(),
            Err(by_view) => return Entry::Removal { by_view: *by_view },
        };
        let held =
            self.acknowledged.as_ref().filter(|receipt| self.sends - receipt.sends < BASELINES);
        let missed = |at: &u64| self.acknowledged.as_ref().is_none_or(|receipt| receipt.tick < *at);
        Entry::Update(Update {
            state,
            baseline: held.and_then(|receipt| Some((receipt.sequence, receipt.state.clone()?))),
            entered: self.entered,
            moving_for: (tick - self.still_until).min(MAX_AGE),
            teleport_age: self.teleported_at.filter(missed).map(|at| tick - at),
        })
    }
}

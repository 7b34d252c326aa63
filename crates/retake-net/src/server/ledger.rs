//! What one client has of each entity, and what it still needs.

use std::sync::Arc;

use foldhash::HashMap;
use retake::Entity;

use super::Policy;
use crate::protocol::BASELINES;
use crate::protocol::entries::{Entry, Outgoing, Update};
use crate::timeline::State;

/// Where an account is. It stays there while it is open, which spares looking it up again.
#[derive(Clone, Copy)]
pub(super) struct Page(u32);

#[derive(Default)]
pub(super) struct Ledger {
    accounts: Vec<Account>,
    pages: HashMap<Entity, Page>,
    vacant: Vec<Page>,
    /// The urgency that it took to be sent in this tick. What an entity had beyond that counts
    /// towards its next turn, so that shares follow priorities however seldom packets go.
    toll: f64,
    /// Has all that are unsettled, and those that ceased to be in this tick. Only these cost time.
    listed: Vec<(Entity, Page)>,
    /// Counts versions over all entities, so that none is ever taken for an earlier one.
    versions: u64,
    /// Set after the client's own entities took all of a tick's room.
    pub others_first: bool,
}

struct Account {
    entity: Entity,
    /// What the client should have, unless the entity has left its view or been despawned.
    wanted: Option<Arc<State>>,
    left: bool,
    standing: Standing,
    is_listed: bool,
    version: u64,
    /// Earlier versions were those of another account on this page.
    opened_with: u64,
    /// The first version since it last came into view. The client has dropped those before.
    first_version: u64,
    /// Whether this version has been sent, and not found lost.
    in_flight: bool,
    /// Whether a version is on the reliable stream, which no other may overtake.
    in_bulk: bool,
    /// Whether it was found to fit in no packet, and has not been sent since.
    oversized: bool,
    acknowledged: Option<Baseline>,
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
enum Standing {
    /// Its latest version is not known to have arrived.
    Unsettled,
    Settled,
    Closed,
}

struct Baseline {
    state: Arc<State>,
    tick: u64,
    sends: u32,
}

/// One entity in one packet.
pub(super) struct Receipt {
    page: Page,
    version: u64,
    /// How many times the entity had been sent by then.
    sends: u32,
    state: Option<Arc<State>>,
}

/// How an entity stands for a client at this tick.
pub(super) struct Sighting<'a> {
    pub state: &'a Arc<State>,
    pub policy: Policy,
    pub owned: bool,
    pub teleported: bool,
}

/// The entities to send in a tick, most urgent first.
pub(super) struct Due {
    pub entries: Vec<Page>,
    /// How many of the first it takes to have the client's own entities, unless one is held up.
    pub owned: Option<usize>,
    /// How many of the client's own go ahead of all others, if there are others.
    pub ahead_of_others: usize,
    pub held_up: bool,
}

impl Ledger {
    pub fn len(&self) -> usize {
        self.pages.len()
    }

    /// The page of an entity that the client is to see.
    #[inline]
    pub fn find_shown(&self, entity: Entity) -> Option<Page> {
        let page = *self.pages.get(&entity)?;
        self.accounts[page.0 as usize].wanted.is_some().then_some(page)
    }

    /// Whether the client is known to have an entity.
    pub fn has_arrived(&self, entity: Entity) -> bool {
        let page = self.find_shown(entity);
        page.is_some_and(|page| self.accounts[page.0 as usize].acknowledged.is_some())
    }

    pub fn find_or_open(&mut self, entity: Entity, spawned: bool) -> Page {
        *self.pages.entry(entity).or_insert_with(|| {
            let account = Account::new(entity, !spawned, self.versions + 1);
            if let Some(page) = self.vacant.pop() {
                self.accounts[page.0 as usize] = account;
                return page;
            }
            self.accounts.push(account);
            Page(self.accounts.len() as u32 - 1)
        })
    }

    #[inline]
    pub fn show(&mut self, page: Page, sighting: &Sighting<'_>, [before, tick]: [u64; 2]) {
        let Sighting { state, policy, owned, teleported } = *sighting;
        let account = &mut self.accounts[page.0 as usize];
        (account.interval, account.priority) = (policy.interval, policy.priority);
        // A change in what is withheld must leave no trace, not even in the timing.
        if account.wanted.as_ref() == Some(state) {
            return;
        }
        if account.wanted.replace(state.clone()).is_none() {
            (account.first_version, account.acknowledged) = (self.versions + 1, None);
        }
        if account.changed_at < before {
            account.still_until = before;
        }
        account.teleported_at = teleported.then_some(tick).or(account.teleported_at);
        // An entity that was just given away is still the client's until it has heard so.
        (account.changed_at, account.owned) = (tick, account.owned || owned);
        self.unsettle(page);
    }

    /// `by_view` is false for a despawn.
    pub fn hide(&mut self, entity: Entity, by_view: bool) {
        let Some(&page) = self.pages.get(&entity) else { return };
        let account = &mut self.accounts[page.0 as usize];
        if account.last_sent.is_none() {
            return self.close(page);
        }
        (account.wanted, account.left) = (None, by_view);
        (account.entered, account.oversized) = (true, false);
        self.unsettle(page);
    }

    #[inline]
    fn unsettle(&mut self, page: Page) {
        self.versions += 1;
        let account = &mut self.accounts[page.0 as usize];
        (account.version, account.in_flight) = (self.versions, false);
        account.standing = Standing::Unsettled;
        if !std::mem::replace(&mut account.is_listed, true) {
            self.listed.push((account.entity, page));
        }
    }

    /// Only an unsettled account closes, so it is listed, and [`Self::due`] frees its page.
    fn close(&mut self, page: Page) {
        let account = &mut self.accounts[page.0 as usize];
        self.pages.remove(&account.entity);
        (account.wanted, account.acknowledged) = (None, None);
        (account.standing, account.opened_with) = (Standing::Closed, u64::MAX);
    }

    /// A client's own entities, and in `snapshots` all, are repeated until they are acknowledged.
    /// Others are repeated once they are found lost, or after `repeat_after` ticks.
    /// The oversized wait while the stream is `busy` with earlier ones.
    pub fn due(&mut self, tick: u64, snapshots: bool, repeat_after: u64, busy: bool) -> Due {
        let mut ranked = Vec::with_capacity(self.listed.len());
        let (mut held_up, mut owned_held_up) = (false, false);
        self.listed.sort_by_key(|(entity, _)| *entity);
        self.listed.retain(|&(_, page)| {
            let account = &mut self.accounts[page.0 as usize];
            if account.standing != Standing::Unsettled {
                self.vacant.extend((account.standing == Standing::Closed).then_some(page));
                account.is_listed = false;
                return false;
            }
            let waited = account.last_sent.map_or(u64::MAX, |last| tick - last);
            let rested = account.wanted.is_none() || waited >= account.interval;
            let needed = !account.in_flight || waited >= repeat_after;
            if account.in_bulk || (account.oversized && busy) {
                (held_up, owned_held_up) = (true, owned_held_up || account.owned);
            } else if snapshots || account.owned || (needed && rested) {
                account.urgency += f64::from(account.priority);
                ranked.push((account.owned, account.urgency, page));
            }
            true
        });
        let later = |owned: bool| owned == self.others_first;
        ranked.sort_by(|a, b| later(a.0).cmp(&later(b.0)).then(b.1.total_cmp(&a.1)));
        let owned = ranked.iter().rposition(|each| each.0).map_or(0, |last| last + 1);
        let ahead_of_others = ranked.iter().position(|each| !each.0).unwrap_or(0);
        Due {
            entries: ranked.iter().map(|each| each.2).collect(),
            owned: (!owned_held_up).then_some(owned),
            ahead_of_others,
            held_up,
        }
    }

    #[inline]
    pub fn entry(&self, page: Page, tick: u64) -> Outgoing<'_> {
        let account = &self.accounts[page.0 as usize];
        let Some(state) = &account.wanted else {
            return (account.entity, Entry::Removal { by_view: account.left });
        };
        let known = account.acknowledged.as_ref();
        let held = known.filter(|it| (account.sends.wrapping_sub(it.sends) as usize) < BASELINES);
        let missed = |at: &u64| known.is_none_or(|known| known.tick < *at);
        let update = Update {
            state,
            baseline: held.map(|held| (held.tick, &held.state)),
            entered: account.entered,
            still_until: account.still_until,
            teleport_age: account.teleported_at.filter(missed).map(|at| tick - at),
        };
        (account.entity, Entry::Update(update))
    }

    pub fn mark_oversized(&mut self, page: Page) {
        self.accounts[page.0 as usize].oversized = true;
    }

    /// Takes the most urgent entity that this tick has no room for.
    pub fn leave_waiting(&mut self, first: Option<Page>) {
        self.toll = first.map_or(0.0, |page| self.accounts[page.0 as usize].urgency);
    }

    #[inline]
    pub fn sent(&mut self, page: Page, tick: u64, bulk: bool) -> Receipt {
        let account = &mut self.accounts[page.0 as usize];
        (account.in_flight, account.in_bulk, account.oversized) = (true, bulk, false);
        account.urgency = (account.urgency - self.toll).max(0.0).min(self.toll);
        (account.last_sent, account.sends) = (Some(tick), account.sends.wrapping_add(1));
        let (version, sends, state) = (account.version, account.sends, account.wanted.clone());
        Receipt { page, version, sends, state }
    }

    /// `tick` is that of the receipt's packet.
    #[inline]
    pub fn arrived(&mut self, receipt: Receipt, tick: u64, client: u64, bulk: bool) {
        let Some(account) = self.account_of(&receipt) else { return };
        account.in_bulk &= !bulk;
        if receipt.version == account.version && !account.in_bulk {
            let Some(state) = &account.wanted else { return self.close(receipt.page) };
            account.standing = Standing::Settled;
            account.owned = state.info.owner == Some(client);
        }
        let newer = account.acknowledged.as_ref().is_none_or(|known| known.tick < tick);
        if let Some(state) = receipt.state
            && newer
            && receipt.version >= account.first_version
        {
            account.acknowledged = Some(Baseline { state, tick, sends: receipt.sends });
        }
    }

    pub fn lost(&mut self, receipt: &Receipt) {
        if let Some(account) = self.account_of(receipt).filter(|it| it.sends == receipt.sends) {
            account.in_flight = false;
        }
    }

    #[inline]
    fn account_of(&mut self, receipt: &Receipt) -> Option<&mut Account> {
        let account = &mut self.accounts[receipt.page.0 as usize];
        (receipt.version >= account.opened_with).then_some(account)
    }
}

impl Account {
    fn new(entity: Entity, entered: bool, opened_with: u64) -> Self {
        Self {
            entity,
            wanted: None,
            left: false,
            standing: Standing::Unsettled,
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

//! Shares a tick's allowance among what there is to send.
//!
//! What the client predicts goes first, and whole. Removals come next, as they are cheap and a dead
//! entity misleads. New entities and updates share the rest.

use super::arrivals::Lifetime;
use super::baselines::{BaselineId, ClientBaselines, Due};
use super::packer::Packer;
use crate::wire::down::Part;
use crate::wire::relay::Relayed;
use crate::wire::store::StateStore;
use crate::{MAX_MESSAGE_BYTES, Result};

/// The most of the allowance that the group gets while others need the rest.
const GROUP_SHARE: f64 = 0.75;
/// What new entities get ahead of updates. Few that move are worth more than many that are frozen,
/// so those that soon go get little.
const ARRIVAL_SHARES: [(Lifetime, f64); 2] =
    [(Lifetime::Lasting, 0.5), (Lifetime::Fleeting, 0.125)];
/// To go whole, the group may take a second's budget at once, or else this much.
const LEAST_OVERDRAFT: f64 = 8.0 * MAX_MESSAGE_BYTES as f64;
/// New entities wait while so many removals do, which bounds what is kept for a client.
const MAX_REMOVALS: usize = 1 << 16;

pub(super) struct Schedule {
    group: Quota,
    /// What a member of the group last took.
    member_bytes: f64,
    arrivals: [Quota; 2],
}

/// A share of each tick's allowance. What is taken beyond it is paid back from later ticks.
#[derive(Default)]
struct Quota {
    debt: f64,
}

impl Quota {
    /// Returns what is left of the `share` once debts are paid.
    fn grant(&mut self, share: f64) -> f64 {
        let paid = self.debt.min(share);
        self.debt -= paid;
        share - paid
    }

    fn spend(&mut self, granted: f64, bytes: usize) {
        self.debt += (bytes as f64 - granted).max(0.0);
    }
}

/// One client's tick, as it is being filled.
pub(super) struct Filling<'a, 'b> {
    pub packer: &'a mut Packer<'b>,
    pub baselines: &'a mut ClientBaselines,
    pub store: &'a mut StateStore,
    pub tick: u64,
}

pub(super) struct Scheduled {
    /// What the packets say of the group, as [`Part::owned`].
    pub group_parts: u8,
    /// What the group took that later ticks are to pay for, less what this one paid for earlier.
    pub borrowed: f64,
    /// The bytes up to which the packets may go.
    pub end: usize,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { group: Quota::default(), member_bytes: 8.0, arrivals: Default::default() }
    }
}

impl Schedule {
    /// `allowance` is in bytes, and `budget` in bytes a second.
    pub fn fill(
        &mut self,
        filling: &mut Filling<'_, '_>,
        due: &Due,
        inputs: &[Relayed],
        allowance: f64,
        budget: f64,
    ) -> Result<Scheduled> {
        let (start, debt) = (filling.packer.bytes(), self.group.debt);
        let granted = self.group.grant(allowance * GROUP_SHARE);
        let group_parts = self.fill_group(filling, due, inputs, granted, budget)?;
        let borrowed = self.group.debt - debt;
        let end = start.saturating_add((allowance + borrowed).ceil() as usize);
        filling.fill(&due.removals, end)?;
        let room = end.saturating_sub(filling.packer.bytes()) as f64;
        let admits = due.removals.len() < MAX_REMOVALS;
        for ((lifetime, share), quota) in ARRIVAL_SHARES.into_iter().zip(&mut self.arrivals) {
            let (granted, before) = (quota.grant(room * share), filling.packer.bytes());
            if admits {
                filling.admit(lifetime, before.saturating_add(granted.ceil() as usize))?;
            }
            quota.spend(granted, filling.packer.bytes() - before);
        }
        let taken = filling.fill(&due.updates, end)?;
        filling.baselines.leave_waiting(due.updates.get(taken).copied());
        for (lifetime, _) in ARRIVAL_SHARES.into_iter().filter(|_| admits) {
            filling.admit(lifetime, end)?;
        }
        Ok(Scheduled { group_parts, borrowed, end })
    }

    fn fill_group(
        &mut self,
        filling: &mut Filling<'_, '_>,
        due: &Due,
        inputs: &[Relayed],
        granted: f64,
        budget: f64,
    ) -> Result<u8> {
        if due.group.is_empty() && inputs.is_empty() {
            return Ok(if due.is_group_held_up { Part::NEVER } else { 1 });
        }
        if granted <= 0.0 {
            return Ok(0);
        }
        let start = filling.packer.bytes();
        let has_inputs = filling.packer.add_inputs(inputs)?;
        // One that could not go whole anyway takes turns, in no more than its share.
        let overdraft = budget.max(LEAST_OVERDRAFT).max(granted);
        let fits = self.member_bytes * due.group.len() as f64 <= overdraft;
        let room = if fits { 1.25 * overdraft } else { granted.ceil() };
        let before = filling.packer.bytes();
        let taken = filling.fill(&due.group, before.saturating_add(room as usize))?;
        if taken > 0 {
            self.member_bytes = (filling.packer.bytes() - before) as f64 / taken as f64;
        }
        self.group.spend(granted, filling.packer.bytes() - start);
        let is_whole = has_inputs
            && taken == due.group.len()
            && !due.is_group_held_up
            && filling.packer.oversized.is_empty();
        Ok(if is_whole { filling.packer.parts() as u8 } else { Part::NEVER })
    }
}

impl Filling<'_, '_> {
    pub fn fill(&mut self, ids: &[BaselineId], until: usize) -> Result<usize> {
        self.packer.fill(ids, until, self.baselines, self.store)
    }

    /// Sends entities for the first time, while fewer than `until` bytes are written.
    fn admit(&mut self, lifetime: Lifetime, until: usize) -> Result<()> {
        while self.packer.bytes() < until
            && let Some(batch) = self.baselines.next_arrivals(lifetime, self.tick)
        {
            if self.fill(&batch, until)? < batch.len() {
                self.baselines.end_arrivals();
                break;
            }
        }
        Ok(())
    }
}

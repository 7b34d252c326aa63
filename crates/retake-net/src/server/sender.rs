//! Sends one client its ticks, on both channels and within its budget.

use std::ops::Range;
use std::time::Duration;

use super::baselines::{BaselineId, ClientBaselines, Due};
use super::deliveries::{Deliveries, Delivery};
use super::pace::Pace;
use super::packer::{Packed, Packer, pack_bulk};
use super::schedule::{Filling, Schedule, Scheduled};
use crate::wire::calls::Call;
use crate::wire::down::{Head, Part};
use crate::wire::numbering::Wire;
use crate::wire::relay::Relayed;
use crate::wire::store::StateStore;
use crate::wire::up::Report;
use crate::wire::{kind, stream};
use crate::{Channel, MAX_MESSAGE_BYTES, Result};

/// While no ticks are made, a client hears from the server this often.
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct PacketSender {
    pub baselines: ClientBaselines,
    pub stream: stream::StreamSender,
    pub pace: Pace,
    schedule: Schedule,
    deliveries: Deliveries,
    sequence: u64,
    /// The newest packet that the client is known to have.
    acknowledged: u64,
    /// Where the latest bulk update lies in the stream. No other is added until it has all been sent.
    last_bulk: Range<u64>,
    /// What packets took of the allowance since the stream last had its turn.
    owed_to_stream: f64,
    /// The newest tick that the client is known to have.
    pub acknowledged_tick: Option<u64>,
    /// When the first packet since the last acknowledgement went.
    pub unanswered_since: Option<Duration>,
    /// When the last tick went, and the last sign of life.
    sent_at: Duration,
    beat_at: Duration,
    pub bytes: u64,
    /// By the component's place in the schema.
    pub bits_by_component: Vec<u64>,
}

/// What a tick's packets hold besides entities.
#[derive(Clone, Copy)]
pub(super) struct Dispatch<'a> {
    pub wire: &'a Wire,
    pub head: Head,
    pub calls: &'a [Call],
    pub inputs: &'a [Relayed],
    pub mode: Mode,
    pub now: Duration,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// The client shows each entity as it comes.
    Entities,
    /// It shows only whole ticks, and is still being sent the world that it joined.
    Loading,
    WholeTicks,
}

/// The packets of one tick, before any is sent.
struct Plan {
    packets: Vec<Packed>,
    part: Part,
    /// What is to go on the reliable stream, and whether that is the whole tick.
    bulk: Vec<BaselineId>,
    is_bulk_whole: bool,
}

impl PacketSender {
    pub fn new(pace: Pace) -> Self {
        Self {
            baselines: ClientBaselines::default(),
            stream: stream::StreamSender::default(),
            pace,
            schedule: Schedule::default(),
            deliveries: Deliveries::default(),
            sequence: 0,
            acknowledged: 0,
            last_bulk: 0..0,
            owed_to_stream: 0.0,
            acknowledged_tick: None,
            unanswered_since: None,
            sent_at: Duration::ZERO,
            beat_at: Duration::ZERO,
            bytes: 0,
            bits_by_component: Vec::new(),
        }
    }

    pub fn sequence(&self) -> u64 {
        self.sequence
    }

    /// The reliable data that waits, apart from state, which the size of the world bounds.
    pub fn backlog(&self) -> usize {
        self.stream.backlog() - self.unsent_bulk()
    }

    fn unsent_bulk(&self) -> usize {
        self.last_bulk.end.saturating_sub(self.last_bulk.start.max(self.stream.sent)) as usize
    }

    pub fn acknowledge(&mut self, report: &Report, now: Duration) {
        self.stream.acknowledge(report.received);
        self.pace.acknowledge(report, now);
        let tick = self.deliveries.acknowledge(self.stream.acknowledged, report.applied);
        self.acknowledged_tick = self.acknowledged_tick.max(tick);
        if report.applied.newest > self.acknowledged {
            self.acknowledged = report.applied.newest;
            self.unanswered_since = None;
        }
    }

    /// Brings the baselines up to date with what has been acknowledged.
    pub fn settle(&mut self, store: &mut StateStore, now: Duration) {
        let overdue = now.saturating_sub(self.pace.patience());
        self.deliveries.settle(self.acknowledged, overdue, &mut self.baselines, store);
    }

    /// Lets go of all its states, and gives what is left of its stream.
    pub fn release(self, store: &mut StateStore) -> stream::StreamSender {
        self.baselines.release(store);
        self.deliveries.release(store);
        self.stream
    }

    /// Sends one tick: at least one packet, and more while the budget lasts.
    pub fn send(
        &mut self,
        dispatch: Dispatch<'_>,
        store: &mut StateStore,
        out: &mut impl FnMut(Channel, Vec<u8>),
    ) -> Result<()> {
        let Dispatch { head, mode, now, .. } = dispatch;
        self.pace.refill(now);
        if self.pace.allowance.level > 0.0 {
            // The stream goes first with half, or with as much as the packets overdrew their half
            // for, so that neither it nor the state starves the other.
            let owed = std::mem::take(&mut self.owed_to_stream).min(MAX_MESSAGE_BYTES as f64);
            self.send_stream(owed.max(self.pace.allowance.level / 2.0), out);
        }
        let (busy, in_debt) = (self.unsent_bulk() > 0, self.pace.allowance.level <= 0.0);
        let whole = mode == Mode::WholeTicks;
        let due = self.baselines.due(head.tick, whole, self.pace.repeat_after(), busy);
        let dispatch = Dispatch { head: Head { sequence: self.sequence + 1, ..head }, ..dispatch };
        let plan = match whole {
            true => self.plan_whole(dispatch, due, store)?,
            false => self.plan(dispatch, &due, store)?,
        };
        if !in_debt {
            self.owed_to_stream = plan.packets.iter().map(|it| it.bytes.len() as f64).sum();
        }
        for (index, mut packed) in (0..).zip(plan.packets) {
            Part { index, ..plan.part }.mark(&mut packed.bytes);
            let (delivery, length) =
                (self.commit(&packed, head.tick, false, store), packed.bytes.len());
            self.deliveries.note_packet(self.sequence, delivery, now);
            self.spend(Channel::Unreliable, packed.bytes, out);
            self.pace.note_packet(self.sequence, length, now);
        }
        if !plan.bulk.is_empty() && (plan.is_bulk_whole || !busy) {
            self.send_bulk(dispatch, plan.bulk, plan.is_bulk_whole, store)?;
        }
        self.send_stream(self.pace.allowance.level, out);
        self.unanswered_since.get_or_insert(now);
        self.sent_at = now;
        Ok(())
    }

    /// Sends what waits on the stream, or else now and then a sign of life.
    pub fn idle(&mut self, now: Duration, out: &mut impl FnMut(Channel, Vec<u8>)) {
        if now < self.sent_at + HEARTBEAT_INTERVAL && self.sequence > 0 {
            // Ticks may still be coming, and their packets need their share of the allowance.
            return;
        }
        self.unanswered_since = None;
        self.pace.refill(now);
        self.send_stream(self.pace.allowance.level, out);
        if now >= self.beat_at + HEARTBEAT_INTERVAL {
            self.beat_at = now;
            out(Channel::Reliable, stream::heartbeat());
        }
    }

    /// The allowance that is left for entities once the first packet has its calls.
    ///
    /// Calls that overdraw it let entities do so by as much.
    fn allowance_beside(&self, packer: &Packer<'_>) -> f64 {
        let (level, calls) = (self.pace.allowance.level, packer.bytes() as f64);
        if level > 0.0 { (level - calls).max(calls) } else { 0.0 }
    }

    fn plan(&mut self, dispatch: Dispatch<'_>, due: &Due, store: &mut StateStore) -> Result<Plan> {
        let Dispatch { wire, head, calls, inputs, mode, .. } = dispatch;
        let mut packer = Packer::new(wire, head, calls)?;
        let allowance = self.allowance_beside(&packer);
        let baselines = &mut self.baselines;
        let mut filling = Filling { packer: &mut packer, baselines, store, tick: head.tick };
        let Scheduled { group_parts, borrowed, end } =
            self.schedule.fill(&mut filling, due, inputs, allowance, self.pace.budget)?;
        // The group pays for its own overdraft, so that other entities need not wait for that.
        self.pace.allowance.level += borrowed;
        let owned = if mode == Mode::Entities { group_parts } else { 0 };
        let bulk = std::mem::take(&mut packer.oversized);
        let part = Part { owned, ..Part::default() };
        Ok(Plan { packets: packer.finish(end)?, part, bulk, is_bulk_whole: false })
    }

    /// Has the client get all of a tick or none of it.
    fn plan_whole(
        &mut self,
        dispatch: Dispatch<'_>,
        due: Due,
        store: &mut StateStore,
    ) -> Result<Plan> {
        let Dispatch { wire, head, calls, inputs, .. } = dispatch;
        let mut packer = Packer::new(wire, head, calls)?;
        let allowance = self.allowance_beside(&packer);
        let end = packer.bytes().saturating_add(allowance as usize);
        let (entries, mut bulk) = ([due.group, due.removals, due.updates].concat(), Vec::new());
        if !due.is_held_up && (allowance > 0.0 || entries.is_empty()) {
            let until = end.saturating_add(MAX_MESSAGE_BYTES);
            if packer.add_inputs(inputs)?
                && packer.fill(&entries, until, &mut self.baselines, store)? == entries.len()
                && packer.oversized.is_empty()
            {
                let parts = packer.parts() as u8;
                let part = Part { index: 0, owned: parts, whole: parts };
                return Ok(Plan { packets: packer.finish(end)?, part, bulk, is_bulk_whole: false });
            }
            // Too much for one tick's packets, so this tick goes whole on the stream.
            (packer, bulk) = (Packer::new(wire, head, calls)?, entries);
        }
        Ok(Plan { packets: packer.finish(end)?, part: Part::default(), bulk, is_bulk_whole: true })
    }

    fn send_bulk(
        &mut self,
        Dispatch { wire, head, inputs, .. }: Dispatch<'_>,
        ids: Vec<BaselineId>,
        whole: bool,
        store: &mut StateStore,
    ) -> Result<()> {
        let head = Head { sequence: self.sequence + 1, ..head };
        let inputs = if whole { inputs } else { &[] };
        let mut packed = pack_bulk(wire, head, inputs, ids, &self.baselines, store)?;
        Part { index: 0, owned: whole.into(), whole: whole.into() }.mark(&mut packed.bytes);
        let start = self.stream.sent + self.stream.backlog() as u64;
        let end = self.stream.push(&[&[kind::STATE], &packed.bytes[..]].concat());
        let delivery = self.commit(&packed, head.tick, true, store);
        self.deliveries.note_bulk(end, delivery);
        self.last_bulk = start..end;
        Ok(())
    }

    fn commit(
        &mut self,
        packed: &Packed,
        tick: u64,
        bulk: bool,
        store: &mut StateStore,
    ) -> Delivery {
        self.sequence += 1;
        self.bits_by_component.resize(packed.bits_by_component.len(), 0);
        for (total, bits) in self.bits_by_component.iter_mut().zip(&packed.bits_by_component) {
            *total += bits;
        }
        let receipts = packed.entries.iter().map(|&id| self.baselines.sent(id, tick, bulk, store));
        self.deliveries.prepare(tick, receipts)
    }

    fn send_stream(&mut self, most_bytes: f64, out: &mut impl FnMut(Channel, Vec<u8>)) {
        let mut left = most_bytes as usize;
        while let Some(piece) = self.stream.next_piece(left) {
            left -= piece.len();
            self.spend(Channel::Reliable, piece, out);
        }
    }

    fn spend(&mut self, channel: Channel, bytes: Vec<u8>, out: &mut impl FnMut(Channel, Vec<u8>)) {
        self.pace.charge(bytes.len());
        self.bytes += bytes.len() as u64;
        out(channel, bytes);
    }
}

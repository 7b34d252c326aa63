//! Fills one client's packets, and learns what became of them.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::time::Duration;

use super::baselines::{BaselineId, ClientBaselines, Due, Receipt};
use super::pace::Pace;
use crate::wire::calls::Call;
use crate::wire::down::{Head, PacketWriter, Part, Written};
use crate::wire::up::{AckWindow, Report};
use crate::wire::{kind, stream};
use crate::{Channel, MAX_MESSAGE_BYTES, Result};

/// Half of what one acknowledgement covers, so that no packet goes unreported.
const MAX_PARTS: usize = AckWindow::SPAN as usize / 2;
/// The packets that are remembered for a client that has stopped acknowledging.
const MAX_SENT_PACKETS: usize = 1024;

pub(super) struct PacketSender {
    pub baselines: ClientBaselines,
    pub stream: stream::StreamSender,
    pub pace: Pace,
    sequence: u64,
    sent_packets: VecDeque<SentPacket>,
    bulk: VecDeque<BulkUpdate>,
    /// Where the latest lies in the stream. No other is added until it has all been sent.
    last_bulk: Range<u64>,
    /// What packets took of the allowance since the stream last had its turn.
    owed_to_stream: f64,
    /// The newest tick that the client is known to have.
    pub acknowledged_tick: Option<u64>,
    pub bytes: u64,
    pub bits_by_component: BTreeMap<usize, u64>,
}

struct SentPacket {
    sequence: u64,
    tick: u64,
    sent_at: Duration,
    /// Its entities were queued again. It is kept in case it did arrive.
    given_up: bool,
    receipts: Vec<Receipt>,
}

/// An update on the reliable stream.
struct BulkUpdate {
    /// The offset at which it ends.
    end: u64,
    tick: u64,
    receipts: Vec<Receipt>,
}

/// The packets of one tick, before any is sent.
struct Plan {
    parts: Vec<Written>,
    /// How many of the entries they hold.
    taken: usize,
    oversized: Vec<BaselineId>,
}

impl PacketSender {
    pub fn new(pace: Pace) -> Self {
        Self {
            baselines: ClientBaselines::default(),
            stream: stream::StreamSender::default(),
            pace,
            sequence: 0,
            sent_packets: VecDeque::new(),
            bulk: VecDeque::new(),
            last_bulk: 0..0,
            owed_to_stream: 0.0,
            acknowledged_tick: None,
            bytes: 0,
            bits_by_component: BTreeMap::new(),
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

    pub fn acknowledge(&mut self, client: u64, report: &Report, now: Duration) {
        self.stream.acknowledge(report.received);
        while let Some(BulkUpdate { tick, receipts, .. }) =
            self.bulk.pop_front_if(|update| update.end <= self.stream.acknowledged)
        {
            receipts
                .into_iter()
                .for_each(|receipt| self.baselines.arrived(receipt, tick, client, true));
        }
        self.pace.acknowledge(report, now);
        let newest = report.applied.newest;
        for mut packet in std::mem::take(&mut self.sent_packets) {
            if !report.applied.has(packet.sequence) {
                if packet.sequence < newest {
                    give_up(&mut packet, &mut self.baselines);
                }
                self.sent_packets
                    .extend((packet.sequence + AckWindow::SPAN > newest).then_some(packet));
                continue;
            }
            self.acknowledged_tick = self.acknowledged_tick.max(Some(packet.tick));
            packet
                .receipts
                .into_iter()
                .for_each(|receipt| self.baselines.arrived(receipt, packet.tick, client, false));
        }
    }

    /// Sends one tick: at least one packet, and more while the budget lasts.
    pub fn send(
        &mut self,
        writer: &mut PacketWriter<'_>,
        head: Head,
        calls: Vec<Call>,
        snapshots: bool,
        now: Duration,
        out: &mut impl FnMut(Channel, Vec<u8>),
    ) -> Result<()> {
        self.pace.refill(now);
        let patience = self.pace.patience();
        let overdue =
            self.sent_packets.iter_mut().take_while(|packet| packet.sent_at + patience < now);
        overdue.for_each(|packet| give_up(packet, &mut self.baselines));
        if self.pace.allowance.level > 0.0 {
            // The stream goes first with half, or with as much as the packets overdrew their half
            // for, so that neither it nor the state starves the other.
            let owed = std::mem::take(&mut self.owed_to_stream).min(MAX_MESSAGE_BYTES as f64);
            self.send_stream(owed.max(self.pace.allowance.level / 2.0), out);
        }
        let (busy, in_debt) = (self.unsent_bulk() > 0, self.pace.allowance.level <= 0.0);
        let mut due = self.baselines.due(head.tick, snapshots, self.pace.repeat_after(), busy);
        let mut whole = snapshots && !due.held_up && (!in_debt || due.entries.is_empty());
        if snapshots && !whole {
            due.entries = Vec::new();
            due.owned = None;
        }
        let mut plan = self.plan(writer, head, &calls, &mut due)?;
        if let handled @ 1.. = plan.taken + plan.oversized.len() {
            self.baselines.others_first = handled <= due.ahead_of_others;
        }
        self.baselines.leave_waiting(due.entries.get(plan.taken).copied());
        if !in_debt {
            self.owed_to_stream = plan.parts.iter().map(|part| part.bytes.len() as f64).sum();
        }
        if whole && (plan.taken < due.entries.len() || !plan.oversized.is_empty()) {
            // Too much for one tick's packets, so this tick goes whole on the stream.
            due.entries.append(&mut plan.oversized);
            self.send_bulk(writer, head, &std::mem::take(&mut due.entries), true)?;
            whole = false;
            due.owned = None;
            plan = self.plan(writer, head, &calls, &mut due)?;
        }
        self.send_parts(std::mem::take(&mut plan.parts), &due, whole, head.tick, now, out);
        plan.oversized.iter().for_each(|&id| self.baselines.mark_oversized(id));
        if !plan.oversized.is_empty() && !busy {
            self.send_bulk(writer, head, &plan.oversized, false)?;
        }
        self.send_stream(self.pace.allowance.level, out);
        Ok(())
    }

    /// Moves the entries that fit in no packet out of `due`. Each takes a packet's allowance.
    fn plan(
        &self,
        writer: &mut PacketWriter<'_>,
        head: Head,
        mut calls: &[Call],
        due: &mut Due,
    ) -> Result<Plan> {
        let mut plan = Plan { parts: Vec::new(), taken: 0, oversized: Vec::new() };
        let mut allowance = self.pace.allowance.level;
        loop {
            let head = Head { sequence: self.sequence + 1 + plan.parts.len() as u64, ..head };
            let rest = if allowance > 0.0 { &due.entries[plan.taken..] } else { &[] };
            let (count, had_calls) =
                (calls_that_fit(writer, head, calls, !rest.is_empty())?, !calls.is_empty());
            let entries = rest.iter().map(|&id| self.baselines.entry(id, head.tick));
            let written = writer.write(head, &calls[..count], entries, MAX_MESSAGE_BYTES)?;
            // An unreliable call that fits in no packet is lost, as any may be.
            calls = &calls[count.max(usize::from(had_calls))..];
            if written.entries == 0 && !had_calls && !rest.is_empty() {
                due.owned = due.owned.filter(|&owned| owned <= plan.taken);
                plan.oversized.push(due.entries.remove(plan.taken));
                allowance -= MAX_MESSAGE_BYTES as f64;
                if allowance <= 0.0 && !plan.parts.is_empty() {
                    return Ok(plan);
                }
                continue;
            }
            allowance -= written.bytes.len() as f64;
            plan.taken += written.entries;
            plan.parts.push(written);
            if allowance <= 0.0
                || plan.parts.len() == MAX_PARTS
                || (plan.taken == due.entries.len() && calls.is_empty())
            {
                return Ok(plan);
            }
        }
    }

    fn send_parts(
        &mut self,
        parts: Vec<Written>,
        due: &Due,
        whole: bool,
        tick: u64,
        now: Duration,
        out: &mut impl FnMut(Channel, Vec<u8>),
    ) {
        let mut ends = parts
            .iter()
            .scan(0, |end, part| Some(*end + part.entries).inspect(|next| *end = *next));
        let owned = due
            .owned
            .and_then(|owned| ends.position(|end| end >= owned))
            .map_or(0, |index| index as u8 + 1);
        let whole = if whole { parts.len() as u8 } else { 0 };
        let mut entries = &due.entries[..];
        for (index, mut written) in (0..).zip(parts) {
            Part { index, owned, whole }.mark(&mut written.bytes);
            let entries = entries.split_off(..written.entries).unwrap_or_default();
            let receipts = self.commit(&written, entries, tick, false);
            self.sent_packets.push_back(SentPacket {
                sequence: self.sequence,
                tick,
                sent_at: now,
                given_up: false,
                receipts,
            });
            let length = written.bytes.len();
            self.spend(Channel::Unreliable, written.bytes, out);
            self.pace.note_packet(self.sequence, length, now);
        }
        let excess = self.sent_packets.len().saturating_sub(MAX_SENT_PACKETS);
        self.sent_packets
            .drain(..excess)
            .for_each(|mut packet| give_up(&mut packet, &mut self.baselines));
    }

    fn send_bulk(
        &mut self,
        writer: &mut PacketWriter<'_>,
        head: Head,
        ids: &[BaselineId],
        whole: bool,
    ) -> Result<()> {
        let head = Head { sequence: self.sequence + 1, ..head };
        let entries = ids.iter().map(|&id| self.baselines.entry(id, head.tick));
        let mut written = writer.write(head, &[], entries, usize::MAX)?;
        Part { index: 0, owned: whole.into(), whole: whole.into() }.mark(&mut written.bytes);
        let start = self.stream.sent + self.stream.backlog() as u64;
        let end = self.stream.push(&[&[kind::STATE], &written.bytes[..]].concat());
        let receipts = self.commit(&written, ids, head.tick, true);
        self.bulk.push_back(BulkUpdate { end, tick: head.tick, receipts });
        self.last_bulk = start..end;
        Ok(())
    }

    fn commit(
        &mut self,
        written: &Written,
        ids: &[BaselineId],
        tick: u64,
        bulk: bool,
    ) -> Vec<Receipt> {
        self.sequence += 1;
        for (component, &bits) in written.bits_by_component.iter().enumerate() {
            if bits > 0 {
                *self.bits_by_component.entry(component).or_default() += bits as u64;
            }
        }
        ids.iter().map(|&id| self.baselines.sent(id, tick, bulk)).collect()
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

fn give_up(packet: &mut SentPacket, baselines: &mut ClientBaselines) {
    if !std::mem::replace(&mut packet.given_up, true) {
        packet.receipts.iter().for_each(|receipt| baselines.lost(receipt));
    }
}

/// How many of the first calls go in one packet. They leave half of it to state that is waiting.
fn calls_that_fit(
    writer: &mut PacketWriter<'_>,
    head: Head,
    calls: &[Call],
    shared: bool,
) -> Result<usize> {
    let mut count = calls.len();
    while count > 0 {
        let room = if shared && count > 1 { MAX_MESSAGE_BYTES / 2 } else { MAX_MESSAGE_BYTES };
        if writer.write(head, &calls[..count], std::iter::empty(), room)?.bytes.len() <= room {
            break;
        }
        count /= 2;
    }
    Ok(count)
}

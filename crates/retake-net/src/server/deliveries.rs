//! What was sent to one client, until it is known what became of it.

use std::collections::VecDeque;
use std::time::Duration;

use super::baselines::{ClientBaselines, Receipt};
use crate::wire::store::StateStore;
use crate::wire::up::AckWindow;

/// The packets that are remembered for a client that has stopped acknowledging.
const MAX_PACKETS: usize = 1024;
const MAX_SPARE: usize = 64;
const MAX_SPARE_RECEIPTS: usize = 1024;

#[derive(Default)]
pub(super) struct Deliveries {
    packets: VecDeque<SentPacket>,
    /// Updates on the reliable stream, each with the offset at which it ends.
    bulk: VecDeque<(u64, Delivery)>,
    /// They wait for the client's turn in the next tick, when its baselines are in the cache anyway.
    decided: Vec<(Fate, Delivery)>,
    /// Emptied lists of receipts, as each tick needs about as many as it gets back.
    spare: Vec<Vec<Receipt>>,
}

pub(super) struct Delivery {
    tick: u64,
    receipts: Vec<Receipt>,
}

struct SentPacket {
    sequence: u64,
    sent_at: Duration,
    /// Its entities were queued again. It is kept in case it did arrive.
    given_up: bool,
    delivery: Delivery,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Arrived,
    ArrivedInBulk,
    Forgotten,
}

impl Deliveries {
    pub fn prepare(&mut self, tick: u64, receipts: impl Iterator<Item = Receipt>) -> Delivery {
        let mut list = self.spare.pop().unwrap_or_default();
        list.extend(receipts);
        Delivery { tick, receipts: list }
    }

    pub fn note_packet(&mut self, sequence: u64, delivery: Delivery, now: Duration) {
        self.packets.push_back(SentPacket { sequence, sent_at: now, given_up: false, delivery });
    }

    pub fn note_bulk(&mut self, end: u64, delivery: Delivery) {
        self.bulk.push_back((end, delivery));
    }

    /// Takes how much of the stream has arrived, and which packets. Returns the newest tick that
    /// is news.
    pub fn acknowledge(&mut self, received: u64, applied: AckWindow) -> Option<u64> {
        while let Some((_, delivery)) = self.bulk.pop_front_if(|(end, _)| *end <= received) {
            self.decided.push((Fate::ArrivedInBulk, delivery));
        }
        let (mut newest, mut place) = (None, 0);
        while let Some(packet) = self.packets.get(place).filter(|it| it.sequence <= applied.newest)
        {
            let fate = if applied.has(packet.sequence) {
                newest = Some(packet.delivery.tick);
                Fate::Arrived
            } else if packet.sequence + AckWindow::SPAN <= applied.newest {
                Fate::Forgotten
            } else {
                place += 1;
                continue;
            };
            self.decided.extend(self.packets.remove(place).map(|packet| (fate, packet.delivery)));
        }
        newest
    }

    /// Tells the baselines what arrived. A packet counts as lost if it is older than the `newest`
    /// that did, or was sent before `overdue`.
    pub fn settle(
        &mut self,
        newest: u64,
        overdue: Duration,
        baselines: &mut ClientBaselines,
        store: &mut StateStore,
    ) {
        let excess = self.packets.drain(..self.packets.len().saturating_sub(MAX_PACKETS));
        self.decided.extend(excess.map(|packet| (Fate::Forgotten, packet.delivery)));
        for (fate, Delivery { tick, mut receipts }) in self.decided.drain(..) {
            for receipt in receipts.drain(..) {
                if fate == Fate::Forgotten {
                    baselines.lost(&receipt, tick);
                    store.release(receipt.state);
                } else {
                    baselines.arrived(receipt, tick, fate == Fate::ArrivedInBulk, store);
                }
            }
            if self.spare.len() < MAX_SPARE && receipts.capacity() <= MAX_SPARE_RECEIPTS {
                self.spare.push(receipts);
            }
        }
        let is_lost = |it: &&mut SentPacket| it.sequence < newest || it.sent_at < overdue;
        for SentPacket { given_up, delivery, .. } in self.packets.iter_mut().take_while(is_lost) {
            if !std::mem::replace(given_up, true) {
                delivery.receipts.iter().for_each(|it| baselines.lost(it, delivery.tick));
            }
        }
    }

    /// Lets go of all its states.
    pub fn release(self, store: &mut StateStore) {
        let packets = self.packets.into_iter().map(|packet| packet.delivery);
        let bulk = self.bulk.into_iter().map(|(_, delivery)| delivery);
        let decided = self.decided.into_iter().map(|(_, delivery)| delivery);
        for delivery in packets.chain(bulk).chain(decided) {
            delivery.receipts.into_iter().for_each(|receipt| store.release(receipt.state));
        }
    }
}

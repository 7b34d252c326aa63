//! Writes one tick's packets for one client, before any is sent.

use super::baselines::{BaselineId, ClientBaselines};
use crate::wire::calls::Call;
use crate::wire::down::{ComponentBits, Fit, Head, Outgoing};
use crate::wire::numbering::Wire;
use crate::wire::relay::Relayed;
use crate::wire::store::StateStore;
use crate::wire::up::AckWindow;
use crate::{MAX_MESSAGE_BYTES, Result};

/// Half of what one acknowledgement covers, so that no packet goes unreported.
pub(super) const MAX_PARTS: usize = AckWindow::SPAN as usize / 2;

pub(super) struct Packer<'a> {
    wire: &'a Wire,
    tick: u64,
    /// The unreliable calls that are in no packet yet.
    calls: &'a [Call],
    done: Vec<Packed>,
    done_bytes: usize,
    open: OpenPacket<'a>,
    /// Those that fit in no packet. Each counts as a full one.
    pub oversized: Vec<BaselineId>,
}

pub(super) struct Packed {
    pub bytes: Vec<u8>,
    pub entries: Vec<BaselineId>,
    pub bits_by_component: ComponentBits,
}

struct OpenPacket<'a> {
    packet: Outgoing<'a>,
    head: Head,
    calls: &'a [Call],
    inputs: Vec<Relayed>,
    entries: Vec<BaselineId>,
}

impl<'a> Packer<'a> {
    /// Starts the first packet, with as many of the calls as leave room for other things.
    pub fn new(wire: &'a Wire, head: Head, calls: &'a [Call]) -> Result<Self> {
        let open = OpenPacket::new(wire, head, &[], Vec::new())?;
        let (done, oversized) = Default::default();
        let mut packer =
            Self { wire, tick: head.tick, calls, done, done_bytes: 0, open, oversized };
        packer.add_calls()?;
        Ok(packer)
    }

    /// What has been written so far.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.done_bytes + self.open.packet.bytes()
    }

    /// How many packets hold that.
    pub fn parts(&self) -> usize {
        self.done.len() + usize::from(self.done.is_empty() || !self.open.is_empty())
    }

    pub fn has_calls_left(&self) -> bool {
        !self.calls.is_empty()
    }

    /// Adds inputs, which come before any entry. False if there are not packets enough.
    pub fn add_inputs(&mut self, mut inputs: &[Relayed]) -> Result<bool> {
        while let Some(first) = inputs.first() {
            let halves = std::iter::successors(Some(inputs.len()), |count| Some(count / 2));
            let batches =
                halves.take_while(|&count| count > 0).map(|count| inputs[..count].to_vec());
            // Alone in a packet and still too large, a player's inputs are cut down.
            let latest = || Relayed { ahead: Vec::new(), ..first.clone() };
            let cut = self.open.is_empty().then(|| [latest(), Relayed { used: None, ..latest() }]);
            for batch in batches.chain(cut.into_iter().flatten().map(|one| vec![one])) {
                let open = OpenPacket::new(self.wire, self.open.head, self.open.calls, batch)?;
                if open.packet.bytes() <= MAX_MESSAGE_BYTES {
                    inputs = &inputs[open.inputs.len()..];
                    self.open = open;
                    break;
                }
            }
            if !inputs.is_empty() && !self.next_packet() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Adds entries while fewer than `until` bytes are written, and returns how many it dealt with.
    pub fn fill(
        &mut self,
        ids: &[BaselineId],
        until: usize,
        baselines: &mut ClientBaselines,
        store: &mut StateStore,
    ) -> Result<usize> {
        let mut taken = 0;
        while let Some(&id) = ids.get(taken).filter(|_| self.bytes() < until) {
            let (entity, entry) = baselines.entry(id, self.tick);
            let fit = self.open.packet.add(entity, entry, store, MAX_MESSAGE_BYTES)?;
            if fit == Fit::Added {
                baselines.admit(id);
                self.open.entries.push(id);
                taken += 1;
                continue;
            }
            if fit == Fit::Spoiled {
                self.open.write_again(self.wire, baselines, store)?;
            }
            let had_entries = !self.open.entries.is_empty();
            if self.open.is_empty() {
                baselines.mark_oversized(id);
                self.oversized.push(id);
                self.done_bytes += MAX_MESSAGE_BYTES;
                taken += 1;
            } else if !self.next_packet() {
                break;
            } else if had_entries {
                self.add_calls()?;
            }
        }
        Ok(taken)
    }

    /// Adds packets of the calls that are left while fewer than `until` bytes are written.
    pub fn finish(mut self, until: usize) -> Result<Vec<Packed>> {
        while self.has_calls_left()
            && self.bytes() < until
            && (self.open.is_empty() || self.next_packet())
        {
            self.add_calls()?;
        }
        if self.parts() > self.done.len() {
            self.done.push(self.open.finish());
        }
        Ok(self.done)
    }

    /// Starts an empty packet with calls. Unless there is just one, they leave half of it free.
    fn add_calls(&mut self) -> Result<()> {
        let mut count = self.calls.len();
        while count > 0 {
            let open =
                OpenPacket::new(self.wire, self.open.head, &self.calls[..count], Vec::new())?;
            if open.packet.bytes() <= MAX_MESSAGE_BYTES / count.min(2) {
                self.open = open;
                break;
            }
            // Aims a little below what would fit if all were alike.
            count =
                (count * MAX_MESSAGE_BYTES * 3 / 8 / open.packet.bytes()).max((count > 1).into());
        }
        // An unreliable call that fits in no packet is lost, as any may be.
        self.calls = self.calls.get(count.max(1)..).unwrap_or_default();
        Ok(())
    }

    /// False if the tick may have no more.
    fn next_packet(&mut self) -> bool {
        if self.done.len() + 1 == MAX_PARTS {
            return false;
        }
        let packed = self.open.finish();
        self.open.restart(packed.entries.len());
        self.done_bytes += packed.bytes.len();
        self.done.push(packed);
        true
    }
}

/// Writes one message of any size, for the reliable stream.
pub(super) fn pack_bulk(
    wire: &Wire,
    head: Head,
    inputs: &[Relayed],
    entries: Vec<BaselineId>,
    baselines: &ClientBaselines,
    store: &mut StateStore,
) -> Result<Packed> {
    let mut open = OpenPacket { entries, ..OpenPacket::new(wire, head, &[], inputs.to_vec())? };
    open.write_entries(baselines, store)?;
    Ok(open.finish())
}

impl<'a> OpenPacket<'a> {
    fn new(wire: &'a Wire, head: Head, calls: &'a [Call], inputs: Vec<Relayed>) -> Result<Self> {
        let packet = Outgoing::new(wire, head, calls, &inputs)?;
        Ok(Self { packet, head, calls, inputs, entries: Vec::new() })
    }

    fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.inputs.is_empty() && self.entries.is_empty()
    }

    fn write_again(
        &mut self,
        wire: &'a Wire,
        baselines: &ClientBaselines,
        store: &mut StateStore,
    ) -> Result<()> {
        self.packet = Outgoing::new(wire, self.head, self.calls, &self.inputs)?;
        self.write_entries(baselines, store)
    }

    fn write_entries(&mut self, baselines: &ClientBaselines, store: &mut StateStore) -> Result<()> {
        self.entries.iter().try_for_each(|&id| {
            let (entity, entry) = baselines.entry(id, self.head.tick);
            self.packet.add(entity, entry, store, usize::MAX).map(drop)
        })
    }

    fn finish(&mut self) -> Packed {
        let bits_by_component = self.packet.bits_by_component.clone();
        let entries = std::mem::take(&mut self.entries);
        Packed { bytes: self.packet.finish(), entries, bits_by_component }
    }

    /// Begins the next packet, which is likely to hold about so many entries.
    fn restart(&mut self, entries: usize) {
        self.head.sequence += 1;
        self.packet.restart(self.head);
        self.calls = &[];
        self.inputs.clear();
        self.entries.reserve(entries * 5 / 4);
    }
}

use std::collections::BTreeMap;

use super::position::Target;
use super::reader::Reader;
use crate::codec::{CostCategory, Meter};
use crate::schema::layout::Layout;
use crate::{Error, ErrorKind, Replay, Result};

impl Replay {
    /// What takes its bytes, largest first. They add up to its size. Decodes everything.
    ///
    /// Fields are named as `Body.position` or `event Kill.killer`. A bare component or event is the
    /// cost of saying when it changes or happens, and the rest is in brackets, such as `(entities)`.
    pub fn sizes(&self) -> Result<Vec<(String, u64)>> {
        let mut bits = BTreeMap::new();
        for segment in 0..self.segments() {
            for (name, spent) in self.bits_in_segment(segment)? {
                *bits.entry(name).or_default() += spent;
            }
        }
        Ok(self.sizes_from_bits(bits))
    }

    /// The bits that each name of [`sizes`](Self::sizes) takes in one segment, up to any damage.
    pub fn bits_in_segment(&self, segment: usize) -> Result<BTreeMap<String, u64>> {
        let segments = &self.index().segments;
        if segment >= segments.len() {
            let reason = format_args!("there is no segment {segment} among {}", segments.len());
            return Err(self.blame(Error::new(ErrorKind::OutOfRange, reason)));
        }
        let last = segments.start(segment + 1).map_or(self.index().last.tick, |next| next.tick - 1);
        let (mut reader, meter) = (Reader::new(self), Meter::default());
        reader.meter = Some(meter.clone());
        match reader.seek(Target::Tick(last), &mut { u64::MAX }) {
            Err(error) if error.kind() != ErrorKind::Damaged => return Err(error),
            _ => {}
        }
        let schema = &self.schema().0;
        let mut bits: BTreeMap<String, f64> = BTreeMap::new();
        for ((account, node), spent) in meter.totals() {
            let name = match account {
                CostCategory::Component(index) => {
                    field_name(&schema.components.layouts[index], node)
                }
                CostCategory::Event(index) => {
                    format!("event {}", field_name(&schema.events.layouts[index], node))
                }
                CostCategory::Entities => "(entities)".into(),
                CostCategory::Shortcuts => "(bridges and waypoints)".into(),
                CostCategory::Frames | CostCategory::Node(_) => "(frames)".into(),
            };
            *bits.entry(name).or_default() += spent;
        }
        // Whole numbers have the same sum in any order.
        Ok(bits.into_iter().map(|(name, bits)| (name, bits.round() as u64)).collect())
    }

    /// Gives [`sizes`](Self::sizes) from the sums of [`bits_in_segment`](Self::bits_in_segment), for
    /// a caller who decodes the segments side by side.
    pub fn sizes_from_bits(&self, bits: BTreeMap<String, u64>) -> Vec<(String, u64)> {
        let mut sizes: Vec<_> = bits.into_iter().map(|(name, bits)| (name, bits / 8)).collect();
        sizes.extend(
            self.index()
                .attachments
                .iter()
                .map(|each| (format!("(attachment {})", each.name), each.size)),
        );
        let counted = sizes.iter().fold(0, |sum: u64, (_, bytes)| sum.saturating_add(*bytes));
        sizes.push((
            "(header, metadata, index and checksums)".into(),
            self.bytes().saturating_sub(counted),
        ));
        sizes.sort_by_key(|(_, bytes)| std::cmp::Reverse(*bytes));
        sizes
    }
}

fn field_name(layout: &Layout, node: Option<usize>) -> String {
    // A field is numbered after all that it holds.
    match node.and_then(|node| layout.fields().iter().find(|field| field.id >= node)) {
        Some(field) => format!("{}.{}", layout.name(), field.name),
        None => layout.name().to_owned(),
    }
}

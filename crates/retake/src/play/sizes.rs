use std::collections::BTreeMap;

use super::reader::Reader;
use crate::codec::{CostCategory, Meter};
use crate::schema::layout::Layout;
use crate::{ErrorKind, Replay, Result};

impl Replay {
    /// What takes its bytes, largest first. They add up to its size. Decodes everything.
    ///
    /// Fields are named as `Body.position` or `event Kill.killer`. A bare component or event is the
    /// cost of saying when it changes or happens, and the rest is in brackets, such as `(entities)`.
    pub fn sizes(&self) -> Result<Vec<(String, u64)>> {
        let (mut reader, meter) = (Reader::new(self), Meter::default());
        reader.meter = Some(meter.clone());
        while reader.advance().or_else(|error| {
            if error.kind() == ErrorKind::Damaged { Ok(true) } else { Err(error) }
        })? {}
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
                CostCategory::Frames | CostCategory::Node(_) => "(frames)".into(),
            };
            *bits.entry(name).or_default() += spent;
        }
        let mut sizes: Vec<_> =
            bits.into_iter().map(|(name, bits)| (name, (bits / 8.0) as u64)).collect();
        sizes.extend(
            self.index()
                .attachments
                .iter()
                .map(|each| (format!("(attachment {})", each.name), each.size)),
        );
        let counted: u64 = sizes.iter().map(|(_, bytes)| bytes).sum();
        sizes.push((
            "(header, metadata, index and checksums)".into(),
            self.bytes().saturating_sub(counted),
        ));
        sizes.sort_by_key(|(_, bytes)| std::cmp::Reverse(*bytes));
        Ok(sizes)
    }
}

fn field_name(layout: &Layout, node: Option<usize>) -> String {
    // A field is numbered after all that it holds.
    match node.and_then(|node| layout.fields().iter().find(|field| field.id >= node)) {
        Some(field) => format!("{}.{}", layout.name(), field.name),
        None => layout.name().to_owned(),
    }
}

//! How a schema's components and events are numbered in packets.

use retake::coding::ValueCoder;
use retake::{Audience, Definition, Entity, Event, OwnedRow, Schema};

use crate::{Error, Result};

/// A schema with its components and events numbered by name, so that two builds agree.
///
/// Those that only a server may see come last, since a client is not told of them.
pub(crate) struct Wire {
    schema: Schema,
    components: Numbering,
    events: Numbering,
}

struct Numbering {
    /// The place in the schema of each number.
    indices: Vec<usize>,
    /// The number of each place in the schema.
    numbers: Vec<u64>,
}

impl Numbering {
    fn by_name<'a>(definitions: impl Iterator<Item = &'a Definition>) -> Self {
        let names: Vec<_> =
            definitions.map(|each| (each.audience == Audience::Server, &each.name)).collect();
        let mut indices: Vec<_> = (0..names.len()).collect();
        indices.sort_by_key(|&index| names[index]);
        let mut numbers = vec![0; names.len()];
        for (number, &index) in (0..).zip(&indices) {
            numbers[index] = number;
        }
        Self { indices, numbers }
    }

    fn index(&self, number: u64) -> Option<usize> {
        self.indices.get(usize::try_from(number).ok()?).copied()
    }
}

impl Wire {
    pub fn new(schema: &Schema) -> Self {
        Self {
            schema: schema.clone(),
            components: Numbering::by_name(schema.components()),
            events: Numbering::by_name(schema.events()),
        }
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub fn component_number(&self, row: &OwnedRow) -> u64 {
        self.components.numbers[row.row().index()]
    }

    /// The place in the schema of the component with this number.
    pub fn component_index(&self, number: u64) -> Result<usize> {
        let index = self.components.index(number);
        index.ok_or_else(|| Error::damaged("a component is not in the schema"))
    }

    /// Codes an event of `tick` against an old one, with the two slots from `slot` on.
    pub fn code_event(
        &self,
        packet: &mut ValueCoder,
        slot: u8,
        tick: u64,
        old: Option<&Event>,
        new: Option<&Event>,
    ) -> Result<Event> {
        let number = new.map_or(0, |event| self.events.numbers[event.row().index()]);
        let index = self.events.index(packet.number(slot, number)?);
        let index = index.ok_or_else(|| Error::damaged("an event is not in the schema"))?;
        let subject =
            packet.number(slot + 1, new.and_then(Event::subject).map_or(0, Entity::id))?;
        let old = old.map(Event::row).filter(|old| old.index() == index);
        let row = packet.event(index, old, new.map(Event::row))?;
        Event::from_row(&self.schema, tick, Entity::from_id(subject), row)
    }
}

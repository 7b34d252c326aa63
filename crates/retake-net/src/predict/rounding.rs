//! Rounds what is predicted as a server of another build does, so that the two do not drift apart.

use foldhash::{HashMap, HashSet};
use retake::{Audience, Entity, Event, Field, Migration, NoteKind, Schema, Type, Value, World};

use crate::Result;

pub(crate) struct Rounding {
    to_server: Migration,
    from_server: Migration,
    /// The fields that hold numbers of another precision or type, by the place of their component.
    converted: HashMap<usize, Vec<String>>,
    /// The server's components that ours cannot be turned back into.
    one_way: HashSet<String>,
}

impl Rounding {
    pub fn new(ours: &Schema, servers: &Schema) -> Self {
        let (to_server, from_server) =
            (Migration::new(ours, servers), Migration::new(servers, ours));
        let converted_paths =
            enclosing_paths(&from_server, &[NoteKind::Converted, NoteKind::Narrowed]);
        let converted = ours.components().enumerate().filter_map(|(index, component)| {
            let names = component.fields.iter().map(|field| field.name.clone());
            let is_converted =
                |name: &String| converted_paths.contains(&format!("{}.{name}", component.name));
            let fields: Vec<_> = names.filter(is_converted).collect();
            (!fields.is_empty()).then_some((index, fields))
        });
        let one_way = enclosing_paths(&to_server, &[NoteKind::Incompatible]);
        Self { converted: converted.collect(), one_way, to_server, from_server }
    }

    /// An input as the server will read it, as far as that can be known.
    pub fn input(&mut self, input: &Event) -> Option<Event> {
        // The server does not describe the fields that only it may see.
        if has_server_fields(&input.row().definition().fields) {
            return None;
        }
        let sent = self.to_server.read_event(input)?;
        let faults = [(&self.to_server, input), (&self.from_server, &sent)]
            .map(|(migration, event)| migration.event_fault(event.row().index()).is_some());
        (faults == [false; 2]).then(|| self.from_server.read_event(&sent))?
    }

    /// Gives an entity's numbers the precision that the server keeps them at.
    pub fn entity(&mut self, world: &mut World, entity: Entity) -> Result<()> {
        let rounded = world.rows(entity).filter_map(|row| {
            let fields = self.converted.get(&row.index())?;
            let sent = self.to_server.read_row(row)?;
            let sent = Some(sent.row()).filter(|sent| !self.one_way.contains(sent.name()))?;
            let back = self.from_server.read_row(sent).filter(|back| back.row() != row)?;
            let values = back.row().to_value();
            let values = fields.iter().filter_map(|name| Some((name, values.get(name)?.clone())));
            Some((row.name().to_owned(), Value::fields(values)))
        });
        let rounded: Vec<_> = rounded.collect();
        rounded.iter().try_for_each(|(name, fields)| world.set_value(entity, name, fields))
    }
}

/// The paths of the notes of these kinds, and of all that encloses them.
fn enclosing_paths(migration: &Migration, kinds: &[NoteKind]) -> HashSet<String> {
    let notes = migration.compatibility().notes().iter().filter(|note| kinds.contains(&note.kind));
    let paths = notes.flat_map(|note| {
        let ends = note.path.match_indices(['.', '[']).map(|(end, _)| end);
        ends.chain([note.path.len()]).map(|end| note.path[..end].to_owned())
    });
    paths.collect()
}

fn has_server_fields(fields: &[Field]) -> bool {
    fields.iter().any(|field| {
        field.audience == Audience::Server
            || match &field.ty {
                Type::Struct(inner) => has_server_fields(inner),
                Type::Enum(variants) => variants.iter().any(|each| has_server_fields(&each.fields)),
                Type::List(item) | Type::Map(_, item) => {
                    has_server_fields(std::slice::from_ref(item))
                }
                _ => false,
            }
    })
}

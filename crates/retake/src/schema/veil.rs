//! Hides parts of a row by what they hold, where a field's audience cannot say who may see them.

use std::borrow::Cow;
use std::fmt;

use foldhash::{HashMap, HashSet};

use super::layout::{Layout, Node, Shape, Word, split, unpack};
use super::secrecy::Secrecy;
use crate::{Audience, Entity, Schema};

/// One viewer, looking at one entity.
#[derive(Clone, Copy)]
pub struct Onlooker<'a> {
    /// The schema of the rows.
    pub schema: &'a Schema,
    /// The entity that the rows are of, or about.
    pub entity: Entity,
    /// The narrowest audience that the viewer is in for that entity.
    pub clearance: Audience,
    /// The same for any entity, or `None` for one that the viewer does not see.
    pub clearance_of: &'a dyn Fn(Entity) -> Option<Audience>,
}

/// Applies the roles `in_view`, `over_at` and `audience_in` for one viewer.
///
/// It remembers what the viewer missed of the entities in its view. Audiences are a separate step:
/// give it what [`EntitySnapshot::seen_with`](crate::EntitySnapshot::seen_with) leaves.
#[derive(Default)]
pub struct Veil {
    /// The list items that were over when each entity came into view. They are known by their
    /// words, so an item that comes later is shown whatever clock its tick is on.
    missed: HashMap<Entity, HashSet<Vec<Word>>>,
}

impl fmt::Debug for Onlooker<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Onlooker")
            .field("entity", &self.entity)
            .field("clearance", &self.clearance)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Veil {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Veil").field("entities", &self.missed.len()).finish_non_exhaustive()
    }
}

impl Veil {
    /// Takes the rows of an entity that comes into view at `tick`.
    pub(crate) fn enter<'a>(
        &mut self,
        entity: Entity,
        rows: impl Iterator<Item = (&'a Layout, &'a [Word])>,
        tick: u64,
    ) {
        let mut missed = HashSet::default();
        rows.for_each(|(layout, row)| find_over(&layout.root, row, tick, &mut missed));
        self.forget(entity);
        self.missed.extend((!missed.is_empty()).then_some((entity, missed)));
    }

    /// Lets go of an entity that is out of view.
    pub fn forget(&mut self, entity: Entity) {
        self.missed.remove(&entity);
    }

    /// What the viewer is given of a row. One that is left with only defaults is not given.
    pub(crate) fn apply<'a>(
        &self,
        layout: &Layout,
        row: &'a [Word],
        onlooker: Onlooker<'_>,
    ) -> Option<Cow<'a, [Word]>> {
        if !layout.root.has_secrecy {
            return Some(row.into());
        }
        let missed = self.missed.get(&onlooker.entity);
        let mut copy = Copier { onlooker, missed, out: Vec::with_capacity(row.len()) };
        copy.value(&layout.root, row, false);
        if copy.out == row {
            return Some(row.into());
        }
        let is_blank = split(layout.fields(), &copy.out).all(|(node, words)| node.default == words);
        (!is_blank).then(|| copy.out.into())
    }
}

fn find_over(node: &Node, words: &[Word], tick: u64, found: &mut HashSet<Vec<Word>>) {
    for (part, words) in node.parts(words).filter(|(part, _)| part.has_secrecy) {
        if matches!(node.shape, Shape::List(_, None)) && is_over(part, words, tick) {
            found.insert(words.to_vec());
        } else {
            find_over(part, words, tick, found);
        }
    }
}

fn is_over(item: &Node, words: &[Word], tick: u64) -> bool {
    fn is_before(node: &Node, words: &[Word], tick: u64) -> bool {
        match &node.shape {
            Shape::Integer(integer) => integer.value(words[0]) < tick.into(),
            Shape::Optional(_) => node.parts(words).any(|(it, words)| is_before(it, words, tick)),
            _ => false,
        }
    }
    let mut ends = item.parts(words).filter(|(field, _)| field.secrecy == Some(Secrecy::OverAt));
    ends.any(|(field, words)| is_before(field, words, tick))
}

struct Copier<'a> {
    onlooker: Onlooker<'a>,
    missed: Option<&'a HashSet<Vec<Word>>>,
    out: Vec<Word>,
}

impl Copier<'_> {
    fn value(&mut self, node: &Node, words: &[Word], is_in_item: bool) {
        let in_view = node.secrecy == Some(Secrecy::InView);
        match node.shape {
            _ if !node.has_secrecy => self.out.extend(words),
            Shape::List(_, None) => {
                let count = self.out.len();
                self.out.push(0);
                for (item, words) in node.parts(words) {
                    let is_missed = self.missed.is_some_and(|missed| missed.contains(words));
                    if !is_missed && (!in_view || self.sees_all(item, words)) {
                        self.out[count] += 1;
                        self.value(item, words, true);
                    }
                }
            }
            _ if in_view && !self.sees_all(node, words) => self.out.extend(&node.default),
            _ if node.children().is_empty() => self.out.extend(words),
            _ => {
                self.out.extend(&words[..node.head_len()]);
                for (part, part_words) in node.parts(words) {
                    match &part.secrecy {
                        Some(Secrecy::AudienceIn(component))
                            if self.audience_in(component, node, words)
                                > self.clearance(node, words, is_in_item) =>
                        {
                            self.out.extend(&part.default)
                        }
                        // A map's keys must stay apart and in order.
                        _ if matches!(node.shape, Shape::Map(_)) => self.entry(part, part_words),
                        _ => self.value(part, part_words, is_in_item),
                    }
                }
            }
        }
    }

    fn entry(&mut self, entry: &Node, words: &[Word]) {
        for (index, (part, words)) in entry.parts(words).enumerate() {
            if index == 0 { self.out.extend(words) } else { self.value(part, words, true) }
        }
    }

    fn sees_all(&self, node: &Node, words: &[Word]) -> bool {
        match node.shape {
            Shape::Entity => Entity::from_id(words[0] as u64)
                .is_none_or(|entity| (self.onlooker.clearance_of)(entity).is_some()),
            _ => node.parts(words).all(|(part, words)| self.sees_all(part, words)),
        }
    }

    /// The audience of the field of `component` that the first text of a struct names.
    fn audience_in(&self, component: &str, holder: &Node, words: &[Word]) -> Audience {
        let components = &self.onlooker.schema.0.components;
        let find = || {
            let fields = components.layouts[components.find(component)?].fields();
            let (_, name) = holder.parts(words).find(|it| matches!(it.0.shape, Shape::String))?;
            fields.iter().find(|field| unpack(name).eq(field.name.bytes()))
        };
        find().map_or(Audience::All, |field| field.audience)
    }

    /// A struct within an item goes by the owner of its first reference, if it has one.
    fn clearance(&self, holder: &Node, words: &[Word], is_in_item: bool) -> Audience {
        let reference = holder.parts(words).find(|it| matches!(it.0.shape, Shape::Entity));
        match reference.filter(|_| is_in_item) {
            Some((_, words)) => Entity::from_id(words[0] as u64)
                .and_then(self.onlooker.clearance_of)
                .unwrap_or(Audience::All),
            None => self.onlooker.clearance,
        }
    }
}

//! Codes any value against an old one, with no memory of how it has been moving.

use smallvec::SmallVec;

use super::meter::CostCategory;
use super::number::{Number, is_reference};
use super::range::{Coder, Flag};
use super::script::{Action, merge, script};
use super::text::{Text, Texts, utf8};
use crate::schema::layout::{Layout, Node, Shape, Word, pack};
use crate::{Error, Limits, Result, Schema};

/// The models of one component or event, by node. Numbers are large, and made when first used.
#[derive(Default)]
pub(super) struct Models {
    nodes: Vec<Model>,
    numbers: Vec<Number>,
}

#[derive(Clone, Default)]
struct Model {
    differs: Flag,
    present: Flag,
    /// For each [`Use`], its place among the numbers, counted from 1.
    numbers: [u32; 3],
    last_reference: Word,
}

#[derive(Clone, Copy)]
enum Use {
    Value,
    Action,
    Run,
}

impl Models {
    pub fn new(layout: &Layout) -> Self {
        let mut models = Self::default();
        models.start(layout);
        models
    }

    fn start(&mut self, layout: &Layout) {
        // The root is numbered last.
        self.nodes.resize(layout.root.id + 1, Model::default());
    }

    #[inline]
    fn of(&mut self, node: &Node) -> &mut Model {
        &mut self.nodes[node.id]
    }

    #[inline]
    fn number(&mut self, node: &Node, purpose: Use) -> &mut Number {
        let place = &mut self.nodes[node.id].numbers[purpose as usize];
        if *place == 0 {
            self.numbers.push(Number::default());
            *place = self.numbers.len() as u32;
        }
        &mut self.numbers[*place as usize - 1]
    }
}

/// The models of each component. Those with no nodes have not been needed.
#[derive(Default)]
pub(super) struct ComponentModels(Vec<Models>);

impl ComponentModels {
    /// Forgets them, and keeps their memory.
    pub fn restart(&mut self) {
        for Models { nodes, numbers } in &mut self.0 {
            nodes.clear();
            numbers.clear();
        }
    }
}

/// What coding any of a frame's rows needs.
pub(super) struct Surroundings<'a> {
    pub schema: &'a Schema,
    pub texts: &'a mut Texts,
    pub models: &'a mut ComponentModels,
    /// The words that have been read so far.
    pub words: usize,
}

impl Surroundings<'_> {
    /// Counts words against the limit of a world, before their memory is taken.
    #[inline]
    pub fn count_words(&mut self, words: u64) -> Result<()> {
        let total = words.saturating_add(self.words as u64);
        self.words = self.schema.limits().check_world_words(total)?;
        Ok(())
    }

    /// A coder of a component's values, which appends them to `out`.
    #[inline]
    pub fn values<'a, C>(
        &'a mut self,
        c: &'a mut C,
        component: usize,
        out: &'a mut Vec<Word>,
    ) -> RowValues<'a, C> {
        let ComponentModels(all) = self.models;
        if all.len() <= component {
            all.resize_with(component + 1, Models::default);
        }
        let models = &mut all[component];
        if models.nodes.is_empty() {
            models.start(self.schema.layout(component));
        }
        RowValues { c, models, texts: self.texts, limits: self.schema.limits(), out }
    }
}

/// Codes values of one layout. Both sides append the value to `out`; a reader's `new` is empty.
pub(super) struct RowValues<'a, C> {
    pub c: &'a mut C,
    pub models: &'a mut Models,
    pub texts: &'a mut Texts,
    pub limits: &'a Limits,
    pub out: &'a mut Vec<Word>,
}

/// The string or bytes that `words` holds.
fn bytes_of(words: &[Word]) -> Text {
    let mut bytes = Text::from_elem(0, 8 * (words.len() - 1));
    for (bytes, word) in bytes.as_chunks_mut().0.iter_mut().zip(&words[1..]) {
        *bytes = word.to_le_bytes();
    }
    bytes.truncate(words[0] as usize);
    bytes
}

pub(super) fn out_of_range(node: &Node) -> Error {
    Error::damaged("a value is out of range").within(&node.name)
}

/// Whether a word is one that a number of this shape can have.
#[inline]
pub(super) fn is_number(shape: &Shape, word: Word) -> bool {
    match shape {
        Shape::Integer(integer) => integer.holds(word),
        Shape::Floats(float, _) | Shape::Quat(float) => float.words().contains(&word),
        _ => false,
    }
}

impl<C: Coder> RowValues<'_, C> {
    /// Codes a value that may be the same as the old one.
    #[inline(always)]
    pub fn any(&mut self, node: &Node, old: &[Word], new: &[Word]) -> Result<()> {
        if self.differs(node, old, new) {
            self.different(node, old, new)?;
        } else if let [word] = old {
            self.out.push(*word);
        } else {
            self.out.extend_from_slice(old);
        }
        self.check()
    }

    #[inline(always)]
    pub fn differs(&mut self, node: &Node, old: &[Word], new: &[Word]) -> bool {
        self.c.charge(CostCategory::Node(node.id));
        self.c.flag(&mut self.models.of(node).differs, !C::READS && old != new)
    }

    /// Fails if the value so far is past the limit, or the bits have run out.
    #[inline(always)]
    pub fn check(&self) -> Result<()> {
        if self.out.len() > self.limits.value_bytes / 8 {
            self.limits.check_value_words(self.out.len() as u64)?;
        }
        self.c.check()
    }

    /// Codes a value that is known to differ from the old one.
    pub fn different(&mut self, node: &Node, old: &[Word], new: &[Word]) -> Result<()> {
        let (c, models) = (&mut *self.c, &mut *self.models);
        let (head, rest) = new.split_first().map_or((0, new), |(head, rest)| (*head, rest));
        match &node.shape {
            Shape::Bool => self.out.push(old[0] ^ 1),
            Shape::Integer(_) | Shape::Floats(..) | Shape::Quat(_) => {
                let number = models.number(node, Use::Value);
                for (part, &old) in old.iter().enumerate() {
                    let word = number.near(c, old, new.get(part).copied().unwrap_or(0));
                    self.out.push(
                        is_number(&node.shape, word)
                            .then_some(word)
                            .ok_or_else(|| out_of_range(node))?,
                    );
                }
            }
            Shape::Entity => {
                let mut id = 0;
                if c.flag(&mut models.of(node).present, head != 0) {
                    let last = models.of(node).last_reference;
                    id = models.number(node, Use::Value).near(c, last, head);
                    models.of(node).last_reference = id;
                }
                self.out.push(is_reference(id).then_some(id).ok_or_else(|| out_of_range(node))?);
            }
            Shape::String | Shape::Bytes => {
                let new: Text = if C::READS { Text::new() } else { bytes_of(new) };
                let old = bytes_of(old);
                let bytes = self.texts.code(c, &old, &new, self.limits)?;
                if matches!(node.shape, Shape::String) {
                    utf8(bytes)?;
                }
                pack(bytes, self.out);
            }
            Shape::Optional(inner) => {
                let present = old[0] == 0 || c.flag(&mut models.of(node).present, head != 0);
                self.out.push(present.into());
                if present {
                    self.any(inner, if old[0] == 0 { &inner.default } else { &old[1..] }, rest)?;
                }
            }
            Shape::Enum(variants) => {
                let index = models.number(node, Use::Value).unsigned(c, head as u64);
                let variant = usize::try_from(index).ok().and_then(|index| variants.get(index));
                let variant = variant.ok_or_else(|| out_of_range(node))?;
                self.out.push(index as Word);
                self.different(
                    variant,
                    if old[0] == index as Word { &old[1..] } else { &variant.default },
                    rest,
                )?;
            }
            Shape::List(..) | Shape::Map(_) => self.items(node, old, new)?,
            Shape::Struct(fields) => {
                let (mut old, mut new) = (old, new);
                for field in fields {
                    let (old_value, mut new_value);
                    (old_value, old) = old.split_at(field.span(old));
                    new_value = new;
                    if !C::READS {
                        (new_value, new) = new.split_at(field.span(new));
                    }
                    self.any(field, old_value, new_value)?;
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn items(&mut self, node: &Node, old: &[Word], new: &[Word]) -> Result<()> {
        let item = &node.children()[0];
        let (mut actions, mut new_items) = (Vec::new(), Vec::new());
        if !C::READS {
            let old_items: Vec<_> = node.parts(old).map(|(_, item)| item).collect();
            new_items.extend(node.parts(new).map(|(_, item)| item));
            actions = match node.shape {
                Shape::Map(_) => merge(item, &old_items, &new_items),
                _ => script(&old_items, &new_items),
            };
        }
        let (mut actions, mut old_left, mut old) =
            (actions.into_iter(), old[0] as usize, &old[1..]);
        let count = self.models.number(node, Use::Value);
        let count = count.near(self.c, old_left as i64, new_items.len() as i64);
        let count = self.limits.check_value_words(count as u64)?;
        let start = self.out.len();
        self.out.push(count as Word);
        // An inserted item is coded against the one before it, which starts here.
        let (mut made, mut previous) = (0, None);
        while made < count {
            let (action, run) = actions.next().unwrap_or((Action::Keep, 1));
            let action =
                self.models.number(node, Use::Action).unsigned(self.c, action as u64).min(4)
                    as usize;
            let run = usize::try_from(self.models.number(node, Use::Run).count(self.c, run - 1))
                .unwrap_or(usize::MAX)
                .saturating_add(1);
            let fits = |action: &&Action| {
                !(action.consumes() && run > old_left || action.produces() && run > count - made)
            };
            let action =
                *Action::EACH.get(action).filter(fits).ok_or_else(|| out_of_range(node))?;
            for _ in 0..run {
                let (begin, new) =
                    (self.out.len(), new_items.get(made).copied().unwrap_or_default());
                let mut used = &[][..];
                if action.consumes() {
                    (used, old) = old.split_at(item.span(old));
                    old_left -= 1;
                }
                match (action, previous) {
                    (Action::Keep, _) => self.out.extend_from_slice(used),
                    (Action::Insert, None) => self.any(item, &item.default, new)?,
                    (Action::Insert, Some(previous)) => self.any_after(item, previous, new)?,
                    (Action::Change, _) => self.any(item, used, new)?,
                    (Action::Drop, _) => continue,
                }
                made += 1;
                previous = Some(begin);
            }
        }
        let valid = match node.shape {
            Shape::List(_, length) => length.is_none_or(|length| length == count),
            _ => {
                let entries = node.parts(&self.out[start..]).map(|(_, words)| words);
                entries.is_sorted_by(|a, b| item.compare_keys(a, b).is_lt())
            }
        };
        valid.then_some(()).ok_or_else(|| out_of_range(node))
    }

    /// Like [`any`](Self::any), against the value that ends `out` and starts at `previous`.
    fn any_after(&mut self, node: &Node, previous: usize, new: &[Word]) -> Result<()> {
        self.c.charge(CostCategory::Node(node.id));
        let differs = !C::READS && self.out[previous..] != *new;
        if self.c.flag(&mut self.models.of(node).differs, differs) {
            self.different(node, &SmallVec::<[_; 32]>::from_slice(&self.out[previous..]), new)?;
        } else {
            self.out.extend_from_within(previous..);
        }
        self.check()
    }
}

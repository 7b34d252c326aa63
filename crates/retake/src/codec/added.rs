//! Codes the rows that a frame adds, a field at a time.

use smallvec::SmallVec;

use super::meter::CostCategory;
use super::names::{Bounds, Names};
use super::number::length_of;
use super::plan::{WordRange, word_range};
use super::range::{Coder, Symbols};
use super::tabled::ADDED;
use super::tabled::Tabled;
use super::value::{RowValues, Surroundings, out_of_range};
use crate::diff::delta::Delta;
use crate::row::rows::{RowId, RowRef};
use crate::schema::layout::{Layout, Node, Shape, Word};
use crate::world::table::ROW_OVERHEAD;
use crate::{Entity, Result};

/// The length that is expected of a field's first number, in quarters of a bit.
const FIRST_LENGTH: u32 = 4 * 8;

#[derive(Default)]
pub(super) struct AddedRows {
    names: Names,
    /// By the field's last source, or that it has had none. Every field shares these: one of few
    /// rows would never learn its own, and in one of many they soon adapt.
    sources: SourceModels,
    components: Vec<Component>,
    ids: Vec<RowId>,
    entities: Vec<Entity>,
    /// A writer's value, and the coded one.
    buffers: [Vec<Word>; 2],
}

type SourceModels = [Symbols; Source::EACH.len() + 1];

#[derive(Default)]
struct Component {
    /// One for each leaf, from its first added row on.
    fields: Vec<Field>,
    /// The words of those whose size is fixed.
    fixed_words: usize,
    /// Whether what they remember is from this segment.
    is_current: bool,
}

/// What is remembered of a leaf in the last row that was added.
struct Field {
    /// That of its parts, if it is a number, vector or quaternion.
    range: Option<WordRange>,
    /// Its value in the component's default.
    first: Vec<Word>,
    last: Vec<Word>,
    source: Option<Source>,
    /// How long each part's residuals were lately, in quarters of a bit.
    lengths: [u32; 4],
}

/// What a number, vector or quaternion is coded against.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Last,
    Default,
    NearLast,
    NearDefault,
}

impl Source {
    const EACH: [Self; 4] = [Self::Last, Self::Default, Self::NearLast, Self::NearDefault];
}

impl AddedRows {
    /// Writes the rows that `given` adds, or reads them into `out`. Returns their names.
    #[inline]
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        around: &mut Surroundings<'_>,
        bounds: Bounds,
        given: &Delta,
        out: &mut Delta,
    ) -> Result<&[RowId]> {
        c.charge(CostCategory::Frames);
        let mut ids = std::mem::take(&mut self.ids);
        ids.clear();
        if C::READS {
            self.names.code(c, &[], &mut ids, bounds)?;
        } else {
            ids.extend(given.added.ids());
            self.names.code(c, &ids, &mut Vec::new(), bounds)?;
        }
        for group in ids.chunk_by(|a, b| a.component == b.component) {
            self.code_group(c, around, group, given, out)?;
        }
        self.ids = ids;
        Ok(&self.ids)
    }

    /// Goes on to another segment, and keeps its memory.
    pub fn restart(&mut self) {
        self.names.restart();
        self.sources = Default::default();
        self.components.iter_mut().for_each(|component| component.is_current = false);
    }

    /// Gives back the memory that a large frame took.
    pub fn trim(&mut self) {
        const KEPT: usize = 4096;
        if self.ids.capacity() > KEPT {
            self.ids = Vec::new();
            self.entities = Vec::new();
        }
    }

    #[inline(never)]
    fn code_group<C: Coder>(
        &mut self,
        c: &mut C,
        around: &mut Surroundings<'_>,
        group: &[RowId],
        given: &Delta,
        out: &mut Delta,
    ) -> Result<()> {
        let (component, schema) = (group[0].component, around.schema);
        let (layout, limits) = (schema.layout(component), schema.limits());
        c.charge(CostCategory::Component(component));
        if self.components.len() <= component {
            self.components.resize_with(component + 1, Component::default);
        }
        let Component { fields, fixed_words, .. } = self.components[component].current(layout);
        around.count_words((*fixed_words + ROW_OVERHEAD) as u64 * group.len() as u64)?;
        let mut rows = Vec::new();
        if let Some(given) = given.added.get(component).filter(|_| !C::READS) {
            rows.extend(given.iter().map(|(_, row)| row));
        }
        let mut columns = &mut [][..];
        if C::READS {
            self.entities.clear();
            self.entities.extend(group.iter().map(|id| id.entity));
            columns = out.added.entry(component, layout).append(&self.entities);
        }
        // Only a row whose size varies can grow past the limit of a value.
        let mut sizes = SmallVec::<[usize; 8]>::new();
        if C::READS && layout.root.width.is_none() {
            sizes.resize(group.len(), *fixed_words);
        }
        let [new, value] = &mut self.buffers;
        for (leaf, field) in fields.iter_mut().enumerate() {
            let node = layout.leaf_node(leaf);
            c.charge(CostCategory::Node(node.id));
            let write_new = |place: usize, new: &mut Vec<Word>| {
                if !C::READS {
                    new.clear();
                    append_leaf(rows[place], layout, leaf, new);
                }
            };
            if let Some(range) = field.range {
                for (place, id) in group.iter().enumerate() {
                    write_new(place, new);
                    let coded = field.code_numbers(c, &mut self.sources, (node, range), new);
                    coded.map_err(|e| id.entity.blame(e))?;
                    if C::READS {
                        columns[leaf].push(&field.last);
                    }
                }
                continue;
            }
            let mut words = around.words;
            let mut values = around.values(c, component, value);
            for (place, id) in group.iter().enumerate() {
                write_new(place, new);
                field.code_value(&mut values, node, new).map_err(|e| id.entity.blame(e))?;
                if C::READS {
                    if node.width.is_none() {
                        words = limits.check_world_words((words + field.last.len()) as u64)?;
                        sizes[place] += field.last.len();
                        limits.check_value_words(sizes[place] as u64)?;
                    }
                    columns[leaf].push(&field.last);
                }
            }
            around.words = words;
        }
        Ok(())
    }
}

#[inline]
fn append_leaf(row: RowRef<'_>, layout: &Layout, leaf: usize, out: &mut Vec<Word>) {
    match row {
        RowRef::InColumns(rows, place) => rows.columns[leaf].append_to(place, out),
        RowRef::Flat(words) => out.extend_from_slice(layout.leaf_words(leaf, words)),
    }
}

impl Component {
    /// It as this segment has left it.
    #[inline]
    fn current(&mut self, layout: &Layout) -> &mut Self {
        if self.fields.is_empty() {
            self.add_fields(&layout.root, &layout.root.default);
        }
        if !std::mem::replace(&mut self.is_current, true) {
            self.fields.iter_mut().for_each(Field::restart);
        }
        self
    }

    /// Adds a field for each leaf of a value.
    #[cold]
    fn add_fields(&mut self, node: &Node, value: &[Word]) {
        if let Shape::Struct(_) = node.shape {
            return node.parts(value).for_each(|(field, value)| self.add_fields(field, value));
        }
        let (range, first) = (word_range(node), value.to_vec());
        self.fields.push(Field { range, first, last: Vec::new(), source: None, lengths: [0; 4] });
        self.fixed_words += node.width.unwrap_or(0);
    }
}

impl Field {
    fn restart(&mut self) {
        const KEPT_WORDS: usize = 256;
        self.last.clone_from(&self.first);
        self.last.shrink_to(KEPT_WORDS);
        self.source = None;
        self.lengths = [FIRST_LENGTH; 4];
    }

    /// Codes any other value, and leaves it in `last`.
    #[inline(always)]
    fn code_value<C: Coder>(
        &mut self,
        values: &mut RowValues<'_, C>,
        node: &Node,
        new: &[Word],
    ) -> Result<()> {
        values.out.clear();
        if values.differs(node, &self.last, new) {
            values.different(node, &self.last, new)?;
            values.check()?;
            self.last.clone_from(values.out);
        }
        values.c.check()
    }

    /// Codes a number, vector or quaternion, and leaves it in `last`.
    #[inline(always)]
    fn code_numbers<C: Coder>(
        &mut self,
        c: &mut C,
        sources: &mut SourceModels,
        (node, range): (&Node, WordRange),
        new: &[Word],
    ) -> Result<()> {
        let given = if C::READS { Source::Last } else { self.choose_source(&node.default, new) };
        let model = &mut sources[self.source.map_or(Source::EACH.len(), |it| it as usize)];
        let source = Source::EACH.get(c.symbol(model, given as usize));
        let source = *source.ok_or_else(|| out_of_range(node))?;
        self.source = Some(source);
        if matches!(source, Source::Default | Source::NearDefault) {
            self.last.iter_mut().zip(&node.default).for_each(|(word, default)| *word = *default);
        }
        if matches!(source, Source::NearLast | Source::NearDefault) {
            let mut c = c.tabled();
            for (part, (word, usual)) in self.last.iter_mut().zip(&mut self.lengths).enumerate() {
                let given = if C::READS { 0 } else { new[part].wrapping_sub(*word) };
                let level = (*usual / 4).min(8);
                let skipped = (*usual / 4 - level).min(32);
                let (residual, length) = c.residual(ADDED + level as usize, skipped, given);
                *word = word.wrapping_add(residual);
                if length > 0 {
                    *usual = (*usual + 4 * length) / 2;
                }
                if !range.holds(*word) {
                    return Err(out_of_range(node));
                }
            }
        }
        c.check()
    }

    fn choose_source(&self, default: &[Word], new: &[Word]) -> Source {
        let bits = |base: &[Word]| -> u32 {
            new.iter().zip(base).map(|(new, base)| length_of(new.wrapping_sub(*base))).sum()
        };
        // Keeping to the last choice makes the choices cheap.
        let handicap = |source| 2 * u32::from(self.source != Some(source));
        match (bits(&self.last), bits(default)) {
            (0, 0) if self.source == Some(Source::Default) => Source::Default,
            (0, _) => Source::Last,
            (_, 0) => Source::Default,
            (last, default)
                if last + handicap(Source::NearLast) <= default + handicap(Source::NearDefault) =>
            {
                Source::NearLast
            }
            _ => Source::NearDefault,
        }
    }
}

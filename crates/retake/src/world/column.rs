use crate::Entity;
use crate::schema::layout::Word;

/// A column with this many rows may not fit in the cache, so those that change are kept together.
const LARGE: usize = 4096;

/// The rows of one component, packed in no particular order.
#[derive(Clone)]
pub(crate) struct Column {
    pub entities: Vec<Entity>,
    /// The journal's epoch at which each row was last noted.
    pub noted: Vec<u64>,
    rows: Rows,
    /// The rows before this have changed since they were added. Only a large column has any.
    pub busy: usize,
    /// The slot after the one that the host set last, which it is likely to set next.
    pub next: usize,
}

#[derive(Clone)]
enum Rows {
    Fixed { width: usize, words: Vec<Word> },
    Varied(Vec<Vec<Word>>),
}

impl Column {
    pub fn new(width: Option<usize>) -> Self {
        let fixed = width.map(|width| Rows::Fixed { width, words: Vec::new() });
        Self {
            entities: Vec::new(),
            noted: Vec::new(),
            rows: fixed.unwrap_or(Rows::Varied(Vec::new())),
            busy: 0,
            next: 0,
        }
    }

    #[inline(always)]
    pub fn row(&self, slot: usize) -> &[Word] {
        match &self.rows {
            Rows::Fixed { width, words } => &words[slot * width..][..*width],
            Rows::Varied(rows) => &rows[slot],
        }
    }

    #[inline(always)]
    pub fn replace(&mut self, slot: usize, row: &[Word]) {
        match &mut self.rows {
            Rows::Fixed { width, words } => words[slot * *width..][..*width].copy_from_slice(row),
            Rows::Varied(rows) => replace_varied(&mut rows[slot], row),
        }
    }

    /// The slots whose rows may change where they are.
    #[inline(always)]
    pub fn changeable(&self) -> usize {
        if self.entities.len() < LARGE { self.entities.len() } else { self.busy }
    }

    /// Those of them from `next` on, each with its entity and its mark, if rows have a fixed width.
    #[inline]
    pub fn upcoming(&mut self) -> Option<impl Iterator<Item = (Entity, &mut u64, &mut [Word])>> {
        let slots = self.next..self.changeable();
        let Rows::Fixed { width: width @ 1.., words } = &mut self.rows else { return None };
        let rows = words.get_mut(slots.start * *width..)?.chunks_exact_mut(*width);
        let marked = self.entities.get(slots.clone())?.iter().zip(&mut self.noted[slots]);
        Some(marked.zip(rows).map(|((&entity, noted), row)| (entity, noted, row)))
    }

    /// Empties it, and keeps memory for about as many rows again.
    pub fn clear(&mut self) {
        fn empty<T>(items: &mut Vec<T>) {
            items.shrink_to(2 * items.len() + 16);
            items.clear();
        }
        match &mut self.rows {
            Rows::Fixed { words, .. } => empty(words),
            Rows::Varied(rows) => empty(rows),
        }
        empty(&mut self.entities);
        empty(&mut self.noted);
        self.busy = 0;
    }

    pub fn push(&mut self, entity: Entity, row: &[Word]) -> usize {
        match &mut self.rows {
            Rows::Fixed { words, .. } => words.extend_from_slice(row),
            Rows::Varied(rows) => rows.push(row.to_vec()),
        }
        self.entities.push(entity);
        self.noted.push(0);
        self.entities.len() - 1
    }

    pub fn swap(&mut self, [low, high]: [usize; 2]) {
        match &mut self.rows {
            _ if low == high => return,
            Rows::Fixed { width, words } => {
                let (front, back) = words.split_at_mut(high * *width);
                front[low * *width..][..*width].swap_with_slice(&mut back[..*width]);
            }
            Rows::Varied(rows) => rows.swap(low, high),
        }
        self.noted.swap(low, high);
        self.entities.swap(low, high);
    }

    /// Fills the slot with the last row.
    pub fn swap_remove(&mut self, slot: usize) {
        match &mut self.rows {
            Rows::Fixed { width, words } => {
                let last = words.len() - *width;
                words.copy_within(last.., slot * *width);
                words.truncate(last);
            }
            Rows::Varied(rows) => drop(rows.swap_remove(slot)),
        }
        self.noted.swap_remove(slot);
        self.entities.swap_remove(slot);
    }
}

fn replace_varied(old: &mut Vec<Word>, new: &[Word]) {
    new.clone_into(old);
    // Limits count the words in use, so a row that shrank must give its memory back.
    if old.capacity() > 4 * new.len() + 64 {
        old.shrink_to_fit();
    }
}

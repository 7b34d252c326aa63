use crate::Entity;
use crate::schema::layout::Word;

/// The rows of one component, packed in no particular order.
#[derive(Clone)]
pub(crate) struct Column {
    pub entities: Vec<Entity>,
    /// The journal's epoch at which each row was last noted.
    pub noted: Vec<u64>,
    rows: Rows,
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
        }
    }

    #[inline]
    pub fn row(&self, slot: usize) -> &[Word] {
        match &self.rows {
            Rows::Fixed { width, words } => &words[slot * width..][..*width],
            Rows::Varied(rows) => &rows[slot],
        }
    }

    #[inline]
    pub fn replace(&mut self, slot: usize, row: &[Word]) {
        match &mut self.rows {
            Rows::Fixed { width, words } => words[slot * *width..][..*width].copy_from_slice(row),
            Rows::Varied(rows) => {
                row.clone_into(&mut rows[slot]);
                // Limits count the words in use, so a row that shrank must give its memory back.
                if rows[slot].capacity() > 4 * row.len() + 64 {
                    rows[slot].shrink_to_fit();
                }
            }
        }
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

    /// Fills the slot with the last row, and returns that row's entity.
    pub fn swap_remove(&mut self, slot: usize) -> Option<Entity> {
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
        self.entities.get(slot).copied()
    }
}

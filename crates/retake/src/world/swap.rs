//! Trading a world's state for another, which is how a seek lands.

use super::journal::Journal;
use super::state::{State, Watch};
use crate::World;

impl World {
    /// Takes on `new` with no row copied but those that it loses, and leaves its old state there.
    ///
    /// It does nothing, and says so, in the midst of a tick or if it cannot hold `new` as that is.
    pub(crate) fn swap_state(&mut self, new: &mut State) -> bool {
        let (ours, theirs) = (&self.state.tables, &new.tables);
        let fits = ours.len() >= theirs.len()
            && ours.iter().zip(theirs).all(|(ours, theirs)| ours.rows.has_columns_of(&theirs.rows))
            && new.check_limits(self.schema().limits()).is_ok();
        if !fits || !self.journal.is_untouched() {
            return false;
        }
        let old = &mut self.state;
        let (their_schema, known) = (new.schema.clone(), new.tables.len());
        new.take_schema(&old.schema);
        note_entities(&mut self.journal, old, new);
        for component in 0..old.tables.len() {
            self.journal.rows.note_swap(component, old, &mut new.tables[component]);
        }
        old.tables.truncate(known);
        old.take_schema(&their_schema);
        std::mem::swap(old, new);
        self.reaches = Default::default();
        true
    }
}

fn note_entities(journal: &mut Journal, old: &State, new: &State) {
    for info in old.infos() {
        match new.info(info.id) {
            Some(same) if same == info => {}
            now => journal.entity(info.id, Some(info), now.is_none().then_some(false)),
        }
    }
    for info in new.infos().filter(|info| old.info(info.id).is_none()) {
        journal.entity(info.id, None, Some(false));
    }
    for key in old.gone.keys().chain(new.gone.keys()) {
        if old.gone.get(key) != new.gone.get(key) {
            journal.key(key, old.gone.get(key).copied());
        }
    }
}

//! Codes the changed rows that one component has in a frame.

use super::body::Survey;
use super::recall::Recall;
use super::row::{RowCoder, Scratch};
use super::track::Track;
use crate::codec::active_set::Member;
use crate::codec::bulk::BulkRows;
use crate::codec::meter::CostCategory;
use crate::codec::presence::Changing;
use crate::codec::range::Coder;
use crate::codec::timing::FrameTime;
use crate::codec::value::Surroundings;
use crate::diff::baseline::Baseline;
use crate::diff::row_list::EntityRows;
use crate::row::processor::with_wide_vectors;
use crate::row::rows::RowRef;
use crate::schema::layout::Word;
use crate::{Error, Result};

/// The changed rows of one component, in the midst of being coded.
pub(super) struct Group<'a, 's, 'r> {
    pub component: usize,
    pub time: &'a FrameTime,
    pub baseline: Baseline<'a>,
    pub coder: &'a mut RowCoder,
    pub around: &'a mut Surroundings<'s>,
    pub bulk: &'a mut BulkRows,
    pub recall: &'a mut Recall,
    pub scratch: &'a mut Scratch,
    pub survey: &'a mut Survey,
    pub held_words: &'a mut usize,
    /// A writer's rows that are yet to be coded, and the words of one.
    pub new_rows: &'a mut &'r [RowRef<'r>],
    pub new: &'a mut Vec<Word>,
    /// Where a reader puts its rows, unless it holds them back.
    pub out: Option<&'a mut EntityRows>,
}

impl Group<'_, '_, '_> {
    /// This loop is compiled by itself, as it needs every register.
    #[inline(never)]
    pub fn code_bodies<C: Coder>(
        &mut self,
        c: &mut C,
        members: &mut [Member<Changing<Track>>],
        places: &[u32],
    ) -> Result<()> {
        with_wide_vectors(
            #[inline(always)]
            || self.code::<C, true>(c, members, places),
        )
    }

    #[inline(always)]
    pub fn code<C: Coder, const AS_BODIES: bool>(
        &mut self,
        c: &mut C,
        members: &mut [Member<Changing<Track>>],
        places: &[u32],
    ) -> Result<()> {
        let (component, time) = (self.component, self.time);
        for &place in places {
            let member = &mut members[place as usize];
            let (id, track) = (member.id, &mut *member.data.track);
            c.charge(CostCategory::Component(component));
            if std::mem::take(&mut member.is_new) {
                self.bulk.give_up(component)?;
                let missing = || Error::damaged("a component that it lacks is changed");
                let old = self.baseline.row(id, &mut member.hint).ok_or_else(missing);
                self.coder.start(track, old.map_err(|e| id.entity.blame(e))?, self.recall, time);
            }
            let mut new = &[][..];
            if !C::READS
                && let Some(row) = self.new_rows.split_off_first()
            {
                new = row.words_in(self.new);
                self.coder.survey((self.survey, self.scratch), component, track, new);
            }
            let coded = if AS_BODIES {
                self.coder.code_body(c, self.around, (component, time), track, new)
            } else {
                let shared = (&mut *self.around, &mut *self.recall, &mut *self.scratch);
                self.coder.code(c, shared, (component, time), track, new)
            };
            coded.map_err(|e| id.entity.blame(e))?;
            if C::READS {
                self.around.count_words(track.words.len() as u64)?;
                track.is_held_back = self.out.is_none();
                match &mut self.out {
                    Some(out) if AS_BODIES => self.coder.push_body(id.entity, track, out),
                    Some(out) => out.push(id.entity, &track.words),
                    None => *self.held_words += track.words.len(),
                }
            }
        }
        Ok(())
    }
}

//! Codes changed rows one by one, with adaptive models. It is for components with few of them.

mod change;
mod dictionary;
mod program;
mod recall;
mod row;
mod scalar;
mod track;
mod vector;

use super::active_set::ActiveSet;
use super::bulk::BulkRows;
use super::head::Opening;
use super::meter::CostCategory;
use super::presence::Presence;
use super::range::Coder;
use super::timing::FrameTime;
use super::value::Surroundings;
use super::version::Codec;
use crate::diff::baseline::Baseline;
use crate::diff::delta::Delta;
use crate::row::processor::with_wide_vectors;
use crate::row::rows::RowId;
use crate::schema::layout::Word;
use crate::world::state::State;
use crate::{Error, Result};
use recall::Recall;
use row::{RowCoder, Scratch};
use track::Track;

pub(super) struct DenseRows {
    changed: Presence<Track>,
    /// By component. Each is made at its first change, which most do not have in a segment.
    coders: Vec<Option<Box<RowCoder>>>,
    recall: Recall,
    scratch: Scratch,
    /// The words of the changes that have been held back since a state last had them all.
    pub held_words: usize,
    /// A writer's rows in this frame, and the words of one.
    given: Vec<RowId>,
    new: Vec<Word>,
}

/// Which of the rows that are held back a state is given.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Behind {
    /// Those that are about to be forgotten.
    Lapsed,
    All,
}

impl Default for DenseRows {
    fn default() -> Self {
        Self {
            changed: Presence::new(Codec::Second),
            coders: Vec::new(),
            recall: Recall::default(),
            scratch: Scratch::default(),
            held_words: 0,
            given: Vec::new(),
            new: Vec::new(),
        }
    }
}

impl DenseRows {
    /// Goes on to another segment, and keeps its memory.
    pub fn restart(&mut self) {
        self.changed.restart();
        self.coders.iter_mut().flatten().for_each(|coder| coder.restart());
        self.recall.restart();
        self.scratch = Scratch::default();
        self.held_words = 0;
    }

    #[inline]
    pub fn evict_gone(&mut self, delta: &Delta) {
        self.changed.evict_gone(delta);
    }

    pub fn has(&self, id: RowId) -> bool {
        self.changed.has(id)
    }

    #[inline]
    pub fn catch_up(&mut self, state: &mut State, behind: Behind) -> Result<()> {
        if behind == Behind::Lapsed && !self.changed.has_lapsed {
            return Ok(());
        }
        let members = self.changed.present().1.iter_mut();
        for member in members.filter(|member| behind == Behind::All || member.history == 0) {
            let track = &mut *member.data.track;
            if std::mem::take(&mut track.is_held_back) {
                let slot = state.slot(member.id, member.hint);
                state.put(member.id, slot, &track.words, &mut ())?;
            }
        }
        if behind == Behind::All {
            self.held_words = 0;
        }
        state.check_limits(state.schema.limits())
    }

    /// Codes the changed rows of the components that `bulk` did not take in this frame. With no
    /// `out`, a reader holds them back.
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        around: &mut Surroundings<'_>,
        (opening, baseline): (Opening, Baseline<'_>),
        (stale, bulk): (&ActiveSet<()>, &mut BulkRows),
        given: &Delta,
        out: Option<&mut Delta>,
    ) -> Result<()> {
        for &component in bulk.taken() {
            self.changed.evict_component(component);
        }
        if !C::READS {
            return self.code_rows(c, around, (opening, baseline), (stale, bulk), given, out);
        }
        with_wide_vectors(
            #[inline(always)]
            || self.code_rows(c, around, (opening, baseline), (stale, bulk), given, out),
        )
    }

    #[inline(always)]
    fn code_rows<C: Coder>(
        &mut self,
        c: &mut C,
        around: &mut Surroundings<'_>,
        (opening, baseline): (Opening, Baseline<'_>),
        (stale, bulk): (&ActiveSet<()>, &mut BulkRows),
        given: &Delta,
        mut out: Option<&mut Delta>,
    ) -> Result<()> {
        let mut new_rows = Vec::new();
        if !C::READS {
            self.given.clear();
            let lists = given.changed().iter();
            for (component, rows) in lists.filter(|(component, _)| !bulk.has_taken(*component)) {
                self.given.extend(rows.iter().map(|(entity, _)| RowId { component, entity }));
                new_rows.extend(rows.iter().map(|(_, row)| row));
            }
        }
        self.changed.code(c, stale, &self.given, opening.bounds)?;
        let (schema, (present, members)) = (around.schema, self.changed.present());
        let time = FrameTime::new(opening, schema, Codec::Second);
        for (turn, &place) in present.iter().enumerate() {
            let member = &mut members[place as usize];
            let (id, track) = (member.id, &mut *member.data.track);
            let layout = schema.layout(id.component);
            if self.coders.len() <= id.component {
                self.coders.resize_with(id.component + 1, || None);
            }
            let coder = self.coders[id.component].get_or_insert_with(|| RowCoder::new(layout));
            c.charge(CostCategory::Component(id.component));
            if std::mem::take(&mut member.is_new) {
                bulk.give_up(id.component)?;
                let missing = || Error::damaged("a component that it lacks is changed");
                let old = baseline.row(id, &mut member.hint).ok_or_else(missing);
                coder.start(track, old.map_err(|e| id.entity.blame(e))?, &mut self.recall, &time);
            }
            let new = if C::READS { &[] } else { new_rows[turn].words_in(&mut self.new) };
            let shared = (&mut *around, &mut self.recall, &mut self.scratch);
            coder
                .code(c, shared, (id.component, &time), track, new)
                .map_err(|e| id.entity.blame(e))?;
            if C::READS {
                around.count_words(track.words.len() as u64)?;
                track.is_held_back = out.is_none();
                match &mut out {
                    Some(out) => out.push_row(id, layout, true, &track.words),
                    None => self.held_words += track.words.len(),
                }
            }
        }
        Ok(())
    }
}

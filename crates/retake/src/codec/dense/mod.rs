//! Codes changed rows one by one, with adaptive models. It is for components with few of them.

mod body;
mod change;
mod dictionary;
mod group;
mod program;
mod recall;
mod row;
mod scalar;
mod track;
mod vector;

use super::active_set::ActiveSet;
use super::bulk::BulkRows;
use super::head::Opening;
use super::presence::Presence;
use super::range::Coder;
use super::timing::FrameTime;
use super::value::Surroundings;
use super::version::Codec;
use crate::Result;
use crate::diff::baseline::Baseline;
use crate::diff::delta::Delta;
use crate::row::processor::with_wide_vectors;
use crate::row::rows::RowId;
use crate::schema::layout::Word;
use crate::world::state::State;
use body::Survey;
use group::Group;
use recall::Recall;
use row::{RowCoder, Scratch};
use track::Track;

pub(super) struct DenseRows {
    changed: Presence<Track>,
    /// By component. Each is made at its first change, which most do not have in a segment.
    coders: Vec<Option<Box<RowCoder>>>,
    /// The components that this segment codes as bodies, in order.
    bodies: Vec<usize>,
    survey: Survey,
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
            bodies: Vec::new(),
            survey: Survey::default(),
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
    pub fn restart(&mut self, bodies: &[usize]) {
        bodies.clone_into(&mut self.bodies);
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

    /// The components that a writer would do best to code as bodies in its next segment.
    pub fn choose_bodies(&mut self) -> Vec<usize> {
        self.survey.choose()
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
        let (schema, (mut present, members)) = (around.schema, self.changed.present());
        let (time, mut new_rows) = (FrameTime::new(opening, schema, Codec::Second), &new_rows[..]);
        while let Some(&first) = present.first() {
            let component = members[first as usize].id.component;
            let is_alike = |&&place: &&u32| members[place as usize].id.component == component;
            let places;
            (places, present) = present.split_at(present.iter().take_while(is_alike).count());
            let layout = schema.layout(component);
            if self.coders.len() <= component {
                self.coders.resize_with(component + 1, || None);
            }
            let coder = self.coders[component].get_or_insert_with(|| RowCoder::new(layout));
            coder.prepare(component, &self.bodies)?;
            let out = out.as_mut().filter(|_| C::READS);
            let mut group = Group {
                component,
                time: &time,
                baseline,
                coder,
                around,
                bulk,
                recall: &mut self.recall,
                scratch: &mut self.scratch,
                survey: &mut self.survey,
                held_words: &mut self.held_words,
                new_rows: &mut new_rows,
                new: &mut self.new,
                out: out.map(|out| out.changed_mut().entry(component, layout)),
            };
            if group.coder.has_bodies() {
                group.code_bodies(c, members, places)?;
            } else {
                group.code::<C, false>(c, members, places)?;
            }
        }
        Ok(())
    }
}

//! Codes a component's changed rows a column at a time, in loops that vectorise. It is for
//! components with many of them.

mod ans;
mod choice;
mod group;
mod keys;
mod lanes;
mod leaf;
mod members;
mod pairs;
mod palette;
mod plane;
mod plane_coder;
mod predictor;
mod survey;
mod transform;
mod transform_choice;

use super::decoder::Decoder;
use super::head::Opening;
use super::meter::CostCategory;
use super::names::too_many;
use super::number::Number;
use super::range::{Coder, Flag};
use super::value::Surroundings;
use crate::diff::baseline::Baseline;
use crate::diff::delta::Delta;
use crate::{Error, Result};
use group::{Group, Shared};
use members::Frames;

#[derive(Default)]
pub(super) struct BulkRows {
    /// In order of component.
    groups: Vec<(usize, Group)>,
    /// Those of the segment before.
    spare: Vec<(usize, Group)>,
    /// The components that it has coded in this frame, in order.
    taken: Vec<usize>,
    more: [Flag; 2],
    component: Number,
    /// Made when first needed, which is never in a small world.
    shared: Option<Box<Shared>>,
    /// Counted from the first frame that it codes.
    frames: Option<Box<Frames>>,
}

impl BulkRows {
    /// Goes on to another segment, and keeps the memory of the groups that this one had.
    pub fn restart(&mut self) {
        let (spare, mut shared) = (std::mem::take(&mut self.groups), self.shared.take());
        shared.iter_mut().for_each(|shared| shared.restart());
        *self = Self { spare, shared, ..Self::default() };
    }

    pub fn taken(&self) -> &[usize] {
        &self.taken
    }

    pub fn has_taken(&self, component: usize) -> bool {
        self.taken.binary_search(&component).is_ok()
    }

    /// Forgets a component, as one of its rows is to be coded by itself.
    pub fn give_up(&mut self, component: usize) -> Result<()> {
        if self.has_taken(component) {
            return Err(Error::damaged("a component's changes are listed twice"));
        }
        if let Ok(place) = self.place(component) {
            self.groups.remove(place);
        }
        Ok(())
    }

    /// Forgets the rows that a frame takes out of the world.
    #[inline]
    pub fn evict_gone(&mut self, delta: &Delta) {
        if !delta.departures.is_empty() || !delta.removed.is_empty() {
            self.groups
                .iter_mut()
                .for_each(|(component, group)| group.evict_gone(*component, delta));
        }
    }

    /// Whether it has any component in the frame whose changed rows are about to be read.
    pub fn comes_next(&self, c: &Decoder) -> bool {
        c.peek(self.more[1])
    }

    /// Codes the changed rows of the components that have many.
    #[inline]
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        around: &mut Surroundings<'_>,
        (opening, baseline): (Opening, Baseline<'_>),
        given: &Delta,
        out: &mut Delta,
    ) -> Result<()> {
        self.taken.clear();
        if let Some(frames) = &mut self.frames {
            frames.advance(opening.now);
            self.groups.iter_mut().for_each(|(_, group)| group.release_lapsed(frames));
        }
        let mut lists = (!C::READS).then(|| given.changed().iter()).into_iter().flatten();
        loop {
            let next = lists.find(|&(component, rows)| {
                let members = self.place(component).map_or(0, |place| self.groups[place].1.len());
                choice::suits_columns((component, members), rows, baseline)
            });
            c.charge(CostCategory::Frames);
            if !c.flag(&mut self.more[usize::from(self.taken.is_empty())], next.is_some()) {
                return Ok(());
            }
            let least = self.taken.last().map_or(0, |last| last + 1);
            let skipped =
                self.component.count(c, next.map_or(0, |(component, _)| component - least));
            if skipped >= (opening.bounds.components - least) as u64 {
                return Err(too_many());
            }
            let component = least + skipped as usize;
            let place = self.place(component).unwrap_or_else(|place| {
                let spare = self.spare.iter().position(|(spare, _)| *spare == component);
                let spare = spare.map(|place| self.spare.swap_remove(place).1.restarted());
                let group = spare.unwrap_or_else(|| Group::new(around.schema.layout(component)));
                self.groups.insert(place, (component, group));
                place
            });
            self.taken.push(component);
            let shared = &mut **self.shared.get_or_insert_default();
            let frames = self
                .frames
                .get_or_insert_with(|| Frames::starting(opening.before, opening.now).into());
            let (group, rows) = (&mut self.groups[place].1, next.map(|(_, rows)| rows));
            group.code(
                c,
                (around, shared, frames),
                (component, opening.bounds, baseline),
                rows,
                out,
            )?;
        }
    }

    fn place(&self, component: usize) -> Result<usize, usize> {
        self.groups.binary_search_by_key(&component, |(component, _)| *component)
    }
}

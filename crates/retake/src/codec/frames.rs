//! Codes frames, each against the state that those before it made.

use super::added::AddedRows;
use super::bulk::BulkRows;
use super::decoder::Decoder;
use super::dense::{Behind, DenseRows};
use super::encoder::Encoder;
use super::head::{Head, Opening};
use super::meter::CostCategory;
use super::names::{Bounds, too_many};
use super::number::Number;
use super::range::Coder;
use super::value::{ComponentModels, Surroundings};
use super::version::Codec;
use crate::diff::baseline::Baseline;
use crate::diff::delta::{Delta, Step};
use crate::row::rows::RowId;
use crate::time::Stamp;
use crate::world::state::State;
use crate::{Entity, Error, Limits, Result, Schema};

/// The most entities in one part of a checkpoint. A reader can stop between two parts.
pub(super) const PART: usize = 1024;

/// The models of one segment's state.
#[derive(Default)]
pub(crate) struct FrameCoder {
    head: Head,
    values: ComponentModels,
    added: AddedRows,
    bulk: BulkRows,
    dense: DenseRows,
    part_count: Number,
    parts: Parts,
    /// Stands for the side of the coder that is not in use, and stays empty.
    unused: Option<Box<Step>>,
}

/// What the parts of the checkpoint have held so far.
#[derive(Default)]
struct Parts {
    have_ended: bool,
    entities: usize,
    words: usize,
    last: Entity,
}

impl FrameCoder {
    /// Goes on to a segment. It forgets all that it has learnt, and keeps its memory.
    ///
    /// The segment codes the changed rows of these components as `bodies`.
    pub fn restart(&mut self, start: Stamp, bodies: &[usize]) {
        let Self { head, values, added, bulk, dense, part_count, parts, unused: _ } = self;
        *head = Head::new(Codec::Second, start);
        values.restart();
        added.restart();
        bulk.restart();
        dense.restart(bodies);
        *part_count = Number::default();
        *parts = Parts::default();
    }

    /// The same for the frames after a checkpoint that lies apart, and teaches them nothing.
    pub fn restart_past_checkpoint(&mut self, schema: &Schema, start: Stamp, bodies: &[usize]) {
        self.restart(start, bodies);
        self.head.start_clock(schema);
    }

    /// The components that a writer would do best to code as bodies in its next segment.
    pub fn choose_bodies(&mut self) -> Vec<usize> {
        self.dense.choose_bodies()
    }

    pub(super) fn by_view<C: Coder>(
        &mut self,
        c: &mut C,
        limits: &Limits,
        given: &[Entity],
    ) -> Result<Vec<Entity>> {
        self.head.by_view(c, limits, given)
    }

    /// Codes some of a checkpoint's entities, with their rows. Gives how many of both there are.
    pub(super) fn code_part<C: Coder>(
        &mut self,
        c: &mut C,
        schema: &Schema,
        given: &Delta,
        out: &mut Delta,
    ) -> Result<usize> {
        let (limits, parts) = (schema.limits(), &mut self.parts);
        if parts.have_ended {
            return Ok(0);
        }
        c.charge(CostCategory::Entities);
        let count = match self.part_count.count(c, given.arrivals.len()) {
            0 => {
                parts.have_ended = true;
                return c.check().map(|()| 0);
            }
            count if count <= PART as u64 => count as usize,
            _ => return Err(too_many()),
        };
        parts.entities = limits.check_entities((parts.entities + count) as u64)?;
        let (Head { entities, texts, .. }, after) = (&mut self.head, parts.last);
        let arrivals = (count, &given.arrivals[..]);
        parts.last =
            entities.code_arrivals(c, texts, limits, (after, arrivals), out, &mut |_| {})?;
        let mut around =
            Surroundings { schema, texts, models: &mut self.values, words: parts.words };
        let ids = self.added.code(c, &mut around, Bounds::rows(schema, count), given, out)?;
        if ids.iter().any(|id| id.entity <= after || id.entity > parts.last) {
            return Err(Error::damaged("a part of a checkpoint has a row of another part"));
        }
        parts.words = around.words;
        Ok(count + ids.len())
    }

    /// Codes the rest of a checkpoint, after its parts.
    pub(super) fn end_checkpoint<C: Coder>(
        &mut self,
        c: &mut C,
        schema: &Schema,
        given: &Step,
        out: &mut Step,
    ) -> Result<()> {
        let arrivals = out.delta.arrivals.len();
        self.head.code(c, (schema, self.parts.entities), given, out, &mut |_| {})?;
        if out.delta.arrivals.len() != arrivals {
            return Err(Error::damaged("a checkpoint has an entity outside its parts"));
        }
        self.head.close(c)
    }

    /// Codes a frame that follows a checkpoint of so many `entities`. Its added rows may replace
    /// those of the checkpoint, and it has no changed ones.
    pub fn code_waypoint<C: Coder>(
        &mut self,
        c: &mut C,
        world: (&Schema, usize),
        given: &Step,
        out: &mut Step,
    ) -> Result<()> {
        self.code_opening(c, world, given, out)?;
        self.head.close(c)
    }

    pub fn write(
        &mut self,
        c: &mut Encoder,
        world: (&Schema, Baseline<'_>),
        step: &Step,
    ) -> Result<()> {
        let mut unused = self.unused.take().unwrap_or_default();
        self.code(c, world, step, &mut unused)?;
        self.unused = Some(unused);
        Ok(())
    }

    pub(super) fn read(
        &mut self,
        c: &mut Decoder,
        world: (&Schema, Baseline<'_>),
        out: &mut Step,
    ) -> Result<()> {
        let unused = self.unused.take().unwrap_or_default();
        self.code(c, world, &unused, out)?;
        self.unused = Some(unused);
        Ok(())
    }

    /// Reads a frame that a seek passes over. The changed rows that are coded one by one are left
    /// out of `out`, and only reach `state` once they have to, or at [`catch_up`](Self::catch_up).
    pub(super) fn pass(
        &mut self,
        c: &mut Decoder,
        state: &mut State,
        out: &mut Step,
    ) -> Result<()> {
        let unused = self.unused.take().unwrap_or_default();
        self.dense.catch_up(state, Behind::Lapsed)?;
        let opening = self.code_opening(c, (&state.schema, state.len()), &unused, out)?;
        // What is held back is not counted against the world's limit, so it is kept well below that.
        let is_large = self.dense.held_words > state.schema.limits().world_bytes / 64;
        if is_large || self.bulk.comes_next(c) {
            self.dense.catch_up(state, Behind::All)?;
        }
        let world = (&state.schema, Baseline::of(state));
        self.code_changed(c, world, opening, &unused.delta, (&mut out.delta, true))?;
        self.unused = Some(unused);
        Ok(())
    }

    /// Gives `state` the rows that [`pass`](Self::pass) has held back.
    pub(super) fn catch_up(&mut self, state: &mut State) -> Result<()> {
        self.dense.catch_up(state, Behind::All)
    }

    /// Writes `given`, or reads into `out`. Neither is applied.
    fn code<C: Coder>(
        &mut self,
        c: &mut C,
        (schema, baseline): (&Schema, Baseline<'_>),
        given: &Step,
        out: &mut Step,
    ) -> Result<()> {
        let opening = self.code_opening(c, (schema, baseline.entities()), given, out)?;
        self.code_changed(c, (schema, baseline), opening, &given.delta, (&mut out.delta, false))
    }

    /// Codes a frame up to its changed rows. Also gives the words that have been read.
    fn code_opening<C: Coder>(
        &mut self,
        c: &mut C,
        (schema, entities): (&Schema, usize),
        given: &Step,
        out: &mut Step,
    ) -> Result<(Opening, usize)> {
        let opening = self.head.code(c, (schema, entities), given, out, &mut |_| {})?;
        let delta = if C::READS { &out.delta } else { &given.delta };
        self.bulk.evict_gone(delta);
        self.dense.evict_gone(delta);
        let (texts, models) = (&mut self.head.texts, &mut self.values);
        let around = &mut Surroundings { schema, texts, models, words: 0 };
        let added = self.added.code(c, around, opening.bounds, &given.delta, &mut out.delta)?;
        if let Some(id) = added.iter().find(|&&id| self.dense.has(id)) {
            return Err(id.entity.blame(Error::damaged("a component that it has is added")));
        }
        self.added.trim();
        Ok((opening, around.words))
    }

    fn code_changed<C: Coder>(
        &mut self,
        c: &mut C,
        (schema, baseline): (&Schema, Baseline<'_>),
        (opening, words): (Opening, usize),
        given: &Delta,
        (out, holds_back): (&mut Delta, bool),
    ) -> Result<()> {
        let Head { texts, stale, .. } = &mut self.head;
        let around = &mut Surroundings { schema, texts, models: &mut self.values, words };
        self.bulk.code(c, around, (opening, baseline), given, out)?;
        let dense_out = (!holds_back).then_some(&mut *out);
        self.dense.code(
            c,
            around,
            (opening, baseline),
            (stale, &mut self.bulk),
            given,
            dense_out,
        )?;
        let changes = |id: &&RowId| self.dense.has(**id) || out.changed().find(**id).is_some();
        if let Some(id) = out.removed.iter().find(changes) {
            return Err(id.entity.blame(Error::damaged("a component that it lacks is changed")));
        }
        self.head.close(c)
    }
}

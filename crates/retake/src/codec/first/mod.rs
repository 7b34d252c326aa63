//! Reads the frames of codec 1.

mod cell;
mod motion;
mod row;

use super::decoder::Decoder;
use super::entities::{SPILL_AT, Spill};
use super::head::{Head, Opening};
use super::meter::CostCategory;
use super::names::{Bounds, Names};
use super::presence::Presence;
use super::range::Coder;
use super::timing::FrameTime;
use super::value::{ComponentModels, Surroundings};
use super::version::Codec;
use crate::diff::baseline::Baseline;
use crate::diff::delta::{Delta, Step};
use crate::schema::layout::Word;
use crate::time::Stamp;
use crate::world::table::ROW_OVERHEAD;
use crate::{Error, Result, Schema};
use row::{RowReader, Track};

pub(super) struct FirstReader {
    pub head: Head,
    values: ComponentModels,
    rows: Rows,
}

struct Rows {
    added: Names,
    changed: Presence<Track>,
    /// By component. Each is made at its first change, which most do not have in a segment.
    readers: Vec<Option<Box<RowReader>>>,
    /// The old row and the new one.
    buffers: [Vec<Word>; 2],
}

impl FirstReader {
    pub fn new(start: Stamp) -> Self {
        let rows = Rows {
            added: Names::new(Codec::First),
            changed: Presence::new(Codec::First),
            readers: Vec::new(),
            buffers: Default::default(),
        };
        Self { head: Head::new(Codec::First, start), values: ComponentModels::default(), rows }
    }

    pub fn read(
        &mut self,
        c: &mut Decoder,
        (schema, baseline): (&Schema, Baseline<'_>),
        out: &mut Step,
        spill: Spill<'_>,
    ) -> Result<()> {
        let Self { head, values, rows } = self;
        let opening = head.code(c, (schema, baseline.entities()), &Step::default(), out, spill)?;
        rows.changed.evict_gone(&out.delta);
        let around = &mut Surroundings { schema, texts: &mut head.texts, models: values, words: 0 };
        rows.read_added(c, around, opening.bounds, &mut out.delta, spill)?;
        rows.changed.code(c, &head.stale, &[], opening.bounds)?;
        rows.read_changed(c, around, (opening, baseline), &mut out.delta)?;
        head.close(c)
    }
}

impl Rows {
    /// Each is coded against the one before it of the same component, or the defaults.
    fn read_added(
        &mut self,
        c: &mut Decoder,
        around: &mut Surroundings<'_>,
        bounds: Bounds,
        out: &mut Delta,
        spill: Spill<'_>,
    ) -> Result<()> {
        let (mut ids, [previous, row], schema) = (Vec::new(), &mut self.buffers, around.schema);
        self.added.code(c, &[], &mut ids, bounds)?;
        for group in ids.chunk_by(|a, b| a.component == b.component) {
            let layout = schema.layout(group[0].component);
            let least = (layout.root.width.unwrap_or(1) + ROW_OVERHEAD) as u64 * group.len() as u64;
            schema.limits().check_world_words(around.words as u64 + least)?;
            c.charge(CostCategory::Component(group[0].component));
            previous.clone_from(&layout.root.default);
            for (&id, count) in group.iter().zip(1..) {
                row.clear();
                let read = around.values(c, id.component, row).any(&layout.root, previous, &[]);
                read.map_err(|e| id.entity.blame(e))?;
                around.count_words(row.len() as u64)?;
                out.push_row(id, layout, false, row);
                if count % SPILL_AT == 0 {
                    spill(out);
                }
                std::mem::swap(previous, row);
            }
        }
        Ok(())
    }

    fn read_changed(
        &mut self,
        c: &mut Decoder,
        around: &mut Surroundings<'_>,
        (opening, baseline): (Opening, Baseline<'_>),
        out: &mut Delta,
    ) -> Result<()> {
        let (schema, [old, row]) = (around.schema, &mut self.buffers);
        let (time, (present, members)) =
            (FrameTime::new(opening, schema, Codec::First), self.changed.present());
        for &place in present {
            let member = &mut members[place as usize];
            let (id, track) = (member.id, &mut *member.data.track);
            let layout = schema.layout(id.component);
            if self.readers.len() <= id.component {
                self.readers.resize_with(id.component + 1, || None);
            }
            let reader =
                self.readers[id.component].get_or_insert_with(|| RowReader::new(layout).into());
            c.charge(CostCategory::Component(id.component));
            if std::mem::take(&mut member.is_new) {
                reader.start(track, &time);
            }
            let missing =
                || id.entity.blame(Error::damaged("a component that it lacks is changed"));
            let old = baseline.row(id, &mut member.hint).ok_or_else(missing)?.words_in(old);
            let read = reader.read(c, (around, id.component, &time), track, old, row);
            read.map_err(|e| id.entity.blame(e))?;
            around.count_words(row.len() as u64)?;
            out.push_row(id, layout, true, row);
        }
        Ok(())
    }
}

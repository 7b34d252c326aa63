//! Refuses on the caller's thread what the writer could not store, so that only that call fails.

use foldhash::HashMap;

use super::segment::{SegmentCoder, most_bytes_of_step, most_bytes_of_world};
use crate::diff::delta::{Crossing, Delta, Moment};
use crate::file::piece::PIECE_BYTES;
use crate::world::state::State;
use crate::{EntityInfo, Error, Limits, Meta, Result, Schema};

/// More than the framing and the head of any record take.
pub(super) const RECORD_OVERHEAD: u64 = 64;

pub(super) struct Guard {
    header: Schema,
    /// What each metadata key takes in the text of them all, and the sum of that.
    entries: HashMap<String, u64>,
    meta_bytes: u64,
    /// The most that a checkpoint of the last frame takes, while that is near the limit.
    checkpoint: Option<u64>,
}

impl Guard {
    pub fn new(header: &Schema, meta: &Meta) -> Result<Self> {
        let entries = HashMap::default();
        let mut guard = Self { header: header.clone(), entries, meta_bytes: 0, checkpoint: None };
        guard.admit_meta(meta).map(|()| guard)
    }

    fn limits(&self) -> &Limits {
        self.header.limits()
    }

    /// Counts these keys in, unless all the metadata together would be too large.
    pub fn admit_meta(&mut self, meta: &Meta) -> Result<()> {
        let (mut total, mut sizes) = (self.meta_bytes, Vec::new());
        for (key, value) in meta.iter() {
            // A pair in brackets is one byte longer than an entry with its comma.
            let bytes = json_bytes(&(key, value))? - 1;
            total = total + bytes - self.entries.get(key).unwrap_or(&0);
            sizes.push((key.to_owned(), bytes));
        }
        if let Some((key, _)) = sizes.iter().max_by_key(|(_, bytes)| *bytes) {
            self.check_text(total + 1)
                .map_err(|e| e.at(format_args!("all the metadata, with the key `{key}`")))?;
        }
        self.entries.extend(sizes);
        self.meta_bytes = total;
        Ok(())
    }

    pub fn check_schema(&self, schema: &Schema) -> Result<()> {
        let bytes = json_bytes(&schema.additions(&self.header))?;
        self.check_text(bytes).map_err(|e| e.at("the additions to the schema"))
    }

    pub fn check_attachment(&self, name: &str, bytes: usize) -> Result<()> {
        let piece = (name.len() + bytes.min(PIECE_BYTES)) as u64 + RECORD_OVERHEAD;
        let checked = self.limits().check_record_bytes(piece);
        checked.map(drop).map_err(|e| e.at(format_args!("attachment `{name}`")))
    }

    /// Checks a frame. It has a `delta` if it follows on from the last that passed.
    pub fn check_frame(
        &mut self,
        state: &State,
        moment: &Moment,
        delta: Option<&Delta>,
    ) -> Result<()> {
        state.check_limits(state.schema.limits())?;
        let check_names = |info: &EntityInfo| {
            let checked = self.limits().check_value_words(info.words() as u64 + 1);
            checked.map(drop).map_err(|e| info.id.blame(e.within("template")))
        };
        match delta {
            Some(delta) => delta
                .arrivals
                .iter()
                .try_for_each(|Crossing { entity: info, .. }| check_names(info))?,
            None => state.infos().try_for_each(check_names)?,
        }
        // The writer stores a large frame as a checkpoint, so that is what must fit.
        let fits =
            |bytes: &u64| bytes + RECORD_OVERHEAD <= self.header.limits().record_bytes as u64;
        let before = self.checkpoint.take();
        if fits(&most_bytes_of_world(state, moment)) {
            return Ok(());
        }
        let grown =
            before.zip(delta).map(|(bytes, delta)| bytes + most_bytes_of_step(moment, delta));
        let bytes = grown.filter(fits).map_or_else(|| checkpoint_bytes(state, moment), Ok)?;
        self.limits().check_record_bytes(bytes + RECORD_OVERHEAD)?;
        self.checkpoint = Some(bytes);
        Ok(())
    }

    /// Checks JSON that is stored packed in a record of its own.
    fn check_text(&self, bytes: u64) -> Result<()> {
        self.limits().check_value_bytes(bytes)?;
        self.limits().check_record_bytes(bytes + bytes / 1024 + RECORD_OVERHEAD).map(drop)
    }
}

fn json_bytes(value: &impl serde::Serialize) -> Result<u64> {
    Ok(serde_json::to_vec(value).map_err(Error::invalid)?.len() as u64)
}

/// Only coding a world tells its size, so this is kept for those that may be past the limit.
fn checkpoint_bytes(state: &State, moment: &Moment) -> Result<u64> {
    let block = SegmentCoder::start(Default::default(), state, moment, &[])?.take_block();
    Ok(block.map_or(0, |(payload, _)| payload.len() as u64))
}

//! Finds the metadata of a moment without decoding state.

use super::blocks::Blocks;
use crate::{ErrorKind, Meta, Replay, Result};

impl Replay {
    /// The metadata as it was before the frame at `tick`. What damage took is passed over.
    pub fn meta_before(&self, tick: u64) -> Result<Meta> {
        let (index, mut meta) = (self.index(), self.initial_meta().clone());
        if index.meta.is_empty() {
            return Ok(meta);
        }
        for segment in 0..index.segments.count_begun(|first| first.tick < tick) {
            let mut blocks = Blocks::new(self, segment);
            while blocks.last.tick < tick {
                match blocks.advance(self) {
                    Ok(true) => blocks.past.clear(),
                    Err(error) if error.kind() != ErrorKind::Damaged => {
                        return Err(self.blame(error));
                    }
                    _ => break,
                }
            }
            blocks.meta.iter().filter(|(at, _)| *at < tick).for_each(|(_, set)| meta.merge(set));
        }
        Ok(meta)
    }
}

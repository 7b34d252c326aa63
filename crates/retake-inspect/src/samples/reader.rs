//! Takes from a frame what sampling needs.

use std::sync::Arc;

use retake::{Audience, Change, Entity, EntityInfo, Frame, Result};

use super::features::Features;

/// Reads frames for a [`Sampler`](super::Sampler).
#[derive(Clone, Debug)]
pub struct FrameReader(pub(super) Arc<Features>);

/// What a [`Sampler`](super::Sampler) needs of one frame.
#[derive(Debug)]
pub struct FrameNumbers {
    pub(super) tick: u64,
    pub(super) micros: u64,
    pub(super) follows_gap: bool,
    pub(super) teleported: Vec<Entity>,
    pub(super) stale: Vec<Entity>,
    pub(super) relinks: Vec<Relink>,
    pub(super) rows: Vec<RowChange>,
    pub(super) numbers: Vec<f64>,
}

#[derive(Debug)]
pub(super) struct Relink {
    pub entity: Entity,
    pub owner: Option<u64>,
    pub has_new_parent: bool,
}

#[derive(Debug)]
pub(super) struct RowChange {
    pub source: usize,
    pub entity: Entity,
    /// Present if the row is new.
    pub info: Option<Box<EntityInfo>>,
    /// Where its numbers start, unless it is removed.
    pub start: Option<usize>,
    pub withheld: Option<Audience>,
}

impl FrameReader {
    /// Copies the numbers that changed in a frame of an untyped player.
    pub fn read(&self, frame: Frame<'_>) -> Result<FrameNumbers> {
        let relinks = frame.changes().of_entities().filter_map(|change| match change {
            Change::Relinked { old, new } => Some(Relink {
                entity: new.id,
                owner: new.owner,
                has_new_parent: old.parent != new.parent,
            }),
            _ => None,
        });
        // Room for a few rows spares a small game all regrowth.
        let mut rows = Vec::with_capacity(8);
        let mut numbers = Vec::with_capacity(8 * self.0.sources[0].width);
        for (index, source) in self.0.sources.iter().enumerate() {
            for (entity, old, new) in frame.changes().rows_of(&source.component)? {
                let info = old.is_none().then(|| frame.world().info(entity).cloned().map(Box::new));
                let (start, withheld) =
                    (new.map(|_| numbers.len()), new.and_then(|row| row.withheld()));
                rows.push(RowChange {
                    source: index,
                    entity,
                    info: info.flatten(),
                    start,
                    withheld,
                });
                if let Some(row) = new {
                    source.read(row, &mut numbers)?;
                }
            }
        }
        Ok(FrameNumbers {
            tick: frame.tick(),
            micros: frame.time().as_micros() as u64,
            follows_gap: frame.follows_gap(),
            teleported: frame.teleported().to_vec(),
            stale: frame.stale().to_vec(),
            relinks: relinks.collect(),
            rows,
            numbers,
        })
    }
}

impl FrameNumbers {
    /// Roughly the memory that it holds on the heap.
    pub fn bytes(&self) -> usize {
        (self.teleported.len() + self.stale.len()) * size_of::<Entity>()
            + self.relinks.len() * size_of::<Relink>()
            + self.rows.capacity() * size_of::<RowChange>()
            + self.numbers.capacity() * size_of::<f64>()
    }
}

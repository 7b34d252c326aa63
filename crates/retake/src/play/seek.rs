//! A seek that finds the nearest readable frame if its target is lost.

use super::position::Target;
use super::reader::Reader;
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Copy)]
pub(crate) struct Seek {
    pub asked: Target,
    /// Absent once every segment has failed.
    aim: Option<Target>,
    /// Set once nothing after `asked` has proved readable.
    backward: bool,
}

impl Seek {
    pub fn new(target: Target) -> Self {
        Self { asked: target, aim: Some(target), backward: false }
    }

    /// Whether the replay has no frame that can be read.
    pub fn is_hopeless(&self) -> bool {
        self.aim.is_none()
    }

    /// Goes on, spending `work`. True once the reader is at the target, or else at the next
    /// readable frame, or else at the last.
    pub fn run(
        &mut self,
        reader: &mut Reader,
        work: &mut u64,
        mut on_damage: impl FnMut(Error) -> Result<()>,
    ) -> Result<bool> {
        while let Some(aim) = self.aim.filter(|_| *work > 0) {
            match reader.seek(aim, work) {
                Err(error) if error.kind() == ErrorKind::Damaged => on_damage(error)?,
                other => return other,
            }
            let (segment, segments) =
                (reader.replay.segment_of(aim)?, &reader.replay.index().segments);
            let next = segments.start(segment + 1).filter(|_| !self.backward);
            self.backward = next.is_none();
            // A frame that was read once and then failed is not tried again.
            let reached = reader.at.map(|at| at.tick).filter(|&tick| aim != Target::Tick(tick));
            let before =
                || segments.start(segment).filter(|_| segment > 0).map(|first| first.tick - 1);
            self.aim = next.map(|next| next.tick).or(reached).or_else(before).map(Target::Tick);
        }
        Ok(false)
    }
}

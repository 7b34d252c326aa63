//! A seek that finds the nearest readable frame if its target is lost.

use super::position::Target;
use super::reader::Reader;
use super::source::FrameSource;
use crate::time::Stamp;
use crate::{Error, ErrorKind, Replay, Result};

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

    /// Goes on, spending `work`. True once the source is at the target, or else at the next
    /// readable frame, or else at the last.
    pub fn run(
        &mut self,
        source: &mut dyn FrameSource,
        work: &mut u64,
        mut on_damage: impl FnMut(Error) -> Result<()>,
    ) -> Result<bool> {
        while let Some(aim) = self.aim.filter(|_| *work > 0) {
            match source.seek(aim, work) {
                Err(error) if error.kind() == ErrorKind::Damaged => on_damage(error)?,
                other => return other,
            }
            let segment = source.replay().segment_of(aim)?;
            let segments = &source.replay().index().segments;
            let next = segments.start(segment + 1).filter(|_| !self.backward);
            self.backward = next.is_none();
            // A frame that was read once and then failed is not tried again.
            let reached = source.at().map(|at| at.tick).filter(|&tick| aim != Target::Tick(tick));
            let before =
                || segments.start(segment).filter(|_| segment > 0).map(|first| first.tick - 1);
            self.aim = next.map(|next| next.tick).or(reached).or_else(before).map(Target::Tick);
        }
        Ok(false)
    }
}

impl Replay {
    /// The first of the frames that have the time of this one, as far as they can be read.
    pub(crate) fn first_tick_at_time_of(&self, stamp: Stamp) -> Result<u64> {
        let mut reader = Reader::new(self);
        let mut find = || {
            if self.span().is_some_and(|[first, _]| first.time < stamp.time) {
                reader.seek(Target::Time(stamp.time - 1), &mut { u64::MAX })?;
            }
            reader.advance()
        };
        match find() {
            Ok(_) => Ok(reader.at.map_or(stamp.tick, |at| at.tick)),
            Err(error) if error.kind() == ErrorKind::Damaged => Ok(stamp.tick),
            Err(error) => Err(error),
        }
    }
}

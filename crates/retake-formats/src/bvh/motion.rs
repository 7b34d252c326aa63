//! The `MOTION` section.

use std::io::Read;

use retake::{ErrorKind, Limits};

use super::digits::Digits;
use super::skeleton::{Channel, Joint};
use super::words::{Words, count, mismatch, number};
use crate::{Error, Result};

/// The numbers of every frame.
pub(super) struct Motion {
    /// Frames a second.
    pub rate: f64,
    numbers: Vec<f64>,
    /// Numbers in a frame.
    width: usize,
    digits: [Digits; Channel::NAMES.len()],
}

impl Motion {
    pub fn read(words: &mut Words<impl Read>, joints: &[Joint], limits: &Limits) -> Result<Self> {
        words.expect("Frames")?;
        words.expect(":")?;
        let claimed = words.parse("a count of frames", count)?;
        for keyword in ["Frame", "Time", ":"] {
            words.expect(keyword)?;
        }
        let rate = words.parse("a frame time from 0.000001 to 1000000 seconds", |word| {
            number(word).map(f64::recip).filter(|rate| (1e-6..=1e6).contains(rate))
        })?;
        let width = joints.iter().map(|joint| joint.channels.len()).sum();
        let mut motion = Self { rate, numbers: Vec::new(), width, digits: Default::default() };

        let mut found = 0;
        loop {
            let line = words.line()?;
            if line.is_empty() {
                break;
            }
            found += 1;
            let pushed = if found > claimed {
                Err(Error::invalid(format_args!(
                    "more frames than the {claimed} that `Frames` gives"
                )))
            } else {
                motion.push(line, joints, limits)
            };
            pushed.map_err(|error| words.blame(error))?;
        }
        // With no channels, the frames are blank lines.
        if found < claimed && width > 0 {
            let reason = format_args!("the file ends after {found} of its {claimed} frames");
            return Err(words.blame(Error::invalid(reason)));
        }
        Ok(motion)
    }

    fn push(&mut self, line: &str, joints: &[Joint], limits: &Limits) -> Result<()> {
        let width = self.width;
        let most = limits.world_bytes;
        if self.numbers.len() + width > most / size_of::<f64>() {
            let reason = format_args!("the motion is past the limit of {most} (`world_bytes`)");
            return Err(Error::new(ErrorKind::Limit, reason));
        }
        let miscounted = || {
            let found = line.split_whitespace().count();
            Error::invalid(format_args!("expected {width} numbers in the frame, found {found}"))
        };
        let mut words = line.split_whitespace();
        for joint in joints {
            for channel in &joint.channels {
                let blame =
                    |e: Error| joint.blame(e.at(format_args!("channel `{}`", channel.name())));
                let word = words.next().ok_or_else(|| blame(miscounted()))?;
                let x = number(word).ok_or_else(|| blame(mismatch("a finite number", word)))?;
                // A number that stays as it was costs nothing, however it is stored.
                let before = self.numbers.len().checked_sub(width).map(|place| self.numbers[place]);
                if before != Some(x) {
                    self.digits[channel.0].note(word, x);
                }
                self.numbers.push(x);
            }
        }
        words.next().map_or(Ok(()), |_| Err(miscounted()))
    }

    pub fn frames(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.numbers.chunks_exact(self.width.max(1))
    }

    /// The step that holds every number of a channel exactly, if it gains from one.
    pub fn precision(&self, channel: Channel) -> Option<f64> {
        self.digits[channel.0].precision()
    }
}

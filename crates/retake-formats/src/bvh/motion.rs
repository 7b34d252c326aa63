//! The `MOTION` section.

use std::io::Read;

use retake::{ErrorKind, Limits};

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
    extents: [Extent; Channel::NAMES.len()],
}

/// How fine and how large a channel's numbers get, over all joints.
#[derive(Clone, Copy, Default)]
struct Extent {
    decimals: i64,
    largest: f64,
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
        let mut motion = Self { rate, numbers: Vec::new(), width, extents: Default::default() };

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
                let extent = &mut self.extents[channel.0];
                extent.decimals = extent.decimals.max(decimals(word));
                extent.largest = extent.largest.max(x.abs());
                self.numbers.push(x);
            }
        }
        words.next().map_or(Ok(()), |_| Err(miscounted()))
    }

    pub fn frames(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.numbers.chunks_exact(self.width.max(1))
    }

    /// The step that holds every number of a channel exactly, if a field can have that step.
    pub fn precision(&self, channel: Channel) -> Option<f64> {
        const MOST_STEPS: f64 = (1_u64 << 50) as f64;
        let Extent { decimals, largest } = self.extents[channel.0];
        let scale = 10_i64.checked_pow(decimals.try_into().ok()?)? as f64;
        (largest * scale <= MOST_STEPS).then(|| scale.recip())
    }
}

/// The place after the point of a number's last digit: 2 for `1.25`, and 5 for `1.25e-3`.
fn decimals(number: &str) -> i64 {
    let (digits, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let written = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    // An exponent too long to parse gives up on a precision, which loses nothing.
    exponent.parse().map_or(i64::MAX, |exponent| (written as i64).saturating_sub(exponent))
}

//! The `MOTION` section.

use std::cmp::Ordering;
use std::io::Read;

use retake::{ErrorKind, Limits};

use super::digits::Digits;
use super::skeleton::{Channel, Joint};
use super::words::{Words, count, mismatch, number};
use crate::remarks::Remarks;
use crate::text::TextLine;
use crate::{Error, Result};

/// The numbers of every frame.
pub(super) struct Motion {
    /// Frames a second. A single pose may have none.
    pub rate: Option<f64>,
    /// Says where, if the file was cut short.
    pub cut: Option<Error>,
    numbers: Vec<f64>,
    /// Numbers in a frame.
    width: usize,
    digits: [Digits; Channel::NAMES.len()],
}

impl Motion {
    pub fn read(
        words: &mut Words<impl Read>,
        joints: &[Joint],
        limits: &Limits,
        remarks: &mut Remarks<'_>,
    ) -> Result<Self> {
        words.expect("Frames")?;
        words.expect(":")?;
        let claimed = words.parse("a count of frames", count)?;
        for keyword in ["Frame", "Time", ":"] {
            words.expect(keyword)?;
        }
        let rate = words.parse("a frame time from 0.000001 to 1000000 seconds", |word| {
            let rate = Some(number(word)?).filter(|&time| time != 0.0).map(f64::recip);
            rate.is_none_or(|rate| (1e-6..=1e6).contains(&rate)).then_some(rate)
        })?;
        let timeless = words.blame(Error::invalid("a frame time of 0 serves only a single pose"));
        let width = joints.iter().map(|joint| joint.channels.len()).sum();
        let mut motion =
            Self { rate, numbers: Vec::new(), width, digits: Default::default(), cut: None };

        let (mut found, mut last_decimals) = (0, 0);
        while let Some(TextLine { text, is_open, .. }) = words.line()? {
            let is_last_claimed = found + 1 >= claimed && !remarks.broke_off.get();
            if is_open && found > 0 && is_cut(text, width, is_last_claimed, last_decimals) {
                motion.cut = Some(words.blame(Error::invalid("the last line is cut short")));
                break;
            }
            last_decimals = text.split_whitespace().next_back().map_or(0, decimals);
            found += 1;
            motion.push(text, joints, limits).map_err(|error| words.blame(error))?;
            if rate.is_none() && found > 1 {
                return Err(timeless);
            }
        }
        if found > claimed {
            (remarks.warn)(&Error::invalid(format_args!(
                "`Frames` gives {claimed}, but the file has {found}, and all are kept"
            )));
        }
        // With no channels, the frames are blank lines.
        if found < claimed && width > 0 {
            let reason = format_args!("the file ends after {found} of its {claimed} frames");
            let cut = words.blame(Error::invalid(reason));
            if found == 0 {
                return Err(cut);
            }
            motion.cut = Some(cut);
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

/// Whether a line that ends the file, with no line end, lacks numbers or digits.
///
/// A number that lost its last digits is still a number. It shows if more frames were to follow, or
/// if the others in its line and the one above it share a longer count of decimals.
fn is_cut(line: &str, width: usize, is_last_claimed: bool, decimals_above: usize) -> bool {
    let mut words = line.split_whitespace();
    let last = words.next_back().unwrap_or_default();
    let is_shortened = || {
        decimals(last) < decimals_above
            && decimals_above > 1
            && words.clone().all(|word| decimals(word) == decimals_above)
    };
    let is_unfinished = || last.ends_with(['-', '+', '.', 'e', 'E']) && number(last).is_none();
    match (words.clone().count() + 1).cmp(&width) {
        Ordering::Less => true,
        Ordering::Equal => !is_last_claimed || is_unfinished() || is_shortened(),
        Ordering::Greater => false,
    }
}

fn decimals(word: &str) -> usize {
    word.split_once('.').map_or(0, |(_, fraction)| fraction.len())
}

//! The `HIERARCHY` section.

use std::io::Read;

use retake::{ErrorKind, Limits};

use super::words::{Words, count, mismatch, number, quote};
use crate::{Error, Result};

/// One of the numbers that a joint can have in each frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Channel(pub usize);

impl Channel {
    pub const NAMES: [&str; 9] = [
        "Xposition",
        "Yposition",
        "Zposition",
        "Xrotation",
        "Yrotation",
        "Zrotation",
        "Xscale",
        "Yscale",
        "Zscale",
    ];

    pub fn each() -> impl Iterator<Item = Self> {
        (0..Self::NAMES.len()).map(Self)
    }

    fn named(name: &str) -> Option<Self> {
        Self::each().find(|channel| channel.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self.0]
    }

    /// What it means to the viewer.
    pub fn role(self) -> Option<&'static str> {
        let roles =
            ["position.x", "position.y", "position.z", "rotation.x", "rotation.y", "rotation.z"];
        roles.get(self.0).copied()
    }

    /// 0 for x, 1 for y and 2 for z.
    pub fn axis(self) -> usize {
        self.0 % 3
    }

    pub fn is_position(self) -> bool {
        self.name().ends_with("position")
    }

    pub fn is_rotation(self) -> bool {
        self.name().ends_with("rotation")
    }
}

#[derive(Default)]
pub(super) struct Joint {
    pub name: String,
    /// The index of an earlier joint.
    pub parent: Option<usize>,
    pub offset: Option<[f64; 3]>,
    pub channels: Vec<Channel>,
    pub end_sites: Vec<[f64; 3]>,
}

impl Joint {
    /// Names the joint as the place of an error.
    pub fn blame(&self, error: Error) -> Error {
        error.at(self.place())
    }

    fn place(&self) -> String {
        format!("joint {}", quote(&self.name))
    }
}

/// Reads the joints, in the order of their numbers in a frame, and the word `MOTION` after them.
pub(super) fn read(words: &mut Words<impl Read>, limits: &Limits) -> Result<Vec<Joint>> {
    words.expect("HIERARCHY")?;
    let mut joints: Vec<Joint> = Vec::new();
    // The parents stand in for a stack, so depth costs no recursion.
    let mut open: Option<usize> = None;
    loop {
        let word = words.word()?.to_owned();
        words.joint = open.map(|index| joints[index].place());
        match (word.to_ascii_uppercase().as_str(), open) {
            ("ROOT", None) | ("JOINT", Some(_)) => {
                if joints.len() >= limits.entities {
                    let most = limits.entities;
                    let reason = format_args!("more joints than the limit of {most} (`entities`)");
                    return Err(words.blame(Error::new(ErrorKind::Limit, reason)));
                }
                let name = words.name()?.to_owned();
                let joint = Joint { name, parent: open, ..Joint::default() };
                words.joint = Some(joint.place());
                words.expect("{")?;
                open = Some(joints.len());
                joints.push(joint);
            }
            ("}", Some(index)) => open = joints[index].parent,
            (_, Some(index)) => {
                let is_last = index + 1 == joints.len();
                read_part(words, &word, &mut joints[index], is_last)?;
            }
            (_, None) if joints.is_empty() => return Err(words.blame(mismatch("`ROOT`", &word))),
            ("MOTION", None) => return Ok(joints),
            (_, None) => return Err(words.blame(mismatch("`ROOT` or `MOTION`", &word))),
        }
    }
}

/// Reads the part of a joint that begins with `word`. `is_last` means that it has no child yet.
fn read_part(
    words: &mut Words<impl Read>,
    word: &str,
    joint: &mut Joint,
    is_last: bool,
) -> Result<()> {
    match word.to_ascii_uppercase().as_str() {
        "OFFSET" if joint.offset.is_none() => joint.offset = Some(read_point(words)?),
        "OFFSET" => return Err(words.blame(Error::invalid("`OFFSET` is given twice"))),
        // Anywhere else, it would be unclear which numbers of a frame they name.
        "CHANNELS" if is_last && joint.channels.is_empty() => {
            for _ in 0..words.parse("a count of channels", count)? {
                let channel = words.parse("a channel such as `Xrotation`", Channel::named)?;
                if joint.channels.contains(&channel) {
                    let reason = format_args!("the channel `{}` is given twice", channel.name());
                    return Err(words.blame(Error::invalid(reason)));
                }
                joint.channels.push(channel);
            }
        }
        "CHANNELS" => {
            let reason = "`CHANNELS` must come once, before the joint's children";
            return Err(words.blame(Error::invalid(reason)));
        }
        "END" | "ENDSITE" => {
            words.name()?;
            words.expect("{")?;
            words.expect("OFFSET")?;
            joint.end_sites.push(read_point(words)?);
            words.expect("}")?;
        }
        _ => {
            let expected = "`OFFSET`, `CHANNELS`, `JOINT`, `End Site` or `}`";
            return Err(words.blame(mismatch(expected, word)));
        }
    }
    Ok(())
}

fn read_point(words: &mut Words<impl Read>) -> Result<[f64; 3]> {
    let mut part = || words.parse("a finite number in `OFFSET`", number);
    Ok([part()?, part()?, part()?])
}

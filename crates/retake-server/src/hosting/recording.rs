//! The decoder's state for one upload. It does no I/O.

use std::time::{Duration, Instant};

use retake::transfer::Intake;
use retake::{Limits, Meta};
use retake_http::protocol::Code;

use super::catalog::{EventCounts, Facts};
use super::error::{Failure, Result};
use super::store::StoredBlock;

pub(super) struct Recording {
    /// Boxed, as it is large and passes through many futures.
    pub intake: Box<Intake>,
    pub counts: EventCounts,
    /// The number of the block that it waits for.
    pub next: u64,
}

/// How much work a block may cost.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub bytes: u64,
    pub time: Duration,
}

impl Allowance {
    /// For a block that is in the store, and so was within its allowance once.
    pub const UNLIMITED: Self = Self { bytes: u64::MAX, time: Duration::MAX };
}

impl Recording {
    /// Decodes the block that follows `recording`, or else the first, and adds to `facts`.
    pub fn take(
        recording: Option<Self>,
        bytes: &[u8],
        limits: Limits,
        allowance: Allowance,
        facts: &mut Facts,
    ) -> Result<Self> {
        let (before, rest, Self { intake, mut counts, next }) = match recording {
            Some(recording) => (recording.intake.replay().meta().clone(), bytes, recording),
            None => {
                let intake = Box::new(Intake::start(bytes, limits)?);
                let rest = &bytes[intake.bytes() as usize..];
                (Meta::default(), rest, Self { intake, counts: EventCounts::default(), next: 0 })
            }
        };
        let (started, mut decoded, mut excess) = (Instant::now(), 0, None);
        let taken = intake.take(rest, |events, bytes| {
            events.iter().for_each(|event| facts.add_event(event, &mut counts));
            decoded += bytes as u64;
            if decoded > allowance.bytes {
                excess = Some(format!("the block decodes to more than {} bytes", allowance.bytes));
            } else if started.elapsed() > allowance.time {
                excess = Some(format!("the block takes more than {:?} to decode", allowance.time));
            }
            excess.is_none()
        });
        let intake =
            taken.map_err(|e| excess.map_or(e.into(), |why| Failure::new(Code::TooLarge, why)))?;
        facts.has_hidden_data |= intake.has_hidden_data();
        facts.add_meta(&before, intake.replay().meta())?;
        Ok(Self { intake: Box::new(intake), counts, next: next + 1 })
    }

    /// Starts after a block that has an outline, and that ends at `end`. It has no event counts.
    pub fn resume(number: u64, block: &StoredBlock, end: u64, limits: Limits) -> Result<Self> {
        let intake = Intake::resume(&block.outline, limits)?;
        let skip = (intake.bytes() + block.bytes.len() as u64).checked_sub(end);
        let rest = skip.and_then(|skip| block.bytes.get(skip as usize..));
        let rest = rest.ok_or_else(|| Failure::of("store", "an outline is not of its block"))?;
        let intake = intake.take(rest, |_, _| true)?;
        Ok(Self { intake: Box::new(intake), counts: EventCounts::default(), next: number + 1 })
    }
}

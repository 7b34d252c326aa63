//! Uploads a file that is no longer written to.

use std::fs::File;
use std::io::{BufReader, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use retake::transfer::{Intake, read_part};
use retake::{Limits, Replay};

use super::UploadBuilder;
use super::sender::{PART_BLOCKS, PART_BYTES, Sender};
use crate::backoff::Backoff;
use crate::{Error, ErrorKind, Result};

/// How long it pauses in all for a server that has answered before, and for one that has not.
const PATIENCE: Duration = Duration::from_secs(60);
const FIRST_PATIENCE: Duration = Duration::from_secs(1);

pub(super) fn send(
    settings: &UploadBuilder,
    path: &Path,
    mut progress: impl FnMut(u64),
) -> Result<String> {
    let endpoint = settings.endpoint()?;
    let limits = settings.client.limits.unwrap_or_default();
    let (file, length) = open_checked(path, limits).map_err(|e| e.at(path.display()))?;
    let (mut sender, mut backoff) =
        (Sender::new(endpoint, file, settings.delay), Backoff::default());
    while !sender.finished {
        let patience = if sender.sent > 0 { PATIENCE } else { FIRST_PATIENCE };
        match sender.step(length, true) {
            Ok(true) => backoff = Backoff::default(),
            Ok(false) => {
                return Err(Error::new(ErrorKind::Refused, "the server did not finish it"));
            }
            Err(error) if error.may_pass() && backoff.paused() < patience => backoff.sleep(),
            Err(error) => return Err(give_up(&sender, error, settings.id.is_none())),
        }
        progress(sender.sent);
    }
    Ok(sender.endpoint.address.url)
}

fn give_up(sender: &Sender, error: Error, made_id: bool) -> Error {
    let Sender { endpoint, sent, .. } = sender;
    // Half a replay that cannot be completed is of no use, and nobody else knows its id.
    if *sent == 0 || (made_id && !error.may_pass() && endpoint.delete().is_ok()) {
        return error;
    }
    let id = &endpoint.address.id;
    Error::new(error.kind(), format_args!("{error}; it has {sent} bytes under the id {id}"))
}

/// Decodes all of it first, so that a damaged file leaves nothing on the server.
fn open_checked(path: &Path, limits: Limits) -> Result<(File, u64)> {
    let replay = Replay::builder().limits(limits).from_reader(File::open(path)?)?;
    let mut file = File::open(path)?;
    let mut part_at = |offset| {
        file.seek(SeekFrom::Start(offset))?;
        read_part(BufReader::new(&file), PART_BYTES, PART_BLOCKS)
    };
    let mut intake = Intake::start(&part_at(0)?, limits)?;
    while let part @ [_, ..] = &part_at(intake.bytes())?[..] {
        intake = intake.take(part, |_, _| true)?;
    }
    let taken = intake.replay();
    if taken.frames() < replay.frames() || (replay.is_complete() && !taken.is_complete()) {
        let reason = format_args!("byte {}: a record has the wrong length", intake.bytes());
        return Err(Error::new(ErrorKind::Retake(retake::ErrorKind::Damaged), reason));
    }
    Ok((file, intake.bytes()))
}

//! Messages of any size over the reliable channel, in pieces that never fill it.

use std::collections::VecDeque;

use super::MAX_MESSAGE_BYTES;
use crate::{DisconnectReason, Error, Result};

/// The most that is sent and not yet acknowledged.
const WINDOW: u64 = 128 << 10;

/// The first byte of a piece.
const DATA: u8 = 0;
/// The first byte of the last message of a connection, which jumps the queue.
const FAREWELL: u8 = 1;

#[derive(Default)]
pub(crate) struct StreamSender {
    waiting: VecDeque<u8>,
    pub sent: u64,
    pub acknowledged: u64,
}

impl StreamSender {
    /// Returns the offset at which the message ends.
    pub fn push(&mut self, message: &[u8]) -> u64 {
        self.waiting.extend((message.len() as u32).to_le_bytes());
        self.waiting.extend(message);
        self.sent + self.waiting.len() as u64
    }

    pub fn backlog(&self) -> usize {
        self.waiting.len()
    }

    pub fn acknowledge(&mut self, offset: u64) {
        self.acknowledged = self.acknowledged.max(offset.min(self.sent));
    }

    /// The next piece, of `most` bytes or fewer.
    pub fn next_piece(&mut self, most: usize) -> Option<Vec<u8>> {
        let room = (self.acknowledged + WINDOW - self.sent) as usize;
        let length = self.waiting.len().min(most.clamp(1, MAX_MESSAGE_BYTES) - 1).min(room);
        self.sent += length as u64;
        (length > 0).then(|| std::iter::once(DATA).chain(self.waiting.drain(..length)).collect())
    }
}

#[derive(Default)]
pub(crate) struct StreamReceiver {
    partial: VecDeque<u8>,
    pub received: u64,
}

impl StreamReceiver {
    pub fn take(&mut self, piece: &[u8]) -> Result<(), DisconnectReason> {
        match piece {
            [DATA, bytes @ ..] => {
                self.partial.extend(bytes);
                self.received += bytes.len() as u64;
                Ok(())
            }
            [FAREWELL, code, text @ ..] => {
                let text = String::from_utf8_lossy(text).replace(char::is_control, " ");
                Err(DisconnectReason::from_wire(*code, text))
            }
            _ => Err(Error::invalid("a reliable message of no known kind").into()),
        }
    }

    /// The next whole message, as its kind and the rest.
    pub fn next_message(&mut self, most: usize) -> Result<Option<(u8, Vec<u8>)>> {
        if self.partial.len() < 5 {
            return Ok(None);
        }
        let length = u32::from_le_bytes(std::array::from_fn(|index| self.partial[index])) as usize;
        if !(1..=most).contains(&length) {
            return Err(Error::invalid(format_args!(
                "a message of {length} bytes, where up to {most} are allowed"
            )));
        }
        let kind = self.partial[4];
        Ok((self.partial.len() - 4 >= length)
            .then(|| (kind, self.partial.drain(..4 + length).skip(5).collect())))
    }
}

/// An empty piece, which shows only that the sender is still there.
pub(crate) fn heartbeat() -> Vec<u8> {
    vec![DATA]
}

pub(crate) fn farewell(reason: &DisconnectReason) -> Vec<u8> {
    let (code, text) = reason.to_wire();
    [&[FAREWELL, code], &text.as_bytes()[..text.floor_char_boundary(MAX_MESSAGE_BYTES - 2)]]
        .concat()
}

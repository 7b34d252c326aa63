//! Plays one span of a replay, just as a player would that came from the start.
//!
//! A checkpoint's changes depend on the world before it. So a span's frames are those after its own
//! checkpoint, up to and with that of the next span. If that one is lost, it runs on to a later one.

use retake::{Error, ErrorKind, Frame, Player};

use super::queue::{Closed, Outbox};

pub(super) enum Message<T> {
    Frame(T),
    Damage(Error),
    /// It has shown the checkpoint of this span.
    Reached(usize),
    /// The replay has no more frames.
    Ended,
    /// The span cannot go on, perhaps only because its share of the memory is too small.
    Failed(Error),
}

/// Makes a new player's next frame the first of a span.
pub(super) fn go_to(mut player: Player, starts: &[u64], span: usize) -> retake::Result<Player> {
    if span > 0 {
        player.seek_tick(starts[span])?;
    }
    Ok(player)
}

/// Sends a span's frames and damage, and then one message that says how it ended.
pub(super) fn play<T>(
    player: Player,
    starts: &[u64],
    span: usize,
    prepare: impl Fn(Frame<'_>) -> (T, usize),
    outbox: &mut Outbox<Message<T>>,
) -> Result<(), Closed> {
    let ending = match go_to(player, starts, span) {
        Ok(mut player) => loop {
            match player.step() {
                Ok(Some(frame)) => {
                    let (prepared, bytes) = prepare(frame);
                    outbox.push(Message::Frame(prepared), bytes)?;
                    match starts.binary_search(&frame.tick()) {
                        Ok(reached) if reached > span => break Message::Reached(reached),
                        _ => {}
                    }
                }
                Ok(None) => break Message::Ended,
                Err(error) if error.kind() == ErrorKind::Damaged => {
                    outbox.push(Message::Damage(error), 0)?;
                }
                Err(error) => break Message::Failed(error),
            }
        },
        Err(error) => Message::Failed(error),
    };
    outbox.push(ending, 0)?;
    outbox.flush()
}

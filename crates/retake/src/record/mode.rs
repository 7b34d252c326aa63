//! How a recorder deals with a writer that is slower than the game.

/// Where a [`Recorder`](crate::Recorder) does its work, and what happens when that falls behind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// On a thread of its own. If the queue fills, `record` waits, so nothing is dropped.
    #[default]
    Background,
    /// The same with a short queue, for tools. Real time plays no part, so the same frames always
    /// give the same bytes.
    Blocking,
    /// On a thread of its own. If the queue fills, ticks are dropped and marked as a gap, and their
    /// events go with the next frame. For a game that would rather lose ticks than wait for a disk.
    Dropping,
    /// Within `record`. The other modes fall back to this where there are no threads.
    Inline,
}

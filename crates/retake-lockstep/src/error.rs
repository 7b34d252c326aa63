use std::io;

use crate::Verdict;

/// The result of a call that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure to record, rerun or verify.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file, the sink or a schema is at fault.
    #[error(transparent)]
    Retake(#[from] retake::Error),
    /// The replay does not hold what a rerun needs, or would not.
    #[error("{0}")]
    Malformed(String),
    /// The replay can only be rerun by another version of the game.
    #[error("the replay was recorded with the rules {recorded:?}, and these are {current:?}")]
    #[non_exhaustive]
    OtherRules {
        /// The replay's version.
        recorded: String,
        /// This build's.
        current: String,
    },
    /// The rules refuse an input or the setup. Nothing has changed.
    #[error("tick {tick}: {} is refused: {reason}", refused(*player))]
    #[non_exhaustive]
    Illegal {
        /// The tick that it was meant for.
        tick: u64,
        /// Who gave the input, or `None` for the setup.
        player: Option<u64>,
        /// What the rules say.
        reason: String,
    },
    /// The match has had its last tick. Nothing has changed.
    #[error("the match is over, so it has no more ticks: finish the recording")]
    Over,
    /// The simulation returned an error, and cannot go on.
    #[error("tick {tick}: the simulation failed: {reason}")]
    #[non_exhaustive]
    Failed {
        /// The tick that it was running.
        tick: u64,
        /// Its error.
        reason: String,
    },
    /// The recording cannot go on after an earlier error. What was written still plays.
    #[error("the recording has stopped: {0}")]
    Stopped(String),
    /// A rerun does not bear the replay out.
    #[error("{0}")]
    Unverified(Box<Verdict>),
    /// A worker process could not be started. No replay is to blame.
    #[error("cannot start a worker: {0}")]
    Worker(io::Error),
    /// The session refused to advance.
    #[cfg(feature = "ggrs")]
    #[error(transparent)]
    Session(#[from] ggrs::GgrsError),
}

impl Error {
    pub(crate) fn failed(tick: u64, reason: impl ToString) -> Self {
        Self::Failed { tick, reason: reason.to_string() }
    }

    pub(crate) fn malformed(tick: u64, reason: impl std::fmt::Display) -> Self {
        Self::Malformed(format!("tick {tick}: {reason}"))
    }
}

pub(crate) fn refused(player: Option<u64>) -> String {
    player.map_or("the setup".into(), |player| format!("the input of player {player}"))
}

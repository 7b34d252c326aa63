use std::fmt::Display;
use std::io;

use retake::ErrorKind;

use crate::Verdict;
use crate::verify::verdict::refused;

type Source = Box<dyn std::error::Error + Send + Sync>;

/// The result of a call that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure to record, rerun or verify.
///
/// Like a [`retake::Error`] it has a [kind](Self::kind), a [place](Self::place) and perhaps a source.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file, the sink or a schema is at fault.
    #[error(transparent)]
    Retake(#[from] retake::Error),
    /// The replay does not hold what a rerun needs, or would not.
    #[error(transparent)]
    Malformed(retake::Error),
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
        /// Their error itself.
        source: Source,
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
        /// What it says.
        reason: String,
        /// Its error itself.
        source: Source,
    },
    /// The recording cannot go on after an earlier error. What was written still plays.
    #[error("the recording has stopped: {0}")]
    Stopped(String),
    /// A rerun does not bear the replay out.
    #[error("{0}")]
    Unverified(Box<Verdict>),
    /// A worker process could not be started. No replay is to blame.
    #[error("cannot start a worker: {0}")]
    Worker(#[source] io::Error),
    /// The live session refused to advance, or does not suit this peer.
    #[error("{0}")]
    Session(String),
}

impl Error {
    /// What kind of failure this is.
    ///
    /// Rules that fail or do not bear a replay out are [`Rerun`](ErrorKind::Rerun), and a replay of
    /// other rules is [`Unsupported`](ErrorKind::Unsupported).
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Retake(error) | Self::Malformed(error) => error.kind(),
            Self::OtherRules { .. } => ErrorKind::Unsupported,
            Self::Failed { .. } | Self::Unverified(_) => ErrorKind::Rerun,
            Self::Worker(_) => ErrorKind::Io,
            Self::Illegal { .. } | Self::Over | Self::Stopped(_) | Self::Session(_) => {
                ErrorKind::Invalid
            }
        }
    }

    /// Where it happened, such as `tick 7`.
    pub fn place(&self) -> Option<String> {
        match self {
            Self::Retake(error) | Self::Malformed(error) => error.place(),
            Self::Illegal { tick, .. } | Self::Failed { tick, .. } => Some(format!("tick {tick}")),
            Self::Unverified(verdict) => verdict.accuses_at().map(|tick| format!("tick {tick}")),
            _ => None,
        }
    }

    pub(crate) fn failed(tick: u64, source: impl Into<Source>) -> Self {
        let source = source.into();
        Self::Failed { tick, reason: source.to_string(), source }
    }

    pub(crate) fn malformed(reason: impl Display) -> Self {
        Self::Malformed(retake::Error::invalid(reason))
    }

    pub(crate) fn malformed_at(tick: u64, reason: impl Display) -> Self {
        Self::Malformed(retake::Error::invalid(reason).at(format_args!("tick {tick}")))
    }

    pub(crate) fn into_verdict(self) -> Verdict {
        match self {
            Self::Unverified(verdict) => *verdict,
            Self::OtherRules { recorded, current } => Verdict::OtherRules { recorded, current },
            Self::Illegal { tick, player, reason, .. } => {
                Verdict::IllegalInput { tick, player, reason }
            }
            Self::Retake(_) | Self::Malformed(_) => {
                Verdict::Unreadable { reason: self.to_string() }
            }
            _ => Verdict::Crashed { reason: self.to_string() },
        }
    }
}

use std::fmt;

use retake::Value;
use serde::{Deserialize, Serialize};

/// The most that a verdict gives of a setup or a result, and of any other value or text.
const WHOLE_BYTES: usize = 1 << 20;
const SAMPLE_BYTES: usize = 1000;

/// What a rerun says of a replay.
///
/// It serialises as one JSON object, whose `verdict` is the variant's name in snake case. Only
/// [`Mismatch`](Self::Mismatch) and [`IllegalInput`](Self::IllegalInput) are evidence against a
/// player.
///
/// No file can make it large. A long text is cut off with `…`, and a long value becomes the start of
/// its JSON, as a string that ends so. A setup and a result are whole up to 1 MiB.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The inputs are legal, and give all that the replay claims.
    ///
    /// It is for the server to check that the seed and the setup are those that it handed out.
    #[non_exhaustive]
    Valid {
        /// The seed of the match.
        seed: u64,
        /// Its [`Setup`](crate::Simulation::Setup).
        setup: Value,
        /// How many ticks it lasted.
        ticks: u64,
        /// Whether it was played to an end. From a verifier, that is false only for rules that
        /// [need none](crate::Simulation::HAS_END).
        ended: bool,
        /// Its [`Outcome`](crate::Simulation::Outcome), or null if it has not `ended`.
        result: Value,
    },
    /// All that the replay holds is sound, but it stops before the end of the match.
    ///
    /// A loser who cuts the file short leaves this, and so does a player whose connection broke.
    #[non_exhaustive]
    Unfinished {
        /// The seed of the match.
        seed: u64,
        /// Its [`Setup`](crate::Simulation::Setup).
        setup: Value,
        /// How many ticks the replay holds.
        ticks: u64,
    },
    /// The inputs give another match than the replay claims.
    #[non_exhaustive]
    Mismatch {
        /// The first tick at which they may have parted.
        first_tick: u64,
        /// The tick by which they had.
        last_tick: u64,
        /// What differs, unless only a hash tells.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        difference: Option<Box<Difference>>,
    },
    /// The rules refuse an input or the setup.
    #[non_exhaustive]
    IllegalInput {
        /// Its tick.
        tick: u64,
        /// Who gave it, or `None` for the setup.
        player: Option<u64>,
        /// What the rules say.
        reason: String,
    },
    /// Another version of the rules must judge it.
    #[non_exhaustive]
    OtherRules {
        /// The replay's version.
        recorded: String,
        /// The verifier's.
        current: String,
    },
    /// Reruns of the same inputs differ from each other, so the game is at fault.
    #[non_exhaustive]
    Nondeterministic {
        /// The tick by which they differed.
        tick: u64,
        /// What differs between two of them, if that is known.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        difference: Option<Box<Difference>>,
    },
    /// The rules panicked or failed, or their process died or ran out of memory.
    #[non_exhaustive]
    Crashed {
        /// The last that they said.
        reason: String,
    },
    /// The rerun was stopped at the time limit.
    #[non_exhaustive]
    TimedOut {
        /// The limit.
        seconds: f64,
    },
    /// The file is missing, damaged or cut short, or is not as a recording writes it.
    #[non_exhaustive]
    Unreadable {
        /// What is wrong, and where.
        reason: String,
    },
}

/// One value that two runs disagree on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// The id of the entity that has it, if one does.
    pub entity: Option<u64>,
    /// Its path, such as `Body.health`, `events[0].name` or `result.score`.
    pub field: String,
    /// As the replay has it. Between two reruns, as the first has it.
    pub recorded: Value,
    /// As the rerun has it.
    pub rerun: Value,
}

impl Verdict {
    /// Whether it is [`Valid`](Self::Valid).
    pub fn is_valid(&self) -> bool {
        matches!(self, Self::Valid { .. })
    }

    /// Whether the rerun agrees with the replay, for as far as that goes.
    pub(crate) fn agrees(&self) -> bool {
        matches!(self, Self::Valid { .. } | Self::Unfinished { .. })
    }

    /// If it blames the player, the tick that it does so for.
    pub(crate) fn accuses_at(&self) -> Option<u64> {
        match self {
            Self::Mismatch { last_tick: tick, .. } | Self::IllegalInput { tick, .. } => Some(*tick),
            _ => None,
        }
    }

    /// Bounds all that a file has a say in, as a service holds the verdicts of a whole batch.
    pub(super) fn abridge(&mut self) {
        match self {
            Self::Valid { setup, result, .. } => {
                abridge_value(setup, WHOLE_BYTES);
                abridge_value(result, WHOLE_BYTES);
            }
            Self::Unfinished { setup, .. } => abridge_value(setup, WHOLE_BYTES),
            Self::Mismatch { difference, .. } | Self::Nondeterministic { difference, .. } => {
                if let Some(difference) = difference {
                    abridge_text(&mut difference.field, SAMPLE_BYTES);
                    abridge_value(&mut difference.recorded, SAMPLE_BYTES);
                    abridge_value(&mut difference.rerun, SAMPLE_BYTES);
                }
            }
            Self::IllegalInput { reason: text, .. }
            | Self::OtherRules { recorded: text, .. }
            | Self::Crashed { reason: text }
            | Self::Unreadable { reason: text } => abridge_text(text, SAMPLE_BYTES),
            Self::TimedOut { .. } => {}
        }
    }
}

pub(crate) fn refused(player: Option<u64>) -> String {
    player.map_or("the setup".into(), |player| format!("the input of player {player}"))
}

fn abridge_text(text: &mut String, bytes: usize) {
    if text.len() > bytes {
        *text = format!("{}…", &text[..text.floor_char_boundary(bytes - '…'.len_utf8())]);
    }
}

fn abridge_value(value: &mut Value, bytes: usize) {
    let mut json = serde_json::to_string(value).unwrap_or_default();
    if json.len() > bytes {
        // Half, so that it is still within the bound once its quotes are escaped.
        abridge_text(&mut json, SAMPLE_BYTES / 2 - 1);
        *value = Value::String(json);
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Valid { ticks, ended: false, .. } => {
                write!(f, "valid, and stopped after {ticks} ticks")
            }
            Self::Valid { ticks, result, .. } => write!(f, "valid: {result} after {ticks} ticks"),
            Self::Unfinished { ticks, .. } => {
                write!(f, "unfinished: it stops after {ticks} ticks, before the end of the match")
            }
            Self::Mismatch { first_tick, last_tick, difference } => {
                write!(f, "the rerun parts from the replay ")?;
                match first_tick == last_tick {
                    true => write!(f, "at tick {last_tick}")?,
                    false => write!(f, "between ticks {first_tick} and {last_tick}")?,
                }
                difference.iter().try_for_each(|difference| write!(f, ": {difference}"))
            }
            Self::IllegalInput { tick, player, reason } => {
                write!(f, "tick {tick}: {} is refused: {reason}", refused(*player))
            }
            Self::OtherRules { recorded, current } => {
                write!(f, "recorded with the rules {recorded:?}, and these are {current:?}")
            }
            Self::Nondeterministic { tick, difference } => {
                write!(f, "two reruns differ by tick {tick}")?;
                difference.iter().try_for_each(|difference| write!(f, ": {difference}"))
            }
            Self::Crashed { reason } => write!(f, "crashed: {reason}"),
            Self::TimedOut { seconds } => write!(f, "timed out after {seconds} s"),
            Self::Unreadable { reason } => write!(f, "unreadable: {reason}"),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entity.iter().try_for_each(|entity| write!(f, "entity {entity}: "))?;
        write!(f, "{} was {}, and is {}", self.field.escape_debug(), self.recorded, self.rerun)
    }
}

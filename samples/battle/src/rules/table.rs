use retake::Replicate;
use retake_lockstep::Rng;

use super::shown::Side;

/// The state that `retake-abilities` has no part in.
#[derive(Replicate, Clone)]
pub(super) struct Table {
    pub rng: Rng,
    /// This, and not the tick, is the clock of effects: thinking for longer wears no buff off.
    pub turn: u64,
    /// Ids are never used twice, which a board that was loaded could not see to by itself.
    pub last_id: u64,
    pub sides: [Side; 2],
}

//! Passes over damage, and keeps a list of it.

use crate::{Error, ErrorKind, Result};

pub(super) fn note_damage(damage: &mut Vec<Error>, error: Error) {
    if damage.iter().all(|known| known.lost_ticks() != error.lost_ticks()) {
        damage.push(error);
    }
}

/// Notes damage, and hands any other error back.
pub(super) fn pass_damage(error: Error, damage: &mut Vec<Error>) -> Result<()> {
    if error.kind() != ErrorKind::Damaged {
        return Err(error);
    }
    note_damage(damage, error);
    Ok(())
}

/// Tries to advance until it is past any damage.
pub(super) fn past_damage(
    damage: &mut Vec<Error>,
    mut advance: impl FnMut() -> Result<bool>,
) -> Result<bool> {
    loop {
        match advance() {
            Err(error) => pass_damage(error, damage)?,
            advanced => return advanced,
        }
    }
}

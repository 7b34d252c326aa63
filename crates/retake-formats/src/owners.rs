//! Who each owner number is, as a replay goes on.

use std::collections::HashMap;

use retake::{Participant, Replay, Value};

/// Each player as they were last listed. One who is yet to be listed is as they are at the end.
pub(crate) struct Owners(HashMap<u64, Participant>);

impl Owners {
    pub fn at_start(replay: &Replay) -> Self {
        let mut owners = Self(HashMap::new());
        owners.update(replay.meta().players());
        owners.update(replay.initial_meta().players());
        owners
    }

    pub fn update(&mut self, players: Vec<Participant>) {
        self.0.extend(players.into_iter().map(|player| (player.owner, player)));
    }

    pub fn name_and_team(&self, owner: Option<u64>) -> [Value; 2] {
        let player = owner.and_then(|owner| self.0.get(&owner));
        [player.map(|it| it.name.as_str()).into(), player.and_then(|it| it.team).into()]
    }
}

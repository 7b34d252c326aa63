//! The components and events that a frame holds, besides those of `retake-abilities`.

use retake::{Entity, Replicate};

use super::Card;

/// A hero or a creature. Its health and attack are attributes.
#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Fighter {
    /// What it is called.
    #[retake(role = "label")]
    pub name: String,
    /// Its square on the table.
    #[retake(precision = 1, role = "position")]
    pub square: [f32; 2],
    /// The first turn in which it may attack.
    pub ready_at: u64,
}

/// A player's cards and mana. It is on their hero.
#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Side {
    /// What is left to spend in this turn.
    pub mana: u32,
    /// The cards that they can play.
    #[retake(audience = "owner")]
    pub hand: Vec<Card>,
    /// The cards to come, the next one last.
    #[retake(audience = "server")]
    pub deck: Vec<Card>,
    /// How often they have drawn from an empty deck.
    pub fatigue: u32,
}

/// The subject's turn began.
#[derive(Replicate, Debug)]
pub struct TurnBegan {
    /// It counts both players' turns, from 1.
    pub turn: u64,
}

/// The subject played a card.
#[derive(Replicate, Debug)]
pub struct Played {
    /// Its name. This is text, so that a script can have cards that the rules lack.
    pub card: String,
    /// Whom it was cast on.
    pub target: Option<Entity>,
}

/// The subject attacked.
#[derive(Replicate, Debug)]
pub struct Attacked {
    /// Whom.
    pub target: Entity,
}

/// An effect did nothing to the subject.
#[derive(Replicate, Debug)]
pub struct Resisted {
    /// Its name.
    pub effect: String,
}

/// The subject spoke.
#[derive(Replicate, Debug)]
pub struct Said {
    /// The words.
    pub line: String,
}

/// The match is over.
#[derive(Replicate, Debug)]
pub struct Ended {
    /// The hero who won, unless both fell.
    pub winner: Option<Entity>,
}

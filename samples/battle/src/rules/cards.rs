use std::ops::RangeInclusive;

use retake::Replicate;

/// A card, which summons a creature or casts a spell.
#[derive(Replicate, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Card {
    /// A cheap creature.
    Squire,
    /// A creature that hits hard for its cost.
    Wolf,
    /// A creature that must be attacked before any other on its side.
    Sentinel,
    /// A creature whose attack doubles once it is hurt.
    Berserker,
    /// A large creature.
    Ogre,
    /// Deals 2 to 4 damage.
    Firebolt,
    /// Deals 1 damage at the start of each of the next four turns.
    Venom,
    /// Keeps a creature from attacking in its next turn.
    Freeze,
    /// Adds 2 attack for this turn and the caster's next.
    Bless,
    /// Keeps all harm off until the caster's next turn.
    Shield,
    /// Heals 4 and cures poison.
    Mend,
}

/// What playing a card does. Effects are named as in `effects.toml`.
pub(super) enum Text {
    Creature { attack: u32, health: u32, innate: Option<&'static str> },
    Spell { effect: &'static str, aim: Aim, amount: Option<RangeInclusive<u32>> },
}

/// Whom a spell may be cast on.
#[derive(Clone, Copy)]
pub(super) enum Aim {
    Enemy,
    EnemyCreature,
    Friend,
    FriendlyCreature,
}

impl Card {
    /// Every card.
    pub const ALL: [Self; 11] = [
        Self::Squire,
        Self::Wolf,
        Self::Sentinel,
        Self::Berserker,
        Self::Ogre,
        Self::Firebolt,
        Self::Venom,
        Self::Freeze,
        Self::Bless,
        Self::Shield,
        Self::Mend,
    ];

    /// The mana that it takes.
    pub fn cost(self) -> u32 {
        match self {
            Self::Squire | Self::Freeze | Self::Mend => 1,
            Self::Wolf | Self::Firebolt | Self::Venom | Self::Bless | Self::Shield => 2,
            Self::Sentinel | Self::Berserker => 3,
            Self::Ogre => 5,
        }
    }

    pub(super) fn text(self) -> Text {
        let creature = |attack, health, innate| Text::Creature { attack, health, innate };
        let spell = |effect, aim, amount| Text::Spell { effect, aim, amount };
        match self {
            Self::Squire => creature(1, 2, None),
            Self::Wolf => creature(3, 2, None),
            Self::Sentinel => creature(2, 5, Some("guard")),
            Self::Berserker => creature(2, 5, Some("temper")),
            Self::Ogre => creature(5, 6, None),
            Self::Firebolt => spell("fire", Aim::Enemy, Some(2..=4)),
            Self::Venom => spell("poison", Aim::Enemy, None),
            Self::Freeze => spell("frost", Aim::EnemyCreature, None),
            Self::Bless => spell("blessing", Aim::FriendlyCreature, None),
            Self::Shield => spell("ward", Aim::Friend, None),
            Self::Mend => spell("mending", Aim::Friend, None),
        }
    }
}

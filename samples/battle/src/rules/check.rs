//! What is not allowed. A server has no other defence, so nothing here trusts a command.

use retake::Entity;
use retake_abilities::has_tag;
use retake_lockstep::Fallible;

use super::cards::{Aim, Text};
use super::{Battle, Card, DECK_SIZE, Fighter, MAX_COPIES, NAMES, Setup, hero};

impl Setup {
    pub(super) fn check_decks(&self) -> Fallible {
        for (name, deck) in NAMES.iter().zip(&self.decks) {
            if deck.len() != DECK_SIZE {
                return Err(
                    format!("{name}'s deck has {} cards, not {DECK_SIZE}", deck.len()).into()
                );
            }
            let copies = |card| deck.iter().filter(|&&each| each == card).count();
            if let Some(card) = deck.iter().find(|&&card| copies(card) > MAX_COPIES) {
                return Err(format!("{name}'s deck has more than {MAX_COPIES} of {card:?}").into());
            }
        }
        Ok(())
    }
}

impl Battle {
    pub(super) fn check_play(&self, player: u64, card: Card, target: Option<Entity>) -> Fallible {
        let side = self.side(player);
        let cost = card.cost();
        if !side.hand.contains(&card) {
            return Err(format!("{card:?} is not in their hand").into());
        }
        if cost > side.mana {
            return Err(format!("{card:?} costs {cost} mana, and they have {}", side.mana).into());
        }
        match (card.text(), target) {
            (Text::Creature { .. }, Some(_)) => Err(format!("{card:?} takes no target").into()),
            (Text::Creature { .. }, None) if self.free_square(player).is_none() => {
                Err("their row is full".into())
            }
            (Text::Creature { .. }, None) => Ok(()),
            (Text::Spell { .. }, None) => Err(format!("{card:?} needs a target").into()),
            (Text::Spell { aim, .. }, Some(target)) => self.check_aim(player, aim, target),
        }
    }

    pub(super) fn check_attack(&self, player: u64, attacker: Entity, target: Entity) -> Fallible {
        self.check_aim(player, Aim::FriendlyCreature, attacker)?;
        self.check_aim(player, Aim::Enemy, target)?;
        let Fighter { name, ready_at, .. } = self.board.get(attacker).unwrap_or_default();
        let guards = |fighter| has_tag(&self.board, fighter, "guard");
        if ready_at > self.table.turn {
            Err(format!("{name} has attacked or arrived in this turn").into())
        } else if has_tag(&self.board, attacker, "frozen") {
            Err(format!("{name} is frozen").into())
        } else if !guards(target) && self.creatures(1 - player).any(guards) {
            Err("a guard is in the way".into())
        } else {
            Ok(())
        }
    }

    fn check_aim(&self, player: u64, aim: Aim, target: Entity) -> Fallible {
        let owner = self.board.info(target).and_then(|info| info.owner);
        let owner = owner.ok_or_else(|| format!("entity {target} is not on the table"))?;
        let friend = owner == player;
        let creature = target != hero(owner);
        let (fits, wanted) = match aim {
            Aim::Enemy => (!friend, "an enemy"),
            Aim::EnemyCreature => (!friend && creature, "an enemy creature"),
            Aim::Friend => (friend, "on their side"),
            Aim::FriendlyCreature => (friend && creature, "a creature of theirs"),
        };
        if fits { Ok(()) } else { Err(format!("entity {target} is not {wanted}").into()) }
    }
}

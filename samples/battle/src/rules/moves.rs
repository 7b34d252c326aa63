//! What commands do, once they have been checked.

use retake::{Entity, Spawn};
use retake_abilities::{Run, Turn};
use retake_lockstep::{Fallible, Simulation};

use super::cards::Text;
use super::{
    Attacked, Battle, Card, Ended, Fighter, NAMES, Played, RULEBOOK, Resisted, Said, TurnBegan,
    hero,
};

const HERO_HEALTH: u32 = 24;
const FIRST_HAND: usize = 3;
const MAX_MANA: u64 = 8;
/// By player, the table's second axis.
const HERO_ROWS: [f32; 2] = [-5.0, 5.0];
const CREATURE_ROWS: [f32; 2] = [-2.0, 2.0];
/// The squares of a row, in the order that they fill.
const COLUMNS: [f32; 5] = [0.0, -3.0, 3.0, -6.0, 6.0];

impl Battle {
    pub(super) fn deal(&mut self) -> Fallible {
        for (player, name) in NAMES.into_iter().enumerate() {
            let side = &mut self.table.sides[player];
            self.table.rng.shuffle(&mut side.deck);
            side.hand = side.deck.split_off(side.deck.len() - FIRST_HAND);
            let fighter =
                Fighter { name: name.into(), square: [0.0, HERO_ROWS[player]], ready_at: 0 };
            self.summon(player as u64, "hero", &fighter, 0, HERO_HEALTH)?;
        }
        self.begin_turn()
    }

    pub(super) fn begin_turn(&mut self) -> Fallible {
        self.table.turn += 1;
        let turn = self.table.turn;
        let player = self.active_player();
        self.board.emit_about(hero(player), &TurnBegan { turn })?;
        let mut run = self.run();
        run.actors().into_iter().try_for_each(|actor| run.tick(actor, &[]))?;

        let side = &mut self.table.sides[player as usize];
        side.mana = turn.div_ceil(2).min(MAX_MANA) as u32;
        if let Some(card) = side.deck.pop() {
            side.hand.push(card);
            return Ok(());
        }
        side.fatigue = side.fatigue.saturating_add(1);
        let amount = side.fatigue;
        self.affect(hero(player), "fatigue", hero(player), Some(amount))
    }

    pub(super) fn play(&mut self, player: u64, card: Card, target: Option<Entity>) -> Fallible {
        let side = &mut self.table.sides[player as usize];
        side.hand.remove(side.hand.iter().position(|&each| each == card).ok_or("no such card")?);
        side.mana -= card.cost();
        let card_name = format!("{card:?}");
        self.board.emit_about(hero(player), &Played { card: card_name.clone(), target })?;
        match card.text() {
            Text::Creature { attack, health, innate } => {
                let id = self.table.last_id + 1;
                let fighter = Fighter {
                    name: format!("{} {card_name} #{id}", NAMES[player as usize]),
                    square: self.free_square(player).ok_or("no square is free")?,
                    ready_at: self.table.turn + 1,
                };
                let creature = self.summon(player, &card_name, &fighter, attack, health)?;
                innate.map_or(Ok(()), |effect| self.affect(creature, effect, creature, None))
            }
            Text::Spell { effect, amount, .. } => {
                let rng = &mut self.table.rng;
                let amount = amount.map(|range| *range.start() + rng.below(range.count() as u32));
                self.affect(target.ok_or("no target")?, effect, hero(player), amount)
            }
        }
    }

    pub(super) fn attack(&mut self, attacker: Entity, target: Entity) -> Fallible {
        let fighter: Fighter = self.board.get(attacker).ok_or("no attacker")?;
        self.board.set(attacker, &Fighter { ready_at: self.table.turn + 1, ..fighter })?;
        self.board.emit_about(attacker, &Attacked { target })?;
        // Both are measured first, so that a rage which one blow sets off does not feed the other.
        let blows = [(attacker, target), (target, attacker)];
        for (amount, from, to) in blows.map(|(from, to)| (self.stat(from, "attack"), from, to)) {
            if amount > 0 {
                self.affect(to, "strike", from, Some(amount))?;
            }
        }
        Ok(())
    }

    pub(super) fn concede(&mut self, player: u64) -> Fallible {
        self.board.emit_about(hero(player), &Said { line: "I yield.".into() })?;
        Ok(self.run().set_base(hero(player), "health", 0.0)?)
    }

    pub(super) fn clear_the_fallen(&mut self) -> Fallible {
        let creatures = self.creatures(0).chain(self.creatures(1));
        let fallen: Vec<_> = creatures.filter(|&each| self.stat(each, "health") == 0).collect();
        fallen.into_iter().try_for_each(|creature| self.board.despawn(creature))?;
        if let Some(outcome) = self.outcome() {
            self.board.emit(&Ended { winner: outcome.winner.map(hero) })?;
        }
        Ok(())
    }

    pub(super) fn free_square(&self, player: u64) -> Option<[f32; 2]> {
        let mut squares = COLUMNS.into_iter().map(|x| [x, CREATURE_ROWS[player as usize]]);
        squares.find(|&square| self.board.iter::<Fighter>().all(|(_, each)| each.square != square))
    }

    pub(super) fn run(&mut self) -> Run<'_> {
        RULEBOOK.run(&mut self.board, Turn::authority(self.table.turn))
    }

    fn summon(
        &mut self,
        player: u64,
        template: &str,
        fighter: &Fighter,
        attack: u32,
        health: u32,
    ) -> Fallible<Entity> {
        self.table.last_id += 1;
        let id = Entity::from_id(self.table.last_id).ok_or("no id is left")?;
        self.board.spawn_with(Spawn::new(template).id(id).owner(player))?;
        self.board.set(id, fighter)?;
        for (name, base) in [("attack", attack), ("max_health", health), ("health", health)] {
            self.run().set_base(id, name, base.into())?;
        }
        Ok(id)
    }

    fn affect(&mut self, on: Entity, effect: &str, by: Entity, amount: Option<u32>) -> Fallible {
        let amount = amount.map(|amount| ("amount", f64::from(amount)));
        if !self.run().apply(on, effect, Some(by), amount.as_slice())? {
            self.board.emit_about(on, &Resisted { effect: effect.into() })?;
        }
        Ok(())
    }
}

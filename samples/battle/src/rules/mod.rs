//! The rules. Buffs and damage are data, in `effects.toml`.

mod cards;
mod check;
mod moves;
mod saved;
mod shown;
mod table;

use std::sync::LazyLock;

use retake::{Entity, Replicate, Schema, World};
use retake_abilities::{Rulebook, attribute};
use retake_lockstep::{Fallible, Rng, Simulation, Tick};
use serde::Serialize;

pub use cards::Card;
pub use saved::Saved;
pub use shown::{Attacked, Ended, Fighter, Played, Resisted, Said, Side, TurnBegan};
use table::Table;

/// The players' names, by number. Red goes first.
pub const NAMES: [&str; 2] = ["Red", "Blue"];
/// The cards in a deck.
pub const DECK_SIZE: usize = 20;
/// The most copies of a card in a deck.
pub const MAX_COPIES: usize = 3;

static RULEBOOK: LazyLock<Rulebook> = LazyLock::new(|| {
    let rulebook = Rulebook::builder().toml("effects.toml", include_str!("effects.toml")).build();
    rulebook.unwrap_or_else(|faults| panic!("{faults}"))
});

/// What the players bring to a match.
#[derive(Replicate, Clone, Debug)]
pub struct Setup {
    /// Their decks, before shuffling.
    pub decks: [Vec<Card>; 2],
}

/// What a player can do.
#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub enum Command {
    /// Plays a card from their hand.
    Play {
        /// Which.
        card: Card,
        /// Whom a spell is cast on. A creature has no target.
        target: Option<Entity>,
    },
    /// Has a creature attack. The target strikes back.
    Attack {
        /// Their creature.
        attacker: Entity,
        /// An enemy creature or the enemy hero.
        target: Entity,
    },
    /// Hands the turn over.
    EndTurn,
    /// Gives the match up, in either player's turn.
    Concede,
}

/// How a match ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Outcome {
    /// The player who won, unless both heroes fell.
    pub winner: Option<u64>,
    /// The health that the winner has left.
    pub score: u32,
    /// The turn that it ended in.
    pub turns: u64,
}

/// A match.
pub struct Battle {
    table: Table,
    /// The fighters with their attributes and effects, and the events of the open tick.
    board: World,
}

/// A player's hero. Heroes are the entities 1 and 2.
pub fn hero(player: u64) -> Entity {
    Entity::from_id(1 + player % 2).expect("1 and 2 are ids")
}

impl Battle {
    /// The player whose turn it is.
    pub fn active_player(&self) -> u64 {
        (self.table.turn + 1) % 2
    }

    /// A player's cards and mana.
    pub fn side(&self, player: u64) -> &Side {
        &self.table.sides[(player % 2) as usize]
    }

    /// Both heroes, and then the creatures from the oldest on.
    pub fn fighters(&self) -> Vec<Entity> {
        self.board.entities().map(|info| info.id).collect()
    }

    /// The current value of a fighter's `health` or `attack`.
    pub fn stat(&self, fighter: Entity, name: &str) -> u32 {
        attribute(&self.board, fighter, name).map_or(0, |value| value.current as u32)
    }

    fn creatures(&self, player: u64) -> impl Iterator<Item = Entity> {
        let owned = self.board.entities().filter(move |info| info.owner == Some(player));
        owned.map(|info| info.id).filter(move |&id| id != hero(player))
    }
}

impl Simulation for Battle {
    const RULES: &str = "battle 1";
    /// Fatigue ends any match long before, so this leaves time to think.
    const MAX_TICKS: u64 = 20_000;
    type Setup = Setup;
    type Input = Command;
    type Outcome = Outcome;
    type Saved = Saved;

    fn schema() -> retake::Result<Schema> {
        // At one tick a second, a second in `effects.toml` is one step of the effects' clock.
        let schema = RULEBOOK.describe(Schema::builder().tick_rate(1));
        let schema = schema.component::<Fighter>().component::<Side>();
        let schema = schema.event::<TurnBegan>().event::<Played>().event::<Attacked>();
        schema.event::<Resisted>().event::<Said>().event::<Ended>().build()
    }

    fn start(seed: u64, setup: &Setup) -> Fallible<Self> {
        setup.check_decks()?;
        let sides = setup.decks.clone().map(|deck| Side { deck, ..Side::default() });
        let table = Table { rng: Rng::new(seed), turn: 0, last_id: 0, sides };
        let mut battle = Self { table, board: World::new(&Self::schema()?) };
        battle.deal()?;
        Ok(battle)
    }

    fn check(&self, player: u64, command: &Command) -> Fallible {
        match *command {
            _ if player > 1 => Err("the players are 0 and 1".into()),
            Command::Concede => Ok(()),
            _ if player != self.active_player() => Err("it is not their turn".into()),
            Command::Play { card, target } => self.check_play(player, card, target),
            Command::Attack { attacker, target } => self.check_attack(player, attacker, target),
            Command::EndTurn => Ok(()),
        }
    }

    fn apply(&mut self, player: u64, command: &Command, _: &mut Tick) -> Fallible {
        match *command {
            Command::Play { card, target } => self.play(player, card, target),
            Command::Attack { attacker, target } => self.attack(attacker, target),
            Command::EndTurn => self.begin_turn(),
            Command::Concede => self.concede(player),
        }?;
        self.clear_the_fallen()
    }

    fn advance(&mut self, tick: &mut Tick) -> Fallible {
        Ok(self.board.end_tick().events().iter().try_for_each(|event| tick.forward(event))?)
    }

    fn outcome(&self) -> Option<Outcome> {
        let (winner, score) = match [0, 1].map(|player| self.stat(hero(player), "health")) {
            [0, 0] => (None, 0),
            [health, 0] => (Some(0), health),
            [0, health] => (Some(1), health),
            _ => return None,
        };
        Some(Outcome { winner, score, turns: self.table.turn })
    }

    fn capture(&self, world: &mut World) -> Fallible {
        world.copy_from(&self.board)?;
        Ok((0..2).try_for_each(|player| world.set(hero(player), self.side(player)))?)
    }

    fn save(&self) -> Saved {
        Saved::of(&self.table, &self.board)
    }

    fn load(saved: &Saved) -> Fallible<Self> {
        let table = saved.table.clone();
        if table.turn.max(table.last_id) > Self::MAX_TICKS {
            return Err("no match has so many turns or fighters".into());
        }
        let mut battle = Self { table, board: saved.board(&Self::schema()?)? };
        for (id, name, base) in saved.bases() {
            battle.run().set_base(id, name, base.into())?;
        }
        Ok(battle)
    }
}

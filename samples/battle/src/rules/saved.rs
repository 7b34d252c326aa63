//! A match as one value, for seeking.

use retake::{Entity, Replicate, Spawn, World};
use retake_abilities::{Abilities, Effects, Tags, attribute};
use retake_lockstep::{Fallible, Simulation};

use super::{Battle, Fighter, Table};

/// A limit comes before what it limits.
const ATTRIBUTES: [&str; 3] = ["attack", "max_health", "health"];

/// All that it takes to go on with a match.
#[derive(Replicate, Clone)]
pub struct Saved {
    table: Table,
    pieces: Vec<Piece>,
}

/// One entity of the board.
#[derive(Replicate, Clone)]
struct Piece {
    id: Entity,
    template: String,
    owner: u64,
    fighter: Fighter,
    /// Of [`ATTRIBUTES`]. Current values follow from these and the effects.
    bases: [u32; 3],
    effects: Option<Effects>,
    tags: Option<Tags>,
    abilities: Option<Abilities>,
}

impl Saved {
    pub(super) fn of(Battle { table, board }: &Battle) -> Self {
        let base = |id, name| attribute(board, id, name).map_or(0, |value| value.base as u32);
        let pieces = board.entities().map(|info| Piece {
            id: info.id,
            template: info.template.to_string(),
            owner: info.owner.unwrap_or_default(),
            fighter: board.get(info.id).unwrap_or_default(),
            bases: ATTRIBUTES.map(|name| base(info.id, name)),
            effects: board.get(info.id),
            tags: board.get(info.id),
            abilities: board.get(info.id),
        });
        Self { table: table.clone(), pieces: pieces.collect() }
    }

    pub(super) fn restore(&self) -> Fallible<Battle> {
        if self.table.turn.max(self.table.last_id) > Battle::MAX_TICKS {
            return Err("no match has so many turns or fighters".into());
        }
        let board = World::new(&Battle::schema()?);
        let mut battle = Battle { table: self.table.clone(), board };
        for piece in &self.pieces {
            let id = piece.id;
            let board = &mut battle.board;
            board.spawn_with(Spawn::new(&*piece.template).id(id).owner(piece.owner))?;
            board.set(id, &piece.fighter)?;
            piece.effects.iter().try_for_each(|effects| board.set(id, effects))?;
            piece.tags.iter().try_for_each(|tags| board.set(id, tags))?;
            piece.abilities.iter().try_for_each(|abilities| board.set(id, abilities))?;
            for (name, base) in ATTRIBUTES.into_iter().zip(piece.bases) {
                battle.run().set_base(id, name, base.into())?;
            }
        }
        Ok(battle)
    }
}

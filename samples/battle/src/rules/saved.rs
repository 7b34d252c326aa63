//! A match as one value, for seeking.

use retake::{Entity, Replicate, Schema, Spawn, World};
use retake_abilities::{Abilities, Effects, Tags, attribute};

use super::shown::Fighter;
use super::table::Table;

/// A limit comes before what it limits.
const ATTRIBUTES: [&str; 3] = ["attack", "max_health", "health"];

/// All that it takes to go on with a match.
#[derive(Replicate, Clone)]
pub struct Saved {
    pub(super) table: Table,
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
    pub(super) fn of(table: &Table, board: &World) -> Self {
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

    /// The board, but for the [`bases`](Self::bases), which only the rules can set.
    pub(super) fn board(&self, schema: &Schema) -> retake::Result<World> {
        let mut board = World::new(schema);
        for piece in &self.pieces {
            let id = piece.id;
            board.spawn_with(Spawn::new(&*piece.template).id(id).owner(piece.owner))?;
            board.set(id, &piece.fighter)?;
            piece.effects.iter().try_for_each(|effects| board.set(id, effects))?;
            piece.tags.iter().try_for_each(|tags| board.set(id, tags))?;
            piece.abilities.iter().try_for_each(|abilities| board.set(id, abilities))?;
        }
        Ok(board)
    }

    pub(super) fn bases(&self) -> impl Iterator<Item = (Entity, &'static str, u32)> {
        self.pieces.iter().flat_map(|piece| {
            ATTRIBUTES.into_iter().zip(piece.bases).map(|(name, base)| (piece.id, name, base))
        })
    }
}

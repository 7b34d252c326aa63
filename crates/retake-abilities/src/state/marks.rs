//! Small components: an entity's team, its stealth and its streams of chance.

use retake::{Entity, Replicate, World};

/// The team that an entity is on, which makes its allies. A game sets it, and a `spawn` step passes it on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Replicate)]
#[retake(name = "abilities:Team")]
pub struct Team(pub u64);

/// Whether two entities are on one [`Team`], or have none and have one owner. Any is its own ally.
pub fn are_allies(world: &World, a: Entity, b: Entity) -> bool {
    let owner = |entity| world.info(entity)?.owner;
    match [a, b].map(|entity| world.get::<Team>(entity)) {
        [None, None] => a == b || (owner(a).is_some() && owner(a) == owner(b)),
        [ours, theirs] => ours == theirs,
    }
}

/// Stealth narrowed the entity's audience, and so may widen it again.
#[derive(Default, Replicate)]
#[retake(name = "abilities:Hidden", audience = "owner")]
pub(crate) struct Hidden {}

/// The state of a PCG32 generator.
#[derive(Clone, Copy, Default, Replicate)]
pub(crate) struct Stream {
    state: u64,
    increment: u64,
}

#[derive(Default, Replicate)]
#[retake(name = "abilities:Chance", audience = "owner")]
pub(crate) struct PredictableChance {
    pub stream: Stream,
}

#[derive(Default, Replicate)]
#[retake(name = "abilities:Chance:server", audience = "server")]
pub(crate) struct SecretChance {
    pub stream: Stream,
}

impl Stream {
    /// Entities with one seed get different streams.
    pub fn new(seed: u64, entity: Entity) -> Self {
        let (state, increment) = oorandom::Rand32::new_inc(seed, entity.id()).state();
        Self { state, increment }
    }

    /// A number from 0 to below 1.
    pub fn draw(&mut self) -> f64 {
        let mut generator = oorandom::Rand32::from_state((self.state, self.increment));
        let number = generator.rand_u32();
        self.state = generator.state().0;
        f64::from(number) / (f64::from(u32::MAX) + 1.0)
    }
}

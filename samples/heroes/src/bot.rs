//! A player that goes by what its client shows.

use fastrand::Rng;
use retake::{Entity, World};
use retake_abilities::{are_allies, has_tag};

use crate::{Body, Controls};

/// How far off it notices an enemy.
const SIGHT: f32 = 25.0;
/// How near it goes to an enemy.
const REACH: f32 = 2.0;
/// How far from home it strays while it sees none.
const LEASH: f32 = 5.0;

/// Plays one hero. It chases enemies, and presses buttons whether or not they are ready.
#[derive(Debug)]
pub struct Bot {
    hero: Entity,
    home: [f32; 2],
    dice: Rng,
    /// For how many more ticks it holds each button.
    holding: [u32; 4],
}

impl Bot {
    /// The same seed and the same worlds give the same controls.
    pub fn new(hero: Entity, home: [f32; 2], seed: u64) -> Self {
        Self { hero, home, dice: Rng::with_seed(seed), holding: [0; 4] }
    }

    /// Decides on one tick, from a client's predicted world or from the server's.
    pub fn think(&mut self, world: &World) -> Controls {
        let Some(me) = world.get::<Body>(self.hero) else { return Controls::default() };
        for ticks in &mut self.holding {
            *ticks = match *ticks {
                0 if self.dice.u32(..20) == 0 => self.dice.u32(1..20),
                left => left.saturating_sub(1),
            };
        }
        let way_to = |[x, y]: [f32; 2]| {
            let way = [x - me.position[0], y - me.position[1]];
            ((way[0] * way[0] + way[1] * way[1]).sqrt(), way)
        };
        let is_enemy =
            |other| !are_allies(world, self.hero, other) && !has_tag(world, other, "state.down");
        let enemies = world.iter::<Body>().filter(|each| is_enemy(each.0));
        let nearest =
            enemies.map(|each| way_to(each.1.position)).min_by(|a, b| a.0.total_cmp(&b.0));
        let (aim, walks) = match (nearest, way_to(self.home)) {
            (Some((distance, way)), _) if distance < SIGHT => (way, distance > REACH),
            (_, (distance, way)) if distance > LEASH => (way, true),
            _ => ([0.0; 2], true),
        };
        Controls { aim, walks, buttons: self.holding.map(|ticks| ticks > 0) }
    }
}

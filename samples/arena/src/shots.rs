//! Projectiles in flight.

use retake::Entity;
use retake_abilities::{Origin, Result, Run, attribute};

use crate::geometry::{Ray, along};
use crate::level::{self, FIGHTER_RADIUS};
use crate::state::Expires;
use crate::{Body, Shot, TICK_RATE};

const SHOT_RADIUS: f32 = 0.2;

/// Moves a shot on, and removes it or a trace when its time is up.
pub fn tick(run: &mut Run<'_>, entity: Entity) -> Result<()> {
    let world = run.world();
    let turn = run.turn();
    if world.get(entity).is_some_and(|Expires(tick)| tick <= turn.tick()) {
        return run.world_mut().despawn(entity);
    }
    let (Some(shot), Some(body), Some(origin)) =
        (world.get::<Shot>(entity), world.get::<Body>(entity), world.get::<Origin>(entity))
    else {
        return Ok(());
    };
    let ray = Ray { from: body.position, direction: body.facing };
    let reach = shot.speed / TICK_RATE as f32;
    // A client does not know where others are now, so it predicts only the walls.
    let fighters =
        level::standing(world).filter(|each| each.0 != origin.source && !turn.is_predicted());
    let hits = fighters.filter_map(|(fighter, body)| {
        Some((ray.to_circle(body.position, FIGHTER_RADIUS + SHOT_RADIUS)?, fighter))
    });
    let hit = hits.chain(level::first_wall(world, ray)).min_by(|a, b| a.0.total_cmp(&b.0));
    let Some((_, target)) = hit.filter(|hit| hit.0 <= reach) else {
        let position = along(body.position, body.facing, reach);
        return run.world_mut().set(entity, &Body { position, ..body });
    };
    if attribute(world, target, "health").is_some() {
        let values: Vec<_> = origin.values.iter().map(|(name, value)| (&**name, *value)).collect();
        run.apply(target, &shot.effect, Some(origin.source), &values)?;
    }
    run.world_mut().despawn(entity)
}

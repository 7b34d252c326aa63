//! The steps that the arena gives its designers, beside the built-in ones.

use retake::Entity;
use retake_abilities::{Action, Error, Progress, Result, RulebookBuilder, Run, attribute};

use crate::geometry::{Ray, unit};
use crate::level::{self, FIGHTER_RADIUS};
use crate::state::Expires;
use crate::{Beam, Body, Fighter, Kill, Shot, TICK_RATE};

const SHOT_SECONDS: f64 = 1.5;
const BEAM_SECONDS: f64 = 0.25;

pub fn register(rules: RulebookBuilder) -> RulebookBuilder {
    rules
        .step("launch", [("speed", 10.0.into()), ("effect", "".into())], launch)
        .step("trace", [("range", 10.0.into())], trace)
        .step("flash", [("seconds", 0.5.into())], |action| {
            place(action, action.number("seconds")?).map(|_| Progress::Done)
        })
        .step("dash", [("speed", 15.0.into()), ("seconds", 0.2.into())], dash)
        .step("score", [], score)
        .step("respawn", [], |action| {
            let fighter = action.actor();
            respawn(action.run(), fighter).map(|()| Progress::Done)
        })
}

/// Puts what was just spawned where its actor is, for so long.
fn place(action: &mut Action<'_, '_>, seconds: f64) -> Result<(Entity, Body)> {
    let spawned = action.spawned().ok_or_else(|| Error::invalid("a `spawn` must come first"))?;
    let actor = action.actor();
    let run = action.run();
    let body = run.world().get(actor).unwrap_or_default();
    let expires = Expires(run.turn().tick() + (seconds * f64::from(TICK_RATE)) as u64);
    run.world_mut().set(spawned, &body)?;
    run.world_mut().set(spawned, &expires)?;
    Ok((spawned, body))
}

fn launch(action: &mut Action<'_, '_>) -> Result<Progress> {
    let shot =
        Shot { speed: action.number("speed")? as f32, effect: action.text("effect")?.to_owned() };
    let (spawned, _) = place(action, SHOT_SECONDS)?;
    action.run().world_mut().set(spawned, &shot)?;
    Ok(Progress::Done)
}

/// Targets everyone in a line up to the first wall, where the shooter saw them.
fn trace(action: &mut Action<'_, '_>) -> Result<Progress> {
    let (spawned, body) = place(action, BEAM_SECONDS)?;
    let range = action.number("range")? as f32;
    let actor = action.actor();
    let run = action.run();
    let world = run.world();
    let turn = run.turn();
    let ray = Ray { from: body.position, direction: unit(body.facing).unwrap_or([1.0, 0.0]) };
    let wall = level::first_wall(world, ray).filter(|hit| hit.0 <= range);
    let length = wall.map_or(range, |hit| hit.0);
    let in_line = |fighter: &Entity| {
        let seen = turn.seen::<Body>(world, *fighter).filter(|_| *fighter != actor);
        seen.and_then(|seen| ray.to_circle(seen.position, FIGHTER_RADIUS))
            .is_some_and(|at| at <= length)
    };
    let breakable =
        wall.map(|hit| hit.1).filter(|&wall| attribute(world, wall, "health").is_some());
    let mut targets: Vec<_> =
        level::standing(world).map(|each| each.0).filter(in_line).chain(breakable).collect();
    targets.sort();
    run.world_mut().set(spawned, &Beam { length })?;
    action.set_targets(targets);
    Ok(Progress::Done)
}

fn dash(action: &mut Action<'_, '_>) -> Result<Progress> {
    if action.elapsed() >= action.number("seconds")? {
        return Ok(Progress::Done);
    }
    let speed = action.number("speed")? as f32;
    let actor = action.actor();
    let world = action.run().world_mut();
    let body: Body = world.get(actor).unwrap_or_default();
    let position = level::slide(world, body.position, body.facing, speed);
    world.set(actor, &Body { position, ..body })?;
    Ok(Progress::Waiting)
}

fn score(action: &mut Action<'_, '_>) -> Result<Progress> {
    let victim = action.actor();
    let killer = action.instigator();
    let world = action.run().world_mut();
    let fighter: Fighter = world.get(victim).unwrap_or_default();
    world.set(victim, &Fighter { deaths: fighter.deaths + 1, ..fighter })?;
    // The killer may have left the game since.
    if let Some((killer, fighter)) =
        killer.and_then(|killer| Some((killer, world.get::<Fighter>(killer)?)))
    {
        world.set(killer, &Fighter { kills: fighter.kills + 1, ..fighter })?;
    }
    world.emit_about(victim, &Kill { killer, victim })?;
    Ok(Progress::Done)
}

pub fn respawn(run: &mut Run<'_>, fighter: Entity) -> Result<()> {
    let position = level::spawn_point(run.world());
    let facing = unit(position.map(|part| -part)).unwrap_or([1.0, 0.0]);
    run.world_mut().set(fighter, &Body { position, facing })?;
    run.world_mut().teleport(fighter)?;
    ["health", "mana", "speed"].into_iter().try_for_each(|name| run.add_attribute(fighter, name))
}

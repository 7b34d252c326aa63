//! The map: its walls, pickups and spawn points.

use retake::{Entity, Replicate, Spawn, World};
use retake_abilities::{Result, Run, attribute, has_tag};

use crate::geometry::{Point, Ray, Rectangle, along, distance};
use crate::{Block, Body, Fighter, Pickup, TICK_RATE};

pub const FIGHTER_RADIUS: f32 = 0.6;
const PICKUP_REACH: f32 = 1.0;
const PICKUP_SECONDS: u64 = 10;

const WALLS: [(Point, Point); 8] = [
    ([0.0, 10.5], [34.0, 1.0]),
    ([0.0, -10.5], [34.0, 1.0]),
    ([16.5, 0.0], [1.0, 20.0]),
    ([-16.5, 0.0], [1.0, 20.0]),
    ([-9.0, 4.0], [1.0, 4.0]),
    ([9.0, -4.0], [1.0, 4.0]),
    ([6.0, 6.0], [4.0, 1.0]),
    ([-6.0, -6.0], [4.0, 1.0]),
];
const CRATES: [Point; 6] =
    [[-3.0, 2.5], [3.0, -2.5], [-11.0, -3.0], [11.0, 3.0], [-2.0, 7.0], [2.0, -7.0]];
const PICKUPS: [Point; 3] = [[0.0, 0.0], [-13.0, 0.0], [13.0, 0.0]];
const SPAWN_POINTS: [Point; 6] =
    [[-13.0, -7.5], [13.0, 7.5], [-13.0, 7.5], [13.0, -7.5], [1.0, 8.5], [-1.0, -8.5]];

/// Each part has a key, so a host that has loaded the map binds it, and hears of those that broke.
pub fn build(run: &mut Run<'_>) -> Result<()> {
    let level = run.world_mut().spawn("level");
    let place = |world: &mut World, template: &str, index: usize, position| -> Result<Entity> {
        let part = world
            .spawn_with(Spawn::new(template).parent(level).key(&format!("{template}-{index}")))?;
        world.set(part, &Body { position, facing: [1.0, 0.0] })?;
        Ok(part)
    };
    for (index, (position, size)) in WALLS.into_iter().enumerate() {
        let wall = place(run.world_mut(), "wall", index, position)?;
        run.world_mut().set(wall, &Block { size })?;
    }
    for (index, position) in CRATES.into_iter().enumerate() {
        let wall = place(run.world_mut(), "crate", index, position)?;
        run.world_mut().set(wall, &Block { size: [1.6, 1.6] })?;
        run.add_attribute(wall, "health")?;
    }
    for (index, position) in PICKUPS.into_iter().enumerate() {
        let pickup = place(run.world_mut(), "haste", index, position)?;
        run.world_mut().set(pickup, &Pickup { ready: true, returns: 0 })?;
    }
    Ok(())
}

/// Breaks walls and hands out pickups. Only the server does this.
pub fn tick(run: &mut Run<'_>) -> Result<()> {
    let now = run.turn().tick();
    let walls: Vec<_> = walls(run.world()).collect();
    let pickups = in_order::<Pickup>(run.world());
    for (wall, _) in walls {
        match attribute(run.world(), wall, "health") {
            Some(health) if health.current <= 0.0 => run.world_mut().despawn(wall)?,
            Some(_) => run.tick(wall, &[])?,
            None => {}
        }
    }
    for (entity, Pickup { mut returns, .. }) in pickups {
        let position = run.world().get::<Body>(entity).unwrap_or_default().position;
        let near = |(_, body): &(_, Body)| distance(body.position, position) < PICKUP_REACH;
        let taker = standing(run.world()).filter(near).map(|each| each.0).min();
        if let Some(taker) = taker.filter(|_| returns <= now) {
            run.apply(taker, "haste", Some(entity), &[])?;
            returns = now + PICKUP_SECONDS * u64::from(TICK_RATE);
        }
        run.world_mut().set(entity, &Pickup { ready: returns <= now, returns })?;
    }
    Ok(())
}

/// A world lists components in an order that follows its history, which a client or a resumed match
/// does not share. In order of id, each breaks a tie the same way.
fn in_order<T: Replicate>(world: &World) -> Vec<(Entity, T)> {
    let mut all: Vec<_> = world.iter().collect();
    all.sort_by_key(|(entity, _)| *entity);
    all
}

fn walls(world: &World) -> impl Iterator<Item = (Entity, Rectangle)> {
    in_order(world).into_iter().filter_map(|(wall, Block { size })| {
        Some((wall, Rectangle { centre: world.get::<Body>(wall)?.position, size }))
    })
}

/// The fighters who are alive.
pub fn standing(world: &World) -> impl Iterator<Item = (Entity, Body)> {
    let alive =
        in_order::<Fighter>(world).into_iter().filter(|each| !has_tag(world, each.0, "state.down"));
    alive.filter_map(|(fighter, _)| Some((fighter, world.get(fighter)?)))
}

/// The first wall in a ray's way, and how far off it is.
pub fn first_wall(world: &World, ray: Ray) -> Option<(f32, Entity)> {
    let hits =
        walls(world).filter_map(|(wall, rectangle)| Some((ray.to_rectangle(rectangle)?, wall)));
    hits.min_by(|a, b| a.0.total_cmp(&b.0))
}

/// Where a fighter gets to in one tick, sliding along walls.
pub fn slide(world: &World, from: Point, direction: Point, speed: f32) -> Point {
    let wanted = along(from, direction, speed / TICK_RATE as f32);
    walls(world).fold(wanted, |position, (_, wall)| wall.push_out(position, FIGHTER_RADIUS))
}

/// The spawn point that is furthest from everyone alive.
pub fn spawn_point(world: &World) -> Point {
    let room = |point: &Point| {
        standing(world)
            .map(|(_, body)| distance(body.position, *point))
            .fold(f32::INFINITY, f32::min)
    };
    SPAWN_POINTS.into_iter().max_by(|a, b| room(a).total_cmp(&room(b))).unwrap_or_default()
}
